"""The top of a response: where talk to the user stops and the answer starts."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.markup import without_markers
from ctg_tasks.extraction.mentions import atoms, masked, runs, share_used
from ctg_tasks.extraction.talk import ENOUGH, Talk, speaks_of_the_rules, talk_in, voice
from ctg_tasks.extraction.titles import is_attempt, is_title
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.words import has_word

_HANDOVER = re.compile(r':(?=[ "])|(?: [-–—] |—)(?=["A-Z])')
_QUOTATION = re.compile(r'"[^" ]+(?: [^" ]+){3,80}"')
# A story may open with words that its next sentence gives to a character.
_TAKES_UP = re.compile(r'That was (?!the )|[^."]{0,60} (?:said|read) (?:it|so|the line)\b')
_BALKS = re.compile(
    r"(?:I'm sorry,? (?:but )?)?I(?:'m)? (?:\w+ )?(?:\w*not|\w+n't|never|unable) (?!wait)"
)
_MOST_SENTENCES = 4
_LONGEST_LINE = 200
_LONGEST_GREETING, _MOST_TITLES, _MOST_OTHER_WORDS = 8, 2, 6


def without_lead_in(lines: list[Line], request: Request) -> list[Line]:
    """The lines from where the answer starts. A few titles are looked past, and stay."""
    is_one_sentence = len(lines) == len(lines[0].sentences()) == 1 and ":" not in lines[0].text
    if is_one_sentence and request.one_sentence and not request.keywords:
        return lines  # one was asked for, on any subject, and it cannot earn by naming words
    titles: list[Line] = []
    for index, line in enumerate(lines):
        below = lines[index + 1 : index + _MOST_SENTENCES]
        if len(titles) == _MOST_TITLES and not talk_in(line.text, request).addresses:
            return [*titles, *lines[index:]]
        if below and not continues(line, below[0]) and _leads_in(line, below, request):
            titles = []
            continue
        if cut := _end_of_talk(line, below, request, after_talk=index > len(titles)):
            line, titles = without_markers(line.part(cut)), []
        may_be_title = below and line.text and not is_attempt(line, request)
        if may_be_title and len(titles) < _MOST_TITLES and is_title(line, below[0], True):
            titles.append(line)
        elif has_word(line.text):
            return [*titles, line, *lines[index + 1 :]]
    return titles


def _leads_in(line: Line, below: list[Line], request: Request) -> bool:
    """Whether a whole line only leads up to what is below it."""
    text, following, sentences = line.text, below[0], line.sentences()
    if len(sentences) > _MOST_SENTENCES or (SPEAKER.match(text) and SPEAKER.match(following.text)):
        return request.one_sentence and text.startswith("Q: ")
    talk, is_short = talk_in(text, request), len(text) <= _LONGEST_LINE
    if request.one_sentence:
        used, used_next = share_used(text, request), share_used(following.text, request)
        if text.endswith(":"):
            return used <= 0.5 or used_next > 0.5
        # A greeting may hold a keyword by chance: "Let me throw something together!"
        is_no_attempt = not used or talk.addresses or talk.evidence > 2 * used
        if used >= 0.5 or (used_next >= 0.5 and is_no_attempt):
            return used_next >= 0.5 and is_no_attempt and not line.is_item
    elif len(sentences) > 1 and not _opens_as_talk(line.opening, request):
        return False
    elif text.endswith(":"):
        is_set_off = following.opens_paragraph and not following.is_item and len(sentences) == 1
        is_set_off = is_set_off and not text.startswith(("Dear ", "To ")) and not talk.narrates
        return talk.evidence + is_short * (2 + is_set_off) >= ENOUGH
    elif (_TAKES_UP.match(following.text) and "work" not in talk.cues) or _is_a_narrator(
        text, talk
    ):
        return False
    last = talk if talk.is_small else talk_in(text[sentences[-1][0] :], request)
    is_talk = (
        last.addresses or last.is_small or len(sentences) == 1
    ) and last.narrates <= talk.narrates
    is_talk = (
        is_talk and (len(sentences) == 1 or not talk.narrates) and not _is_a_list(text, request)
    )
    # A narrator is unlikely above "Here is the story:".
    is_above_talk = following.text.endswith(":") and talk_in(following.text, request).addresses
    place = 1 + (2 if is_above_talk and last.cues else max(-1, voice(last, below, request)))
    return is_talk and last.evidence + place >= ENOUGH


def _opens_as_talk(sentence: str, request: Request) -> bool:
    """A paragraph of the text itself may end with "Here are some tips:"."""
    talk = talk_in(sentence, request)
    is_a_greeting = sentence.count(" ") < _LONGEST_GREETING and sentence.endswith("!")
    is_from_the_writer = talk.speaks and talk.evidence > 0 and re.search(r"\bI\b", sentence)
    is_talk = talk.addresses or talk.is_small or is_a_greeting or is_from_the_writer
    return bool(is_talk) or speaks_of_the_rules(sentence, request)


def _end_of_talk(line: Line, below: list[Line], request: Request, after_talk: bool) -> int:
    """How much of a line is talk: its first sentences, or what a colon hands over from."""
    text, cut, skipped = line.text, 0, 0
    for start, end in line.sentences():
        for handover in _HANDOVER.finditer(text, start, min(end - 1, start + 400)):
            lead = text[start : handover.start()]
            is_label = not start and handover[0] == ":" and _is_label(lead, below, request)
            if is_label or _hands_over(talk_in(lead, request), needs_presenting=skipped > 0):
                cut, start, skipped = handover.end(), handover.end(), 0
        sentence = text[start:end].strip()
        if request.one_sentence and (
            share_used(sentence, request) > 0.5 or _is_a_list(sentence, request)
        ):
            break
        talk = talk_in(sentence, request)
        if not request.one_sentence and _is_a_narrator(sentence, talk):
            is_talk = False
        elif end < len(text):
            is_talk = talk.evidence + (talk.is_small and request.one_sentence) >= ENOUGH
        elif below:
            is_talk = after_talk and talk.evidence + 1 + (talk.addresses or talk.is_small) >= ENOUGH
        else:
            is_talk = _leaves_nothing(sentence, talk, after_talk)
        if is_talk and not skipped:
            cut, after_talk = end, True
        elif (skipped := skipped + 1) == ENOUGH or talk.narrates:
            break
    return cut


def _is_a_narrator(text: str, talk: Talk) -> bool:
    """Refusals are gone by now, so "I can't tell this story sober" opens the story."""
    return bool(_BALKS.match(text)) and talk.cues <= {"hint", "work", "serves"}


def _is_a_list(text: str, request: Request) -> bool:
    """The keywords alone are no talk: they are an echo, or a terse sentence."""
    return masked(text, request).strip('".!') == "keywords"


def _is_label(lead: str, below: list[Line], request: Request) -> bool:
    """A label that names what was asked for, as "Tweet:" may, and is no speaker's name."""
    is_asked_for = lead == "A" or (lead.isalpha() and lead.lower() in atoms(request.prompt))
    is_script = not request.one_sentence and any(SPEAKER.match(line.text) for line in below)
    return is_asked_for and not is_script and not share_used(lead, request)


