"""The top of a response: where talk (words to the user) stops and the answer starts.

A lead-in is talk before the answer: "Sure! Here is a story:". `talk_in` gives points of evidence
for wording, the rules here add points for position, and `THRESHOLD` points make a text talk.
"""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.markup import without_markers
from ctg_tasks.extraction.mentions import atoms, keyword_lists, masked, share_used
from ctg_tasks.extraction.talk import THRESHOLD, Talk, speaks_of_the_rules, talk_in, voice_evidence
from ctg_tasks.extraction.titles import is_attempt, is_title
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.words import has_word

_COLON_OR_DASH = re.compile(r':(?=[ "])|(?: [-–—] |—)(?=["A-Z])')
_QUOTATION = re.compile(r'"[^" ]+(?: [^" ]+){3,80}"')
# A story may open with words that its next sentence gives to a character.
_ATTRIBUTION = re.compile(r'That was (?!the )|[^."]{0,60} (?:said|read) (?:it|so|the line)\b')
_REFUSAL_OPENING = re.compile(
    r"(?:I'm sorry,? (?:but )?)?I(?:'m)? (?:\w+ )?(?:\w*not|\w+n't|never|unable) (?!wait)"
)
_MAX_LEAD_IN_SENTENCES = 4
_MAX_SHORT_LINE_LENGTH = 200
_MAX_GREETING_WORDS = 8
_MAX_TITLES = 2
_MAX_OTHER_WORDS = 6  # beyond small talk, in talk that is the whole response


def without_lead_in(lines: list[Line], request: Request) -> list[Line]:
    """The lines from where the answer starts. A title stays, unless a lead-in follows it."""
    is_one_sentence = len(lines) == len(lines[0].sentences()) == 1 and ":" not in lines[0].text
    if is_one_sentence and request.one_sentence and not request.keywords:
        return lines  # any sentence answers such a prompt, even one that sounds like talk
    titles: list[Line] = []
    for index, line in enumerate(lines):
        below = lines[index + 1 : index + _MAX_LEAD_IN_SENTENCES]
        if len(titles) == _MAX_TITLES and not talk_in(line.text, request).addresses:
            return [*titles, *lines[index:]]
        if below and not continues(line, below[0]) and _is_a_lead_in(line, below, request):
            titles = []
            continue
        if cut := _end_of_talk(line, below, request, after_talk=index > len(titles)):
            line, titles = without_markers(line.part(cut)), []
        may_be_title = below and line.text and not is_attempt(line, request)
        if may_be_title and len(titles) < _MAX_TITLES and is_title(line, below[0], at_top=True):
            titles.append(line)
        elif has_word(line.text):
            return [*titles, line, *lines[index + 1 :]]
    return titles


def _is_a_lead_in(line: Line, below: list[Line], request: Request) -> bool:
    """Whether a whole line only leads up to the lines below it."""
    text = line.text
    following = below[0]
    sentence_count = len(line.sentences())
    is_in_a_script = SPEAKER.match(text) and SPEAKER.match(following.text)
    if sentence_count > _MAX_LEAD_IN_SENTENCES or is_in_a_script:
        return request.one_sentence and text.startswith("Q: ")  # the task, restated above "A: "
    talk = talk_in(text, request)
    if request.one_sentence:  # the line that uses the keywords is the answer
        used, used_below = share_used(text, request), share_used(following.text, request)
        if text.endswith(":"):
            return used <= 0.5 or used_below > 0.5
        # A greeting may hold a keyword by chance: "Let me throw something together!"
        is_no_attempt = used == 0 or talk.addresses or talk.evidence > 2 * used
        if is_no_attempt and used_below >= 0.5:  # `used` is a share of the keywords
            return not line.is_item
        return used < 0.5 and _ends_as_talk(line, below, request)
    if sentence_count > 1 and not _opens_as_talk(line.first_sentence, request):
        return False
    if text.endswith(":"):
        return talk.evidence + _evidence_of_a_colon(line, following, talk) >= THRESHOLD
    is_a_characters_line = _ATTRIBUTION.match(following.text) and "work" not in talk.cues
    if is_a_characters_line or _is_a_narrator(text, talk):
        return False
    return _ends_as_talk(line, below, request)


def _evidence_of_a_colon(line: Line, following: Line, talk: Talk) -> int:
    """Points for a line that ends in a colon. One short sentence above a gap needs no cue."""
    if len(line.text) > _MAX_SHORT_LINE_LENGTH:
        return 0
    is_set_off = following.opens_paragraph and not following.is_item and len(line.sentences()) == 1
    may_be_the_text = line.text.startswith(("Dear ", "To ")) or talk.narrates  # "Dear Sam:"
    return THRESHOLD if is_set_off and not may_be_the_text else 2


def _opens_as_talk(sentence: str, request: Request) -> bool:
    """Whether a paragraph's first sentence could be talk.

    Its last sentence cannot tell: a paragraph of the answer may end with "Here are some tips:".
    """
    talk = talk_in(sentence, request)
    is_a_greeting = sentence.count(" ") < _MAX_GREETING_WORDS and sentence.endswith("!")
    is_from_the_writer = talk.speaks and talk.evidence > 0 and re.search(r"\bI\b", sentence)
    is_talk = talk.addresses or is_a_greeting or is_from_the_writer
    return bool(is_talk) or speaks_of_the_rules(sentence, request)


