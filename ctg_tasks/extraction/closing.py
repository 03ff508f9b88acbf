"""What follows the answer: notes, explanations, offers and alternatives."""

import re
from collections.abc import Sequence

from ctg_tasks.extraction import notes, preambles
from ctg_tasks.extraction.lines import Line, continues
from ctg_tasks.extraction.phrases import mentions_the_task
from ctg_tasks.extraction.repeats import atoms, is_echo
from ctg_tasks.extraction.titles import is_the_end
from ctg_tasks.text.matching import index_of
from ctg_tasks.text.sentences import lowered_sentences
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import SPEAKER, is_finished

_BRACKETED = re.compile(r" ?[(\[]([^()\[\]]{1,400})(?:[)\]]|$)")
_QUOTED_ANSWER = re.compile(r'"[^" ]+(?: [^" ]+){3,80}"(?= ?[-–—(]| [a-z])')
_ALTERNATIVE = ("Or ", "Or,", "Or:", "OR ", "Alternatively")
_SHORTEST_NOTE = len("NB")
# An offer or a "The End" further than this from the end belongs to the text.
_CLOSING_LINES = 3
_OPENING_CHARACTERS = 300
_MAX_LINES_COMPARED = 20


def without_notes(lines: list[Line], keywords: Sequence[str]) -> list[Line]:
    """The lines less notes to the user. A text that resumes after a note is kept."""
    kept: list[Line] = []
    in_note = False
    for index, line in enumerate(lines):
        if in_note and (
            continues(lines[index - 1], line) or (line.is_item and not kept[-1].is_item)
        ):
            continue
        if len(line.text) < _SHORTEST_NOTE:
            kept.append(line)
            continue
        lines_left = len(lines) - index - 1
        if kept and _ends_the_answer(line, lines_left):
            break
        line = _without_bracketed_notes(line, keywords)
        start = _note_start(line.text, keywords, follows_text=bool(kept), lines_left=lines_left)
        in_note = start == 0 and bool(kept)
        if in_note and (line.is_heading or line.text.endswith(":") or " " not in line.text):
            break
        if start is not None:
            line = line.part(0, start)
        if has_word(line.text):
            kept.append(line)
    return kept


def _ends_the_answer(line: Line, lines_left: int) -> bool:
    """Whether a line is "The End", or starts another answer or another exercise."""
    if lines_left < _CLOSING_LINES and is_the_end(line.text):
        return True
    lowered = line.text[:_OPENING_CHARACTERS].lower()
    return notes.opens_another_answer(lowered) or preambles.restates_the_task(lowered)


def _note_start(
    text: str, keywords: Sequence[str], *, follows_text: bool, lines_left: int
) -> int | None:
    """Where a note starts that runs to the end of a line."""
    in_quotation, counted = False, 0
    is_closing, is_last = lines_left < _CLOSING_LINES, lines_left == 0
    offers_from = None
    for start, _, sentence in lowered_sentences(text):
        in_quotation ^= text.count('"', counted, start) % 2 == 1
        counted = start
        if in_quotation or len(sentence) <= _SHORTEST_NOTE:
            continue
        if notes.is_remark(sentence) or preambles.restates_the_task(sentence):
            return start
        if not (start or follows_text):
            continue
        if keywords and is_echo(atoms(notes.claimed_words(sentence)), keywords):
            return start
        if notes.is_labelled_note(sentence) and (not start or ":" in sentence):
            return start
        if not start and notes.is_commentary(sentence):
            return start
        if not (is_closing and notes.is_offer(sentence)) or SPEAKER.match(text):
            offers_from = None
        elif not start:
            return start
        elif offers_from is None:
            offers_from = start
    # Within a line, an offer that more text follows is part of a letter or a speech.
    return offers_from if is_last else None


def _without_bracketed_notes(line: Line, keywords: Sequence[str]) -> Line:
    if "(" not in line.text and "[" not in line.text:
        return line
    found = _BRACKETED.finditer(line.text)
    return line.without(aside.span() for aside in found if _is_note(aside, keywords))


def _is_note(aside: re.Match[str], keywords: Sequence[str]) -> bool:
    inner = aside[1].lower()
    if len(inner) <= _SHORTEST_NOTE:
        return False
    if (
        notes.is_labelled_note(inner)
        or notes.is_remark(inner)
        or preambles.restates_the_task(inner)
    ):
        return True
    if " " in inner and is_echo(atoms(inner), keywords):
        return True
    # Inside a sentence, '(with the word "love" on it)' is part of the story.
    stands_apart = aside.start() == 0 or aside.string[aside.start() - 1] in '.!?"'
    return stands_apart and (mentions_the_task(inner) or notes.is_offer(inner))


def first_answer(lines: list[Line], keywords: Sequence[str]) -> list[Line]:
    """The first paragraph or list item, which ends early at a line that tries again."""
    quoted = _QUOTED_ANSWER.match(lines[0].text)
    if quoted and mentions_the_task(lines[0].text[quoted.end() :].lower()):
        return [lines[0].part(0, quoted.end())]
    for index, line in enumerate(lines[1:], start=1):
        if line.opens_paragraph or line.is_item:
            return lines[:index]
        is_new_sentence = index < _MAX_LINES_COMPARED and is_finished(lines[index - 1].text)
        if is_new_sentence and _tries_again(lines[0], line, keywords):
            return lines[:index]
    return lines


def _tries_again(first: Line, line: Line, keywords: Sequence[str]) -> bool:
    """Whether a line shares half the keywords with the first, as an alternative does."""
    if line.text.startswith(_ALTERNATIVE) or is_echo(atoms(line.text), keywords):
        return True
    one, other = index_of(first.text), index_of(line.text)
    shared = sum(1 for keyword in keywords if one.find(keyword) and other.find(keyword))
    return shared > 0 and 2 * shared >= len(keywords)
