"""Finding a model's row in a board, under any of the names that a team may have given it."""

from dataclasses import replace

from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import column_key
from ctg_tasks.output.board.cells import bare_cell
from ctg_tasks.output.board.table import FORMAT_COLUMN, Board, BoardRow
from ctg_tasks.runs.task_run import TaskRun

# A board may have a column for each of these. Otherwise they are part of the model's name.
DETAILS = ("step", "revision", "quantization")
_DEFAULTS = ("main", "none", "no", "-", "fp32", "fp16", "bf16", "float32", "float16", "bfloat16")


def detail_in(cell: str) -> str:
    """Read a step, revision or quantisation. A team's word for the default gives ""."""
    return "" if cell.lower() in _DEFAULTS else bare_cell(cell)


def conditions_cell(run: TaskRun) -> str:
    """List how the run differs from the task's standard run, each note up to its first colon."""
    return "; ".join(note.partition(": ")[0] for note in run.departures)


def find_row(board: Board, result: Row, all_results: list[Row]) -> BoardRow | None:
    """Find the row by one of the model's names, or else by the last parts of such a path. Raise
    if several rows fit equally well, or if a shortened name also fits another model."""
    names = _names(board, result)
    whole_names = set(map(_folded, names))
    endings = _path_endings(names)
    rows_by_fit: dict[tuple[bool, bool, bool], list[BoardRow]] = {}
    for row in board.own_rows:
        name = _folded(board.get(row, board.key))
        differing = _differing_setup(board, row, result)
        # An empty cell fits any setup in a team's row. In our own rows it means the plain model.
        is_our_row = board.get(row, FORMAT_COLUMN) != ""
        has_other_setup = any(cell != "" or is_our_row for cell in differing)
        if name in endings and _has_details(board, row, result) and not has_other_setup:
            # Prefer a name marked as chat, then an exact setup, then a name that is not shortened.
            fit = name.endswith("chat)"), not differing, name in whole_names
            rows_by_fit.setdefault(fit, []).append(row)
    if not rows_by_fit:
        return None
    row, *equally_good = rows_by_fit[max(rows_by_fit)]
    written = board.get(row, board.key)
    others = (other for other in all_results if other.identity.model != result.identity.model)
    fits_another_model = _folded(written) not in whole_names and any(
        _folded(written) in _path_endings(_names(board, other)) for other in others
    )
    if equally_good or fits_another_model:
        remedy = f"Write {names[0]} in just one row."
        raise CTGError(f'{board.path}: "{written}" could mean several rows or models. {remedy}')
    return row


def add_row_for(board: Board, result: Row) -> BoardRow:
    row = board.add_row()
    for header, text in _detail_cells(board, result).items():
        board.set(row, header, text)
    board.set(row, board.key, _names(board, result)[0])
    return row


def _differing_setup(board: Board, row: BoardRow, result: Row) -> list[str]:
    """Those of the row's `chat_template` and `conditions` cells that differ from the result's."""
    conditions = max(map(conditions_cell, result.runs.values()), key=len)
    wanted = {"chat_template": result.identity.chat_template, "conditions": conditions}
    return [cell for header, text in wanted.items() if (cell := board.get(row, header)) != text]


def _has_details(board: Board, row: BoardRow, result: Row) -> bool:
    details = _detail_cells(board, result).items()
    return all(detail_in(board.get(row, header)) == bare_cell(text) for header, text in details)


def _detail_cells(board: Board, result: Row) -> dict[str, str]:
    """The model's details that have a column in the board, other than the key column."""
    headers = (name for name in DETAILS if board.has(name) and name != column_key(board.key))
    values = {header: getattr(result.identity, header) for header in headers}
    return {header: "" if value is None else str(value) for header, value in values.items()}


def _names(board: Board, result: Row) -> list[str]:
    """What a team may call the model, best first. A detail that has a column may be left out."""
    identity, in_columns = result.identity, _detail_cells(board, result)
    blanks = {detail: None if detail == "step" else "" for detail in in_columns}
    short = replace(identity, **blanks)  # type: ignore[arg-type]
    labels = [replace(short, chat_template="").label, short.label, identity.label]
    path = next(iter(result.runs.values())).job.weights.rstrip("/")
    if short.revision or short.quantization or not path:  # a path would not show those
        return labels
    paths = [path.removeprefix("./"), path]
    if identity.step is not None:
        if column_key(board.key) == "step":
            return [str(identity.step)]
        paths.append(f"{identity.model}/{path.rpartition('/')[2]}")
    return labels + paths if "step" in in_columns else paths + labels


def _path_endings(names: list[str]) -> set[str]:
    """For "a/b/c", these are "a/b/c", "b/c" and "c"."""
    paths = [_folded(name).split("/") for name in names]
    return {"/".join(parts[start:]) for parts in paths for start in range(len(parts))}


def _folded(name: str) -> str:
    return bare_cell(name).rstrip("/").casefold()
