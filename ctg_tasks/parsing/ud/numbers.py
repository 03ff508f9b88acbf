"""Amounts, ranges, dates and times."""

import re

from ctg_tasks.parsing.ud.node import Node, each_arc, unite
from ctg_tasks.parsing.ud.words import MONTHS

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
