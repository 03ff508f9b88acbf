"""`ctg run`."""

import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks import results
from ctg_tasks.checkpoints.runner import Runner, default_device
from ctg_tasks.cli.options import IncludePaths, Limit, Metadata, Shots, key_values, settings_of
from ctg_tasks.cli.output import say, say_skipped
from ctg_tasks.cli.ranking import show
from ctg_tasks.errors import CTGError
from ctg_tasks.harness.running import Job
from ctg_tasks.scoring.collector import collector_paused
from ctg_tasks.suites.catalog import Catalog
from ctg_tasks.suites.generation import effective
from ctg_tasks.suites.settings import Settings


def run(
    models: Annotated[
        list[str],
        typer.Argument(
            help="Hub names (NAME or NAME@REVISION), model folders or training folders."
        ),
    ],
    tasks: Annotated[str, typer.Option(help="Tasks, groups or a suite's file.")] = "ctg_quick",
    output: Annotated[
        Path, typer.Option("--output", "-o", "--output_path", help="The folder of runs.")
    ] = Path("runs"),
    limit: Limit = None,
    num_fewshot: Shots = None,
    four_bit: Annotated[bool, typer.Option("--4bit", help="Load in 4-bit NF4.")] = False,
    batch_size: Annotated[int, typer.Option("--batch-size", "--batch_size", min=1)] = 16,
    device: Annotated[str | None, typer.Option(help="By default, a GPU if there is one.")] = None,
    dtype: Annotated[
        str | None, typer.Option(help="By default float32 on a CPU, else the model's own.")
    ] = None,
    tokenizer: Annotated[str | None, typer.Option(help="For checkpoints that have none.")] = None,
    chat_template: Annotated[
        bool | None, typer.Option(help="By default, used if the model has one.")
    ] = None,
    system_instruction: Annotated[str | None, typer.Option(help="A system prompt.")] = None,
    gen_kwargs: Annotated[
        list[str] | None,
        typer.Option("--gen-kwargs", "--gen_kwargs", help="Such as `max_gen_toks=2048`."),
    ] = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Evaluate models or checkpoints, and print the leaderboard. Exits with 1 if any fails."""
    catalog = Catalog(include_path or ())
    names = catalog.names(tasks)
    if len(folders := catalog.folders_for_lm_eval()) > 1:
        raise CTGError("lm-eval takes one --include_path. Put your suites under one folder.")
    settings = Settings.from_metadata(settings_of(metadata, num_fewshot), only_ours=True)
    # Start-up is mostly imports, whose objects all last: sweeping them only costs time.
    with collector_paused():
        job = Job(
            names,
            output,
            device or default_device(),
            batch_size,
            limit,
            settings.to_metadata(),
            effective(key_values(gen_kwargs, "--gen-kwargs")),
            system_instruction,
            folders[0] if folders else None,
        )
        runner = Runner(job, say, four_bit, dtype, tokenizer, chat_template)
        job.import_backend()
        gc.freeze()
    runner.run_all(models)
    if runner.results and os.environ.get("RANK", "0") == "0":
        board = results.leaderboard(runner.results, sort="step")
        say_skipped(board.skipped)
        show(board)
    for model, cause in runner.failures.items():
        say(f"Not evaluated: {model}: {cause}")
    if runner.failures:
        raise typer.Exit(1)
