"""A model that corrects itself: "Wait, that has 28 words. Revised:". Its last version stands.

A narrator may say "Wait" or "Let me try again" too, and a mistake here loses all the text above.
So it takes two signs of a correction, and a whole new attempt after it. Talk means words to the
user, and `talk_in` gives points of evidence for it.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms, share_used
from ctg_tasks.extraction.talk import count_true, speaks_of_the_rules, talk_in
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.patterns import ORDINAL, any_of

_SECOND_THOUGHT = (
    r"(?:(?:oh|ah|but|no|um|okay)\W+)?(?:wait|hmm+|(?:wh)?oops|actually|hold on|hang on|sorry"
    r"|(?:my )?apologies|my (?:mistake|bad)|edit:|scratch that|on second thought|i apologi[sz]e"
    r"|correction(?= ?[—–-])|i (?:just )?(?:reali[sz]ed?|noticed?|miscounted|made a mistake))(?!\w)"
)
_REDOES = any_of(
    r"(?:let me|let's|i'll|i will|i need to|i should|i must) (?:\w+ ){0,2}?(?:fix|correct|revise"
    r"|redo|re-?write|rework|reword|rephrase|restructure|reorder|adjust|shorten|trim"
    r"|try (?:\w+ )?again|start (?:over|again))\b",
    r"(?:trying again|rewriting|revising|rewording|fixing|correcting)(?: \w+){0,3}\W*$",
)
_VERSION = r"(?: [\w-]+){0,2} (?:version|story|sentence|answer|response|attempt|try|draft|text)"
_REVISED = "(?:revised|corrected|fixed|updated|reworked|rewritten|adjusted|amended)"
_VERSION_LABEL = re.compile(
    r"\W*(?:\w+, )?(?:here(?:'s| is) (?:the|an?|my) )?"
    + any_of(
        rf"(?P<revised>{_REVISED}{_VERSION})(?:,? (?:with|without|that|which|using) .*)?",
        rf"(?:final|full|complete|correct|better|one more){_VERSION}",
        rf"{_REVISED}|final|revision|rewrite|correction|redo|take (?:two|2)",
    )
    + r"(?: \([^()]*\))?\W*"
)
_OPENS_WITH_A_SECOND_THOUGHT = re.compile(rf"\W*{_SECOND_THOUGHT}")
_OPENS_WITH_A_REDO = re.compile(rf"\W*(?:(?:so|okay|ok),? )?{_REDOES}")
_REDO = re.compile(rf"\b{_REDOES}")
_MAY_RETRACT = re.compile(rf":|\b(?:{_SECOND_THOUGHT}|{_REDOES})")
_PIECE_BREAK = re.compile(rf": |(?:[—–]|\.\.\.) ?(?=(?i:{_SECOND_THOUGHT}|{_REDOES}))")
_ANNOUNCES_A_CHECK = re.compile(r"\b(?:check|verify|(?:re)?count)\b[^.]*:$")
_NAMES_A_SENTENCE = re.compile(rf"\b(?:{ORDINAL}|last|that|this) sentence\b|\bsentence \d")
_ASKS_TO_REVISE = re.compile(
    r"(?<![\"“])\b(?:revise|rewrite|improve|edit|correct|critique|proofread)\b", re.I
)
_ABOUT_A_CHARACTER = re.compile(r"\b(?:he|she|him|his|her|said|whispered|(?<!second )thought)\b")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e)\b")
_QUOTATION = re.compile(r'"[^"]*"')
_MAX_PIECE_LENGTH, _MAX_PIECES = 250, 6  # of one correction
_MAX_LINES, _MAX_PASSAGES = 200, 12  # searched in a response, which keeps the time linear


class _Piece(NamedTuple):
    """A sentence, or its part on one side of a colon or a dash. `text` is in lower case."""

    start: int
    end: int
    text: str
    is_label: bool  # of a new version, such as "Revised:"


class _Passage(NamedTuple):
    """Talk that may be a correction, and the text on either side of it."""

    pieces: list[_Piece]
    before: list[Line]
    after: list[Line]

    @property
    def text(self) -> str:
        return " ".join(piece.text for piece in self.pieces)

    @property
    def opens_its_line(self) -> bool:
        return self.pieces[0].start == 0


def last_version(lines: list[Line], request: Request) -> list[Line]:
    """The lines after the last correction, without any second thought that no version follows."""
    passages = 0
    for index in reversed(range(len(lines))[:_MAX_LINES]):
        pieces = _pieces(lines[index])
        for piece_index in reversed(range(len(pieces))):
            if index >= len(lines) or not _retracts(pieces[piece_index], lines[index]):
                continue
            passages += 1
            if passages > _MAX_PASSAGES:
                return lines
            passage = _passage_around(pieces, piece_index, lines, index, request)
            if _withdraws(passage, request):
                return passage.after
            if _is_a_closing_remark(passage, request):
                lines = passage.before  # which may leave `index` beyond the last line
                break
    return lines


def _pieces(line: Line) -> list[_Piece]:
    """Split a line into pieces. To save time, a line with no sign of a correction gives none."""
    pieces = []
    is_set_off = line.is_heading or line.is_emphasised
    if not (is_set_off or _MAY_RETRACT.search(line.text.lower())):
        return []
    for start, end in line.sentences():
        breaks = [found.end() for found in _PIECE_BREAK.finditer(line.text, start, end)]
        for first, last in pairwise([start, *breaks, end]):
            text = line.text[first:last].strip().lower()
            is_label = (is_set_off or text.endswith(":")) and _VERSION_LABEL.fullmatch(text[:150])
            pieces.append(_Piece(first, last, text, bool(is_label)))
    return pieces


def _retracts(piece: _Piece, line: Line) -> bool:
    """Whether a piece opens like a correction ("Wait", "Revised:"), and is not a character's."""
    text = piece.text
    has_the_opening = _OPENS_WITH_A_SECOND_THOUGHT.match(text) or _OPENS_WITH_A_REDO.match(text)
    if not (piece.is_label or has_the_opening) or len(text) > _MAX_PIECE_LENGTH:
        return False
    is_speech = text.startswith('"') or line.text.count('"', 0, piece.start) % 2 == 1
    # In a script, as in "Tom: Wait!", the name and colon take under 30 characters.
    follows_a_speaker = line.text.endswith(": ", 0, piece.start) and piece.start < 30
    is_narrated = _ABOUT_A_CHARACTER.search(_QUOTATION.sub("", text))
    return not (is_speech or follows_a_speaker or is_narrated)


