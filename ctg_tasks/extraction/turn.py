"""The model's own words: outside its reasoning, within its turn, and out of any JSON."""

import json
import re
from collections.abc import Iterator
from heapq import merge
from itertools import chain, islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from ctg_tasks.extraction import delimiters
from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.talk import ENOUGH, talk_in
from ctg_tasks.text.characters import normalised_piece
from ctg_tasks.text.endings import SPEAKER
from ctg_tasks.text.matching import Span
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import has_word

_ROLES = (*delimiters.USER_ROLES, *delimiters.MODEL_ROLES)
_ROLE = any_of(*_ROLES)
_SPEAKING_ROLE = any_of(*(f"{role.title()}|{role.upper()}" for role in _ROLES if role != "model"))
_MARKER = re.compile(
    rf"(?P<answer_opening>{delimiters.ANSWER_OPENING})|<\|close\|>\w{{1,20}}<\|sep\|>"
    rf"|(?P<token><\|[\w▁]{{1,30}}\|?>|<\w{{1,30}}\|>|</?\w{{1,12}}:\w{{1,20}}>|\[/?INST\]"
    rf"|</?(?:s|eos|bos|pad|unk|(?:start|end)_of_\w{{1,12}}|<SYS>|</SYS>)>)(?:{_ROLE}\b)?"
    r"|(?P<tag></?(?:answer|response|output|sentence|story|result)>)"
    rf"|(?:^(?:#{{1,3}} )?|(?<=[.!?])(?<!^\d\.) ?)(?P<speaker>{_SPEAKING_ROLE}):"
    rf"|(?:^|(?<=[.!?\"])){_ROLE}$",
    re.M,
)
_USERS_TURN = re.compile(any_of(*delimiters.USER_ROLES, r"\[inst", "<sys"), re.I)
_MODELS_TURN = re.compile(any_of(*delimiters.MODEL_ROLES, r"\[/inst", "<answer"), re.I)
_WITHIN_A_TURN = re.compile(any_of(*delimiters.WITHIN_A_TURN), re.I)
_QUESTION = re.compile(rf"^(?:#+ )?{any_of(*delimiters.QUESTION_LABELS)}(?: \d+)?:", re.M)
_ANSWER = re.compile(rf"^(?:#+ )?{any_of(*delimiters.ANSWER_LABELS)}(?: \d+)?:", re.M)

_TAG = re.compile(f"(?P<opening>{delimiters.OPENING})|(?P<closing>{delimiters.CLOSING})", re.I)
_MOST_TAGS = 1000  # more are a loop, and reading them all would take seconds
_THOUGHT_LABEL = re.compile(r"thought(?: ?(?:\(\)|\[\]|\{\}) ?|$| ?(?=[A-Z]))")
_INSIDE_A_SENTENCE = re.compile(
    r"""(?:[\w\u0300-\u036f,;] |[—–]|:\s{1,3}|(?<!\S)["'“‘`(*_]{1,3})\Z"""
)
_SENTENCE_GOES_ON = re.compile(r"""["'”’`)*.,;:!?]| [a-z]""")
_CONTEXT, _LONGEST_MARKERS = 80, 400

_JSON_START = re.compile(
    r'(?:[^\n{]{0,200}:\s{1,9})?(?:```\w*\s{1,9})?\[?\s{0,9}\{(?=\s*"[\w -]+" ?:)'
)
_FIELD = re.compile(r'"([\w -]{1,40})" ?:\s*\[?\s*"')
# Not simply the next quote: curly ones are straight by now, and models forget to escape them.
_END_OF_VALUE = re.compile(r'(?<!\\)"(?=\s*(?:,\s*"[\w -]{1,40}" ?:|[}\]]))|\Z')
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]|",\s*"')
_TEXT_FIELD = re.compile("sentence|story|text|answer|response|output|content|result", re.I)
_OTHER_FIELD = re.compile("title|word|concept|reason|thought|explan|note|constraint", re.I)


