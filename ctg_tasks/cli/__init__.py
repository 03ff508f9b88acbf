"""The `ctg` command."""

import io
import logging
import sys
from typing import Annotated

import typer

from ctg_tasks import __version__
from ctg_tasks.cli import judging, ranking, reading, running, scoring, tasks
from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.terminal import say

app = typer.Typer(
    help=f"Constrained text generation benchmarks for lm-eval (ctg-tasks {__version__}).",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich cuts long option names short
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    tasks.tasks,
    tasks.setup,
    tasks.new,
    scoring.check,
    running.run,
    ranking.leaderboard,
    ranking.compare,
    reading.show,
    judging.judge,
    ranking.retries,
    ranking.report,
    scoring.rescore,
    scoring.export,
    scoring.score,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ctg-tasks {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def main() -> None:
    """Exits with 0, with 1 for a failed check, run or regression, and with 2 for bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that are not UTF-8
    logger = logging.getLogger("ctg_tasks")
    logger.handlers, logger.propagate = [_Say()], False
    try:
        app(prog_name="ctg")
    except CTGError as error:
        say(f"Error: {error}")
        sys.exit(2)
