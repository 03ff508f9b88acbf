"""From the runs in a store to the rows of a leaderboard."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.wording import WORDING
from ctg_tasks.runs.conditions import Conditions
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.others import Others
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import TrustWarning, score_columns, trust_warnings
from ctg_tasks.stats.estimate import Figure

Column = tuple[str, str]
"""A task and one of its metrics."""


@dataclass(eq=False)
class Row:
    """One model or checkpoint, with at most one run of each task.

    Attributes:
        score: What it is ranked by, or None if it lacks the figure.
        rank: One more than the number of rows in its group that are significantly better.
        worst_rank: The number of rows in its group, less those that are significantly worse.
        gains: For each task with a control, its headline minus the control's.
        notes: How its runs depart from the standard, and what they lack.
        remarks: The same, without the tasks that each is about.
    """

    identity: Identity
    runs: dict[str, TaskRun] = field(default_factory=dict)
    score: Figure | None = None
    rank: int | None = None
    gains: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    worst_rank: int | None = None
    remarks: list[str] = field(default_factory=list)

    def note(self, tasks_by_remark: dict[str, list[str]]) -> None:
        for remark, tasks in (each for each in tasks_by_remark.items() if each[1]):
            everywhere = len(tasks) == len(self.runs)
            self.notes.append(remark if everywhere else f"{', '.join(tasks)}: {remark}")
            short = remark.partition(": ")[0] if remark.startswith("trial") else remark
            self.remarks += [short] * (short not in self.remarks)

    @property
    def place(self) -> str:
        """The places that it could have, such as "2–4"."""
        return "–".join(str(each) for each in {self.rank: 0, self.worst_rank: 0} if each) or "-"

    @property
    def headlines(self) -> list[Column]:
        return score_columns({task: run.role for task, run in self.runs.items()})

    @property
    def controls(self) -> dict[str, str]:
        pairs = ((task, run.task) for run in self.runs.values() for task in run.role.control_of)
        return {task: control for task, control in pairs if task in self.runs}

    @cached_property
    def others(self) -> Others:
        """Of the other benchmarks in its runs' jobs, the newest."""
        by_age = sorted(self.runs.values(), key=lambda run: run.recency)
        return {column: each for run in by_age for column, each in run.others.items()}

    @property
    def is_bare(self) -> bool:
        return all(run.is_bare for run in self.runs.values())

    @cached_property
    def doubts(self) -> list[TrustWarning]:
        """Why its score cannot be trusted, if it cannot."""
        return doubts_of(self.runs.values())

    def figure(self, column: Column) -> Figure | None:
        task, metric = column
        if task in self.runs:
            return self.gains.get(task) if metric == "gain" else self.runs[task].figures.get(metric)
        if (other := self.others.get(column)) is None:
            return None
        error = math.nan if other.stderr is None else other.stderr
        return Figure(other.value, other.value - 1.96 * error, other.value + 1.96 * error, error)

    def is_rate(self, column: Column) -> bool:
        if column in self.others:
            return self.others[column].is_rate
        return column[1] not in WORDING or WORDING[column[1]].is_rate

    def is_higher_better(self, column: Column) -> bool:
        if column in self.others:
            return self.others[column].higher_is_better
        return METRICS[column[1]].higher_is_better is not False


@dataclass
class Group:
    """Rows that compare. Their score is the mean of the `ranked_by` columns.

    Attributes:
        standing: The rows that have a score, the best first.
        close_to_first: Those of them that cannot be told from the best.
        title: Only for reference rows: where they come from.
    """

    ranked_by: list[Column]
    rows: list[Row] = field(default_factory=list)
    standing: list[Row] = field(default_factory=list)
    close_to_first: list[Row] = field(default_factory=list)
    title: str = ""


@dataclass
class Leaderboard:
    """`skipped` names each file that could not be used, with the reason. `superseded` names each
    whose scores gave way to other scores of a newer run of the same name. `reference`
    has rows to hold the scores against, which are not among `rows`."""

    groups: list[Group]
    skipped: list[str]
    superseded: list[str]
    reference: list[Group] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]


def doubts_of(runs: Collection[TaskRun]) -> list[TrustWarning]:
    rates = [(run.role, {name: each.value for name, each in run.figures.items()}) for run in runs]
    return trust_warnings(rates, all(run.is_bare for run in runs))


