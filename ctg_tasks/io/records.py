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
from ctg_tasks.io.sheet import IsHeader, column_key, column_keys, parse_sheet
from ctg_tasks.io.unquoted_commas import checked_rows
from ctg_tasks.io.workbook import is_workbook, workbook_rows

MAX_MEGABYTES = 1000
_SHEET_SUFFIXES = {".csv", ".tsv", ".tab"}
# A filled, nameless cell after one of these is refused: it is probably the rest of that text.
_FREE_TEXT = {"response", "prompt", "system", "words", "must", "must_any", "banned"}
# What may stand between JSON values: spaces, commas, byte-order marks and comment lines.
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//)[^\n]*)*")


@dataclass(frozen=True)
class Record:
    """One row, and its place for messages. Keys are in `column_key` form. A table gives strings."""

    where: str
    fields: dict[str, Any]


def read_records(
    path: Path,
    is_header: IsHeader,
    expected: str,
    max_megabytes: int = MAX_MEGABYTES,
    most_rows: int | None = None,
) -> list[Record]:
    """Read the rows of a file. `expected` says in words which columns `is_header` looks for."""
    rows = _records(path, is_header, expected, max_megabytes)
    records = list(islice(rows, most_rows))
    if next(rows, None):
        raise CTGError(f"{path}: has more rows than the limit of {most_rows:,}. Split it.")
    if not records:
        raise CTGError(f"{path}: has no rows. It needs {expected}.")
    return records


def _records(path: Path, is_header: IsHeader, expected: str, megabytes: int) -> Iterator[Record]:
    """Yield the file's rows. If the suffix gives no format, the first character does."""
    suffix = path.suffix.lower()
    if is_workbook(path):
        rows = workbook_rows(path, is_header, megabytes)
    else:
        text = read_text(path, megabytes)
        is_json = suffix in (".json", ".jsonl", ".ndjson") or re.match(r"\s*[{[]", text)
        if is_json and suffix not in _SHEET_SUFFIXES:
            yield from _json_records(text, path)
            return
        rows = _delimited_rows(text, path, is_header)
    where, header = next(rows, ("", []))
    if not (columns := column_keys(header, where)):
        raise CTGError(f"{path}: no header row was found. It needs {expected}.")
    last = max(index for index, column in enumerate(columns) if column)
    for where, cells in rows:
        if columns[last] in _FREE_TEXT and "".join(cells[last + 1 :]).strip():
            remedy = "Put quotes around text that holds the delimiter, or name that column."
            raise CTGError(f'{where}: has more after its "{columns[last]}". {remedy}')
        # Files that were joined end to end repeat their header.
        repeats_header = len(cells) == len(columns) and all(
            column_key(cell[:200]) == column for cell, column in zip(cells, columns, strict=True)
        )
        if "".join(cells).strip() and not repeats_header:
            padded = zip(columns, cells + [""] * len(columns), strict=False)
            yield Record(where, {column: cell for column, cell in padded if column})


def records_of(rows: Iterable[Any]) -> list[Record]:
    records = []
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise CTGError(f"Row {number} is {row!r:.60}, and not a dict. Give a list of dicts.")
        records.append(Record(f"Row {number}", {column_key(str(k)): v for k, v in row.items()}))
    if not records:
        raise CTGError("The list of rows is empty.")
    return records


def _json_records(text: str, path: Path) -> Iterator[Record]:
    """Read a sequence of JSON objects, or of lists of them. Each may span several lines."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_dict_without_conflicts)
    position, line, previous_start = 0, 1, 0
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        line += text.count("\n", previous_start, gap.end())
        previous_start = gap.end()
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            remedy = "Write one JSON object a line."
            where = f"{path}, line {line}"
            raise CTGError(f"{where}: is not valid JSON ({problem}). {remedy}") from None
        in_list = isinstance(value, list)
        for number, row in enumerate(value if in_list else [value], 1):
            where = f"{path}, line {line}" + (f", entry {number}" if in_list else "")
            if not isinstance(row, dict):
                raise CTGError(f"{where}: is not a JSON object. Write one object a line.")
            yield Record(where, {column_key(key): field for key, field in row.items()})


def _dict_without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields and fields[key] != value:
            raise ValueError(f'the key "{key}" appears twice')
        fields[key] = value
    return fields


def _delimited_rows(text: str, path: Path, is_header: IsHeader) -> Iterator[tuple[str, list[str]]]:
    """Yield the header and then each row, as its place for messages and its cells."""
    if (sheet := parse_sheet(text, path, is_header)) is not None:
        for row in chain([sheet.header], checked_rows(sheet, path)):
            yield f"{path}, line {row.line}", row.cells
