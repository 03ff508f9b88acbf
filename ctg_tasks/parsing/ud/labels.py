"""The labels of Universal Dependencies v2, their plain names, and ClearNLP's in their terms."""

from collections.abc import Callable

from ctg_tasks.parsing.ud.node import Node
from ctg_tasks.parsing.ud.words import (
    MOTION_VERBS,
    PLACE_ADVERBS,
    QUANTIFIERS,
    QUESTION_VERBS,
    TIME_NOUNS,
)

# The prompts use these names, so changing one changes the benchmark.
LABEL_NAMES = {
    "acl": "clausal modifier of noun",
    "acl:relcl": "relative clause modifier",
    "advcl": "adverbial clause modifier",
    "advcl:relcl": "adverbial relative clause modifier",
    "advmod": "adverbial modifier",
    "amod": "adjectival modifier",
    "appos": "appositional modifier",
    "aux": "auxiliary",
    "aux:pass": "passive auxiliary",
    "case": "case marking",
    "cc": "coordinating conjunction",
    "cc:preconj": "preconjunct",
    "ccomp": "clausal complement",
    "clf": "classifier",
    "compound": "compound",
    "compound:prt": "phrasal verb particle",
    "conj": "conjunct",
    "cop": "copula",
    "csubj": "clausal subject",
    "csubj:outer": "outer clause clausal subject",
    "csubj:pass": "clausal passive subject",
    "dep": "unspecified dependency",
    "det": "determiner",
    "det:predet": "predeterminer",
    "discourse": "discourse element",
    "dislocated": "dislocated element",
    "expl": "expletive",
    "fixed": "fixed multiword expression",
    "flat": "flat multiword expression",
    "flat:foreign": "foreign words",
    "goeswith": "goes with",
    "iobj": "indirect object",
    "list": "list",
    "mark": "marker",
    "nmod": "nominal modifier",
    "nmod:desc": "descriptor modifier",
    "nmod:npmod": "noun phrase as nominal modifier",
    "nmod:poss": "possessive nominal modifier",
    "nmod:tmod": "temporal nominal modifier",
    "nmod:unmarked": "unmarked nominal modifier",
    "nsubj": "nominal subject",
    "nsubj:outer": "outer clause nominal subject",
    "nsubj:pass": "passive nominal subject",
    "nummod": "numeric modifier",
    "obj": "object",
    "obl": "oblique nominal",
    "obl:agent": "agent modifier",
    "obl:npmod": "noun phrase as adverbial modifier",
    "obl:tmod": "temporal modifier",
    "obl:unmarked": "unmarked oblique nominal",
    "orphan": "orphan",
    "parataxis": "parataxis",
    "punct": "punctuation",
    "reparandum": "overridden disfluency",
    "vocative": "vocative",
    "xcomp": "open clausal complement",
}

# "root" has no name above because it joins no two words.
UNIVERSAL_LABELS = frozenset(label for label in LABEL_NAMES if ":" not in label) | {"root"}

# The rewrite follows release 2.10 of English-EWT, which lacks the later subtypes.
_LATER = "advcl:relcl csubj:outer nmod:desc nmod:unmarked nsubj:outer obl:agent obl:unmarked"
_NO_CLEARNLP_SOURCE = "clf dislocated flat:foreign goeswith orphan reparandum"
REWRITTEN_LABELS = frozenset(LABEL_NAMES) - {*_LATER.split(), *_NO_CLEARNLP_SOURCE.split()}


_RENAMED = {
    "acomp": "xcomp",
    "auxpass": "aux:pass",
    "csubjpass": "csubj:pass",
    "dative": "iobj",
    "dobj": "obj",
    "intj": "discourse",
    "neg": "advmod",
    "nsubjpass": "nsubj:pass",
    "oprd": "xcomp",
    "poss": "nmod:poss",
    "preconj": "cc:preconj",
    "predet": "det:predet",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}
_MODIFIER_BY_POS = {"ADJ": "amod", "VERB": "amod", "NUM": "nummod", "ADV": "advmod", "DET": "det"}
_SUBORDINATE = frozenset({"advcl", "oblique_clause", "ccomp", "relcl", "acl", "csubj"})


def relabel(nodes: list[Node]) -> None:
    """What has no counterpart becomes `dep`, which no benchmark item asks for."""
    labels = [_label(node, node.head) if node.head else "root" for node in nodes]
    for node, label in zip(nodes, labels, strict=True):
        node.label = label if node.head is None or label in REWRITTEN_LABELS else "dep"


def _label(node: Node, head: Node) -> str:
    if rule := _BY_CONTEXT.get(node.label):
        return rule(node, head)
    return _RENAMED.get(node.label, node.label)


def _modifies_noun(node: Node, head: Node) -> bool:
    is_noun = head.is_nominal or (head.word in QUANTIFIERS and head.label != "advmod")
    return is_noun and not (head.first("cop") and node < head)


def _adverb(node: Node, head: Node) -> str:
    if node.tag == "WRB" and head.label in _SUBORDINATE and head.is_predicate:
        return "mark"
    return "amod" if node.word == "else" and head.is_nominal else "advmod"


def _bare_noun(node: Node, head: Node) -> str:
    if node.next and node.next.word == "-" and node.next.next is head:
        return "compound"
    kind = "tmod" if node.word in TIME_NOUNS else "npmod"
    return f"{'nmod' if _modifies_noun(node, head) else 'obl'}:{kind}"


def _complement_clause(node: Node, head: Node) -> str:
    if head.pos == "NOUN" and head < node and node.first("mark"):
        return "acl"
    # "Ask if" poses a question, but "let me know if" sets a condition.
    asks = head.is_any(QUESTION_VERBS) and not (head.word == "know" and head.label == "xcomp")
    return "advcl" if any(mark.word == "if" for mark in node.all("mark")) and not asks else "ccomp"


def _noun_modifier(node: Node, head: Node) -> str:
    return "compound" if head.pos == "NUM" else _MODIFIER_BY_POS.get(node.pos, "compound")


def _particle(node: Node, head: Node) -> str:
    is_direction = node.word in ("back", "away") or (
        head.is_any(MOTION_VERBS) and node.word != "up"
    )
    return "advmod" if is_direction else "compound:prt"


def _stranded_preposition(node: Node, head: Node) -> str:
    return "advmod" if node.word in PLACE_ADVERBS - {"in", "on"} else "obl"


_BY_CONTEXT: dict[str, Callable[[Node, Node], str]] = {
    "advmod": _adverb,
    "agent": _stranded_preposition,
    "attr": lambda node, head: "nsubj" if head.first("expl") else "xcomp",
    "aux": lambda node, head: "mark" if node.tag == "TO" else "aux",
    "ccomp": _complement_clause,
    "compound": _noun_modifier,
    "npadvmod": _bare_noun,
    "oblique": lambda node, head: "nmod" if _modifies_noun(node, head) else "obl",
    "oblique_clause": lambda node, head: "acl" if _modifies_noun(node, head) else "advcl",
    "premod": _noun_modifier,
    "prep": _stranded_preposition,
    "prt": _particle,
}
