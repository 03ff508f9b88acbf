"""What only several runs together show: which names are one model, and which limits compare."""

from collections import Counter
from dataclasses import replace
from functools import cache

from ctg_tasks.runs.identity import location_of, split_step
from ctg_tasks.runs.task_run import TaskRun

NEXT_TO_NOTHING = 0.02


def matched(runs: list[TaskRun]) -> list[TaskRun]:
    return _with_limits_joined(_with_bases_apart(_with_one_name(runs)))


def _with_one_name(runs: list[TaskRun]) -> list[TaskRun]:
    """A local model keeps the path that its oldest run gave it, so a board's row stays its own."""
    first_name: dict[str, str] = {}
    names, located = {}, cache(location_of)
    for run in sorted(runs, key=lambda run: run.recency):
        name = run.identity.model
        place = run.record["location"] if "location" in run.record else located(name)
        names[run] = first_name.setdefault(place, name) if place else name
    return [_named(run, names[run]) for run in runs]


def _named(run: TaskRun, model: str) -> TaskRun:
    is_same = model == run.identity.model
    return run if is_same else replace(run, identity=replace(run.identity, model=model))


def _with_bases_apart(runs: list[TaskRun]) -> list[TaskRun]:
    """One adapter on two base models is two models."""
    bases: dict[str, set[object]] = {}
    for run in (run for run in runs if run.base):
        place = location_of(run.base)
        base = (place, split_step(run.base)[1]) if place else run.base
        bases.setdefault(run.identity.model, set()).add(base)
    return [
        _named(run, f"{run.identity.model} on {run.base}")
        if run.base and len(bases[run.identity.model]) > 1
        else run
        for run in runs
    ]


def _with_limits_joined(runs: list[TaskRun]) -> list[TaskRun]:
    """Runs that their token limits left whole all count as having the most usual of them."""
    uses = Counter(run.conditions for run in runs)
    kinds = {conditions: conditions.but_for_limit for conditions in uses}
    whole = {run: (run.task, kinds[run.conditions]) for run in runs if _is_whole(run)}
    usual: dict[object, str] = {}
    for run in sorted(
        whole, key=lambda run: (len(run.conditions.departures), -uses[run.conditions])
    ):
        usual.setdefault(whole[run], run.conditions.generation)
    return [
        replace(run, conditions=replace(run.conditions, basis=usual[whole[run]]))
        if run in whole and usual[whole[run]] != run.conditions.basis
        else run
        for run in runs
    ]


def _is_whole(run: TaskRun) -> bool:
    if "cut_off_rate" not in run.figures:
        return False
    # Where a back end does not say, an empty answer may be reasoning that used up the limit.
    unexplained = run.figures["invalid_rate"].value if run.record.get("tokens") is None else 0
    return run.figures["cut_off_rate"].value + unexplained <= NEXT_TO_NOTHING
