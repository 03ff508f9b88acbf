"""A team's table in memory, whatever kind of file it is in."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.display import number, printable
from ctg_tasks.io.sheet import column_key, column_keys

FORMAT_COLUMN = "ctg_format_version"
# What stands in place of a model's name in a row of totals or notes.
FOOTER = re.compile(
    r"(?:total|average|avg|mean|median)\.?$|(?:notes?|source|legend)\s*(?::|$)", re.I
)
_NUMBER = re.compile(r"([+-]?\d*(?:[.,](\d+))?(?:[eE][+-]?\d+)?)(?![\w/:-])")


class Unit(Enum):
    PLAIN = auto()  # 0.8000
    PERCENT = auto()  # 80.00
    PERCENT_WITH_SIGN = auto()  # 80.00%


class BoardRow:
    """`saved` has the cells as the file had them. `source` says how or where the file had the row,
    in a form that each kind of board chooses, and is None for a new row."""

    def __init__(self, cells: list[str], source: Any = None) -> None:
        self.cells, self.saved, self.source = cells, list(cells), source

    @property
    def edits(self) -> dict[int, str]:
        """The cells that have changed, by index."""
        before = self.saved + [""] * len(self.cells)
        return {index: cell for index, cell in enumerate(self.cells) if cell != before[index]}


class NumberText(str):
    """A number that we wrote, which needs no escaping. `fraction` is its value, not in percent."""

    fraction: float


class Board(ABC):
    """Cells are text. `key` is the header of the column that names the models."""

    def __init__(self, path: Path, key: str, header: BoardRow, rows: list[BoardRow]) -> None:
        self.path, self.key, self.header, self.rows = path, key, header, rows
        columns = column_keys(header.cells, str(path))
        self._index = {_loose_key(column): index for index, column in enumerate(columns)}
        self.decimal_mark = "."
        if not header.cells:
            self._column_index(key)
        elif count_filled(header.cells) == 1 and rows and any(rows[0].cells[1:]):
            remedy = "Name the column that has the models with --key."
            raise CTGError(f'{path}: "{key}" stands alone like a title, above the header. {remedy}')

    @abstractmethod
    def to_bytes(self) -> bytes:
        """Return the whole file, with the edits in it."""

    @property
    def is_changed(self) -> bool:
        return any(row.edits for row in (self.header, *self.rows))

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
        names = enumerate((self.get(row, self.key) for row in self.rows), 1)
        models = (position for position, name in names if name and not FOOTER.match(name))
        self.rows.insert(max(models, default=0), row := BoardRow([]))
        return row

    def number(self, value: float | None, unit: Unit) -> str:
        """Format a figure for a cell. An undefined figure leaves the cell empty."""
        if value is None or not math.isfinite(value):
            return ""
        if isinstance(value, Worded):
            return value.words
        text = number(value, digits=4) if unit is Unit.PLAIN else number(100 * value, digits=2)
        sign = "%" if unit is Unit.PERCENT_WITH_SIGN else ""
        cell = NumberText(text.replace(".", self.decimal_mark) + sign)
        cell.fraction = round(value, 4)
        return cell

    def unit_for(self, columns: list[str], percent: bool) -> Unit:
        """Choose the unit for rates in these columns, by the largest number that they hold. Raise
        where `percent` would mix two scales."""
        cells = [(name, self.get(row, name)) for name in columns for row in self.rows]
        sizes = [(abs(n.value), name, cell) for name, cell in cells if (n := number_in(cell))]
        largest, name, cell = max(sizes, default=(0, columns[0], ""))
        if re.match(r"[^%(\[]*%", cell):  # the sign is on the number, not on a note in brackets
            return Unit.PERCENT_WITH_SIGN
        header_says_percent = re.search(r"%|percent|pct", name, re.I)
        if not percent and (largest > 1 or (header_says_percent and not largest)):
            sign = f"holds {cell}" if largest > 1 else "is in percent"
            raise CTGError(f'{self.path}: "{name}" {sign}, and rates go up to 1. Add --percent.')
        if percent and 0 < largest <= 1 and not header_says_percent:
            remedy = 'Leave out --percent, or put "%" in the header if these are percentages.'
            raise CTGError(f'{self.path}: "{name}" holds fractions such as {cell}. {remedy}')
        return Unit.PERCENT if percent else Unit.PLAIN


class CellNumber(NamedTuple):
    value: float
    decimals: int


def number_in(cell: str) -> CellNumber | None:
    """Read the number that a cell begins with, as in "**71,5** (n=3)"."""
    found = _NUMBER.match(normalize("NFKC", cell).lstrip("'*~≈ "))
    if not found or not re.match(r"[+-]?[.,]?\d", found[1]):
        return None
    return CellNumber(float(found[1].replace(",", ".")), len(found[2] or ""))


def bare_cell(cell: str) -> str:
    """Undo what a spreadsheet may add to a cell: a leading apostrophe, or 1,000.00 for 1000."""
    cell = printable(normalize("NFKC", cell).strip().lstrip("'"))
    whole = re.sub(r"[.,]00?$", "", cell)
    digits = re.sub(r"[,.' ]", "", whole)
    is_whole_number = digits.isdigit() and (digits == whole or len(digits) > 3)
    return digits if is_whole_number else cell


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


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
