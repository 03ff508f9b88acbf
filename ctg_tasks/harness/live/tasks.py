"""Running tasks through lm-eval on a model that is still being trained."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from lm_eval.api.instance import Instance

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.function import FunctionLM
from ctg_tasks.harness.evaluation import load_tasks, requests_of, run_tasks
from ctg_tasks.harness.live.model import LiveLM, logging_at_least
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.borrowing import borrowed, generating_model, random_state_kept
from ctg_tasks.harness.patches.generation import check_room
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.scoring.signature import neural_fields

T = TypeVar("T")
Finish = Callable[[dict[str, Any]], T]


class LiveTasks:
    """Making one loads the tasks, and so checks them.

    Attributes:
        metrics: The metrics of each task, with groups opened.
        roles: The role of each of those tasks.
        group_metrics: The metrics of each group.
    """

    def __init__(self, options: Options) -> None:
        self._options, self._warnings = options, OnceEachTask()
        with random_state_kept(), quiet_harness(self._warnings):
            loaded = load_tasks(options)
        self._tasks = loaded["tasks"]
        self.metrics = {name: list(task.higher_is_better()) for name, task in self._tasks.items()}
        self.roles = {name: task.role for name, task in self._tasks.items()}
        self.group_metrics = {
            name: [each.metric for each in group.aggregate_metric_list or ()]
            for name, group in loaded["groups"].items()
        }

    def check_scoring(self) -> None:
        """Loads the neural metrics' models, which only the process that scores needs."""
        wanted = [name for name in NEURAL if any(name in each for each in self.metrics.values())]
        with random_state_kept():
            neural_fields(wanted, self._options.settings)

    def rehearse(self, model: Any, tokenizer: Any, processes: Processes) -> None:
        """Generates one token for each task, to raise now for what would fail every evaluation."""
        with self._back_end(model, tokenizer, processes) as lm:
            chat, trials = self._options.uses_chat_template(bool(lm.tokenizer.chat_template)), []
            template = lm.apply_chat_template if chat else None
            for name, task in self._tasks.items():
                requests = requests_of(task, self._options, template)
                check_room(lm, requests)
                prompt, settings = requests[0].args
                arguments = prompt, settings | {"max_gen_toks": 1}
                arguments[1].pop("min_new_tokens", None)
                trials.append(Instance("generate_until", {}, arguments, 0, (name, 0, 1)))
            try:
                lm.generate_here(trials)
            except Exception as error:
                raise CTGError(
                    f"The model cannot generate: {type(error).__name__}: {error} "
                    "Check gen_kwargs, and that the tokenizer is the model's own."
                ) from error

    def run(
        self, model: Any, tokenizer: Any, name: str, processes: Processes, finish: Finish[T]
    ) -> T:
        """The first process gives lm-eval's results to `finish`, and all get what it returns."""
        with self._back_end(model, tokenizer, processes) as lm:
            return processes.run(lambda: finish(self._evaluate(lm, name)), lm.generate_here)

    def run_function(self, generate: Any, tokenizer: Any, name: str, finish: Finish[T]) -> T:
        with quiet_harness(self._warnings):
            return finish(self._evaluate(FunctionLM(generate, tokenizer, self._options), name))

    @contextmanager
    def _back_end(self, model: Any, tokenizer: Any, processes: Processes) -> Iterator[LiveLM]:
        inner = generating_model(model, processes)
        with borrowed(inner), quiet_harness(self._warnings):
            yield LiveLM(inner, model, tokenizer, self._options, processes)

    def _evaluate(self, lm: Any, name: str) -> dict[str, Any]:
        model_args: dict[str, Any] = {"pretrained": name}
        if self._options.chat_template_args:
            model_args["chat_template_args"] = self._options.chat_template_args
        chat = self._options.uses_chat_template(bool(getattr(lm.tokenizer, "chat_template", None)))
        return run_tasks(lm, self._options, type(lm).__name__, model_args, chat) or {}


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
