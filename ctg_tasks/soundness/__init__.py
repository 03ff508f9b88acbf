"""Whether an answer is sound: usable, not degenerate, in no frame, and English.

`Candidate.of` judges each response where it is read. `faults_of` then judges them together.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctg_tasks.core.verdict import FRAME, NOT_ENGLISH, UNUSABLE, Verdict
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.soundness.english import Answer, load_english_test
from ctg_tasks.soundness.frames import PromptAndAnswer, in_frames


class Candidate(NamedTuple):
    """What `faults_of` needs of a response, as plain data.

    Attributes:
        id: Names the prompt. Several answers to one prompt share it.
        constraint: As JSON.
        answer: Its text is empty if the response was not usable.
        unusable: The flag that says so.
        degeneracy: What `degeneracy_of` found.
        earns: It would earn something if it were sound. No other is read as English.
    """

    id: str
    constraint: str
    answer: Answer
    unusable: str | None = None
    degeneracy: str | None = None
    earns: bool = False

    @classmethod
    def of(
        cls,
        id: str,
        constraint: str,
        text: Text,
        verdict: Verdict,
        english: bool,
        is_opening: bool = False,
    ) -> "Candidate":
        unusable = next(filter(verdict.flags.__contains__, UNUSABLE), None)
        request = text.trace.request
        # An only sentence is read in any case, and most answers are one.
        offsets = () if text.is_the_one_sentence_asked_for else _deciding_offsets(text, verdict)
        written = "" if unusable else text.answer
        answer = Answer(written, request.keywords, tuple(offsets), request.one_sentence)
        degeneracy = degeneracy_of(text, is_opening, english)
        return cls(id, constraint, answer, unusable, degeneracy, verdict.score > 0)


def _deciding_offsets(text: Text, verdict: Verdict) -> Iterator[tuple[int, ...]]:
    """For each part of a constraint that earned something, where in the answer it did so."""
    for part in verdict.parts:
        yield from _deciding_offsets(text, part)
    if verdict.score > 0 and verdict.spans and not verdict.parts:
        yield tuple(text.answer_offset(start) for start, _ in verdict.spans)


def faults_of(
    candidates: Sequence[Candidate], english: bool = True, others: Sequence[Candidate] = ()
) -> list[str | None]:
    """Each answer's `Verdict.fault`. A frame shows only among all of a task's answers, so give
    any that are judged elsewhere as `others`."""
    task = [PromptAndAnswer(r.id, r.constraint, r.answer.text) for r in (*candidates, *others)]
    faults = [
        row.unusable or row.degeneracy or (FRAME if is_framed else None)
        for row, is_framed in zip(candidates, in_frames(task), strict=False)
    ]
    if not english:
        return [fault or "" for fault in faults]
    if unread := [n for n, row in enumerate(candidates) if row.earns and faults[n] is None]:
        passes = load_english_test().passes([candidates[number].answer for number in unread])
        for number, is_english in zip(unread, passes, strict=True):
            faults[number] = "" if is_english else NOT_ENGLISH
    return faults
