"""Adding runs to a team's own leaderboard file."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import PathLike, decode, read_bytes, write_atomically
from ctg_tasks.io.workbook import is_workbook
from ctg_tasks.output.board.all_figures import BOARD_FORMAT, AllFiguresWriter
from ctg_tasks.output.board.cells import bare_cell
from ctg_tasks.output.board.chosen_columns import ChosenColumnsWriter
from ctg_tasks.output.board.table import FORMAT_COLUMN, Board
from ctg_tasks.output.board.text import DelimitedBoard, MarkdownBoard

logger = logging.getLogger(__name__)

LOCK_SECONDS = 120
MAX_MEGABYTES = 100
_DELIMITED, _MARKDOWN = (".csv", ".tsv", ".tab", ".psv", ".txt", ""), (".md", ".markdown")
# The line under a Markdown table's header, such as |---|:--:|.
_RULE = re.compile(r"^[ \t]*\|?(?:[ \t]*:?-+:?[ \t]*\|)+(?:[ \t]*:?-+:?)?[ \t]*\r?$", re.M)


def append_to_board(
    board: Leaderboard,
    file: PathLike,
    *,
    key: str = "model",
    columns: Mapping[str, str] | None = None,
    percent: bool = False,
) -> bool:
    """Add or update the leaderboard's rows in a team's file, and say whether the file changed.

    Other rows and columns are kept. On an error the file is untouched.

    Args:
        board: What `leaderboard` returned.
        file: A CSV file, an .xlsx workbook, or a Markdown file with a table.
        key: The header of the column that names the models.
        columns: Write only these: each header with `TASK/METRIC`, a task, `score` or `warnings`.
        percent: Write rates from 0 to 100.
    """
    path = Path(file).resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS, mode=0o666):
            table = _open(path, key, list(columns or [FORMAT_COLUMN]))
            _check_format(table)
            if columns:
                writer = ChosenColumnsWriter(table, board.rows, percent)
                writer.write(columns)
                _save_if_changed(table)
                writer.save_origins()
                for notice in dict.fromkeys(writer.notices):
                    logger.warning("%s", notice)
            else:
                AllFiguresWriter(table, board.rows, percent).write()
                _save_if_changed(table)
    except Timeout:
        problem = f"another job has held it for {LOCK_SECONDS} s. Try again."
        raise CTGError(f"{path}: {problem}") from None
    except OSError as error:
        raise CTGError(f"{path}: cannot be locked ({error.strerror}). Check the folder.") from None
    return table.is_changed


def _save_if_changed(table: Board) -> None:
    if table.is_changed:
        write_atomically(table.path, table.to_bytes())


def _open(path: Path, key: str, wanted: list[str]) -> Board:
    """Of several tables in a file, the board is the one with most of the `wanted` headers."""
    data = read_bytes(path, MAX_MEGABYTES) if path.exists() else b""
    suffix = path.suffix.lower()
    if is_workbook(path):
        from ctg_tasks.output.board.workbook import WorkbookBoard  # openpyxl is slow to import

        return WorkbookBoard(path, key, wanted, data)
    # Bytes that are not valid Unicode, in a team's own cells, are written back as they were.
    text = decode(data, path, "surrogateescape")
    if re.match(rf"model,.*,{FORMAT_COLUMN},", text):  # release 0.1 wrote CSV under any name
        return DelimitedBoard(path, key, text, data)
    if suffix not in (*_DELIMITED, *_MARKDOWN):
        raise CTGError(
            f"{path}: a board is a .csv, .tsv, .xlsx or .md file. For JSON or LaTeX, use --format."
        )
    if suffix in _MARKDOWN or _RULE.search(text):
        return MarkdownBoard(path, key, wanted, text, data)
    return DelimitedBoard(path, key, text, data)


def _check_format(table: Board) -> None:
    versions = (bare_cell(table.get(row, FORMAT_COLUMN)) for row in table.rows)
    if any(version.isdigit() and int(version) > BOARD_FORMAT for version in versions):
        raise CTGError(f"{table.path}: was written by a newer ctg-tasks. Upgrade to change it.")
