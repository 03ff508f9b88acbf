"""The leaderboard: the figure that a user names, the rows that compare, and their places."""

from collections.abc import Callable
from typing import NamedTuple

from tqdm import tqdm

from ctg_tasks.analysis.measuring import FromSamples, measure
from ctg_tasks.analysis.reference import reference_groups
from ctg_tasks.analysis.rows import Group, Leaderboard, Row, build_rows, superseded
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.runs.reader import Store, load_runs
from ctg_tasks.runs.samples import estimates_of
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import Column, overall_value
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import clear_gaps
from ctg_tasks.tasks.catalog import Catalog, shipped_files

SCORE, HEADLINE, WARNINGS = "score", "headline", "warnings"


def columns_for(name: str, rows: list[Row]) -> Callable[[Row], list[Column]]:
    """A row's columns that the name stands for. It raises if no row has any."""
    catalog = Catalog()
    tasks = (
        [definition.name for definition in catalog.definitions(name)]
        if name in catalog.files
        else [name]
    )
    task, _, metric = name.rpartition("/" if "/" in name else ",")
    members = (
        [definition.name for definition in catalog.definitions(task)]
        if task in catalog.files
        else [task]
    )

    def columns_of(row: Row) -> list[Column]:
        runs = row.runs.values()
        if name in (SCORE, HEADLINE):
            return row.score_columns if name == SCORE else row.headlines
        if named := [(run.task, run.deciding_metric) for run in runs if run.task in tasks]:
            return named
        if metric == "gain" and task in row.gains:  # not yet there when rows are ranked
            return [(task, metric)]
        having = {
            run: own
            for run in runs
            if (own := run.headline if metric == HEADLINE else metric) in run.figures
            and (not task or run.task in members)
        }
        ours = [(r.task, having[r]) for r in [r for r in having if not r.is_control] or having]
        return ours or _of_other_benchmarks(name, task, metric.removesuffix(",none"), row)

    if not any(map(columns_of, rows)):
        known = {
            (r.task, measure) for row in rows for r in row.runs.values() for measure in r.figures
        }
        known |= {column for row in rows for column in row.others}
        valid = {part for column in known for part in (*column, "/".join(column))}
        raise CTGError(f'No run has "{name}". {suggest(name, {*valid, SCORE, HEADLINE})}')
    return columns_of


def _of_other_benchmarks(name: str, task: str, metric: str, row: Row) -> list[Column]:
    if (task, metric) in row.others:
        return [(task, metric)]
    found = [
        column
        for column in row.others
        if name == column[0] or (task in ("", column[0]) and metric == column[1].partition(",")[0])
    ]
    if len(found) > 1:
        raise CTGError(f'"{name}" could be {" or ".join(map("/".join, found[:6]))}. Name one.')
    return found


class NamedFigure(NamedTuple):
    """A row's figure, what it is the figure of, its runs, and how they depart from the standard.

    `is_unnamed` means that the user named no metric, so it may be `sound_score` or a headline.
    """

    value: float
    is_rate: bool
    basis: str
    runs: list[TaskRun]
    departures: list[Note]
    is_unnamed: bool


def reader_for(name: str, rows: list[Row]) -> Callable[[Row], NamedFigure | None]:
    columns_of = columns_for(name, rows)

    def read(row: Row) -> NamedFigure | None:
        if not (columns := tuple(sorted(columns_of(row)))):
            return None
        runs = [row.runs[task] for task, _ in columns if task in row.runs]
        departures = [note for run in runs for note in run.departures]
        if any(row.others[column].is_trial for column in columns if column in row.others):
            departures.append(Code.TRIAL())
        value = overall_value(
            {column: found.value for column in columns if (found := row.figure(column))}
        )
        is_rate = all(map(row.is_rate, columns))
        setups = (
            f" ({row.others[column].setup})" if column in row.others else "" for column in columns
        )
        basis = " + ".join("/".join(column) + next(setups) for column in columns)
        is_unnamed = bool(runs) and (name == SCORE or name in shipped_files() or name in row.runs)
        return NamedFigure(value, is_rate, basis, runs, [*dict.fromkeys(departures)], is_unnamed)

    return read


ROW_ORDERS = ("step", "model")


def sorting_columns(sort: str | None, rows: list[Row]) -> Callable[[Row], list[Column]]:
    return columns_for(SCORE if sort in (None, *ROW_ORDERS) else str(sort), rows)


def ranked(store: Store, sort: str | None, read: FromSamples) -> Leaderboard:
    rows = build_rows(store.runs)
    columns_of = sorting_columns(sort, rows)
    board = Leaderboard(_groups(rows, columns_of), store.skipped, superseded(store.runs))
    with tqdm(total=len(rows), desc="Reading samples", delay=2, leave=False) as progress:
        for group in board.groups:
            scores = {}
            for row in group.rows:
                if (score := measure(row, group.ranked_by, board.skipped, read)) is not None:
                    scores[row] = score
                progress.update()
            _rank(group, scores)
            if sort in ROW_ORDERS:
                group.rows.sort(key=lambda row: row.identity.sort_key)
    return board


def _basis(row: Row, column: Column) -> object:
    if column in row.others:
        return row.others[column].setup
    run, metric = row.runs[column[0]], column[1]
    return run.conditions, split_signature(run.record.signature).get(
        metric
    ) if metric in NEURAL else None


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


def _oddness(row: Row) -> tuple[bool, ...]:
    is_trial = not all(run.complete for run in row.runs.values())
    return row.lacks_sound_score, is_trial, bool(row.remarks)


def _rank(group: Group, scores: dict[Row, Estimate]) -> None:
    if not scores:
        return
    sign = -1 if all(map(next(iter(scores)).is_higher_better, group.ranked_by)) else 1
    group.standing = standing = sorted(scores, key=lambda row: sign * scores[row].value)
    is_clear = clear_gaps([scores[row] for row in standing])
    for place, row in enumerate(standing):
        row.rank = 1 + int(is_clear[place, :place].sum())
        row.worst_rank = len(standing) - int(is_clear[place, place:].sum())
        others = zip(standing, is_clear[place], strict=True)
        row.tied_with = [other for other, is_apart in others if not is_apart and other is not row]
    group.rows = standing + [row for row in group.rows if row not in scores]


def leaderboard(paths: Paths, *, sort: str | None = None, reference: bool = False) -> Leaderboard:
    """Rank the runs in lm-eval's output folders.

    Args:
        paths: Folders or results files.
        sort: A metric, a task, a group or `task/metric` to rank by, which may be another
            benchmark's from the same job; or `step` or `model`, which only order the rows.
            `headline` is the mean of the papers' figures, and the default that of `sound_score`.
        reference: Add our reference runs and the papers' published rows for the same tasks.
    """
    board = ranked(load_runs(paths), sort, estimates_of)
    board.reference = reference_groups(board) if reference else []
    return board
