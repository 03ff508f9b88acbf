"""A raw response, cut into pieces that show its sentences and deciding words.

The report's script gets pieces and no offsets: it counts UTF-16 units, and spans code points.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words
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
# In characters. A story of 768 tokens is shown whole.
_LONGEST_WHOLE, _OPENING, _WINDOW = 5000, 1500, 600
_MAX_MARKS_IN_EXCERPTS = 3


def reread(sample: Sample, cleanup: bool) -> tuple[list[Span] | None, Sequence[Removal]]:
    """Read the response again, since a run does not save where its sentences are. Return their
    spans, and what was removed. The spans are None if the run read the response differently."""
    outcome = sample.outcome
    is_retry = len(sample.messages) > 1
    try:
        rule = as_constraint(outcome.constraint)
        requests = [rule.reading_request(sample.prompt)._replace(is_retry=is_retry)]
        count = judged_sentences(rule, outcome.tags)
    except CTGError:  # a team's own kind: try it as a story and as one sentence
        requests = [Request(sample.prompt, (), one, is_retry=is_retry) for one in (False, True)]
        count = None
    for request in requests:
        request = request.read_as(outcome.reading)
        judged = judged_part(outcome.completion, request, outcome.tags)
        text = read_for(judged, request, cleanup, DEFAULT_PARSER)
        if encodable(text.answer) != encodable(outcome.answer):
            continue
        if cleanup and not outcome.verdict.usable:
            return [], text.removed
        text = text if count is None else text.opening(count)
        if all(saved == len(text.sentences) for saved in _sentence_counts(outcome.verdict)):
            return [text.raw_span(*sentence) for sentence in text.sentences], text.removed
    return None, ()


def _sentence_counts(verdict: Verdict) -> Iterator[int]:
    if isinstance(count := verdict.measured.get("sentences"), int):
        yield count
    for part in verdict.parts:
        yield from _sentence_counts(part)


def words_after_opening(sample: Sample, cleanup: bool) -> tuple[str, list[Span], list[Span]] | None:
    """If a word is missing from a story of which only the opening is judged, return a reason that
    says where it comes later, the spans of its mentions, and all the story's sentences. For any
    other verdict, return None."""
    outcome = sample.outcome
    if outcome.verdict.cause != "missing_word" or SEEN not in outcome.tags:  # judged whole
        return None
    try:
        rule = as_constraint(outcome.constraint)
    except CTGError:  # a team's own kind may be unknown here
        return None
    request = rule.reading_request(sample.prompt).read_as(outcome.reading)
    count = judged_sentences(rule, outcome.tags)
    judged = read_for(outcome.answer, request, False, DEFAULT_PARSER)
    judged = judged.opening(count) if count else judged
    whole = read_for(outcome.completion, request, cleanup, DEFAULT_PARSER)
    missing = [word for word in dict.fromkeys(rule.keywords) if not judged.find(word)]
    read = len(judged.sentences)
    is_read_whole = len(whole.sentences) <= read < int(outcome.tags[SEEN])
    if is_read_whole or not missing:
        return None
    opening = f"{read} sentences, which are" if read > 1 else "sentence, which is"
    verb = "are" if missing[1:] else "is"
    reason = f"{listed_words(missing)} {verb} not in the first {opening} all that this task reads"
    spans = list[Span]()
    for word in missing:
        if found := whole.find(word):
            reason += f'; "{word}" comes in sentence {whole.sentence_number(found[0][0])}'
            spans += (whole.raw_span(*place) for place in found)
    return reason, spans, [whole.raw_span(*sentence) for sentence in whole.sentences]


def scored_spans(
    sample: Sample, sentences: list[Span] | None, removed: Sequence[Removal]
) -> list[Span]:
    """Of a story, the sentences are scored. Of a reply, all is that was not removed."""
    is_whole_reply = sample.outcome.reading == "reply" and sample.outcome.verdict.usable
    if sentences is not None and not is_whole_reply:
        return sentences
    edges = [0, *(edge for one in removed for edge in (one.start, one.end)), len(sample.response)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def marked_response(
    raw: str,
    sentences: list[Span] | None,
    scored: list[Span],
    marks: Sequence[Span],
    asked_numbers: set[int],
) -> list[Piece]:
    """Cut the response into pieces. `marks` decided the verdict, and `asked_numbers` are the
    sentences that the prompt named. Text outside the `scored` spans is an `aside`."""
    marks = [(max(0, start), min(end, len(raw))) for start, end in marks]
    asked = [span for number, span in enumerate(sentences or [], 1) if number in asked_numbers]
    pieces: list[Piece] = []
    shown_to = len(raw) - len(raw.lstrip())
    for start, end in _excerpts(len(raw), sentences or [], [*asked[:1], *marks]):
        if (start := max(start, shown_to)) < end:
            pieces += _gap(start - shown_to)
            pieces += _pieces(raw, (start, end), sentences or [], scored, marks, asked)
            shown_to = end
    return pieces + _gap(len(raw) - shown_to)


def _gap(size: int) -> list[Piece]:
    unit = "character" if size == 1 else "characters"
    return [("gap", f"{size:,} {unit} left out")] if size else []


def _excerpts(size: int, sentences: list[Span], marks: Sequence[Span]) -> list[Span]:
    """Choose what to show of a long response: its opening, and windows around the start of the
    answer, the first marks and the end. Windows that touch are joined."""
    if size <= _LONGEST_WHOLE:
        return [(0, size)]
    points = [start for start, _ in [*sentences[:1], *marks[:_MAX_MARKS_IN_EXCERPTS]]] + [size]
    excerpts = [(0, _OPENING)]
    for point in sorted(points):
        start = max(0, point - _WINDOW // 2)
        end = min(size, point + _WINDOW // 2)
        if start <= excerpts[-1][1]:
            excerpts[-1] = excerpts[-1][0], max(end, excerpts[-1][1])
        else:
            excerpts.append((start, end))
    return excerpts


def _pieces(
    raw: str,
    excerpt: Span,
    sentences: list[Span],
    scored: list[Span],
    marks: Sequence[Span],
    asked: list[Span],
) -> list[Piece]:
    """Cut an excerpt wherever a sentence or a mark begins or ends, and give each part its role."""
    first, last = excerpt
    visible = {n: s for n, s in enumerate(sentences, 1) if s[0] < last and s[1] > first}
    scored = [span for span in scored if span[0] < last and span[1] > first]
    # A sentence that began before the excerpt still shows its number.
    number_at = {max(start, first): number for number, (start, _) in visible.items()}
    spans = [excerpt, *visible.values(), *scored, *marks]
    edges = {edge for span in spans for edge in span if first <= edge <= last}
    pieces: list[Piece] = []
    for start, end in pairwise(sorted(edges)):
        if start in number_at:
            pieces.append(("number", str(number_at[start])))
        if _within(start, marks):
            role = "mark"
        else:
            role = "text" if raw[start:end].isspace() or _within(start, scored) else "aside"
        if _within(start, asked):
            role += "!"
        text = printable(raw[start:end], LAYOUT)
        if pieces and pieces[-1][0] == role:
            text = pieces.pop()[1] + text
        pieces.append((role, text))
    return pieces


def _within(offset: int, spans: Sequence[Span]) -> bool:
    return any(start <= offset < end for start, end in spans)
