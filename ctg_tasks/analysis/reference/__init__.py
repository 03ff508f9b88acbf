"""Rows to hold a score against: our own runs, and the papers'. None is ranked or tested."""

import csv
import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.core.notes import Code
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.samples import estimate_of
from ctg_tasks.runs.task_run import Conditions, TaskRun, scoring_of
from ctg_tasks.scoring.overall import Column, overall
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import role_by_name

MEASURED = files(__name__) / "measured.json"
_PUBLISHED = files(__name__) / "published.csv"
_MODELS = "Reference models, not ranked"
TRIVIAL = "Trivial strategies, which need no model"


def reference_groups(board: Leaderboard) -> list[Group]:
    """The rows that have any of the board's tasks, with only those tasks."""
    own = {task: run for row in reversed(board.rows) for task, run in row.runs.items()}
    columns = board.groups[0].ranked_by
    groups: dict[str, Group] = {}
    for title, record in _records():
        if not (tasks := {task: saved for task, saved in record["tasks"].items() if task in own}):
            continue
        row = _row(record["model"], tasks)
        if note := record.get("note"):
            row.remark(Code.FROM_SOURCE(remark=note), tasks)
        row.is_published = title not in (_MODELS, TRIVIAL)
        if not row.is_published:
            _remark_on_differences(row, own)
            row.score = _score(row, columns)
        groups.setdefault(title, Group(columns, title=title)).rows.append(row)
    for group in groups.values():
        group.rows.sort(key=lambda row: -row.score.value if row.score else 1)
    return list(groups.values())


def _records() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each reference row's group title and its data, in the form that measured.json has."""
    for record in json.loads(MEASURED.read_text("utf-8")):
        yield TRIVIAL if record["is_trivial"] else _MODELS, record
    for line in csv.DictReader(_PUBLISHED.read_text("utf-8").splitlines()):
        tasks: dict[str, Any] = {}
        for column, value in line.items():
            task, _, metric = column.partition("/")
            if metric and value:
                tasks.setdefault(task, {"figures": {}})["figures"][metric] = [value]
        title = f"Published in {line['source']}, on other prompts and with junk included"
        yield title, line | {"tasks": tasks}


def _row(model: str, tasks: Mapping[str, Any]) -> Row:
    row = Row(Identity(model))
    for task, saved in tasks.items():
        figures = {name: Figure(*map(float, values)) for name, values in saved["figures"].items()}
        if "gain" in figures:
            row.gains[task] = figures.pop("gain")
        figures = {name: METRICS[name].worded(figure) for name, figure in figures.items()}
        fields = saved | {"figures": figures, "metrics": list(figures)}
        record = SavedTask(**fields, name=task, role=role_by_name(task, *figures))
        if record.is_sample:
            row.remark(Code.SAMPLE(), [task])
        trial = (Code.TRIAL_SIZE(size=record.size, total=record.total),) if record.is_trial else ()
        conditions = Conditions(scoring_of(record.signature), "", "", "{}", trial)
        row.runs[task] = TaskRun(record, SavedRun(), row.identity, conditions, Path())
    # The remedies are for whoever made the run.
    row.doubts = [doubt._replace(remedy="") for doubt in row.doubts]
    return row


def _remark_on_differences(row: Row, own: Mapping[str, TaskRun]) -> None:
    """Notes where a reference figure is not of the same prompts and settings as the team's."""
    for task, run in row.runs.items():
        theirs = own[task].conditions
        change = run.conditions.signature_change(theirs)
        if not change and theirs.departures:
            change = Code.NOT_AS_YOURS()
        for note in filter(None, [*run.conditions.departures, change]):
            row.remark(note, [task])


def _score(row: Row, columns: list[Column]) -> Figure | None:
    if not (columns and all(map(row.figure, columns))):
        return None
    if len(columns) == 1:
        return row.figure(columns[0])
    return Figure.of(overall({c: estimate_of(row.runs[c[0]], c[1], None) for c in columns}))
