"""Figures as users name them: `score`, a task, a group, a metric or `TASK/METRIC`."""

from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from ctg_tasks.analysis.rows import Column, Row
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.catalog import Catalog

SCORE, WARNINGS = "score", "warnings"


def columns_for(name: str, rows: list[Row]) -> Callable[[Row], list[Column]]:
    """A row's columns whose mean the name stands for. It raises if no row has any."""
    catalog = Catalog()
    tasks = [each.name for each in catalog.definitions(name)] if name in catalog.files else [name]
    task, _, metric = name.rpartition("/" if "/" in name else ":" if ":" in name else ",")
    members = [each.name for each in catalog.definitions(task)] if task in catalog.files else [task]

    def columns_of(row: Row) -> list[Column]:
        runs = row.runs.values()
        if name == SCORE:
            return row.headlines
        if named := [(run.task, run.headline) for run in runs if run.task in tasks]:
            return named
        if metric == "gain" and task in row.gains:  # not yet there when rows are ranked
            return [(task, metric)]
        having = [r for r in runs if metric in r.figures and (not task or r.task in members)]
        ours = [(run.task, metric) for run in [r for r in having if not r.is_control] or having]
        return ours or _of_other_benchmarks(name, task, metric.removesuffix(",none"), row)

    if not any(map(columns_of, rows)):
        known = {(r.task, each) for row in rows for r in row.runs.values() for each in r.figures}
        known |= {column for row in rows for column in row.others}
        valid = {each for column in known for each in (*column, "/".join(column))}
        raise CTGError(f'No run has "{name}". {suggest(name, {*valid, SCORE})}')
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


class Reading(NamedTuple):
    """A row's figure, what it is the figure of, its runs, and how they depart from the standard."""

    value: float
    is_rate: bool
    basis: str
    runs: list[TaskRun]
    departures: list[str]


def reader_for(name: str, rows: list[Row]) -> Callable[[Row], Reading | None]:
    columns_of = columns_for(name, rows)

    def read(row: Row) -> Reading | None:
        if not (columns := tuple(sorted(columns_of(row)))):
            return None
        runs = [row.runs[task] for task, _ in columns if task in row.runs]
        departures = [each for run in runs for each in run.departures]
        if any(row.others[each].is_trial for each in columns if each in row.others):
            departures.append("trial with --limit or --samples")
        value = fmean(figure.value for each in columns if (figure := row.figure(each)))
        is_rate = all(map(row.is_rate, columns))
        setups = (f" ({row.others[each].setup})" if each in row.others else "" for each in columns)
        basis = " + ".join("/".join(each) + next(setups) for each in columns)
        return Reading(value, is_rate, basis, runs, list(dict.fromkeys(departures)))

    return read
