"""What follows the answer: notes, offers and further answers.

Talk is words to the user. A remark is talk about the answer, or a courtesy: "Hope you like it!". A
note is a remark, or anything labelled "Note:". `talk_in` gives points of evidence for wording, the
rules here add points for position, and `THRESHOLD` points make a text talk.
"""

import re

from ctg_tasks.extraction.lines import Line, Request, continues, without_spans
from ctg_tasks.extraction.reviews import is_a_sentence_or_story, is_a_story, opens_a_review
from ctg_tasks.extraction.talk import THRESHOLD, WORK, speaks_of_the_rules, talk_in, voice_evidence
from ctg_tasks.extraction.titles import is_the_end
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.matching import Span, index_of

_ASIDE = re.compile(r"(?:^|(?<=[.!?\"]) ?)[(\[]([^()\[\]]{3,400})(?:[)\]]|$)")
_LABEL = re.compile(r"[(\[*|]? ?((?:[\w'.]+ ){0,2}[\w'.]+)(?: ?[:|]|$)")
_NOTE_LABEL = re.compile(
    r"(?:(?:please|author's|final|side|quick) )?(?:notes?|n\.?b\.?|explanation|analysis|breakdown"
    r"|reasoning|verification|check|disclaimer|footnotes?|or|alternatively)",
    re.I,
)
_STATES_ITS_LENGTH = re.compile(
    r"(?:(?:this sentence|it|that) (?:has|is) )?(?:exactly )?"
    r"\d+ (?:characters|words)\b[\w ,]{0,25}\.?",
    re.I,
)
# Further up, a line is part of the text whatever it says. The bounds keep the time linear.
_CLOSING_LINES = 200
_PIECES_COMPARED = 20
_MAX_REMARK_LENGTH = 300
# Words under one heading. The longest real note in the validation data has 129.
_MAX_NOTE_WORDS = 150
_MAX_OTHER_WORDS = 4  # beyond small talk, in a remark that does not name the answer
_NAMES_THE_ANSWER = re.compile(
    rf"(?:\b(?:this|these|my|above|both)|(?:^|[:(] ?|\bin )the) (?:[\w-]+ ){{0,2}}"
    rf"(?!option)(?:{WORK}|song|text|template|description|translation)s?\b"
)
_IN_OR_I_WROTE = re.compile(r"^(?:in|i (?:came up with|wrote|\w+ed)) ")
_ESSAY_CONNECTIVE = re.compile(
    r"(?:Moreover|Furthermore|Therefore|Thus|Consequently|In conclusion),"
)
_ANOTHER = re.compile(r"\b(?:another|alternat\w+|different|second|other)\b", re.I)


def without_asides(lines: list[Line], request: Request) -> list[Line]:
    """The lines without remarks in brackets that stand between sentences."""

    def is_remark(text: str) -> bool:
        is_about_the_task = talk_in(text, request).evidence > 1 and _is_on_the_answer(text, request)
        return is_about_the_task or _is_labelled_note(text, lines, request)

    def remarks_in(line: Line) -> list[Span]:
        return [aside.span() for aside in _ASIDE.finditer(line.text) if is_remark(aside[1])]

    return without_spans(lines, remarks_in)


def without_notes(lines: list[Line], request: Request) -> list[Line]:
    """The lines without the talk that ends a response: whole lines first, then sentences."""
    *above, line = lines[: _start_of_notes(lines, request)]
    for start, end in reversed(line.sentences()[1:][-_PIECES_COMPARED:]):
        sentence, before = line.text[start:end], line.part(0, start)
        is_speech = before.text.count('"') % 2 == 1 or SPEAKER.match(line.text)
        if is_speech:
            break
        answer = [*above, before]
        may_close = end == len(line.text) or request.one_sentence
        is_a_count = request.one_sentence and _STATES_ITS_LENGTH.fullmatch(sentence)
        is_a_remark = may_close and (is_a_count or _is_remark(sentence, 0, answer, request))
        if is_a_remark or _is_labelled_note(sentence, answer, request):
            line = before
    return lines if line is lines[-1] else [*above, line]


