"""Mistakes of the parser that the words give away: marks, auxiliaries, passives, interjections."""

import re

from ctg_tasks.parsing.ud.node import Node, ancestry, each_arc
from ctg_tasks.parsing.ud.words import BE, EMOTICON, INTERJECTION
from ctg_tasks.text import lexicon

_MARKS = re.compile(r"[-–—.,;:!?'\"`()\[\]{}<>*_=~|]+")


def demote_marks(nodes: list[Node]) -> None:
    """A punctuation mark heads nothing, and a word is no punctuation mark."""
    for node in nodes:
        if EMOTICON.fullmatch(node.text):
            _make_leaf(node, "discourse")
        elif _MARKS.fullmatch(node.text) and node.label not in ("case", "prep", "quantmod"):
            _make_leaf(node, "punct")
        elif node.is_mark and node.is_word:
            node.label = "dep"


def _make_leaf(node: Node, label: str) -> None:
    if words := [child for child in node.children if not _MARKS.fullmatch(child.text)]:
        max(words, key=lambda word: len(list(word.subtree()))).replace(node, label)
        return
    for child in list(node.children):
        child.attach(node.head or node)
    node.label = label


@each_arc
def restore_main_verbs(verb: Node, noun: Node) -> None:
    """The parser can read "The dog barked at me." like "the letter sent to me"."""
    if verb.label != "acl" or noun.head is not None or noun.pos not in ("NOUN", "PROPN"):
        return
    is_sentence = noun.children[-1].word == "." and noun.first("det", "poss")
    if is_sentence and verb.tag in ("VBD", "VBN") and not verb.first("agent", "mark", "aux"):
        verb.replace(noun, "nsubj", leaving=[child for child in noun.children if child < verb])
        verb.tag = "VBD"


@each_arc
def lift_from_auxiliaries(node: Node, head: Node) -> None:
    if head.label in ("aux", "auxpass") and node.label not in ("conj", "cc"):
        node.attach(head.head)


@each_arc
def sort_noun_modifiers(node: Node, head: Node) -> None:
    """The tagger calls every word of a name a noun, where UD keeps "Royal" an adjective."""
    if node.label not in ("compound", "premod", "amod") or not head.is_nominal:
        return
    can_be_adjective = "ADJ" in lexicon.lemmas(node.word)
    if node.pos == "PROPN" and (can_be_adjective or node.entity == "NORP"):
        node.label, node.pos = "amod", "ADJ"
    elif node.pos == "NOUN" and not can_be_adjective:
        node.label = "compound"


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


_WHEN_FIRST = frozenset({"ok", "okay", "well", "yes"})
_WHEN_SET_OFF = _WHEN_FIRST | {"anyway", "like", "no", "right", "sorry", "thanks"}


@each_arc
def label_interjections(node: Node, head: Node) -> None:
    if not all(child.is_mark or child.label == "intj" for child in node.children):
        return
    if INTERJECTION.fullmatch(node.word) and node.tag != "VB":
        node.label = "intj"
    elif node.word in _WHEN_SET_OFF and node.label not in ("conj", "acomp", "dobj"):
        is_set_off = all(side is None or side.is_mark for side in (node.previous, node.next))
        if is_set_off or (node.previous is None and node.word in _WHEN_FIRST and head.is_verb):
            node.label = "intj"


def demote_interjections(nodes: list[Node]) -> None:
    """An interjection heads a sentence only if there is nothing else, or just a name."""
    for node in nodes:
        if node.pos == "INTJ" and node.head is None:
            others = [n for n in node.children if not n.is_mark and n.pos not in ("INTJ", "PROPN")]
            if others:
                others[-1].replace(node, "intj")


@each_arc
def attach_interjections(node: Node, head: Node) -> None:
    """It comments on a whole clause, and on the whole sentence if it comes last."""
    if node.label not in ("intj", "discourse"):
        return
    if node.word_after is None and node.word != "please":
        node.attach(head.root)
    else:
        node.attach(next((above for above in ancestry(head) if above.is_predicate), head))
