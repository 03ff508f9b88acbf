"""Titles, headings and "The End"."""

import re

from ctg_tasks.text.lines import Line, continues, is_finished
from ctg_tasks.text.sentence_cues import word_set

_TITLE_LABEL = re.compile(
    r"(?:story |book )?(?:title|subtitle|subject|heading|headline|genre|author) ?:", re.I
)
_DIVISION = re.compile(
    r"\W?(?:(?:chapter|part|section|scene|act|episode|paragraph|page) "
    r"(?:\d{1,3}|[ivx]{1,5}|one|two|three|four|five|six|seven|eight|nine|ten|[a-e])"
    r"|prologue|epilogue)(?:\W{0,2}$|(?::|\.| ?[-–—]) +)",
    re.I,
)
_THE_END = re.compile(r"(?:the end|end of (?:the )?story|fin|end|to be continued)", re.I)
_THE_END_AFTER_TEXT = re.compile(r"(?<=[.!?\"] )[(\[]?(?:The [Ee]nd|THE END)[.!)\]]{0,2}$")
_BRACKETED_TITLE = re.compile(r"<<[^<>]+>>")
_SMALL_WORDS = word_set("a an the and or but nor of in on at to for from by with as into vs &")
_EDGE = " !\"#'()*,-.:;<>?[]_~–—"
_MAX_WORDS = 14


def without_titles(lines: list[Line], *, keep_last_resort: bool) -> list[Line]:
    """The lines that are body text. With `keep_last_resort`, a lone heading may be the answer."""
    kept: list[Line] = []
    opens_paragraph = False
    for index, line in enumerate(lines):
        following = lines[index + 1] if index + 1 < len(lines) else None
        if is_title(line, following, at_top=not kept):
            opens_paragraph = True
            continue
        if division := _DIVISION.match(line.text):
            line = line.part(division.end())
        if ending := _THE_END_AFTER_TEXT.search(line.text, max(0, len(line.text) - 12)):
            line = line.part(0, ending.start())
        line.opens_paragraph |= opens_paragraph
        opens_paragraph = False
        kept.append(line)
    if not kept and keep_last_resort:
        return [line for line in lines[:1] if line.is_heading]
    return kept


def is_the_end(text: str) -> bool:
    """Whether a line only says that the story is over."""
    return len(text) < 40 and _THE_END.fullmatch(text.strip(_EDGE)) is not None


def is_title(line: Line, following: Line | None, *, at_top: bool) -> bool:
    """Whether a line names the text, or a part of it, rather than belonging to it."""
    text = line.text
    if is_the_end(text) or _BRACKETED_TITLE.fullmatch(text):
        return True
    if label := _TITLE_LABEL.match(text):
        return following is not None or ". " not in text[label.end() :]
    is_short = text.count(" ") < _MAX_WORDS
    is_statement = text.rstrip("\"'")[-1:] == "." and not text.endswith("..")
    if line.is_heading:
        return not is_statement or (is_short and following is not None and _in_title_case(text))
    if division := _DIVISION.match(text):
        return not is_statement or division.end() == len(text)
    if following is None or not is_short or line.is_item:
        return False
    if line.is_emphasised and not is_finished(text.rstrip('"')) and text[-1] != ",":
        return at_top or text[0] not in '"(['
    if is_statement or text[-1] in ",;" or continues(line, following):
        return False
    if is_finished(text.rstrip('"')):  # "Who Took the Cake?", but not a shout or a line of speech
        return (
            at_top
            and text[0] != '"'
            and " " in text
            and not text.isupper()
            and _in_title_case(text)
            and (line.is_emphasised or text.count(" ") > 1)
        )
    if _in_title_case(text):
        return at_top or (
            line.opens_paragraph
            and text[-1] != ":"
            and text[0] not in '"(['
            and is_finished(following.text)
        )
    # A few words with no punctuation, set apart above a text that has it.
    is_bare = text.count(" ") < 6 and text.strip('"')[-1:].isalnum() and ":" not in text
    return at_top and is_bare and not keep_apart(following)


def keep_apart(following: Line) -> bool:
    return not (following.opens_paragraph and is_finished(following.text))


def _in_title_case(text: str) -> bool:
    words = [word for run in text.split() if (word := run.strip(_EDGE))]
    return any(word[0].isupper() for word in words[:2]) and all(
        not word[0].islower() or word in _SMALL_WORDS for word in words
    )
