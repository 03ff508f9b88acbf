"""A raw response, cut into pieces that show its sentences and deciding words.

Cutting here spares the script all offsets: it counts UTF-16 units, and spans count code points.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import read_for
from ctg_tasks.extraction.response import Removal
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import encodable
from ctg_tasks.runs.samples import Sample
from ctg_tasks.scoring.early import judged_part, judged_sentences
from ctg_tasks.tasks.item import SEEN

Span = tuple[int, int]
Piece = tuple[str, str]
"""A role (`text`, `mark`, `aside`, `number` or `gap`) and its text. A role ends in "!" inside a
sentence that the prompt named."""

LAYOUT = "\n\r\t"
# A story of 768 tokens is shown whole.
LONGEST_WHOLE = 5000
OPENING = 1500
WINDOW = 600
MOST_WINDOWS = 5


def reading_of(sample: Sample, cleanup: bool) -> tuple[list[Span] | None, Sequence[Removal]]:
    """Each scored sentence's place, and what was removed. None if the run read it otherwise."""
    is_retry = len(sample.messages) > 1
    try:
        rule = as_constraint(sample.outcome.constraint)
        requests = [rule.reading_request(sample.prompt)._replace(is_retry=is_retry)]
        count = judged_sentences(rule, sample.outcome.tags)
    except CTGError:  # a team's own kind: the saved answer tells how it was read
        requests = [Request(sample.prompt, (), one, is_retry=is_retry) for one in (False, True)]
        count = None
    for request in requests:
        judged = judged_part(sample.outcome.completion, request, sample.outcome.tags)
        text = read_for(judged, request, cleanup, DEFAULT_PARSER)
        if encodable(text.answer) != encodable(sample.outcome.answer):
            continue
        verdict = sample.outcome.verdict
        if cleanup and not verdict.usable:
            return [], text.removed
        text = text if count is None else text.opening(count)
        if set(_sentence_counts(verdict)) <= {len(text.sentences)}:
            return [text.raw_span(*sentence) for sentence in text.sentences], text.removed
    return None, ()


def beyond_opening(sample: Sample, cleanup: bool) -> tuple[str, list[Span]] | None:
    """Where a word that the judged opening lacks does stand, as a reason and its place."""
    outcome = sample.outcome
    if outcome.verdict.cause != "missing_word" or SEEN not in outcome.tags:
        return None
    with suppress(CTGError):  # a team's own kind may be unknown here
        rule = as_constraint(outcome.constraint)
        request, judged = rule.reading_request(sample.prompt), judged_sentences(rule, outcome.tags)
        seen = read_for(outcome.answer, request, False, DEFAULT_PARSER)
        seen = seen.opening(judged) if judged else seen
        whole = read_for(outcome.completion, request, cleanup, DEFAULT_PARSER)
        later = {word: whole.find(word)[:1] for word in rule.keywords if not seen.find(word)}
        reasons = (
            f'"{word}" is in sentence {whole.sentence_number(at[0][0])}, after the judged opening'
            if at
            else f'"{word}" is not in the judged opening'
            for word, at in later.items()
        )
        places = [whole.raw_span(*at[0]) for at in later.values() if at]
        return ("; ".join(reasons), places) if later else None
    return None


def _sentence_counts(verdict: Verdict) -> Iterator[int]:
    if isinstance(count := verdict.measured.get("sentences"), int):
        yield count
    for part in verdict.parts:
        yield from _sentence_counts(part)


def marked_response(
    raw: str, sentences: list[Span] | None, marks: Sequence[Span], named: set[int]
) -> list[Piece]:
    """What lies outside the sentences was not scored, and is an `aside`."""
    marks = [(max(0, start), min(end, len(raw))) for start, end in marks]
    asked = [span for number, span in enumerate(sentences or [], 1) if number in named]
    pieces: list[Piece] = []
    shown_to = len(raw) - len(raw.lstrip())
    for start, end in _excerpts(len(raw), sentences or [], [*asked[:1], *marks]):
        if end <= (start := max(start, shown_to)):
            continue
        pieces += _gap(start - shown_to)
        pieces += _pieces(raw, (start, end), sentences, marks, asked)
        shown_to = end
    return pieces + _gap(len(raw) - shown_to)


def _gap(size: int) -> list[Piece]:
    return [("gap", f"{size:,} character{'s' * (size > 1)} left out")] if size else []


def _excerpts(size: int, sentences: list[Span], marks: Sequence[Span]) -> list[Span]:
    """Of a long response: its opening, the answer's, the first deciding words, and its end."""
    if size <= LONGEST_WHOLE:
        return [(0, size)]
    points = [start for start, _ in [*sentences[:1], *marks[: MOST_WINDOWS - 2]]] + [size]
    excerpts = [(0, OPENING)]
    for point in sorted(points):
        start, end = max(0, point - WINDOW // 2), min(size, point + WINDOW // 2)
        if start <= excerpts[-1][1]:
            excerpts[-1] = excerpts[-1][0], max(end, excerpts[-1][1])
        else:
            excerpts.append((start, end))
    return excerpts


def _pieces(
    raw: str, excerpt: Span, sentences: list[Span] | None, marks: Sequence[Span], asked: list[Span]
) -> list[Piece]:
    first, last = excerpt
    numbered = [
        (number, (start, end))
        for number, (start, end) in enumerate(sentences or [], 1)
        if start < last and end > first
    ]
    scored = [span for _, span in numbered] if sentences is not None else [excerpt]
    # A sentence that began before the excerpt still shows its number.
    numbers = {max(start, first): number for number, (start, _) in numbered}
    edges = {edge for span in [excerpt, *scored, *marks] for edge in span if first <= edge <= last}
    pieces: list[Piece] = []
    for start, end in pairwise(sorted(edges)):
        if start in numbers:
            pieces.append(("number", str(numbers[start])))
        if _within(start, marks):
            role = "mark"
        else:
            role = "text" if raw[start:end].isspace() or _within(start, scored) else "aside"
        role += "!" * _within(start, asked)
        text = printable(raw[start:end], LAYOUT)
        if pieces and pieces[-1][0] == role:
            text = pieces.pop()[1] + text
        pieces.append((role, text))
    return pieces


def _within(offset: int, spans: Sequence[Span]) -> bool:
    return any(start <= offset < end for start, end in spans)
