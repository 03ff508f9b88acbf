"""Inside noun phrases: amounts, dates, personal names and appositions."""

import re

from ctg_tasks.parsing.ud.node import Node, each_arc, unite
from ctg_tasks.parsing.ud.words import MONTHS, ORGANISATION_ENDINGS, TITLES
from ctg_tasks.text import lexicon

_DAY = re.compile(r"\d\d?(st|nd|rd|th)?")
_YEAR = re.compile(r"\d{4}")
_CLOCK = re.compile(r"\d\d?(:\d\d){0,2}")
_TELEPHONE = re.compile(r"\d{3}-\d{4}")
_MULTIPLIERS = frozenset({"k", "m", "mm", "b", "bn", "hundred", "thousand", "million", "billion"})


@each_arc
def rehead_currency(node: Node, head: Node) -> None:
    """In "$5", UD makes the sign the head, as if it were "5 dollars"."""
    if node.tag == "$" and node < head and (head.pos == "NUM" or head.word in _MULTIPLIERS):
        digits = [child for child in head.all("compound", "nummod") if node < child < head]
        node.replace(head, "nummod", leaving=digits)
        for number in digits:
            number.label = "compound"
        if node.label == "nummod":
            node.label = "compound"


def rehead_ranges(nodes: list[Node]) -> None:
    """In "four to six", the first number heads the second."""
    for low, link, high in zip(nodes, nodes[1:], nodes[2:], strict=False):
        if not (low.pos == high.pos == "NUM" and link.word in ("to", "-", "–")):
            continue
        if _TELEPHONE.fullmatch(low.word + link.word + high.word):
            continue
        if low.head is high:
            low.replace(high, "nmod")
        if high.is_within(low):
            high.attach(low, "nmod")
            link.attach(high, "case")


def rehead_dates(nodes: list[Node]) -> None:
    """The month heads its day and year, and "pm" its hour."""
    for node in nodes:
        before, after = node.previous, node.next
        if node.word in ("am", "pm", "a.m.", "p.m.") and before and _CLOCK.fullmatch(before.word):
            unite([before, node], node, "nummod")
            node.pos = "NOUN"
        if node.word.rstrip(".") not in MONTHS or node.pos != "PROPN":
            continue
        date = [node]
        if after and _DAY.fullmatch(after.word):
            date.append(after)
            after = after.next
            if after and after.word == "," and after.next and _YEAR.fullmatch(after.next.word):
                date.append(after)
                after = after.next
        if after and _YEAR.fullmatch(after.word):
            date.append(after)
        unite(date, node, "nummod")


@each_arc
def label_list_numbers(node: Node, head: Node) -> None:
    if node.tag == "LS" and not node.is_mark:
        node.label = "nummod"


@each_arc
def return_quantifier_articles(node: Node, head: Node) -> None:
    """In "a few days", the article belongs to "days"."""
    if node.label == "quantmod" and node.tag == "DT":
        node.attach(head.head if head.label in ("nummod", "amod") else head, "det")


def flatten_names(nodes: list[Node]) -> None:
    run: list[Node] = []
    for node in [*nodes, None]:
        if node is not None and run and _continues(run, node):
            run.append(node)
            continue
        if len(name := _personal_name(run)) > 1:
            unite(name, name[0], "flat")
        run = [node] if node is not None and _is_proper(node) else []


def _is_proper(node: Node) -> bool:
    return node.pos == "PROPN" or (node.entity == "PERSON" and node.text.istitle())


def _continues(run: list[Node], node: Node) -> bool:
    last = run[-1]
    if node.word == "-":
        return not (last.space_after or node.space_after) and _is_proper(node.next or node)
    if not _is_proper(node) or node.label == "list":
        return False
    if last.word == "-":
        return True
    return last.label in ("compound", "premod") or last.entity == node.entity == "PERSON"


