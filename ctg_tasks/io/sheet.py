"""Delimited text as spreadsheets save it: with any delimiter, and perhaps under a title."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple
from unicodedata import normalize

from ctg_tasks.core.errors import CTGError

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
HEADER_WITHIN = 50  # rows from the top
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


class _HeaderCandidate(NamedTuple):
    line_index: int
    delimiter: str
    named_columns: int


def column_keys(header: list[str], where: str) -> list[str]:
    """Return the `column_key` of each of the header's cells, and refuse a repeated one."""
    columns = list(map(column_key, header))
    if twice := sorted({column for column in columns if column and columns.count(column) > 1}):
        raise CTGError(f'{where}: the column "{twice[0]}" appears twice. Rename or remove one.')
    return columns


def lines_of(text: str) -> Iterator[str]:
    """Split only at CR and LF, unlike `str.splitlines`, and keep the line ends."""
    return (found[0] for found in _LINE.finditer(text))


def parse_sheet(text: str, name: object, is_header: IsHeader) -> Sheet | None:
    """Find the delimiter and the header row. Return None if no row has the right column keys."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = lines_of(text)
    top = list(islice(lines, HEADER_WITHIN))
    candidates = _header_candidates(top, is_header)
    if (header := next(candidates, None)) is None:
        return None
    # A line of one or two names may be a title. Below a fuller one, look no further, since later
    # lines may be inside a quoted cell.
    if header.named_columns <= 2:
        header = max([header, *candidates], key=lambda candidate: candidate.named_columns)
    start, delimiter, _ = header
    rows = _parse_rows(chain(top[start:], lines), start + 1, delimiter, name)
    return Sheet(delimiter, "".join(top[:start]), next(rows), rows)


def _header_candidates(lines: list[str], is_header: IsHeader) -> Iterator[_HeaderCandidate]:
    """Yield each line that some delimiter splits into a header. The widest split counts, since
    the wrong delimiter leaves one long cell."""
    for index, line in enumerate(lines):
        splits = {delimiter: _keys_in_line(line, delimiter) for delimiter in _DELIMITERS}
        if fitting := [delimiter for delimiter, keys in splits.items() if is_header(keys)]:
            best = max(fitting, key=lambda delimiter: len(splits[delimiter]))
            yield _HeaderCandidate(index, best, len([key for key in splits[best] if key]))


def _keys_in_line(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [column_key(cell) for cell in cells]


def _parse_rows(
    lines: Iterator[str], line_number: int, delimiter: str, name: object
) -> Iterator[SheetRow]:
    """Yield the header and then each row. Refuse a row with text beyond the header's width."""
    source: list[str] = []

    def recorded(line: str) -> str:
        source.append(line)
        return line.replace("\0", "\ud800")  # Python 3.10's reader rejects NUL

    reader = csv.reader(
        map(recorded, lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    width = 0
    try:
        for cells in reader:
            width = width or len(cells)
            if "".join(cells[width:]).strip():
                raise CTGError(
                    f"{name}, line {line_number}: has {len(cells)} cells, but the header names "
                    f"{width}. Put quotes around a cell that holds {delimiter!r}, or name the "
                    "column."
                )
            restored = [cell.replace("\ud800", "\0") for cell in cells]
            yield SheetRow(line_number, restored, "".join(source))
            line_number += len(source)
            source.clear()
    except csv.Error as error:
        remedy = 'Close the quoted cell, and write a quote inside it as "".'
        raise CTGError(f"{name}, line {line_number}: broken quoting ({error}). {remedy}") from None
