"""`ctg leaderboard` and `ctg report`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks import results
from ctg_tasks.cli.options import Folders, Sort
from ctg_tasks.cli.output import console, emit, plain, say, say_skipped, table
from ctg_tasks.files.display import printable
from ctg_tasks.leaderboard.ranking import Leaderboard
from ctg_tasks.leaderboard.tables import RANK_LEGEND, cell, grids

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
    append: Annotated[
        Path | None, typer.Option(help="Also add or update the rows in this CSV file.")
    ] = None,
) -> None:
    """Rank models and checkpoints, with 95% intervals."""
    board = results.leaderboard(folders, sort=sort)
    say_skipped(board.skipped)
    say_skipped(board.superseded)
    if append is not None:
        changed = results.append_to_board(board, append)
        say(f"Updated {append}" if changed else f"{append} is up to date")
    if format is BoardFormat.table:
        show(board)
    else:
        emit(results.format_leaderboard(board, format.value), None)


def show(board: Leaderboard) -> None:
    """Columns that do not fit the terminal go on in a further table below."""
    out = console()
    for grid in grids(board):
        out.print(plain(printable(grid.caption), "bold"))
        labels = [printable(label) for label in grid.labels]
        headers = [printable(header).replace(" ", "\n") for header in grid.headers]
        room = out.width - len("rank  ") - min(_MODEL_WIDTH, max(map(len, ["model", *labels])))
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
                [rank, label, *(cell(figures[column], "\n") for column in block)]
                for rank, label, figures in zip(grid.ranks, labels, grid.figures, strict=True)
            ]
            shown = table(["rank", "model", *(headers[column] for column in block)], rows)
            for unbroken in (shown.columns[0], *shown.columns[2:]):
                unbroken.no_wrap = True
            out.print(shown, "")
        for note in grid.notes:
            out.print(plain(f"Note: {printable(note)}", "yellow"))
    out.print(plain(RANK_LEGEND, "dim"))


def report(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page.")] = Path("report.html"),
    sort: Sort = None,
) -> None:
    """Write one self-contained HTML page: leaderboard, analyses and failures."""
    say_skipped(results.report(folders, output, sort=sort).skipped)
    say(f"Wrote {output}")
