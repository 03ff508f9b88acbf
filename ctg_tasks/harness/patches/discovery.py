"""Adds our tasks and our model back ends to lm-eval."""

import inspect
import logging
from functools import wraps
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.yaml_file import read_yaml
from ctg_tasks.tasks.catalog import TASK_CONFIGS, suite_files
from ctg_tasks.tasks.definition import parse_definition

logger = logging.getLogger(__name__)

LOCAL, CHAT = "ctg-hf", "ctg-chat"
BACKENDS = {
    LOCAL: "ctg_tasks.harness.backends.hf:CtgHFLM",
    CHAT: "ctg_tasks.harness.backends.chat:CtgChatLM",
}
_PROBE_TASK = "ctg_insen"


def register_backends() -> None:
    import lm_eval.models  # noqa: F401  (lm-eval lists its own only while the registry is empty)
    from lm_eval.api.registry import model_registry

    for name, target in BACKENDS.items():
        if name not in model_registry:
            model_registry.register(name, target=target)


def install(manager_class: Any) -> None:
    """Make every `TaskManager` index our folder, unless it finds the tasks by itself."""
    stock_init = manager_class.__init__
    if hasattr(stock_init, "is_ours"):
        return
    parameters = inspect.signature(stock_init)

    @wraps(stock_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        try:
            call = parameters.bind(self, *args, **kwargs)
            given = call.arguments.get("include_path") or []
            paths = list(given) if isinstance(given, list | tuple) else [given]
            # Without the stock tasks this takes milliseconds. It finds ours if the user
            # included them, or once lm-eval discovers plugins.
            stock_init(self, include_path=paths, include_defaults=False)
            if _PROBE_TASK not in self.all_tasks:
                call.arguments["include_path"] = [TASK_CONFIGS, *paths]
            for path in paths:
                _report_skipped_suites(Path(path), self.task_index)
            args, kwargs = call.args[1:], call.kwargs
        except Exception as error:
            logger.warning("ctg-tasks could not add its tasks to lm-eval: %r", error)
        stock_init(self, *args, **kwargs)

    manager_class.__init__, init.is_ours = init, True  # type: ignore[attr-defined]
    register_backends()


def _report_skipped_suites(folder: Path, index: dict[str, Any]) -> None:
    """lm-eval skips a broken YAML in silence, and would only say that the task is not found."""
    indexed = {Path(entry.yaml_path).resolve() for entry in index.values() if entry.yaml_path}
    for path in suite_files(folder):
        if path.resolve() in indexed:
            continue
        try:
            parse_definition(read_yaml(path))
            problem = (
                f"{path}: lm-eval reads only UTF-8 files named *.yaml, one for each task name."
            )
        except CTGError as error:
            problem = str(error)
        logger.error("A suite was skipped. %s", problem)
