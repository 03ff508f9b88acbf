"""Sharing a large report's work among the cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from tqdm import tqdm

from ctg_tasks.runs.task_run import TaskRun

Result = TypeVar("Result")

ANSWERS_A_WORKER = 50_000  # fewer do not repay its start
_MAX_WORKERS = 8  # each may take 450 MB


def worker_count(runs: Iterable[TaskRun]) -> int:
    useful = sum(run.record.size for run in runs) // ANSWERS_A_WORKER
    return max(1, min(useful, cpu_count(), _MAX_WORKERS))


def parallel_map(
    work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], workers: int, title: str
) -> Iterable[Result]:
    """Start `work(*job)` for each job, and give the results in order, with a progress bar."""
    calls = (delayed(work)(*job) for job in jobs)
    results = Parallel(workers, return_as="generator", max_nbytes=None)(calls)
    return tqdm(results, title, len(jobs), delay=2, leave=False)
