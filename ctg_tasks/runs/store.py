"""Finding and reading the folders that `lm_eval --output_path` writes. Nothing here writes."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import read_text
from ctg_tasks.metrics.catalog import METRICS, headline_of, is_control
from ctg_tasks.metrics.estimate import Estimate
from ctg_tasks.runs.conditions import Conditions, conditions_of
from ctg_tasks.runs.identity import Identity, identity_of, origin_of
from ctg_tasks.scoring.summary import RUN_FORMAT

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

MAX_RESULTS_MEGABYTES = 200


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval and standard error. NaN means undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    stderr: float = math.nan

    @classmethod
    def of(cls, estimate: Estimate) -> "Figure":
        return cls(estimate.value, *estimate.interval, estimate.stderr)


@dataclass(frozen=True, eq=False)
class TaskRun:
    """One task of one results file."""

    task: str
    identity: Identity
    conditions: Conditions
    signature: str
    figures: Mapping[str, Figure]
    prompts: int
    complete: bool
    date: float
    path: Path
    record: Mapping[str, Any] = field(repr=False)
    cache: str
    origin: str

    @property
    def headline(self) -> str:
        return headline_of(self.figures)

    @property
    def value(self) -> float:
        return self.figures[self.headline].value

    @property
    def is_control(self) -> bool:
        return is_control(self.task)

    @property
    def stamp(self) -> str:
        return self.path.stem.rpartition("_")[2]

    @property
    def recency(self) -> tuple[float, str]:
        """A re-scored copy keeps the date of its generations, and has a later stamp."""
        return self.date, self.stamp

    @property
    def samples_path(self) -> Path:
        return self.path.with_name(f"samples_{self.task}_{self.stamp}.jsonl")


@dataclass
class Store:
    """`skipped` names each file that could not be used, with the reason."""

    runs: list[TaskRun]
    skipped: list[str]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def load_runs(paths: Paths) -> Store:
    """Every ctg task in the given folders or results files. Raises if there is none."""
    roots = as_paths(paths)
    files = list({path.resolve(): path for root in roots for path in _files(root)}.values())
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
    return store


def _files(root: Path) -> Iterator[Path]:
    if not root.exists():
        raise CTGError(f"{root}: does not exist. Give the folder of `lm_eval --output_path`.")
    if root.is_file():
        yield root
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        subfolders[:] = [] if real in seen else sorted(n for n in subfolders if n[0] != ".")
        seen.add(real)
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def read_results(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_RESULTS_MEGABYTES)
    try:
        results = json.loads(text)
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
    runs = []
    for task in ours:
        try:
            runs.append(_task_run(results, task, path))
        except CTGError as error:
            skipped.append(str(error))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            skipped.append(f"{path}: its entry for {task} is damaged ({error!r:.80}).")
    return runs


def _task_run(results: Mapping[str, Any], task: str, path: Path) -> TaskRun:
    metadata = results["configs"][task]["metadata"]
    record, scores, sizes = metadata["ctg"], results["results"][task], results["n-samples"][task]
    if record["format"] > RUN_FORMAT or not set(record["metrics"]) <= set(METRICS):
        raise CTGError(f"{path}: {task} was written by a newer ctg-tasks. Upgrade to read it.")
    figures = {
        name: Figure(
            _number(scores[f"{name},none"]),
            *map(_number, record["intervals"][name]),
            stderr=_number(scores[f"{name}_stderr,none"]),
        )  # type: ignore[misc]
        for name in record["metrics"]
    }
    return TaskRun(
        task,
        identity_of(results, bool(record.get("chat_template"))),
        conditions_of(results, task),
        metadata["signature"],
        figures,
        sizes["effective"],
        sizes["effective"] >= sizes["original"],
        float(results.get("date") or 0),
        path,
        record,
        str((results.get("config") or {}).get("use_cache") or ""),
        origin_of(results),
    )


def _number(value: Any) -> float:
    return math.nan if value is None or value == "N/A" else float(value)
