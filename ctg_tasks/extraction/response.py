"""`Text`: a response's answer, what was removed around it, and its words, sentences and parse."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from ctg_tasks.extraction.lines import Line, Request, join_lines
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.endings import unwrap
from ctg_tasks.text.exact import Match, find_exactly
from ctg_tasks.text.matching import OPTIONAL_AT_ENDS, PlainSentenceIndex, Span, TokenIndex, index_of
from ctg_tasks.text.sentences import Segment, split_paragraphs, split_sentences
from ctg_tasks.text.words import Word, split_words

if TYPE_CHECKING:
    from ctg_tasks.parsing.tree import Tree

_ADDRESS = re.compile(r"\w\.[a-z]{2}")
_LINK = re.compile(r"\[(?P<words>[^\[\]]{1,100})\]\((?P<to>https?://[^ ()]{1,300})\)")


class Change(NamedTuple):
    """What one step of cleanup did to a response's lines."""

    step: str
    reason: str
    before: list[Line]
    after: list[Line]


class Removal(NamedTuple):
    """A part of a response that is not scored: `text` is `raw[start:end]`."""

    step: str
    reason: str
    start: int
    end: int
    text: str


class Trace(NamedTuple):
    request: Request
    said: str  # the response outside its reasoning, normalised
    source: Normalised | None = None  # `said` with its offsets, or None if no step applied
    outside_reasoning: Sequence[Span] = ()
    changes: Sequence[Change] = ()

    def removed_by(self, *steps: str) -> bool:
        """Whether any of some steps changed the response."""
        return any(step in steps and before != after for step, _, before, after in self.changes)

    def removals(self, raw: str) -> list[Removal]:
        if self.source is None:
            return []
        # Reasoning fills the gaps around the spans that are outside it.
        edges = [0, *(edge for span in self.outside_reasoning for edge in span), len(raw)]
        found = [
            Removal("reasoning", "it is reasoning", start, end, raw[start:end])
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if raw[start:end].strip()
        ]
        for step, reason, before, after in self.changes:
            spans = (self.source.raw_span(*span) for span in _removed_spans(before, after))
            found += (Removal(step, reason, start, end, raw[start:end]) for start, end in spans)
        return sorted(found, key=lambda removal: removal.start)


def _removed_spans(before: list[Line], after: list[Line]) -> Iterator[Span]:
    """The spans of the normalised response that are in `before` but not in `after`."""
    kept = set[int]().union(*(line.origins for line in after))
    if all(kept.issuperset(line.origins) for line in before):
        return
    pairs = (pair for line in before for pair in zip(line.text, line.origins, strict=True))
    visible = (origin for character, origin in pairs if not character.isspace())
    for is_kept, group in groupby(visible, key=lambda origin: origin in kept):
        if not is_kept:
            origins = list(group)
            yield origins[0], origins[-1] + 1