def _passage_around(
    pieces: list[_Piece], piece_index: int, lines: list[Line], line_index: int, request: Request
) -> _Passage:
    """The passage made of one piece that opens a correction, and the talk beside it in its line."""
    line = lines[line_index]

    def is_talk(piece: _Piece) -> bool:
        return _retracts(piece, line) or speaks_of_the_rules(piece.text, request)

    start, end = piece_index, piece_index + 1
    while start > max(0, piece_index - _MAX_PIECES) and is_talk(pieces[start - 1]):
        start -= 1
    has_its_own_line = start == 0 and len(pieces) <= _MAX_PIECES and line_index + 1 < len(lines)
    for piece in pieces[end : piece_index + _MAX_PIECES]:
        if pieces[end - 1].text.endswith(":"):  # the new version is likely to start here
            goes_on = has_its_own_line and talk_in(piece.text, request).evidence > 1
        else:
            goes_on = has_its_own_line or piece.text.endswith(":")
        if not (goes_on or is_talk(piece)):
            break
        end += 1
    before = [*lines[:line_index], line.part(0, pieces[start].start)]
    after = [line.part(pieces[end - 1].end), *lines[line_index + 1 :]]
    return _Passage(pieces[start:end], _without_blanks(before), _without_blanks(after))


def _withdraws(passage: _Passage, request: Request) -> bool:
    """Whether a passage replaces the text before it with the text after it."""
    pieces, before, after = passage
    label = _VERSION_LABEL.fullmatch(pieces[-1].text) if pieces[-1].is_label else None
    says_revised = bool(label and label["revised"])
    if not after or not before:
        return bool(after) and says_revised  # "Revised story:" on the first line
    if label and len(pieces) == 1 and _ASKS_TO_REVISE.search(request.prompt):
        return False  # the revision is of the user's text
    redoes = any(piece.is_label or _REDO.search(piece.text) for piece in pieces)
    only_checks = _ANNOUNCES_A_CHECK.search(pieces[-1].text) and not redoes
    if only_checks or not _is_followed_by_an_attempt(passage, request):
        return False
    if request.one_sentence:
        return True
    resembles = _resemble(before, after)
    ends_with_a_colon = passage.text.endswith(":")
    is_about_the_rules = says_revised or speaks_of_the_rules(passage.text, request)
    if not passage.opens_its_line:
        return resembles and (is_about_the_rules or ends_with_a_colon)
    if not (ends_with_a_colon or label or is_finished(passage.text)):
        return False  # a line of verse
    if _is_in_the_first_person(before) and not is_about_the_rules:  # it may be the narrator's
        return resembles and bool(ends_with_a_colon or label)
    has_a_second_thought = any(_OPENS_WITH_A_SECOND_THOUGHT.match(piece.text) for piece in pieces)
    leads_on = redoes or ends_with_a_colon
    return count_true(has_a_second_thought, leads_on, is_about_the_rules, resembles) >= 2


