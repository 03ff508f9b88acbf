"""From the runs in a store to the rows of a leaderboard."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from more_itertools import all_unique, map_reduce

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.migrations import is_same_answer
from ctg_tasks.runs.record import OtherFigure
from ctg_tasks.runs.samples import read_samples, unpaired
from ctg_tasks.runs.task_run import Conditions, TaskRun
from ctg_tasks.scoring.overall import Column, score_columns, sign_of
from ctg_tasks.scoring.trust import TrustWarning, trust_warnings
from ctg_tasks.stats.estimate import Estimate, Figure, Scale

# Another benchmark's prompts count as clusters. Beyond this many, Student's t hardly changes.
_MOST_CLUSTERS = 200


@dataclass(eq=False)
class Row:
    """One model or checkpoint, with at most one run of each task.

    Attributes:
        score: What it is ranked by, or None if it lacks the figure.
        rank: One more than the number of rows in its group that are significantly better.
        worst_rank: The number of rows in its group, less those that are significantly worse.
        gains: For each task with a control, its headline minus the control's.
        remarks: How its runs depart from the standard, and what they lack, each with its tasks.
        is_published: It is from a paper, whose figure stands where ours would.
        tied_with: The rows of its group that do not differ from it significantly, the best first.
    """

    identity: Identity
    runs: dict[str, TaskRun] = field(default_factory=dict)
    score: Figure | None = None
    rank: int | None = None
    gains: dict[str, Figure] = field(default_factory=dict)
    worst_rank: int | None = None
    remarks: dict[Note, list[str]] = field(default_factory=dict)
    is_published: bool = False
    tied_with: list["Row"] = field(default_factory=list, repr=False)

    def remark(self, note: Note, tasks: Iterable[str]) -> None:
        """Adds a note about these tasks. With no tasks, it adds nothing."""
        for task in tasks:
            self.remarks.setdefault(note, []).append(task)

    @property
    def notes(self) -> list[str]:
        return [
            note if len(tasks) == len(self.runs) else f"{', '.join(tasks)}: {note}"
            for note, tasks in self.remarks.items()
        ]

    @property
    def place(self) -> str:
        """The ranks that it could have, such as "2–4"."""
        return self._ranks("–")

    @property
    def rank_in_words(self) -> str:
        return self._ranks(" to ")

    def _ranks(self, between: str) -> str:
        if self.rank == self.worst_rank:
            return str(self.rank or "-")
        return f"{self.rank}{between}{self.worst_rank}"

    @property
    def score_columns(self) -> list[Column]:
        return score_columns({task: run.record for task, run in self.runs.items()})

    @property
    def headlines(self) -> list[Column]:
        """The papers' figures for the tasks in its score."""
        return [(task, self.runs[task].headline) for task, _ in self.score_columns]

    @property
    def lacks_sound_score(self) -> bool:
        return all(run.lacks_sound_score for run in self.runs.values())

    @property
    def controls(self) -> dict[str, str]:
        """For each of its tasks whose control task it also ran, that control."""
        controlled = {name: run.record.role.control_of for name, run in self.runs.items()}
        return {task: name for name in self.runs for task in controlled[name] if task in self.runs}

    @cached_property
    def others(self) -> Mapping[Column, OtherFigure]:
        """The newest figures of other benchmarks that ran in the same lm-eval jobs."""
        by_age = sorted(self.runs.values(), key=lambda run: run.recency)
        return {(other.task, other.metric): other for run in by_age for other in run.job.others}

    @property
    def is_bare(self) -> bool:
        """Whether all its prompts went without a chat template and without examples."""
        return all(run.is_bare for run in self.runs.values())

    @cached_property
    def doubts(self) -> list[TrustWarning]:
        """Why its score cannot be trusted, if it cannot."""
        return warnings_about(self.runs.values())

    def figure(self, column: Column) -> Figure | None:
        """Its figure of one of our tasks or of another benchmark, if it has that."""
        task, metric = column
        if task in self.runs:
            if self.is_published and metric == SOUND_SCORE:
                metric = self.runs[task].headline
            return self.gains.get(task) if metric == "gain" else self.runs[task].figures.get(metric)
        return Figure.of(self.other_estimate(column)) if column in self.others else None

    def other_estimate(self, column: Column) -> Estimate:
        """Its figure of another benchmark, whose samples are not read."""
        other = self.others[column]
        figure = Figure(other.value, stderr=math.nan if other.stderr is None else other.stderr)
        size, scale = other.size or _MOST_CLUSTERS, Scale.RATE if other.is_rate else Scale.ANY
        return unpaired(f"{self.identity}{column}", figure, min(size, _MOST_CLUSTERS), size, scale)

    def is_rate(self, column: Column) -> bool:
        if column in self.others:
            return self.others[column].is_rate
        return column[1] not in METRICS or METRICS[column[1]].is_rate

    def is_higher_better(self, column: Column) -> bool:
        if column in self.others:
            return self.others[column].higher_is_better
        return column[1] == "gain" or sign_of(column[1]) > 0


