"""The leaderboard: rows in groups that compare, with ranks that respect the noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

from tqdm import tqdm

from ctg_tasks.errors import CTGError, suggest
from ctg_tasks.leaderboard.rows import Row, build_rows, superseded
from ctg_tasks.metrics.catalog import METRICS, NEURAL, score_columns
from ctg_tasks.metrics.estimate import ALPHA, Estimate
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.metrics.paired import average, difference, holm
from ctg_tasks.runs.samples import estimate_of, read_samples
from ctg_tasks.runs.store import Paths, load_runs
from ctg_tasks.runs.task_run import Figure, TaskRun
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.suites.catalog import Catalog

Column = tuple[str, str]
"""A task and one of its metrics."""

ROW_ORDERS = ("step", "model")
CONTROLS = {
    "ordered_commongen": "ordered_commongen_control",
    "ordered_commongen_full": "ordered_commongen_control",
    "ordered_commongen_builtin": "ordered_commongen_control_builtin",
}
_NO_SAMPLES = "no samples, so no paired tests or failures (use --log_samples)"
_DAMAGED_SAMPLES = "damaged samples, so no paired tests or failures"


@dataclass
class Group:
    """Rows that compare. Their score is the mean of the `ranked_by` columns."""

    ranked_by: list[Column]
    rows: list[Row] = field(default_factory=list)


@dataclass
class Leaderboard:
    """`skipped` names each file that could not be used, with the reason. `superseded` names each
    whose scores gave way to other scores of a newer run of the same name."""

    groups: list[Group]
    skipped: list[str]
    superseded: list[str]

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]


def leaderboard(paths: Paths, *, sort: str | None = None) -> Leaderboard:
    """Rank the runs in lm-eval's output folders.

    Args:
        paths: Folders or results files.
        sort: A metric, a task, a group or `task/metric` to rank by; or `step` or `model`,
            which only order the rows. By default, the mean of the shared headline metrics.
    """
    store = load_runs(paths)
    rows = build_rows(store.runs)
    columns_of = _headlines if sort in (None, *ROW_ORDERS) else _chosen(str(sort), rows)
    board = Leaderboard(_groups(rows, columns_of), store.skipped, superseded(store.runs))
    with tqdm(total=len(rows), desc="Reading samples", delay=2, leave=False) as progress:
        for group in board.groups:
            scores = {}
            for row in group.rows:
                if (score := _measure(row, group.ranked_by, board.skipped)) is not None:
                    scores[row] = score
                progress.update()
            _rank(group, scores)
            if sort in ROW_ORDERS:
                group.rows.sort(key=lambda row: row.identity.sort_key)
    return board


def _headlines(row: Row) -> list[Column]:
    return score_columns({task: run.figures for task, run in row.runs.items()})


def _chosen(sort: str, rows: list[Row]) -> Callable[[Row], list[Column]]:
    catalog = Catalog()
    tasks = [each.name for each in catalog.definitions(sort)] if sort in catalog.files else [sort]
    task, _, metric = sort.replace(":", "/").replace(",", "/").rpartition("/")

    def columns_of(row: Row) -> list[Column]:
        runs = row.runs.values()
        if named := [(run.task, run.headline) for run in runs if run.task in tasks]:
            return named
        having = [run for run in runs if metric in run.figures and task in ("", run.task)]
        return [(run.task, metric) for run in [r for r in having if not r.is_control] or having]

    if not any(map(columns_of, rows)):
        valid = {
            name
            for row in rows
            for run in row.runs.values()
            for each in run.figures
            for name in (run.task, each, f"{run.task}/{each}")
        }
        raise CTGError(f'No run has "{sort}" to sort by. {suggest(sort, {*valid, *ROW_ORDERS})}')
    return columns_of


def _basis(row: Row, column: Column) -> object:
    run, metric = row.runs[column[0]], column[1]
    return run.conditions, split_signature(run.signature).get(metric) if metric in NEURAL else None


def _groups(rows: list[Row], columns_of: Callable[[Row], list[Column]]) -> list[Group]:
    """A row joins the first group that it shares a column with, and nowhere disagrees with."""
    groups: list[tuple[Group, dict[Column, object]]] = []
    for row in sorted(rows, key=lambda row: (_oddness(row), -len(row.runs), row.identity.sort_key)):
        own = {column: _basis(row, column) for column in columns_of(row)}
        for group, known in groups:
            shared = [column for column in group.ranked_by if column in own]
            agrees = all(known.get(column, basis) == basis for column, basis in own.items())
            if agrees and (shared or not (own or known)):
                group.ranked_by = shared
                group.rows.append(row)
                known.update(own)
                break
        else:
            groups.append((Group(list(own), [row]), own))
    return sorted((group for group, _ in groups), key=lambda group: not group.ranked_by)


def _oddness(row: Row) -> tuple[bool, bool]:
    return not all(run.complete for run in row.runs.values()), bool(row.notes)


def _measure(row: Row, columns: list[Column], skipped: list[str]) -> Estimate | None:
    """Sets the row's score and gains. Samples are read one file at a time and let go."""
    pairs = {task: CONTROLS[task] for task in row.runs if CONTROLS.get(task) in row.runs}
    wanted = {*columns, *((task, "coverage_with_order") for pair in pairs.items() for task in pair)}
    estimates: dict[Column, Estimate] = {}
    lacking: dict[str, list[str]] = {}
    for task, run in row.runs.items():
        metrics = [metric for name, metric in wanted if name == task]
        outcomes = None
        if not run.samples_path.exists():
            lacking.setdefault(_NO_SAMPLES, []).append(task)
        elif metrics:
            try:
                outcomes = Outcomes(sample.outcome for sample in read_samples(run))
            except CTGError as error:
                skipped.append(str(error))
                lacking.setdefault(_DAMAGED_SAMPLES, []).append(task)
        estimates |= {(task, metric): estimate_of(run, metric, outcomes) for metric in metrics}
    row.note(lacking)
    for task, control in pairs.items():
        if _same_but_for_wording(row.runs[task], row.runs[control]):
            without, with_order = (
                estimates[name, "coverage_with_order"] for name in (control, task)
            )
            row.gains[task] = Figure.of(difference(without, with_order).estimate)
        else:
            row.notes.append(f"{task}: no gain, since its control was run under other conditions")
    if not columns:
        return None
    score = average([estimates[column] for column in columns])
    only = row.runs[columns[0][0]].figures[columns[0][1]]
    row.score = only if len(columns) == 1 else Figure.of(score)
    return None if math.isnan(score.value) else score


def _same_but_for_wording(run: TaskRun, control: TaskRun) -> bool:
    one, other = (
        (
            dict(each.conditions.scoring) | {"items": each.record["settings"].get("ctg_templates")},
            each.conditions.prompts,
            each.conditions.basis,
        )
        for each in (run, control)
    )
    return one == other


def _rank(group: Group, scores: dict[Row, Estimate]) -> None:
    lower_is_better = any(METRICS[name].higher_is_better is False for _, name in group.ranked_by)
    sign = 1 if lower_is_better else -1
    ranked = sorted(scores, key=lambda row: sign * scores[row].value)
    pairs = list(combinations(ranked, 2))
    p_values = holm([difference(scores[better], scores[worse]).p_value for better, worse in pairs])
    beaten = [worse for (_, worse), p_value in zip(pairs, p_values, strict=True) if p_value < ALPHA]
    for row in ranked:
        row.rank = 1 + beaten.count(row)
    group.rows = ranked + [row for row in group.rows if row not in scores]