def _is_followed_by_an_attempt(passage: _Passage, request: Request) -> bool:
    """Whether a whole new answer follows, and not just talk or one new sentence for a story."""
    before, after = passage.before, passage.after
    while len(after) > 1 and after[0].text.endswith(":"):  # skip further lead-ins
        after = after[1:]
    if talk_in(after[0].first_sentence, request).evidence > 1:
        return False
    if request.one_sentence:
        return share_used(after[0].text, request) > 0.5 or _resemble(before, after)
    if not is_finished(after[-1].text) and not after[-1].is_item:  # the token limit cut it off
        return True
    story = [line for line in after if not speaks_of_the_rules(line.first_sentence, request)]
    is_one_new_sentence = _count_sentences(story) == 1 and _count_sentences(before) > 2
    if is_one_new_sentence and _NAMES_A_SENTENCE.search(passage.text):
        return False
    return _resemble(before, after) or len(_words(after)) >= 0.4 * len(_words(before))


def _is_a_closing_remark(passage: _Passage, request: Request) -> bool:
    """Whether a passage only remarks on the rules, so that the answer ends before it."""
    if not passage.before or not speaks_of_the_rules(passage.text, request):
        return False
    is_last = not passage.after
    if _is_in_the_first_person(passage.before) and not request.one_sentence:  # it may be a narrator
        return passage.opens_its_line and is_last
    return passage.opens_its_line or is_last


def _is_in_the_first_person(lines: list[Line]) -> bool:
    """Whether a text says "I" outside speech. Its first line is skipped, as it may be a lead-in."""
    story = " ".join(line.text for line in lines[1:] or lines)
    return _FIRST_PERSON.search(_QUOTATION.sub("", story)) is not None


def _resemble(before: list[Line], after: list[Line]) -> bool:
    """Whether two texts share 40% of the shorter one's bigrams, and 10% of the longer one's."""
    shorter, longer = sorted((set(pairwise(_words(part))) for part in (before, after)), key=len)
    shared = len(shorter & longer)
    return shared > 1 and shared >= 0.4 * len(shorter) and shared >= 0.1 * len(longer)


def _count_sentences(lines: list[Line]) -> int:
    return sum(len(line.sentences()) for line in lines)


def _words(lines: list[Line]) -> list[str]:
    return atoms(" ".join(line.text for line in lines))


def _without_blanks(lines: list[Line]) -> list[Line]:
    return [line for line in lines if atoms(line.text[:100])]
