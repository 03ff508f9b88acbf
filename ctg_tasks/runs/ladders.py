"""One `constraints_held` for a model that has run both ladders, in one job or in two."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from ctg_tasks.core.errors import CTGError
from ctg_tasks.metrics.catalog import HELD, METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Figure

SHORT, LONG = "ctg_ladder", "ctg_ladder_long"
# The two runs may have other draws and numbers of samples, and the long one more room to reason.
_MAY_DIFFER = ("ctg_seed", "ctg_samples", "ctg_reasoning_tokens", "max_gen_toks")


def with_ladders_joined(runs: list[TaskRun]) -> list[TaskRun]:
    """Give each run of a ladder the figure that is fitted to it and to the model's largest, newest
    run of the other ladder, if that was asked in the same way."""
    alike = defaultdict[object, list[TaskRun]](list)
    for run in filter(_has_every_rung, runs):
        alike[run.task, _setup(run)].append(run)

    def joined(run: TaskRun) -> TaskRun:
        others = alike[LONG if run.task == SHORT else SHORT, _setup(run)]
        other = max(others, key=lambda other: (other.record.size, other.recency), default=None)
        return run if other is None else _extended(run, other)

    return [joined(run) if _has_every_rung(run) else run for run in runs]


def _has_every_rung(run: TaskRun) -> bool:
    held = run.figures.get(HELD) if run.task in (SHORT, LONG) else None
    return held is not None and not math.isnan(held.value)


def tasks_with_own_held(runs: Mapping[str, TaskRun]) -> list[str]:
    """The tasks that have `constraints_held`, less the long ladder if it repeats the other's."""
    held = {task: run.figures[HELD].value for task, run in runs.items() if HELD in run.figures}
    return [task for task in held if task != LONG or held[task] != held.get(SHORT)]


def _setup(run: TaskRun) -> object:
    settings = json.loads(run.conditions.generation) | run.record.settings
    shared = {name: value for name, value in settings.items() if name not in _MAY_DIFFER}
    return run.identity, json.dumps(shared, sort_keys=True)


def _extended(run: TaskRun, other: TaskRun) -> TaskRun:
    """The run with the joint figure, and with each prompt's part in its error for paired tests."""
    try:
        samples = read_samples(run) + read_samples(other)
    except CTGError:  # its own figure still holds, and a table says that samples are lacking
        return run
    held = METRICS[HELD].compute(Outcomes(sample.outcome for sample in samples))
    figures = {**run.figures, HELD: METRICS[HELD].worded(Figure.of(held))}
    influence = {HELD: dict(zip(held.clusters, held.influence.tolist(), strict=True))}
    return replace(run, record=run.record.changed(figures=figures, influence=influence))
