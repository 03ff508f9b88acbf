"""What follows the answer: notes, explanations, offers and alternatives."""

import re
from collections.abc import Sequence

from ctg_tasks.text import asides
from ctg_tasks.text.lines import Line, continues, is_finished
from ctg_tasks.text.matching import TokenIndex
from ctg_tasks.text.opening import lowered_sentences
from ctg_tasks.text.titles import is_the_end
from ctg_tasks.text.words import has_word

_BRACKETED = re.compile(r" ?[(\[]([^()\[\]]{1,400})(?:[)\]]|$)")
# Every note has one of these, so that most lines need no closer look.
_CUE = re.compile(
    r"sentence|word|concept|constraint|note|n\.?b|hope|let me know|feel free|you|anything else|want me|shall i"
    r"|this|above|request|order|criteria|requirement|terms|explanation|analysis|breakdown|reasoning|justification"
    r"|verification|disclaimer|dependency|story|another|alternative|^or\b|here"
)


def without_notes(lines: list[Line]) -> list[Line]:
    """The lines less notes to the user. A text that resumes after a note is kept."""
    kept: list[Line] = []
    in_note = False
    for index, line in enumerate(lines):
        if (
            in_note
            and (line.is_item or not line.opens_paragraph)
            and not (kept and kept[-1].is_item and line.is_item)
        ):
            continue
        lowered = line.text.lower()
        if (
            kept
            and is_the_end(line.text)
            and not any(later.is_heading for later in lines[index + 1 : index + 2])
            and len(lines) - index <= 4
            and lowered.strip(" .!") != "end"
        ):
            break
        in_note = False
        if _CUE.search(lowered):
            if kept and (asides.opens_another_answer(lowered) or asides.restates_the_task(lowered)):
                break
            start = _note_start(line, follows_text=bool(kept), is_last=index >= len(lines) - 2)
            if start is None:
                line = _without_bracketed_notes(line)
            elif start == 0 and kept and (line.is_heading or lowered.endswith(":")):
                break
            else:
                line, in_note = (
                    line.part(0, start),
                    start == 0 and bool(kept) and line.text[0] not in "([",
                )
        if has_word(line.text):
            kept.append(line)
    return kept


def _note_start(line: Line, *, follows_text: bool, is_last: bool) -> int | None:
    text = line.text
    in_quotation, counted = False, 0
    for start, _, sentence in lowered_sentences(text):
        in_quotation ^= text.count('"', counted, start) % 2 == 1
        counted = start
        if in_quotation or (sentence[0] in "([" and not text.rstrip(".").endswith((")", "]"))):
            continue
        is_speech = sentence[0] in "\"'"
        if asides.is_remark(sentence) and not (
            is_speech and " " in sentence[1:].partition(sentence[0])[0]
        ):
            return start
        if is_speech or not (start or follows_text):
            continue
        if asides.is_offer(sentence) and (is_last or not start) and ": " not in text[:30]:
            return start
        if asides.opens_a_note(sentence) and (
            not start or sentence.startswith(("note:", "explanation:"))
        ):
            return start
        if start and asides.restates_the_task(sentence) and asides.talks_of_the_task(sentence):
            return start
    return None


def _without_bracketed_notes(line: Line) -> Line:
    if "(" not in line.text and "[" not in line.text:
        return line
    return line.without(
        aside.span()
        for aside in _BRACKETED.finditer(line.text)
        if asides.talks_of_the_task(inner := aside[1].lower())
        or asides.opens_a_note(inner)
        or asides.is_remark(inner)
    )


def first_answer(lines: list[Line], keywords: Sequence[str]) -> list[Line]:
    """The first paragraph or list item, which ends early at a line that tries again."""
    for index, line in enumerate(lines[1:], start=1):
        if line.opens_paragraph or line.is_item:
            return lines[:index]
        previous = lines[index - 1]
        if (
            index < 20
            and not continues(previous, line)
            and is_finished(previous.text)
            and _tries_again(lines[0], line, keywords)
        ):
            return lines[:index]
    return lines


def _tries_again(first: Line, line: Line, keywords: Sequence[str]) -> bool:
    """Whether a line shares half the keywords with the first, as an alternative does."""
    if line.text.startswith(("Or ", "Or,", "OR ", "Alternatively")):
        return True
    one, other = TokenIndex(first.text), TokenIndex(line.text)
    shared = sum(1 for keyword in keywords if one.find(keyword) and other.find(keyword))
    return shared > 0 and 2 * shared >= len(keywords)
