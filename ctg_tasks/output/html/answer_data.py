"""The JSON behind the report's Answers section, which assets/answers.js reads.

It holds the outcome of every prompt, so that counts are those of the whole runs, and the text of
as many answers as fit in the page. There may be a million answers, so they are kept as arrays.
A slice is a labelled subset of a task's prompts, and an arm is one way of wording a retry.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.analysis.slices import slices_with
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import MEGABYTE
from ctg_tasks.output.explanations import FAILED, explain, outcomes_of, reasons_of, shortened
from ctg_tasks.output.html.charts import page_json
from ctg_tasks.output.html.workers import parallel_map, worker_count
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, samples_at
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.feedback import FEEDBACK

MAX_BYTES = 4.5 * MEGABYTE
MAX_ANSWERS = 3000
MAX_PROMPTS_OF_A_TASK = 250
RETRIED, MENDED = "retried", "mended"
_MAX_KINDS = 500
# The page has each answer's kind as one character, from this code on. The code before it stands
# for a prompt that the run was not asked. answers.js has the same numbers.
_FIRST_KIND = 63

Integers = NDArray[np.int32]


class AnswerKind(NamedTuple):
    """What the page's filters know of an answer. Many answers share one kind."""

    outcomes: tuple[str, ...]
    reasons: tuple[str, ...]


@dataclass
class PromptIndex:
    """Numbers the prompts of one task, by id and text, alike for all its runs. Many prompts are in
    the same slices, so each distinct set of labels is stored once, with a number of its own."""

    numbers: dict[tuple[str, str], int] = field(default_factory=dict)
    slice_sets: dict[tuple[str, ...], int] = field(default_factory=dict)
    set_of_prompt: list[int] = field(default_factory=list)

    def number_of(self, sample: Sample) -> int:
        """Return the number of the sample's prompt, which is added if it is new."""
        if (key := (sample.outcome.id, sample.prompt)) not in self.numbers:
            rule = json.loads(sample.outcome.constraint)
            self._add(key, slices_with(rule, sample.outcome, sample.prompt))
        return self.numbers[key]

    def merge(self, other: "PromptIndex") -> Integers:
        """Add the other index's prompts, and return the number that each of them has here."""
        other_sets = list(other.slice_sets)
        for key, set_number in zip(other.numbers, other.set_of_prompt, strict=True):
            if key not in self.numbers:
                self._add(key, other_sets[set_number])
        return np.array([self.numbers[key] for key in other.numbers], np.int32)

    def _add(self, key: tuple[str, str], slices: tuple[str, ...]) -> None:
        self.numbers[key] = len(self.numbers)
        self.set_of_prompt.append(self.slice_sets.setdefault(slices, len(self.slice_sets)))


class Tally:
    """One run's answers without their text. For each answer, three arrays hold its prompt's number
    in `prompts`, its index in `kinds`, and its row in the samples file."""

    def __init__(
        self, run: TaskRun, samples: Sequence[Sample], prompts: PromptIndex, retries: Retries | None
    ) -> None:
        self.run, self.prompts, self.retries = run, prompts, retries
        after_retries = {}
        for turn in self.later_turns.get(FEEDBACK, []):
            for name, retry in turn.items():
                after_retries[name] = (RETRIED,) if run.failed(retry.outcome) else (RETRIED, MENDED)
        kinds: dict[AnswerKind, int] = {}
        table = []
        for sample in samples:
            if not (outcome := sample.outcome).is_control:
                outcomes = outcomes_of(run, outcome) + after_retries.get(outcome.id, ())
                kind = AnswerKind(outcomes, reasons_of(run, outcome))
                if len(kinds) >= _MAX_KINDS and kind not in kinds:
                    kind = AnswerKind(outcomes, ("a rarer reason",))
                kind_index = kinds.setdefault(kind, len(kinds))
                table.append((prompts.number_of(sample), kind_index, sample.row))
        self.kinds = list(kinds)
        columns = np.array(table, np.int32).reshape(-1, 3).T
        self.prompt_numbers, self.kind_indices, self.rows = columns

    def renumber(self, prompts: PromptIndex) -> None:
        """Switch from a worker's own index to the one that all the task's runs share."""
        self.prompt_numbers = prompts.merge(self.prompts)[self.prompt_numbers]
        self.prompts = prompts

    @cached_property
    def later_turns(self) -> dict[str, list[dict[str, Sample]]]:
        """For each arm of the retries, the samples of each turn after the first, by id."""
        if (retries := self.retries) is None:
            return {}
        return {arm: [turn.answers for _, turn in retries.history(arm)][1:] for arm in retries.arms}

    def counts(self) -> Counter[str]:
        """The number of answers with each outcome, and with each reason."""
        counts = Counter[str]()
        for kind, count in zip(self.kinds, np.bincount(self.kind_indices).tolist(), strict=True):
            counts.update(dict.fromkeys([*kind.outcomes, *kind.reasons], count))
        return counts

    def by_prompt(self, values: Any) -> Integers:
        """Order a value for each answer by prompt number, with -1 where the run has no answer."""
        ordered = np.full(len(self.prompts.numbers), -1, np.int32)
        ordered[self.prompt_numbers] = values
        return ordered


TaskTallies = dict[int, Tally]  # those of one task, by each run's number in the page


