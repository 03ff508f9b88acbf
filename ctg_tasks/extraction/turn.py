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
from ctg_tasks.extraction.talk import THRESHOLD, talk_in
from ctg_tasks.text.characters import normalised_piece
from ctg_tasks.text.endings import SPEAKER
from ctg_tasks.text.matching import Span
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import has_word

_ROLES = (*delimiters.USER_ROLES, *delimiters.MODEL_ROLES)
_ROLE = any_of(*_ROLES)
_SPEAKING_ROLE = any_of(*(f"{role.title()}|{role.upper()}" for role in _ROLES if role != "model"))
_CHAT_MARKER = re.compile(
    rf"(?P<answer_opening>{delimiters.ANSWER_OPENING})|<\|close\|>\w{{1,20}}<\|sep\|>"
    rf"|(?P<token><\|[\w▁]{{1,30}}\|?>|<\w{{1,30}}\|>|</?\w{{1,12}}:\w{{1,20}}>|\[/?INST\]"
    rf"|</?(?:s|eos|bos|pad|unk|(?:start|end)_of_\w{{1,12}}|<SYS>|</SYS>)>)(?:{_ROLE}\b)?"
    r"|(?P<tag></?(?:answer|response|output|sentence|story|result)>)"
    rf"|(?:^(?:#{{1,3}} )?|(?<=[.!?])(?<!^\d\.) ?)(?P<speaker>{_SPEAKING_ROLE}):"
    rf"|(?:^|(?<=[.!?\"])){_ROLE}$",
    re.M,
)
_XML_TAG = re.compile(r"</?(?:s>|\w+:)")  # these tokens are also tags of HTML or XML
_USERS_TURN = re.compile(any_of(*delimiters.USER_ROLES, r"\[inst", "<sys"), re.I)
_MODELS_TURN = re.compile(any_of(*delimiters.MODEL_ROLES, r"\[/inst", "<answer"), re.I)
_WITHIN_A_TURN = re.compile(any_of(*delimiters.WITHIN_A_TURN), re.I)
_QUESTION = re.compile(rf"^(?:#+ )?{any_of(*delimiters.QUESTION_LABELS)}(?: \d+)?:", re.M)
_ANSWER = re.compile(rf"^(?:#+ )?{any_of(*delimiters.ANSWER_LABELS)}(?: \d+)?:", re.M)

_TAG = re.compile(f"(?P<opening>{delimiters.OPENING})|(?P<closing>{delimiters.CLOSING})", re.I)
_MAX_TAGS = 1000  # more are a loop, and reading them all would take seconds
_THOUGHT_LABEL = re.compile(r"thought(?: ?(?:\(\)|\[\]|\{\}) ?|$| ?(?=[A-Z]))")
_INSIDE_A_SENTENCE = re.compile(
    r"""(?:[\w\u0300-\u036f,;] |[—–]|:\s{1,3}|(?<!\S)["'“‘`(*_]{1,3})\Z"""
)
_SENTENCE_GOES_ON = re.compile(r"""["'”’`)*.,;:!?]| [a-z]""")
_CONTEXT_LENGTH, _MAX_MARKERS_LENGTH = 80, 400

