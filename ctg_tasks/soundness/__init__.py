"""Whether an answer is sound: usable, not degenerate, in no frame, and English.

Degenerate is a loop, a word list or filler. A frame is one wording reused for many prompts.
`Candidate.of` finds the faults that show in a single response. `faults_of` then finds those that
need all of a task's answers (frames), or that are faster to find in a batch (the test of English).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctg_tasks.core.verdict import FRAME, NOT_ENGLISH, UNUSABLE, Verdict
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.soundness.english import TextToTest, load_english_test
from ctg_tasks.soundness.frames import PromptAndAnswer, in_frames


class Candidate(NamedTuple):
    """What `faults_of` needs of a response, as plain data. Answers to one prompt share an `id`.

    `constraint` is JSON. If the response has a flag that makes it `unusable`, the text of `answer`
    is empty. An answer `earns` if it would score above 0 were it sound, and only such answers are
    given the test of English, which is slow. `repeated_request` is set if other prompts ask the
    same thing after other earlier turns.
    """

    id: str
    constraint: str
    answer: TextToTest
    unusable: str | None = None
    degeneracy: str | None = None
    earns: bool = False
    sample: int = 0
    repeated_request: str = ""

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
        unusable = next((flag for flag in UNUSABLE if flag in verdict.flags), None)
        request = text.trace.request
        if unusable:
            answer = TextToTest("")
        elif request.is_reply:
            answer = TextToTest.of_reply(text.answer[start:end] for start, end in text.sentences)
        else:
            # A single sentence is tested in any case, so there is no need to find the deciding one.
            offsets = () if text.is_the_one_sentence_asked_for else _deciding_offsets(text, verdict)
            answer = TextToTest(text.answer, request.keywords, tuple(offsets), request.one_sentence)
        degeneracy = degeneracy_of(text, is_opening, english)
        return cls(id, constraint, answer, unusable, degeneracy, verdict.score > 0)


def _deciding_offsets(text: Text, verdict: Verdict) -> Iterator[tuple[int, ...]]:
    """For each part of a constraint that scored, the offsets in the answer of what scored."""
    for part in verdict.parts:
        yield from _deciding_offsets(text, part)
    if verdict.score > 0 and verdict.spans and not verdict.parts:
        yield tuple(text.answer_offset(start) for start, _ in verdict.spans)


def faults_of(
    candidates: Sequence[Candidate], english: bool = True, others: Sequence[Candidate] = ()
) -> list[str | None]:
    """Each answer's fault: "" if it is sound, and None if it earns nothing and so was not tested.

    A frame shows only among all of a task's answers, so pass those that other processes judge as
    `others`.
    """
    faults = [
        row.unusable or row.degeneracy or (FRAME if is_framed else None)
        for row, is_framed in zip(candidates, _in_frames([*candidates, *others]), strict=False)
    ]
    if not english:
        return [fault or "" for fault in faults]
    untested = [index for index, row in enumerate(candidates) if row.earns and not faults[index]]
    if untested:
        passes = load_english_test().passes([candidates[index].answer for index in untested])
        for index, is_english in zip(untested, passes, strict=True):
            faults[index] = "" if is_english else NOT_ENGLISH
    return faults


def _in_frames(rows: Sequence[Candidate]) -> list[bool]:
    """Each sample number is tested apart, so a frame means the same with any number of samples."""
    by_sample = defaultdict[int, list[PromptAndAnswer]](list)
    for row in rows:
        # An assistant rightly gives like replies to like questions, so no reply is in a frame.
        text = "" if row.answer.is_reply else row.answer.text
        # One request may get one story every time. And a standing rule is there to be remembered,
        # so only the story as a whole must be new, and not the sentence that has the rule's word.
        asked = (row.repeated_request, "{}") if row.repeated_request else (row.id, row.constraint)
        by_sample[row.sample].append(PromptAndAnswer(*asked, text))
    found = {sample: iter(in_frames(answers)) for sample, answers in by_sample.items()}
    return [next(found[row.sample]) for row in rows]
