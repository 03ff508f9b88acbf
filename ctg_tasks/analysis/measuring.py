"""Each row's score and gains, from its samples, or from a cache of what those gave."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import from_json

from ctg_tasks import __version__
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import file_state
from ctg_tasks.runs.samples import estimate_of, unpaired
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import FORMULA, Column, overall
from ctg_tasks.stats.estimate import Estimate, Figure, Scale
from ctg_tasks.stats.paired import difference

FromSamples = Callable[[TaskRun, list[str]], dict[str, Estimate]]
_CACHE_FORMAT = 2


def measure(
    row: Row, columns: list[Column], skipped: list[Note], read: FromSamples
) -> Estimate | None:
    """Sets the row's score and gains, and returns the score if it is defined."""
    pairs = {}
    for task, control in row.controls.items():
        if _same_but_for_wording(row.runs[task], row.runs[control]):
            pairs[task] = control
        else:
            row.remark(Code.NO_GAIN(), [task])
    states = {task: file_state(run.samples_path) for task, run in row.runs.items()}
    row.remark(Code.NO_SAMPLES(), [task for task, state in states.items() if state is None])
    files = [file_state(path) for path in {run.path: None for run in row.runs.values()}]
    # One entry for each row's files, so that a changed run replaces its own.
    place = short_hash([str(run.path.absolute()) for run in row.runs.values()] + [columns])
    entry = cache_folder() / "scores" / f"{place}.json"
    key = short_hash([_CACHE_FORMAT, __version__, FORMULA, files, states])
    if (known := _recalled(entry, key)) is None:
        present = [task for task, state in states.items() if state]
        before = len(skipped)
        known = _computed(row, columns, pairs, present, skipped, read)
        if len(skipped) == before:
            _remember(entry, key, *known)
    score, row.gains = known
    if score is None:
        return None
    row.score = row.figure(columns[0]) if len(columns) == 1 else Figure.of(score)
    return None if math.isnan(score.value) else score


def _computed(
    row: Row,
    columns: list[Column],
    pairs: dict[str, str],
    present: list[str],
    skipped: list[Note],
    read: FromSamples,
) -> tuple[Estimate | None, dict[str, Figure]]:
    """Samples are read one file at a time and let go."""
    wanted = {*columns}
    wanted |= {(side, row.runs[task].headline) for task in pairs for side in (task, pairs[task])}
    estimates: dict[Column, Estimate] = {}
    for task, run in row.runs.items():
        metrics = [metric for name, metric in wanted if name == task and metric in run.figures]
        own = None
        if metrics and task in present:
            try:
                own = read(run, metrics)
            except CTGError as error:
                skipped.append(Code.UNUSABLE_FILE(path=run.samples_path, error=error))
                row.remark(Code.DAMAGED_SAMPLES(), [task])
        own = own or {metric: estimate_of(run, metric, None) for metric in metrics}
        estimates |= {(task, metric): own[metric] for metric in metrics}
    for column in wanted & row.others.keys():
        name, size = f"{row.identity}{column}", min(row.others[column].size or 200, 200)
        estimates[column] = unpaired(name, row.figure(column) or Figure(math.nan), size, size)
    gains = {
        task: Figure.of(difference(estimates[control, metric], estimates[task, metric]).estimate)
        for task, control in pairs.items()
        if (control, metric := row.runs[task].headline) in estimates
    }
    return overall({column: estimates[column] for column in columns}) if columns else None, gains


def _same_but_for_wording(run: TaskRun, control: TaskRun) -> bool:
    one, other = (
        (
            dict(side.conditions.scoring) | {"items": side.record.settings.get("ctg_templates")},
            side.conditions.prompts,
            side.conditions.basis,
        )
        for side in (run, control)
    )
    return one == other


def _recalled(entry: Path, key: str) -> tuple[Estimate | None, dict[str, Figure]] | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = from_json(entry.read_bytes())
        if saved["key"] == key:
            if score := saved["score"]:
                parts = {"influence": np.array(score["influence"]), "scale": Scale[score["scale"]]}
                score = Estimate(**score | parts)
            return score, {task: Figure(*gain) for task, gain in saved["gains"].items()}
    return None


def _remember(entry: Path, key: str, score: Estimate | None, gains: dict[str, Figure]) -> None:
    """A cache that cannot be written only costs time, and a torn entry is no valid JSON."""
    saved: dict[str, Any] = {"key": key, "gains": {t: astuple(gain) for t, gain in gains.items()}}
    saved["score"] = score and vars(score) | {
        "influence": score.influence.tolist(),
        "scale": score.scale.name,
    }
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(json.dumps(saved))