def outside_reasoning(raw: str, starts_inside: bool) -> tuple[list[Span], bool]:
    """The spans of a response that are not reasoning, and whether it ends inside some."""
    spans: list[Span] = []
    before_stray_tag: list[Span] = []
    position, end, quoted_at = 0, len(raw), None
    is_inside = starts_inside or bool(delimiters.BARE_OPENING.match(raw))
    for number, tag in enumerate(_tags_in(raw)):
        if number == _MOST_TAGS:
            end = tag.start()
            break
        if tag["opening"] and not is_inside:
            if _opens_in_the_text(raw, tag):
                quoted_at = tag.end()
            else:
                spans.append((position, tag.start()))
                is_inside = True
        elif tag["closing"]:
            if is_inside:
                position, is_inside = tag.end(), False
            elif not _closes_in_the_text(raw, tag, quoted_at):
                # With no opening, the chat template opened it, unless no answer follows.
                if _holds_a_word(raw, spans := [*spans, (position, tag.start())]):
                    before_stray_tag = spans
                spans, position = [], tag.end()
            quoted_at = None
    if is_inside:
        return spans, True
    spans.append((position, end))
    if before_stray_tag and not _holds_a_word(raw, spans):
        return before_stray_tag, False
    return spans, False


def _tags_in(raw: str) -> Iterator[re.Match[str]]:
    """The delimiters in order. Plain search finds them twenty times as fast as `_TAG` does."""
    if not any(map(raw.__contains__, ("<", "[", "◁", *delimiters.BARE_CLOSINGS))):
        return
    lowered = raw.encode("ascii", "replace").lower()  # one byte for each character

    def places(delimiter: str) -> Iterator[int]:
        wanted, place = delimiter.encode("ascii", "replace").lower(), -1
        while (place := lowered.find(wanted, place + 1)) >= 0:
            yield place

    starts = merge(*map(places, chain(*delimiters.REASONING, delimiters.BARE_CLOSINGS)))
    yield from filter(None, (_TAG.match(raw, start) for start in islice(starts, _MOST_TAGS + 1)))


def _holds_a_word(raw: str, spans: list[Span]) -> bool:
    starts = (raw[start:end].lstrip()[:_LONGEST_MARKERS] for start, end in spans)
    return any(has_word(_MARKER.sub("", start.replace("｜", "|"))) for start in starts)


def _opens_in_the_text(raw: str, tag: re.Match[str]) -> bool:
    """Whether a tag is a word of a sentence, as in "The robot typed <think> and froze"."""
    before = raw[max(0, tag.start() - _CONTEXT) : tag.start()]
    if _INSIDE_A_SENTENCE.search(before):
        # Reasoning may follow a lead-in or a role's name.
        may_lead_in = tag.start() < _CONTEXT and before.rstrip().endswith(":")
        return not may_lead_in or (
            " " in before.strip() and not talk_in(before, Request("", (), False)).evidence
        )
    return before.endswith((". ", "! ", "? ")) and bool(_SENTENCE_GOES_ON.match(raw, tag.end()))


def _closes_in_the_text(raw: str, tag: re.Match[str], quoted_at: int | None) -> bool:
    before = raw[max(0, tag.start() - _CONTEXT) : tag.start()]
    is_paired = quoted_at is not None and raw.find("\n", quoted_at, tag.start()) < 0
    return is_paired or bool(
        _INSIDE_A_SENTENCE.search(before) and _SENTENCE_GOES_ON.match(raw, tag.end())
    )


def own_turn(lines: list[Line], request: Request) -> list[Line]:
    """The model's first turn, without the markers in it."""
    (whole,), text = lines, lines[0].text
    markers = list(_MARKER.finditer(text))
    if _is_a_script(text, markers):
        return lines
    dropped: list[Span] = []
    done, answered, in_users_turn = 0, False, False
    for marker in markers:
        answered = answered or (not in_users_turn and has_word(text[done : marker.start()]))
        if marker[0] == "<answer>":
            dropped, answered = [(0, marker.start())], False
        is_inside = marker["tag"] or marker["answer_opening"] or _is_within_a_turn(marker[0])
        opens_users_turn = _USERS_TURN.search(marker[0]) is not None
        if answered and (opens_users_turn or marker[0] == "</answer>" or not is_inside):
            dropped.append((marker.start(), len(text)))
            break
        dropped.append((done if in_users_turn else marker.start(), marker.end()))
        in_users_turn = opens_users_turn or (in_users_turn and not _MODELS_TURN.search(marker[0]))
        done = marker.end()
    return [_before_next_question(whole.without(dropped), request)]


