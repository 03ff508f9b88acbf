"""One `constraints_held` for a model that has run both ladders, in one job or in two."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from ctg_tasks.core.errors import CTGError
from ctg_tasks.metrics.catalog import HELD, METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Estimate, Figure

SHORT, LONG = "ctg_ladder", "ctg_ladder_long"
# The two runs may have other draws and numbers of samples, and the long one more room to reason.
_MAY_DIFFER = ("ctg_seed", "ctg_samples", "ctg_reasoning_tokens", "max_gen_toks")


def with_ladders_joined(runs: list[TaskRun]) -> list[TaskRun]:
    """Give each run of a ladder the figure that is fitted to it and to the model's largest, newest
    run of the other ladder, if that was asked in the same way."""
    alike = defaultdict[object, list[TaskRun]](list)
    for run in filter(_has_every_rung, runs):
        alike[run.task, _setup(run)].append(run)

    held_in = cache(_held_in)  # each of two runs asks for the same pair

    def joined(run: TaskRun) -> TaskRun:
        others = alike[LONG if run.task == SHORT else SHORT, _setup(run)]
        other = max(others, key=lambda other: (other.record.size, other.recency), default=None)
        held = held_in(frozenset((run, other))) if other else None
        return run if held is None else _extended(run, held)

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


def _held_in(runs: frozenset[TaskRun]) -> Estimate | None:
    try:
        samples = [sample for run in runs for sample in read_samples(run)]
    except CTGError:  # each run's own figure still holds, and a table says that samples are lacking
        return None
    return METRICS[HELD].compute(Outcomes(sample.outcome for sample in samples))


def _extended(run: TaskRun, held: Estimate) -> TaskRun:
    """The run with the joint figure, and with each prompt's part in its error for paired tests."""
    figures = {**run.figures, HELD: METRICS[HELD].worded(Figure.of(held))}
    influence = {HELD: dict(zip(held.clusters, held.influence.tolist(), strict=True))}
    return replace(run, record=run.record.changed(figures=figures, influence=influence))