@dataclass
class Group:
    """Rows that compare. Their score is made of the `ranked_by` columns.

    Attributes:
        standing: The rows that have a score, the best first.
        beaten_alone: The rows tied with the best that it beats if only that one pair is tested.
        title: Only for reference rows: where they come from.
    """

    ranked_by: list[Column]
    rows: list[Row] = field(default_factory=list)
    standing: list[Row] = field(default_factory=list)
    beaten_alone: list[Row] = field(default_factory=list)
    title: str = ""


@dataclass
class Leaderboard:
    """Rows in groups that compare.

    Attributes:
        skipped: Each file that could not be used, with the reason.
        superseded: Each file whose scores differ from those of a newer run of the same name.
        reference: Rows to hold the scores against, which are not among `rows`.
    """

    groups: list[Group]
    skipped: list[Note]
    superseded: list[Note]
    reference: list[Group] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]


def warnings_about(runs: Collection[TaskRun]) -> list[TrustWarning]:
    rates = [(run.record.role, {name: f.value for name, f in run.figures.items()}) for run in runs]
    return trust_warnings(rates, all(run.is_bare for run in runs))


def titles_of_tasks(runs: Iterable[TaskRun]) -> dict[str, str]:
    """Each task's plain title. Tasks that share one also get the words in which their names differ,
    as in "Word order (quick)"."""
    titles = {run.task: run.record.role.title for run in runs}
    for title, tasks in map_reduce(titles, titles.__getitem__).items():
        shared = set.intersection(*(set(task.split("_")) for task in tasks))
        marks = [" ".join(w for w in task.split("_") if w not in shared) for task in tasks]
        for task, mark in zip(tasks, marks if all_unique(marks) else tasks, strict=True):
            titles[task] = f"{title} ({mark})" if mark else title
    return titles


def preference(run: TaskRun) -> tuple[tuple[bool, bool, int], int, float]:
    """A sort key that puts a standard, large and recent run first."""
    return _oddness(run), -run.record.size, -run.job.date


def _oddness(run: TaskRun) -> tuple[bool, bool, int]:
    return run.lacks_sound_score, run.record.is_trial, len(run.conditions.departures)


def _repeat_key(run: TaskRun) -> tuple[Identity, str, Conditions]:
    """Equal for runs that repeat one another."""
    return run.identity, run.task, run.conditions


def latest_runs(runs: Iterable[TaskRun]) -> list[TaskRun]:
    """The newest of each set of repeats, unless an older one has all its answers and more."""
    latest: dict[object, TaskRun] = {}
    for run in sorted(runs, key=lambda run: run.recency):
        older = latest.get(_repeat_key(run))
        if older is None or not _is_part_of(run, older):
            latest[_repeat_key(run)] = run
    return list(latest.values())


def _is_part_of(run: TaskRun, larger: TaskRun) -> bool:
    """Whether `larger` has every answer that `run` has, and more."""
    if run.record.extent >= larger.record.extent:
        return False
    with suppress(CTGError, KeyError):
        whole = {sample.outcome.key: sample.outcome for sample in read_samples(larger)}
        outcomes = (sample.outcome for sample in read_samples(run))
        return all(is_same_answer(outcome, whole[outcome.key]) for outcome in outcomes)
    return False


def current_runs(runs: Iterable[TaskRun]) -> list[TaskRun]:
    """The latest runs, without the trials that a full run has superseded."""
    newest = latest_runs(runs)

    def key_without_prompts(run: TaskRun) -> tuple[object, ...]:
        return run.identity, run.task, run.conditions.scoring, run.conditions.basis

    finished = {key_without_prompts(run) for run in newest if not run.record.is_trial}
    # A superseded trial stays while another model has only that trial to be compared by.
    needed = {
        (run.task, run.conditions)
        for run in newest
        if not run.record.is_trial or key_without_prompts(run) not in finished
    }
    return [run for run in newest if (run.task, run.conditions) in needed]


