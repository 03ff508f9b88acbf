"""Each row's score and gains, from its samples, or from a cache while those are unchanged."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from ctg_tasks import __version__
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import file_state
from ctg_tasks.runs.samples import estimate_of
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import FORMULA, Column, overall
from ctg_tasks.stats.estimate import Estimate, Figure, Scale
from ctg_tasks.stats.paired import difference

ReadEstimates = Callable[[TaskRun, list[str]], dict[str, Estimate]]
"""Gives a run's estimates of the named metrics, from its samples file."""

_CACHE_FORMAT = 4


class _Scores(NamedTuple):
    score: Estimate | None
    gains: dict[str, Figure]


def score_row(
    row: Row, columns: list[Column], skipped: list[Note], read: ReadEstimates
) -> Estimate | None:
    """Sets the row's score and gains, and returns the score if it is defined.

    Damaged samples files are added to `skipped`.
    """
    controls = {}
    for task, control in row.controls.items():
        if _setup_but_for_wording(row.runs[task]) == _setup_but_for_wording(row.runs[control]):
            controls[task] = control
        else:
            row.remark(Code.NO_GAIN(), [task])
    states = {task: file_state(run.samples_path) for task, run in row.runs.items()}
    row.remark(Code.NO_SAMPLES(), [task for task, state in states.items() if state is None])
    results_files = [run.path.absolute() for run in row.runs.values()]
    # The entry is named after the files and not their state, so a changed run replaces its own.
    entry = cache_folder() / "scores" / f"{short_hash([*map(str, results_files), columns])}.json"
    results_states = [file_state(path) for path in dict.fromkeys(results_files)]
    judges = [(run.judge_label, file_state(run.verdicts_path)) for run in row.runs.values()]
    key = short_hash([_CACHE_FORMAT, __version__, FORMULA, results_states, states, judges])
    if (scores := _read_cache(entry, key)) is None:
        skipped_before = len(skipped)
        scores = _scores_from_samples(row, columns, controls, skipped, read)
        if len(skipped) == skipped_before:
            _write_cache(entry, key, scores)
    score, row.gains = scores
    if score is None:
        return None
    row.score = row.figure(columns[0]) if len(columns) == 1 else Figure.of(score)
    return None if math.isnan(score.value) else score


def _scores_from_samples(
    row: Row,
    columns: list[Column],
    controls: dict[str, str],
    skipped: list[Note],
    read: ReadEstimates,
) -> _Scores:
    """Reads one samples file at a time, so that memory does not grow with the number of tasks."""
    wanted = set(columns)
    for task, control in controls.items():
        wanted |= {(task, row.runs[task].headline), (control, row.runs[task].headline)}
    estimates: dict[Column, Estimate] = {}
    for task, run in row.runs.items():
        metrics = [metric for metric in run.figures if (task, metric) in wanted]
        paired = {}
        if metrics and run.samples_path.exists():
            try:
                paired = read(run, metrics)
            except CTGError as error:
                skipped.append(Code.UNUSABLE_FILE(path=run.samples_path, error=error))
                row.remark(Code.DAMAGED_SAMPLES(), [task])
        for metric in metrics:
            estimates[task, metric] = paired.get(metric) or estimate_of(run, metric, None)
    for column in wanted & row.others.keys():
        estimates[column] = row.other_estimate(column)
    gains = {}
    for task, control in controls.items():
        if (control, headline := row.runs[task].headline) in estimates:
            gain = difference(estimates[control, headline], estimates[task, headline])
            gains[task] = Figure.of(gain.estimate)
    score = overall({column: estimates[column] for column in columns}) if columns else None
    return _Scores(score, gains)


def _setup_but_for_wording(run: TaskRun) -> object:
    """What a task and its control must share. Their items differ, but not a user's templates."""
    scoring = dict(run.conditions.scoring) | {"items": run.record.settings.get("ctg_templates")}
    return scoring, run.conditions.prompts, run.conditions.basis


def _read_cache(entry: Path, key: str) -> _Scores | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = from_json(entry.read_bytes())
        if saved["key"] == key:
            if score := saved["score"]:
                parts = {"influence": np.array(score["influence"]), "scale": Scale[score["scale"]]}
                score = Estimate(**score | parts)
            return _Scores(score, {task: Figure(*gain) for task, gain in saved["gains"].items()})
    return None


def _write_cache(entry: Path, key: str, scores: _Scores) -> None:
    """Never raises: a missing entry only costs time, and a half-written one is no valid JSON."""
    gains = {task: astuple(gain) for task, gain in scores.gains.items()}
    saved: dict[str, Any] = {"key": key, "gains": gains, "score": None}
    if score := scores.score:
        parts = {"influence": score.influence.tolist(), "scale": score.scale.name}
        saved["score"] = {field.name: getattr(score, field.name) for field in fields(score)} | parts
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps(saved))
