"""From the runs in a store to the rows of a leaderboard."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ctg_tasks.runs.conditions import Conditions
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.task_run import Figure, TaskRun


@dataclass(eq=False)
class Row:
    """One model or checkpoint, with at most one run of each task.

    Attributes:
        score: What it is ranked by, or None if it lacks the figure.
        rank: One more than the number of rows in its group that are significantly better.
        gains: For each ordered task, `coverage_with_order` minus that of its control.
        notes: How its runs depart from the standard, and what they lack.
    """

    identity: Identity
    runs: dict[str, TaskRun] = field(default_factory=dict)
    score: Figure | None = None
    rank: int | None = None
    gains: dict[str, Figure] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def note(self, tasks_by_remark: dict[str, list[str]]) -> None:
        for remark, tasks in tasks_by_remark.items():
            everywhere = len(tasks) == len(self.runs)
            self.notes.append(remark if everywhere else f"{', '.join(tasks)}: {remark}")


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
            row.notes.append("its tasks came from different servers or commits of this name")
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
    rivals = {each for each in cache_users if each.chat_template == run.identity.chat_template}
    if run.cache and len(rivals) > 1:
        remarks.append("shares a --use_cache path with another model, so may hold its answers")
    return remarks
