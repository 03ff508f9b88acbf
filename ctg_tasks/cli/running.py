"""`ctg run`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ctg_tasks import results
from ctg_tasks.analysis.stopping import DEFAULT_TOLERANCE
from ctg_tasks.cli import options
from ctg_tasks.cli.options import IncludePaths, Limit, Metadata, Samples, Shots, key_values
from ctg_tasks.harness.options import DEFAULT_TASKS
from ctg_tasks.output.terminal import console, plain, say, say_skipped
from ctg_tasks.output.terminal.leaderboard import show_leaderboard
from ctg_tasks.output.terminal.retries import show_retries
from ctg_tasks.output.terminal.run import say_spending, show_plan
from ctg_tasks.runner import api


def _flag(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text)


def run(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            help="Hugging Face names (or NAME@REVISION), model or training folders, or API models."
        ),
    ] = None,
    tasks: Annotated[
        str, _flag("Tasks or groups of tasks, with commas between, or a suite's file.")
    ] = DEFAULT_TASKS,
    output: Annotated[
        Path, _flag("The folder to save the runs in.", "--output", "-o", "--output_path")
    ] = Path("runs"),
    limit: Limit = None,
    num_fewshot: Shots = None,
    samples: Samples = None,
    seed: Annotated[int | None, _flag("The seed of sampled answers. By default 1234.")] = None,
    precision: Annotated[
        float | None, _flag("Stop once the score is known this well, such as 0.03 for ±3 points.")
    ] = None,
    until_decided: Annotated[
        bool, _flag("Stop once it is known which model is the best.", "--until-decided")
    ] = False,
    tolerance: Annotated[
        float | None,
        _flag(f"With --until-decided, a gap too small to matter. By default {DEFAULT_TOLERANCE}."),
    ] = None,
    retries: Annotated[
        int,
        typer.Option(
            min=0,
            max=api.MOST_RETRIES,
            help="Try each wrong answer again this often, with and without feedback.",
        ),
    ] = 0,
    price: options.TokenPrice = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    watch: Annotated[bool, _flag("Score checkpoints as they appear.", "--watch")] = False,
    idle: Annotated[
        float | None, _flag("End --watch after this many seconds with no new checkpoint.")
    ] = None,
    refresh: options.Refresh = False,
    base_url: options.BaseURL = None,
    batch_api: Annotated[
        bool, _flag("Use OpenAI's Batch API: half the price, within 24 hours.", "--batch-api")
    ] = False,
    backend: options.BackendName = None,
    model_args: options.ModelArgs = None,
    four_bit: Annotated[bool, _flag("Load in 4-bit NF4.", "--4bit")] = False,
    batch_size: options.BatchSize = None,
    device: Annotated[str | None, _flag("By default, a GPU if there is one.")] = None,
    dtype: Annotated[str | None, _flag("By default float32 on a CPU, else the model's.")] = None,
    tokenizer: Annotated[str | None, _flag("The tokenizer for checkpoints that have none.")] = None,
    base: Annotated[
        str | None, _flag("The base model of an adapter or a sharded checkpoint.")
    ] = None,
    chat_template: Annotated[
        bool | None, _flag("Use the model's chat template. By default, if it has one.")
    ] = None,
    system_instruction: Annotated[str | None, _flag("A system prompt.")] = None,
    gen_kwargs: options.GenKwargs = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Evaluate models or checkpoints, and rank them.

    Exits with 1 if any could not be evaluated.
    """
    arguments = dict(locals())  # `api.run` takes the options under the same names
    arguments |= {
        "models": models or (),
        "include_path": include_path or (),
        "model_args": key_values(model_args, "--model-args"),
        "gen_kwargs": key_values(gen_kwargs, "--gen-kwargs"),
        "settings": key_values(arguments.pop("metadata"), "--metadata"),
    }

    def show(result: api.RunResult) -> None:
        if dry_run:
            show_plan(result.costs, result.forecasts)
        # A run in rounds ends with its own conclusion on who leads, or has one model only.
        is_concluded = until_decided or (len(result.conclusions) > 0 and len(result.paths) == 1)
        _show_runs(result, retries, has_verdict=not is_concluded)
        if until_decided and result.conclusions and result.failures:
            console().print(plain("This leaves out the models that failed:", "yellow"))
        for conclusion in result.conclusions:
            console().print(plain(conclusion, "bold"))

    try:
        api.run(**arguments, on_scored=show)
    except api.RunError as error:
        say(str(error))
        raise typer.Exit(1) from None


def _show_runs(result: api.RunResult, retries: int, has_verdict: bool) -> None:
    if not result.paths:
        return
    board = result.leaderboard()
    say_skipped(board.skipped)
    for row in board.rows:
        say_spending(row)
    show_leaderboard(board, has_verdict=has_verdict)
    if retries:
        show_retries(results.retries(result.paths.values()))
