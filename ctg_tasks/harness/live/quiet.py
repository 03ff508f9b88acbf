"""Keeps what lm-eval says once a run from filling a training log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def logging_at_least(name: str, level: int) -> Iterator[None]:
    logger = logging.getLogger(name)
    own = logger.level
    logger.setLevel(max(level, logger.getEffectiveLevel()))
    try:
        yield
    finally:
        logger.setLevel(own)


class OnceEachTask(logging.Filter):
    """A task's warning about its responses would otherwise come at every evaluation."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        task = record.getMessage().partition(":")[0]
        is_new = task not in self._warned
        self._warned.add(task)
        return is_new or record.levelno > logging.WARNING


@contextmanager
def quiet_harness(task_warnings: OnceEachTask) -> Iterator[None]:
    task_logger = logging.getLogger("ctg_tasks.harness.task")
    task_logger.addFilter(task_warnings)
    try:
        with logging_at_least("lm_eval", logging.WARNING):
            yield
    finally:
        task_logger.removeFilter(task_warnings)
