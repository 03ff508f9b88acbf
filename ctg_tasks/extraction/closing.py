"""What follows the answer: notes, offers and further answers."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.reviews import is_a_story, opens_a_review
from ctg_tasks.extraction.talk import ENOUGH, WORK, speaks_of_the_rules, talk_in, voice
from ctg_tasks.extraction.titles import is_the_end
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.matching import index_of
from ctg_tasks.text.words import has_word

_ASIDE = re.compile(r"(?:^|(?<=[.!?\"]) ?)[(\[]([^()\[\]]{3,400})(?:[)\]]|$)")
_LABEL = re.compile(r"[(\[*|]? ?((?:[\w'.]+ ){0,2}[\w'.]+)(?: ?[:|]|$)")
_NOTE = re.compile(
    r"(?:(?:please|author's|final|side|quick) )?(?:notes?|n\.?b\.?|explanation|analysis|breakdown"
    r"|reasoning|verification|check|disclaimer|footnotes?|or|alternatively)",
    re.I,
)
_LENGTH = re.compile(
    r"(?:(?:this sentence|it|that) (?:has|is) )?(?:exactly )?"
    r"\d+ (?:characters|words)\b[\w ,]{0,25}\.?",
    re.I,
)
# Further up, a line is part of the text whatever it says. The bounds keep the work linear.
_CLOSING_LINES = 200
_PIECES_COMPARED = 20
_LONGEST_REMARK = 300
# Words under one heading. The longest real note in the validation data has 129.
_LONGEST_NOTE = 150
_MOST_OTHER_WORDS = 4  # beyond small talk, in a remark that does not name the answer
_THE_ANSWER = re.compile(
    rf"(?:\b(?:this|these|my|above|both)|(?:^|[:(] ?|\bin )the) (?:[\w-]+ ){{0,2}}"
    rf"(?!option)(?:{WORK}|song|text|template|description|translation)s?\b"
)
_BEFORE_THE_ANSWER = re.compile(r"^(?:in|i (?:came up with|wrote|\w+ed)) ")
_ARGUES_ON = re.compile(r"(?:Moreover|Furthermore|Therefore|Thus|Consequently|In conclusion),")
_ANOTHER = re.compile(r"\b(?:another|alternat\w+|different|second|other)\b", re.I)


def without_asides(lines: list[Line], request: Request) -> list[Line]:
    """The lines less remarks in brackets that stand between sentences."""

    def is_remark(aside: re.Match[str]) -> bool:
        talk = talk_in(aside[1], request)
        is_about_the_task = talk.evidence > 1 and _is_on_the_answer(aside[1], request)
        return is_about_the_task or _is_labelled_note(aside[1], lines, request)

    asides = [[*filter(is_remark, _ASIDE.finditer(line.text))] for line in lines]
    kept = (line.without(map(re.Match.span, own)) for line, own in zip(lines, asides, strict=True))
    return [line for line in kept if has_word(line.text)] if any(asides) else lines


def without_notes(lines: list[Line], request: Request) -> list[Line]:
    """The lines up to the talk that ends a response."""
    end, is_last = len(lines), True
    for index in range(len(lines) - 1, max(0, len(lines) - _CLOSING_LINES), -1):
        line, above = lines[index], lines[:index]
        rest = lines[index:end]
        may_be_a_note = is_last and (len(rest) == 1 or not _takes_much(rest, above))
        if _heads_a_note(rest, above, request) or (
            may_be_a_note and _is_note(line, above, request)
        ):
            end, is_last = index, True
        else:  # a note takes its list and its wrapped lines with it
            is_last = is_last and (
                line.is_item or line.text[0] == "|" or continues(above[-1], line)
            )
    *above, line = lines[:end]
    for start, stop in reversed(line.sentences()[1:][-_PIECES_COMPARED:]):
        sentence, before = line.text[start:stop], line.part(0, start)
        if before.text.count('"') % 2 or SPEAKER.match(line.text):
            break
        is_last = stop == len(line.text) or request.one_sentence
        is_a_count = request.one_sentence and _LENGTH.fullmatch(sentence)
        if _is_labelled_note(sentence, [*above, before], request) or (
            is_last and (is_a_count or _is_remark(sentence, 0, [*above, before], request))
        ):
            line = before
    return lines if line is lines[-1] else [*above, line]


def _heads_a_note(lines: list[Line], above: list[Line], request: Request) -> bool:
    """Whether a line ends the answer whatever follows: a note's heading, or another exercise."""
    line, below = lines[0], lines[min(1, len(lines) - 1)]
    if is_the_end(line.text):  # another chapter or an epilogue may follow
        talk = talk_in(below.opening, request)
        return below is line or (bool(talk.cues) and not talk.narrates and len(lines) <= ENOUGH)
    is_heading = line.text.endswith(":") or line.is_heading or line.is_emphasised
    if opens_a_review(lines[:_PIECES_COMPARED], above, request):
        return not _takes_much(lines, above)
    if is_heading and _is_labelled(f"{line.text}:", request):
        if line.text.lower() == "analysis" and line.is_heading and not is_a_story(above, request):
            return False  # a section of an essay, which may well speak of words and sentences
        if below is line or line.text.startswith(("Or", "Alt")) or request.one_sentence:
            return True
        on_the_answer = sum(_is_on_the_answer(part.text, request) for part in lines[1:])
        if on_the_answer > len(lines[1:]) / 2:
            return True
        # A chapter may be called "Analysis".
        explains = below.is_item or talk_in(below.text, request).names_the_task
        return explains and is_a_story(above, request) and not _takes_much(lines, above)
    talk = talk_in(line.opening, request)
    if not talk.names_the_task or talk.evidence < ENOUGH:
        return False
    offers_another = "work" in talk.cues and _ANOTHER.search(line.opening) is not None
    if not (offers_another or request.one_sentence or is_a_story(above, request)):
        return False  # a guide instructs and presents all along
    if "instructs" in talk.cues:  # a base model goes on with another exercise
        return len(line.text) <= _LONGEST_REMARK and not line.is_item
    is_to_the_user = talk.addresses or "task" in talk.cues or offers_another
    # Under one short line it is more likely a late lead-in, and what follows is the answer.
    is_late = len(above) == 1 and 3 * len(above[0].text) < sum(len(line.text) for line in lines[1:])
    is_short = len(line.sentences()) <= 2
    return line.text.endswith(":") and is_to_the_user and is_short and not is_late


