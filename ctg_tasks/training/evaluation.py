"""Scoring a live model, for any training loop."""

import math
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from ctg_tasks.errors import CTGError, whole_number
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.live.saving import save_run
from ctg_tasks.harness.live.tasks import LiveTasks
from ctg_tasks.metrics.catalog import METRICS, score_columns
from ctg_tasks.runs.store import PathLike, Paths, as_paths
from ctg_tasks.suites.catalog import Catalog
from ctg_tasks.suites.generation import effective
from ctg_tasks.suites.settings import Settings

SCORE = "ctg_score"
DEFAULT_TASKS = "ctg_quick"
DEFAULT_BATCH_SIZE = 16
Tasks = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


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
        model: A transformers model that can generate, with or without PEFT or DDP around it.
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

    Returns:
        Each `task/metric`, and `ctg_score`, the mean of the tasks' headline metrics.
        An undefined figure is NaN.
    """
    step = None if step is None else whole_number("step", step, 0)
    evaluation = Evaluation(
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
    processes = Processes.of_group() if distributed else Processes()
    folder = None if output_dir is None else Path(output_dir).expanduser()
    evaluation.check(model, tokenizer, folder, processes)
    return evaluation.run(model, tokenizer, name or str(folder), step, folder, processes)


class Evaluation:
    """Checked options, which can then score a model any number of times."""

    def __init__(
        self,
        tasks: Tasks,
        *,
        limit: int | None,
        num_fewshot: int,
        batch_size: int,
        gen_kwargs: Mapping[str, Any] | None,
        settings: Mapping[str, Any] | None,
        include_path: Paths,
        chat_template: bool | None,
        chat_template_args: Mapping[str, Any] | None,
    ) -> None:
        catalog = Catalog(as_paths(include_path or ()))
        listed = [tasks] if isinstance(tasks, str | os.PathLike) else tasks
        names = catalog.names(map(str, listed))
        catalog.definitions(names)  # for its errors, which name the file and the line
        if not isinstance(chat_template, bool | None):
            raise CTGError("chat_template is True, False or None. Set a template on the tokenizer.")
        shots = {"ctg_num_fewshot": whole_number("num_fewshot", num_fewshot, 0)}
        self._tasks = LiveTasks(
            names,
            catalog.folders_for_lm_eval(),
            Settings.from_metadata(shots | _mapping("settings", settings), only_ours=True),
            None if limit is None else whole_number("limit", limit, 1),
            whole_number("batch_size", batch_size, 1),
            effective(_mapping("gen_kwargs", gen_kwargs)),
            chat_template,
            _mapping("chat_template_args", chat_template_args),
        )

    @property
    def higher_is_better(self) -> dict[str, bool | None]:
        """The name of each figure that `run` returns, with its direction."""
        directions = {
            f"{task}/{metric}": METRICS[metric].higher_is_better for task, metric in self._columns
        }
        shared = {directions[name] for name in self._headlines}
        return {SCORE: shared.pop() if len(shared) == 1 else None, **directions}

    def check(self, model: Any, tokenizer: Any, folder: Path | None, processes: Processes) -> None:
        """Raises for whatever would make every `run` fail."""
        self._tasks.rehearse(model, tokenizer)
        if folder is not None:
            # Only the first process writes, and the others must hear of its error.
            processes.run(lambda: _check_writable(folder), generate=list)

    def run(
        self,
        model: Any,
        tokenizer: Any,
        name: str,
        step: int | None,
        folder: Path | None,
        processes: Processes,
    ) -> dict[str, float]:
        def finish(results: dict[str, Any]) -> dict[str, float]:
            if folder is not None:
                # Not checkpoint-N: a Trainer would resume from such a folder, or delete it.
                save_run(folder if step is None else folder / f"step-{step}", results)
            figures = {
                f"{task}/{metric}": float(results["results"][task].get(f"{metric},none", math.nan))
                for task, metric in self._columns
            }
            return {SCORE: fmean(figures[each] for each in self._headlines), **figures}

        # The name of a Trainer's checkpoint, so that `ctg run` on it gives the same row.
        model_name = name if step is None else f"{name.rstrip('/')}/checkpoint-{step}"
        return self._tasks.run(model, tokenizer, model_name, processes, finish)

    @property
    def _columns(self) -> list[tuple[str, str]]:
        metrics = self._tasks.metrics | self._tasks.group_metrics
        return [(task, metric) for task, names in metrics.items() for metric in names]

    @property
    def _headlines(self) -> list[str]:
        return ["/".join(column) for column in score_columns(self._tasks.metrics)]


def _mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise CTGError(f"{name} must be a dict, not {value!r:.80}.")
    return dict(value or {})


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        remedy = "Give another output_dir."
        raise CTGError(f"{folder}: cannot be written ({error.strerror}). {remedy}") from None
