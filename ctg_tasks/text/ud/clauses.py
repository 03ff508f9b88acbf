"""Clauses that the two schemes nest differently."""

from ctg_tasks.text.ud.node import Node
from ctg_tasks.text.ud.words import SPEECH_VERBS


def raise_objects(nodes: list[Node]) -> None:
    """In "we want him to stay" and "it made her happy", UD reads an object and an `xcomp`."""
    for clause in nodes:
        verb = clause.head
        if clause.label != "ccomp" or verb is None or clause < verb or clause.first("mark"):
            continue
        subject = clause.first("nsubj", "nsubjpass")
        if subject and not clause.is_finite:
            subject.attach(verb, "dobj")
            clause.label = "xcomp"


def reverse_run_ons(nodes: list[Node]) -> None:
    """Of two clauses side by side, ClearNLP makes the last the head, and UD the first."""
    for last in nodes:
        earlier = [clause for clause in last.all("ccomp") if clause < last]
        if not earlier or last.word in SPEECH_VERBS:
            continue
        first = earlier[0]
        first.attach(last.head, last.label)
        for child in [child for child in last.children if child < earlier[-1]]:
            child.attach(first)
        for clause in [*earlier[1:], last]:
            clause.attach(first, "parataxis")
