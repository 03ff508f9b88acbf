"""Titles, headings and "The End"."""

import re

from ctg_tasks.extraction.lines import Line, Request, continues
from ctg_tasks.extraction.mentions import share_used
from ctg_tasks.text.patterns import CARDINAL, any_of, word_set
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import SPEAKER, is_finished

_TITLE_LABEL = re.compile(
    r"(?:story |book )?(?:(?:sub-?)?(?:title|heading|headline)|subject|genre|author) ?:", re.I
)
_DIVISION = re.compile(
    r"[(\[]?"
    + any_of(
        r"(?:chapter|part|section|scene|act|episode|paragraph|page|verse|stanza) "
        rf"(?:{CARDINAL}|[ivx]{{1,5}}|[a-e])",
        r"prologue|epilogue|(?<=\[)\w+ part \d+",
        r"(?:intro|outro|verse|(?:pre-)?chorus|bridge)(?=[:)\]]{1,2}$)",
    )
    + r"(?:\W{0,2}$|(?::|\.| ?[-–—]) +)",
    re.I,
)
_THE_END = re.compile(
    r"\W*(?:the end|end of (?:the )?(?:story|ad|tale|text)|fin|end|to be continued)[\W_]*$",
    re.I,
)
_THE_END_AFTER_TEXT = re.compile(r"(?<=[.!?\"] )[(\[]?(?:The [Ee]nd|THE END)[.!)\]]{0,2}$")
_BRACKETED_TITLE = re.compile(r"<<[^<>]{1,200}>>?(?::.{0,100}[^.!?]$)? ?")
_TITLE_BEFORE_TEXT = re.compile(r"Title: [^.!?]{4,80}[a-z]{3}[.!?]\"? (?=.{8,}[.!?]\"?(?: |$))")
_SMALL_WORDS = word_set(
    """a an the and or but nor of in on at to for from by with as into vs & is up off out over
    under through about between without within among across after before beyond upon de la"""
)
_EDGE = " !\"#'()*,-.:;<>?[]_~–—"
_MAX_WORDS = 14


def without_titles(lines: list[Line], request: Request) -> list[Line]:
    """The lines that are body text."""
    body, first = _body(lines), lines[0]
    is_kept = body and body[0].origins[0] <= first.origins[-1]
    if is_kept or not request.one_sentence or _TITLE_LABEL.match(first.text):
        return body
    # Where one sentence is asked for, what looks like a title may be that sentence.
    uses_all = len(request.keywords) > 2 and share_used(first.text, request) == 1
    return [first] if (not body if first.is_heading else uses_all) else body


def _body(lines: list[Line]) -> list[Line]:
    kept: list[Line] = []
    after_title = False
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if is_title(line, following, at_top=not kept):
            after_title = True
            continue
        for pattern in (_DIVISION, _BRACKETED_TITLE, _TITLE_BEFORE_TEXT):
            if prefix := pattern.match(line.text):
                line = line.part(prefix.end())
        if ending := _THE_END_AFTER_TEXT.search(line.text, max(0, len(line.text) - 12)):
            line = line.part(0, ending.start())
        line.opens_paragraph |= after_title
        after_title = False
        if has_word(line.text):
            kept.append(line)
    return kept


def is_the_end(text: str) -> bool:
    """Whether a line only says that the story is over."""
    return len(text) < 40 and _THE_END.match(text) is not None


def is_title(line: Line, following: Line | None, *, at_top: bool) -> bool:
    """Whether a line names the text, or a part of it, rather than belonging to it."""
    text = line.text
    if is_the_end(text) or _BRACKETED_TITLE.fullmatch(text):
        return True
    if _TITLE_LABEL.match(text):
        return not _TITLE_BEFORE_TEXT.match(text)
    is_short = text.count(" ") < _MAX_WORDS
    is_statement = text.rstrip("\"'").endswith(".") and not text.endswith("..")
    if line.is_heading or (at_top and line.is_emphasised and is_statement and " " in text):
        return not is_statement or (is_short and following is not None and _in_title_case(text))
    if division := _DIVISION.match(text):
        is_text = is_statement or not (is_short or _in_title_case(text))
        return not is_text or division.end() == len(text)
    is_banner = line.is_emphasised and text.count(" ") < 2 * _MAX_WORDS
    if at_top and is_banner and following and following.opens_paragraph:
        is_speech = is_finished(text.rstrip('"')) and (text[0] == '"' or " " not in text)
        return not (is_statement or is_speech or text[-1] == ",")
    if following is None or not is_short or is_statement or line.is_item or text[-1] in ",;":
        return False
    return _looks_like_a_title(line, following, at_top)


def _looks_like_a_title(line: Line, following: Line, at_top: bool) -> bool:
    """For a short line that nothing marks as a title, its capitals and its place decide."""
    text = line.text
    if SPEAKER.match(text) and SPEAKER.match(following.text):
        return False
    if is_finished(text.rstrip('"')):
        # "Who Took the Cake?", but not a shout or a line of speech.
        is_phrase = text.count(" ") > (0 if line.is_emphasised else 1) and not text.isupper()
        return at_top and is_phrase and text[0] != '"' and _in_title_case(text)
    if line.is_emphasised:
        return at_top or (text[0] not in '"(' and (text[0] != "[" or _in_title_case(text)))
    if continues(line, following):
        return False
    stands_apart = line.opens_paragraph and is_finished(following.text)
    if _in_title_case(text):
        is_speech = text[0] in '"([' or ": " in text
        return at_top or (stands_apart and not is_speech)
    is_bare = text.rstrip('"')[-1:].isalnum() and ". " not in text
    return at_top and stands_apart and following.opens_paragraph and is_bare


def _in_title_case(text: str) -> bool:
    words = [word for run in text.split() if (word := run.strip(_EDGE))]
    return any(word[0].isupper() for word in words[:2]) and all(
        not word[0].islower() or word in _SMALL_WORDS for word in words
    )
