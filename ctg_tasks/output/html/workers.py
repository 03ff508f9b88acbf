"""Sharing a large report's work among the cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from ctg_tasks.runs.task_run import TaskRun

Part = TypeVar("Part")
Result = TypeVar("Result")

ANSWERS_A_WORKER = 50_000  # fewer do not repay its start
_MOST_WORKERS = 8  # each may take 400 MB


def workers_for(runs: Iterable[TaskRun]) -> int:
    useful = sum(run.record.size for run in runs) // ANSWERS_A_WORKER
    return max(1, min(useful, cpu_count(), _MOST_WORKERS))


def shared_out(
    work: Callable[[Part], Result], parts: Sequence[Part], workers: int, title: str
) -> Iterable[Result]:
    results = Parallel(workers, return_as="generator", max_nbytes=None)(map(delayed(work), parts))
    return tqdm(results, title, len(parts), delay=2, leave=False)
