"""Whether an answer is sound: usable, not degenerate, in no frame, and English.

`Candidate.of` judges each response where it is read. `faults_of` then judges them together.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ctg_tasks.core.verdict import FRAME, NOT_ENGLISH, UNUSABLE, Verdict
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.soundness.frames import Answered, in_frames


class Candidate(NamedTuple):
    """What `faults_of` needs of a response, as plain data.

    Attributes:
        id: Names the prompt. Several answers to one prompt share it.
        constraint: As JSON.
        keywords: The words that the answer was asked to use.
        answer: Empty if the response was not usable.
        unusable: The flag that says so.
        degeneracy: What `degeneracy_of` found.
        earns: It would earn something if it were sound. No other is read as English.
    """

    id: str
    constraint: str
    keywords: Sequence[str]
    answer: str
    unusable: str | None
    degeneracy: str | None
    earns: bool

    @classmethod
    def of(
        cls, id: str, constraint: str, text: Text, verdict: Verdict, is_opening: bool = False
    ) -> "Candidate":
        unusable = next(filter(verdict.flags.__contains__, UNUSABLE), None)
        answer, degeneracy = "" if unusable else text.answer, degeneracy_of(text, is_opening)
        keywords = text.trace.request.keywords
        return cls(id, constraint, keywords, answer, unusable, degeneracy, verdict.score > 0)


def faults_of(
    candidates: Sequence[Candidate], english: bool = True, others: Sequence[Candidate] = ()
) -> list[str | None]:
    """Each answer's `Verdict.fault`. A frame shows only among all of a task's answers, so give
    any that are judged elsewhere as `others`."""
    framed = in_frames([Answered(r.id, r.constraint, r.answer) for r in (*candidates, *others)])
    faults = [
        row.unusable or row.degeneracy or (FRAME if is_framed else None if english else "")
        for row, is_framed in zip(candidates, framed, strict=False)
    ]
    if unread := {n: row for n, row in enumerate(candidates) if row.earns and faults[n] is None}:
        passes = load_english_test().passes((row.answer, row.keywords) for row in unread.values())
        for number, is_english in zip(unread, passes, strict=True):
            faults[number] = "" if is_english else NOT_ENGLISH
    return faults
