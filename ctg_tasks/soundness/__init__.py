"""Whether an answer is sound: not degenerate, in no frame, and English.

`degeneracy_of` judges each response where it is read. `faults_of` then judges them together.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ctg_tasks.soundness.degeneracy import FILLER, LOOP, WORD_LIST, degeneracy_of
from ctg_tasks.soundness.english import NOT_ENGLISH, load_english_test
from ctg_tasks.soundness.frames import FRAME, Answered, in_frames

__all__ = [
    "FILLER",
    "FRAME",
    "LOOP",
    "NOT_ENGLISH",
    "WORD_LIST",
    "Candidate",
    "degeneracy_of",
    "faults_of",
    "load_english_test",
]


class Candidate(NamedTuple):
    """What `faults_of` needs of a response, as plain data.

    Attributes:
        id: Names the prompt. Several answers to one prompt share it.
        constraint: As JSON.
        keywords: The words that the answer was asked to use.
        answer: Empty if the response was not usable.
        degeneracy: What `degeneracy_of` found.
        earns: It would earn something if it were sound. No other is read as English.
    """

    id: str
    constraint: str
    keywords: Sequence[str]
    answer: str
    degeneracy: str | None
    earns: bool


def faults_of(candidates: Sequence[Candidate], english: bool = True) -> list[str | None]:
    """Each answer's first fault, or None. Give all of a task's answers, or a frame is missed."""
    framed = in_frames([Answered(row.id, row.constraint, row.answer) for row in candidates])
    faults = [
        row.degeneracy or (FRAME if is_framed else None)
        for row, is_framed in zip(candidates, framed, strict=True)
    ]
    if english:
        unread = {n: row for n, row in enumerate(candidates) if row.earns and not faults[n]}
        passes = load_english_test().passes((row.answer, row.keywords) for row in unread.values())
        for number, is_english in zip(unread, passes, strict=True):
            faults[number] = None if is_english else NOT_ENGLISH
    return faults