def _personal_name(run: list[Node]) -> list[Node]:
    """The part of a run of proper nouns that names a person, with the title before it."""
    if len(run) < 2:
        return []
    named = [at for at, node in enumerate(run) if node.entity == "PERSON"]
    titled = [at for at, node in enumerate(run[:-1]) if node.word.rstrip(".") in TITLES]
    if run[-1].word.rstrip(".") in ORGANISATION_ENDINGS:
        return []
    if named:
        start = named[0]
        if start and (start - 1 in titled or _is_unlisted(run[start - 1]) or start == 1):
            start -= 1
        return run[start : named[-1] + 1]
    if titled and _is_unlisted(run[-1]):
        return run[titled[-1] :]
    if all(map(_is_unlisted, run)) and not any(n.entity in ("LOC", "DATE") for n in run):
        return run
    return []


def _is_unlisted(node: Node) -> bool:
    """Capitalised, and no common word of the dictionary."""
    return node.word == "-" or (node.text.istitle() and not lexicon.lemmas(node.word))


_DESCRIBING_MARKS = frozenset({":", "--", "—", "–"})
_UNPLACED = ("npadvmod", "dep", "parataxis", "premod", "dobj", "appos", "attr")


@each_arc
def rehead_close_appositions(noun: Node, name: Node) -> None:
    """In "my nephew Tom" and "you guys", the first word is the head."""
    if noun.next is not name or noun.label not in ("compound", "premod"):
        return
    is_described = noun.pos == "NOUN" and noun.text.islower() and name.pos == "PROPN"
    if noun.tag == "PRP" or (is_described and (name.first("det", "poss") or noun.first("poss"))):
        noun.replace(name, "appos", leaving=name.all("flat"))


@each_arc
def attach_descriptions(node: Node, head: Node) -> None:
    """A noun after another and a bracket, colon or dash is in apposition to that one."""
    if node.label not in _UNPLACED or not node.is_nominal or node.first("cop", "case"):
        return
    noun, marks = node.left_edge.word_before, node.marks_before
    if noun is None or noun.pos not in ("NOUN", "PROPN") or not marks:
        return
    is_loose = node.label in ("npadvmod", "dep") and head.is_nominal and not head.is_predicate
    is_placed = node.label == "appos" and head.is_nominal
    if "(" in marks or is_loose or not (is_placed or _DESCRIBING_MARKS.isdisjoint(marks)):
        node.attach(noun.head if noun.label == "flat" else noun, "appos")


@each_arc
def label_places(node: Node, head: Node) -> None:
    """In "Lyon, France", the second name is in apposition."""
    is_pair = head.all("conj") == [node] and head.label != "conj" and not node.first("cc", "conj")
    if is_pair and node.entity == head.entity == "GPE" and node.marks_before == [","]:
        node.label = "appos"


def label_enumerations(nodes: list[Node]) -> None:
    """Phrases strung together by commas: conjuncts before "and", and a list if there is no verb."""
    for first in nodes:
        if first.is_verb or first.label in ("conj", "list"):
            continue
        members = _chain(first)
        if not members or not _are_alike(first, members):
            continue
        if any(member.first("cc") for member in [first, *members]):
            if members[0].label == "appos" and members[-1].label == "conj":
                for member in members:
                    member.attach(first, "conj")
        elif first.head is None and not first.is_predicate:
            for member in members:
                member.attach(first, "list")


def _chain(first: Node) -> list[Node]:
    members: list[Node] = []
    pending = [first]
    while pending:
        parent = pending.pop()
        found = [
            child
            for child in parent.all("appos", "conj")
            if parent < child and (child.label == "conj" or child.marks_before == [","])
        ]
        members += found
        pending += found
    return sorted(members)


def _are_alike(first: Node, members: list[Node]) -> bool:
    """Not a name and its description ("Anna, my sister"), nor just two names ("Lyon, France")."""
    if all(node.first("amod") and not node.first("det") for node in [first, *members]):
        return True
    kinds = {node.pos == "PROPN" for node in [first, *members]}
    return len(kinds) == 1 and (len(members) > 1 or first.pos != "PROPN")
