"""A dependency parse in Universal Dependencies (UD), and where a keyword occurs in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctg_tasks.text.characters import fold
from ctg_tasks.text.inflections import dictionary_forms


class Token(NamedTuple):
    """A word or punctuation mark, with the arc that leads to it.

    Attributes:
        text: `parsed[start:end]` of the parsed string.
        pos: The universal part of speech, or "" if the pipeline gives none.
        head: The index of the governing token, or None for the root of a sentence.
        label: The UD relation to the head.
    """

    text: str
    start: int
    end: int
    pos: str
    head: int | None
    label: str


@dataclass(frozen=True, slots=True)
class Tree:
    """The tokens of a text, without white space. Each sentence has a root of its own.

    `labels` holds every label that the parser can give, and is empty if that is unknown.
    """

    tokens: tuple[Token, ...] = ()
    labels: frozenset[str] = frozenset()

    def arcs(self) -> Iterator[tuple[Token, str, Token]]:
        """Each `(head, label, dependent)`, in the order of the dependents."""
        for token in self.tokens:
            if token.head is not None:
                yield self.tokens[token.head], token.label, token

    def __repr__(self) -> str:
        arcs = (f"{label}({head.text}, {tail.text})" for head, label, tail in self.arcs())
        return f"Tree({', '.join(arcs)})"


_CONTENT_POS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})
# The dictionary also lists these as nouns or verbs, but "is" does not ask for "beings".
_NEVER_INFLECTED = frozenset(
    {"be", "am", "is", "are", "was", "were", "been", "being"}
    | {"can", "could", "may", "might", "must", "shall", "should", "will", "would"}
)


def find_mentions(keyword: str, tree: Tree) -> list[range]:
    """The token indices of each occurrence, in order.

    An occurrence is one token, or the run of tokens into which the parser cuts the keyword
    ("e-mail", "New York").
    """
    wanted = " ".join(fold(keyword).split())
    tokens = tree.tokens
    words = [fold(token.text) for token in tokens]
    mentions = []
    for first, word in enumerate(words):
        # The parser takes a final "a." or "no." for an abbreviation, and keeps it in one token.
        if wanted in (word, word.removesuffix(".")) or _is_inflection(word, tokens[first], wanted):
            mentions.append(range(first, first + 1))
            continue
        last = first
        while word and word != wanted and wanted.startswith(word) and last + 1 < len(tokens):
            last += 1
            word += (" " if tokens[last - 1].end < tokens[last].start else "") + words[last]
        if word == wanted:
            mentions.append(range(first, last + 1))
    return mentions


def _is_inflection(word: str, token: Token, wanted: str) -> bool:
    if token.pos not in _CONTENT_POS or wanted in _NEVER_INFLECTED:
        return False
    return word in dictionary_forms(wanted, token.pos)
