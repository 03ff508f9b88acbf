"""A model that corrects itself: "Wait, that has 28 words. Revised:". Its last version stands."""

import re
from itertools import pairwise
from typing import NamedTuple

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms
from ctg_tasks.extraction.talk import ANNOUNCES_A_CHECK, WORK, speaks_of_the_rules, talk_in
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.patterns import any_of

_MENDED = "(?:revised|corrected|fixed|updated|reworked|rewritten|adjusted|amended)"
_VERSION = r"(?:[\w-]+ ){0,2}(?:version|story|sentence|answer|response|attempt|draft|text)\b"
_NEW_VERSION = re.compile(rf"\b{_MENDED} {_VERSION}")
_REDOES = re.compile(
    any_of(
        r"\b(?:let me|let's|i'll|i will|i need to|i should|i must) (?:\w+ ){0,2}?(?:fix|correct"
        r"|revise|redo|re-?write|rework|reword|rephrase|restructure|reorder|adjust|shorten|trim"
        r"|try (?:\w+ )?again|start (?:over|again))\b",
        rf"\b(?:trying|try(?=\W+again:)) again|^\W*(?:{_MENDED}|revis(?:ion|ing)|rewrit(?:e|ing)"
        r"|final|correct(?:ion|ing)|fixing|take (?:two|2)|redo)(?: \w+| \([^()]*\))?\W*$",
        rf"\b(?:final|full|complete|correct) {_VERSION}\W*(?::|$)",
        r"\bone more (?:attempt|try):|^\W*(?:rewriting|revising|rewording|fixing|correcting) ",
        _NEW_VERSION.pattern,
    )
)
_RETRACTS = re.compile(
    r"^\W*(?:(?:oh|ah|but|no|um|okay)\W+)?(?:wait|hmm+|(?:wh)?oops|actually|hold on|hang on|sorry"
    r"|(?:my )?apologies|my (?:mistake|bad)|correction|edit:|scratch that|on second thought"
    r"|i apologi[sz]e|i (?:just )?(?:reali[sz]ed?|noticed?|miscounted|made a mistake))(?!\w)"
)
_MAY_RETRACT = re.compile(
    r"wait|hmm|oops|actually|h[oa]\w\w on|sorry|one more|apolog|mistake|my bad|edit:|scratch"
    r"|thought"
    r"|reali[sz]|notice|miscount|let me|let's|i'll|i will|i need|i should|i must|again|revis|redo"
    r"|correct|fix|update|rew[or]|adjust|amend|take |final|full|complete"
)
_ASKS_TO_REVISE = re.compile(
    r"(?<![\"“])\b(?:revise|rewrite|improve|edit|correct|critique|proofread)\b", re.I
)
_NAMES_THE_WORK = re.compile(rf"\b(?:{WORK}|words?|count)\b")
_OF_A_CHARACTER = re.compile(
    r"\b(?:he|she|him|his|her|said|whispered|thought(?<!second thought))\b"
)
_QUOTATION = re.compile(r'"[^"]*"')
_BREAK = re.compile(r": |(?:[—–]|\.\.\.) ?(?=(?:no,? )?(?:wait|actually|oops|sorry))")
_LONGEST_PIECE, _MOST_PIECES, _MOST_LINES = 250, 6, 200


class _Piece(NamedTuple):
    """A sentence, or its part on one side of a colon or a dash. `text` is in lower case."""

    line: int
    start: int
    end: int
    text: str


def last_version(lines: list[Line], request: Request) -> list[Line]:
    """The lines after the last correction, or those before it if no version follows."""
    for number in reversed(range(len(lines))[:_MOST_LINES]):
        if not _MAY_RETRACT.search(lines[number].text.lower()):
            continue
        pieces = _pieces(lines, number)
        starts = [at for at, piece in enumerate(pieces) if _retracts(piece, lines[number])]
        for at in reversed(starts[-_MOST_PIECES:]):
            if (version := _version_at(pieces, at, lines, request)) is not None:
                return version
    return lines


def _pieces(lines: list[Line], number: int) -> list[_Piece]:
    text, pieces = lines[number].text, list[_Piece]()
    for start, end in lines[number].sentences():
        cuts = [start, *(found.end() for found in _BREAK.finditer(text, start, end)), end]
        pieces += (_Piece(number, a, b, text[a:b].strip().lower()) for a, b in pairwise(cuts))
    return pieces


