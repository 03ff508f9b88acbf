"""`ctg judge`."""

from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks.cli import options
from ctg_tasks.cli.options import key_values
from ctg_tasks.output.terminal import console, plain, say, say_skipped
from ctg_tasks.output.terminal.leaderboard import show_leaderboard
from ctg_tasks.output.terminal.run import show_totals
from ctg_tasks.output.terminal.sense import show_sense
from ctg_tasks.sense import api
from ctg_tasks.sense.examination import in_words

_HOW_TO_LEARN = "For the likely cost, first have it examined: leave out the runs and --dry-run."


def judge(
    model: Annotated[str, typer.Option(help="The judge: a hub name, a folder or an API model.")],
    runs: Annotated[
        list[Path] | None,
        typer.Argument(help="Saved runs. With none, the judge only takes its examination."),
    ] = None,
    precision: Annotated[
        float,
        typer.Option(
            help="The judge reads a sample that adds at most this much to the margin of error, "
            "such as 0.03 for ±3 points. With 0 it reads every answer."
        ),
    ] = api.DEFAULT_PRECISION,
    price: options.TokenPrice = None,
    max_cost: options.MaxCost = None,
    dry_run: options.DryRun = False,
    refresh: options.Refresh = False,
    base_url: options.BaseURL = None,
    backend: options.BackendName = None,
    model_args: options.ModelArgs = None,
    gen_kwargs: options.GenKwargs = None,
    batch_size: options.BatchSize = None,
    include_path: options.IncludePaths = None,
) -> None:
    """Have another model judge whether saved answers make sense.

    The judge must first pass an examination, on texts whose right verdicts are known.
    """
    arguments = dict(locals())  # `api.judge` takes the options under the same names
    arguments |= {
        "runs": runs or (),
        "include_path": include_path or (),
        "model_args": key_values(model_args, "--model-args"),
        "gen_kwargs": key_values(gen_kwargs, "--gen-kwargs"),
    }
    result, out = api.judge(**arguments), console()
    say_skipped(result.skipped)
    if result.forecast:
        left = f"{result.answers:,} answers have no verdict yet"
        out.print(f"{left}. {result.forecast.cached:,} replies are cached, with the examination's.")
        show_totals([result.forecast], _HOW_TO_LEARN)
    if result.judge:
        marks = in_words(result.judge.examination)
        out.print(plain(f"{result.judge.name} passed its examination:\n{marks}\n"))
    if result.leaderboard:
        show_sense(result.leaderboard.rows)
        show_leaderboard(result.leaderboard)
    if result.spending:
        say(result.spending)
