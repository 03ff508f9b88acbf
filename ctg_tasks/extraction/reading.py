"""`read`: from whatever a model returned to a `Text`."""

import re
from collections.abc import Sequence
from itertools import islice

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction.delimiters import BARE_CLOSINGS, opens_reasoning
from ctg_tasks.extraction.lines import Line, Request, join_lines
from ctg_tasks.extraction.markup import plain_lines
from ctg_tasks.extraction.mentions import is_echo, runs
from ctg_tasks.extraction.response import Change, Text, Trace
from ctg_tasks.extraction.steps import STEPS
from ctg_tasks.extraction.thinking import works_up
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.matching import Span, index_of

MAX_CHARACTERS, MAX_LINES = 50_000, 2000
_LINE = re.compile(r"[^\n]+")
_PLAIN_SENTENCE = re.compile(r"""[ \n]*(("?)[A-Z][A-Za-z ,;'-]{1,400}[.!]\2)[ \n]*""")
# A dash or a quotation may follow talk, and "I" may be the model.
_MAY_BE_TALK = re.compile(rf" [-']|I[ ']|{'|'.join(BARE_CLOSINGS)}")


def read(
    response: object,
    *,
    prompt: str | None = None,
    cleanup: bool = True,
    one_sentence: bool = False,
    keywords: Sequence[str] = (),
    parser: str = DEFAULT_PARSER,
) -> Text:
    """Find the answer in a response. Never raises: what is not text has no answer.

    Args:
        response: A string, bytes, or an API's list of content chunks.
        prompt: What the model was sent. A repeat of it is no answer, and if it ends in an open
            reasoning tag, the response is reasoning until the tag closes.
        cleanup: False makes the whole response the answer. The flags stay as cleanup gives them.
        one_sentence: Keep only the first paragraph or list item.
        keywords: The words demanded, which a response may not simply list.
        parser: The spaCy pipeline behind `Text.tree`.
    """
    return read_for(response, Request(prompt or "", tuple(keywords), one_sentence), cleanup, parser)


def read_for(response: object, request: Request, cleanup: bool, parser: str) -> Text:
    completion = Completion.of(response)
    raw, is_refused = completion.text, completion.refused
    starts_inside = completion.starts_in_reasoning or opens_reasoning(request.prompt)
    may_be_plain = not (starts_inside or is_refused or request.is_retry)
    if may_be_plain and (plain := _plain_attempt(raw, request)):
        text = Text(raw, plain[1], parser, plain.start(1))
        text.trace = Trace(request, text.answer)
        return text
    spans, still_reasoning = outside_reasoning(raw, starts_inside)
    said = _within_limits(raw, spans)
    trail, lines, fault = _follow_steps(said.text, request)
    answer, fault = join_lines(lines), "refusal" if is_refused else fault
    text = Text(raw, answer.text, parser, said, answer.origins)
    flags = {"too_long"} if said.is_cut else set()
    if fault:
        flags.add("unfinished_reasoning" if still_reasoning and fault == "empty" else fault)
    elif not is_finished(answer.text):
        flags.add("unfinished")
    if not fault and request.one_sentence and len(text.sentences) > 1:
        flags.add("multi_sentence")
    if not cleanup:
        whole = _within_limits(raw, [(0, len(raw))])
        text = Text(raw, whole.text, parser, whole)
    text.flags = frozenset(flags)
    text.trace = Trace(request, said.text, said if cleanup else None, spans, trail)
    return text


def _within_limits(raw: str, spans: list[Span]) -> Normalised:
    said = Normalised(raw, spans, MAX_CHARACTERS)
    first_line_too_many = next(islice(_LINE.finditer(said.text), MAX_LINES, None), None)
    return Normalised(raw, spans, first_line_too_many.start()) if first_line_too_many else said


def answer_with_talk(text: Text) -> Text:
    """The answer with all that cleanup removed from around it, but for reasoning and markup."""
    request, said, source, *_ = text.trace
    if source is None:
        return text
    whole = join_lines(plain_lines([Line(said, range(len(said)))], request))
    full = Text(text.raw, whole.text, text.parser, source, whole.origins)
    full.trace = Trace(request, said)
    return full


def may_be_working(text: Text) -> bool:
    """Whether the answer heads a list that "So the sentence is:" could still overrule."""
    request, *_, trail = text.trace
    return any(step == "extra" and works_up(lines, request) for step, _, lines, _ in trail)


def _plain_attempt(raw: str, request: Request) -> re.Match[str] | None:
    """One plain sentence that uses most keywords is an attempt, and no step has a say in it.

    Most responses are, which is what keeps scoring fast.
    """
    shape = (
        _PLAIN_SENTENCE.fullmatch(raw) if request.one_sentence and not request.relation else None
    )
    if shape is None or _MAY_BE_TALK.search(raw) or runs(shape[1], request.keywords):
        return None
    sentence, find = shape[1], index_of(shape[1]).find
    uses = sum([1 for keyword in request.keywords if find(keyword)])
    is_short = sentence.count(" ") < 2 * len(request.keywords)
    if 2 * uses <= len(request.keywords) or (is_short and is_echo(sentence, request)):
        return None
    return None if sentence[1:-2].lower() in request.prompt.lower() else shape


def _follow_steps(said: str, request: Request) -> tuple[list[Change], list[Line], str | None]:
    """What each step changed, the answer's lines, and the flag if there is no answer."""
    trail: list[Change] = []
    lines = [Line(said, range(len(said)))]
    for step in STEPS:
        left = step.keep(lines, request)
        if not left and step.flag in ("refusal", "echo"):  # these are shown, and score nothing
            return trail, lines, step.flag
        if left is not lines:
            trail.append((step.name, step.reason, lines, left))
        if not (lines := left):
            return trail, [], step.flag
    return trail, lines, None
