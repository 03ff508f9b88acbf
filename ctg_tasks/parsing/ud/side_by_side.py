"""Phrases and clauses side by side: coordination, parataxis and unconnected fragments."""

from itertools import pairwise

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc
from ctg_tasks.parsing.ud.words import (
    INTERJECTION,
    OBJECT_CONTROL_VERBS,
    SPEECH_VERBS,
    THOUGHT_VERBS,
    TIME_NOUNS,
)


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


def join_fragments(nodes: list[Node]) -> None:
    """The parser also starts sentences at colons, dashes and capitals. Only .!? end one here."""
    roots = [node for node in nodes if node.head is None]
    for earlier, later in pairwise(roots):
        first = earlier.root
        if later.label == "discourse":
            later.attach(first)
        elif not later.is_word:
            later.attach(first, "punct")
        elif first.is_mark or first.tag == "LS":
            first.attach(later, "punct" if first.is_mark else "nummod")
        elif any(map(_ends_sentence, later.marks_before)):
            continue
        elif _is_interjection(later):
            later.attach(first, "intj")
        elif _is_interjection(first):
            later.replace(first, "intj")
        else:
            later.attach(first, _link(first, later))


def _ends_sentence(mark: str) -> bool:
    return not mark.strip(".!?") and ".." not in mark


def _is_interjection(node: Node) -> bool:
    return node.pos == "INTJ" or INTERJECTION.fullmatch(node.word) is not None


def _link(first: Node, later: Node) -> str:
    if later.left_edge.pos == "CCONJ":
        return "conj"
    if later.is_predicate and later.first("mark") and later.is_finite:
        return "advcl"
    if first.is_predicate or later.is_predicate:
        return "parataxis"
    return "appos" if ":" in later.marks_before else "list"


def rehead_labels(nodes: list[Node]) -> None:
    """In "Subject: the budget" and "40 - the number of seats", the first part is the head."""
    for label in nodes:
        value = label.head
        if value is None or value.head is not None or value < label or label.is_predicate:
            continue
        mark = label.right_edge.next
        if mark is None or label.left_edge is not value.left_edge:
            continue
        is_figure = label.pos in ("NUM", "SYM") and label.space_after
        if mark.word == ":" or (mark.word == "-" and is_figure):
            label.attach(None, "ROOT")
            value.attach(label, "parataxis" if value.is_predicate else "appos")
