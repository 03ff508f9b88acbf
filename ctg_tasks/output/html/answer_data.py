"""The JSON behind the report's Answers section, which assets/answers.js reads.

It holds the outcome of every prompt, so that counts are those of the whole runs, and the text of
as many answers as fit in the page. There may be a million answers, so they are kept as arrays.
A slice is a labelled subset of a task's prompts, and an arm is one way of wording a retry.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import isnan
from operator import attrgetter
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.analysis.slices import SlicedRun
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import MEGABYTE
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE, Mean
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.output.explanations import (
    NOT_COUNTED,
    OUTCOMES,
    PASSED,
    explain,
    likeness,
    outcomes_of,
    reasons_of,
    rule_of,
    shortened,
    tags_of,
)
from ctg_tasks.output.html.cells import ALWAYS_RIGHT, NEVER_RIGHT, UNRELIABLE, is_defined
from ctg_tasks.output.html.charts import page_json
from ctg_tasks.output.html.workers import parallel_map, worker_count
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, samples_at
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.feedback import FEEDBACK
from ctg_tasks.stats.estimate import Floats
from ctg_tasks.stats.flips import changed_prompts

MAX_BYTES = 4.5 * MEGABYTE
MAX_ANSWERS = 3000
MAX_PROMPTS_OF_A_TASK = 250
RETRIED, FIXED = "retried", "fixed"
PAGE_OUTCOMES = OUTCOMES | {RETRIED: "tried again", FIXED: "fixed after feedback"}
_MAX_REASONS = 500
_MAX_KINDS = 50_000  # each must be one character in JavaScript
# The page has each answer's kind as one character, from this code on. The code before it stands
# for a prompt that the run was not asked. answers.js has the same numbers.
_FIRST_KIND = 63

Integers = NDArray[np.int32]


class AnswerKind(NamedTuple):
    """What the page's filters know of an answer. Many answers share one kind.

    Attributes:
        score: None if the prompt does not count in the score.
        shares: For each of the tally's `shares`, whether the answer is in it, or None if the share
            leaves it out.
    """

    outcomes: tuple[str, ...]
    reasons: tuple[str, ...]
    broken_rules: tuple[str, ...]
    score: float | None
    shares: tuple[bool | None, ...]


def _shares_of(run: TaskRun, outcomes: Outcomes) -> dict[str, Floats]:
    """For each of the run's metrics that is a share of its answers, whether each answer is in it.
    NaN means that the metric leaves the answer out."""
    found = {}
    for name, figure in run.figures.items():
        compute = METRICS[name].compute
        if name != SOUND_SCORE and is_defined(figure) and isinstance(compute, Mean):
            values = outcomes.values(compute.value)
            if METRICS[name].is_rate and np.all((values == 0) | (values == 1) | np.isnan(values)):
                found[name] = values
    return found


@dataclass
class PromptIndex:
    """Numbers the prompts of one task, by id and text, alike for all its runs."""

    numbers: dict[tuple[str, str], int] = field(default_factory=dict)

    def numbers_of(self, prompts: Iterable[tuple[str, str]]) -> Integers:
        """Return the number of each id and text. Those that are new are added."""
        numbers = self.numbers
        return np.array([numbers.setdefault(key, len(numbers)) for key in prompts], np.int32)


def _label_sets(
    members: Mapping[str, NDArray[np.intp]], size: int
) -> tuple[list[tuple[str, ...]], Integers]:
    """From each label's answers to the distinct sets of labels, and each answer's set."""
    sets: list[tuple[str, ...]] = [()]
    indices = np.zeros(size, np.int32)
    for label, places in members.items():
        before, which = np.unique(indices[places], return_inverse=True)
        indices[places] = len(sets) + which
        sets += [(*sets[index], label) for index in before]
    used, renumbered = np.unique(indices, return_inverse=True)
    return [sets[index] for index in used], renumbered.astype(np.int32)


class Tally:
    """One run's answers without their text. For each answer, arrays hold its prompt's number in
    `prompts`, its place among the prompt's samples, its index in `kinds`, that of its prompt's
    slices in `slice_sets`, and its row in the samples file."""

    def __init__(self, sliced: SlicedRun, prompts: PromptIndex, retries: Retries | None) -> None:
        self.run, self.prompts, self.retries = sliced.run, prompts, retries
        samples = sliced.samples
        self.prompt_numbers = prompts.numbers_of((s.outcome.id, s.prompt) for s in samples)
        self.rows = np.array([sample.row for sample in samples], np.int32)
        distinct, self.places = np.unique([s.outcome.sample for s in samples], return_inverse=True)
        self.samples = len(distinct) or 1
        self.slice_sets, self.set_indices = _label_sets(sliced.members, len(samples))
        shares = _shares_of(self.run, sliced.whole.outcomes)
        self.shares = list(shares)
        self.kinds, self.kind_indices = self._kinds(sliced, list(shares.values()))

    def _kinds(self, sliced: SlicedRun, shares: list[Floats]) -> tuple[list[AnswerKind], Integers]:
        """The distinct kinds, and each answer's. One answer stands for all that are alike."""
        run, outcomes, after_retries = self.run, sliced.whole.outcomes, {}
        for turn in self.later_turns.get(FEEDBACK, []):
            for name, retry in turn.items():
                after_retries[name] = (RETRIED,) if run.failed(retry.outcome) else (RETRIED, FIXED)
        broken_sets, broken = _label_sets(sliced.broken, len(outcomes.rows))
        alike = outcomes.codes(attrgetter("key") if run.judgement or after_retries else likeness)
        for column in (broken.astype(float), outcomes.values(attrgetter("sound_score")), *shares):
            values, codes = np.unique(column, return_inverse=True)
            _, examples, alike = np.unique(
                alike * len(values) + codes, return_index=True, return_inverse=True
            )
        kinds: dict[AnswerKind, int] = {}
        indices, known_reasons = [], set[str]()
        for place in examples.tolist():
            outcome = outcomes.rows[place]
            reasons = reasons_of(run, outcome)
            if len(known_reasons) < _MAX_REASONS:
                known_reasons.update(reasons)
            kind = AnswerKind(
                outcomes_of(run, outcome) + after_retries.get(outcome.id, ()),
                reasons if known_reasons.issuperset(reasons) else ("a rarer reason",),
                broken_sets[broken[place]],
                outcome.sound_score,
                tuple(None if isnan(own[place]) else bool(own[place]) for own in shares),
            )
            if len(kinds) >= _MAX_KINDS and kind not in kinds:
                score = kind.score and round(kind.score, 2)
                kind = kind._replace(reasons=("a rarer reason",), broken_rules=(), score=score)
            indices.append(kinds.setdefault(kind, len(kinds)))
        return list(kinds), np.array(indices, np.int32)[alike]

    def renumber(self, prompts: PromptIndex) -> None:
        """Switch from a worker's own index to the one that all the task's runs share."""
        self.prompt_numbers = prompts.numbers_of(self.prompts.numbers)[self.prompt_numbers]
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
        """Arrange a value for each answer in a row for each prompt and a column for each sample,
        with -1 where the run has no answer."""
        ordered = np.full((len(self.prompts.numbers), self.samples), -1, np.int32)
        ordered[self.prompt_numbers, self.places] = values
        return ordered

    def _count(self, of_kinds: list[bool]) -> Integers:
        """For each prompt, the number of its answers whose kind is marked in `of_kinds`."""
        marked = self.prompt_numbers[np.array(of_kinds, bool)[self.kind_indices]]
        return np.bincount(marked, minlength=len(self.prompts.numbers)).astype(np.int32)

    @cached_property
    def passed_and_asked(self) -> tuple[Integers, Integers]:
        """For each prompt, how many of its answers passed, and how many passed or failed."""
        passed = self._count([PASSED in kind.outcomes for kind in self.kinds])
        return passed, self._count([NOT_COUNTED not in kind.outcomes for kind in self.kinds])

    @property
    def uncounted_prompts(self) -> int:
        return int(np.count_nonzero(self._count([NOT_COUNTED in k.outcomes for k in self.kinds])))

    def reliability(self) -> Counter[str]:
        """Of the prompts with all their samples, how many are right always, never or at times."""
        right = self._count([kind.score == 1 for kind in self.kinds])
        counted = self._count([kind.score is not None for kind in self.kinds])
        names = {0: NEVER_RIGHT, self.samples: ALWAYS_RIGHT}
        return Counter(names.get(count, UNRELIABLE) for count in right[counted == self.samples])


