"""Infinitives, which UD labels by whether the governing word decides their subject."""

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.words import (
    BE,
    CONTROL_ADJECTIVES,
    NOUNS_WITH_INFINITIVES,
    OBJECT_CONTROL_VERBS,
)

# In "it is easy to read", the subject of "easy" is not that of the infinitive.
_TOUGH_ADJECTIVES = frozenset({"easy", "hard", "difficult", "impossible", "tough"})


@each_arc
def attach_infinitives_to_nouns(clause: Node, verb: Node) -> None:
    """As in "a chance to win" and "something to eat"."""
    if clause.label not in ("advcl", "xcomp") or not clause.is_infinitive:
        return
    noun = clause.left_edge.previous
    if noun and noun.is_nominal and noun.word.removesuffix("s") in NOUNS_WITH_INFINITIVES:
        clause.attach(noun, "acl")


@each_arc
def label_infinitives(clause: Node, head: Node) -> None:
    if not clause.is_infinitive:
        return
    follows_object = any(head < noun < clause for noun in head.all("dobj"))
    if clause.label == "relcl":
        clause.label = "acl"
    elif clause.label in ("advcl", "xcomp") and follows_object:
        # A complement of verbs such as "persuade", and a purpose after any other.
        if not clause.first("mark", "nsubj"):
            clause.label = "xcomp" if head.is_any(OBJECT_CONTROL_VERBS) else "advcl"
    elif clause.label == "xcomp":
        is_question = any(word.is_wh and head < word < clause for word in clause.children)
        is_predicate = head.word in BE and not head.first("acomp")
        if is_question or is_predicate or head.word in _TOUGH_ADJECTIVES:
            clause.label = "ccomp"
        elif head.pos == "ADJ" and head.word not in CONTROL_ADJECTIVES:
            clause.label = "advcl"