def _ends_as_talk(line: Line, below: list[Line], request: Request) -> bool:
    """Whether the last sentence of a line is talk, counting one point for standing on top."""
    whole = talk_in(line.text, request)
    sentences = line.sentences()
    last = whole if whole.is_small_talk else talk_in(line.text[sentences[-1][0] :], request)
    if len(sentences) > 1 and (whole.narrates or not (last.addresses or last.is_small_talk)):
        return False
    if _is_only_keywords(line.text, request):
        return False
    return last.evidence + 1 + max(-1, voice_evidence(last, below, request)) >= THRESHOLD


def _end_of_talk(line: Line, below: list[Line], request: Request, after_talk: bool) -> int:
    """The offset at which the talk that opens a line ends, or 0 if it opens with none.

    Talk is the line's first sentences, or all up to a colon as in "Here is one: The cat sat."
    `after_talk` says that talk was removed above this line.
    """
    text, cut = line.text, 0
    doubtful = 0  # sentences since `cut` that are not talk: only "Here it is:" can still cut them
    for start, end in line.sentences():
        for mark in _COLON_OR_DASH.finditer(text, start, min(end - 1, start + 400)):
            lead = text[start : mark.start()]
            is_label = start == 0 and mark[0] == ":" and _is_label(lead, below, request)
            if is_label or _introduces_the_answer(talk_in(lead, request), doubtful > 0):
                cut = mark.end()
                start = mark.end()
                doubtful = 0
        sentence = text[start:end].strip()
        if request.one_sentence and (
            share_used(sentence, request) > 0.5 or _is_only_keywords(sentence, request)
        ):
            break
        talk = talk_in(sentence, request)
        if not request.one_sentence and _is_a_narrator(sentence, talk):
            is_talk = False
        elif end < len(text):  # more follows in this line
            position_evidence = 1 if talk.is_small_talk and request.one_sentence else 0
            is_talk = talk.evidence + position_evidence >= THRESHOLD
        elif below:  # the line's last sentence
            position_evidence = 2 if talk.addresses or talk.is_small_talk else 1
            is_talk = after_talk and talk.evidence + position_evidence >= THRESHOLD
        else:  # nothing follows at all
            is_talk = _is_talk_with_no_answer(sentence, talk, after_talk)
        if is_talk and doubtful == 0:
            cut, after_talk = end, True
            continue
        doubtful += 1
        if doubtful == _MAX_LEAD_IN_SENTENCES - 1 or talk.narrates:
            break
    return cut


def _is_a_narrator(text: str, talk: Talk) -> bool:
    """Whether a text opens like "I can't tell this story sober", with no other cue of talk.

    Real refusals were flagged in an earlier step, so this is the story's narrator.
    """
    return bool(_REFUSAL_OPENING.match(text)) and talk.cues <= {"hint", "work", "serves"}


def _is_only_keywords(text: str, request: Request) -> bool:
    """Whether a text is a bare list of the keywords. It may be an answer, but is never talk."""
    return masked(text, request).strip('".!') == "keywords"


def _is_label(lead: str, below: list[Line], request: Request) -> bool:
    """Whether the word before a colon is "A", or names what was asked for ("Tweet:")."""
    is_asked_for = lead == "A" or (lead.isalpha() and lead.lower() in atoms(request.prompt))
    is_script = not request.one_sentence and any(SPEAKER.match(line.text) for line in below)
    return is_asked_for and not is_script and not share_used(lead, request)


def _introduces_the_answer(lead: Talk, follows_other_text: bool) -> bool:
    """Whether the words before a colon or a dash are talk. The mark itself is one point."""
    is_talk = lead.evidence + 1 >= THRESHOLD or (lead.is_small_talk and "work" in lead.cues)
    may_be_the_story = follows_other_text or lead.narrates
    return is_talk and ("presents" in lead.cues or not may_be_the_story)


def _is_talk_with_no_answer(sentence: str, talk: Talk, after_talk: bool) -> bool:
    """Whether the only sentence that is left is talk too.

    That takes more evidence than usual, since "Let me know if you need it." may be the answer.
    """
    if not is_finished(sentence) and (after_talk or sentence.endswith(":")):
        # The token limit leaves a stub of a loop's last round: "The", "The fifth sent".
        is_a_stub = len(sentence) <= _MAX_SHORT_LINE_LENGTH and not sentence.isdigit()
        return is_a_stub and (talk.is_small_talk or talk.evidence >= (1 if after_talk else 2))
    if talk.other_words > _MAX_OTHER_WORDS and "task" not in talk.cues:
        return False
    if after_talk:
        return talk.evidence + 1 >= THRESHOLD
    if talk.names_the_task:
        return talk.evidence > THRESHOLD
    return talk.is_small_talk and "assents" in talk.cues and talk.evidence >= THRESHOLD


def quoted_answer(lines: list[Line], request: Request) -> list[Line]:
    """The one sentence asked for, where the first line talks around a quotation of it."""
    text = lines[0].text
    quotation = _QUOTATION.search(text) if request.one_sentence and text[-1] != ":" else None
    if quotation is None or keyword_lists(quotation[0], request.keywords):
        return lines
    before = text[: quotation.start()]
    after = text[quotation.end() :]
    if request.relation and after.lstrip()[:1].islower():
        return lines  # the quotation is the subject of a remark on its grammar
    around = f"{before} it {after}"  # the line, with "it" for the quotation
    talk = talk_in(around, request)
    is_whole = quotation[0][-2] in ".!?" or len(lines) == 1  # [-1] is the closing quote
    position_evidence = 0 if after else 1
    is_talk = talk.names_the_task and talk.evidence + position_evidence >= THRESHOLD
    is_answer = is_whole and is_talk and share_used(around, request) < 0.5
    return [lines[0].part(*quotation.span())] if is_answer else lines
