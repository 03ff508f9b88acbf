"""The labels of Universal Dependencies v2, their plain names, and ClearNLP's in their terms."""

from ctg_tasks.parsing.ud.node import Node
from ctg_tasks.parsing.ud.word_classes import (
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
    """Translate each label into UD. One with no counterpart becomes `dep`, which no task uses."""
    labels = [_ud_label(node, node.head) if node.head else "root" for node in nodes]
    for node, label in zip(nodes, labels, strict=True):
        node.label = label if node.head is None or label in REWRITTEN_LABELS else "dep"


def _ud_label(node: Node, head: Node) -> str:
    """Choose the UD label of one arc. Where UD makes a finer distinction, the context decides."""
    match node.label:
        case "advmod" if node.tag == "WRB" and head.label in _SUBORDINATE and head.is_predicate:
            return "mark"  # "when he arrived"
        case "advmod" if node.word == "else" and head.is_nominal:
            return "amod"
        case "agent" | "prep":  # a preposition without an object: "the house I live in"
            return "advmod" if node.word in PLACE_ADVERBS - {"in", "on"} else "obl"
        case "attr":  # the noun in "there is a fly" or "became a nurse"
            return "nsubj" if head.find("expl") else "xcomp"
        case "aux" if node.tag == "TO":
            return "mark"
        case "ccomp":
            return _complement_clause_label(node, head)
        case "compound" | "premod":
            return "compound" if head.pos == "NUM" else _MODIFIER_BY_POS.get(node.pos, "compound")
        case "npadvmod" if node.next and node.next.word == "-" and node.next.next is head:
            return "compound"  # "home-made"
        case "npadvmod":  # a noun used as an adverb: "last week"
            subtype = "tmod" if node.word in TIME_NOUNS else "npmod"
            return f"nmod:{subtype}" if _modifies_noun(node, head) else f"obl:{subtype}"
        case "oblique":
            return "nmod" if _modifies_noun(node, head) else "obl"
        case "oblique_clause":
            return "acl" if _modifies_noun(node, head) else "advcl"
        case "prt":  # a direction, as in "walk out", is no part of a phrasal verb
            follows_motion = head.is_form_of(MOTION_VERBS) and node.word != "up"
            return "advmod" if follows_motion or node.word in ("back", "away") else "compound:prt"
    return _RENAMED.get(node.label, node.label)


def _modifies_noun(node: Node, head: Node) -> bool:
    """Whether a phrase modifies a noun, and not the clause that a noun with a copula heads."""
    is_noun = head.is_nominal or (head.word in QUANTIFIERS and head.label != "advmod")
    return is_noun and not (head.find("cop") and node < head)


def _complement_clause_label(node: Node, head: Node) -> str:
    if head.pos == "NOUN" and head < node and node.find("mark"):
        return "acl"  # "the fact that he left"
    # "Ask if" poses a question, but "let me know if" sets a condition.
    asks = head.is_form_of(QUESTION_VERBS) and not (head.word == "know" and head.label == "xcomp")
    has_if = any(mark.word == "if" for mark in node.find_all("mark"))
    return "advcl" if has_if and not asks else "ccomp"