def preference(run: TaskRun) -> tuple[bool, int, int, float]:
    """Sorts a full, standard and recent run first."""
    return not run.complete, len(run.conditions.departures), -run.prompts, -run.date


def current_runs(runs: Iterable[TaskRun]) -> list[TaskRun]:
    """The newest of each set of repeats, without trials that a full run has superseded."""
    by_age = sorted(runs, key=lambda run: run.recency)
    newest = {_slot(run): run for run in by_age}.values()

    def but_for_prompts(run: TaskRun) -> tuple[object, ...]:
        return run.identity, run.task, run.conditions.scoring, run.conditions.basis

    finished = {but_for_prompts(run) for run in newest if run.complete}
    # A superseded trial stays while another model has only that trial to be compared by.
    needed = {
        (run.task, run.conditions)
        for run in newest
        if run.complete or but_for_prompts(run) not in finished
    }
    return [run for run in newest if (run.task, run.conditions) in needed]


def superseded(runs: Sequence[TaskRun]) -> list[str]:
    """Greedy repeats agree, so one that does not may be another model under the same name."""
    newest = {_slot(run): run for run in sorted(runs, key=lambda run: run.recency)}
    notices = {
        run.path: f"{run.path}: a newer run of {run.identity.label} has other scores, and counts."
        for run in runs
        if abs(run.value - newest[_slot(run)].value) > 0
    }
    return list(notices.values())


def _slot(run: TaskRun) -> tuple[Identity, str, Conditions]:
    return run.identity, run.task, run.conditions


def build_rows(all_runs: Sequence[TaskRun]) -> list[Row]:
    """A model has further rows for its unusual runs, which must not unrank its usual ones."""
    runs = current_runs(all_runs)
    popularity = Counter((run.task, run.conditions) for run in runs)
    runs.sort(
        key=lambda run: (*preference(run)[:2], -popularity[run.task, run.conditions], -run.date)
    )
    usual: dict[str, Conditions] = {}
    for run in runs:
        usual.setdefault(run.task, run.conditions)
    # A run stays together: under --limit, its small tasks are complete and the others are not.
    odd_files = {run.path for run in all_runs if run.conditions != usual[run.task]}
    ordinary = {_slot(run) for run in all_runs if run.path not in odd_files}
    rows: dict[tuple[Identity, bool], list[Row]] = {}
    for run in runs:
        own = rows.setdefault((run.identity, _slot(run) in ordinary), [])
        if all(run.task in row.runs for row in own):
            own.append(Row(run.identity))
        next(row for row in own if run.task not in row.runs).runs[run.task] = run
    cache_users: dict[tuple[str, str], set[Identity]] = {}
    for run in all_runs:
        cache_users.setdefault((run.cache, run.task), set()).add(run.identity)
    for row in (every_row := [row for own in rows.values() for row in own]):
        row.runs = dict(sorted(row.runs.items()))
        remarks: dict[str, list[str]] = {}
        for task, run in row.runs.items():
            for remark in _remarks(run, usual[task], cache_users[run.cache, task]):
                remarks.setdefault(remark, []).append(task)
        row.note(remarks)
        if len({run.origin for run in row.runs.values()} - {""}) > 1:
            row.note({"its tasks came from different servers or commits of this name": [*row.runs]})
    return every_row


def _remarks(run: TaskRun, usual: Conditions, cache_users: set[Identity]) -> list[str]:
    remarks = list(run.conditions.departures)
    if change := run.conditions.signature_change(usual):
        remarks.append(change)
    elif run.conditions != usual and run.conditions.departures == usual.departures:
        other = "prompts" if run.conditions.prompts != usual.prompts else "generation settings"
        remarks.append(f"other {other} than the other rows")
    if run.record.get("generated_elsewhere"):
        remarks.append("generated elsewhere, with unknown settings")
    # A chat template changes the prompts, and so the keys of the cache.
    rivals = (each for each in cache_users if each != run.identity)
    if run.cache and any(each.chat_template == run.identity.chat_template for each in rivals):
        remarks.append("shares a --use_cache path with another model, so may hold its answers")
    return remarks
