"""The top of a response: where talk to the user stops and the answer starts."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.markup import without_markers
from ctg_tasks.extraction.mentions import atoms, is_echo, masked, runs, share_used
from ctg_tasks.extraction.talk import ENOUGH, Talk, changes_voice, talk_in
from ctg_tasks.extraction.titles import is_title
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import SPEAKER, is_finished

_HANDOVER = re.compile(r':(?=[ "])|(?: [-–—] |—)(?=["A-Z])')
_QUOTATION = re.compile(r'"[^" ]+(?: [^" ]+){3,80}"')
_LABEL = re.compile(r'(\w+(?: \w+)?): (?=["A-Z\W])')
_LAYS_OUT = re.compile(r"(?:Let's|Let me|I'll|I will) (?:start|begin|open|work) with ")
# A story may open with words that its next sentence gives to a character.
_TAKES_UP = re.compile(
    r"(?:That was|Those were) (?!the (?:day|night|year))"
    r'|[^."]{0,60}\b(?:said|wrote|read|whispered) (?:it|so|the (?:line|words))\b'
)
_GREETS = re.compile(r"(?:Hi|Hello|Hey)(?: there)?![^\w\"]*")
_PRESENTS_THE_WORK = re.compile(
    r"(?:\w+,? )?here(?:'s| is) (?:the|a|my|your) (?:short )?(?:story|tale)\b.{0,150}:$"
)
_LONGEST_LEAD_IN = 4
_LONGEST_UNMARKED = 200
_MOST_TITLES = 4


def without_lead_in(lines: list[Line], request: Request) -> list[Line]:
    """The lines from where the answer starts. Titles are looked past, and stay."""
    lines = lines[_late_start(lines) :]
    titles: list[Line] = []
    for index, line in enumerate(lines):
        following = lines[index + 1] if index + 1 < len(lines) else None
        if cut := _end_of_talk(line, following, request, after_talk=index > len(titles)):
            line, titles = without_markers(line.part(cut)), []
            if not has_word(line.text):
                continue
        if not (
            following and len(titles) < _MOST_TITLES and is_title(line, following, at_top=True)
        ):
            return [*titles, _without_label(line, lines, request), *lines[index + 1 :]]
        titles.append(line)
    return titles


def _late_start(lines: list[Line]) -> int:
    """Whatever little comes before "Here is the story:" is not the story."""
    for index, line in enumerate(lines[1:_LONGEST_LEAD_IN], 1):
        if _PRESENTS_THE_WORK.match(line.text.lower()):
            above, below = (
                sum(len(each.text) for each in part) for part in (lines[:index], lines[index + 1 :])
            )
            return index if above < min(below, _LONGEST_UNMARKED) and not lines[0].is_item else 0
    return 0


def _end_of_talk(line: Line, following: Line | None, request: Request, after_talk: bool) -> int:
    text, sentences = line.text, line.sentences()
    stands_apart = following is not None and not continues(line, following)
    if (
        following
        and not request.one_sentence
        and _TAKES_UP.match(following.text)
        and "work" not in talk_in(text, request).cues
    ):
        return 0
    if following and stands_apart and _leads_in(line, following, request):
        return len(text)
    cut = skipped = 0
    for start, end in sentences:
        for handover in _HANDOVER.finditer(text, start, min(end - 1, start + 400)):
            lead = talk_in(text[start : handover.start()], request)
            if _hands_over(lead) and (not skipped or "presents" in lead.cues):
                cut = start = handover.end()
                skipped = 0
        sentence, is_last = text[start:end].strip(), end == len(text)
        if request.one_sentence and share_used(sentence, request) > 0.5:
            break
        talk = talk_in(sentence, request)
        place = int(is_last and (stands_apart or after_talk))
        if is_last and stands_apart and after_talk:
            place += talk.addresses or (talk.is_small and bool(talk.cues))
        elif request.one_sentence and request.keywords and talk.is_small and not is_last:
            place += 1
        if is_last and following is None:
            if after_talk and not share_used(sentence, request) and _is_cut_talk(sentence, talk):
                return end
            # It takes more to leave no answer at all: "Let me know if you need it." may be one.
            if sentence.endswith(":") and (talk.is_small or talk.evidence > 1):
                return end
            is_assent = talk.is_small and "assents" in talk.cues
            if not (after_talk or is_assent or (talk.names_the_task and talk.evidence > ENOUGH)):
                break
        if masked(sentence, request).strip('".!') == "keywords":
            break  # an echo, which has its own flag
        if talk.evidence + place >= ENOUGH and not skipped:
            cut, after_talk = end, True
        elif (skipped := skipped + 1) == _LONGEST_LEAD_IN - 1 or "narrates" in talk.cues:
            break
    return cut


def _hands_over(lead: Talk) -> bool:
    is_told = "narrates" in lead.cues and not lead.addresses
    return not is_told and (lead.evidence + 1 >= ENOUGH or (lead.is_small and "work" in lead.cues))


def _is_cut_talk(sentence: str, talk: Talk) -> bool:
    """The token limit leaves a stub of the last round of a loop: "The", "The fifth sent"."""
    return not is_finished(sentence) and (talk.is_small or " " not in sentence or bool(talk.cues))


def _leads_in(line: Line, following: Line, request: Request) -> bool:
    """Whether a whole line only leads up to what follows."""
    text, sentences = line.text, line.sentences()
    if len(sentences) > _LONGEST_LEAD_IN or (SPEAKER.match(text) and SPEAKER.match(following.text)):
        return request.one_sentence and text.startswith("Q: ")
    talk = talk_in(text, request)
    if text.endswith(":"):
        if request.one_sentence:
            return share_used(text, request) <= 0.5 or share_used(following.text, request) > 0.5
        is_short = len(text) <= _LONGEST_UNMARKED
        is_set_off = following.opens_paragraph and not following.is_item and len(sentences) == 1
        if is_short and is_set_off and "narrates" not in talk.cues:
            return not text.startswith(("Dear ", "To "))
        return talk.evidence + 2 * is_short >= ENOUGH
    if request.one_sentence and request.keywords and not line.is_item:
        used, used_next = (share_used(each.text, request) for each in (line, following))
        if used >= 0.5:
            announces = "task" in talk.cues or (talk.addresses and talk.names_the_task)
            return used_next > 0.5 and bool(announces or _LAYS_OUT.match(text))
        # A greeting may hold a keyword by chance: "Let me throw something together!"
        if used_next >= 0.5 and (not used or (talk.evidence and used_next > 0.5)):
            return True
    if talk.is_small and talk.evidence + 1 >= ENOUGH and not is_echo(text, request):
        return True
    if _GREETS.fullmatch(text) and changes_voice("you", [following]):
        return True
    last = talk_in(text[sentences[-1][0] :], request)
    evidence = last.evidence + 1 + (len(text) < 80 and changes_voice(text, [following]))
    return last.addresses and evidence >= ENOUGH and "narrates" not in talk.cues


def _without_label(line: Line, lines: list[Line], request: Request) -> Line:
    """A label that names what was asked for, as "Tweet:" does, where no script has speakers."""
    label = _LABEL.match(line.text)
    if label is None or (
        not request.one_sentence and sum(bool(SPEAKER.match(each.text)) for each in lines) > 1
    ):
        return line
    is_asked_for = label[1] == "A" or set(atoms(label[1])) <= set(atoms(request.prompt))
    return line.part(label.end()) if is_asked_for and not share_used(label[1], request) else line


def quoted_answer(lines: list[Line], request: Request) -> list[Line]:
    """The one sentence asked for, where the first line talks around a quotation of it."""
    text = lines[0].text
    found = _QUOTATION.search(text) if request.one_sentence and text[-1] != ":" else None
    if found is None or runs(found[0], request.keywords):
        return lines
    around = f"{text[: found.start()]} it {text[found.end() :]}"
    is_whole = found[0][-2] in ".!?" or len(lines) == 1 or share_used(found[0], request) > 0.5
    talk = talk_in(around, request)
    evidence = talk.evidence + (found.end() == len(text))
    if (
        is_whole
        and talk.names_the_task
        and evidence >= ENOUGH
        and share_used(around, request) < 0.5
    ):
        return [lines[0].part(*found.span())]
    return lines
