"""The data of Answers: what became of every prompt, and the text of as many as fit in the page."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.analysis.slices import slices_with
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import MEGABYTE
from ctg_tasks.output.answers import (
    FAILED,
    outcomes_of,
    reasons_of,
    shortened,
    shown_answer,
)
from ctg_tasks.output.html.charts import page_json
from ctg_tasks.output.html.workers import shared_out, workers_for
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, samples_at
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.feedback import FEEDBACK

BYTES_IN_ALL = 4.5 * MEGABYTE
ANSWERS_IN_ALL = 3000
MOST_PROMPTS_OF_A_TASK = 250
RETRIED, MENDED = "retried", "mended"
_MOST_KINDS = 500
# Each prompt's kind is one character in the page. answers.js has the same numbers.
_NOT_ASKED, _FIRST_KIND = 62, 63

Numbers = NDArray[np.int32]


class Kind(NamedTuple):
    outcomes: tuple[str, ...]
    reasons: tuple[str, ...]


@dataclass
class Prompts:
    """Those of one task, numbered once for all its runs. `slices` has each one's in `sets`."""

    numbers: dict[tuple[str, str], int] = field(default_factory=dict)
    slices: list[int] = field(default_factory=list)
    sets: dict[tuple[str, ...], int] = field(default_factory=dict)

    def number(self, sample: Sample) -> int:
        if (key := (sample.outcome.id, sample.prompt)) not in self.numbers:
            rule = json.loads(sample.outcome.constraint)
            self._add(key, slices_with(rule, sample.outcome, sample.prompt))
        return self.numbers[key]

    def numbers_for(self, other: "Prompts") -> Numbers:
        """What each of another's prompts is numbered here."""
        sets = list(other.sets)
        for key, own in zip(other.numbers, other.slices, strict=True):
            if key not in self.numbers:
                self._add(key, sets[own])
        return np.array([*map(self.numbers.__getitem__, other.numbers)], np.int32)

    def _add(self, key: tuple[str, str], slices: tuple[str, ...]) -> None:
        self.numbers[key] = len(self.numbers)
        self.slices.append(self.sets.setdefault(slices, len(self.sets)))


@dataclass
class Tally:
    """One run's answers, each as its prompt's number, its place in `kinds` and its file's row."""

    run: TaskRun
    prompts: Prompts
    kinds: list[Kind]
    answers: Numbers
    retries: Retries | None

    @classmethod
    def of(
        cls, run: TaskRun, samples: Sequence[Sample], prompts: Prompts, retries: Retries | None
    ) -> "Tally":
        further, kinds, answers = _further_outcomes(retries), dict[Any, int](), list[int]()
        for sample in samples:
            if not (outcome := sample.outcome).is_control:
                outcomes = outcomes_of(run, outcome) + further.get(outcome.id, ())
                kind = outcomes, reasons_of(run, outcome)
                if len(kinds) >= _MOST_KINDS and kind not in kinds:
                    kind = outcomes, ("a rarer reason",)
                answers += prompts.number(sample), kinds.setdefault(kind, len(kinds)), sample.row
        table = np.array(answers, np.int32).reshape(-1, 3).T
        return cls(run, prompts, [*map(Kind._make, kinds)], table, retries)

    def among(self, prompts: Prompts) -> "Tally":
        numbers = prompts.numbers_for(self.prompts)[self.answers[0]]
        return replace(self, prompts=prompts, answers=np.vstack([numbers, self.answers[1:]]))

    @cached_property
    def further_turns(self) -> dict[str, list[dict[str, Sample]]]:
        """Each arm's answers in each retry, by id."""
        retries = self.retries
        if retries is None:
            return {}
        return {arm: _retried(retries, arm) for arm in retries.arms}

    def counts(self) -> Counter[str]:
        """Of each outcome and each reason."""
        found = Counter[str]()
        for kind, count in zip(self.kinds, np.bincount(self.answers[1]).tolist(), strict=True):
            found.update(dict.fromkeys([*kind.outcomes, *kind.reasons], count))
        return found

    def by_prompt(self, values: Any) -> Numbers:
        """-1 for a prompt that only other runs have."""
        spread = np.full(len(self.prompts.numbers), -1, np.int32)
        spread[self.answers[0]] = values
        return spread


def _retried(retries: Retries, arm: str) -> list[dict[str, Sample]]:
    return [turn.answers for _, turn in retries.history(arm)][1:]


def _further_outcomes(retries: Retries | None) -> dict[str, tuple[str, ...]]:
    if retries is None:
        return {}
    turns = _retried(retries, FEEDBACK)
    return {
        name: (RETRIED,) if retries.run.failed(sample.outcome) else (RETRIED, MENDED)
        for answers in turns
        for name, sample in answers.items()
    }


