"""Punctuation, attached by position as English-EWT 2.10 does."""

from ctg_tasks.parsing.ud.node import Node, ancestry

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", '"': '"', "'": "'"}


def attach_punctuation(nodes: list[Node]) -> None:
    paired = _attach_pairs(nodes)
    for mark in nodes:
        if mark.is_mark and mark not in paired:
            mark.attach(_head_of_separator(mark))


def _attach_pairs(nodes: list[Node]) -> set[Node]:
    """Brackets and quotation marks belong to the head of what they enclose."""
    paired: set[Node] = set()
    opened: list[Node] = []
    for mark in nodes:
        if not mark.is_mark:
            continue
        if opened and _CLOSERS[opened[-1].word] == mark.word:
            opener = opened.pop()
            words = [node for node in nodes[opener.index : mark.index] if not node.is_mark]
            tops = [w for w in words if w.head is None or not opener < w.head < mark]
            if tops:
                top = min(tops, key=lambda word: len(ancestry(word)))
                opener.attach(top)
                mark.attach(top)
                paired |= {opener, mark}
        elif mark.word in _CLOSERS:
            opened.append(mark)
    return paired


def _head_of_separator(mark: Node) -> Node:
    """The word under which the two sides of a mark meet, or else the next conjunct."""
    root, before, after = mark.root, mark.word_before, mark.word_after
    if not (before and after and before.is_within(root) and after.is_within(root)):
        return root
    left, right, shared = ancestry(before), ancestry(after), root
    while left and right and left[-1] is right[-1]:
        shared = left.pop()
        right.pop()
    return right[-1] if right and right[-1].label in ("conj", "list") else shared
