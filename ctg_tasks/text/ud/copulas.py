"""Copulas: in UD the predicate heads the clause, and "be" depends on it."""

from ctg_tasks.text.ud.node import Node
from ctg_tasks.text.ud.words import BE


def demote_copulas(nodes: list[Node]) -> None:
    for verb in reversed(nodes):
        if verb.word not in BE or not verb.is_verb or verb.label in ("aux", "auxpass"):
            continue
        if not verb.first("expl") and (predicate := _predicate(verb)):
            for child in predicate.all("oblique", "oblique_clause"):
                if predicate.is_nominal:
                    child.label = "nmod" if child.label == "oblique" else "acl"
            predicate.replace(verb, "cop")


def _predicate(verb: Node) -> Node | None:
    if complements := verb.all("acomp", "attr"):
        return (verb.all("acomp") or complements)[-1]
    after = [child for child in verb.children if verb < child]
    for child in after:
        if child.label in ("oblique", "dobj", "oprd"):
            return child
    adverbs = [child for child in after if child.label in ("advmod", "prep", "prt", "npadvmod")]
    if adverbs and not verb.first("ccomp", "xcomp"):
        return adverbs[-1]
    return next(
        (child for child in verb.all("advmod") if child.tag == "WRB" or child.word == "here"), None
    )
