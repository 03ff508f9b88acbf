"""Fixed expressions, prepositions, copulas and punctuation, which UD puts under content words."""

from ctg_tasks.parsing.ud.node import Node, ancestry
from ctg_tasks.parsing.ud.words import BE, PLACE_ADVERBS

_PREPOSITIONS = {
    tuple(phrase.split())
    for phrase in (
        "according to", "as for", "as to", "because of", "due to", "instead of", "prior to",
        "rather than", "such as",
    )
}  # fmt: skip
_ADVERBS = {
    tuple(phrase.split())
    for phrase in ("as well", "at least", "kind of", "of course", "sort of")
}  # fmt: skip
_QUANTIFIERS = {("less", "than"), ("more", "than"), ("up", "to")}
_MARKERS = {("as", "if"), ("as", "though"), ("so", "that")}


def join_fixed_expressions(nodes: list[Node]) -> None:
    for first in nodes:
        second = first.next
        if second is None:
            continue
        pair = (first.word, second.word)
        third = second.next
        if pair == ("as", "well") and third and third.word == "as" and third.label == "cc":
            _join(first, [second, third], third, "cc")
        elif pair in _PREPOSITIONS:
            _join_preposition(first, second)
        elif pair in _QUANTIFIERS and second.label == "quantmod":
            _join(first, [second], second, "advmod")
        elif pair in _MARKERS and second.label == "mark":
            _join(first, [second], second, "mark")
        elif pair == ("in", "order") and (clause := second.first("acl", "relcl")):
            clause.attach(first.head, "advcl")
            first.attach(clause, "mark")
            second.attach(first, "fixed")
        elif pair in _ADVERBS:
            top = second if first.head is second else first
            if top.label in ("advmod", "prep") and top.children in ([first], [second]):
                _join(first, [second], top, "advmod")


def _join_preposition(first: Node, second: Node) -> None:
    top = first if second.is_within(first) else second
    if top.label == "cc":
        _join(first, [second], top, "cc")
    elif second.first("pobj", "pcomp") or first.first("pobj"):
        _join(first, [second], top, "prep")


def _join(first: Node, rest: list[Node], top: Node, label: str) -> None:
    """Put `first` where `top` stands, with the dependents of all the words."""
    first.attach(top.head, label)
    for word in rest:
        word.attach(first, "fixed")
        for child in list(word.children):
            child.attach(first)


def demote_adpositions(nodes: list[Node]) -> None:
    # From the right, so that "out of the house" has its noun by the time "out" is reached.
    for node in reversed(nodes):
        if complement := node.first("pobj", "pcomp") or _other_complement(node):
            _demote_adposition(node, complement)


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


def _demote_adposition(adposition: Node, complement: Node) -> None:
    is_clause = complement.label == "pcomp" and complement.is_verb
    if adposition.label in ("prep", "agent", "dative", "pcomp", "advmod", "prt"):
        if adposition.label == "pcomp":
            adposition.label = "pobj"
        else:
            adposition.label = "oblique_clause" if is_clause else "oblique"
    complement.replace(adposition, "mark" if is_clause else "case", leaving=adposition.all("fixed"))
    for extra in complement.all("pobj", "pcomp"):
        extra.label = "dep"


_ADVERBIAL = ("advmod", "prep", "prt", "npadvmod")


def demote_copulas(nodes: list[Node]) -> None:
    for verb in reversed(nodes):
        if verb.word not in BE or not verb.is_verb or verb.label in ("aux", "auxpass"):
            continue
        is_existential = any(word.word == "there" for word in verb.all("expl"))
        if not is_existential and (predicate := _predicate(verb)):
            _demote_copula(verb, predicate)


def _demote_copula(verb: Node, predicate: Node) -> None:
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


_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", '"': '"', "'": "'"}


def attach_punctuation(nodes: list[Node]) -> None:
    paired = _attach_pairs(nodes)
    for mark in nodes:
        if mark.is_mark and mark not in paired:
            mark.attach(_head_of_separator(mark))


def _attach_pairs(nodes: list[Node]) -> set[Node]:
    """Brackets and quotation marks belong to the head of what they enclose."""
    paired: set[Node] = set()
    opened: list[Node] = []
    for mark in nodes:
        if not mark.is_mark:
            continue
        if opened and _CLOSERS[opened[-1].word] == mark.word:
            opener = opened.pop()
            words = [node for node in nodes[opener.index : mark.index] if not node.is_mark]
            tops = [w for w in words if w.head is None or not opener < w.head < mark]
            if tops:
                top = min(tops, key=lambda word: len(ancestry(word)))
                opener.attach(top)
                mark.attach(top)
                paired |= {opener, mark}
        elif mark.word in _CLOSERS:
            opened.append(mark)
    return paired


def _head_of_separator(mark: Node) -> Node:
    """The word under which the two sides of a mark meet, or else the next conjunct."""
    root, before, after = mark.root, mark.word_before, mark.word_after
    if not (before and after and before.is_within(root) and after.is_within(root)):
        return root
    left, right, shared = ancestry(before), ancestry(after), root
    while left and right and left[-1] is right[-1]:
        shared = left.pop()
        right.pop()
    return right[-1] if right and right[-1].label in ("conj", "list") else shared
