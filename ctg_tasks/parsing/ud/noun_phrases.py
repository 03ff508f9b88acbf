"""Amounts, dates, names and appositions, from spaCy's ClearNLP to UD. `a < b` is word order."""

import re

from ctg_tasks.parsing.ud.node import Node, each_arc, unite
from ctg_tasks.parsing.ud.word_classes import MONTHS, ORGANISATION_ENDINGS, TITLES
from ctg_tasks.text import lexicon

_DAY = re.compile(r"\d\d?(st|nd|rd|th)?")
_YEAR = re.compile(r"\d{4}")
_CLOCK = re.compile(r"\d\d?(:\d\d){0,2}")
_TELEPHONE = re.compile(r"\d{3}-\d{4}")
_MULTIPLIERS = frozenset({"k", "m", "mm", "b", "bn", "hundred", "thousand", "million", "billion"})
_DESCRIBING_PUNCT = frozenset({":", "--", "—", "–"})
# The labels that the parser gives to a noun in apposition.
_MAYBE_APPOSITION = ("npadvmod", "dep", "parataxis", "premod", "dobj", "appos", "attr")


@each_arc
def rehead_currency(node: Node, head: Node) -> None:
    """Make the sign the head of "$5", as if it were "5 dollars"."""
    if node.tag == "$" and node < head and (head.pos == "NUM" or head.word in _MULTIPLIERS):
        digits = [child for child in head.find_all("compound", "nummod") if node < child < head]
        node.promote_over(head, "nummod", leaving=digits)
        for number in digits:
            number.label = "compound"
        if node.label == "nummod":
            node.label = "compound"


def rehead_ranges(nodes: list[Node]) -> None:
    """Make the first number the head of a range such as "four to six"."""
    for low, link, high in zip(nodes, nodes[1:], nodes[2:], strict=False):
        if not (low.pos == high.pos == "NUM" and link.word in ("to", "-", "–")):
            continue
        if _TELEPHONE.fullmatch(low.word + link.word + high.word):
            continue
        if low.head is high:
            low.promote_over(high, "nmod")
        if high.is_within(low):
            high.attach(low, "nmod")
            link.attach(high, "case")


def rehead_dates(nodes: list[Node]) -> None:
    """Make the month the head of its day and year, and "pm" the head of its hour."""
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
    """Label the number of a list item, which the tagger calls LS, as `nummod`."""
    if node.tag == "LS" and not node.is_punct:
        node.label = "nummod"


@each_arc
def move_articles_to_nouns(node: Node, head: Node) -> None:
    """Move the article in "a few days" from the quantity to the noun."""
    if node.label == "quantmod" and node.tag == "DT":
        node.attach(head.head if head.label in ("nummod", "amod") else head, "det")


def flatten_names(nodes: list[Node]) -> None:
    """Make the first word of a person's name its head, with the other words as `flat`."""
    run: list[Node] = []
    for node in [*nodes, None]:  # None closes the last run of proper nouns
        if node is not None and run and _continues_name(run[-1], node):
            run.append(node)
            continue
        if len(name := _personal_name(run)) > 1:
            unite(name, name[0], "flat")
        run = [node] if node is not None and _is_proper(node) else []


def _is_proper(node: Node) -> bool:
    return node.pos == "PROPN" or (node.entity == "PERSON" and node.text.istitle())


def _continues_name(last: Node, node: Node) -> bool:
    """Whether a token belongs to the same run of proper nouns as the `last` token before it."""
    if node.word == "-":
        return not (last.space_after or node.space_after) and _is_proper(node.next or node)
    if not _is_proper(node) or node.label == "list":
        return False
    if last.word == "-":
        return True
    return last.label in ("compound", "premod") or last.entity == node.entity == "PERSON"


