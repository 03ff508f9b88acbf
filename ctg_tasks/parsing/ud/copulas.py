"""Copulas: in UD the predicate heads the clause, and "be" depends on it."""

from ctg_tasks.parsing.ud.node import Node
from ctg_tasks.parsing.ud.words import BE, PLACE_ADVERBS

_ADVERBIAL = ("advmod", "prep", "prt", "npadvmod")


def demote_copulas(nodes: list[Node]) -> None:
    for verb in reversed(nodes):
        if verb.word not in BE or not verb.is_verb or verb.label in ("aux", "auxpass"):
            continue
        is_existential = any(word.word == "there" for word in verb.all("expl"))
        if not is_existential and (predicate := _predicate(verb)):
            _demote(verb, predicate)


def _demote(verb: Node, predicate: Node) -> None:
    # Settled now, while the noun's own modifiers can still be told from the clause's.
    if predicate.is_nominal:
        for child in predicate.all("oblique", "oblique_clause"):
            child.label = "nmod" if child.label == "oblique" else "acl"
    for other in verb.all("acomp", "attr"):
        if other is not predicate and not verb.subject:
            other.label = "nsubj"
        elif predicate < other and other.label == predicate.label:
            other.label = "conj"
    predicate.replace(verb, "cop")


def _predicate(verb: Node) -> Node | None:
    before = [child for child in verb.children if child < verb]
    after = [child for child in verb.children if verb < child]
    fronted = [n for n in before if n.word in ("here", "where", "how") or n.label == "oblique"]
    # "Here is the key": the noun after the verb is the subject.
    is_inverted = fronted and not any(child is verb.subject for child in before)
    if adjective := verb.first("acomp"):
        return adjective
    if nouns := verb.all("attr"):
        return fronted[-1] if is_inverted and not verb.subject and verb.is_finite else nouns[-1]
    for child in after:
        if _is_place(child) or child.label in ("oblique", "dobj", "oprd"):
            return child
        if child.label == "oblique_clause" and child.left_edge.word in ("about", "for", "like"):
            return child
    adverbs = [child for child in after if child.label in _ADVERBIAL]
    if adverbs and not verb.first("ccomp", "xcomp"):
        return adverbs[-1]
    questions = [child for child in before if child.tag == "WRB"]
    return questions[0] if questions else fronted[-1] if is_inverted else None


def _is_place(node: Node) -> bool:
    """As in "she is out", but not "she is out of town"."""
    if node.label not in _ADVERBIAL or node.word not in PLACE_ADVERBS:
        return False
    return node.word in ("here", "there", "around") or not (node.next and node.next.pos == "ADP")
