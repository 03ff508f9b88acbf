"""Adding runs to a team's own leaderboard file."""

import time
from pathlib import Path

from filelock import FileLock, Timeout

from ctg_tasks.errors import CTGError
from ctg_tasks.files.display import for_spreadsheet
from ctg_tasks.files.plain import WORKBOOK_SUFFIXES, remove_drafts, write_atomically
from ctg_tasks.leaderboard.board_file import BoardFile, BoardRow
from ctg_tasks.leaderboard.ranking import CONTROLS, Leaderboard
from ctg_tasks.leaderboard.tables import interval_cells
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.runs.store import PathLike
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.scoring.summary import or_null

BOARD_FORMAT = 1
LOCK_SECONDS = 120


def append_to_board(board: Leaderboard, file: PathLike) -> bool:
    """Add or update the leaderboard's rows in a CSV file, and say whether the file changed.

    Other rows and columns are kept. On an error the file is untouched.
    """
    path = Path(file).resolve()
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise CTGError(f"{path}: a board is not a workbook. Save it as CSV (UTF-8), named *.csv.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_SECONDS, mode=0o666):
            remove_drafts(path)
            sheet = BoardFile.open(path)
            _check_format(sheet)
            before = [list(row.cells) for row in (sheet.header, *sheet.rows)]
            for row in board.rows:
                entered = {task: _enter(sheet, run) for task, run in row.runs.items()}
                for task, gain in row.gains.items():
                    if (place := entered[task]) and place is entered[CONTROLS[task]]:
                        _fill(sheet, place, interval_cells(f"{task}/gain", gain))
            if before == [row.cells for row in (sheet.header, *sheet.rows)]:
                return False
            write_atomically(path, sheet.to_bytes())
    except Timeout:
        raise CTGError(
            f"{path}: another job has held it for {LOCK_SECONDS} s. Try again."
        ) from None
    except OSError as error:
        raise CTGError(f"{path}: cannot be locked ({error.strerror}). Check the folder.") from None
    return True


def _check_format(sheet: BoardFile) -> None:
    for row in sheet.rows:
        version = _plain(sheet.get(row, "ctg_format_version"))
        if version.isdigit() and int(version) > BOARD_FORMAT:
            raise CTGError(f"{sheet.path}: was written by a newer ctg-tasks. Upgrade to change it.")


def _key(run: TaskRun) -> dict[str, str]:
    who = run.identity
    # The size of a trial differs from task to task, and one trial should make one row.
    conditions = [each.partition(": ")[0] for each in run.conditions.departures]
    conditions += ["generated elsewhere"] * bool(run.record.get("generated_elsewhere"))
    cells = {
        "model": who.model,
        "revision": who.revision,
        "step": "" if who.step is None else str(who.step),
        "quantization": who.quantization,
        "chat_template": who.chat_template,
        "conditions": "; ".join(conditions),
    }
    return {column: for_spreadsheet(text) for column, text in cells.items()}


def _plain(cell: str) -> str:
    """A cell without what a spreadsheet may add or drop: an apostrophe, or 1,000.00 for 1000."""
    cell = cell.strip().lstrip("'")
    whole = cell[:-3] if cell[-3:] in (".00", ",00") else cell.removesuffix(".0").removesuffix(",0")
    digits = whole.translate(dict.fromkeys(map(ord, ",.' \u00a0\u202f")))
    return digits if digits.isdigit() and (digits == whole or len(digits) > 3) else cell


def _find(sheet: BoardFile, run: TaskRun, key: dict[str, str]) -> BoardRow | None:
    """The run's row. One whose figures for the task do not compare with the run is not it."""
    candidates = []
    for row in sheet.rows:
        if _plain(sheet.get(row, "model")) != _plain(key["model"]):
            continue
        differing = [name for name in key if _plain(sheet.get(row, name)) != _plain(key[name])]
        # A row that the team wrote stands for the plain model, with or without its template.
        if not (sheet.get(row, "ctg_format_version") or sheet.get(row, "chat_template")):
            differing = [name for name in differing if name != "chat_template"]
        basis = sheet.get(row, f"{run.task}/run").partition("-")[2]
        typed_in = not basis and sheet.get(row, f"{run.task}/{run.headline}")
        if not differing and not typed_in:
            candidates.append((basis, row))
    wanted = (run.conditions.digest, "")
    return next((row for each in wanted for basis, row in candidates if basis == each), None)


def _enter(sheet: BoardFile, run: TaskRun) -> BoardRow | None:
    """Returns the run's row, or None if that holds a newer run."""
    key, task = _key(run), run.task
    row = _find(sheet, run, key) or sheet.add_row()
    # It starts with a letter, so that a spreadsheet does not take it for a date.
    date = time.strftime("d%Y%m%dT%H%M%S", time.gmtime(run.date))
    stamp = f"{date}.{int(run.date % 1 * 1000):03}-{run.conditions.digest}"
    entered = sheet.get(row, f"{task}/run")
    if entered > stamp:
        return None
    for column, text in {**key, "ctg_format_version": str(BOARD_FORMAT)}.items():
        if _plain(sheet.get(row, column)) != _plain(text) or not text:
            sheet.set(row, column, text)
    neural = [name for name in NEURAL if name in run.figures]
    if entered and entered != stamp:
        _clear(sheet, row, [f"{task}/{name}" for name in (*METRICS, "gain")])
        _clear(sheet, row, [f"{each}/gain" for each in CONTROLS if CONTROLS[each] == task])
    # Re-scoring keeps a run's stamp, and may use other neural models.
    before, now = map(split_signature, (sheet.get(row, f"{task}/signature"), run.signature))
    _clear(sheet, row, [f"{task}/{name}" for name in neural if before.get(name) != now[name]])
    cells = interval_cells(f"{task}/{run.headline}", run.figures[run.headline])
    cells |= {f"{task}/{name}": or_null(figure.value) for name, figure in run.figures.items()}
    _fill(sheet, row, cells)
    if neural or entered != stamp:
        sheet.set(row, f"{task}/signature", for_spreadsheet(run.signature))
    sheet.set(row, f"{task}/run", stamp)
    return row


def _clear(sheet: BoardFile, row: BoardRow, figures: list[str]) -> None:
    for column in (name + end for name in figures for end in ("", "_low", "_high")):
        if sheet.has(column):
            sheet.set(row, column, "")


def _fill(sheet: BoardFile, row: BoardRow, cells: dict[str, float | None]) -> None:
    """A figure that is already there stays as the spreadsheet last formatted it."""
    for column, value in cells.items():
        if not sheet.get(row, column):
            sheet.set(row, column, "" if value is None else sheet.number(value))
