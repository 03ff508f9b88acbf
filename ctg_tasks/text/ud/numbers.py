"""Amounts and dates."""

from ctg_tasks.text.ud.node import Node


def rehead_numbers(nodes: list[Node]) -> None:
    for node in nodes:
        head = node.head
        if head is None:
            continue
        if node.tag == "$" and head.pos == "NUM" and node < head:
            node.replace(head, "nummod", leaving=head.all("compound"))
            if node.label == "nummod":
                node.label = "compound"
