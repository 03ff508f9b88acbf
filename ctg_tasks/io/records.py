"""Rows from JSON Lines, a JSON list, CSV or a workbook, in one form."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_text
from ctg_tasks.io.sheet import (
    IsHeader,
    column_key,
    columns_of,
    is_workbook,
    parse_sheet,
    read_table,
)
from ctg_tasks.io.spills import whole_rows

MAX_MEGABYTES = 1000
_SHEET_SUFFIXES = {".csv", ".tsv", ".tab"}
# Their text often holds the delimiter, so what follows them without a name has spilt over.
_FREE_TEXT = {"response", "prompt", "words"}
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//)[^\n]*)*")


@dataclass(frozen=True)
class Record:
    """One row. Keys are in `column_key` form; the values of a table's row are all strings."""

    where: str
    fields: dict[str, Any]


def read_records(
    path: Path,
    is_header: IsHeader,
    expected: str,
    max_megabytes: int = MAX_MEGABYTES,
    most_rows: int | None = None,
) -> list[Record]:
    """The rows of a file. `expected` says in words which columns `is_header` looks for."""
    rows = _records(path, is_header, expected, max_megabytes)
    records = list(islice(rows, most_rows))
    if next(rows, None):
        raise CTGError(f"{path}: has more rows than the limit of {most_rows:,}. Split it.")
    if not records:
        raise CTGError(f"{path}: has no rows. It needs {expected}.")
    return records


def _records(path: Path, is_header: IsHeader, expected: str, megabytes: int) -> Iterator[Record]:
    suffix = path.suffix.lower()
    if is_workbook(path):
        rows = read_table(path, is_header, megabytes)
    else:
        text = read_text(path, megabytes)
        is_json = suffix in (".json", ".jsonl", ".ndjson") or re.match(r"\s*[{[]", text)
        if is_json and suffix not in _SHEET_SUFFIXES:
            yield from _json_records(text, path)
            return
        rows = _sheet_rows(text, path, is_header)
    where, header = next(rows, ("", []))
    if not (columns := columns_of(header, where)):
        raise CTGError(f"{path}: no header row was found. It needs {expected}.")
    last = max(index for index, column in enumerate(columns) if column)
    for where, cells in rows:
        if columns[last] in _FREE_TEXT and "".join(cells[last + 1 :]).strip():
            remedy = "Put quotes around text that holds the delimiter, or name that column."
            raise CTGError(f'{where}: has more after its "{columns[last]}". {remedy}')
        # Files that were joined end to end repeat their header.
        is_repeat = all(column_key(a[:200]) == b for a, b in zip(cells, columns, strict=False))
        if "".join(cells).strip() and not (is_repeat and len(cells) == len(columns)):
            padded = zip(columns, cells + [""] * len(columns), strict=False)
            yield Record(where, {column: cell for column, cell in padded if column})


def records_of(rows: Iterable[Any]) -> list[Record]:
    """Rows that are already in memory."""
    records = []
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise CTGError(f"Row {number} is {row!r:.60}, and not a dict. Give a list of dicts.")
        records.append(Record(f"Row {number}", {column_key(str(k)): v for k, v in row.items()}))
    if not records:
        raise CTGError("The list of rows is empty.")
    return records


def _json_records(text: str, path: Path) -> Iterator[Record]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    position, line, counted_to = 0, 1, 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", counted_to, gap.end())
        counted_to = gap.end()
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            remedy = "Write one JSON object a line."
            raise CTGError(
                f"{path}, line {line}: is not valid JSON ({problem}). {remedy}"
            ) from None
        in_list = isinstance(value, list)
        for number, row in enumerate(value if in_list else [value], 1):
            where = f"{path}, line {line}" + (f", entry {number}" if in_list else "")
            if not isinstance(row, dict):
                raise CTGError(f"{where}: is not a JSON object. Write one object a line.")
            yield Record(where, {column_key(key): field for key, field in row.items()})


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise ValueError(f'the key "{key}" appears twice')
        fields[key] = value
    return fields


def _sheet_rows(text: str, path: Path, is_header: IsHeader) -> Iterator[tuple[str, list[str]]]:
    """The header, then each row, with its place."""
    if (sheet := parse_sheet(text, path, is_header)) is not None:
        for row in chain([sheet.header], whole_rows(sheet, path)):
            yield f"{path}, line {row.line}", row.cells