def _retracts(piece: _Piece, line: Line) -> bool:
    text = piece.text
    if len(text) > _LONGEST_PIECE or not (_RETRACTS.match(text) or _REDOES.search(text)):
        return False
    is_speech = text.startswith('"') or line.text.count('"', 0, piece.start) % 2 == 1
    follows_a_speaker = line.text.endswith(": ", 0, piece.start) and piece.start < 30
    return not (is_speech or follows_a_speaker or _OF_A_CHARACTER.search(_QUOTATION.sub("", text)))


def _version_at(
    pieces: list[_Piece], at: int, lines: list[Line], request: Request
) -> list[Line] | None:
    """The answer, if the passage around this piece is a correction. A narrator may say "Wait" or
    "Let me try again" too, but speaks of no rule, and does not tell the same text twice."""
    passage = _passage(pieces, at, lines, request)
    first, last = passage[0], passage[-1]
    line, said = lines[first.line], " ".join(piece.text for piece in passage)
    before = _without_blanks([*lines[: first.line], line.part(0, first.start)])
    after = _without_blanks([line.part(last.end), *lines[last.line + 1 :]])
    redoes = any(_REDOES.search(piece.text) for piece in passage)
    if ANNOUNCES_A_CHECK.search(last.text) and not redoes:
        return None
    is_set_off = said.endswith(":") or line.is_heading or line.is_emphasised
    is_a_label = is_set_off and _NEW_VERSION.search(last.text) is not None
    if is_a_label and len(passage) == 1 and _ASKS_TO_REVISE.search(request.prompt):
        return None  # the revision is of the user's text
    is_about_the_rules = is_a_label or speaks_of_the_rules(said, request)
    hands_over = is_set_off or redoes
    if not after:
        return before if before and is_about_the_rules else None
    if _resemble(before, after):
        is_a_correction = hands_over or is_about_the_rules or bool(_NAMES_THE_WORK.search(said))
    else:
        is_a_correction = hands_over and (
            is_about_the_rules or (request.one_sentence and bool(before))
        )
    if not is_a_correction:
        return None
    return before if _mends_one_sentence(last, before, after, request) else after


def _passage(pieces: list[_Piece], at: int, lines: list[Line], request: Request) -> list[_Piece]:
    """The piece, with the talk on either side of it in its line."""

    def is_talk(piece: _Piece) -> bool:
        is_own = _retracts(piece, lines[piece.line])
        return is_own or speaks_of_the_rules(piece.text, request)

    start, end = at, at + 1
    while start > max(0, at - _MOST_PIECES) and is_talk(pieces[start - 1]):
        start -= 1
    has_its_own_line = start == 0 and len(pieces) <= _MOST_PIECES
    is_above_more = has_its_own_line and pieces[at].line + 1 < len(lines)
    for piece in pieces[at + 1 : at + _MOST_PIECES]:
        has_handed_over = pieces[end - 1].text.endswith(":")
        goes_on = is_above_more or piece.text.endswith(":") or talk_in(piece.text, request).is_small
        if not (is_talk(piece) or (goes_on and not has_handed_over)):
            break
        end += 1
    return pieces[start:end]


def _resemble(before: list[Line], after: list[Line]) -> bool:
    """Whether two texts share most of the shorter one's pairs of words, and some of the other's."""
    shorter, longer = sorted((set(pairwise(_words(part))) for part in (before, after)), key=len)
    shared = len(shorter & longer)
    return shared > 1 and shared >= 0.4 * len(shorter) and shared >= 0.1 * len(longer)


def _mends_one_sentence(
    last: _Piece, before: list[Line], after: list[Line], asked: Request
) -> bool:
    """A new sentence for a story is a remark on it, and no new story."""
    is_one_sentence = len(after) == len(after[0].sentences()) == 1 and is_finished(after[0].text)
    is_a_story = not asked.one_sentence and sum(len(line.sentences()) for line in before) > 2
    return is_a_story and is_one_sentence and re.search(r"\bsentence\b", last.text) is not None


def _words(lines: list[Line]) -> list[str]:
    return atoms(" ".join(line.text for line in lines))


def _without_blanks(lines: list[Line]) -> list[Line]:
    return [line for line in lines if atoms(line.text[:100])]
