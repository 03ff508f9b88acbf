"""`ctg leaderboard`, `ctg compare`, `ctg retries` and `ctg report`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ctg_tasks import results
from ctg_tasks.cli.options import Folders, Format, Sort
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import for_markdown, printable
from ctg_tasks.output.markdown import comparison_as_markdown, steps_as_markdown
from ctg_tasks.output.overview import no_reference_hint
from ctg_tasks.output.retries import retries_as_json
from ctg_tasks.output.tables import steps_as_json
from ctg_tasks.output.terminal import emit, say, say_skipped
from ctg_tasks.output.terminal.comparison import show_comparison, show_steps
from ctg_tasks.output.terminal.leaderboard import show_leaderboard
from ctg_tasks.output.terminal.retries import show_retries
from ctg_tasks.results import Comparison, Steps


def leaderboard(
    folders: Folders,
    format: Annotated[
        Literal["table", "json", "csv", "md", "latex"], typer.Option(help="How to print it.")
    ] = "table",
    sort: Sort = None,
    detail: Annotated[
        bool, typer.Option("--detail", help="Show every task, confidence interval and note.")
    ] = False,
    append: Annotated[
        Path | None, typer.Option(help="Also add or update rows in this .csv, .xlsx or .md file.")
    ] = None,
    key: Annotated[str, typer.Option(help="The header of that file's model column.")] = "model",
    column: Annotated[
        list[str] | None,
        typer.Option(help="Only these columns, each as HEADER=TASK/METRIC or HEADER=score."),
    ] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Append rates as 0 to 100.")] = False,
    reference: Annotated[
        bool,
        typer.Option("--reference", help="Also show reference models and the papers' results."),
    ] = False,
    price: Annotated[
        str | None, typer.Option(help="IN,OUT: the price of a million tokens sent and generated.")
    ] = None,
) -> None:
    """Rank models and checkpoints, or add them to your own board."""
    if append is None and (percent or key != "model"):
        raise CTGError("--key and --percent describe a board. Name it with --append FILE.")
    columns = _columns(column or [])
    board = results.leaderboard(folders, sort=sort, reference=reference, price=price)
    if reference and (hint := no_reference_hint(board)):
        say(hint)
    say_skipped(board.skipped)
    say_skipped(board.superseded)
    if append is not None:
        changed = results.append_to_board(board, append, key=key, columns=columns, percent=percent)
        say(f"Updated {append}" if changed else f"{append} is up to date")
    if format != "table":
        emit(results.format_leaderboard(board, format, detail), None)
    else:
        show_leaderboard(board, None if append else columns, detail)


def _columns(given: list[str]) -> dict[str, str]:
    """From each `--column`'s header to the name of its figure. A name alone is its own header."""
    columns: dict[str, str] = {}
    for entry in given:
        header, equals, name = map(str.strip, entry.rpartition("="))
        if not name or (equals and not header) or (header or name) in columns:
            raise CTGError(f'--column takes HEADER=TASK/METRIC, once for each header: "{entry}".')
        columns[header or name] = name
    return columns


def compare(
    folders: Annotated[
        list[Path],
        typer.Argument(help="A and B, each a folder or results file; or a training run's folders."),
    ],
    format: Annotated[
        Literal["table", "json", "md"], typer.Option(help="How to print the result.")
    ] = "table",
    detail: Annotated[
        bool, typer.Option("--detail", help="With --format md, show every metric.")
    ] = False,
    flips: Annotated[
        int,
        typer.Option(
            min=0, help="How many answers that changed to show, each way and for each task."
        ),
    ] = 2,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression",
            help="Exit with 1 if the overall score or a task's fell beyond noise.",
        ),
    ] = False,
    tolerance: Annotated[
        float, typer.Option(help="A fall that is no regression, such as 0.02 for 2 points.")
    ] = 0.0,
) -> None:
    """Compare two models, or find a training run's best step."""
    found: Comparison | Steps
    if len(folders) == 2:
        found = results.compare(folders[0], folders[1], tolerance=tolerance)
    else:
        found = results.compare_steps(folders, tolerance=tolerance)
    gate = found.gate() if fail_on_regression else None
    if format != "md":
        _show_compared(found, format == "json", flips)
    elif isinstance(found, Steps):
        emit(steps_as_markdown(found), None)
    else:
        emit(comparison_as_markdown(found, detail), None)
    if gate is None:
        return
    if format == "json":
        say(printable(gate.message))
    else:
        escaped = for_markdown(gate.message) if format == "md" else printable(gate.message)
        emit(f"\n{escaped}\n", None)
    raise typer.Exit(gate.exit_status)


def _show_compared(found: Comparison | Steps, as_json: bool, flips: int) -> None:
    for note in found.notes + found.refused:
        say(f"Note: {printable(note)}")
    if isinstance(found, Steps) and as_json:
        _emit_json(steps_as_json(found))
    elif isinstance(found, Steps):
        show_steps(found)
    elif as_json:
        for warning in found.warnings:
            say(f"Warning: {printable(warning)}")
        _emit_json(found.to_list())
    else:
        show_comparison(found, flips)


def _emit_json(rows: object) -> None:
    emit(json.dumps(rows, indent=2, allow_nan=False) + "\n", None)


def retries(folders: Folders, format: Format = "table") -> None:
    """Show whether feedback helped in `ctg run --retries`."""
    if not (figures := results.retries(folders)):
        raise CTGError("No run there has retries. Add --retries N to `ctg run`.")
    if format == "json":
        _emit_json(retries_as_json(figures))
    else:
        show_retries(figures)


def report(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path(
        "report.html"
    ),
    sort: Sort = None,
) -> None:
    """Write the leaderboard, analyses and answers as a web page."""
    say_skipped(results.report(folders, output, sort=sort).skipped)
    say(f"Wrote {output}")
