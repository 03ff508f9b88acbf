"""Finding and reading the folders that `lm_eval --output_path` writes. Nothing here writes."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import Paths, as_paths, read_bytes
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.conditions import conditions_of, sizes_of
from ctg_tasks.runs.identity import (
    ADAPTER_ARGS,
    BASE_ARGS,
    first_of,
    identity_of,
    known_model_args,
    origin_of,
    weights_name,
)
from ctg_tasks.runs.matching import matched
from ctg_tasks.runs.others import other_figures
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.summary import RUN_FORMAT
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.roles import saved_role

MAX_RESULTS_MEGABYTES = 200


@dataclass
class Store:
    """`skipped` names each file that could not be used, with the reason."""

    runs: list[TaskRun]
    skipped: list[str]


def load_runs(paths: Paths) -> Store:
    """Every ctg task in the given folders or results files. Raises if there is none."""
    roots = as_paths(paths)
    files = list(dict(pair for root in roots for pair in _files(root)).values())
    store = Store([], [])
    for path in (path for path in files if path.suffix == ".json"):
        try:
            store.runs += _task_runs(path, store.skipped)
        except CTGError as error:
            store.skipped.append(str(error))
    stamps = {f"_{run.stamp}.jsonl" for run in store.runs}
    store.skipped += [
        f"{path}: belongs to no readable results file."
        for path in files
        if path.suffix == ".jsonl" and "_" + path.name.rpartition("_")[2] not in stamps
    ]
    if not store.runs:
        where = ", ".join(map(str, roots))
        remedy = "Give the folder of `lm_eval --output_path FOLDER --log_samples`."
        raise CTGError("\n".join([f"No ctg results are in {where}. {remedy}", *store.skipped[:20]]))
    return Store(matched(store.runs), store.skipped)


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    """Each with its real path, since folders may overlap."""
    if not root.exists():
        raise CTGError(f"{root}: does not exist. Give the folder of `lm_eval --output_path`.")
    if root.is_file():
        yield os.path.realpath(root), root
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        subfolders[:] = [] if real in seen else sorted(n for n in subfolders if n[0] != ".")
        seen.add(real)
        home = Path(folder)
        yield from ((real + os.sep + n, home / n) for n in sorted(names) if n[0] != ".")


def read_results(path: Path) -> dict[str, Any]:
    data = read_bytes(path, MAX_RESULTS_MEGABYTES)
    try:
        results = json.loads(data)
    except (ValueError, RecursionError):
        raise CTGError(f"{path}: is truncated, or is not JSON.") from None
    if not isinstance(results, dict) or not isinstance(results.get("configs"), dict):
        raise CTGError(f"{path}: is not an lm-eval results file.")
    return results


def _task_runs(path: Path, skipped: list[str]) -> list[TaskRun]:
    results = read_results(path)
    ours = [
        task
        for task, config in results["configs"].items()
        if isinstance(config, dict)
        and isinstance(config.get("metadata"), dict)
        and isinstance(config["metadata"].get("ctg"), dict)
    ]
    if not ours:
        raise CTGError(f"{path}: holds no ctg task.")
    runs, shared = [], None
    for task in ours:
        try:
            shared = shared or _about_the_job(results, ours, path)
            runs.append(_task_run(results, task, shared))
        except CTGError as error:
            skipped.append(str(error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            skipped.append(f"{path}: its entry for {task} is damaged ({error!r:.80}).")
    return runs


def _about_the_job(results: Mapping[str, Any], ours: list[str], path: Path) -> dict[str, Any]:
    """The fields that all the tasks of one results file share."""
    config = results.get("config") or {}
    args = known_model_args(config)
    is_chat = any(results["configs"][each]["metadata"]["ctg"].get("chat_template") for each in ours)
    return {
        "identity": identity_of(results, is_chat),
        "date": float(results.get("date") or 0),
        "path": path,
        "cache": str(config.get("use_cache") or ""),
        "origin": origin_of(results),
        "weights": weights_name(args),
        "base": first_of(args, BASE_ARGS) if first_of(args, ADAPTER_ARGS) else "",
        "others": other_figures(results, ours),
    }


def _task_run(results: Mapping[str, Any], task: str, job: dict[str, Any]) -> TaskRun:
    metadata = results["configs"][task]["metadata"]
    record, scores, (size, whole) = (
        metadata["ctg"],
        results["results"][task],
        sizes_of(results, task),
    )
    if record["format"] > RUN_FORMAT or not set(record["metrics"]) <= METRICS.keys():
        problem = f"{task} was written by a newer ctg-tasks. Upgrade to read it."
        raise CTGError(f"{job['path']}: {problem}")
    figures = {
        name: Figure(
            _number(scores[f"{name},none"]),
            *map(_number, record["intervals"][name]),
            stderr=_number(scores[f"{name}_stderr,none"]),
        )  # type: ignore[misc]
        for name in record["metrics"]
    }
    return TaskRun(
        task=task,
        conditions=conditions_of(results, task),
        signature=metadata["signature"],
        figures=figures,
        prompts=size,
        complete=size >= whole,
        record=record,
        role=saved_role(task, record),
        **job,
    )


def _number(value: Any) -> float:
    return math.nan if value is None or value == "N/A" else float(value)
