"""Coordination, parataxis (unjoined clauses) and fragments. `a < b` is word order."""

from itertools import pairwise

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc
from ctg_tasks.parsing.ud.word_classes import (
    INTERJECTION,
    OBJECT_CONTROL_VERBS,
    SPEECH_VERBS,
    THOUGHT_VERBS,
    TIME_NOUNS,
)

_STRONG_PUNCT = frozenset({";", ":", "-", "--", "–", "—", "(", "..", "...", "...."})


def read_slashes(nodes: list[Node]) -> None:
    """Coordinate two words of one part of speech that a slash joins, as if it were "or"."""
    for left, slash, right in zip(nodes, nodes[1:], nodes[2:], strict=False):
        if slash.word != "/" or left.pos != right.pos or left.pos in ("NUM", "CCONJ"):
            continue
        if left.head is right:
            left.promote_over(right, "conj")
        elif right.head in (left, left.head):
            right.attach(left, "conj")
        slash.attach(right, "cc")


@each_arc
def move_conjunctions(conjunction: Node, head: Node) -> None:
    """Attach "and" to the conjunct after it, as UD does. ClearNLP attaches it to the one before."""
    if conjunction.label != "cc" or conjunction < head:
        return
    word = conjunction.right_edge.word_after
    if word is None:
        return
    phrases = [node for node in ancestry(word) if conjunction < node.left_edge]
    if conjuncts := [node for node in phrases if node.label == "conj"]:
        conjunction.attach(conjuncts[-1])
    elif later := [node for node in head.find_all("conj") if conjunction < node]:
        conjunction.attach(later[0])
    elif phrases:
        conjunction.attach(phrases[-1])
        phrases[-1].attach(head, "conj")


@each_arc
def match_conjuncts(node: Node, head: Node) -> None:
    """Reattach a conjunct so that a verb is joined to a verb, and a noun to a noun."""
    if node.label != "conj":
        return
    if node.is_verb and node.tag != "VBG" and not head.is_predicate and head.pos != "ADJ":
        node.attach(next((up for up in ancestry(head) if up.is_predicate and up < node), head))
    elif node.pos in ("NOUN", "PROPN") and head.is_verb and not node.find("cop", "case"):
        nouns = [noun for noun in head.find_all("dobj", "oblique") if noun < node]
        node.attach(nouns[-1] if nouns else head)
    elif head.label == "appos" and not head.punct_before:
        node.attach(head.head)


@each_arc
def flatten_conjuncts(node: Node, head: Node) -> None:
    """Attach each conjunct of a series to the first. ClearNLP chains each to the one before."""
    if not (node.label == head.label == "conj" and head.head):
        return
    # "I cooked, and she washed and dried" is one coordination inside another.
    is_other_kind = node.is_predicate != head.head.is_predicate
    is_nested = head.find("cc") and (is_other_kind or (head.subject and not node.subject))
    if not is_nested:
        node.attach(head.head)


def reverse_run_ons(nodes: list[Node]) -> None:
    """Make the first clause of a run-on sentence its head, where ClearNLP takes the last."""
    for last in nodes:
        earlier = [child for child in last.children if child < last and _runs_on(child, last)]
        if not earlier:
            continue
        first = earlier[0]
        first.attach(last.head, last.label)
        for child in [child for child in last.children if child < earlier[-1]]:
            child.attach(first)
        for clause in [*earlier[1:], last]:
            is_joined = any(word < clause for word in clause.find_all("cc"))
            clause.attach(first, "conj" if is_joined else "parataxis")


def _runs_on(part: Node, last: Node) -> bool:
    """Whether an earlier dependent of the `last` clause is independent, and not subordinate."""
    if part.label == "ccomp":
        return not _is_reported_by(part, last)
    if part.label in ("advcl", "dep") and part.is_predicate and not part.introducer:
        is_condition = part.left_edge.word in ("had", "should", "were")
        return (part.is_finite or part.tag == "VB") and not is_condition
    # A heading, as in "One more thing, they take no cards", but not a name or a time.
    return (
        part.label in ("npadvmod", "dep")
        and part.pos == "NOUN"
        and part.word not in TIME_NOUNS
        and bool(part.children and last.subject and last.head is None)
        and part.left_edge is last.left_edge
    )


def _is_reported_by(clause: Node, verb: Node) -> bool:
    """Whether a clause is what the later verb says or thinks, as in "It is late, she said"."""
    has_its_own = any(verb < other for other in verb.find_all("ccomp", "xcomp"))
    if has_its_own or any(clause < mark < verb and mark.word == ";" for mark in verb.children):
        return False
    return verb.is_form_of(SPEECH_VERBS) or (
        verb.is_form_of(THOUGHT_VERBS) and verb.right_edge is verb
    )


