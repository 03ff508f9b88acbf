"""`ctg leaderboard` and `ctg report`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks import results
from ctg_tasks.analysis.reference import lacks_reference
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.cli.options import Folders, Sort
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import printable
from ctg_tasks.output.overview import short_names, verdict
from ctg_tasks.output.tables import cell, grids
from ctg_tasks.output.terminal import console, emit, plain, say, say_skipped, table
from ctg_tasks.output.terminal.leaderboard import show_leaderboard

_MODEL_WIDTH = 28
_FIGURE_WIDTH = len("[-0.000, -0.000]")


class BoardFormat(str, Enum):
    table = "table"
    json = "json"
    csv = "csv"
    md = "md"
    latex = "latex"


def leaderboard(
    folders: Folders,
    format: Annotated[BoardFormat, typer.Option(help="How to print it.")] = BoardFormat.table,
    sort: Sort = None,
    detail: Annotated[
        bool, typer.Option("--detail", help="Every task, interval and note.")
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
        bool, typer.Option("--reference", help="Also show reference models and published rows.")
    ] = False,
) -> None:
    """Rank models and checkpoints, and add them to a team's own board."""
    if append is None and (percent or key != "model"):
        raise CTGError("--key and --percent describe a board. Name it with --append FILE.")
    columns = _columns(column or [])
    board = results.leaderboard(folders, sort=sort, reference=reference)
    if reference and (lacking := lacks_reference(board)):
        say(lacking)
    say_skipped(board.skipped)
    say_skipped(board.superseded)
    if append is not None:
        changed = results.append_to_board(board, append, key=key, columns=columns, percent=percent)
        say(f"Updated {append}" if changed else f"{append} is up to date")
    if format is not BoardFormat.table:
        emit(results.format_leaderboard(board, format.value), None)
    elif detail:
        _show_detail(board)
    else:
        show_leaderboard(board, None if append else columns)


def _columns(given: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for entry in given:
        header, equals, name = map(str.strip, entry.rpartition("="))
        if not name or (equals and not header) or (header or name) in columns:
            raise CTGError(f'--column takes HEADER=TASK/METRIC, once for each header: "{entry}".')
        columns[header or name] = name
    return columns


def _show_detail(board: Leaderboard) -> None:
    """Columns that do not fit the terminal go on in a further table below."""
    out = console()
    for grid in grids(board):
        out.print(plain(printable(grid.caption), "bold"))
        labels = [printable(label) for label in grid.labels]
        headers = [printable(header).replace(" ", "\n") for header in grid.headers]
        room = out.width - len("place  ") - min(_MODEL_WIDTH, max(map(len, ["model", *labels])))
        blocks: list[list[int]] = [[]]
        used = 0
        for column, header in enumerate(headers):
            width = 2 + max(_FIGURE_WIDTH, *map(len, header.split("\n")))
            if blocks[-1] and used + width > room:
                blocks.append([])
                used = 0
            blocks[-1].append(column)
            used += width
        for block in blocks:
            rows = [
                [row.place, label, *(cell(figures[column], "\n") for column in block)]
                for row, label, figures in zip(grid.rows, labels, grid.figures, strict=True)
            ]
            shown = table(["place", "model", *(headers[column] for column in block)], rows)
            for unbroken in (shown.columns[0], *shown.columns[2:]):
                unbroken.no_wrap = True
            out.print(shown, "")
        for note in grid.notes:
            out.print(plain(f"Note: {printable(note)}", "yellow"))
    out.print(plain("Brackets are 95% intervals.", "dim"))
    out.print(plain(verdict(board, short_names(board.rows)), "bold"))


def report(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    sort: Sort = None,
) -> None:
    """Write one self-contained HTML page: leaderboard, analyses and failures."""
    say_skipped(results.report(folders, output, sort=sort).skipped)
    say(f"Wrote {output}")
