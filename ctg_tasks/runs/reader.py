"""Reading the folders that `lm_eval --output_path` writes, and matching their runs up."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths, as_paths, read_bytes
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.identity import Identity, location_of, split_step
from ctg_tasks.runs.judgements import read_judgements, run_digest
from ctg_tasks.runs.ladders import with_ladders_joined
from ctg_tasks.runs.record import RUN_FORMAT, SavedRun, SavedTask, other_figures
from ctg_tasks.runs.task_run import Conditions, TaskRun, conditions_of, stamp_in

_MOST_MEGABYTES = 200
# A token limit that cut off no larger a share of the answers counts as having made no difference.
_NEGLIGIBLE_SHARE = 0.02
_DAMAGE = (LookupError, TypeError, ValueError, AttributeError)


@dataclass
class Store:
    """The runs that were read. `skipped` names each file that could not be used, and why."""

    runs: list[TaskRun]
    skipped: list[Note]


def load_runs(paths: Paths) -> Store:
    """Every ctg task in the given folders or results files. Raises if there is none."""
    roots = as_paths(paths)
    by_real_path = {real: path for root in roots for real, path in _files(root)}
    files = by_real_path.values()
    store = Store([], [])
    for path in (path for path in files if path.suffix == ".json"):
        try:
            store.runs += _task_runs(path, store.skipped)
        except CTGError as error:
            store.skipped.append(Code.UNUSABLE_FILE(path=path, error=error))
    stamps = {run.stamp for run in store.runs}
    store.skipped += [
        Code.STRAY_SAMPLES(path=path)
        for path in files
        if path.suffix == ".jsonl"
        and stamp_in(path) not in stamps
        and not path.name.startswith("verdicts_")  # which, unlike samples, show no unfinished run
    ]
    if not store.runs:
        where = ", ".join(map(str, roots))
        remedy = "Give the folder of `lm_eval --output_path FOLDER --log_samples`."
        raise CTGError("\n".join([f"No ctg results are in {where}. {remedy}", *store.skipped[:20]]))
    runs = _with_limits_joined(_with_bases_apart(_with_one_name(store.runs)))
    runs = with_ladders_joined(_with_seeds_apart(runs))
    runs = with_one_judge([_with_judgements(run, store.skipped) for run in runs])
    return Store(runs, store.skipped)


def _with_judgements(run: TaskRun, skipped: list[Note]) -> TaskRun:
    try:
        saved = read_judgements(run.verdicts_path)
    except CTGError as error:
        skipped.append(Code.UNUSABLE_VERDICTS(error=error))
        return run
    current = tuple(judgement for judgement in saved if judgement.run == run_digest(run.record))
    return replace(run, judgements=current) if current else run


def with_one_judge(runs: list[TaskRun], preferred: str = "") -> list[TaskRun]:
    """Shows each model under one judge: the one with the `preferred` label, else the one that has
    read the most of these runs, and of those the latest. So as many as possible compare."""
    dates = defaultdict[str, list[float]](list)
    labels_of = defaultdict[object, set[str]](set)
    for run in runs:
        for judgement in run.judgements:
            dates[judgement.judge.label].append(judgement.date)
            labels_of[run.identity].add(judgement.judge.label)
    merit = {label: (label == preferred, len(own), max(own)) for label, own in dates.items()}

    def with_its_judge(run: TaskRun) -> TaskRun:
        label = max(labels_of[run.identity], key=lambda label: merit[label])
        chosen = (judgement for judgement in run.judgements if judgement.judge.label == label)
        return replace(run, judgement=next(chosen, None))

    return [with_its_judge(run) if run.judgements else run for run in runs]


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    """Yield each visible file's real path and given path. The first shows if folders overlap."""
    if not root.exists():
        raise CTGError(f"{root}: does not exist. Give the folder of `lm_eval --output_path`.")
    if root.is_file():
        yield os.path.realpath(root), root
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        # A link may lead back to a folder that has been walked.
        subfolders[:] = [] if real in seen else _visible(subfolders)
        seen.add(real)
        parent = Path(folder)
        for name in _visible(names):
            yield real + os.sep + name, parent / name


def _visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def _read_results(path: Path) -> dict[str, Any]:
    data = read_bytes(path, _MOST_MEGABYTES)
    try:
        results = json.loads(data)
    except (ValueError, RecursionError):
        raise CTGError(f"{path}: is truncated, or is not JSON.") from None
    if not isinstance(results, dict) or not isinstance(results.get("configs"), dict):
        raise CTGError(f"{path}: is not an lm-eval results file.")
    return results