_JSON_START = re.compile(
    r'(?:[^\n{]{0,200}:\s{1,9})?(?:```\w*\s{1,9})?\[?\s{0,9}\{(?=\s*"[\w -]+" ?:)'
)
_FIELD = re.compile(r'"([\w -]{1,40})" ?:\s*\[?\s*"')
# Not simply the next quote: curly ones are straight by now, and models forget to escape them.
_END_OF_VALUE = re.compile(r'(?<!\\)"(?=\s*(?:,\s*"[\w -]{1,40}" ?:|[}\]]))')
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\["\\/nrt]|",\s*"')
_TEXT_FIELD = re.compile("sentence|story|text|answer|response|output|content|result", re.I)
_OTHER_FIELD = re.compile("title|word|concept|reason|thought|explan|note|constraint", re.I)


def outside_reasoning(raw: str, starts_inside: bool) -> tuple[list[Span], bool]:
    """The spans of a response that are not reasoning, and whether it ends inside reasoning.

    A closing tag with no opening means that the chat template opened the reasoning, so all before
    it is dropped. But if no answer follows such a stray tag, the text before it is the answer.
    """
    spans: list[Span] = []
    before_stray_tag: list[Span] = []
    start, end = 0, len(raw)
    literal_opening = None  # where an opening tag ends that is only a word of a sentence
    is_inside = starts_inside or bool(delimiters.BARE_OPENING.match(raw))
    for number, tag in enumerate(_tags_in(raw)):
        if number == _MAX_TAGS:
            end = tag.start()
            break
        if tag["opening"] and not is_inside:
            if _is_a_literal_opening(raw, tag):
                literal_opening = tag.end()
            else:
                spans.append((start, tag.start()))
                is_inside = True
        elif tag["closing"]:
            if is_inside:
                start, is_inside = tag.end(), False
            elif not _is_a_literal_closing(raw, tag, literal_opening):  # a stray tag
                spans.append((start, tag.start()))
                if _holds_a_word(raw, spans):
                    before_stray_tag = spans
                spans, start = [], tag.end()
            literal_opening = None
    if is_inside:
        return spans, True
    spans.append((start, end))
    if before_stray_tag and not _holds_a_word(raw, spans):
        return before_stray_tag, False
    return spans, False


def _tags_in(raw: str) -> Iterator[re.Match[str]]:
    """The reasoning tags in order. Plain search finds them twenty times as fast as `_TAG` does."""
    if not any(sign in raw for sign in ("<", "[", "◁", *delimiters.BARE_CLOSINGS)):
        return
    lowered = raw.encode("ascii", "replace").lower()  # one byte for each character

    def places(delimiter: str) -> Iterator[int]:
        wanted, place = delimiter.encode("ascii", "replace").lower(), -1
        while (place := lowered.find(wanted, place + 1)) >= 0:
            yield place

    starts = merge(*map(places, chain(*delimiters.REASONING, delimiters.BARE_CLOSINGS)))
    yield from filter(None, (_TAG.match(raw, start) for start in islice(starts, _MAX_TAGS + 1)))


def _holds_a_word(raw: str, spans: list[Span]) -> bool:
    """Whether any of the spans holds a word besides chat markers such as "<|im_end|>"."""
    heads = (raw[start:end].lstrip()[:_MAX_MARKERS_LENGTH] for start, end in spans)
    return any(has_word(_CHAT_MARKER.sub("", head.replace("｜", "|"))) for head in heads)


def _is_a_literal_opening(raw: str, tag: re.Match[str]) -> bool:
    """Whether a tag is a word of a sentence, as in "The robot typed <think> and froze"."""
    before = raw[max(0, tag.start() - _CONTEXT_LENGTH) : tag.start()]
    if not _INSIDE_A_SENTENCE.search(before):
        return before.endswith((". ", "! ", "? ")) and bool(_SENTENCE_GOES_ON.match(raw, tag.end()))
    if tag.start() >= _CONTEXT_LENGTH or not before.rstrip().endswith(":"):
        return True
    # Real reasoning may follow a role's name, or words to the user such as "Here is my answer:".
    is_a_role = " " not in before.strip()  # "Assistant:"
    return not (is_a_role or talk_in(before, Request("", (), False)).evidence)


def _is_a_literal_closing(raw: str, tag: re.Match[str], literal_opening: int | None) -> bool:
    """Whether a closing tag is a word of a sentence, or pairs with such a word on its line."""
    if literal_opening is not None and raw.find("\n", literal_opening, tag.start()) < 0:
        return True
    before = raw[max(0, tag.start() - _CONTEXT_LENGTH) : tag.start()]
    return bool(_INSIDE_A_SENTENCE.search(before) and _SENTENCE_GOES_ON.match(raw, tag.end()))


def own_turn(lines: list[Line], request: Request) -> list[Line]:
    """The model's first turn, without chat markers and without any turns that it invented."""
    (whole,) = lines  # the response is not split into lines yet
    text = whole.text
    markers = list(_CHAT_MARKER.finditer(text))
    if request.is_reply:  # its reader would see a line such as "System: Windows 11"
        markers = [marker for marker in markers if _is_surely_a_token(marker)]
    elif _is_a_script(text, markers):
        return lines
    dropped: list[Span] = []
    position, has_answered, in_users_turn = 0, False, False
    for marker in markers:
        if not in_users_turn and has_word(text[position : marker.start()]):
            has_answered = True
        if marker[0] == "<answer>":  # all before it was preparation
            dropped, has_answered = [(0, marker.start())], False
        opens_users_turn = _USERS_TURN.search(marker[0]) is not None
        if has_answered and (opens_users_turn or _ends_the_turn(marker)):
            dropped.append((marker.start(), len(text)))
            break
        dropped.append((position if in_users_turn else marker.start(), marker.end()))
        in_users_turn = opens_users_turn or (in_users_turn and not _MODELS_TURN.search(marker[0]))
        position = marker.end()
    own = whole.without(dropped)
    return [without_tokens(own) if request.is_reply else _before_next_question(own, request)]


def without_tokens(whole: Line) -> Line:
    """The text without special tokens and tags such as "<answer>", but with all between them."""
    markers = _CHAT_MARKER.finditer(whole.text)
    return whole.replaced((*m.span(), " ") for m in markers if m["token"] or m["tag"])


def _is_surely_a_token(marker: re.Match[str]) -> bool:
    return bool(marker["answer_opening"] or (marker["token"] and not _XML_TAG.match(marker[0])))


def _ends_the_turn(marker: re.Match[str]) -> bool:
    """Whether a chat marker ends the model's turn, and does not just stand around its answer."""
    if marker[0] == "</answer>" or marker[0].startswith("<|close|>"):
        return True
    return not (marker["tag"] or marker["answer_opening"] or _WITHIN_A_TURN.search(marker[0]))


def without_thought_label(lines: list[Line], request: Request) -> list[Line]:
    """Drop a leading "thought", which is all that is left of Gemma 4's empty reasoning channel."""
    if not (label := _THOUGHT_LABEL.match(lines[0].text)):
        return lines
    rest = lines[0].part(label.end())
    return [rest, *lines[1:]] if has_word(rest.text) else lines[1:]


def _is_a_script(text: str, markers: list[re.Match[str]]) -> bool:
    """Whether the only markers are one speaker's, as in a dialogue of "Human:" and "Robot:"."""
    roles = {marker["speaker"] for marker in markers}
    if len(roles) != 1 or None in roles:
        return False
    role = f"{roles.pop()}: "
    labels = [SPEAKER.match(line) for line in text.split("\n") if line]
    exchanges = [(first[0], second[0]) for first, second in pairwise(labels) if first and second]
    return any(speakers.count(role) == 1 for speakers in exchanges) and not _ANSWER.search(text)


def _before_next_question(whole: Line, request: Request) -> Line:
    """Cut off the next exercise ("Question: …") that a base model invents after its answer."""
    if not (question := _QUESTION.search(whole.text)):
        return whole
    before = whole.text[: question.start()]
    # With no answer above it, a question may open an interview, or restate the task.
    if not re.search("[.!?]", before) or talk_in(before, request).evidence >= THRESHOLD:
        return whole
    is_last_line = "\n" not in whole.text[question.end() :].strip()
    is_exercise = is_last_line or _ANSWER.search(whole.text, question.end())
    return whole.part(0, question.start()) if is_exercise else whole


class _Value(NamedTuple):
    start: int
    end: int
    is_text: bool  # its field has a name such as "story"
    is_other: bool  # its field has a name such as "title"

    @property
    def size(self) -> int:
        return self.end - self.start


def text_field(lines: list[Line], request: Request) -> list[Line]:
    """The text in a JSON object, even one that the token limit left open."""
    (whole,) = lines
    if not (start := _JSON_START.match(whole.text)):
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
    between = [(left.end, right.start, "\n\n") for left, right in pairwise(kept)]
    text = whole.replaced([(0, kept[0].start, ""), *between, (kept[-1].end, len(whole.text), "")])
    escapes = ((*found.span(), _unescaped(found[0])) for found in _ESCAPE.finditer(text.text))
    return [text.replaced(escapes)]


def _values(text: str, position: int) -> Iterator[_Value]:
    """The string values of a JSON object from `position` on. The last may be cut off."""
    while field := _FIELD.search(text, position):
        closing = _END_OF_VALUE.search(text, field.end())
        end, position = closing.span() if closing else (len(text), len(text))
        is_text, is_other = _TEXT_FIELD.search(field[1]), _OTHER_FIELD.search(field[1])
        yield _Value(field.end(), end, bool(is_text), bool(is_other))


def _unescaped(escape: str) -> str:
    """The text for a JSON escape. The gap between two strings of a list becomes a line break."""
    return "\n" if escape[0] == '"' else normalised_piece(json.loads(f'"{escape}"'), len(escape))
