"""Clauses that stand side by side, with no word to say how they are related."""

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.words import OBJECT_CONTROL_VERBS, SPEECH_VERBS, THOUGHT_VERBS, TIME_NOUNS

_STRONG_MARKS = frozenset({";", ":", "-", "--", "–", "—", "(", "..", "...", "...."})


def reverse_run_ons(nodes: list[Node]) -> None:
    """Of two clauses side by side, ClearNLP makes the last the head, and UD the first."""
    for last in nodes:
        earlier = [child for child in last.children if child < last and _runs_on(child, last)]
        if not earlier:
            continue
        first = earlier[0]
        first.attach(last.head, last.label)
        for child in [child for child in last.children if child < earlier[-1]]:
            child.attach(first)
        for clause in [*earlier[1:], last]:
            is_joined = any(word < clause for word in clause.all("cc"))
            clause.attach(first, "conj" if is_joined else "parataxis")


def _runs_on(part: Node, last: Node) -> bool:
    if part.label == "ccomp":
        return not _is_reported_by(part, last)
    if part.label in ("advcl", "dep") and part.is_predicate and not part.introducer:
        is_condition = part.left_edge.word in ("had", "should", "were")
        return (part.is_finite or part.tag == "VB") and not is_condition
    # A heading, as in "One more thing, they take no cards", but not a name or a time.
    return (
        part.label in ("npadvmod", "dep")
        and part.pos == "NOUN"
        and part.word not in TIME_NOUNS
        and bool(part.children and last.subject and last.head is None)
        and part.left_edge is last.left_edge
    )


def _is_reported_by(clause: Node, verb: Node) -> bool:
    """As in "It is late, she said"."""
    has_its_own = any(verb < other for other in verb.all("ccomp", "xcomp"))
    if has_its_own or any(clause < mark < verb and mark.word == ";" for mark in verb.children):
        return False
    return verb.is_any(SPEECH_VERBS) or (verb.is_any(THOUGHT_VERBS) and verb.right_edge is verb)


@each_arc
def label_loose_clauses(clause: Node, head: Node) -> None:
    """A later clause that no word subordinates and no verb asks for."""
    if clause < head or not (clause.is_predicate and clause.is_finite):
        return
    opener, marks = clause.introducer, clause.marks_before
    if opener and opener.word == "so" and not opener.children and marks:
        opener.label = "advmod"
    elif opener:
        return
    if clause.label in ("advcl", "dep", "appos") or (
        clause.label == "ccomp" and not _takes_clause(head, marks)
    ):
        clause.label = "parataxis"
    elif clause.label in ("relcl", "acl") and marks and clause.subject:
        has_pronoun = any(word.is_wh and word < clause for word in clause.subtree())
        if not has_pronoun:
            clause.attach(clause.root, "parataxis")


def _takes_clause(head: Node, marks: list[str]) -> bool:
    if head.is_any(SPEECH_VERBS):
        return True
    if marks:
        return (head.is_any(THOUGHT_VERBS) or head.pos == "ADJ") and _STRONG_MARKS.isdisjoint(marks)
    is_complete = head.first("dobj") or (head.first("cop") and head.is_nominal)
    return not is_complete or head.is_any(OBJECT_CONTROL_VERBS)


@each_arc
def label_unjoined_conjuncts(clause: Node, head: Node) -> None:
    """Clauses are coordinated only if a conjunction comes, and UD does not count "so" as one."""
    if clause.label != "conj" or not clause.is_predicate:
        return
    if clause.left_edge.word == "so":
        clause.left_edge.label, clause.label = "advmod", "parataxis"
    elif not any(other.first("cc") for other in head.all("conj") if not other < clause):
        stands_alone = clause.subject or not _STRONG_MARKS.isdisjoint(clause.marks_before)
        if stands_alone:
            clause.label = "parataxis"


@each_arc
def label_asides(phrase: Node, head: Node) -> None:
    """A phrase set off by punctuation after a clause, or after a verbless one, is no part of it."""
    marks = phrase.marks_before if head < phrase else []
    if not marks or phrase.introducer or phrase.first("cc"):
        return
    if phrase.word in ("thank", "thanks") and phrase.children:
        phrase.attach(head.root, "parataxis")
    elif head.is_predicate:
        is_set_off = phrase.label in ("npadvmod", "dobj") and not _STRONG_MARKS.isdisjoint(marks)
        if phrase.label == "dep" or (is_set_off and (phrase.label != "dobj" or "(" in marks)):
            phrase.label = "parataxis"
    elif head.head is None and phrase.label in ("acl", "advcl", "amod"):
        phrase.label = "parataxis"
