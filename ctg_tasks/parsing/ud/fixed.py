"""Expressions that act as one function word, which UD joins with `fixed`."""

from ctg_tasks.parsing.ud.node import Node

_PREPOSITIONS = {
    tuple(phrase.split())
    for phrase in (
        "according to", "as for", "as to", "because of", "due to", "instead of", "prior to",
        "rather than", "such as",
    )
}  # fmt: skip
_ADVERBS = {
    tuple(phrase.split())
    for phrase in ("as well", "at least", "kind of", "of course", "sort of")
}  # fmt: skip
_QUANTIFIERS = {("less", "than"), ("more", "than"), ("up", "to")}
_MARKERS = {("as", "if"), ("as", "though"), ("so", "that")}


def join_fixed_expressions(nodes: list[Node]) -> None:
    for first in nodes:
        second = first.next
        if second is None:
            continue
        pair = (first.word, second.word)
        third = second.next
        if pair == ("as", "well") and third and third.word == "as" and third.label == "cc":
            _join(first, [second, third], third, "cc")
        elif pair in _PREPOSITIONS:
            _join_preposition(first, second)
        elif pair in _QUANTIFIERS and second.label == "quantmod":
            _join(first, [second], second, "advmod")
        elif pair in _MARKERS and second.label == "mark":
            _join(first, [second], second, "mark")
        elif pair == ("in", "order") and (clause := second.first("acl", "relcl")):
            clause.attach(first.head, "advcl")
            first.attach(clause, "mark")
            second.attach(first, "fixed")
        elif pair in _ADVERBS:
            top = second if first.head is second else first
            if top.label in ("advmod", "prep") and top.children in ([first], [second]):
                _join(first, [second], top, "advmod")


def _join_preposition(first: Node, second: Node) -> None:
    top = first if second.is_within(first) else second
    if top.label == "cc":
        _join(first, [second], top, "cc")
    elif second.first("pobj", "pcomp") or first.first("pobj"):
        _join(first, [second], top, "prep")


def _join(first: Node, rest: list[Node], top: Node, label: str) -> None:
    """Put `first` where `top` stands, with the dependents of all the words."""
    first.attach(top.head, label)
    for word in rest:
        word.attach(first, "fixed")
        for child in list(word.children):
            child.attach(first)
