"""What follows the answer: notes, offers and further answers."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.talk import ENOUGH, changes_voice, narration, talk_in
from ctg_tasks.extraction.titles import is_the_end
from ctg_tasks.text.matching import index_of
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import SPEAKER, is_finished

_ASIDE = re.compile(r"(?:^|(?<=[.!?\"]) ?)[(\[]([^()\[\]]{3,400})(?:[)\]]|$)")
_LABEL = re.compile(r"[(\[*]?([\w' .]{1,40}?)(?: ?:|$)")
_NOTE = re.compile(
    r"\b(?:notes?|n\.?b|explanation|analysis|breakdown|reasoning|verification|check|disclaimer)\b"
    r"|^(?:or|alternatively)$",
    re.I,
)
_ASKS_FOR_A_VERDICT = re.compile(r"(?:How|What do you think)\b.*\?")
_OWNED = re.compile(r"(?:the|a|his|her|their|note to) ", re.I)
_TO_A_READER = re.compile(r"\b[Yy]our?\b")
_ALTERNATIVE = ("Or ", "Or,", "Or:", "OR ", "Alternatively")
# Further up, a line is part of the text whatever it says. The bounds keep the work linear.
_CLOSING_LINES = 200
_LINES_COMPARED = 20
_LONGEST_REMARK = 300
_LINES_AFTER_THE_END = 3


def without_asides(lines: list[Line], request: Request) -> list[Line]:
    """The lines less remarks in brackets that stand between sentences."""
    if not any("(" in line.text or "[" in line.text for line in lines):
        return lines
    kept = [
        line.without(
            aside.span()
            for aside in _ASIDE.finditer(line.text)
            if _is_labelled(aside[1], request) or _evidence(aside[1], [], request) + 1 >= ENOUGH
        )
        for line in lines
    ]
    return [line for line in kept if has_word(line.text)]


def without_notes(lines: list[Line], request: Request) -> list[Line]:
    """The lines up to the talk that ends a response."""
    end, is_last = len(lines), True
    for index in range(len(lines) - 1, max(0, len(lines) - _CLOSING_LINES), -1):
        line = lines[index]
        if _heads_a_note(lines[index:end], request) or (
            is_last and _is_note(line, lines[:index], request)
        ):
            end, is_last = index, True
        else:  # a note takes its list and its wrapped lines with it
            is_last = is_last and (line.is_item or continues(lines[index - 1], line))
    last = _without_last_remarks(lines[:end], request)
    return lines if last is lines[-1] else [*lines[: end - 1], last]


def _heads_a_note(lines: list[Line], request: Request) -> bool:
    """Whether a line ends the answer whatever follows: a note's heading, or another exercise."""
    line = lines[0]
    if is_the_end(line.text):
        return len(lines) <= _LINES_AFTER_THE_END
    is_heading = line.text.endswith(":") or line.is_heading or line.is_emphasised
    if is_heading and _is_labelled(line.text, request, is_heading=True):
        below = lines[min(1, len(lines) - 1)]  # a story's chapter may be called "Analysis"
        explains = below.is_item or below is line or talk_in(below.text, request).names_the_task
        return explains or line.text.startswith(_ALTERNATIVE)
    if len(line.text) > _LONGEST_REMARK:
        return False
    talk = talk_in(_opening(line), request)
    is_offered = talk.addresses or talk.is_small or "task" in talk.cues
    opens_more = (line.text.endswith(":") and is_offered) or "instructs" in talk.cues
    return opens_more and talk.names_the_task and talk.evidence >= ENOUGH


