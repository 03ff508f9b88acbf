"""Punctuation, which UD attaches by position alone."""

from ctg_tasks.text.ud.node import Node

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", '"': '"', "'": "'"}


def attach_punctuation(nodes: list[Node]) -> None:
    paired = _attach_pairs(nodes)
    for mark in nodes:
        if mark.is_mark and mark not in paired and (head := _head_of_separator(mark)):
            mark.attach(head)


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
                top = min(tops, key=lambda word: len(_ancestry(word)))
                opener.attach(top)
                mark.attach(top)
                paired |= {opener, mark}
        elif mark.word in _CLOSERS:
            opened.append(mark)
    return paired


def _head_of_separator(mark: Node) -> Node | None:
    """Of the two phrases that meet at a mark, the dependent one takes it."""
    root = _ancestry(mark)[-1]
    before, after = mark.previous, mark.next
    while before is not None and before.is_mark:
        before = before.previous
    while after is not None and after.is_mark:
        after = after.next
    if not (before and after and before.is_within(root) and after.is_within(root)):
        return root
    left, right = _ancestry(before), _ancestry(after)
    while left and right and left[-1] is right[-1]:
        shared = left.pop()
        right.pop()
    if left and right:
        return left[-1] if mark < shared else right[-1]
    return (left or right)[-1]


def _ancestry(node: Node) -> list[Node]:
    """The node, its head, and so on up to the root."""
    chain = [node]
    while chain[-1].head is not None:
        chain.append(chain[-1].head)
    return chain
