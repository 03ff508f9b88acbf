"""Subordinate clauses and infinitives, moved from spaCy's ClearNLP scheme to UD's.

In these rules, `a < b` means that word `a` comes before word `b`.
"""

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.word_classes import (
    BE,
    CONTROL_ADJECTIVES,
    NOUNS_WITH_INFINITIVES,
    OBJECT_CONTROL_VERBS,
    QUESTION_VERBS,
)

_FREE_RELATIVES = frozenset({"what", "whatever", "whoever", "whichever"})
# The label of a noun that stands where a clause with each label does.
_NOUN_ROLES = {"ccomp": "dobj", "pcomp": "pobj", "csubj": "nsubj", "csubjpass": "nsubjpass"}
_BARE_INFINITIVE_VERBS = frozenset({"let", "make", "help"})
_CAUSATIVE_VERBS = frozenset({"get", "have", "keep", "leave", "make", "need", "want"})
# In "it is easy to read", the subject of "easy" is not that of the infinitive.
_TOUGH_ADJECTIVES = frozenset({"easy", "hard", "difficult", "impossible", "tough"})


@each_arc
def head_free_relatives(clause: Node, governor: Node) -> None:
    """Make "what" the object in "she got what she wanted", with the clause as its modifier."""
    if clause.label not in _NOUN_ROLES or not clause.is_finite:
        return
    pronoun = clause.left_edge
    if pronoun.word not in _FREE_RELATIVES or pronoun.label == "det" or pronoun is clause:
        return
    role = _NOUN_ROLES[clause.label]
    if role == "dobj":
        if governor.is_form_of(QUESTION_VERBS) or clause < governor or not governor.is_verb:
            return
        role = "attr" if governor.word in BE else role
    pronoun.attach(governor, role)
    clause.attach(pronoun, "relcl")


@each_arc
def raise_objects(clause: Node, verb: Node) -> None:
    """Split the clause in "we want him to stay" or "it made her happy" into object and `xcomp`."""
    if clause.label != "ccomp" or clause < verb or clause.find("mark"):
        return
    # The tagger often takes the bare infinitive of "let them go" for a present tense.
    is_bare = verb.is_form_of(_BARE_INFINITIVE_VERBS) and clause.tag == "VBP"
    if clause.is_finite and not is_bare:
        return
    subject = clause.find("nsubj", "nsubjpass")
    if clause.introducer and not (subject and clause.is_infinitive):
        return
    clause.label = "xcomp"
    if subject is None:
        return
    subject.attach(verb, "dobj")
    # In "it shows a man riding", the participle describes the noun and completes no verb.
    is_participle = clause.tag in ("VBG", "VBN") and not clause.find("aux", "auxpass")
    if is_participle and subject.pos == "NOUN" and not verb.is_form_of(_CAUSATIVE_VERBS):
        clause.attach(subject, "acl")


@each_arc
def label_extraposed_subjects(clause: Node, verb: Node) -> None:
    """Make the clause the subject in "it is hard to say", where "it" only holds its place."""
    if clause.label not in ("xcomp", "ccomp") or clause < verb or verb.word not in BE:
        return
    subject = verb.find("nsubj")
    is_marked = clause.find("mark") or clause.is_infinitive
    if subject and subject.word == "it" and verb.find("acomp", "attr") and is_marked:
        subject.label, clause.label = "expl", "csubj"


@each_arc
def lower_adverbial_clauses(clause: Node, verb: Node) -> None:
    """Attach an adverbial clause to the nearer verb: to "call" in "try to call when you land"."""
    if clause.label == "advcl" and not clause.punct_before:
        nearer = [
            other for other in verb.find_all("xcomp") if other.is_verb and verb < other < clause
        ]
        if nearer:
            clause.attach(nearer[-1])


@each_arc
def attach_infinitives_to_nouns(clause: Node, verb: Node) -> None:
    """Attach an infinitive to the noun that it completes: "a chance to win", "a place to eat"."""
    if clause.label not in ("advcl", "xcomp") or not clause.is_infinitive:
        return
    noun = clause.left_edge.previous
    if noun and noun.is_nominal and noun.word.removesuffix("s") in NOUNS_WITH_INFINITIVES:
        clause.attach(noun, "acl")


@each_arc
def label_infinitives(clause: Node, head: Node) -> None:
    """Label a "to" clause as UD does, which keeps `xcomp` for one whose subject its head fixes."""
    if not clause.is_infinitive:
        return
    follows_object = any(head < noun < clause for noun in head.find_all("dobj"))
    if clause.label == "relcl":
        clause.label = "acl"
    elif clause.label in ("advcl", "xcomp") and follows_object:
        # A complement of verbs such as "persuade", and a purpose after any other.
        if not clause.find("mark", "nsubj"):
            clause.label = "xcomp" if head.is_form_of(OBJECT_CONTROL_VERBS) else "advcl"
    elif clause.label == "xcomp":
        is_question = any(word.is_wh and head < word < clause for word in clause.children)
        is_predicate = head.word in BE and not head.find("acomp")
        if is_question or is_predicate or head.word in _TOUGH_ADJECTIVES:
            clause.label = "ccomp"
        elif head.pos == "ADJ" and head.word not in CONTROL_ADJECTIVES:
            clause.label = "advcl"
