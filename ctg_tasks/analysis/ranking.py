"""The leaderboard: the figure that a user names, the rows that compare, and their places."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

from tqdm import tqdm

from ctg_tasks.analysis.cost import spending_of
from ctg_tasks.analysis.reference import reference_groups
from ctg_tasks.analysis.row_scores import ReadEstimates, score_row
from ctg_tasks.analysis.rows import Group, Leaderboard, Row, build_rows, superseded
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.core.price import Price
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.metrics.sense import SENSE_METRICS
from ctg_tasks.runs.reader import Store, load_runs
from ctg_tasks.runs.samples import estimates_of
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import Column, overall_value
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import significant_gaps
from ctg_tasks.tasks.catalog import Catalog, shipped_files

SCORE, HEADLINE, WARNINGS = "score", "headline", "warnings"
COSTS = ("tokens_per_answer", "tokens", "prompt_tokens", "reasoning_tokens", "seconds", "money")
_ROW_ORDERS = ("step", "model")


def columns_for(name: str, rows: list[Row]) -> Callable[[Row], list[Column]]:
    """A function that gives the columns of a row that a `--sort` or `--column` name stands for.

    It raises if none of the rows has such a column.
    """
    task, _, metric = name.rpartition("/" if "/" in name else ",")
    named_tasks, tasks_of_metric = _tasks_in(name), _tasks_in(task)

    def columns_of(row: Row) -> list[Column]:
        if name in (SCORE, HEADLINE):
            return row.score_columns if name == SCORE else row.headlines
        if runs := [run for run in row.runs.values() if run.task in named_tasks]:
            return [(run.task, run.deciding_metric) for run in runs]
        if metric == "gain" and task in row.gains:  # not yet there when rows are ranked
            return [(task, metric)]
        found, of_controls = list[Column](), list[Column]()
        for run in row.runs.values():
            own_metric = run.headline if metric == HEADLINE else metric
            if own_metric in run.figures and (not task or run.task in tasks_of_metric):
                (of_controls if run.is_control else found).append((run.task, own_metric))
        return found or of_controls or _of_other_benchmarks(name, task, metric, row)

    if not any(map(columns_of, rows)):
        if metric in SENSE_METRICS:
            raise CTGError(f'No run has "{name}". Have a judge read the runs first: `ctg judge`.')
        known = {column for row in rows for column in row.others}
        for run in (run for row in rows for run in row.runs.values()):
            known |= {(run.task, own_metric) for own_metric in run.figures}
        valid = {part for column in known for part in (*column, "/".join(column))}
        raise CTGError(f'No run has "{name}". {suggest(name, {*valid, SCORE, HEADLINE})}')
    return columns_of


def _tasks_in(name: str) -> list[str]:
    """The tasks of a shipped group, or else the name itself."""
    if name in shipped_files():
        return [definition.name for definition in Catalog().definitions(name)]
    return [name]


def _of_other_benchmarks(name: str, task: str, metric: str, row: Row) -> list[Column]:
    """The one column of another benchmark that the name stands for, if there is one."""
    metric = metric.removesuffix(",none")
    if (task, metric) in row.others:
        return [(task, metric)]
    found = []
    for other_task, other_metric in row.others:
        without_filter = other_metric.partition(",")[0]
        if name == other_task or (task in ("", other_task) and metric == without_filter):
            found.append((other_task, other_metric))
    if len(found) > 1:
        raise CTGError(f'"{name}" could be {" or ".join(map("/".join, found[:6]))}. Name one.')
    return found


class NamedFigure(NamedTuple):
    """A row's figure under a name that the user gave.

    Attributes:
        basis: The tasks and metrics that it is made of, such as "ctg_len/csr + ctg_order/csr".
        departures: How its `runs` depart from the standard.
        metric_is_implicit: The user named no metric, so it may be `sound_score` or a headline.
    """

    value: float
    is_rate: bool
    basis: str
    runs: list[TaskRun]
    departures: list[Note]
    metric_is_implicit: bool


def reader_for(name: str, rows: list[Row]) -> Callable[[Row], NamedFigure | None]:
    """A function that gives a row's figure of that name, or None if the row lacks it."""
    task, _, metric = name.rpartition("/")
    if metric in COSTS:
        return _cost_reader(metric, columns_for(task or SCORE, rows), rows)
    columns_of = columns_for(name, rows)

    def read(row: Row) -> NamedFigure | None:
        if not (columns := sorted(columns_of(row))):
            return None
        runs = [row.runs[task] for task, _ in columns if task in row.runs]
        departures, parts = [note for run in runs for note in run.departures], []
        for column in columns:
            other = row.others.get(column)
            setup = other.setup if other else _judge_of(row, column)
            parts.append("/".join(column) + (f" ({setup})" if setup else ""))
            if column[1] in RELIABILITY and not other:
                parts[-1] += f" ({row.runs[column[0]].record.samples} samples)"
            if other and other.is_trial:
                departures.append(Code.TRIAL())
        value = overall_value({c: figure.value for c in columns if (figure := row.figure(c))})
        is_rate, basis = all(map(row.is_rate, columns)), " + ".join(parts)
        metric_is_implicit = bool(runs) and (
            name == SCORE or name in shipped_files() or name in row.runs
        )
        return NamedFigure(
            value, is_rate, basis, runs, [*dict.fromkeys(departures)], metric_is_implicit
        )

    return read


