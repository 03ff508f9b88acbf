"""A dependency parse in Universal Dependencies (UD), and where a keyword occurs in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ctg_tasks.text.characters import fold
from ctg_tasks.text.inflections import dictionary_forms


class Token(NamedTuple):
    """A word or punctuation mark, with its offsets in the parsed string.

    `pos` is the universal part of speech, or "" if the pipeline gives none. `head` is the index of
    the governing token, or None for a sentence's root, and `label` is the UD relation to it.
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


_CONTENT_POS = frozenset({"NOUN", "VERB", "ADJ", "ADV"})


def find_mentions(keyword: str, tree: Tree) -> list[range]:
    """Find each occurrence of a keyword, as a range of token indices.

    An occurrence is one token, or the run of tokens into which the parser cuts the keyword
    ("e-mail", "New York"). Only a single content word may be inflected.
    """
    wanted = " ".join(fold(keyword).split())
    tokens = tree.tokens
    words = [fold(token.text) for token in tokens]
    mentions = []
    for first, (token, word) in enumerate(zip(tokens, words, strict=True)):
        is_inflection = token.pos in _CONTENT_POS and word in dictionary_forms(wanted, token.pos)
        # The parser takes a final "a." or "no." for an abbreviation, and keeps it in one token.
        if is_inflection or wanted in (word, word.removesuffix(".")):
            mentions.append(range(first, first + 1))
            continue
        phrase, last = word, first
        while phrase and phrase != wanted and wanted.startswith(phrase) and last + 1 < len(tokens):
            last += 1
            phrase += (" " if tokens[last - 1].end < tokens[last].start else "") + words[last]
        if phrase == wanted:
            mentions.append(range(first, last + 1))
    return mentions
