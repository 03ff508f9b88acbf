"""Rows from JSON Lines, a JSON list or CSV, in one form."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import read_text
from ctg_tasks.files.sheet import column_key, parse_sheet

MAX_MEGABYTES = 1000
_SHEET_SUFFIXES = {".csv", ".tsv", ".tab"}
_BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff]+|(?:#|//)[^\n]*)*")


@dataclass(frozen=True)
class Record:
    """One row. Keys are in `column_key` form; the values of a CSV row are all strings."""

    where: str
    fields: dict[str, Any]


def read_records(
    path: Path,
    is_header: Callable[[list[str]], bool],
    expected: str,
    max_megabytes: int = MAX_MEGABYTES,
) -> list[Record]:
    """The rows of a file. `expected` says in words which columns `is_header` looks for."""
    text = read_text(path, max_megabytes)
    suffix = path.suffix.lower()
    is_json = suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(("{", "["))
    if is_json and suffix not in _SHEET_SUFFIXES:
        records = list(_json_records(text, path))
    else:
        records = list(_sheet_records(text, path, is_header, expected))
    if not records:
        raise CTGError(f"{path}: has no rows. It needs {expected}.")
    return records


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


def _sheet_records(
    text: str, path: Path, is_header: Callable[[list[str]], bool], expected: str
) -> Iterator[Record]:
    sheet = parse_sheet(text, path, is_header)
    if sheet is None:
        raise CTGError(f"{path}: no header row was found. It needs {expected}.")
    columns = sheet.columns
    for row in sheet.rows:
        # Files that were joined end to end repeat their header.
        if not row.blank and [column_key(cell[:200]) for cell in row.cells] != columns:
            cells = row.cells + [""] * (len(columns) - len(row.cells))
            fields = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
            yield Record(f"{path}, line {row.line}", fields)