TaskTallies = dict[int, Tally]  # those of one task, by each run's number in the page


def answers_json(runs: Sequence[tuple[Mapping[str, str], Tally | None]]) -> str:
    """Each run comes as the labels that the page shows for it, and its tally if it has samples."""
    records = [{name: printable(text) for name, text in labels.items()} for labels, _ in runs]
    by_task = dict[str, TaskTallies]()
    for number, (_, tally) in enumerate(runs):
        if tally:
            by_task.setdefault(printable(tally.run.task), {})[number] = tally
    slicings = dict[str, int]()  # a task's runs mostly have the same slices, which are kept once
    details: dict[int, dict[str, Any]] = {}
    for tallies in by_task.values():
        for number, tally in tallies.items():
            codes = tally.by_prompt(tally.kind_indices).ravel() + _FIRST_KIND
            details[number] = {
                "kinds": [[*map(_printable_all, kind[:3]), *kind[3:]] for kind in tally.kinds],
                "shares": tally.shares,
                "of": "".join(map(chr, codes.tolist())),
                "samples": tally.samples,
                "slicing": slicings.setdefault(_slicing_json(tally), len(slicings)),
                "changes": _changes(tally, tallies),
            }
    runs_json = page_json([own | details.get(number, {}) for number, own in enumerate(records)])
    titles = {name: METRICS[name].title for _, own in runs if own for name in own.shares}
    words = f'"outcomes":{page_json(PAGE_OUTCOMES)},"metrics":{page_json(titles)}'
    head = f'{words},"runs":{runs_json},"slicings":[{",".join(slicings)}]'
    return f'{{{head},"tasks":[{",".join(_tasks_json(by_task, MAX_BYTES - len(head)))}]}}'


