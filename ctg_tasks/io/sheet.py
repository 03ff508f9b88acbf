"""Tables as spreadsheets save them: delimited text, and .xlsx workbooks."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_bytes

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
HEADER_WITHIN = 50
IsHeader = Callable[[list[str]], bool]


def column_key(name: str) -> str:
    """A column's name without the differences of case and spacing that editing brings."""
    return re.sub(r"[\s_]+", "_", normalize("NFKC", name).replace("\ufeff", "").strip().casefold())


@dataclass(frozen=True)
class SheetRow:
    """`source` is the row exactly as it was written, line end included."""

    line: int
    cells: list[str]
    source: str


@dataclass(frozen=True)
class Sheet:
    """A table, whose `rows` are read as they are asked for. `preface` stands above the header."""

    delimiter: str
    preface: str
    header: SheetRow
    rows: Iterator[SheetRow]


def find_header(rows: Iterable[list[str]], is_header: IsHeader) -> int | None:
    """The index of the fullest row with the right column keys, since a title may have one too."""
    filled = {
        index: sum(map(bool, keys))
        for index, cells in enumerate(rows)
        if is_header(keys := list(map(column_key, cells)))
    }
    return max(filled, key=filled.__getitem__, default=None)


def columns_of(header: list[str], where: str) -> list[str]:
    columns = list(map(column_key, header))
    if twice := sorted({column for column in columns if column and columns.count(column) > 1}):
        raise CTGError(f'{where}: the column "{twice[0]}" appears twice. Rename or remove one.')
    return columns


def lines_of(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def parse_sheet(text: str, name: object, is_header: IsHeader) -> Sheet | None:
    """Find the delimiter and the header row, or None if no row has the right column keys."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = lines_of(text)
    top = list(islice(lines, HEADER_WITHIN))
    first = next((at for at, line in enumerate(top) if _as_header(line, is_header)), None)
    if first is None:
        return None
    # Only a title can stand above a better header: later lines may be inside a quoted cell.
    delimiter, cells = _as_header(top[first], is_header) or ("", [])
    if sum(map(bool, cells)) <= 2:
        splits = [_as_header(line, is_header) or ("", []) for line in top]
        first = find_header((cells for _, cells in splits), is_header) or first
        delimiter = splits[first][0]
    rows = _rows(chain(top[first:], lines), first, delimiter, name)
    return Sheet(delimiter, "".join(top[:first]), next(rows), rows)


def _as_header(line: str, is_header: IsHeader) -> tuple[str, list[str]] | None:
    """The widest split that makes a header: with the wrong delimiter, it is one long cell."""
    splits = [(delimiter, _split_line(line, delimiter)) for delimiter in _DELIMITERS]
    return max((s for s in splits if is_header(s[1])), key=lambda s: len(s[1]), default=None)


def _split_line(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [column_key(cell) for cell in cells]


def _rows(lines: Iterator[str], before: int, delimiter: str, name: object) -> Iterator[SheetRow]:
    source: list[str] = []

    def remembered(line: str) -> str:
        source.append(line)
        return line.replace("\0", "\ud800")  # Python 3.10's reader rejects NUL

    reader = csv.reader(
        map(remembered, lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line, width = before + 1, 0
    try:
        for cells in reader:
            row = SheetRow(line, [cell.replace("\ud800", "\0") for cell in cells], "".join(source))
            _check_width(row, width := width or len(cells), delimiter, name)
            line += len(source)
            source.clear()
            yield row
    except csv.Error as error:
        remedy = 'Close the quoted cell, and write a quote inside it as "".'
        raise CTGError(f"{name}, line {line}: broken quoting ({error}). {remedy}") from None


def _check_width(row: SheetRow, width: int, delimiter: str, name: object) -> None:
    if any(cell.strip() for cell in row.cells[width:]):
        raise CTGError(
            f"{name}, line {row.line}: has {len(row.cells)} cells, but the header names {width}. "
            f"Put quotes around a cell that holds {delimiter!r}, or name the column."
        )


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def open_workbook(data: bytes, data_only: bool) -> Any:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs save a wrong size
    return book


@contextmanager
def readable_workbook(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about what openpyxl would lose in saving
            yield
    except CTGError:
        raise
    except Exception as error:  # from zipfile, an XML parser or openpyxl itself
        cause = f"{type(error).__name__}: {error}"
        raise CTGError(f"{path}: is no readable workbook ({cause:.80}). Save it again.") from None


def cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unescape(str(value))


def find_tables(book: Any, is_header: IsHeader) -> dict[str, int]:
    """The names of the sheets with such a header, and that row's number."""
    found = {}
    for sheet in (page for page in book.worksheets if page.sheet_state == "visible"):
        top = islice(sheet.iter_rows(min_row=1, values_only=True), HEADER_WITHIN)
        index = find_header((list(map(cell_text, row)) for row in top), is_header)
        if index is not None:
            found[sheet.title] = index + 1
    return found


def read_table(path: Path, is_header: IsHeader, megabytes: int) -> Iterator[tuple[str, list[str]]]:
    """The header, then each row, with its place. A formula gives its last saved result."""
    data = read_bytes(path, megabytes)
    with readable_workbook(path):
        books = [open_workbook(data, data_only) for data_only in (True, False)]
    if not (tables := find_tables(books[0], is_header)):
        return
    if len(tables) > 1 and books[0].active.title not in tables:
        remedy = "Open the right one, and save the file."
        raise CTGError(f"{path}: the sheets {', '.join(tables)} all have the columns. {remedy}")
    name = books[0].active.title if len(tables) > 1 else next(iter(tables))
    first = tables[name]
    rows = zip(*(book[name].iter_rows(min_row=first) for book in books), strict=True)
    for number, (results, written) in enumerate(rows, first):
        where = f'{path}, sheet "{name}", row {number}'
        for result, cell in zip(results, written, strict=True):
            has_no_result = result.value is None and result.data_type == "n"
            if (cell.data_type == "f" and has_no_result) or result.data_type == "e":
                remedy = "Open and save the file in a spreadsheet, or make the cell text."
                raise CTGError(
                    f"{where}: {cell.value!r:.60} is an error or has no result. {remedy}"
                )
        yield where, [cell_text(cell.value) for cell in results]
