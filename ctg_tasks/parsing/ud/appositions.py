"""Noun phrases side by side: an apposition, a coordination or a list."""

from ctg_tasks.parsing.ud.node import Node, each_arc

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
