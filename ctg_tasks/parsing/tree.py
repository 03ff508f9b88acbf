"""A dependency parse in Universal Dependencies (UD)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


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