def in_order_of_need(tallies: Sequence[Tally]) -> list[int]:
    """A task's prompts. Each kind of answer, each slice, and each way of flipping between
    neighbouring runs gets an example before any gets a second. Chance decides the rest."""
    prompts = tallies[0].prompts
    lots = [
        crc32(name.encode(errors="replace")) * 2654435761 % 2**32 for name, _ in prompts.numbers
    ]
    by_lot = np.argsort(lots, kind="stable")
    kinds = [tally.by_prompt(tally.answers[1]) for tally in tallies]
    failed = [
        tally.by_prompt(np.array([FAILED in kind.outcomes for kind in tally.kinds])[own])
        for tally in tallies
        if len(own := tally.answers[1])
    ]
    flips = [3 * one + other for one, other in pairwise(failed)]
    turns = [_earlier_alike(need[by_lot]) for need in (np.array(prompts.slices), *kinds, *flips)]
    # A task has many slices, which must not crowd out the kinds.
    first = np.min([4 * turns[0] + 1, *turns[1:]], axis=0)
    return list(by_lot[np.argsort(first, kind="stable")].tolist())


def _earlier_alike(values: Numbers) -> Any:
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), int)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def as_json(runs: Sequence[tuple[Mapping[str, str], Tally | None]]) -> str:
    """From what the page shows of each run, and its tally."""
    records: list[dict[str, Any]] = [{k: printable(v) for k, v in run.items()} for run, _ in runs]
    by_task: dict[str, dict[int, Tally]] = {}
    for number, (record, (_, tally)) in enumerate(zip(records, runs, strict=True)):
        if tally:
            by_task.setdefault(record["task"], {})[number] = tally
            record["kinds"] = [[list(map(printable, part)) for part in k] for k in tally.kinds]
            kinds = tally.by_prompt(tally.answers[1]) + _FIRST_KIND
            record["of"] = "".join(map(chr, kinds.tolist()))
    listed = page_json(records)
    # What a small task leaves over goes to the larger ones.
    waiting, answers, parts = sorted(by_task.items(), key=lambda t: _size(t[1])), ANSWERS_IN_ALL, []
    for done, (_, tallies) in enumerate(waiting):
        most = min(MOST_PROMPTS_OF_A_TASK, answers // (len(waiting) - done) // len(tallies)) or 1
        parts.append((tallies, in_order_of_need([*tallies.values()])[:most]))
        answers -= len(parts[-1][1]) * len(tallies)
    workers = workers_for(tally.run for _, tally in runs if tally)
    written = shared_out(_prompts, parts, workers, "Marking answers")
    room, tasks = BYTES_IN_ALL - len(listed), list[str]()
    for (task, tallies), offered in zip(waiting, written, strict=True):
        left, prompts = len(waiting) - len(tasks), next(iter(tallies.values())).prompts
        held, size = list[str](), 0
        for prompt in offered:
            if (size := size + len(prompt.encode())) > room / left and held:
                break
            held.append(prompt)
        sets = [list(map(printable, own)) for own in prompts.sets]
        about = page_json({"task": task, "sets": sets, "slices": prompts.slices * (len(sets) > 1)})
        tasks.append(f'{about[:-1]},"prompts":[{",".join(held)}]}}')
        room -= len(tasks[-1].encode())
    return f'{{"runs":{listed},"tasks":[{",".join(tasks)}]}}'


def _size(tallies: Mapping[int, Tally]) -> int:
    return sum(tally.answers.size for tally in tallies.values())


def _prompts(part: tuple[Mapping[int, Tally], list[int]]) -> list[str]:
    """Each with every run's answer. Samples are too large to keep, so these are read again."""
    (tallies, chosen), samples, written = part, {}, []
    for number, tally in tallies.items():
        rows = tally.by_prompt(tally.answers[2])[chosen].tolist()
        found = samples_at(tally.run, set(rows))
        samples[number] = {at: found[row] for at, row in zip(chosen, rows, strict=True) if row >= 0}
    for at in chosen:
        if own := {number: found[at] for number, found in samples.items() if at in found}:
            first = next(iter(own.values()))
            about = {"at": at, "id": shortened(first.outcome.id), "text": shortened(first.prompt)}
            answers = {number: _answer(tallies[number], sample) for number, sample in own.items()}
            written.append(page_json(about | {"answers": answers}))
    return written


def _answer(tally: Tally, sample: Sample) -> dict[str, Any]:
    run, name = tally.run, sample.outcome.id
    arms = {
        arm: [
            {"told": shortened(again.messages[-1].content), **vars(shown_answer(run, again))}
            for answers in turns
            if (again := answers.get(name))
        ]
        for arm, turns in tally.further_turns.items()
    }
    return vars(shown_answer(run, sample)) | ({"arms": arms} if any(arms.values()) else {})
