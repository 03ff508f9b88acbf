"""ClearNLP's labels in UD's terms. Many depend on the parts of speech at both ends."""

from ctg_tasks.text.ud.labels import REWRITTEN_LABELS
from ctg_tasks.text.ud.node import Node
from ctg_tasks.text.ud.words import TIME_NOUNS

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
    "prt": "compound:prt",
    "quantmod": "advmod",
    "relcl": "acl:relcl",
}
_MODIFIER_BY_POS = {"ADJ": "amod", "VERB": "amod", "NUM": "nummod", "ADV": "advmod", "DET": "det"}


def relabel(nodes: list[Node]) -> None:
    labels = [_label(node, node.head) if node.head else "root" for node in nodes]
    for node, label in zip(nodes, labels, strict=True):
        node.label = label if node.head is None or label in REWRITTEN_LABELS else "dep"


def _label(node: Node, head: Node) -> str:
    label = node.label
    in_noun_phrase = head.is_nominal and not (head.first("cop") and node < head)
    if label == "oblique":
        return "nmod" if in_noun_phrase else "obl"
    if label == "oblique_clause":
        return "acl" if in_noun_phrase else "advcl"
    if label == "npadvmod":
        kind = "tmod" if node.word in TIME_NOUNS else "npmod"
        return f"{'nmod' if in_noun_phrase else 'obl'}:{kind}"
    if label == "aux" and node.tag == "TO":
        return "mark"
    if label == "attr":
        return "nsubj" if head.first("expl") else "xcomp"
    if label in ("premod", "compound"):
        return _MODIFIER_BY_POS.get(node.pos, "compound") if head.pos != "NUM" else "compound"
    if label in ("prep", "agent"):
        return "obl"
    return _RENAMED.get(label, label)