def _is_within_a_turn(marker: str) -> bool:
    return not marker.startswith("<|close|>") and _WITHIN_A_TURN.search(marker) is not None


def without_thought_label(lines: list[Line], request: Request) -> list[Line]:
    """Gemma 4 opens with an empty channel, whose name is left where special tokens are skipped."""
    if not (label := _THOUGHT_LABEL.match(lines[0].text)):
        return lines
    rest = lines[0].part(label.end())
    return [rest, *lines[1:]] if has_word(rest.text) else lines[1:]


def _is_a_script(text: str, markers: list[re.Match[str]]) -> bool:
    """A story may have one speaker called "Human" or "Assistant", who talks to someone else."""
    roles = {marker["speaker"] for marker in markers}
    if len(roles) != 1 or None in roles:
        return False
    role = f"{roles.pop()}: "
    names = [found and found[0] for found in map(SPEAKER.match, filter(None, text.split("\n")))]
    talks = any(all(pair) and pair.count(role) == 1 for pair in pairwise(names))
    return talks and not _ANSWER.search(text)


def _before_next_question(whole: Line, request: Request) -> Line:
    question = _QUESTION.search(whole.text)
    before = whole.text[: question.start()] if question else ""
    # With no answer above it, a question may open an interview, or restate the task.
    if not (question and re.search("[.!?]", before)) or talk_in(before, request).evidence >= ENOUGH:
        return whole
    is_last_line = "\n" not in whole.text[question.end() :].strip()
    is_exercise = is_last_line or _ANSWER.search(whole.text, question.end())
    return whole.part(0, question.start()) if is_exercise else whole


class _Value(NamedTuple):
    """A string in a JSON object. Its field's name says that it `is_text`, or that it `is_other`."""

    start: int
    end: int
    is_text: bool
    is_other: bool

    @property
    def size(self) -> int:
        return self.end - self.start


def text_field(lines: list[Line], request: Request) -> list[Line]:
    """The text in a JSON object, even one that the token limit left open."""
    (whole,) = lines
    if "{" not in whole.text or not (start := _JSON_START.match(whole.text)):
        return lines
    if not (values := list(_values(whole.text, start.end()))):
        return lines
    if not (kept := [value for value in values if not value.is_other]):
        return []
    main = next((value for value in kept if value.is_text), max(kept, key=attrgetter("size")))
    # Where no one field has most of the text, the object is a document, and all of it counts.
    is_the_answer = main.is_text and main.size >= sum(value.size for value in kept) / 2
    if request.one_sentence or is_the_answer:
        kept = [main]
    between = [(one.end, other.start, "\n\n") for one, other in pairwise(kept)]
    text = whole.replaced([(0, kept[0].start, ""), *between, (kept[-1].end, len(whole.text), "")])
    escapes = ((*found.span(), _unescaped(found[0])) for found in _ESCAPE.finditer(text.text))
    return [text.replaced(escapes)]


def _values(text: str, position: int) -> Iterator[_Value]:
    while (field := _FIELD.search(text, position)) and (
        end := _END_OF_VALUE.search(text, field.end())
    ):
        is_text, is_other = (bool(names.search(field[1])) for names in (_TEXT_FIELD, _OTHER_FIELD))
        yield _Value(field.end(), end.start(), is_text, is_other)
        position = end.end()


def _unescaped(escape: str) -> str:
    return "\n" if escape[0] == '"' else normalised_piece(json.loads(f'"{escape}"'), len(escape))
