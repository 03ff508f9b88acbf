"""Coordination: UD hangs all conjuncts from the first, and a conjunction from the next one."""

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc


def read_slashes(nodes: list[Node]) -> None:
    """A slash between two words of a kind stands for "or"."""
    for left, slash, right in zip(nodes, nodes[1:], nodes[2:], strict=False):
        if slash.word != "/" or left.pos != right.pos or left.pos in ("NUM", "CCONJ"):
            continue
        if left.head is right:
            left.replace(right, "conj")
        elif right.head in (left, left.head):
            right.attach(left, "conj")
        slash.attach(right, "cc")


@each_arc
def move_conjunctions(conjunction: Node, head: Node) -> None:
    if conjunction.label != "cc" or conjunction < head:
        return
    word = conjunction.right_edge.word_after
    if word is None:
        return
    phrases = [node for node in ancestry(word) if conjunction < node.left_edge]
    if conjuncts := [node for node in phrases if node.label == "conj"]:
        conjunction.attach(conjuncts[-1])
    elif later := [node for node in head.all("conj") if conjunction < node]:
        conjunction.attach(later[0])
    elif phrases:
        conjunction.attach(phrases[-1])
        phrases[-1].attach(head, "conj")


@each_arc
def match_conjuncts(node: Node, head: Node) -> None:
    """Like is joined with like: a verb with a verb, and a noun with a noun."""
    if node.label != "conj":
        return
    if node.is_verb and node.tag != "VBG" and not head.is_predicate and head.pos != "ADJ":
        node.attach(next((up for up in ancestry(head) if up.is_predicate and up < node), head))
    elif node.pos in ("NOUN", "PROPN") and head.is_verb and not node.first("cop", "case"):
        nouns = [noun for noun in head.all("dobj", "oblique") if noun < node]
        node.attach(nouns[-1] if nouns else head)
    elif head.label == "appos" and not head.marks_before:
        node.attach(head.head)


@each_arc
def flatten_conjuncts(node: Node, head: Node) -> None:
    if not (node.label == head.label == "conj" and head.head):
        return
    # "I cooked, and she washed and dried" is one coordination inside another.
    is_other_kind = node.is_predicate != head.head.is_predicate
    if not (head.first("cc") and (is_other_kind or (head.subject and not node.subject))):
        node.attach(head.head)
