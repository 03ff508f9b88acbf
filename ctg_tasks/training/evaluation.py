"""Scoring a live model, for any training loop."""

import math
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ctg_tasks.core.errors import CTGError, whole_number
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.live.tasks import LiveTasks
from ctg_tasks.harness.options import Options, Tasks
from ctg_tasks.io.files import PathLike, Paths
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.writer import write_run
from ctg_tasks.scoring.overall import TrustWarning, score_columns, trust_warnings

SCORE = "ctg_score"
DEFAULT_TASKS = "ctg_quick"
DEFAULT_BATCH_SIZE = 16


def evaluate_model(
    model: Any,
    tokenizer: Any,
    tasks: Tasks = DEFAULT_TASKS,
    *,
    step: int | None = None,
    output_dir: PathLike | None = None,
    name: str | None = None,
    limit: int | None = None,
    num_fewshot: int = 0,
    batch_size: int = DEFAULT_BATCH_SIZE,
    gen_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    include_path: Paths = (),
    chat_template: bool | None = None,
    chat_template_args: Mapping[str, Any] | None = None,
    distributed: bool = False,
) -> dict[str, float]:
    """Score a model in memory, and leave it, its tokenizer and all random state as they were.

    Args:
        model: A transformers model that can generate, with or without PEFT, DDP or FSDP.
        tokenizer: Its tokenizer or processor.
        tasks: Names of tasks or groups, or paths to suites, as a list or joined by commas.
        step: The training step. The run is then saved in `output_dir/step-N`.
        output_dir: Where to save the run. Without it, nothing is saved.
        name: The model's name on a leaderboard. By default, `output_dir`.
        limit: Use only the first so many prompts of each task.
        num_fewshot: How many examples come before each prompt.
        batch_size: Prompts generated at once, in each process.
        gen_kwargs: Changes to the tasks' generation settings, such as `{"max_gen_toks": 256}`.
        settings: The `ctg_` settings, such as `{"ctg_seed": 1}`.
        include_path: Files or folders with a team's own suites.
        chat_template: Whether to use the tokenizer's. By default, if it has one.
        chat_template_args: Passed to the template, such as `{"enable_thinking": False}`.
        distributed: Every process of the group makes this call, and they share the prompts.
            A model under FSDP needs this.

    Returns:
        Each `task/metric`, and `ctg_score`, the mean of the tasks' headline metrics.
        An undefined figure is NaN.
    """
    options = Options.checked(
        tasks,
        limit=limit,
        num_fewshot=num_fewshot,
        batch_size=batch_size,
        gen_kwargs=gen_kwargs,
        settings=settings,
        include_path=include_path,
        chat_template=chat_template,
        chat_template_args=chat_template_args,
    )
    evaluation, processes = (
        Evaluation(options),
        Processes.of_group() if distributed else Processes(),
    )
    target = Target.of(name, step, output_dir)
    evaluation.check(model, tokenizer, target.folder, processes)
    return evaluation.run(model, tokenizer, target, processes)


def evaluate_function(
    generate: Callable[..., list[str]],
    tasks: Tasks = DEFAULT_TASKS,
    *,
    name: str | None = None,
    step: int | None = None,
    output_dir: PathLike | None = None,
    tokenizer: Any = None,
    **options: Any,
) -> dict[str, float]:
    """Score any engine. It returns and saves what `evaluate_model` does, and takes its options.

    Args:
        generate: Called as `generate(prompts, max_new_tokens=N, temperature=0.0, stop=[...])`,
            with any `gen_kwargs` too. It returns one string for each prompt, without the prompt.
        tokenizer: If given, the prompts come in its chat template. Otherwise they are plain.
        options: Without `batch_size`, all prompts of equal settings come in one call.
    """
    if not callable(generate):
        raise CTGError(f"generate must be a function of a list of prompts, not {generate!r:.80}.")
    evaluation, target = (
        Evaluation(Options.checked(tasks, **options)),
        Target.of(name, step, output_dir),
    )
    evaluation.check_saving(target.folder)
    return evaluation.run_function(generate, tokenizer, target)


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


class Evaluation:
    """Loaded tasks, which can then score a model any number of times."""

    def __init__(self, options: Options) -> None:
        self._options, self._tasks = options, LiveTasks(options)

    @property
    def higher_is_better(self) -> dict[str, bool | None]:
        """The name of each figure that `run` returns, with its direction."""
        directions = {
            f"{task}/{metric}": METRICS[metric].higher_is_better for task, metric in self._columns
        }
        shared = {directions[name] for name in self._headlines}
        return {SCORE: shared.pop() if len(shared) == 1 else None, **directions}

    def doubts(self, figures: Mapping[str, float], tokenizer: Any) -> list[TrustWarning]:
        """Why figures that `run` returned cannot be trusted."""
        rates = [
            (role, {name: figures.get(f"{task}/{name}", 0.0) for name in self._tasks.metrics[task]})
            for task, role in self._tasks.roles.items()
        ]
        has_template = bool(getattr(tokenizer, "chat_template", None))
        chat = has_template and self._options.chat_template is not False
        return trust_warnings(rates, not (chat or self._options.settings.num_fewshot))

    def check(self, model: Any, tokenizer: Any, folder: Path | None, processes: Processes) -> None:
        """Raises for whatever would make every `run` fail."""
        self._tasks.rehearse(model, tokenizer, processes)
        # Only the first process scores and writes, and the others must hear of its error.
        processes.run(lambda: self.check_saving(folder), generate=list)

    def check_saving(self, folder: Path | None) -> None:
        self._tasks.check_scoring()
        if folder is not None:
            _check_writable(folder)

    def run(
        self, model: Any, tokenizer: Any, target: Target, processes: Processes
    ) -> dict[str, float]:
        return self._tasks.run(model, tokenizer, target.name, processes, partial(self._end, target))

    def run_function(self, generate: Any, tokenizer: Any, target: Target) -> dict[str, float]:
        return self._tasks.run_function(
            generate, tokenizer, target.name, partial(self._end, target)
        )

    def _end(self, target: Target, results: dict[str, Any]) -> dict[str, float]:
        samples = results.pop("samples")
        if target.folder is not None:
            write_run(target.folder, results, samples)
        figures = {
            f"{task}/{metric}": float(results["results"][task].get(f"{metric},none", math.nan))
            for task, metric in self._columns
        }
        return {SCORE: fmean(figures[each] for each in self._headlines), **figures}

    @property
    def _columns(self) -> list[tuple[str, str]]:
        metrics = self._tasks.metrics | self._tasks.group_metrics
        return [(task, metric) for task, names in metrics.items() for metric in names]

    @property
    def _headlines(self) -> list[str]:
        return ["/".join(column) for column in score_columns(self._tasks.roles)]


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = "Give another output_dir."
        raise CTGError(f"{folder}: cannot be written ({error.strerror}). {remedy}") from None
