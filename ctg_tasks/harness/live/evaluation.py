"""Running tasks through lm-eval on a model in memory."""

import logging
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError, whole_number
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.backends.function import FunctionLM
from ctg_tasks.harness.evaluation import load_tasks, requests_of, run_tasks
from ctg_tasks.harness.live.models import LiveLM, logging_at_least
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.borrowing import borrowed, generating_model, random_state_kept
from ctg_tasks.harness.processes import Processes
from ctg_tasks.harness.request import check_they_fit
from ctg_tasks.io.files import PathLike
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.runs.writer import write_run
from ctg_tasks.scoring.overall import overall_value, score_columns
from ctg_tasks.scoring.signature import neural_model
from ctg_tasks.scoring.trust import trust_warnings
from ctg_tasks.soundness.english import load_english_test

SCORE = "ctg_score"


@dataclass(frozen=True)
class Target:
    """A run's name on the leaderboard, and where it is saved."""

    name: str
    folder: Path | None

    @classmethod
    def of(cls, name: str | None, step: int | None, output_dir: PathLike | None) -> "Target":
        folder = None if output_dir is None else Path(output_dir).expanduser()
        name = name or str(folder)
        if step is None:
            return cls(name, folder)
        step = whole_number("step", step, 0)
        # The name of a Trainer's checkpoint, so that `ctg run` on it gives the same row.
        return cls(f"{name.rstrip('/')}/checkpoint-{step}", folder and folder / f"step-{step}")


@dataclass(frozen=True)
class LiveScores:
    """`doubts` says, in sentences, why the `figures` cannot be trusted."""

    figures: dict[str, float]
    doubts: list[str]


class Evaluation:
    """Loaded, and so checked, tasks, which can then score a model any number of times."""

    def __init__(self, options: Options) -> None:
        self._options, self._warnings = options, OnceEachTask()
        with random_state_kept(), quiet_harness(self._warnings):
            loaded = load_tasks(options)
        self._tasks = loaded["tasks"]
        self._suites = {name: task.suite for name, task in self._tasks.items()}
        self._columns = [(task, name) for task, s in self._suites.items() for name in s.metrics]
        for name, group in loaded["groups"].items():
            self._columns += [(name, mean.metric) for mean in group.aggregate_metric_list or ()]

    @property
    def higher_is_better(self) -> dict[str, bool | None]:
        """The name of each figure that `run` returns, with its direction."""
        directions = {
            f"{task}/{metric}": METRICS[metric].higher_is_better for task, metric in self._columns
        }
        return {SCORE: directions["/".join(score_columns(self._suites)[0])], **directions}

    def check(self, model: Any, tokenizer: Any, folder: Path | None, processes: Processes) -> None:
        """Raises for whatever would make every `run` fail."""
        self._rehearse(model, tokenizer, processes)
        # Only the first process scores and writes, and the others must hear of its error.
        processes.run(lambda: self.check_saving(folder), generate=list)

    def check_saving(self, folder: Path | None) -> None:
        """Raises unless the folder can be written, and the models that scoring needs load."""
        if folder is not None:
            _check_writable(folder)
        with random_state_kept():
            if any(suite.needs_english_test for suite in self._suites.values()):
                load_english_test()
            for metric in set(NEURAL).intersection(name for _, name in self._columns):
                neural_model(metric, self._options.settings)

    def _rehearse(self, model: Any, tokenizer: Any, processes: Processes) -> None:
        """Generates one token for each task, to raise now for what would fail every evaluation."""
        with self._back_end(model, tokenizer, processes) as lm:
            trials = []
            for task in self._tasks.values():
                requests = requests_of(task, self._options, lm)
                check_they_fit(requests, Abilities.of(lm))
                trials.append(requests[0])
                trials[-1].set_token_limit(1)
                trials[-1].settings.pop("min_new_tokens", None)
            try:
                lm.generate_here(trials)
            except Exception as error:
                raise CTGError(
                    f"The model cannot generate: {type(error).__name__}: {error} "
                    "Check gen_kwargs, and that the tokenizer is the model's own."
                ) from error

    def run(self, model: Any, tokenizer: Any, target: Target, processes: Processes) -> LiveScores:
        """The first process scores and saves, and all get the figures."""
        with self._back_end(model, tokenizer, processes) as lm:
            return processes.run(lambda: self._evaluate(lm, target), lm.generate_here)

    def run_function(self, generate: Any, tokenizer: Any, target: Target) -> LiveScores:
        options = self._options
        lm = FunctionLM(generate, tokenizer, options.chat_template_args, options.batch_size)
        with quiet_harness(self._warnings):
            return self._evaluate(lm, target)

    @contextmanager
    def _back_end(self, model: Any, tokenizer: Any, processes: Processes) -> Iterator[LiveLM]:
        inner = generating_model(model, processes)
        with borrowed(inner), quiet_harness(self._warnings):
            yield LiveLM(inner, model, tokenizer, self._options, processes)

    def _evaluate(self, lm: Any, target: Target) -> LiveScores:
        model_args: dict[str, Any] = {"pretrained": target.name}
        if self._options.chat_template_args:
            model_args["chat_template_args"] = self._options.chat_template_args
        results = run_tasks(lm, self._options, type(lm).__name__, model_args) or {}
        samples = results.pop("samples")
        if target.folder is not None:
            write_run(target.folder, results, samples)
        figures = {
            f"{task}/{metric}": float(results["results"][task].get(f"{metric},none", math.nan))
            for task, metric in self._columns
        }
        score = overall_value({c: figures["/".join(c)] for c in score_columns(self._suites)})
        by_task = [
            (suite.role, {metric: figures[f"{task}/{metric}"] for metric in suite.metrics})
            for task, suite in self._suites.items()
        ]
        is_bare = results["chat_template"] is None and not self._options.settings.num_fewshot
        doubts = [str(warning) for warning in trust_warnings(by_task, is_bare)]
        return LiveScores({SCORE: score, **figures}, doubts)


class OnceEachTask(logging.Filter):
    """Lets a task's warning about its responses through once, and not at every evaluation."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        task = getattr(record, "task", "")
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


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = "Give another output_dir."
        raise CTGError(f"{folder}: cannot be written ({error.strerror}). {remedy}") from None
