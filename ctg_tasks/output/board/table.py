"""A team's table in memory, whatever kind of file it is in."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto
from itertools import takewhile
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.display import number, printable
from ctg_tasks.io.sheet import column_key, column_keys
from ctg_tasks.output.board.cells import count_filled, number_in
from ctg_tasks.output.board.footer import model_rows

FORMAT_COLUMN = "ctg_format_version"


class Unit(Enum):
    PLAIN = auto()  # 0.8000
    PERCENT = auto()  # 80.00
    PERCENT_WITH_SIGN = auto()  # 80.00%


class BoardRow:
    """`saved` has the cells as the file had them. `source` says how or where the file had the row,
    in a form that each kind of board chooses, and is None for a new row."""

    def __init__(self, cells: list[str], source: Any = None) -> None:
        self.cells = cells
        self.saved = list(cells)
        self.source = source

    @property
    def edits(self) -> dict[int, str]:
        """The cells that have changed, by index."""
        before = self.saved + [""] * len(self.cells)
        return {index: cell for index, cell in enumerate(self.cells) if cell != before[index]}


class NumberText(str):
    """A number that we wrote, which needs no escaping. `fraction` is its value, not in percent."""

    fraction: float


class Board(ABC):
    """Cells are text. `key` is the header of the column that names the models. `footer` is the end
    of `rows`: what stands under the models, such as totals and notes."""

    def __init__(self, path: Path, key: str, header: BoardRow, rows: list[BoardRow]) -> None:
        self.path, self.key, self.header, self.rows = path, key, header, rows
        columns = column_keys(header.cells, str(path))
        self._index = {_loose_key(column): index for index, column in enumerate(columns)}
        self.decimal_mark = "."
        if count_filled(header.cells) == 1 and rows and any(rows[0].cells[1:]):
            remedy = "Name the column that has the models with --key."
            raise CTGError(f'{path}: "{key}" stands alone like a title, above the header. {remedy}')
        models = model_rows([row.cells for row in rows], self._column_index(key))
        self.footer = rows[max(models, default=-1) + 1 :]

    @abstractmethod
    def to_bytes(self) -> bytes:
        """Return the whole file, with the edits in it."""

    @property
    def is_changed(self) -> bool:
        return any(row.edits for row in (self.header, *self.rows))

    @property
    def body(self) -> list[BoardRow]:
        return self.rows[: len(self.rows) - len(self.footer)]

    @property
    def own_rows(self) -> list[BoardRow]:
        """The rows down to any further table of the same models. They include the footer, since a
        model may stand under the totals."""

        def is_other_header(row: BoardRow) -> bool:
            names_models = _loose_key(self.get(row, self.key)) == _loose_key(self.key)
            return names_models and not all(self.has(cell) for cell in row.cells if cell)

        return self.body + list(takewhile(lambda row: not is_other_header(row), self.footer))

    def has(self, column: str) -> bool:
        return _loose_key(column) in self._index

    def get(self, row: BoardRow, column: str) -> str:
        index = self._index.get(_loose_key(column), len(row.cells))
        return row.cells[index].strip() if index < len(row.cells) else ""

    def set(self, row: BoardRow, column: str, value: str) -> None:
        index = self._column_index(column)
        if self.get(row, column) != value:
            row.cells += [""] * (index + 1 - len(row.cells))
            row.cells[index] = value if isinstance(value, NumberText) else printable(value)

    def _column_index(self, column: str) -> int:
        """Return the column's index, after adding the column if the board lacks it."""
        if not self.has(column):
            self._index[_loose_key(column)] = len(self.header.cells)
            self.header.cells.append(printable(column))
        return self._index[_loose_key(column)]

    def add_row(self) -> BoardRow:
        """Add an empty row after the last model's, and so above any totals or notes."""
        self.rows.insert(len(self.body), row := BoardRow([]))
        return row

    def number(self, value: float | None, unit: Unit) -> str:
        if value is None or not math.isfinite(value):
            return ""
        if isinstance(value, Worded):
            return value.words
        text = number(value, digits=4) if unit is Unit.PLAIN else number(100 * value, digits=2)
        suffix = "%" if unit is Unit.PERCENT_WITH_SIGN else ""
        cell = NumberText(text.replace(".", self.decimal_mark) + suffix)
        cell.fraction = round(value, 4)
        return cell

    def unit_for(self, columns: list[str], percent: bool) -> Unit:
        """Choose the unit for rates in these columns, by the largest number that they hold. Raise
        if they hold percentages and `percent` is off, or fractions and it is on."""
        # Read only the models' rows, since a sum of fractions can exceed 1. If those have no
        # figures, read the rows under them too.
        has_figures = any(number_in(self.get(row, name)) for name in columns for row in self.body)
        rows = self.body if has_figures else self.own_rows
        cells = [(name, self.get(row, name)) for name in columns for row in rows]
        sizes = [(abs(n.value), name, cell) for name, cell in cells if (n := number_in(cell))]
        largest, name, cell = max(sizes, default=(0, columns[0], ""))
        if re.match(r"[^%(\[]*%", cell):  # as in "80%", but not "0.8 (+2%)"
            return Unit.PERCENT_WITH_SIGN
        header_says_percent = re.search(r"%|percent|pct", name, re.I)
        if not percent and (largest > 1 or (header_says_percent and largest == 0)):
            clue = f"holds {cell}" if largest > 1 else "is in percent"
            raise CTGError(f'{self.path}: "{name}" {clue}, and rates go up to 1. Add --percent.')
        if percent and 0 < largest <= 1 and not header_says_percent:
            remedy = 'Leave out --percent, or put "%" in the header if these are percentages.'
            raise CTGError(f'{self.path}: "{name}" holds fractions such as {cell}. {remedy}')
        return Unit.PERCENT if percent else Unit.PLAIN


def _loose_key(header: str) -> str:
    return column_key(header).replace("_", "")


def choose_table(headers: Mapping[str, list[str]], wanted: list[str], path: Path) -> str | None:
    """Return the name of the table that has most of the `wanted` headers. Refuse a tie."""
    keys = set(map(_loose_key, wanted))
    counts = {name: len(keys & set(map(_loose_key, cells))) for name, cells in headers.items()}
    best = [name for name, count in counts.items() if count == max(counts.values())]
    if len(best) > 1:
        remedy = f'Let only the right one have a column "{wanted[0]}".'
        raise CTGError(f"{path}: the board could be {' or '.join(best)}. {remedy}")
    return next(iter(best), None)


def no_header_error(path: Path, key: str) -> CTGError:
    return CTGError(f'{path}: no header row has a "{key}" column. Name yours with --key HEADER.')
