"""Repairs of the parser's mistakes, in spaCy's ClearNLP labels. `a < b` is word order."""

import re

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc
from ctg_tasks.parsing.ud.word_classes import BE, EMOTICON, INTERJECTION
from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set

_PUNCTUATION = re.compile(r"[-–—.,;:!?'\"`()\[\]{}<>*_=~|]+")
_LINKING_VERBS = word_set("become remain seem stay")
_SOMETIMES_INTERJECTIONS = word_set("ok okay well yes anyway like no right sorry thanks")


def demote_punctuation(nodes: list[Node]) -> None:
    """Make punctuation and emoticons leaves, and take the label `punct` away from words."""
    for node in nodes:
        if EMOTICON.fullmatch(node.text):
            _make_leaf(node, "discourse")
        elif _PUNCTUATION.fullmatch(node.text) and node.label not in ("case", "prep", "quantmod"):
            _make_leaf(node, "punct")
        elif node.is_punct and node.is_word:
            node.label = "dep"


def _make_leaf(node: Node, label: str) -> None:
    """Label a node and free it of dependents. The largest phrase among them takes its place."""
    if words := [child for child in node.children if not _PUNCTUATION.fullmatch(child.text)]:
        max(words, key=lambda word: len(list(word.subtree()))).promote_over(node, label)
        return
    for child in list(node.children):
        child.attach(node.head or node)
    node.label = label


@each_arc
def restore_main_verbs(verb: Node, noun: Node) -> None:
    """Make the verb the root where "The dog barked at me." was parsed like "a letter sent"."""
    if verb.label != "acl" or noun.head is not None or noun.pos not in ("NOUN", "PROPN"):
        return
    is_sentence = noun.children[-1].word == "." and noun.find("det", "poss")
    if is_sentence and verb.tag in ("VBD", "VBN") and not verb.find("agent", "mark", "aux"):
        verb.promote_over(noun, "nsubj", leaving=[child for child in noun.children if child < verb])
        verb.tag = "VBD"


@each_arc
def lift_from_auxiliaries(node: Node, head: Node) -> None:
    """Move an auxiliary's dependents to the main verb, since in UD it can only head a conjunct."""
    if head.label in ("aux", "auxpass") and node.label not in ("conj", "cc"):
        node.attach(head.head)


@each_arc
def relabel_noun_modifiers(node: Node, head: Node) -> None:
    """Choose `amod` or `compound` by the dictionary: the tagger makes "Royal" in a name a noun."""
    if node.label not in ("compound", "premod", "amod") or not head.is_nominal:
        return
    can_be_adjective = "ADJ" in lexicon.lemmas(node.word)
    if node.pos == "PROPN" and (can_be_adjective or node.entity == "NORP"):
        node.label, node.pos = "amod", "ADJ"
    elif node.pos == "NOUN" and not can_be_adjective:
        node.label = "compound"


@each_arc
def restore_passives(node: Node, verb: Node) -> None:
    """Make "is" a passive auxiliary in "is well known" and "attached is a draft", not the head."""
    if verb.word not in BE:
        return
    if node.label == "acomp" and node.tag == "VBN":
        node.promote_over(verb, "auxpass")
    elif node.label == "attr" and verb.label == "auxpass":
        node.attach(verb.head, "nsubjpass")
    elif node.label == "attr":
        fronted = [n for n in verb.children if n.tag == "VBN" and n < verb and n.left_edge is n]
        if fronted and verb.find("nsubj", "expl") in (None, fronted[0]):
            node.label = "nsubjpass"
            fronted[0].promote_over(verb, "auxpass")


@each_arc
def match_subjects_to_voice(node: Node, head: Node) -> None:
    if node.label == "nsubj" and head.find("auxpass"):
        node.label = "nsubjpass"


@each_arc
def restore_linking_verbs(verb: Node, participle: Node) -> None:
    """Read "became entangled" as a verb and its complement: only "be" and "get" form a passive."""
    if verb.label == "auxpass" and verb.is_form_of(_LINKING_VERBS):
        its_own = [child for child in participle.children if verb < child and not child.is_punct]
        verb.promote_over(participle, "xcomp", leaving=its_own)
        for subject in verb.find_all("nsubjpass"):
            subject.label = "nsubj"


@each_arc
def label_interjections(node: Node, head: Node) -> None:
    """Label "lol" or "please" as an interjection, and "well" if punctuation sets it off."""
    if node.word in _SOMETIMES_INTERJECTIONS:
        is_set_off = all(side is None or side.is_punct for side in (node.previous, node.next))
        is_interjection = is_set_off and node.label not in ("conj", "acomp", "dobj")
    else:
        is_interjection = INTERJECTION.fullmatch(node.word) is not None and node.tag != "VB"
    if is_interjection and all(child.label in ("punct", "intj") for child in node.children):
        node.label = "intj"


def demote_interjections(nodes: list[Node]) -> None:
    """Move an interjection from the root, unless the rest of its sentence is at most a name."""
    for node in nodes:
        if node.pos == "INTJ" and node.head is None:
            others = [n for n in node.children if not n.is_punct and n.pos not in ("INTJ", "PROPN")]
            if others:
                others[-1].promote_over(node, "intj")


@each_arc
def attach_interjections(node: Node, head: Node) -> None:
    """Attach an interjection to the head of its clause, or to the root if it comes last."""
    if node.label not in ("intj", "discourse"):
        return
    if node.word_after is None and node.word != "please":
        node.attach(head.root)
    else:
        node.attach(next((above for above in ancestry(head) if above.is_predicate), head))
