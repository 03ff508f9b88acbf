"""Interjections and emoticons, which UD attaches to a clause as `discourse`."""

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc
from ctg_tasks.parsing.ud.words import INTERJECTION

_WHEN_FIRST = frozenset({"ok", "okay", "well", "yes"})
_WHEN_SET_OFF = _WHEN_FIRST | {"anyway", "like", "no", "right", "sorry", "thanks"}


@each_arc
def label_interjections(node: Node, head: Node) -> None:
    if not all(child.is_mark or child.label == "intj" for child in node.children):
        return
    if INTERJECTION.fullmatch(node.word) and node.tag != "VB":
        node.label = "intj"
    elif node.word in _WHEN_SET_OFF and node.label not in ("conj", "acomp", "dobj"):
        is_set_off = all(side is None or side.is_mark for side in (node.previous, node.next))
        if is_set_off or (node.previous is None and node.word in _WHEN_FIRST and head.is_verb):
            node.label = "intj"


def demote_interjections(nodes: list[Node]) -> None:
    """An interjection heads a sentence only if there is nothing else, or just a name."""
    for node in nodes:
        if node.pos == "INTJ" and node.head is None:
            others = [n for n in node.children if not n.is_mark and n.pos not in ("INTJ", "PROPN")]
            if others:
                others[-1].replace(node, "intj")


@each_arc
def attach_interjections(node: Node, head: Node) -> None:
    """It comments on a whole clause, and on the whole sentence if it comes last."""
    if node.label not in ("intj", "discourse"):
        return
    if node.word_after is None and node.word != "please":
        node.attach(head.root)
    else:
        node.attach(next((above for above in ancestry(head) if above.is_predicate), head))
