"""Mistakes of the parser that the words themselves give away."""

from ctg_tasks.text.ud.node import Node


def repair(nodes: list[Node]) -> None:
    pass
