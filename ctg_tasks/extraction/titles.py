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
# Such as "Chapter 2:" or "[Chorus]".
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
_END_MARKER = any_of(
    rf"(?:the )?end(?: of {_PART}(?:, {_PART})?(?:(?:(?<=\d):|: | [-–—] )[^.!?]{{1,40}})?)?",
    rf"fin(?:is)?|end {_PART}|end of (?:day|season) {_NUMBER}",
    rf"(?:to be )?continued in (?:the next \w+|{_PART})|to be (?:continued|concluded)",
    rf"(?:here|thus) ends {_PART}|(?!the ){_PART} (?:ends(?: here)?|end|complete)",
)
_THE_END = re.compile(rf'[^\w"]*{_END_MARKER}[\W_]*$|[(\[]end of [\w ]+\.?[)\]]$', re.I)
_TIME_HEADING = re.compile(rf"(?:day|night|week|year|book) {_NUMBER}:?", re.I)
# What a story says before it shows a sign, a note or a screen.
_SHOWS_WORDS = re.compile(
    r"[:,—]$|\b(?:reads?|said|says|wr[io]te|written|typed|printed|painted|carved|scrawled|spelled"
    r"|flashed|blinked|displayed|(?:sign|note|screen|message|word|letter|headline|banner|label"
    r"|plaque|poster|card|inscription)s?)\b[^.!?]*[.!?]*$"
)
_BRACKETED = r"<<[^<>]{1,200}>>?(?::.{0,100}[^.!?]$)? ?"
# A title, or "The End", that shares its line with the text.
_TITLE_BEFORE_TEXT = re.compile(
    rf"^{_BRACKETED}|^Title: [^.!?]{{4,80}}[a-z]{{3}}[.!?]\"? (?=.{{8,}}[.!?]\"?(?: |$))"
)
_END_AFTER_TEXT = re.compile(
    r"(?<=[.!?\"] )(?:(?:The [Ee]nd|THE END)[.!]{0,2}"
    rf"|(?:[(\[]|[-–—~] ?|(?=To [Bb]e|End of [A-Z]|END OF))(?i:{_END_MARKER})[.!)\] ~–—-]{{0,4}})$"
)
_SMALL_WORDS = word_set(
    """a an the and or but nor of in on at to for from by with as into vs & is up off out over
    under through about between without within among across after before beyond upon de la are"""
)
_PUNCTUATION = " !\"#'()*,-.:;<>?[]_~–—"
_MAX_TITLE_WORDS = 14
_MAX_END_MARKER_LENGTH = 80


def without_titles(lines: list[Line], request: Request) -> list[Line]:
    body: list[Line] = []
    headings = _inner_headings(lines)
    after_title = False
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], None], strict=True)):
        if index in headings or is_title(line, following, at_top=not body):
            after_title = True
            continue
        if division := _DIVISION.match(line.text):
            line = line.part(division.end())
        title = _TITLE_BEFORE_TEXT.match(line.text)
        ending = _END_AFTER_TEXT.search(line.text, max(0, len(line.text) - _MAX_END_MARKER_LENGTH))
        line = line.without(found.span() for found in (title, ending) if found)
        line.opens_paragraph |= after_title
        after_title = False
        if has_word(line.text):
            body.append(line)
    first = lines[0]
    first_is_kept = body and body[0].origins[0] <= first.origins[-1]  # by their offsets
    if first_is_kept or not request.one_sentence or _TITLE_LABEL.match(first.text):
        return body
    # What was taken for a title may be the one sentence that was asked for.
    is_the_answer = not body if first.is_heading else is_attempt(first, request)
    return [first] if is_the_answer else body


def is_attempt(line: Line, request: Request) -> bool:
    """Whether a line that looks like a title uses enough keywords to be the sentence asked for."""
    if not request.one_sentence:
        return False
    if line.is_heading or line.is_emphasised or _in_title_case(line.text[:400]):
        return len(request.keywords) > 2 and share_used(line.text, request) == 1
    return share_used(line.text, request) > 0.5


def is_the_end(text: str) -> bool:
    return len(text) < _MAX_END_MARKER_LENGTH and _THE_END.match(text) is not None