def _personal_name(run: list[Node]) -> list[Node]:
    """Find the part of a run of proper nouns that names a person, with any title before it."""
    if len(run) < 2 or run[-1].word.rstrip(".") in ORGANISATION_ENDINGS:
        return []
    named = [at for at, node in enumerate(run) if node.entity == "PERSON"]
    titled = [at for at, node in enumerate(run[:-1]) if node.word.rstrip(".") in TITLES]
    if named:
        start = named[0]
        # The entity often lacks its title or first name.
        if start == 1 or (start > 1 and (start - 1 in titled or _is_unlisted(run[start - 1]))):
            start -= 1
        return run[start : named[-1] + 1]
    if titled and _is_unlisted(run[-1]):
        return run[titled[-1] :]
    if all(map(_is_unlisted, run)) and not any(n.entity in ("LOC", "DATE") for n in run):
        return run
    return []


def _is_unlisted(node: Node) -> bool:
    """Whether a token could be part of a name: a hyphen, or a capitalised word of no dictionary."""
    return node.word == "-" or (node.text.istitle() and not lexicon.lemmas(node.word))


@each_arc
def rehead_close_appositions(noun: Node, name: Node) -> None:
    """Make the first noun the head in "my nephew Tom" and "you guys", and the second `appos`."""
    if noun.next is not name or noun.label not in ("compound", "premod"):
        return
    is_described = noun.pos == "NOUN" and noun.text.islower() and name.pos == "PROPN"
    if noun.tag == "PRP" or (is_described and (name.find("det", "poss") or noun.find("poss"))):
        noun.promote_over(name, "appos", leaving=name.find_all("flat"))


@each_arc
def attach_descriptions(node: Node, head: Node) -> None:
    """Attach a noun as `appos` to the noun before its bracket, colon or dash: "Al (a vet)"."""
    if node.label not in _MAYBE_APPOSITION or not node.is_nominal or node.find("cop", "case"):
        return
    noun, marks = node.left_edge.word_before, node.punct_before
    if noun is None or noun.pos not in ("NOUN", "PROPN") or not marks:
        return
    is_loose = node.label in ("npadvmod", "dep") and head.is_nominal and not head.is_predicate
    is_settled = node.label == "appos" and head.is_nominal
    follows_colon_or_dash = not _DESCRIBING_PUNCT.isdisjoint(marks)
    if "(" in marks or is_loose or (follows_colon_or_dash and not is_settled):
        node.attach(noun.head if noun.label == "flat" else noun, "appos")


@each_arc
def label_places(node: Node, head: Node) -> None:
    """Label the second place name of "Lyon, France" as `appos`, and not as a conjunct."""
    is_pair = (
        head.find_all("conj") == [node] and head.label != "conj" and not node.find("cc", "conj")
    )
    if is_pair and node.entity == head.entity == "GPE" and node.punct_before == [","]:
        node.label = "appos"


def label_enumerations(nodes: list[Node]) -> None:
    """Label a series of like phrases: `conj` if it has an "and", or `list` if it stands alone."""
    for first in nodes:
        if first.is_verb or first.label in ("conj", "list"):
            continue
        members = _series_after(first)
        if not members or not _are_alike(first, members):
            continue
        if any(member.find("cc") for member in [first, *members]):
            if members[0].label == "appos" and members[-1].label == "conj":
                for member in members:
                    member.attach(first, "conj")
        elif first.head is None and not first.is_predicate:
            for member in members:
                member.attach(first, "list")


def _series_after(first: Node) -> list[Node]:
    """List the phrases that hang from `first` in a chain of conjuncts and comma appositions."""
    members: list[Node] = []
    pending = [first]
    while pending:
        parent = pending.pop()
        found = [
            child
            for child in parent.find_all("appos", "conj")
            if parent < child and (child.label == "conj" or child.punct_before == [","])
        ]
        members += found
        pending += found
    return sorted(members)


def _are_alike(first: Node, members: list[Node]) -> bool:
    """Whether phrases are items of one series, unlike "Anna, my sister" or "Lyon, France"."""
    if all(node.find("amod") and not node.find("det") for node in [first, *members]):
        return True
    are_names = [node.pos == "PROPN" for node in [first, *members]]
    return not any(are_names) or (all(are_names) and len(are_names) > 2)
