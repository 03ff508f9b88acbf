"""Passives that the parser misses, and verbs that it mistakes for their auxiliary."""

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.words import BE

_LINKING_VERBS = frozenset({"become", "remain", "seem", "stay"})


@each_arc
def restore_passives(node: Node, verb: Node) -> None:
    """In "is well known" and "attached is a draft", the parser takes "is" for a main verb."""
    if verb.word not in BE:
        return
    if node.label == "acomp" and node.tag == "VBN":
        node.replace(verb, "auxpass")
    elif node.label == "attr" and verb.label == "auxpass":
        node.attach(verb.head, "nsubjpass")
    elif node.label == "attr":
        fronted = [n for n in verb.children if n.tag == "VBN" and n < verb and n.left_edge is n]
        if fronted and verb.first("nsubj", "expl") in (None, fronted[0]):
            node.label = "nsubjpass"
            fronted[0].replace(verb, "auxpass")


@each_arc
def match_subjects_to_voice(node: Node, head: Node) -> None:
    if node.label == "nsubj" and head.first("auxpass"):
        node.label = "nsubjpass"


@each_arc
def restore_linking_verbs(verb: Node, participle: Node) -> None:
    """Only "be" and "get" form a passive: "became entangled" is a verb and its complement."""
    if verb.label == "auxpass" and verb.is_any(_LINKING_VERBS):
        its_own = [child for child in participle.children if verb < child and not child.is_mark]
        verb.replace(participle, "xcomp", leaving=its_own)
        for subject in verb.all("nsubjpass"):
            subject.label = "nsubj"