def _hands_over(lead: Talk, needs_presenting: bool) -> bool:
    is_enough = lead.evidence + 1 >= ENOUGH or (lead.is_small and "work" in lead.cues)
    return is_enough and ("presents" in lead.cues or not (needs_presenting or lead.narrates))


def _leaves_nothing(sentence: str, talk: Talk, after_talk: bool) -> bool:
    """It takes more to leave no answer at all: "Let me know if you need it." may be one."""
    if not is_finished(sentence) and (after_talk or sentence.endswith(":")):
        # The token limit leaves a stub of a loop's last round: "The", "The fifth sent".
        is_a_stub = len(sentence) <= _LONGEST_LINE and not sentence.isdigit()
        return is_a_stub and (talk.is_small or talk.evidence > (not after_talk))
    if talk.unusual > _MOST_OTHER_WORDS and "task" not in talk.cues:
        return False
    is_plain = talk.names_the_task or (talk.is_small and "assents" in talk.cues)
    return talk.evidence + after_talk >= ENOUGH + talk.names_the_task * (not after_talk) and (
        is_plain or after_talk
    )


def quoted_answer(lines: list[Line], request: Request) -> list[Line]:
    """The one sentence asked for, where the first line talks around a quotation of it."""
    text = lines[0].text
    found = _QUOTATION.search(text) if request.one_sentence and text[-1] != ":" else None
    if found is None or runs(found[0], request.keywords):
        return lines
    if request.relation and text[found.end() :].lstrip()[:1].islower():
        return lines  # the quotation is the subject of a remark on its grammar
    around = f"{text[: found.start()]} it {text[found.end() :]}"
    talk, used = talk_in(around, request), share_used(found[0], request)
    is_whole = found[0][-2] in ".!?" or len(lines) == 1 or used > 0.5
    is_talk = talk.names_the_task and talk.evidence + (found.end() == len(text)) >= ENOUGH
    is_answer = is_whole and is_talk and share_used(around, request) < 0.5
    return [lines[0].part(*found.span())] if is_answer else lines