def is_title(line: Line, following: Line | None, at_top: bool) -> bool:
    """Whether a line names the text, or a part of it. `at_top` says that no text is above it."""
    text = line.text
    # Further down, "Subject:" or "Headline:" is something that a character reads.
    is_labelled = _TITLE_LABEL.match(text) and (at_top or "title" in text[:12].lower())
    if is_the_end(text) or re.fullmatch(_BRACKETED, text) or is_labelled:
        return text.startswith("<") or not _TITLE_BEFORE_TEXT.match(text)  # unless text follows it
    is_short = text.count(" ") < _MAX_TITLE_WORDS
    is_statement = text.rstrip("\"'").endswith(".") and not text.endswith("..")
    if line.is_heading or (at_top and line.is_emphasised and is_statement and " " in text):
        may_be_title = is_short and following is not None and _in_title_case(text[:400])
        return may_be_title or not is_statement
    if division := _DIVISION.match(text):
        return division.end() == len(text) or (is_short and not is_statement)  # "Part 2: Home"
    if not at_top or following is None or is_statement or line.is_item or text[-1] in ",;":
        return False
    is_in_a_script = SPEAKER.match(text) and SPEAKER.match(following.text)
    return not is_in_a_script and _is_an_unmarked_title(line, following, is_short)


def _is_an_unmarked_title(line: Line, following: Line, is_short: bool) -> bool:
    """Whether a first line is a title by its emphasis, its capitals or the gap below it."""
    text, is_title_case = line.text, _in_title_case(line.text[:400])
    is_banner = line.is_emphasised and following.opens_paragraph and len(text) < 160
    if is_finished(text.rstrip('"')):  # "Who Took the Cake?", but not a shout or a line of speech
        min_spaces = 1 if line.is_emphasised else 2
        is_phrase = text.count(" ") >= min_spaces and text[0] != '"'
        return is_phrase and (is_banner or (is_short and is_title_case and not text.isupper()))
    if not is_short or line.is_emphasised:
        return is_banner or is_short
    if is_title_case and not continues(line, following):
        return True
    stands_apart = line.opens_paragraph and following.opens_paragraph
    is_unpunctuated = text.rstrip('"')[-1:].isalnum() and ". " not in text
    return stands_apart and is_unpunctuated and is_finished(following.text)


def _inner_headings(lines: list[Line]) -> set[int]:
    """The indices of the lines inside a text that are headings, though no markup says so.

    A sign, an alert or a thought stands apart in the same way, so it takes a title's capitals
    and one more reason: a colon, a rule above, a title's article, or others of its kind.
    """
    inner = range(1, len(lines) - 1)
    candidates = {index for index in inner if _looks_like_a_heading(*lines[index - 1 : index + 2])}
    has_a_title = not is_finished(lines[0].text)
    if len(candidates) >= (2 if has_a_title else 3):  # three of a kind, counting the title
        return candidates

    def is_a_heading_alone(line: Line) -> bool:
        has_an_article = line.is_emphasised and line.text.startswith(("The ", "A "))
        is_set_off = line.follows_rule or line.text.endswith(":")
        return has_an_article or is_set_off or _TIME_HEADING.fullmatch(line.text) is not None

    return {index for index in candidates if is_a_heading_alone(lines[index])}


def _looks_like_a_heading(previous: Line, line: Line, following: Line) -> bool:
    """Whether a short line stands apart in title case, and is not a sign that the story shows."""
    text = line.text
    if text.count(" ") >= _MAX_TITLE_WORDS or is_finished(text) or line.is_item or line.is_heading:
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
    is_title_case = _in_title_case(text) and not text.isupper() and ": " not in text
    return is_set_off and is_title_case and not is_shown


def _in_title_case(text: str) -> bool:
    """Whether all but the small words have capitals: "The Cat in the Hat"."""
    words = [word for run in text.split() if (word := run.strip(_PUNCTUATION))]
    return any(word[0].isupper() for word in words[:2]) and all(
        not word[0].islower() or word in _SMALL_WORDS for word in words
    )
