"""Scoring a live model, for any training loop."""

from collections.abc import Callable, Mapping
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.live.evaluation import Evaluation, Target
from ctg_tasks.harness.options import DEFAULT_TASKS, Options, Tasks
from ctg_tasks.harness.processes import Processes
from ctg_tasks.io.files import PathLike, Paths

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
        Each `task/metric`, and `ctg_score`, the mean of the tasks' `sound_score`.
        An undefined figure is NaN.
    """
    options = Options(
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
    evaluation = Evaluation(options)
    processes = Processes.of_group() if distributed else Processes()
    target = Target.of(name, step, output_dir)
    evaluation.check(model, tokenizer, target.folder, processes)
    return evaluation.run(model, tokenizer, target, processes).figures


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
    evaluation = Evaluation(Options(tasks, **options))
    target = Target.of(name, step, output_dir)
    evaluation.check_saving(target.folder)
    return evaluation.run_function(generate, tokenizer, target).figures
