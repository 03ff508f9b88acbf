"""Pieces of one sentence that the parser left unconnected, and labels before a colon."""

from itertools import pairwise

from ctg_tasks.parsing.ud.node import Node
from ctg_tasks.parsing.ud.words import INTERJECTION


def join_fragments(nodes: list[Node]) -> None:
    """The parser also starts sentences at colons, dashes and capitals. Only .!? end one here."""
    roots = [node for node in nodes if node.head is None]
    for earlier, later in pairwise(roots):
        first = earlier.root
        if later.label == "discourse":
            later.attach(first)
        elif not later.is_word:
            later.attach(first, "punct")
        elif first.is_mark or first.tag == "LS":
            first.attach(later, "punct" if first.is_mark else "nummod")
        elif any(map(_ends_sentence, later.marks_before)):
            continue
        elif _is_interjection(later):
            later.attach(first, "intj")
        elif _is_interjection(first):
            later.replace(first, "intj")
        else:
            later.attach(first, _link(first, later))


def _ends_sentence(mark: str) -> bool:
    return not mark.strip(".!?") and ".." not in mark


def _is_interjection(node: Node) -> bool:
    return node.pos == "INTJ" or INTERJECTION.fullmatch(node.word) is not None


def _link(first: Node, later: Node) -> str:
    if later.left_edge.pos == "CCONJ":
        return "conj"
    if later.is_predicate and later.first("mark") and later.is_finite:
        return "advcl"
    if first.is_predicate or later.is_predicate:
        return "parataxis"
    return "appos" if ":" in later.marks_before else "list"


def rehead_labels(nodes: list[Node]) -> None:
    """In "Subject: the budget" and "40 - the number of seats", the first part is the head."""
    for label in nodes:
        value = label.head
        if value is None or value.head is not None or value < label or label.is_predicate:
            continue
        mark = label.right_edge.next
        if mark is None or label.left_edge is not value.left_edge:
            continue
        is_figure = label.pos in ("NUM", "SYM") and label.space_after
        if mark.word == ":" or (mark.word == "-" and is_figure):
            label.attach(None, "ROOT")
            value.attach(label, "parataxis" if value.is_predicate else "appos")