def _is_note(line: Line, above: list[Line], request: Request) -> bool:
    previous = above[-1]
    is_checklist = line.text[0] == "|" and talk_in(line.text, request).names_the_task
    if is_checklist or _is_labelled(line.text, request):
        return True
    in_a_script = SPEAKER.match(line.text) and SPEAKER.match(previous.text)
    if in_a_script or continues(previous, line) or (line.is_item and previous.is_item):
        return False
    if len(line.text) > _LONGEST_REMARK:  # cues come by chance in a long paragraph
        return _evidence(_opening(line), above, request) >= ENOUGH
    is_ruled_off = line.follows_rule and not previous.follows_rule
    voice = changes_voice(line.text, above) and "narrates" not in talk_in(line.text, request).cues
    if is_ruled_off and voice:
        return True
    is_one_remark = voice and len(line.text) < _LONGEST_REMARK / 2
    evidence = _evidence(line.text if is_one_remark else _opening(line), above, request)
    return evidence + 1 + is_ruled_off >= ENOUGH


def _without_last_remarks(lines: list[Line], request: Request) -> Line:
    line = lines[-1]
    end = len(line.text)
    for start, stop in reversed(line.sentences()[1:][-_LINES_COMPARED:]):
        sentence, above = line.text[start:stop], [*lines[:-1], line.part(0, start)]
        if line.text.count('"', 0, start) % 2 or SPEAKER.match(line.text):
            break
        is_last = not has_word(line.text[stop:end]) or request.one_sentence
        # Within a paragraph, "I hope you like it." may be the narrator's.
        talk = talk_in(sentence, request)
        is_plain = talk.names_the_task or changes_voice(sentence, above)
        is_plain = is_plain and ("narrates" not in talk.cues or "task" in talk.cues)
        is_remark = is_last and is_plain and _evidence(sentence, above, request) >= ENOUGH
        if is_remark or _is_labelled(sentence, request):
            end = start
    return line if end == len(line.text) else line.part(0, end)


def _opening(line: Line) -> str:
    return line.text[: line.sentences()[0][1]]


def _evidence(text: str, above: list[Line], request: Request) -> int:
    """Small talk alone is not enough here: a story may well end with "You did it!"."""
    talk = talk_in(text, request)
    is_addressed = (talk.addresses or talk.is_small) and changes_voice(text, above)
    if not talk.names_the_task and _TO_A_READER.search(narration(above)):
        return 0  # a letter signs off as a model does
    if talk.cues == {"hint"} and not is_addressed:
        return 0
    if talk.names_the_task or "offers" in talk.cues or (is_addressed and talk.cues - {"narrates"}):
        return talk.evidence + is_addressed
    return talk.evidence if is_addressed and _ASKS_FOR_A_VERDICT.match(text) else 0


def _is_labelled(text: str, request: Request, is_heading: bool = False) -> bool:
    """Whether a text opens with a label such as "Note:" or "Constraint check:"."""
    label = _LABEL.match(text)
    if label is None or label[1].count(" ") > 2 or not (is_heading or label[0].endswith(":")):
        return False
    talk = talk_in(label[1], request)
    if "task" in talk.cues or ("hint" in talk.cues and talk.is_small):
        return True
    # Not "Her note:" or "Structural analysis:".
    is_bare = talk.unusual <= 1 + ("note" in label[1].lower()) and not _OWNED.match(label[1])
    return is_bare and _NOTE.search(label[1]) is not None


def first_answer(lines: list[Line], request: Request) -> list[Line]:
    """Where one sentence is asked for: the first paragraph or item, up to any second try."""
    for index in range(1, len(lines) if request.one_sentence else 0):
        line = lines[index]
        is_new_sentence = index < _LINES_COMPARED and is_finished(lines[index - 1].text)
        if (
            line.opens_paragraph
            or line.is_item
            or (is_new_sentence and _tries_again(lines[0], line, request))
        ):
            return lines[:index]
    return lines


def _tries_again(first: Line, line: Line, request: Request) -> bool:
    """Whether a line has a label, or shares half the keywords with the first."""
    one, other = index_of(first.text), index_of(line.text)
    shared = sum(1 for keyword in request.keywords if one.find(keyword) and other.find(keyword))
    is_marked = line.text.startswith(_ALTERNATIVE) or SPEAKER.match(line.text) is not None
    return is_marked or 0 < 2 * shared >= len(request.keywords)
