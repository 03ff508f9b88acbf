"""Reasoning that has no tag, as when the chat template opened it and the token limit cut it."""

import re
from collections.abc import Sequence

from ctg_tasks.extraction.lines import Line
from ctg_tasks.extraction.phrases import COMPOSE, mentions_the_task
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import has_word
from ctg_tasks.text.wrapping import is_finished

_OPENING_CHARACTERS = 600
_MUSING = r"(?:okay|ok|alright|hmm+|so|well|first|right|let's see|let me (?:see|think))[,.!]* "
_THE_TASK = any_of(
    r"the user(?:'s)? (?:wants|is asking|asks|asked|has|needs|gave|provided|request)",
    r"(?:i|we)(?: need| have| am asked| are asked|'m supposed|'m trying) to (?:figure out how to )?"
    rf"{COMPOSE} an? (?:\w+ ){{0,2}}(?:sentence|story)\b",
)
_DELIBERATION = re.compile(
    any_of(
        rf"(?:{_MUSING}){{0,4}}{_THE_TASK}",
        r"(?:okay|alright|hmm+),? (?:so )?"
        rf"(?:let's|let me) [^:\"]{{1,100}}?[.!] (?:{_MUSING})?{_THE_TASK}",
        r"(?:here's a )?thinking process\b",
    )
)
_STILL_THINKING = re.compile(
    r"\b(?:[Ll]et me|[Ll]et's|[Mm]aybe|Wait|Hmm|the user|I (?:need|should))\b"
)
_STEP_BY_STEP = re.compile(
    rf"[#*_ ]{{0,8}}(?:let's (?:think|break)|let me think|step 1\b|to {COMPOSE} (?:a|the) s)", re.I
)
_FINAL = re.compile(
    r"[#*_ ]{0,8}(?:(?:so|therefore|thus|putting (?:it|them)(?: all)? together),? )?"
    r"(?:here(?:'s| is) )?(?:the |my |a )?(?:(?P<final>final )|(?:correct|complete|resulting) )?"
    r"(?P<noun>answer|sentence|story|version)(?: is| [cw]ould be)?[*_ ]{0,4}(?::|$)",
    re.I,
)
_GLOSS = re.compile(
    r"(?:\d{1,2}[.)] |[-*•] )?[*_\" ]{0,4}(\w[\w ]{0,40}?)[*_\" ]{0,4}(?::|\(|[-–—] )"
)

# A lone sentence that matches none of these is left alone by this module.
TRIGGERS = (_DELIBERATION,)


def from_final_answer(lines: list[Line], keywords: Sequence[str], one_sentence: bool) -> list[Line]:
    """The lines from the last "Final answer:" on, or all of them if there is none."""
    reasons_first = len(lines) > 1 and (
        _STEP_BY_STEP.match(lines[0].text) is not None
        or (one_sentence and _explains_the_keywords(lines, keywords))
    )
    for index in range(len(lines) - 1, 0, -1):
        label = _FINAL.match(lines[index].text)
        if label and not (label["final"] or reasons_first):
            continue
        # In a story, "Final sentence:" labels only its end.
        if label and (one_sentence or label["noun"].lower() != "sentence"):
            first = lines[index].part(label.end())
            rest = ([first] if has_word(first.text) else []) + lines[index + 1 :]
            if rest:
                return rest
    return lines


def _explains_the_keywords(lines: list[Line], keywords: Sequence[str]) -> bool:
    """Whether it opens, perhaps after a lead-in, with lines such as "1. Goat: an animal."."""
    opening = [line.text for line in lines[:6] if has_word(line.text)]
    if opening and opening[0].rstrip("*_ ").endswith(":"):
        del opening[0]
    wanted = {keyword.lower() for keyword in keywords}
    glosses = [_GLOSS.match(text) for text in opening[:2]]
    return len(glosses) == 2 and all(gloss and gloss[1].lower() in wanted for gloss in glosses)


def is_deliberation(lines: list[Line]) -> bool:
    """Whether a response opens by thinking aloud about its task, not by announcing an answer."""
    opening = lines[0].text[:_OPENING_CHARACTERS].lower()
    if not _DELIBERATION.match(opening):
        return False
    if "thinking process" in opening:
        return True
    is_lead_in = opening.endswith(":") and ". " not in opening
    is_about_text = "the user" in opening and ("sentence" in opening or "story" in opening)
    return not is_lead_in and (is_about_text or mentions_the_task(opening))


def answer_after_deliberation(lines: list[Line]) -> list[Line]:
    """What follows one paragraph of thought; nothing if the thinking goes on or is cut off."""
    rest = lines[1:]
    if not rest or not is_finished(rest[-1].text) or lines[0].text.lower().endswith("process:"):
        return []
    still_thinking = any(
        _STILL_THINKING.search(line.text) or mentions_the_task(line.text.lower())
        for line in rest[:2]
    )
    return [] if still_thinking else rest
