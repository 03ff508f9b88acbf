"""Rows to hold a score against: our own runs, and the papers'. None is ranked or tested."""

import csv
import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ctg_tasks.analysis.rows import Column, Group, Leaderboard, Row
from ctg_tasks.runs.conditions import Conditions, scoring_of
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.samples import estimate_of
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.stats.paired import average
from ctg_tasks.tasks.roles import saved_role

MEASURED = files(__name__) / "measured.json"
_PUBLISHED = files(__name__) / "published.csv"
_MODELS = "Reference models, not ranked"
_TRIVIAL = "Trivial strategies, which need no model"


def reference_groups(board: Leaderboard) -> list[Group]:
    """The rows that have any of the board's tasks, with only those tasks."""
    own = {task: run for row in reversed(board.rows) for task, run in row.runs.items()}
    columns = board.groups[0].ranked_by
    groups: dict[str, Group] = {}
    for title, record in _records():
        if not (tasks := {task: saved for task, saved in record["tasks"].items() if task in own}):
            continue
        row = _row(record["model"], tasks)
        row.note({record["note"]: [*tasks]} if record.get("note") else {})
        if title in (_MODELS, _TRIVIAL):
            row.note(_differences(row, own))
            row.score = _mean(row, columns)
        groups.setdefault(title, Group(columns, title=title)).rows.append(row)
    for group in groups.values():
        group.rows.sort(key=lambda row: -row.score.value if row.score else 1)
    return list(groups.values())


def lacks_reference(board: Leaderboard) -> str:
    """What to say if no model but the team's has run the board's tasks."""
    if any(group.title != _TRIVIAL for group in board.reference):
        return ""
    return "No reference model has run these tasks. Run ctg_checkpoint or the papers' tasks."


def _records() -> Iterator[tuple[str, dict[str, Any]]]:
    for record in json.loads(MEASURED.read_text("utf-8")):
        yield _TRIVIAL if record["is_trivial"] else _MODELS, record
    for line in csv.DictReader(_PUBLISHED.read_text("utf-8").splitlines()):
        tasks: dict[str, Any] = {}
        for column, value in line.items():
            task, _, metric = column.partition("/")
            if metric and value:
                tasks.setdefault(task, {"figures": {}})["figures"][metric] = [value]
        yield f"Published in {line['source']}, on other prompts", line | {"tasks": tasks}


def _row(model: str, tasks: Mapping[str, Any]) -> Row:
    row = Row(Identity(model))
    for task, saved in tasks.items():
        figures = {name: Figure(*map(float, each)) for name, each in saved["figures"].items()}
        if "gain" in figures:
            row.gains[task] = figures.pop("gain")
        signature, departures = saved.get("signature", ""), tuple(saved.get("departures", ()))
        row.runs[task] = TaskRun(
            task=task,
            identity=row.identity,
            conditions=Conditions(scoring_of(signature), "", "", "{}", departures),
            signature=signature,
            figures=figures,
            prompts=saved.get("prompts", 0),
            complete=not departures,
            date=0,
            path=Path(),
            record=saved,
            role=saved_role(task, {"metrics": [*figures]}),
        )
    # The remedies are for whoever made the run.
    row.doubts = [doubt._replace(remedy="") for doubt in row.doubts]
    return row


def _differences(row: Row, own: Mapping[str, TaskRun]) -> dict[str, list[str]]:
    """Where a reference figure is not of the same prompts and settings as the team's."""
    remarks: dict[str, list[str]] = {}
    for task, run in row.runs.items():
        theirs = own[task].conditions
        change = run.conditions.signature_change(theirs)
        if not change and theirs.departures:
            change = "other prompts or settings than your runs"
        for remark in [*run.conditions.departures, change]:
            remarks.setdefault(remark, []).extend([task] * bool(remark))
    return remarks


def _mean(row: Row, columns: list[Column]) -> Figure | None:
    if not (columns and all(map(row.figure, columns))):
        return None
    if len(columns) == 1:
        return row.figure(columns[0])
    return Figure.of(average([estimate_of(row.runs[task], name, None) for task, name in columns]))
