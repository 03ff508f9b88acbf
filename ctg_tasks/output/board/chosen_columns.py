"""Writing chosen figures into a board, under the team's own headers. This is `--column`."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from ctg_tasks.analysis.ranking import WARNINGS, NamedFigure, reader_for
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically
from ctg_tasks.io.sheet import column_key
from ctg_tasks.metrics.catalog import SOUND_SCORE
from ctg_tasks.output.board.all_figures import Stamp
from ctg_tasks.output.board.model_names import DETAILS, add_row_for, find_row
from ctg_tasks.output.board.table import FOOTER, Board, BoardRow, Unit, bare_cell, number_in

_PLACEHOLDERS = ("", "-", "–", "—", "?", "n/a", "tbd", "todo")
# It shows that a text in the team's column is ours to replace. Release 0.2.0 wrote no prefix.
_WARNING_PREFIX = "ctg: "
_OUR_WARNINGS = re.compile(rf"{_WARNING_PREFIX}|\d+% of the answers in ")


class _Origin(NamedTuple):
    """What we wrote into a cell. `basis` names the tasks and metrics that made the figure."""

    value: float
    basis: str
    has_chat_template: bool


class ChosenColumnsWriter:
    """A team's own columns do not say where a figure came from, so a file in our cache does.

    `results` are the leaderboard's rows, and `notices` collects what the user should be told.
    """

    def __init__(self, board: Board, results: list[Row], percent: bool) -> None:
        self._board, self._results, self._percent = board, results, percent
        self._origins_file = cache_folder() / "boards" / f"{short_hash([str(board.path)])}.json"
        self._origins: dict[str, _Origin] = {}
        with suppress(OSError, ValueError):
            saved = json.loads(self._origins_file.read_bytes())
            self._origins = {cell: _Origin(*origin) for cell, origin in saved.items()}
        self.notices: list[str] = []

    def save_origins(self) -> None:
        """Call it once the board is saved. A cache that cannot be written is no error."""
        with suppress(CTGError):
            write_atomically(self._origins_file, json.dumps(self._origins).encode())

    def write(self, columns: Mapping[str, str]) -> None:
        """`columns` maps each header to a figure's name. Warnings go last, as they add no rows."""
        for header, name in sorted(columns.items(), key=lambda column: column[1] == WARNINGS):
            if column_key(header) == column_key(self._board.key):
                raise CTGError(f'"{header}" names the models. Give {name} another column.')
            if not self._board.has(header):
                self.notices.append(f'Added the column "{header}".')
            if name == WARNINGS:
                self._write_warnings(header)
            else:
                self._write_figures(header, name)
        if WARNINGS not in columns.values():
            for result in self._results:
                self.notices += (f"{result.identity.label}: {doubt}" for doubt in result.doubts)

    def _write_warnings(self, header: str) -> None:
        board = self._board
        for result in reversed(self._results):  # of two results for one row, the first stays
            if row := find_row(board, result, self._results):
                old, new = board.get(row, header), " ".join(map(str, result.doubts))
                if old and not _OUR_WARNINGS.match(old):
                    remedy = "Give the warnings a column of their own."
                    raise CTGError(f'{board.path}: "{header}" holds {old!r:.60}. {remedy}')
                board.set(row, header, _WARNING_PREFIX + new if new else "")

    def _write_figures(self, header: str, name: str) -> None:
        """Write one column. If two results belong in one row, the more standard one is written."""
        board, read = self._board, reader_for(name, self._results)
        figures = {result: figure for result in self._results if (figure := read(result))}
        is_rate = next(iter(figures.values())).is_rate
        unit = board.unit_for([header], self._percent) if is_rate else Unit.PLAIN
        if len(bases := sorted({figure.basis for figure in figures.values()})) > 1:
            problem = f"is {bases[0]} for one row and {bases[1]} for another"
            raise CTGError(f"{name} {problem}, which do not compare. Give only like runs.")
        owners: dict[BoardRow, Row] = {}
        for result, figure in sorted(figures.items(), key=lambda pair: len(pair[1].departures)):
            if (row := find_row(board, result, self._results)) is None:
                row = add_row_for(board, result)
                self.notices.append(f"Added a row for {board.get(row, board.key)}.")
            owner = owners.setdefault(row, result)
            if owner is result:
                self._write_cell(row, header, result, figure, unit)
            elif len(figures[owner].departures) == len(figure.departures):
                both = f"{owner.identity.label} and {result.identity.label} both belong in one row"
                raise CTGError(f"{board.path}: {both}. Give each a row with that name.")
            else:
                why = "; ".join(figure.departures)
                self.notices.append(f"Left out: {result.identity.label} ({why}).")

    def _write_cell(
        self, row: BoardRow, header: str, result: Row, figure: NamedFigure, unit: Unit
    ) -> None:
        """A figure that may not compare fills an empty cell with a notice, but replaces nothing."""
        board, label = self._board, result.identity.label
        old, new = board.get(row, header), board.number(figure.value, unit)
        value = number.value if (number := number_in(new)) else figure.value
        if new in ("", old) or _shows_rounded(old, value):
            return
        self._check_sound_and_headline_not_mixed(header, figure)
        origin = _Origin(value, figure.basis, bool(result.identity.chat_template))
        why = "; ".join(dict.fromkeys(self._why_not_comparable(row, header, figure, origin)))
        if why and old.lower() not in _PLACEHOLDERS:
            problem = f'"{header}" of {label} holds {old}, and {new} is not comparable with it'
            raise CTGError(f"{board.path}: {problem}: {why}. Clear the cell to replace it.")
        if why:
            self.notices.append(f"{label} may not compare with the other rows: {why}.")
        board.set(row, header, new)
        self._origins[self._cell_key(row, header)] = origin

    def _why_not_comparable(
        self, row: BoardRow, header: str, figure: NamedFigure, new: _Origin
    ) -> Iterator[str]:
        """Compare with the cell's present figure, or with the whole column if the cell is empty."""
        board = self._board
        yield from figure.departures
        for run in figure.runs:
            stamp = Stamp.in_row(board, row, run.task)
            signature = bare_cell(board.get(row, f"{run.task}/signature"))
            if signature not in ("", run.record.signature) or not stamp.compares_with(run):
                yield f"the row's {run.task} has another signature or other conditions"
            elif stamp > Stamp.of(run):
                yield f"the row has a newer run of {run.task}"
        for other in board.rows if board.get(row, header).lower() in _PLACEHOLDERS else [row]:
            old = self._origin_of(other, header)
            if old and old.basis != new.basis:
                yield f"it is {new.basis}, not {old.basis}"
            if old and other is row and old.has_chat_template != new.has_chat_template:
                yield "only one has a chat template"

    def _check_sound_and_headline_not_mixed(self, header: str, figure: NamedFigure) -> None:
        """Up to 0.2.0, `score` and a task's name stood for the papers' figures. So they are refused
        for a column with figures of unknown origin."""
        board, is_sound = self._board, SOUND_SCORE in figure.basis
        rows = [row for row in board.rows if not FOOTER.match(board.get(row, board.key))]
        origins = [origin for row in rows if (origin := self._origin_of(row, header))]
        would_mix = any((SOUND_SCORE in origin.basis) != is_sound for origin in origins)
        is_unknown = not origins and any(number_in(board.get(row, header)) for row in rows)
        if would_mix or (figure.is_unnamed and is_unknown):
            raise CTGError(
                f'{board.path}: "{header}" holds figures that may not compare with {figure.basis}, '
                "since junk scores 0 only in sound_score. Use a new column, or name what this one "
                "holds: `headline` or TASK/headline as up to 0.2.0, `sound_score` or "
                "TASK/sound_score."
            )

    def _origin_of(self, row: BoardRow, header: str) -> _Origin | None:
        """None if we did not write the cell, or somebody has changed it since."""
        origin = self._origins.get(self._cell_key(row, header))
        number = number_in(self._board.get(row, header))
        return origin if origin and number and number.value == origin.value else None

    def _cell_key(self, row: BoardRow, header: str) -> str:
        names = (self._board.key, *DETAILS, "chat_template", "conditions")
        return json.dumps([column_key(header), *(self._board.get(row, name) for name in names)])


def _shows_rounded(cell: str, value: float) -> bool:
    """Whether the cell holds the value, perhaps with fewer decimals, but at least one."""
    shown = number_in(cell)
    return shown is not None and shown.value in (value, round(value, shown.decimals or 9))
