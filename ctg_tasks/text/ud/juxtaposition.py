"""Phrases that merely stand side by side: appositions, lists and parataxis."""

from ctg_tasks.text.ud.node import Node


def label_juxtaposed(nodes: list[Node]) -> None:
    pass