def _start_of_notes(lines: list[Line], request: Request) -> int:
    """The index of the first line of closing talk, found by going up from the last line."""
    start, is_at_the_end = len(lines), True
    for index in range(len(lines) - 1, max(0, len(lines) - _CLOSING_LINES), -1):
        line, above, rest = lines[index], lines[:index], lines[index:start]
        may_be_a_note = is_at_the_end and (len(rest) == 1 or not _is_too_long(rest, above))
        if _heads_notes(rest, above, request) or (may_be_a_note and _is_note(line, above, request)):
            start, is_at_the_end = index, True
        elif not (line.is_item or line.text[0] == "|" or continues(above[-1], line)):
            is_at_the_end = False  # a note takes only its list, table and wrapped lines with it
    return start


def _heads_notes(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether the first of `lines` ("The End", "Notes:") ends the answer, so that all are notes."""
    line = lines[0]
    if is_the_end(line.text):
        if len(lines) == 1:
            return True
        talk = talk_in(lines[1].first_sentence, request)  # it may be a chapter or an epilogue
        return bool(talk.cues) and not talk.narrates and len(lines) <= 3
    if opens_a_review(lines[:_PIECES_COMPARED], above, request):
        return not _is_too_long(lines, above)
    is_heading = line.text.endswith(":") or line.is_heading or line.is_emphasised
    if is_heading and _is_labelled(f"{line.text}:", request):
        return _is_a_section_of_notes(lines, above, request)
    return _starts_something_else(lines, above, request)


def _is_a_section_of_notes(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether a section headed "Analysis" or the like is about the answer, and not a chapter."""
    heading, *body = lines
    if heading.text.lower() == "analysis" and heading.is_heading and not is_a_story(above, request):
        return False  # a section of an essay, which may well speak of words and sentences
    on_the_answer = [line for line in body if _is_on_the_answer(line.text, request)]
    if request.one_sentence or not body or len(on_the_answer) > len(body) / 2:
        return True
    return body[0].is_item and is_a_story(above, request) and not _is_too_long(lines, above)


def _starts_something_else(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether the first of `lines` sets a new exercise, or introduces another version or a note."""
    line, *below = lines
    talk = talk_in(line.first_sentence, request)
    if not talk.names_the_task or talk.evidence < THRESHOLD:
        return False
    offers_another = "work" in talk.cues and _ANOTHER.search(line.first_sentence) is not None
    if not (offers_another or is_a_sentence_or_story(above, request)):
        return False  # a guide gives instructions and presents examples throughout
    if "instructs" in talk.cues:  # a base model goes on with another exercise
        return len(line.text) <= _MAX_REMARK_LENGTH and not line.is_item
    # Under one short line, this is more likely a lead-in, and what follows is the answer.
    if len(above) == 1 and 3 * len(above[0].text) < sum(len(later.text) for later in below):
        return False
    is_to_the_user = talk.addresses or "task" in talk.cues or offers_another
    return is_to_the_user and line.text.endswith(":") and len(line.sentences()) <= 2


def _is_too_long(note: list[Line], above: list[Line]) -> bool:
    """Whether some lines have more words than a note on the text above them would."""
    in_note, in_answer = (sum(line.text.count(" ") + 1 for line in part) for part in (note, above))
    return in_note > max(_MAX_NOTE_WORDS, in_answer / 3)


def _is_note(line: Line, above: list[Line], request: Request) -> bool:
    """Whether a response's last line is a note, and not the end of the text above it."""
    previous, text = above[-1], line.text
    if _is_labelled_note(text, above, request):
        return True
    is_in_a_script = SPEAKER.match(text) and SPEAKER.match(previous.text)
    is_only_under_a_title = len(above) == 1 and not is_finished(previous.text)
    closes_a_quotation = text.endswith('"') and text.count('"') % 2 == 1
    if is_in_a_script or is_only_under_a_title or closes_a_quotation or continues(previous, line):
        return False
    if line.is_item and (previous.is_item or not is_a_sentence_or_story(above, request)):
        return False  # the text itself may end with a list
    if len(text) > _MAX_REMARK_LENGTH:  # cues come by chance in a long paragraph
        first = line.first_sentence
        return _opens_as_a_remark(first, request) and _is_remark(first, 0, above, request)
    # A horizontal rule sets a note apart, unless such rules part all the paragraphs.
    position_evidence = 2 if line.follows_rule and not previous.follows_rule else 1
    if _is_remark(line.first_sentence, position_evidence, above, request):
        return True
    is_short = len(text) < _MAX_REMARK_LENGTH / 2
    return is_short and _is_remark(text, position_evidence, above, request)


def _opens_as_a_remark(sentence: str, request: Request) -> bool:
    """Whether a sentence opens like "This story", makes an offer or speaks of a rule."""
    has_it_as_subject = _NAMES_THE_ANSWER.match(_IN_OR_I_WROTE.sub("", sentence.lower()))
    is_an_offer = "offers" in talk_in(sentence, request).cues
    return bool(has_it_as_subject) or is_an_offer or speaks_of_the_rules(sentence, request)


def _is_remark(text: str, position_evidence: int, above: list[Line], request: Request) -> bool:
    """Whether a closing text is about the answer, or is a courtesy to the user.

    Small talk is not enough, since a story may end with "You did it!". `position_evidence` is 0
    within a paragraph, 1 for a short line of its own, and 2 if a horizontal rule is above that.
    """
    talk = talk_in(text, request)
    evidence = talk.evidence + position_evidence
    is_courtesy = "offers" in talk.cues or talk.other_words <= _MAX_OTHER_WORDS
    if evidence + 1 < THRESHOLD:  # the voice adds one point at most
        return False
    if not (is_courtesy or _is_on_the_answer(text, request)):
        return False
    if _ESSAY_CONNECTIVE.match(text):  # "Thus, this example…" means the essay's own example
        return False
    if talk.narrates and not position_evidence and "task" not in talk.cues:
        return False
    voice = voice_evidence(talk, above, request)
    is_on_the_task = talk.names_the_task and (talk.addresses or talk.cues & {"task", "complies"})
    is_to_the_user = "offers" in talk.cues or (voice > 0 and (position_evidence > 1 or talk.cues))
    return bool(is_on_the_task or is_to_the_user) and evidence + voice >= THRESHOLD


def _is_on_the_answer(text: str, request: Request) -> bool:
    """Whether a text names the answer or its rules, or says how the answer was written."""
    is_named = _NAMES_THE_ANSWER.search(text[:_MAX_REMARK_LENGTH].lower()) is not None
    return is_named or speaks_of_the_rules(text, request) or "serves" in talk_in(text, request).cues


def _is_labelled_note(text: str, above: list[Line], request: Request) -> bool:
    """Whether a text is a "Note:" on the answer. In an advert or a guide, it may be part of it."""
    if not _is_labelled(text, request):
        return False
    return _is_on_the_answer(text, request) or is_a_sentence_or_story(above, request)


def _is_labelled(text: str, request: Request) -> bool:
    """Whether a text opens with a label such as "Note:" or "Constraint check:"."""
    label = _LABEL.match(text)
    if label is None or label.end(1) == len(text):  # a few bare words, with no colon
        return False
    talk = talk_in(label[1], request)
    names_the_task = "task" in talk.cues or ("hint" in talk.cues and talk.is_small_talk)
    return names_the_task or _NOTE_LABEL.fullmatch(label[1]) is not None


def first_answer(lines: list[Line], request: Request) -> list[Line]:
    """Where one sentence is asked for, keep the first paragraph or item, up to any second try."""
    if not request.one_sentence:
        return lines
    for index, line in enumerate(lines[1:], 1):
        if line.opens_paragraph or line.is_item:
            return lines[:index]
        may_be_a_second_try = index < _PIECES_COMPARED and is_finished(lines[index - 1].text)
        if may_be_a_second_try and _share_half_the_keywords(lines[0], line, request):
            return lines[:index]
    return lines


def _share_half_the_keywords(first: Line, second: Line, request: Request) -> bool:
    in_first = index_of(first.text).find
    in_second = index_of(second.text).find
    shared = [keyword for keyword in request.keywords if in_first(keyword) and in_second(keyword)]
    return bool(shared) and len(shared) >= len(request.keywords) / 2