def cost_fields(runs: Iterable[TaskRun]) -> dict[str, float | None]:
    spent = spending_of(run.record for run in runs)
    return {name: getattr(spent, name) for name in COSTS}


def _cost_reader(
    name: str, columns_of: Callable[[Row], list[Column]], rows: list[Row]
) -> Callable[[Row], NamedFigure | None]:
    """Reads what the tasks of some columns cost together."""

    def read(row: Row) -> NamedFigure | None:
        runs = [row.runs[task] for task, _ in sorted(columns_of(row)) if task in row.runs]
        if not runs or (value := cost_fields(runs)[name]) is None:
            return None
        basis = " + ".join(f"{run.task}/{name}" for run in runs)
        departures = dict.fromkeys(note for run in runs for note in run.departures)
        return NamedFigure(value, False, basis, runs, list(departures), metric_is_implicit=False)

    if not any(map(read, rows)):
        remedy = "Add --price IN,OUT." if name == "money" else "Its back end did not report it."
        raise CTGError(f'No run has "{name}". {remedy}')
    return read


def sorting_columns(sort: str | None, rows: list[Row]) -> Callable[[Row], list[Column]]:
    return columns_for(SCORE if sort is None or sort in _ROW_ORDERS else sort, rows)


def ranked(store: Store, sort: str | None, read: ReadEstimates) -> Leaderboard:
    """Groups the store's runs into rows that compare, scores them, and gives them their places."""
    rows = build_rows(store.runs)
    columns_of = sorting_columns(sort, rows)
    board = Leaderboard(_groups(rows, columns_of), store.skipped, superseded(store.runs))
    if any(_judge_of(row, column) for row in rows for column in columns_of(row)):
        _remark_on_judges(rows)
    with tqdm(total=len(rows), desc="Reading samples", delay=2, leave=False) as progress:
        for group in board.groups:
            scores = {}
            for row in group.rows:
                if (score := score_row(row, group.ranked_by, board.skipped, read)) is not None:
                    scores[row] = score
                progress.update()
            if scores:
                _rank(group, scores)
            if sort in _ROW_ORDERS:
                group.rows.sort(key=lambda row: row.identity.sort_key)
    return board


def _judge_of(row: Row, column: Column) -> str:
    """The label of the judge of sense behind a figure, if there is one."""
    task, metric = column
    return row.runs[task].judge_label if task in row.runs and metric in SENSE_METRICS else ""


