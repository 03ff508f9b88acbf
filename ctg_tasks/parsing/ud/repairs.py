"""Mistakes of the parser that the words themselves give away."""

import re

from ctg_tasks.parsing.ud.node import Node, each_arc
from ctg_tasks.parsing.ud.words import EMOTICON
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
