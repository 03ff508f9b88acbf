"""Writing chosen figures into a board, under the team's own headers. This is `--column`.

A headline is a task's metric as its paper defines it, and `sound_score` is the same with junk
scored 0. Departures are how a run differs from the standard one, such as in temperature.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ctg_tasks.analysis.ranking import WARNINGS, NamedFigure, reader_for
from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically
from ctg_tasks.io.sheet import column_key
from ctg_tasks.metrics.catalog import SOUND_SCORE
from ctg_tasks.output.board.cells import number_in
from ctg_tasks.output.board.comparability import ColumnCheck, ColumnSetups, Setup, Stamp
from ctg_tasks.output.board.model_names import DETAILS, add_row_for, find_row
from ctg_tasks.output.board.table import Board, BoardRow, Unit

_PLACEHOLDERS = ("", "-", "–", "—", "?", "n/a", "tbd", "todo")
# Only a cell with this prefix is ours to replace. Release 0.2.0 wrote no prefix.
_WARNING_PREFIX = "ctg: "
_OUR_WARNINGS = re.compile(rf"{_WARNING_PREFIX}|\d+% of the (?:answers|responses) in ")


class _Origin(NamedTuple):
    """Where a figure that we wrote came from. Up to 0.3.0, only the first three were kept."""

    value: float
    basis: str  # the tasks and metrics that it is made of
    has_chat_template: bool
    departures: str = ""
    stamps: Mapping[str, Stamp] = {}  # by task, when and how its run was made


class _OriginsFile(BaseModel):
    format_version: Literal[1] = 1
    cells: dict[str, _Origin] = {}


class ChosenColumnsWriter:
    """A team's own columns do not say where a figure came from, so a file beside the board does.
    `results` are the leaderboard's rows, and `notices` collects what the user should be told."""

    def __init__(self, board: Board, results: list[Row], percent: bool) -> None:
        self._board, self._results, self._percent = board, results, percent
        self._check = ColumnCheck(board, results)
        self._origins_file = board.path.with_name(f".{board.path.name}.origins.json")
        self._saved_origins = _read_origins(self._origins_file, board.path)
        self._origins = dict(self._saved_origins)
        self.notices: list[str] = []

    def save_origins(self) -> None:
        """Call it after saving the board. If it fails, running the command again mends it."""
        if self._origins != self._saved_origins:
            saved = _OriginsFile(cells=self._origins).model_dump_json(indent=1)
            try:
                write_atomically(self._origins_file, saved.encode())
            except CTGError as error:
                self.notices.append(f"Later figures cannot be checked against these. {error}")
            with suppress(OSError):
                self._origins_file.chmod(0o666)  # as the lock is, for all who share the board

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
                old = board.get(row, header)
                new = " ".join(map(str, result.doubts))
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
        before = self._setups(header)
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
        self._check.check(header, before, self._setups(header))

    def _setups(self, header: str) -> ColumnSetups:
        """How each figure in the column was made, or None where we did not write it."""
        board, setups = self._board, dict[BoardRow, Setup | None]()
        for row in board.rows:
            if origin := self._origin_of(row, header):
                stamps = origin.stamps.values()
                setups[row] = self._check.setup(origin.basis, stamps, origin.departures)
            elif number_in(board.get(row, header)) and row not in board.footer:
                setups[row] = None
        return setups

    def _write_cell(
        self, row: BoardRow, header: str, result: Row, figure: NamedFigure, unit: Unit
    ) -> None:
        """Write the figure and note its origin. A cell that already shows it stays as it is."""
        board, label = self._board, result.identity.label
        old = board.get(row, header)
        new = board.number(figure.value, unit)
        if not new:
            return
        value = number.value if (number := number_in(new)) else figure.value
        departures = "; ".join(figure.departures)
        stamps = {r.task: Stamp.of(r) for r in figure.runs}
        origin = _Origin(
            value, figure.basis, bool(result.identity.chat_template), departures, stamps
        )
        why = "; ".join(dict.fromkeys(self._why_not_replaced(row, header, figure, origin)))
        if new == old or _shows_rounded(old, value):
            known = self._origin_of(row, header)
            if why and known and known.stamps:
                return  # another run gave the same number, and the cell keeps that origin
        else:
            self._check_sound_and_headline_not_mixed(header, figure)
            if why and old.lower() not in _PLACEHOLDERS:
                problem = f'"{header}" of {label} holds {old}, and {new} is not comparable with it'
                raise CTGError(f"{board.path}: {problem}: {why}. Clear the cell to replace it.")
            if departures:
                self.notices.append(f"{label} is no standard run: {departures}.")
            board.set(row, header, new)
        if number:
            self._origins[self._cell_key(row, header)] = origin

    def _why_not_replaced(
        self, row: BoardRow, header: str, figure: NamedFigure, new: _Origin
    ) -> Iterator[str]:
        """Yield each reason why the new figure may not replace the cell's. A figure of unknown
        origin counts as that of a standard run. Scoring by a later release is no reason."""
        old = self._origin_of(row, header) or new._replace(departures="", stamps={})
        if old.basis != new.basis:
            yield f"it is {new.basis}, not {old.basis}"
        if old.has_chat_template != new.has_chat_template:
            yield "only one has a chat template"
        if old.departures != new.departures:
            yield new.departures or f'the cell has "{old.departures}"'
        for run in figure.runs:
            stamp = old.stamps.get(run.task) or Stamp.in_row(self._board, row, run.task)
            if not stamp.fits_but_for_scoring(run):
                yield f"its {run.task} has other prompts or settings"
            elif stamp.recency > new.stamps[run.task].recency:
                yield f"the row has a newer run or scoring of {run.task}"

    def _check_sound_and_headline_not_mixed(self, header: str, figure: NamedFigure) -> None:
        """Raise in two cases. (1) The column would hold both sound scores and headlines. (2) All
        its figures are of unknown origin, and the user named no metric, only `score` or a task:
        those names meant the headline up to 0.2.0, and mean `sound_score` now."""
        board = self._board
        is_sound = SOUND_SCORE in figure.basis
        setups = self._setups(header).values()
        would_mix = any((SOUND_SCORE in setup.basis) != is_sound for setup in setups if setup)
        all_unknown = len(setups) > 0 and all(setup is None for setup in setups)
        if would_mix or (figure.metric_is_implicit and all_unknown):
            raise CTGError(
                f'{board.path}: "{header}" holds figures that may not compare with {figure.basis}, '
                "since junk scores 0 only in sound_score. Use a new column, or name what this one "
                "holds: `headline` or TASK/headline as up to 0.2.0, `sound_score` or "
                "TASK/sound_score."
            )

    def _origin_of(self, row: BoardRow, header: str) -> _Origin | None:
        """None if we did not write the cell, or somebody has changed it since."""
        origin = self._origins.get(self._cell_key(row, header))
        cell = self._board.get(row, header)
        return origin if origin and _shows_rounded(cell, origin.value) else None

    def _cell_key(self, row: BoardRow, header: str) -> str:
        names = (self._board.key, *DETAILS, "chat_template", "conditions")
        return json.dumps([column_key(header), *(self._board.get(row, name) for name in names)])


def _read_origins(file: Path, board: Path) -> dict[str, _Origin]:
    if not file.exists():  # up to release 0.3.0, each user's cache held them
        with suppress(OSError, ValueError):
            cached = cache_folder() / "boards" / f"{short_hash([str(board)])}.json"
            return _OriginsFile(cells=json.loads(cached.read_bytes())).cells
        return {}
    try:
        return _OriginsFile.model_validate_json(file.read_bytes()).cells
    except (OSError, ValueError):
        raise CTGError(
            f"{file}: cannot be read, or is from a newer ctg-tasks. It says which runs gave the "
            "board's figures. Restore it, or delete it and append all those runs again."
        ) from None


def _shows_rounded(cell: str, value: float) -> bool:
    """Whether the cell holds the value, perhaps rounded, though not to a whole number."""
    shown = number_in(cell)
    return shown is not None and shown.value in (value, round(value, shown.decimals or 9))