def answers_json(runs: Sequence[tuple[Mapping[str, str], Tally | None]]) -> str:
    """Each run comes as the labels that the page shows for it, and its tally if it has samples."""
    records, by_task = [], dict[str, TaskTallies]()
    for number, (labels, tally) in enumerate(runs):
        record: dict[str, Any] = {name: printable(text) for name, text in labels.items()}
        if tally:
            by_task.setdefault(record["task"], {})[number] = tally
            record["kinds"] = [[list(map(printable, part)) for part in k] for k in tally.kinds]
            codes = tally.by_prompt(tally.kind_indices) + _FIRST_KIND
            record["of"] = "".join(map(chr, codes.tolist()))
        records.append(record)
    runs_json = page_json(records)
    tasks_json = ",".join(_tasks_json(by_task, MAX_BYTES - len(runs_json)))
    return f'{{"runs":{runs_json},"tasks":[{tasks_json}]}}'


def _tasks_json(by_task: Mapping[str, TaskTallies], bytes_left: float) -> Iterator[str]:
    """Yield each task's JSON, with as many prompts as fit in its share of the answers and bytes.
    The smallest task goes first, so that what it leaves over goes to the larger ones."""
    tasks = sorted(by_task, key=lambda task: sum(len(t.rows) for t in by_task[task].values()))
    jobs, answers_left = list[tuple[TaskTallies, list[int]]](), MAX_ANSWERS
    for tallies in (by_task[task] for task in tasks):
        share = answers_left // (len(tasks) - len(jobs)) // len(tallies)
        count = min(share, MAX_PROMPTS_OF_A_TASK) or 1
        chosen = _prompts_by_priority([*tallies.values()])[:count]
        jobs.append((tallies, chosen))
        answers_left -= len(chosen) * len(tallies)
    workers = worker_count(tally.run for tallies, _ in jobs for tally in tallies.values())
    explained = parallel_map(_prompts_json, jobs, workers, "Marking answers")
    for done, (task, prompts) in enumerate(zip(tasks, explained, strict=True)):
        sizes = np.cumsum([len(prompt.encode()) for prompt in prompts])
        fitting = np.count_nonzero(sizes <= bytes_left / (len(tasks) - done)) or 1
        index = next(iter(by_task[task].values())).prompts
        sets = [list(map(printable, labels)) for labels in index.slice_sets]
        slices = index.set_of_prompt if len(sets) > 1 else []
        head = page_json({"task": task, "sets": sets, "slices": slices}).removesuffix("}")
        text = f'{head},"prompts":[{",".join(prompts[:fitting])}]}}'
        bytes_left -= len(text.encode())
        yield text


def _prompts_by_priority(tallies: Sequence[Tally]) -> list[int]:
    """Order a task's prompts so that the first few are varied. Each kind of answer, each slice and
    each way of flipping between neighbouring runs gets an example before any gets a second."""
    prompts = tallies[0].prompts
    # A shuffle that is the same in every report. Knuth's multiplier scatters similar ids.
    ids = (name.encode(errors="replace") for name, _ in prompts.numbers)
    shuffled = np.argsort([crc32(name) * 2654435761 % 2**32 for name in ids], kind="stable")
    kinds = [tally.by_prompt(tally.kind_indices) for tally in tallies]
    failed = [
        tally.by_prompt(np.take([FAILED in k.outcomes for k in tally.kinds], tally.kind_indices))
        for tally in tallies
        if tally.kinds
    ]
    flips = [3 * one + other for one, other in pairwise(failed)]  # a code for each pair of -1, 0, 1
    turns = [_count_earlier_equal(groups[shuffled]) for groups in (*kinds, *flips)]
    # A task has many slices, which must not crowd out the kinds, so their turn comes less often.
    turns.append(4 * _count_earlier_equal(np.take(prompts.set_of_prompt, shuffled)) + 1)
    return list(shuffled[np.argsort(np.min(turns, axis=0), kind="stable")].tolist())


def _count_earlier_equal(values: Integers) -> Any:
    """For each value, count the equal values before it: [7, 3, 7, 7] gives [0, 0, 1, 2]."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), int)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _prompts_json(tallies: TaskTallies, chosen: list[int]) -> list[str]:
    """Return the JSON of each chosen prompt with every run's answer. The samples were too large to
    keep in memory, so these few are read again."""
    records: dict[int, dict[str, Any]] = {}
    for run_number, tally in tallies.items():
        rows = tally.by_prompt(tally.rows)[chosen].tolist()
        samples = samples_at(tally.run, set(rows))
        for prompt, row in zip(chosen, rows, strict=True):
            if sample := samples.get(row):
                name, text = shortened(sample.outcome.id), shortened(sample.prompt)
                records.setdefault(prompt, {"at": prompt, "id": name, "text": text, "answers": {}})
                records[prompt]["answers"][run_number] = _explain_with_retries(tally, sample)
    return [page_json(records[prompt]) for prompt in chosen if prompt in records]


def _explain_with_retries(tally: Tally, sample: Sample) -> dict[str, Any]:
    arms = {
        arm: [
            {"told": shortened(retry.messages[-1].content), **vars(explain(tally.run, retry))}
            for turn in turns
            if (retry := turn.get(sample.outcome.id))
        ]
        for arm, turns in tally.later_turns.items()
    }
    return vars(explain(tally.run, sample)) | ({"arms": arms} if any(arms.values()) else {})
