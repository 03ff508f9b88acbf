"""Prepositions: ClearNLP hangs the noun from the preposition, and UD does the reverse."""

from ctg_tasks.text.ud.node import Node


def demote_adpositions(nodes: list[Node]) -> None:
    # From the right, so that "out of the house" has its noun by the time "out" is reached.
    for node in reversed(nodes):
        complement = node.first("pobj", "pcomp")
        if complement is None and node.label == "prep" and node.pos == "ADP":
            complement = next((c for c in node.all("oblique") if c.left_edge is node.next), None)
        if complement is not None:
            _demote(node, complement)


def _demote(adposition: Node, complement: Node) -> None:
    is_clause = complement.label == "pcomp" and complement.is_verb
    if adposition.label in ("prep", "agent", "dative", "pcomp", "advmod", "prt"):
        if adposition.label == "pcomp":
            adposition.label = "pobj"
        else:
            adposition.label = "oblique_clause" if is_clause else "oblique"
    complement.replace(adposition, "mark" if is_clause else "case", leaving=adposition.all("fixed"))
    for extra in complement.all("pobj", "pcomp"):
        extra.label = "dep"
