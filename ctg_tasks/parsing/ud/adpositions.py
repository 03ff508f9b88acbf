"""Prepositions: ClearNLP hangs the noun from the preposition, and UD does the reverse."""

from ctg_tasks.parsing.ud.node import Node


def demote_adpositions(nodes: list[Node]) -> None:
    # From the right, so that "out of the house" has its noun by the time "out" is reached.
    for node in reversed(nodes):
        if complement := node.first("pobj", "pcomp") or _other_complement(node):
            _demote(node, complement)


def _other_complement(adposition: Node) -> Node | None:
    """As in "out of town", "in general" and "at all"."""
    after = adposition.next
    if adposition.pos != "ADP" or after is None:
        return None
    if after.word == "all" and adposition.head is after and adposition.word in ("at", "after"):
        adposition.replace(after, "pobj")
        adposition.label = "prep"
        return after
    if adposition.label != "prep":
        return None
    phrases = adposition.all("oblique", "amod", "advmod")
    return next((phrase for phrase in phrases if phrase.left_edge is after), None)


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
