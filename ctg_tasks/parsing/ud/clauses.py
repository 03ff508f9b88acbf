"""Subordinate clauses and infinitives, which the two schemes nest and label differently."""

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.words import (
    BE,
    CONTROL_ADJECTIVES,
    NOUNS_WITH_INFINITIVES,
    OBJECT_CONTROL_VERBS,
    QUESTION_VERBS,
)

_FREE_RELATIVES = frozenset({"what", "whatever", "whoever", "whichever"})
_NOUN_ROLES = {"ccomp": "dobj", "pcomp": "pobj", "csubj": "nsubj", "csubjpass": "nsubjpass"}
_BARE_INFINITIVE_VERBS = frozenset({"let", "make", "help"})
_CAUSATIVE_VERBS = frozenset({"get", "have", "keep", "leave", "make", "need", "want"})


@each_arc
def head_free_relatives(clause: Node, governor: Node) -> None:
    """In "she got what she wanted", "what" is the object, and the clause modifies it."""
    if clause.label not in _NOUN_ROLES or not clause.is_finite:
        return
    pronoun = clause.left_edge
    if pronoun.word not in _FREE_RELATIVES or pronoun.label == "det" or pronoun is clause:
        return
    role = _NOUN_ROLES[clause.label]
    if role == "dobj":
        if governor.is_any(QUESTION_VERBS) or clause < governor or not governor.is_verb:
            return
        role = "attr" if governor.word in BE else role
    pronoun.attach(governor, role)
    clause.attach(pronoun, "relcl")


@each_arc
def raise_objects(clause: Node, verb: Node) -> None:
    """In "we want him to stay" and "it made her happy", UD reads an object and an `xcomp`."""
    if clause.label != "ccomp" or clause < verb or clause.first("mark"):
        return
    # The tagger often takes the bare infinitive of "let them go" for a present tense.
    is_bare = verb.is_any(_BARE_INFINITIVE_VERBS) and clause.tag == "VBP"
    if clause.is_finite and not is_bare:
        return
    subject = clause.first("nsubj", "nsubjpass")
    if clause.introducer and not (subject and clause.is_infinitive):
        return
    clause.label = "xcomp"
    if subject is None:
        return
    subject.attach(verb, "dobj")
    # In "it shows a man riding", the participle describes the noun and completes no verb.
    is_participle = clause.tag in ("VBG", "VBN") and not clause.first("aux", "auxpass")
    if is_participle and subject.pos == "NOUN" and not verb.is_any(_CAUSATIVE_VERBS):
        clause.attach(subject, "acl")


@each_arc
def label_extraposed_subjects(clause: Node, verb: Node) -> None:
    """In "it is hard to say", "it" only holds the place of the clause."""
    if clause.label not in ("xcomp", "ccomp") or clause < verb or verb.word not in BE:
        return
    subject = verb.first("nsubj")
    is_marked = clause.first("mark") or clause.is_infinitive
    if subject and subject.word == "it" and verb.first("acomp", "attr") and is_marked:
        subject.label, clause.label = "expl", "csubj"


@each_arc
def lower_adverbial_clauses(clause: Node, verb: Node) -> None:
    """In "try to call when you land", the clause belongs to the nearer verb."""
    if clause.label == "advcl" and not clause.marks_before:
        nearer = [other for other in verb.all("xcomp") if other.is_verb and verb < other < clause]
        if nearer:
            clause.attach(nearer[-1])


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