class Text:
    """The answer in a response. Offsets are into `answer`; `raw_span` leads back to `raw`."""

    flags: frozenset[str] = frozenset()
    trace: Trace
    _outside_body: Sequence[Span] = ()  # such as a reply's greeting and signature
    _index: TokenIndex | PlainSentenceIndex | None = None

    def __init__(
        self,
        raw: str,
        answer: str,
        parser: str,
        source: Normalised | int,
        origins: Sequence[int] | None = None,
    ) -> None:
        """`source` is the answer's offset in `raw`, or else the text it was taken from.

        `origins` has each character's offset in that text, if cleanup has moved any.
        """
        self.raw = raw
        self.answer = answer
        self.parser = parser
        self._source = source
        self._origins = origins

    @classmethod
    def of_lines(
        cls, raw: str, lines: Sequence[Line], parser: str, source: Normalised, trace: Trace
    ) -> "Text":
        """The text of some lines that were cut from `source`."""
        whole = join_lines(lines)
        text = cls(raw, whole.text, parser, source, whole.origins)
        text.trace = trace
        outside = [line for line in lines if line.is_outside_body]
        # A line break before a line may share the origin of the line's first character.
        starts = (bisect_right(whole.origins, line.origins[0]) - 1 for line in outside)
        text._outside_body = [
            (start, start + len(line.text)) for start, line in zip(starts, outside, strict=True)
        ]
        return text

    def __repr__(self) -> str:
        return f"Text({self.answer[:80]!r}, flags={sorted(self.flags)})"

    @cached_property
    def removed(self) -> list[Removal]:
        """What is not part of the answer, and why, in the order of the response."""
        return self.trace.removals(self.raw)

    @cached_property
    def words(self) -> list[Word]:
        """The words, without their outer punctuation."""
        return split_words(self.answer)

    @cached_property
    def body(self) -> str:
        """The answer, with spaces for a reply's subject, greeting, headings and signature."""
        body = self.answer
        for start, end in self._outside_body:
            body = body[:start] + " " * (end - start) + body[end:]
        return body

    @cached_property
    def sentences(self) -> list[Segment]:
        """The sentences. Every word of the body is in exactly one."""
        # Cleanup has rejoined wrapped lines already, while it could still see list markers.
        return split_sentences(unwrap(self.answer) if self._origins is None else self.body)

    @cached_property
    def paragraphs(self) -> list[Segment]:
        """The runs of lines between blank lines, in the body."""
        return split_paragraphs(self.body)

    @cached_property
    def tree(self) -> "Tree":
        """The dependency parse. Assign to it to parse many answers in a batch."""
        from ctg_tasks.parsing.parse import parse_many

        return parse_many([self.answer], self.parser)[0]

    def opening(self, count: int) -> "Text":
        """The answer's first `count` sentences, as a `Text` of their own."""
        if len(self.sentences) <= count:
            return self
        answer = self.answer[: self.sentences[count - 1].end]
        part = Text(self.raw, answer, self.parser, self._source, self._origins)
        part.flags, part.trace, part.sentences = self.flags, self.trace, self.sentences[:count]
        part._outside_body = [span for span in self._outside_body if span[1] <= len(answer)]
        return part

    def words_in(self, segment: Segment) -> list[Word]:
        """The words that start in a sentence or a paragraph."""
        first, last = (
            bisect_left(self.words, edge, key=lambda word: word.start) for edge in segment
        )
        return self.words[first:last]

    def sentence_number(self, offset: int) -> int:
        """The number, from 1, of the sentence that holds an offset, or 0 outside the body."""
        return self._number_among(self.sentences, offset)

    def paragraph_number(self, offset: int) -> int:
        """The number, from 1, of the paragraph that holds an offset, or 0 outside the body."""
        return self._number_among(self.paragraphs, offset)

    def _number_among(self, segments: list[Segment], offset: int) -> int:
        if self.body[offset : offset + 1] != self.answer[offset : offset + 1]:
            return 0
        return max(1, bisect_right(segments, offset, key=lambda segment: segment.start))

    def find(self, keyword: str, match: Match | None = None) -> list[Span]:
        """The sorted spans of each occurrence of a word or phrase, by default in any inflection."""
        spans = self._find_written(keyword, match)
        if self.trace.request.is_reply and _ADDRESS.search(keyword):
            links = self._links_to(keyword, with_case=match == "exact_case")
            unseen = [(a, b) for a, b in links if not any(a <= start < b for start, _ in spans)]
            return sorted(spans + unseen)
        return spans

    def _links_to(self, address: str, with_case: bool) -> Iterator[Span]:
        """The words of each link that leads there. Cleanup has taken the address for markup."""
        if self._origins is None or isinstance(self._source, int):
            return
        for link in _LINK.finditer(self._source.text):
            start, end = (bisect_left(self._origins, edge) for edge in link.span("words"))
            if start < end <= len(self.answer) and find_exactly(address, link["to"], with_case):
                yield start, end

    def _find_written(self, keyword: str, match: Match | None) -> list[Span]:
        if match in ("exact", "exact_case"):
            return find_exactly(keyword, self.answer, with_case=match == "exact_case")
        if self._index is None:
            self._index = index_of(self.answer)
        spans = self._index.find(keyword)
        if keyword.isascii() and not self.trace.request.is_reply:
            return spans
        # The index cuts words as English does, so it misses "eau" in "l'eau", and any in Chinese.
        exact = find_exactly(keyword.strip(OPTIONAL_AT_ENDS), self.answer, with_case=False)
        return sorted((dict(exact) | dict(spans)).items())

    def raw_span(self, start: int, end: int) -> Span:
        """The part of `raw` that `answer[start:end]` was made from."""
        if not 0 <= start < end <= len(self.answer):
            return self._clamped_span(start, end)
        if isinstance(self._source, int):
            return self._source + start, self._source + end
        if self._origins is not None:
            start, end = self._origins[start], self._origins[end - 1] + 1
        return self._source.raw_span(start, end)

    @property
    def is_the_one_sentence_asked_for(self) -> bool:
        return self.trace.request.one_sentence and "multi_sentence" not in self.flags

    def answer_offset(self, raw_offset: int) -> int:
        """Where in `answer` a character of `raw` stands, or else the first one kept after it."""
        offsets = range(len(self.answer))
        return bisect_right(offsets, raw_offset, key=lambda at: self.raw_span(at, at + 1)[1])

    def _clamped_span(self, start: int, end: int) -> Span:
        """`raw_span` for a span that is empty or reaches outside the answer."""
        size = len(self.answer)
        start, end = min(max(start, 0), size), min(end, size)
        if start < end:
            return self.raw_span(start, end)
        if start < size:
            point = self.raw_span(start, start + 1)[0]
        else:
            point = self.raw_span(size - 1, size)[1] if size else 0
        return point, point
