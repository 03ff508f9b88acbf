"""What each step removed, worked out from the lines before and after it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.matching import Span

Change = tuple[str, str, list[Line], list[Line]]
"""A step's name and reason, and the lines before and after it."""


class Removal(NamedTuple):
    """A part of a response that is not scored: `text` is `raw[start:end]`."""

    step: str
    reason: str
    start: int
    end: int
    text: str


class Reading(NamedTuple):
    """How an answer was found. `said` is the response outside its reasoning, normalised."""

    request: Request
    said: str
    source: Normalised | None = None
    outside_reasoning: Sequence[Span] = ()
    trail: Sequence[Change] = ()

    def removals(self, raw: str) -> list[Removal]:
        if self.source is None:
            return []
        edges = [0, *(edge for span in self.outside_reasoning for edge in span), len(raw)]
        found = [
            Removal("reasoning", "it is reasoning", start, end, raw[start:end])
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if raw[start:end].strip()
        ]
        for name, reason, before, after in self.trail:
            spans = (self.source.raw_span(*span) for span in _lost(before, after))
            found += (Removal(name, reason, start, end, raw[start:end]) for start, end in spans)
        return sorted(found, key=lambda removal: removal.start)


def _lost(before: list[Line], after: list[Line]) -> Iterator[Span]:
    """The stretches of `before` that hold nothing of `after` but spaces."""
    kept = {origin for line in after for origin in line.origins}
    span = None
    pairs = (pair for line in before for pair in zip(line.text, line.origins, strict=True))
    for origin in (origin for character, origin in pairs if not character.isspace()):
        if origin not in kept:
            span = (span[0] if span else origin, origin + 1)
        elif span:
            yield span
            span = None
    if span:
        yield span
