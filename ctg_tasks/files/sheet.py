"""Delimited text as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ctg_tasks.errors import CTGError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50


def column_key(name: str) -> str:
    """A column's name without the differences of case and spacing that editing brings."""
    return re.sub(r"[\s_]+", "_", name.replace("\ufeff", "").strip().casefold())


@dataclass(frozen=True)
class SheetRow:
    """`source` is the row exactly as it was written, line end included."""

    line: int
    cells: list[str]
    source: str

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


@dataclass(frozen=True)
class Sheet:
    """A table. `preface` is whatever stands above the header, such as a title."""

    delimiter: str
    preface: str
    header: SheetRow
    rows: list[SheetRow]

    @property
    def columns(self) -> list[str]:
        return [column_key(cell) for cell in self.header.cells]


def parse_sheet(text: str, name: object, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """Find the delimiter and the header row, or None if no row has the right column keys."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = list(io.StringIO(text, newline=""))
    for start in range(min(len(lines), _HEADER_WITHIN)):
        # Widest first: with the wrong delimiter, a header is one long cell.
        splits = {d: _split_line(lines[start], d) for d in _DELIMITERS}
        delimiter = max(splits, key=lambda d: (is_header(splits[d]), len(splits[d])))
        if is_header(splits[delimiter]):
            header, *rows = _rows(lines, start, delimiter, name)
            sheet = Sheet(delimiter, "".join(lines[:start]), header, rows)
            _check_shape(sheet, name)
            return sheet
    return None


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [column_key(cell) for cell in cells]


def _rows(lines: list[str], start: int, delimiter: str, name: object) -> Iterator[SheetRow]:
    # Python 3.10's reader rejects NUL, which a response may hold.
    body = (line.replace("\0", "\ud800") for line in lines[start:])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    first = start
    try:
        for cells in reader:
            end = start + reader.line_num
            cells = [cell.replace("\ud800", "\0") for cell in cells]
            yield SheetRow(first + 1, cells, "".join(lines[first:end]))
            first = end
    except csv.Error as error:
        remedy = 'Close the quoted cell, and write a quote inside it as "".'
        raise CTGError(f"{name}, line {first + 1}: broken quoting ({error}). {remedy}") from None


def _check_shape(sheet: Sheet, name: object) -> None:
    named = [column for column in sheet.columns if column]
    if twice := sorted({column for column in named if named.count(column) > 1}):
        where = f"{name}, line {sheet.header.line}"
        raise CTGError(f'{where}: the column "{twice[0]}" appears twice. Rename or remove one.')
    width = len(sheet.columns)
    for row in sheet.rows:
        if any(cell.strip() for cell in row.cells[width:]):
            raise CTGError(
                f"{name}, line {row.line}: has {len(row.cells)} cells, but the header has {width}. "
                f"Put quotes around a cell that holds {sheet.delimiter!r}, or name the column."
            )