def _printable_all(texts: Iterable[str]) -> list[str]:
    return list(map(printable, texts))


def _slicing_json(tally: Tally) -> str:
    """The distinct sets of slices' labels, and each prompt's set if there are several."""
    sets = list(map(_printable_all, tally.slice_sets))
    of_prompts = tally.by_prompt(tally.set_indices).max(axis=1).tolist() if len(sets) > 1 else []
    return page_json({"sets": sets, "of": of_prompts})


def _changes(tally: Tally, rivals: TaskTallies) -> dict[int, list[list[int]]]:
    """For each rival, if either run was sampled: the results of a prompt that differ by more than
    chance, each as this run's numbers of passes and of answers, and then the rival's."""
    changes = {}
    for number, rival in rivals.items():
        if tally.run.record.is_sampled or rival.run.record.is_sampled:
            results = np.stack([*tally.passed_and_asked, *rival.passed_and_asked], axis=1)
            shared = results[(results[:, 1] > 0) & (results[:, 3] > 0)]
            passed, asked, rival_passed, rival_asked = shared.T
            is_change = changed_prompts(passed, asked, rival_passed, rival_asked, is_sampled=True)
            changes[number] = np.unique(shared[is_change], axis=0).tolist()
    return changes


def _tasks_json(by_task: Mapping[str, TaskTallies], bytes_left: float) -> Iterator[str]:
    """Yield each task's JSON, with as many prompts as fit in its share of the answers and bytes.
    The smallest task goes first, so that what it leaves over goes to the larger ones."""
    tasks = sorted(by_task, key=lambda task: sum(len(t.rows) for t in by_task[task].values()))
    jobs, answers_left = list[tuple[TaskTallies, list[int]]](), MAX_ANSWERS
    for tallies in (by_task[task] for task in tasks):
        answers_to_a_prompt = sum(tally.samples for tally in tallies.values())
        share = answers_left // (len(tasks) - len(jobs)) // answers_to_a_prompt
        count = min(share, MAX_PROMPTS_OF_A_TASK) or 1
        chosen = _prompts_by_priority([*tallies.values()])[:count]
        jobs.append((tallies, chosen))
        answers_left -= len(chosen) * answers_to_a_prompt
    workers = worker_count(tally.run for tallies, _ in jobs for tally in tallies.values())
    explained = parallel_map(_prompts_json, jobs, workers, "Marking answers")
    for done, (task, prompts) in enumerate(zip(tasks, explained, strict=True)):
        sizes = np.cumsum([len(prompt.encode()) for prompt in prompts])
        fitting = np.count_nonzero(sizes <= bytes_left / (len(tasks) - done)) or 1
        head = page_json({"task": task}).removesuffix("}")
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
    # Kinds are numbered as they are met, so the highest among a prompt's samples tends to be rare.
    kinds = [tally.by_prompt(tally.kind_indices).max(axis=1) for tally in tallies]
    passes = [tally.passed_and_asked[0] for tally in tallies]
    base = 1 + max(tally.samples for tally in tallies)
    flips = [base * one + other for one, other in pairwise(passes)]  # a code for each pair
    turns = [_count_earlier_equal(groups[shuffled]) for groups in (*kinds, *passes, *flips)]
    # A task has many slices, which must not crowd out the kinds, so their turn comes less often.
    sets = tallies[0].by_prompt(tallies[0].set_indices).max(axis=1)
    turns.append(4 * _count_earlier_equal(sets[shuffled]) + 1)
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
        rows = tally.by_prompt(tally.rows)[chosen]
        samples = samples_at(tally.run, set(rows.ravel().tolist()))
        for prompt, own_rows in zip(chosen, rows.tolist(), strict=True):
            if own := {place: samples[row] for place, row in enumerate(own_rows) if row >= 0}:
                record = records.setdefault(prompt, {"at": prompt, "contexts": [], "runs": {}})
                first = next(iter(own.values()))
                record |= {"id": shortened(first.outcome.id), "text": shortened(first.prompt)}
                record |= {"tags": tags_of(first.outcome), "rule": rule_of(first)}
                # Two runs of a suite may differ in just their system prompt.
                context = [(turn.role, shortened(turn.content)) for turn in first.context]
                if context not in record["contexts"]:
                    record["contexts"].append(context)
                record["runs"][run_number] = {
                    "context": record["contexts"].index(context),
                    "answers": {at: _explain_with_retries(tally, one) for at, one in own.items()},
                }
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