def _remark_on_judges(rows: list[Row]) -> None:
    for row in rows:
        for task, run in row.runs.items():
            if judgement := run.judgement:
                row.remark(Code.JUDGED_BY(judge=judgement.judge.summary), [task])
                if judgement.unreadable or judgement.unasked:
                    row.remark(Code.PARTLY_JUDGED(), [task])
            elif not run.is_control:
                row.remark(Code.NOT_JUDGED(), [task])


def _setup(row: Row, column: Column) -> object:
    """What must be equal for two rows' figures in this column to compare."""
    if column in row.others:
        return row.others[column].setup
    run, metric = row.runs[column[0]], column[1]
    neural_model = split_signature(run.record.signature).get(metric) if metric in NEURAL else None
    return (
        run.conditions,
        neural_model,
        _judge_of(row, column),
        run.record.samples if metric in RELIABILITY else None,
    )


def _groups(rows: list[Row], columns_of: Callable[[Row], list[Column]]) -> list[Group]:
    """Puts each row in the first group that it shares a column with, under the same setup.

    Rows that have none of the columns make a group of their own, which comes last.
    """
    groups: list[tuple[Group, dict[Column, object]]] = []
    for row in sorted(rows, key=_most_usual_first):
        setups = {column: _setup(row, column) for column in columns_of(row)}
        for group, group_setups in groups:
            shared = [column for column in group.ranked_by if column in setups]
            agrees = all(group_setups.get(c, setup) == setup for c, setup in setups.items())
            are_both_unranked = not setups and not group_setups
            if (shared and agrees) or are_both_unranked:
                group.ranked_by = shared
                group.rows.append(row)
                group_setups.update(setups)
                break
        else:
            groups.append((Group(list(setups), [row]), setups))
    return sorted((group for group, _ in groups), key=lambda group: not group.ranked_by)


def _most_usual_first(row: Row) -> tuple[Any, ...]:
    is_trial = any(run.record.is_trial for run in row.runs.values())
    return row.lacks_sound_score, is_trial, bool(row.remarks), -len(row.runs), row.identity.sort_key


def _rank(group: Group, scores: dict[Row, Estimate]) -> None:
    """Sorts the group's rows by score, and gives each its range of places."""
    is_higher_better = all(map(next(iter(scores)).is_higher_better, group.ranked_by))
    standing = sorted(scores, key=lambda row: scores[row].value, reverse=is_higher_better)
    differs = significant_gaps([scores[row] for row in standing])
    for place, row in enumerate(standing):
        row.rank = 1 + int(differs[place, :place].sum())
        row.worst_rank = len(standing) - int(differs[place, place:].sum())
        row.tied_with = [other for other in compress(standing, ~differs[place]) if other is not row]
    best = standing[0]
    group.beaten_alone = [
        row for row in best.tied_with if significant_gaps([scores[best], scores[row]])[0, 1]
    ]
    group.standing = standing
    group.rows = standing + [row for row in group.rows if row not in scores]


def leaderboard(
    paths: Paths, *, sort: str | None = None, reference: bool = False, price: object = None
) -> Leaderboard:
    """Rank the runs in lm-eval's output folders.

    Args:
        paths: Folders or results files.
        sort: A metric, a task, a group or `task/metric` to rank by, which may be another
            benchmark's from the same job; or `step` or `model`, which only order the rows.
            `headline` is the mean of the papers' figures, and the default that of `sound_score`.
        reference: Add our reference runs and the papers' published rows for the same tasks.
        price: For a million tokens sent and generated, as a pair. It replaces the runs' own.
    """
    store = load_runs(paths)
    if price is not None:
        rate = Price.parse(price)
        store.runs = [
            replace(run, record=run.record.changed(money=run.record.money_at(rate)))
            for run in store.runs
        ]
    board = ranked(store, sort, estimates_of)
    board.reference = reference_groups(board) if reference else []
    return board
