"""`read`: from whatever a model returned to a `Text`."""

import re
from collections.abc import Sequence
from itertools import islice

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction.delimiters import BARE_CLOSINGS, opens_reasoning
from ctg_tasks.extraction.letters import with_body_marked
from ctg_tasks.extraction.lines import Line, Reading, Request
from ctg_tasks.extraction.markup import plain_lines
from ctg_tasks.extraction.mentions import is_echo, keyword_lists
from ctg_tasks.extraction.response import Change, Text, Trace
from ctg_tasks.extraction.steps import REPLY_STEPS, STORY_STEPS
from ctg_tasks.extraction.thinking import works_up
from ctg_tasks.extraction.turn import outside_reasoning, without_tokens
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.matching import Span, index_of

MAX_CHARACTERS, MAX_LINES = 50_000, 2000
_LINE = re.compile(r"[^\n]+")
_PLAIN_SENTENCE = re.compile(r"""[ \n]*(("?)[A-Z][A-Za-z ,;'-]{1,400}[.!]\2)[ \n]*""")
# A dash or a quotation may follow talk (words to the user), and "I" may be the model.
_MAY_BE_TALK = re.compile(rf" [-']|I[ ']|{'|'.join(BARE_CLOSINGS)}")


def read(
    response: object,
    *,
    prompt: str | None = None,
    reading: Reading = "story",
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
        reading: A "story" is read without the talk around it. A "reply" is read whole.
        cleanup: False makes the whole response the answer. The flags stay as cleanup gives them.
        one_sentence: Keep only the first paragraph or list item.
        keywords: The words demanded, which a response may not simply list.
        parser: The spaCy pipeline behind `Text.tree`.
    """
    request = Request(prompt or "", tuple(keywords), one_sentence).read_as(reading)
    return read_for(response, request, cleanup, parser)


def read_for(response: object, request: Request, cleanup: bool, parser: str) -> Text:
    """`read`, with what the model was asked for given as a `Request`."""
    completion = Completion.of(response)
    raw = completion.text
    starts_inside = completion.starts_in_reasoning or opens_reasoning(request.prompt)
    may_be_plain = not (starts_inside or completion.refused or request.is_retry)
    if may_be_plain and (plain := _plain_sentence(raw, request)):
        text = Text(raw, plain[1], parser, plain.start(1))
        text.trace = Trace(request, text.answer)
        return text

    spans, ends_inside = outside_reasoning(raw, starts_inside)
    said = _within_limits(raw, spans)
    changes, lines, unusable = _follow_steps(said.text, request)
    if completion.refused and not (request.is_reply and lines):  # a reply may decline
        unusable = "refusal"
    elif unusable == "empty" and ends_inside:
        unusable = "unfinished_reasoning"
    trace = Trace(request, said.text, said if cleanup else None, spans, changes)
    text = Text.of_lines(raw, lines, parser, said, trace)

    flags = {"too_long"} if said.is_cut else set()
    if unusable:
        flags.add(unusable)
    if not unusable and not is_finished(text.body.rstrip()):
        flags.add("unfinished")
    if not unusable and request.one_sentence and len(text.sentences) > 1:
        flags.add("multi_sentence")
    if not cleanup:
        whole = _within_limits(raw, [(0, len(raw))])
        text = Text(raw, whole.text, parser, whole)
    text.flags, text.trace = frozenset(flags), trace
    return text


def _within_limits(raw: str, spans: list[Span]) -> Normalised:
    """Some spans of a response as one normalised text, cut to the limits on its size."""
    said = Normalised(raw, spans, MAX_CHARACTERS)
    first_line_too_many = next(islice(_LINE.finditer(said.text), MAX_LINES, None), None)
    return Normalised(raw, spans, first_line_too_many.start()) if first_line_too_many else said


def answer_with_talk(text: Text) -> Text:
    """The answer with the words to the user that cleanup removed, but no reasoning or markup."""
    request, said, source = text.trace.request, text.trace.said, text.trace.source
    if source is None:
        return text
    lines = plain_lines([without_tokens(Line(said, range(len(said))))], request)
    if request.is_reply and lines:
        lines = with_body_marked(lines, request)
    return Text.of_lines(text.raw, lines, text.parser, source, Trace(request, said))


def may_work_up_to_an_answer(text: Text) -> bool:
    """Whether the answer heads a list that "So the sentence is:" could still overrule."""
    changes = (change for change in text.trace.changes if change.step == "extra")
    return any(works_up(change.before, text.trace.request) for change in changes)


def _plain_sentence(raw: str, request: Request) -> re.Match[str] | None:
    """Match a response that is one plain sentence and uses most of the keywords.

    No step would change such a response. Most are like this, so skipping the steps saves much time.
    """
    if request.relation or not request.one_sentence:
        return None
    match, keywords = _PLAIN_SENTENCE.fullmatch(raw), request.keywords
    if match is None or _MAY_BE_TALK.search(raw) or keyword_lists(match[1], keywords):
        return None
    sentence = match[1]
    find = index_of(sentence).find
    used = [keyword for keyword in keywords if find(keyword)]
    is_short = sentence.count(" ") < 2 * len(keywords)
    if len(used) <= len(keywords) / 2 or (is_short and is_echo(sentence, request)):
        return None
    # The slice leaves out any quotes and the full stop, which may differ in the prompt.
    is_from_the_prompt = sentence[1:-2].lower() in request.prompt.lower()
    return None if is_from_the_prompt else match


def _follow_steps(said: str, request: Request) -> tuple[list[Change], list[Line], str | None]:
    """Run the steps. Return their changes, the answer's lines, and the flag if none is usable."""
    changes: list[Change] = []
    lines = [Line(said, range(len(said)))]
    for step in REPLY_STEPS if request.is_reply else STORY_STEPS:
        kept = step.keep(lines, request)
        if not kept and step.flag in ("refusal", "echo"):  # the text stays, to be shown to users
            return changes, lines, step.flag
        if kept is not lines:
            changes.append(Change(step.name, step.reason, lines, kept))
        if not kept:
            return changes, [], step.flag
        lines = kept
    return changes, lines, None
