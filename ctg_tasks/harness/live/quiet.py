"""Keeps what lm-eval says and does once a run from filling a training log."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

from tqdm import tqdm


@contextmanager
def logging_only_errors(name: str) -> Iterator[None]:
    with _at_least(name, logging.ERROR):
        yield


@contextmanager
def _at_least(name: str, level: int) -> Iterator[None]:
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
    """The back end's warnings, such as that a prompt was truncated, still get through."""
    task_logger = logging.getLogger("ctg_tasks.harness.task")
    with ExitStack() as stack:
        stack.enter_context(_at_least("lm_eval", logging.WARNING))
        stack.enter_context(logging_only_errors("lm_eval.evaluator"))
        task_logger.addFilter(task_warnings)
        stack.callback(task_logger.removeFilter, task_warnings)
        stack.enter_context(patch("lm_eval.api.task.tqdm", partial(tqdm, disable=True)))
        # These start git, pip and more, which takes seconds, and git prints outside a repository.
        stack.enter_context(patch("lm_eval.evaluator.get_git_commit_hash", lambda: None))
        stack.enter_context(patch("lm_eval.evaluator.add_env_info", _add_versions))
        yield


def _add_versions(results: dict[str, Any]) -> None:
    results.update({f"{name}_version": version(name) for name in ("lm_eval", "transformers")})
