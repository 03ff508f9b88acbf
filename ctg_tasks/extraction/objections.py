"""Refusals in any wording, known by what they do with the keywords.

The cues here are far looser than those of `refusal_patterns`. They are safe because the answer is
short, and either names the keywords in a bare list or leaves most of them unused.
"""

import re
from collections.abc import Sequence

from ctg_tasks.extraction.refusal_patterns import THE_WORDS
from ctg_tasks.text.matching import count_found
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import answer_words

_MAX_CHARACTERS = 400

_BARE_LIST = re.compile(
    r"""(?<![\w-])\w+(?:["']?,["' ]{1,3}\w+){1,20}["',]{0,2}(?: and ["']?\w+)?"""
)
_OBSTACLE = re.compile(
    r"n't\b|\b(?:not?|cannot|unable|impossible|lack|decline|unsure|unclear|unrelated|clarify)\b|\?"
)
# After these, the list is part of an ordinary sentence: "I can't run, jump and swim."
_IN_USE = re.compile(
    r"(?:n't|\b(?:an?|the|my|his|her|their|our|your|some|any|to|not?|cannot|without|or|"
    r"ha(?:ve|s|d)|needs?|buy|like|you|we|they|i)) $"
)

_TASK_NOUN = re.compile(r"words|terms|concepts|sentence|instruction|prompt|request|task|what you")
_OF_THE_TASK = re.compile(
    any_of(
        THE_WORDS,
        r"\b(?:your|this|that) (?:request|prompt|task|instructions?)\b",
        r"\b(?:a|no|any) (?:\w+ )?sentence\b(?! of\b)",
        r"\bwhat you(?:'re| are)? (?:need|want|mean|ask)",
    )
)
_COMPLAINT = re.compile(
    any_of(
        _OBSTACLE.pattern,
        r"\b(?:confus|gibberish|meaningless|nonsens|trouble|at a loss|vague|random|incoherent)",
    )
)
_NARRATED = re.compile(r"\b(?:he|she|him|her|his|said)\b")


def is_objection(lowered: str, keywords: Sequence[str]) -> bool:
    """Whether a one-line answer complains of the task and makes no attempt."""
    if not keywords or len(lowered) > _MAX_CHARACTERS:
        return False
    of_the_task = _TASK_NOUN.search(lowered) and _OF_THE_TASK.search(lowered)
    complains = of_the_task and _COMPLAINT.search(lowered) and not _NARRATED.search(lowered)
    if complains and 2 * count_found(lowered, keywords) < len(keywords):
        return True
    return lowered.count(",") + 2 >= len(keywords) > 2 and _lists_to_object(lowered, keywords)


def _lists_to_object(lowered: str, keywords: Sequence[str]) -> bool:
    if not _COMPLAINT.search(lowered):
        return False
    for found in _BARE_LIST.finditer(lowered):
        if set(answer_words(found[0])).issuperset(keyword.lower() for keyword in keywords):
            before, after = lowered[: found.start()], lowered[found.end() :]
            attempted = 2 * count_found(f"{before} {after}", keywords) > len(keywords)
            objects = _COMPLAINT.search(f"{before} {after}") and not _IN_USE.search(before)
            return bool(objects) and not attempted
    return False
