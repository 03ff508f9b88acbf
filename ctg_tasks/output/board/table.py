"""A team's table in memory, whatever kind of file it is in."""

import codecs
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.display import number, printable
from ctg_tasks.io.files import encodable
from ctg_tasks.io.sheet import column_key, columns_of

_NUMBER = re.compile(r"([+-]?\d*(?:[.,](\d+))?(?:[eE][+-]?\d+)?)(?![\w/:-])")
FOOTER = re.compile(
    r"(?:total|average|avg|mean|median)\.?$|(?:notes?|source|legend)\s*(?::|$)", re.I
)
_NO_DETAIL = ("main", "none", "no", "-", "fp32", "fp16", "bf16", "float32", "float16", "bfloat16")


@dataclass
class BoardRow:
    """`source` is how or where the file had the row, and `saved` its cells there."""

    cells: list[str]
    source: Any = None

    def __post_init__(self) -> None:
        self.saved = list(self.cells)

    @property
    def edits(self) -> dict[int, str]:
        before = self.saved + [""] * len(self.cells)
        return {at: cell for at, cell in enumerate(self.cells) if cell != before[at]}


class Number(str):
    """A cell that is no user's text. `fraction` is its value before any scaling to percent."""

    fraction: float


class Board(ABC):
    def __init__(self, path: Path, key: str, header: BoardRow, rows: list[BoardRow]) -> None:
        self.path, self.key, self.header, self.rows = path, key, header, rows
        self._index = {_loose(n): at for at, n in enumerate(columns_of(header.cells, str(path)))}
        self.decimal_mark = "."
        if not header.cells:
            self.set(BoardRow([]), key, "")
        elif sum(map(bool, header.cells)) == 1 and any("".join(r.cells[1:]) for r in rows[:1]):
            remedy = "Name the column that has the models with --key."
            raise CTGError(f'{path}: "{key}" stands alone like a title, above the header. {remedy}')

    @abstractmethod
    def to_bytes(self) -> bytes: ...

    @property
    def is_changed(self) -> bool:
        return any(row.edits for row in (self.header, *self.rows))

    def has(self, column: str) -> bool:
        return _loose(column) in self._index

    def index_of(self, column: str) -> int:
        return self._index[_loose(column)]

    def get(self, row: BoardRow, column: str) -> str:
        index = self._index.get(_loose(column), len(row.cells))
        return row.cells[index].strip() if index < len(row.cells) else ""

    def set(self, row: BoardRow, column: str, value: str) -> None:
        index = self._index.setdefault(_loose(column), len(self.header.cells))
        if index == len(self.header.cells):
            self.header.cells.append(printable(column))
        if self.get(row, column) != value:
            row.cells += [""] * (index + 1 - len(row.cells))
            row.cells[index] = value if isinstance(value, Number) else printable(value)

    def add_row(self) -> BoardRow:
        """A new row after the last model's, and so above any totals or notes."""
        names = enumerate((self.get(row, self.key) for row in self.rows), 1)
        filled = (number for number, name in names if name and not FOOTER.match(name))
        self.rows.insert(max(filled, default=0), row := BoardRow([]))
        return row

    def number(self, value: float | None, unit: str = "") -> str:
        """`unit` is empty for the value itself, "100" for percent, and "%" for that with a sign."""
        if value is None:
            return ""
        if isinstance(value, Worded):
            return value.words
        text = number(100 * value, digits=2) if unit else number(value, digits=4)
        cell = Number(text.replace(".", self.decimal_mark) + "%" * (unit == "%"))
        cell.fraction = round(value, 4)
        return cell

    def unit_for(self, columns: Iterable[str], percent: bool) -> str:
        """How to write rates in these columns. It raises where that would mix two scales."""
        cells = [(name, self.get(row, name)) for name in columns for row in self.rows]
        sizes = [(abs(read[0]), name, cell) for name, cell in cells if (read := number_in(cell))]
        size, name, cell = max(sizes, default=(0, next(iter(columns)), ""))
        if re.match(r"[^%(\[]*%", cell):
            return "%"
        is_named_so = re.search(r"%|percent|pct", name, re.I)
        if not percent and (size > 1 or (is_named_so and not size)):
            sign = f"holds {cell}" if size > 1 else "is in percent"
            raise CTGError(f'{self.path}: "{name}" {sign}, and rates go up to 1. Add --percent.')
        if percent and 0 < size <= 1 and not is_named_so:
            remedy = 'Leave out --percent, or put "%" in the header if these are percentages.'
            raise CTGError(f'{self.path}: "{name}" holds fractions such as {cell}. {remedy}')
        return "100" if percent else ""

    def encoded(self, text: str, like: bytes) -> bytes:
        """In the encoding of the file as it was, with any byte-order mark."""
        encoding = json.detect_encoding(like)
        if like.startswith(codecs.BOM_UTF16_BE):  # Python would write this machine's order
            text, encoding = f"\ufeff{text}", "utf-16-be"
        edits = "".join(cell for row in (self.header, *self.rows) for cell in row.edits.values())
        if encodable(text) != text and not edits.isascii():
            problem = "is not UTF-8, so only ASCII can be added to it"
            raise CTGError(f"{self.path}: {problem}. Save it as UTF-8.")
        return text.encode(encoding, "surrogateescape")


def number_in(cell: str) -> tuple[float, int] | None:
    """The number that a cell begins with, and how many decimals it shows."""
    found = _NUMBER.match(normalize("NFKC", cell).lstrip("'*~≈ "))
    if not found or not re.match(r"[+-]?[.,]?\d", found[1]):
        return None
    return float(found[1].replace(",", ".")), len(found[2] or "")


def _loose(header: str) -> str:
    return column_key(header).replace("_", "")


def choose_table(headers: Mapping[str, list[str]], wanted: list[str], path: Path) -> str | None:
    """The name of the table that has most of the `wanted` headers."""
    counts = {n: len({*map(_loose, own)} & {*map(_loose, wanted)}) for n, own in headers.items()}
    best = [name for name, count in counts.items() if count == max(counts.values())]
    if len(best) > 1:
        remedy = f'Let only the right one have a column "{wanted[0]}".'
        raise CTGError(f"{path}: the board could be {' or '.join(best)}. {remedy}")
    return next(iter(best), None)


def detail(cell: str) -> str:
    """A step, revision or quantisation. It is empty for a team's word for the default."""
    return "" if cell.lower() in _NO_DETAIL else bare_cell(cell)


def no_header(path: Path, key: str) -> CTGError:
    return CTGError(f'{path}: no header row has a "{key}" column. Name yours with --key HEADER.')


def bare_cell(cell: str) -> str:
    """A cell without what a spreadsheet may add or drop: an apostrophe, or 1,000.00 for 1000."""
    cell = printable(normalize("NFKC", cell).strip().lstrip("'"))
    whole = cell[:-3] if cell[-3:] in (".00", ",00") else cell.removesuffix(".0").removesuffix(",0")
    digits = whole.translate(dict.fromkeys(map(ord, ",.' ")))
    return digits if digits.isdigit() and (digits == whole or len(digits) > 3) else cell
