"""Fixed expressions, prepositions, copulas and punctuation, which UD puts under content words.

The trees still have spaCy's ClearNLP labels. `a < b` means that word `a` comes before word `b`.
"""

from itertools import pairwise

from ctg_tasks.parsing.ud.node import Node, ancestry
from ctg_tasks.parsing.ud.word_classes import BE, PLACE_ADVERBS

_PREPOSITIONS = {
    "according to", "as for", "as to", "because of", "due to", "instead of", "prior to",
    "rather than", "such as",
}  # fmt: skip
_ADVERBS = {"as well", "at least", "kind of", "of course", "sort of"}
_QUANTIFIERS = {"less than", "more than", "up to"}
_MARKERS = {"as if", "as though", "so that"}
_ADVERBIAL = ("advmod", "prep", "prt", "npadvmod")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", '"': '"', "'": "'"}


def join_fixed_expressions(nodes: list[Node]) -> None:
    """Make the first word of "because of" or "as well as" its head, with the rest as `fixed`."""
    for first, second in pairwise(nodes):
        pair, third = f"{first.word} {second.word}", second.next
        if pair == "as well" and third and third.word == "as" and third.label == "cc":
            _join(first, [second, third], third, "cc")
        elif pair in _PREPOSITIONS:
            _join_preposition(first, second)
        elif pair in _QUANTIFIERS and second.label == "quantmod":
            _join(first, [second], second, "advmod")
        elif pair in _MARKERS and second.label == "mark":
            _join(first, [second], second, "mark")
        elif pair == "in order" and (clause := second.find("acl", "relcl")):
            clause.attach(first.head, "advcl")
            first.attach(clause, "mark")
            second.attach(first, "fixed")
        elif pair in _ADVERBS:
            top = second if first.head is second else first
            if top.label in ("advmod", "prep") and top.children in ([first], [second]):
                _join(first, [second], top, "advmod")


def _join_preposition(first: Node, second: Node) -> None:
    """Join a two-word preposition if it has an object, or coordinates as "rather than" can."""
    top = first if second.is_within(first) else second
    if top.label == "cc":
        _join(first, [second], top, "cc")
    elif second.find("pobj", "pcomp") or first.find("pobj"):
        _join(first, [second], top, "prep")


def _join(first: Node, rest: list[Node], top: Node, label: str) -> None:
    """Put `first` where `top` stands. It takes the `rest` as `fixed`, and their dependents."""
    first.attach(top.head, label)
    for word in rest:
        word.attach(first, "fixed")
        for child in list(word.children):
            child.attach(first)


def demote_adpositions(nodes: list[Node]) -> None:
    """Put each preposition under its complement, which ClearNLP has the other way round."""
    # From the right, so that "out of the house" has its noun by the time "out" is reached.
    for node in reversed(nodes):
        if complement := node.find("pobj", "pcomp") or _other_complement(node):
            _demote_adposition(node, complement)


def _other_complement(adposition: Node) -> Node | None:
    """Find a preposition's complement that is no noun or clause: "out of town", "in general"."""
    if adposition.pos != "ADP" or adposition.label != "prep":
        return None
    phrases = adposition.find_all("oblique", "amod", "advmod")
    return next((phrase for phrase in phrases if phrase.left_edge is adposition.next), None)


def _demote_adposition(adposition: Node, complement: Node) -> None:
    """Put a complement in its preposition's place, with the preposition as `case` or `mark`."""
    is_clause = complement.label == "pcomp" and complement.is_verb
    # The complement inherits the label that is set here.
    if adposition.label == "pcomp":
        adposition.label = "pobj"
    elif adposition.label in ("prep", "agent", "dative", "advmod", "prt"):
        adposition.label = "oblique_clause" if is_clause else "oblique"
    label = "mark" if is_clause else "case"
    complement.promote_over(adposition, label, leaving=adposition.find_all("fixed"))
    for extra in complement.find_all("pobj", "pcomp"):
        extra.label = "dep"


def demote_copulas(nodes: list[Node]) -> None:
    """Put "be" under its predicate, as in "the soup is hot". It stays the head of "there is"."""
    for verb in reversed(nodes):
        if verb.word not in BE or not verb.is_verb or verb.label in ("aux", "auxpass"):
            continue
        is_existential = any(word.word == "there" for word in verb.find_all("expl"))
        if not is_existential and (predicate := _predicate(verb)):
            _demote_copula(verb, predicate)


def _demote_copula(verb: Node, predicate: Node) -> None:
    """Put the predicate in the place of "be", which becomes its `cop`."""
    # A noun's own modifiers are labelled now, while they can still be told from the clause's.
    if predicate.is_nominal:
        for child in predicate.find_all("oblique", "oblique_clause"):
            child.label = "nmod" if child.label == "oblique" else "acl"
    for other in verb.find_all("acomp", "attr"):
        if other is not predicate and not verb.subject:
            other.label = "nsubj"
        elif predicate < other and other.label == predicate.label:
            other.label = "conj"
    predicate.promote_over(verb, "cop")


def _predicate(verb: Node) -> Node | None:
    """Find what "be" says of its subject: an adjective, or else a noun, a place or an adverb."""
    before = [child for child in verb.children if child < verb]
    after = [child for child in verb.children if verb < child]
    fronted = [n for n in before if n.word in ("here", "where", "how") or n.label == "oblique"]
    # In "Here is the key", the predicate comes first and the noun after the verb is the subject.
    inverted = fronted[-1] if fronted and verb.subject not in before else None
    if adjective := verb.find("acomp"):
        return adjective
    if nouns := verb.find_all("attr"):
        return inverted if inverted and not verb.subject else nouns[-1]
    for child in after:
        if _is_place(child) or child.label in ("oblique", "dobj", "oprd"):
            return child
        if child.label == "oblique_clause" and child.left_edge.word in ("about", "for", "like"):
            return child
    adverbs = [child for child in after if child.label in _ADVERBIAL]
    if adverbs and not verb.find("ccomp", "xcomp"):
        return adverbs[-1]
    return next((child for child in before if child.tag == "WRB"), inverted)


def _is_place(node: Node) -> bool:
    """Whether an adverb names a place by itself: "she is out", but not "she is out of town"."""
    if node.label not in _ADVERBIAL or node.word not in PLACE_ADVERBS:
        return False
    return node.word in ("here", "there", "around") or not (node.next and node.next.pos == "ADP")


def attach_punctuation(nodes: list[Node]) -> None:
    paired = _attach_pairs(nodes)
    for mark in nodes:
        if mark.is_punct and mark not in paired:
            mark.attach(_head_of_separator(mark))


def _attach_pairs(nodes: list[Node]) -> set[Node]:
    """Attach paired brackets and quotation marks to the head of their content, and return them."""
    paired: set[Node] = set()
    opened: list[Node] = []
    for mark in nodes:
        if not mark.is_punct:
            continue
        if opened and _CLOSERS[opened[-1].word] == mark.word:
            opener = opened.pop()
            words = [node for node in nodes[opener.index : mark.index] if not node.is_punct]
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
    """Find a mark's head: a conjunct that follows, or the lowest word above both its sides."""
    root, before, after = mark.root, mark.word_before, mark.word_after
    if not (before and after and before.is_within(root) and after.is_within(root)):
        return root
    left = ancestry(before)
    right = ancestry(after)
    shared = root
    while left and right and left[-1] is right[-1]:  # down from the root, until the paths part
        shared = left.pop()
        right.pop()
    return right[-1] if right and right[-1].label in ("conj", "list") else shared