def _task_runs(path: Path, skipped: list[Note]) -> list[TaskRun]:
    """The ctg tasks of one results file. A damaged task is added to `skipped`."""
    results = _read_results(path)
    ours = [
        task
        for task, config in results["configs"].items()
        if isinstance(config, dict)
        and isinstance(config.get("metadata"), dict)
        and isinstance(config["metadata"].get("ctg"), dict)
    ]
    if not ours:
        raise CTGError(f"{path}: holds no ctg task.")
    try:
        job = SavedRun.model_validate({**results, "others": other_figures(results, ours)})
    except _DAMAGE as error:
        raise CTGError(f"{path}: is damaged ({error!r:.80}).") from None
    conditions = []
    for name in ours:
        try:
            record = results["configs"][name]["metadata"]["ctg"]
            if record["format"] > RUN_FORMAT or not set(record["metrics"]) <= METRICS.keys():
                problem = "was written by a newer ctg-tasks. Upgrade to read it."
                raise CTGError(f"{path}: {name} {problem}")
            task = SavedTask.from_results(results, name)
            conditions.append(conditions_of(job, task))
            job.tasks.append(task)
        except _DAMAGE as error:
            damaged = f"{path}: its entry for {name} is damaged ({error!r:.80})."
            why = error if isinstance(error, CTGError) else damaged
            skipped.append(Code.UNUSABLE_FILE(path=path, error=why))
    who = job.identity  # which depends on all the tasks
    return [TaskRun(t, job, who, own, path) for t, own in zip(job.tasks, conditions, strict=True)]


def _with_one_name(runs: list[TaskRun]) -> list[TaskRun]:
    """Names every run of a local model as its oldest run does, so it keeps its row on a board."""
    first_name: dict[str, str] = {}
    names = {}
    for run in sorted(runs, key=lambda run: run.recency):
        name, place = run.identity.model, run.record.location
        names[run] = first_name.setdefault(place, name) if place else name
    return [_renamed(run, names[run]) for run in runs]


def _renamed(run: TaskRun, model: str) -> TaskRun:
    is_same = model == run.identity.model
    return run if is_same else replace(run, identity=replace(run.identity, model=model))


def _with_bases_apart(runs: list[TaskRun]) -> list[TaskRun]:
    """Adds the base model to an adapter's name, if the adapter was run on several bases."""
    bases: dict[str, set[object]] = {}
    for run in (run for run in runs if run.job.base):
        place = location_of(run.job.base)
        base = (place, split_step(run.job.base)[1]) if place else run.job.base
        bases.setdefault(run.identity.model, set()).add(base)
    return [
        _renamed(run, f"{run.identity.model} on {run.job.base}")
        if run.job.base and len(bases[run.identity.model]) > 1
        else run
        for run in runs
    ]


def _with_seeds_apart(runs: list[TaskRun]) -> list[TaskRun]:
    """Adds the seed to a model's revision, if it repeated a task with another. Neither run is
    the better one, so neither displaces the other."""
    seeds: dict[tuple[Identity, str, Conditions], set[int | None]] = {}
    for run in (run for run in runs if run.record.seed is not None):
        seeds.setdefault((run.identity, run.task, run.conditions), set()).add(run.record.seed)
    repeated = {identity for (identity, *_), used in seeds.items() if len(used) > 1}

    def with_seed(run: TaskRun) -> TaskRun:
        revision = f"{run.identity.revision} seed {run.record.seed}".lstrip()
        return replace(run, identity=replace(run.identity, revision=revision))

    return [
        with_seed(r) if r.identity in repeated and r.record.seed is not None else r for r in runs
    ]


def _with_limits_joined(runs: list[TaskRun]) -> list[TaskRun]:
    """Let runs compare that differ only in a token limit that cut off next to nothing. Each such
    family is compared by (`basis`) the generation settings of its most standard, commonest run."""
    uses = Counter(run.conditions for run in runs)
    without_limit = {conditions: conditions.without_token_limit for conditions in uses}
    family = {r: (r.task, without_limit[r.conditions]) for r in runs if _had_enough_tokens(r)}
    usual: dict[object, str] = {}
    for run in sorted(family, key=lambda r: (len(r.conditions.departures), -uses[r.conditions])):
        usual.setdefault(family[run], run.conditions.generation)
    return [
        replace(run, conditions=replace(run.conditions, basis=usual[family[run]]))
        if run in family and usual[family[run]] != run.conditions.basis
        else run
        for run in runs
    ]


def _had_enough_tokens(run: TaskRun) -> bool:
    """Whether the token limit is known to have cut off next to none of the answers."""
    if "cut_off_rate" not in run.figures:
        return False
    # Where a back end does not say, an empty answer may be reasoning that used up the limit.
    record = run.record
    guessed = 1 if record.tokens is None else record.guessed_endings / record.answer_count
    unexplained = min(guessed, run.figures["invalid_rate"].value)
    return run.figures["cut_off_rate"].value + unexplained <= _NEGLIGIBLE_SHARE