def superseded(runs: Sequence[TaskRun]) -> list[Note]:
    """A note for each file whose scores differ from those of the repeat that counts.

    Greedy repeats agree, so such a file may be of another model under the same name.
    """
    latest = {_repeat_key(run): run for run in latest_runs(runs)}
    notes = {}
    for run in runs:
        repeat = latest[_repeat_key(run)]
        change = run.figures[run.headline].value - repeat.figures[repeat.headline].value
        if abs(change) > 0 and not _is_part_of(run, repeat):  # NaN is no change
            notes[run.path] = Code.SUPERSEDED(path=run.path, model=run.identity.label)
    return list(notes.values())


def build_rows(all_runs: Sequence[TaskRun]) -> list[Row]:
    """One row for each model, and further rows for its runs under unusual conditions.

    In the same row, those would keep its usual runs from being ranked with other models'.
    """
    runs = current_runs(all_runs)
    popularity = Counter((run.task, run.conditions) for run in runs)
    runs.sort(key=lambda run: (_oddness(run), -popularity[run.task, run.conditions], -run.job.date))
    usual: dict[str, Conditions] = {}
    for run in runs:
        usual.setdefault(run.task, run.conditions)
    # A file stays together: under --limit, its small tasks are complete and the others are not.
    odd_files = {run.path for run in all_runs if run.conditions != usual[run.task]}
    in_usual_files = {_repeat_key(run) for run in all_runs if run.path not in odd_files}
    rows_by_kind: dict[tuple[Identity, bool, bool], list[Row]] = {}
    for run in runs:
        kind = run.identity, _repeat_key(run) in in_usual_files, run.lacks_sound_score
        candidates = rows_by_kind.setdefault(kind, [])
        if all(run.task in row.runs for row in candidates):
            candidates.append(Row(run.identity))
        next(row for row in candidates if run.task not in row.runs).runs[run.task] = run
    cache_users: dict[tuple[str, str], set[Identity]] = {}
    for run in all_runs:
        cache_users.setdefault((run.unkeyed_cache, run.task), set()).add(run.identity)
    rows = [row for of_kind in rows_by_kind.values() for row in of_kind]
    for row in rows:
        row.runs = dict(sorted(row.runs.items()))
        for task, run in row.runs.items():
            for remark in _remarks(run, usual[task], cache_users[run.unkeyed_cache, task]):
                row.remark(remark, [task])
        if len({run.job.origin for run in row.runs.values()} - {""}) > 1:
            row.remark(Code.MIXED_ORIGINS(), row.runs)
    return rows


def _remarks(run: TaskRun, usual: Conditions, cache_users: set[Identity]) -> list[Note]:
    """How a run departs from its task's standard, and from the board's `usual` conditions."""
    remarks = list(run.conditions.departures)
    if run.record.samples > 1 or run.record.generation.get("do_sample"):
        settings = {"do_sample": True, **run.record.sampling}.items()
        covered = [Code.GENERATION_SETTING(name=name, value=value) for name, value in settings]
        remarks = [run.record.sampling_note, *(note for note in remarks if note not in covered)]
    if run.record.has_identical_samples:
        remarks.append(Code.IDENTICAL_SAMPLES())
    if run.record.is_sample:
        remarks.append(Code.SAMPLE_SIZE(size=run.record.size, total=run.record.total))
    if run.lacks_sound_score:
        remarks.append(Code.NO_SOUND_SCORE())
    if change := run.conditions.signature_change(usual):
        remarks.append(change)
    elif run.conditions != usual and run.conditions.departures == usual.departures:
        same_prompts = run.conditions.prompts == usual.prompts
        remarks.append(Code.OTHER_GENERATION() if same_prompts else Code.OTHER_PROMPTS())
    if run.record.empty_replies:
        remarks.append(Code.EMPTY_REPLIES(count=run.record.empty_replies))
    if run.record.generated_elsewhere:
        remarks.append(Code.UNKNOWN_SETTINGS())
    # A chat template changes the prompts, and so the keys of the cache.
    other_templates = (user.chat_template for user in cache_users if user != run.identity)
    if run.unkeyed_cache and run.identity.chat_template in other_templates:
        remarks.append(Code.SHARED_CACHE())
    return remarks
