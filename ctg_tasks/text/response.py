"""`read` and `Text`: a response's answer, with words, sentences and parse made on demand."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ctg_tasks.text.answer import extract
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.lines import is_finished, unwrap
from ctg_tasks.text.matching import Span, TokenIndex
from ctg_tasks.text.reasoning import outside_reasoning
from ctg_tasks.text.sentences import Segment, split_paragraphs, split_sentences
from ctg_tasks.text.words import Word, split_words

if TYPE_CHECKING:
    from ctg_tasks.text.parse import Tree

UNUSABLE_FLAGS = frozenset({"empty", "refusal", "echo", "unfinished_reasoning"})
MAX_CHARACTERS = 50_000


class Text:
    """The answer in a response. Offsets are into `answer`; `raw_span` leads back to `raw`."""

    def __init__(
        self,
        raw: str,
        answer: str,
        parser: str,
        normalised: Normalised | None = None,
        origins: Sequence[int] | None = None,
    ) -> None:
        self.raw = raw
        self.answer = answer
        self.parser = parser
        self.flags: frozenset[str] = frozenset()
        self._normalised = normalised
        self._origins = origins

    def __repr__(self) -> str:
        return f"Text({self.answer[:80]!r}, flags={sorted(self.flags)})"

    @cached_property
    def words(self) -> list[Word]:
        """The words, without their outer punctuation."""
        return split_words(self.answer)

    @cached_property
    def sentences(self) -> list[Segment]:
        """The sentences. Every word is in exactly one."""
        # Cleanup has rejoined wrapped lines already, while it could still see list markers.
        return split_sentences(unwrap(self.answer) if self._origins is None else self.answer)

    @cached_property
    def paragraphs(self) -> list[Segment]:
        """The runs of lines between blank lines."""
        return split_paragraphs(self.answer)

    @cached_property
    def tree(self) -> "Tree":
        """The dependency parse. Assign to it to parse many answers in a batch."""
        from ctg_tasks.text.parse import parse_many

        return parse_many([self.answer], self.parser)[0]

    @cached_property
    def _index(self) -> TokenIndex:
        return TokenIndex(self.answer)

    def words_in(self, segment: Segment) -> list[Word]:
        """The words that start in a sentence or a paragraph."""
        first, last = (
            bisect_left(self.words, edge, key=lambda word: word.start) for edge in segment
        )
        return self.words[first:last]

    def sentence_number(self, offset: int) -> int:
        """The number, from 1, of the sentence that holds an offset."""
        return max(1, bisect_right(self.sentences, offset, key=lambda sentence: sentence.start))

    def find(self, keyword: str) -> list[Span]:
        """The sorted spans of every occurrence of a word or phrase, in any inflection."""
        return self._index.find(keyword)

    def raw_span(self, start: int, end: int) -> Span:
        """The part of `raw` that `answer[start:end]` was made from."""
        if self._normalised is None or not self.answer:
            return 0, 0
        first = max(0, min(start, len(self.answer) - 1))
        last = max(first, min(end, len(self.answer)) - 1)
        if self._origins is not None:
            first, last = self._origins[first], self._origins[last]
        raw_start, raw_end = self._normalised.raw_span(first, last + 1)
        return raw_start, raw_end if end > start else raw_start


def read(
    response: object,
    *,
    prompt: str | None = None,
    cleanup: bool = True,
    one_sentence: bool = False,
    keywords: Sequence[str] = (),
    parser: str = "en_core_web_sm",
) -> Text:
    """Find the answer in a response. Never raises: what is not text has no answer.

    `keywords` are the words demanded, which a response may not simply list. `one_sentence`
    keeps only the first paragraph or list item. Without `cleanup` the answer is the whole
    response, and the flags are those that cleanup would give.
    """
    raw = _as_text(response)
    return read_in_full(raw, prompt, cleanup, one_sentence, keywords, parser)


def read_in_full(
    raw: str,
    prompt: str | None,
    cleanup: bool,
    one_sentence: bool,
    keywords: Sequence[str],
    parser: str,
) -> Text:
    """`read` without its short cut for plain sentences."""
    spans, still_reasoning = outside_reasoning(raw)
    normalised = Normalised(raw, spans, MAX_CHARACTERS)
    answer, fault = extract(normalised.text, prompt, keywords, one_sentence)
    text = Text(raw, answer.text, parser, normalised, answer.origins)
    flags = set()
    if fault:
        flags.add("unfinished_reasoning" if still_reasoning and fault == "empty" else fault)
    if normalised.is_cut:
        flags.add("too_long")
    if not fault and not is_finished(answer.text):
        flags.add("unfinished")
    if not fault and one_sentence and len(text.sentences) > 1:
        flags.add("multi_sentence")
    if not cleanup:
        normalised = Normalised(raw, [(0, len(raw))], MAX_CHARACTERS)
        text = Text(raw, normalised.text, parser, normalised)
    text.flags = frozenset(flags)
    return text


def _as_text(response: object) -> str:
    if isinstance(response, str):
        return response
    if isinstance(response, bytes | bytearray):
        return response.decode(errors="replace")
    return ""
