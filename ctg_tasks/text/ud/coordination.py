"""Coordination: UD hangs all conjuncts from the first, and a conjunction from the next one."""

from ctg_tasks.text.ud.node import Node


def flatten_coordination(nodes: list[Node]) -> None:
    for conjunction in nodes:
        head = conjunction.head
        if conjunction.label == "cc" and head is not None and head < conjunction:
            following = [node for node in head.all("conj") if conjunction < node]
            if following:
                conjunction.attach(following[0])
    for node in nodes:
        head = node.head
        if node.label == "conj" and head is not None and head.label == "conj":
            node.attach(head.head)
