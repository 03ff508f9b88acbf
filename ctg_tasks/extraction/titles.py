"""Titles, headings and "The End"."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.mentions import share_used
from ctg_tasks.extraction.talk import WORK
from ctg_tasks.text.endings import SPEAKER, is_finished
from ctg_tasks.text.patterns import CARDINAL, ORDINAL, any_of, word_set
from ctg_tasks.text.words import has_word

_TITLE_LABEL = re.compile(
    r"(?:story )?(?:(?:sub-?)?(?:title|headline)|subject|genre|author) ?:", re.I
)
_DIVISION = re.compile(
    r"[(\[]?(?:(?:chapter|(?:(?<=\[)\w+ )?part|section|scene|act|episode|paragraph|verse|stanza) "
    rf"(?:{CARDINAL}|[ivx]{{1,5}}|[a-e])|prologue|epilogue"
    r"|(?:intro|outro|verse|(?:pre-)?chorus|bridge)(?=[:)\]]{1,2}$))"
    r"(?:\W{0,2}$|(?:[:.]| ?[-–—]) +)",
    re.I,
)
_NUMBER = rf"(?:{CARDINAL}|[ivx]{{1,5}}|[a-z]{{3,6}}(?:teen|ty(?:-\w+)?)|eleven|twelve)\b"
_PART = (
    rf"(?:(?:the|this|our) )?(?:(?:{ORDINAL}|short) )?(?:{WORK}|chapter|part|section|scene|act"
    r"|episode|book|volume|prologue|epilogue|excerpt|text|script|play|song|ad|advertisement)"
    rf"(?: {_NUMBER})?"
)
# "End of the road" is no marker: it must be the text that ends.
_MARKER = any_of(
    rf"(?:the )?end(?: of {_PART}(?:, {_PART})?(?:(?:(?<=\d):|: | [-–—] )[^.!?]{{1,40}})?)?",
    rf"fin(?:is)?|end {_PART}|end of (?:day|season) {_NUMBER}",
    rf"(?:to be )?continued in (?:the next \w+|{_PART})|to be (?:continued|concluded)",
    rf"(?:here|thus) ends {_PART}|(?!the ){_PART} (?:ends(?: here)?|end|complete)",
)
_THE_END = re.compile(rf'[^\w"]*{_MARKER}[\W_]*$|[(\[]end of [\w ]+\.?[)\]]$', re.I)
_TIME_HEADING = re.compile(rf"(?:day|night|week|year|book) {_NUMBER}:?", re.I)
# What a story says before it shows a sign, a note or a screen.
_SHOWS_WORDS = re.compile(
    r"[:,—]$|\b(?:reads?|said|says|wr[io]te|written|typed|printed|painted|carved|scrawled|spelled"
    r"|flashed|blinked|displayed|(?:sign|note|screen|message|word|letter|headline|banner|label"
    r"|plaque|poster|card|inscription)s?)\b[^.!?]*[.!?]*$"
)
_BRACKETED = r"<<[^<>]{1,200}>>?(?::.{0,100}[^.!?]$)? ?"
# A title, or "The End", that shares its line with the text.
_BEFORE_TEXT = re.compile(
    rf"^{_BRACKETED}|^Title: [^.!?]{{4,80}}[a-z]{{3}}[.!?]\"? (?=.{{8,}}[.!?]\"?(?: |$))"
)
_AFTER_TEXT = re.compile(
    r"(?<=[.!?\"] )(?:(?:The [Ee]nd|THE END)[.!]{0,2}"
    rf"|(?:[(\[]|[-–—~] ?|(?=To [Bb]e|End of [A-Z]|END OF))(?i:{_MARKER})[.!)\] ~–—-]{{0,4}})$"
)
_SMALL_WORDS = word_set(
    """a an the and or but nor of in on at to for from by with as into vs & is up off out over
    under through about between without within among across after before beyond upon de la are"""
)
_EDGE = " !\"#'()*,-.:;<>?[]_~–—"
_MAX_WORDS = 14
_LONGEST_MARKER = 80


def without_titles(lines: list[Line], request: Request) -> list[Line]:
    """The lines that are body text."""
    body: list[Line] = []
    after_title, first = False, lines[0]
    headings = _inner_headings(lines)
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], None], strict=True)):
        if is_dropped := index in headings or is_title(line, following, at_top=not body):
            line = line.part(0, 0)
        elif division := _DIVISION.match(line.text):
            line = line.part(division.end())
        ending = _AFTER_TEXT.search(line.text, max(0, len(line.text) - _LONGEST_MARKER))
        line = line.without(
            found.span() for found in (_BEFORE_TEXT.match(line.text), ending) if found
        )
        line.opens_paragraph |= after_title
        after_title = is_dropped
        body += [line] * has_word(line.text)
    is_kept = body and body[0].origins[0] <= first.origins[-1]
    if is_kept or not request.one_sentence or _TITLE_LABEL.match(first.text):
        return body
    return [first] if (not body if first.is_heading else is_attempt(first, request)) else body


def is_attempt(line: Line, request: Request) -> bool:
    """Where one sentence is asked for, what looks like a title may be that sentence."""
    used = share_used(line.text, request) if request.one_sentence else 0
    is_marked = line.is_heading or line.is_emphasised or _in_title_case(line.text[:400])
    return len(request.keywords) > 2 and used == 1 if is_marked else used > 0.5


def is_the_end(text: str) -> bool:
    """Whether a line only says that the story is over."""
    return len(text) < _LONGEST_MARKER and _THE_END.match(text) is not None


def is_title(line: Line, following: Line | None, at_top: bool) -> bool:
    """Whether a line names the text, or a part of it, rather than belonging to it."""
    text = line.text
    # Further down, "Subject:" or "Headline:" is something that a character reads.
    is_labelled = _TITLE_LABEL.match(text) and (at_top or "title" in text[:12].lower())
    if is_the_end(text) or re.fullmatch(_BRACKETED, text) or is_labelled:
        return text.startswith("<") or not _BEFORE_TEXT.match(text)
    is_short, is_named = text.count(" ") < _MAX_WORDS, _in_title_case(text[:400])
    is_statement = text.rstrip("\"'").endswith(".") and not text.endswith("..")
    if line.is_heading or (at_top and line.is_emphasised and is_statement and " " in text):
        return not is_statement or (is_short and following is not None and is_named)
    if division := _DIVISION.match(text):
        return division.end() == len(text) or (not is_statement and (is_short or is_named))
    if not at_top or following is None or is_statement or line.is_item or text[-1] in ",;":
        return False
    if SPEAKER.match(text) and SPEAKER.match(following.text):
        return False
    is_banner = line.is_emphasised and following.opens_paragraph and len(text) < 160
    if is_finished(text.rstrip('"')):  # "Who Took the Cake?", but not a shout or a line of speech
        is_phrase = text.count(" ") > (not line.is_emphasised) and text[0] != '"'
        return is_phrase and (is_banner or (is_short and is_named and not text.isupper()))
    if not is_short or line.is_emphasised:
        return is_banner or is_short
    if is_named and not continues(line, following):
        return True
    stands_apart = line.opens_paragraph and following.opens_paragraph
    is_bare = text.rstrip('"')[-1:].isalnum() and ". " not in text
    return stands_apart and is_finished(following.text) and is_bare


def _inner_headings(lines: list[Line]) -> set[int]:
    """Which lines inside a text are headings though nothing marks them so.

    A sign, an alert or a thought stands apart in the same way, so it takes a title's capitals
    and one more reason: a colon, a rule above, a title's article, or others of its kind.
    """
    named = [at for at in range(1, len(lines) - 1) if _names_a_part(*lines[at - 1 : at + 2])]
    is_a_series = len(named) + (not is_finished(lines[0].text)) > 2
    return {
        at
        for at in named
        if is_a_series
        or lines[at].follows_rule
        or lines[at].text.endswith(":")
        or (lines[at].is_emphasised and lines[at].text.startswith(("The ", "A ")))
        or _TIME_HEADING.fullmatch(lines[at].text)
    }


def _names_a_part(previous: Line, line: Line, following: Line) -> bool:
    text = line.text
    if text.count(" ") >= _MAX_WORDS or is_finished(text) or line.is_item or line.is_heading:
        return False
    if _TIME_HEADING.fullmatch(text):
        return True
    if text[0] in '"(' or text[-1] in ",;" or continues(line, following):
        return False
    if line.is_emphasised and text.endswith(":"):
        return _in_title_case(text) or not _SHOWS_WORDS.search(text[:-1])
    stands_apart = line.opens_paragraph and is_finished(following.text)
    is_set_off = line.is_emphasised or (stands_apart and text[0] != "[")
    is_shown = not line.follows_rule and _SHOWS_WORDS.search(previous.text[-80:])
    is_named = _in_title_case(text) and not text.isupper() and ": " not in text
    return is_set_off and is_named and not is_shown


def _in_title_case(text: str) -> bool:
    words = [word for run in text.split() if (word := run.strip(_EDGE))]
    return any(word[0].isupper() for word in words[:2]) and all(
        not word[0].islower() or word in _SMALL_WORDS for word in words
    )
