"""The mutable tree that the rewrite works on."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ctg_tasks.text import lexicon

_NOMINAL = frozenset({"NOUN", "PROPN", "PRON", "NUM", "SYM", "X", "DET"})
_FINITE_TAGS = frozenset({"VBD", "VBP", "VBZ", "MD"})


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A token. `tag` is its Penn Treebank tag, `pos` its universal one, `word` its lower case.

    `a < b` means that `a` comes earlier in the sentence.
    """

    index: int
    text: str
    word: str
    tag: str
    pos: str
    entity: str
    label: str
    space_after: bool
    head: Node | None = None
    previous: Node | None = None
    next: Node | None = None
    children: list[Node] = field(default_factory=list)

    def __lt__(self, other: Node) -> bool:
        return self.index < other.index

    def attach(self, head: Node | None, label: str | None = None) -> None:
        """Move under `head`. A move that would make a cycle is ignored, so a tree stays one."""
        if head is not None and head.is_within(self):
            return
        if self.head is not None:
            self.head.children.remove(self)
        if head is not None:
            insort(head.children, self)
        self.head = head
        self.label = label or self.label

    def promote_over(self, old: Node, label: str, leaving: Iterable[Node] = ()) -> None:
        """Take the head, label and dependents of `old`, which becomes our dependent as `label`.

        The dependents in `leaving` stay with `old`.
        """
        left = set(leaving)
        self.attach(old.head, old.label)
        for child in [child for child in old.children if child not in left]:
            child.attach(self)
        old.attach(self, label)

    def is_within(self, ancestor: Node) -> bool:
        return ancestor in ancestry(self)

    def is_form_of(self, verbs: frozenset[str]) -> bool:
        return not verbs.isdisjoint(lexicon.lemmas(self.word).get("VERB", ()))

    def find_all(self, *labels: str) -> list[Node]:
        """The dependents that have one of these labels, from left to right."""
        return [child for child in self.children if child.label in labels]

    def find(self, *labels: str) -> Node | None:
        """Return the leftmost dependent that has one of these labels."""
        return next((child for child in self.children if child.label in labels), None)

    def subtree(self) -> Iterator[Node]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += node.children

    @property
    def left_edge(self) -> Node:
        """The first word of the phrase, punctuation aside."""
        return min(node for node in self.subtree() if node is self or not node.is_punct)

    @property
    def right_edge(self) -> Node:
        """The last word of the phrase, punctuation aside."""
        return max(node for node in self.subtree() if node is self or not node.is_punct)

    @property
    def punct_before(self) -> list[str]:
        """The punctuation between the phrase and the word before it."""
        marks = []
        node = self.left_edge.previous
        while node is not None and node.is_punct:
            marks.append(node.word)
            node = node.previous
        return marks

    @property
    def root(self) -> Node:
        return ancestry(self)[-1]

    @property
    def word_before(self) -> Node | None:
        node = self.previous
        while node is not None and node.is_punct:
            node = node.previous
        return node

    @property
    def word_after(self) -> Node | None:
        node = self.next
        while node is not None and node.is_punct:
            node = node.next
        return node

    @property
    def introducer(self) -> Node | None:
        """The word that makes a clause subordinate: "because", "when", "to", "what"."""
        edge = self.left_edge
        opener = self.find("mark") or next((n for n in self.find_all("aux") if n.tag == "TO"), None)
        wh = next((n for n in self.children if n.tag == "WRB" and n < self), None)
        return opener or wh or (edge if edge.is_wh else None)

    @property
    def is_infinitive(self) -> bool:
        return any(child.tag == "TO" for child in self.find_all("aux"))

    @property
    def is_wh(self) -> bool:
        """Whether it is a question word or a relative one: "who", "which", "when"."""
        return self.tag.startswith("W")

    @property
    def is_word(self) -> bool:
        return any(map(str.isalnum, self.word))

    @property
    def is_punct(self) -> bool:
        return self.label == "punct"

    @property
    def is_nominal(self) -> bool:
        return self.pos in _NOMINAL

    @property
    def is_verb(self) -> bool:
        return self.pos in ("VERB", "AUX")

    @property
    def is_predicate(self) -> bool:
        """Whether it heads a clause: a verb, or a word with a copula, as in "is hot"."""
        return self.is_verb or self.find("cop") is not None

    @property
    def is_finite(self) -> bool:
        """Whether its clause has a tense or a modal."""
        verbs = [self, *self.find_all("aux", "auxpass", "cop")]
        return any(verb.tag in _FINITE_TAGS for verb in verbs)

    @property
    def subject(self) -> Node | None:
        return self.find("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")


Step = Callable[[list[Node]], None]


def each_arc(rule: Callable[[Node, Node], None]) -> Step:
    """Turn a rule about one `(dependent, head)` into a step that applies it from left to right."""

    def step(nodes: list[Node]) -> None:
        for node in nodes:
            if node.head is not None:
                rule(node, node.head)

    return step


def unite(span: Sequence[Node], head: Node, label: str) -> None:
    """Make `head` stand for a run of tokens: it takes the run's arcs, and the rest are `label`."""
    top = min(span, key=lambda node: len(ancestry(node)))
    head.attach(top.head, top.label)
    for node in span:
        if node is not head:
            node.attach(head, label if node.is_word else "punct")
            for child in [child for child in node.children if child not in span]:
                child.attach(head)


def ancestry(node: Node) -> list[Node]:
    """The node, its head, and so on up to the root."""
    chain = [node]
    while (head := chain[-1].head) is not None:
        chain.append(head)
    return chain