def _takes_much(note: list[Line], above: list[Line]) -> bool:
    words, kept = (sum(line.text.count(" ") + 1 for line in part) for part in (note, above))
    return words > max(_LONGEST_NOTE, kept / 3)


def _is_note(line: Line, above: list[Line], request: Request) -> bool:
    previous, text = above[-1], line.text
    if _is_labelled_note(text, above, request):
        return True
    in_a_script = SPEAKER.match(text) and SPEAKER.match(previous.text)
    is_the_text = len(above) == 1 and not is_finished(previous.text)  # all above is its title
    if (
        in_a_script
        or is_the_text
        or continues(previous, line)
        or (line.is_item and previous.is_item)
    ):
        return False
    if line.is_item and not (request.one_sentence or is_a_story(above, request)):
        return False
    if text.endswith('"') and text.count('"') % 2:  # it ends a quoted letter or speech
        return False
    if len(text) > _LONGEST_REMARK and not _opens_as_a_remark(line.opening, request):
        return False
    # Cues come by chance in a long paragraph, and a rule may only part two paragraphs.
    place = (len(text) <= _LONGEST_REMARK) * (1 + (line.follows_rule and not previous.follows_rule))
    pieces = [line.opening, text] if len(text) < _LONGEST_REMARK / 2 else [line.opening]
    return any(_is_remark(piece, place, above, request) for piece in pieces)


def _opens_as_a_remark(sentence: str, request: Request) -> bool:
    """Whether its subject is the answer, its making or a rule, or it makes an offer."""
    is_the_subject = _THE_ANSWER.match(_BEFORE_THE_ANSWER.sub("", sentence.lower())) is not None
    is_an_offer = "offers" in talk_in(sentence, request).cues
    return is_the_subject or is_an_offer or speaks_of_the_rules(sentence, request)


def _is_remark(text: str, place: int, above: list[Line], request: Request) -> bool:
    """Small talk is not enough here: a story may end with "You did it!", or speak of itself."""
    talk = talk_in(text, request)
    is_courtesy = "offers" in talk.cues or talk.unusual <= _MOST_OTHER_WORDS
    if not (is_courtesy or _is_on_the_answer(text, request)):
        return False
    if _ARGUES_ON.match(text) and not (is_courtesy or speaks_of_the_rules(text, request)):
        return False  # "this example" is then the one that the text has just given
    shift = voice(talk, above, request) if talk.evidence + place + 1 >= ENOUGH else 0
    is_about_the_answer = talk.names_the_task and bool(
        talk.cues & {"task", "complies"} or talk.addresses
    )
    is_for_the_user = "offers" in talk.cues or (shift > 0 and (place > 1 or bool(talk.cues)))
    is_told = talk.narrates and not place and "task" not in talk.cues
    return (
        (is_about_the_answer or is_for_the_user)
        and not is_told
        and talk.evidence + place + shift >= ENOUGH
    )


def _is_on_the_answer(text: str, request: Request) -> bool:
    """Whether a text names the answer or its rules, or says how it was written."""
    is_named = _THE_ANSWER.search(text[:_LONGEST_REMARK].lower()) is not None
    return is_named or speaks_of_the_rules(text, request) or "serves" in talk_in(text, request).cues


def _is_labelled_note(text: str, above: list[Line], request: Request) -> bool:
    """After a sentence or a story, "Note:" speaks of that. In other prose it may be the text's."""
    if not _is_labelled(text, request):
        return False
    return request.one_sentence or _is_on_the_answer(text, request) or is_a_story(above, request)


def _is_labelled(text: str, request: Request) -> bool:
    """Whether a text opens with a label such as "Note:" or "Constraint check:"."""
    label = _LABEL.match(text)
    if label is None or label.end(1) == len(text):
        return False
    talk = talk_in(label[1], request)
    return bool(
        _NOTE.fullmatch(label[1]) or "task" in talk.cues or ("hint" in talk.cues and talk.is_small)
    )


def first_answer(lines: list[Line], request: Request) -> list[Line]:
    """Where one sentence is asked for: the first paragraph or item, up to any second try."""
    for index, line in enumerate(lines[1:] if request.one_sentence else [], 1):
        may_be_new = index < _PIECES_COMPARED and is_finished(lines[index - 1].text)
        if (
            line.opens_paragraph
            or line.is_item
            or (may_be_new and _retries(lines[0], line, request))
        ):
            return lines[:index]
    return lines


def _retries(first: Line, line: Line, request: Request) -> bool:
    """Whether a line says "Or", has a label, or shares half the keywords with the first."""
    one, other = index_of(first.text), index_of(line.text)
    shared = sum(1 for keyword in request.keywords if one.find(keyword) and other.find(keyword))
    is_marked = re.match(r"O[Rr]\b|Alternatively", line.text) or SPEAKER.match(line.text)
    return bool(is_marked) or 0 < 2 * shared >= len(request.keywords)
