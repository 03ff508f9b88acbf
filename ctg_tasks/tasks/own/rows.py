"""Constraints, texts and responses from the rows of a user's file."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from ctg_tasks.constraints.base import KINDS, Constraint, as_constraint
from ctg_tasks.core import completion
from ctg_tasks.core.errors import ConstraintError, CTGError
from ctg_tasks.io.files import encodable
from ctg_tasks.io.records import Record, read_records
from ctg_tasks.io.sheet import column_keys
from ctg_tasks.tasks.own.column_names import RULE_FIELDS, field_name, near_miss, unknown_column
from ctg_tasks.tasks.own.rule_columns import RULE_COLUMNS, rules_in, whole_number_in
from ctg_tasks.tasks.own.word_lists import (
    ONE_WORD_FIELDS,
    is_text_list,
    unmarked_words,
    words_in_cell,
)
from ctg_tasks.text.characters import fold

MAX_MEGABYTES = 200
_OWN_COLUMNS = ("id", "prompt", "constraint", "cluster", "tags", "kind", "response")
_RULE_COLUMNS_IN_WORDS = 'a column such as "must", "banned", "max_words", "constraint" or "kind"'
_CHUNK_TYPES = ("text", "output_text", "thinking", "reasoning")
# For any other reason, the text decides.
_FINISH_REASONS = ("length", "max_tokens", "stop", "end_turn")


def read_constraint_rows(path: Path, most: int | None = None) -> list[Record]:
    records = read_records(path, _is_header, _RULE_COLUMNS_IN_WORDS, MAX_MEGABYTES, most)
    return list(map(_with_field_names, records))


def _is_header(columns: list[str]) -> bool:
    """Whether a row names a rule's column. Beside the prompts' own, a near miss of one will do."""
    names = {field_name(column) for column in columns if len(column) < 100}
    has_text = not names.isdisjoint(("prompt", "messages", "response"))
    return not names.isdisjoint(("constraint", "kind", *RULE_COLUMNS)) or (
        has_text and any(near_miss(name, RULE_FIELDS) for name in names)
    )


def _with_field_names(record: Record) -> Record:
    names = list(map(field_name, record.fields))
    if len(set(names)) < len(names):
        column_keys(names, record.where)  # raises, and names the column that is there twice
    return Record(record.where, dict(zip(names, record.fields.values(), strict=True)))


def filled_cells(record: Record) -> dict[str, Any]:
    """The cells that are not blank. A table's JSON export has 2.0 for 2."""
    return {
        key: int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        for key, cell in record.fields.items()
        if not _is_blank(cell)
    }


def fields_of_kind(cells: Mapping[str, Any]) -> set[str]:
    """The columns that belong to the row's `kind`, if it has one."""
    kind = KINDS.get(str(cells.get("kind", "")).strip().lower())
    return set(kind.model_fields) if kind and "constraint" not in cells else set()


def constraint_of(record: Record) -> Constraint:
    """Build a row's rule: all of its `constraint` or `kind`, and of columns such as `must`."""
    cells = filled_cells(record)
    others = record.fields.keys() - (fields_of_kind(cells) - {"match"})
    # Beside a constraint, a column such as "keywords" is likely a note on it.
    has_kinds = "constraint" in record.fields or "kind" in record.fields
    for column in sorted(others):
        if meant := near_miss(column, RULE_FIELDS, by_meaning=not has_kinds):
            raise unknown_column(record.where, column, meant)
    parts: list[Any] = rules_in({key: cells[key] for key in others & cells.keys()}, record.where)
    try:
        if "constraint" in cells or "kind" in cells:
            parts.insert(0, _spelt_out_constraint(cells, record.where))
        if not parts:
            raise CTGError(f"{record.where}: has no rule. Fill in {_RULE_COLUMNS_IN_WORDS}.")
        return as_constraint(parts[0] if len(parts) == 1 else {"kind": "all_of", "parts": parts})
    except ConstraintError as error:
        raise CTGError(f"{record.where}: {error}") from None


def _spelt_out_constraint(cells: Mapping[str, Any], where: str) -> Constraint:
    """Build the rule in `constraint`, or from `kind` and a column for each of its fields."""
    if "constraint" in cells:
        return as_constraint(_with_types(cells["constraint"], where))
    kind = str(cells["kind"]).strip().lower()
    if kind not in KINDS:
        return as_constraint({"kind": cells["kind"]})  # raises, with a suggestion
    names = fields_of_kind(cells)
    # A misspelt field is passed on, so that it is refused.
    unknown = cells.keys() - {*_OWN_COLUMNS, *RULE_FIELDS}
    misspelt = {key for key in unknown if _resembles(key, names - set(cells))}
    fields = {key: value for key, value in cells.items() if key in names | misspelt}
    return as_constraint(_with_types({**fields, "kind": kind}, where))


def _with_types(constraint: Any, where: str) -> Any:
    """Convert each field to its kind's type: a table holds "2", and its JSON export 2.0."""
    if not isinstance(constraint, dict) or str(constraint.get("kind")) not in KINDS:
        return constraint
    model = KINDS[constraint["kind"]].model_fields
    return {
        key: _typed(value, key, model[key].annotation, where) if key in model else value
        for key, value in constraint.items()
    }


def _is_blank(value: object) -> bool:
    """Whether a cell is empty. pandas writes a missing value as NaN."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or (isinstance(value, str) and not value.strip())


def _resembles(key: str, names: set[str]) -> list[str]:
    return get_close_matches(key, names, n=1, cutoff=0.8)


def _typed(value: Any, field: str, annotation: Any, where: str) -> Any:
    """Convert a cell to the list or whole number that its field wants, if it looks like one."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if field == "words" and is_text_list(value):
        return unmarked_words(value, where)
    if not isinstance(value, str):
        return value
    value = value.strip()
    if field in ONE_WORD_FIELDS and annotation is str:
        return "".join(unmarked_words([value], where))
    if get_origin(annotation) in (tuple, list):
        if value.startswith("["):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, list):
            return _typed(value, field, annotation, where)
        return words_in_cell(value, where) if field == "words" else _split_cell(value)
    number = None if annotation is str else whole_number_in(value)
    return value if number is None else number


def _split_cell(cell: str) -> list[str]:
    words = (word.strip().strip("\"'“”") for word in re.split(r"[,;|\n]", cell.strip("[]")))
    return [word for word in words if word]


def text_of(record: Record, column: str) -> str:
    """Read a cell that should hold text or a number, as text. A missing cell is empty."""
    value = record.fields.get(column)
    if isinstance(value, list | dict):
        raise CTGError(f'{record.where}: "{column}" must be text.')
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if _is_blank(value) else encodable(str(value)).strip()


def response_of(record: Record) -> completion.Completion:
    """Read a row's response. Null is an empty one, but a row without the key is a mistake."""
    if "response" not in record.fields:
        raise CTGError(f'{record.where}: has no "response". Its keys: {", ".join(record.fields)}.')
    response = record.fields["response"]
    is_chunks = isinstance(response, list) and all(
        isinstance(chunk, dict) and chunk.get("type") in _CHUNK_TYPES for chunk in response
    )
    is_text = is_chunks or isinstance(response, str)
    text = completion.text_of(response) if is_text else text_of(record, "response")
    if len((reason := text_of(record, "finish_reason")).split()) > 2:
        remedy = "Put quotes around a response that holds the delimiter."
        raise CTGError(f"{record.where}: {reason!r:.60} is no finish_reason. {remedy}")
    reason = fold(reason).rstrip(".")
    return completion.Completion(text, finish_reason=reason if reason in _FINISH_REASONS else None)