@each_arc
def label_loose_clauses(clause: Node, head: Node) -> None:
    """Label as `parataxis` a later clause that no word subordinates and no verb asks for."""
    if clause < head or not (clause.is_predicate and clause.is_finite):
        return
    opener, marks = clause.introducer, clause.punct_before
    if opener and opener.word == "so" and not opener.children and marks:
        opener.label = "advmod"
    elif opener:
        return
    if clause.label in ("advcl", "dep", "appos") or (
        clause.label == "ccomp" and not _takes_clause(head, marks)
    ):
        clause.label = "parataxis"
    elif clause.label in ("relcl", "acl") and marks and clause.subject:
        has_pronoun = any(word.is_wh and word < clause for word in clause.subtree())
        if not has_pronoun:
            clause.attach(clause.root, "parataxis")


def _takes_clause(head: Node, marks: list[str]) -> bool:
    """Whether a clause after these punctuation marks can be the complement of `head`."""
    if head.is_form_of(SPEECH_VERBS):
        return True
    if marks:
        takes_one = head.is_form_of(THOUGHT_VERBS) or head.pos == "ADJ"  # "I am sure, he left"
        return takes_one and _STRONG_PUNCT.isdisjoint(marks)
    is_complete = head.find("dobj") or (head.find("cop") and head.is_nominal)
    return not is_complete or head.is_form_of(OBJECT_CONTROL_VERBS)


@each_arc
def label_unjoined_conjuncts(clause: Node, head: Node) -> None:
    """Relabel a conjunct clause as `parataxis` if no conjunction joins it. In UD, "so" is none."""
    if clause.label != "conj" or not clause.is_predicate:
        return
    if clause.left_edge.word == "so":
        clause.left_edge.label, clause.label = "advmod", "parataxis"
    elif not any(other.find("cc") for other in head.find_all("conj") if not other < clause):
        stands_alone = clause.subject or not _STRONG_PUNCT.isdisjoint(clause.punct_before)
        if stands_alone:
            clause.label = "parataxis"


@each_arc
def label_asides(phrase: Node, head: Node) -> None:
    """Label as `parataxis` a loose phrase after punctuation: "We won - a miracle", ", thanks"."""
    marks = phrase.punct_before if head < phrase else []
    if not marks or phrase.introducer or phrase.find("cc"):
        return
    if phrase.word in ("thank", "thanks") and phrase.children:
        phrase.attach(head.root, "parataxis")
    elif head.is_predicate:
        is_set_off = phrase.label == "npadvmod" and not _STRONG_PUNCT.isdisjoint(marks)
        if phrase.label == "dep" or is_set_off or (phrase.label == "dobj" and "(" in marks):
            phrase.label = "parataxis"
    elif head.head is None and phrase.label in ("acl", "advcl", "amod"):
        phrase.label = "parataxis"


def join_fragments(nodes: list[Node]) -> None:
    """Join trees that the parser split at a colon, dash or capital. Only .!? end a sentence."""
    roots = [node for node in nodes if node.head is None]
    for earlier, later in pairwise(roots):
        first = earlier.root
        if later.label == "discourse":
            later.attach(first)
        elif not later.is_word:
            later.attach(first, "punct")
        elif first.is_punct or first.tag == "LS":
            first.attach(later, "punct" if first.is_punct else "nummod")
        elif any(map(_ends_sentence, later.punct_before)):
            continue
        elif first.pos == "INTJ" or INTERJECTION.fullmatch(first.word):
            later.promote_over(first, "intj")
        else:
            later.attach(first, _fragment_label(first, later))


def _ends_sentence(mark: str) -> bool:
    return not mark.strip(".!?") and ".." not in mark


def _fragment_label(first: Node, later: Node) -> str:
    """Choose the label of the arc that joins the root of a later fragment to the first root."""
    if later.left_edge.pos == "CCONJ":
        return "conj"
    if later.is_predicate and later.find("mark") and later.is_finite:
        return "advcl"
    if first.is_predicate or later.is_predicate:
        return "parataxis"
    return "appos" if ":" in later.punct_before else "list"


def rehead_headings(nodes: list[Node]) -> None:
    """Make the heading the root in "Subject: the budget" and "40 - the number of seats"."""
    for heading in nodes:
        body = heading.head
        if body is None or body.head is not None or body < heading or heading.is_predicate:
            continue
        mark = heading.right_edge.next
        if mark is None or heading.left_edge is not body.left_edge:
            continue
        is_figure = heading.pos in ("NUM", "SYM") and heading.space_after
        if mark.word == ":" or (mark.word == "-" and is_figure):
            heading.attach(None, "ROOT")
            body.attach(heading, "parataxis" if body.is_predicate else "appos")
