"""Constraints and items from the rows of a user's file."""

import json
import math
import re
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_origin

from ctg_tasks.constraints.base import KINDS, Constraint, as_constraint
from ctg_tasks.core import completion
from ctg_tasks.core.errors import ConstraintError, CTGError
from ctg_tasks.io.files import encodable
from ctg_tasks.io.records import Record, read_records
from ctg_tasks.tasks.definition import MAX_ITEMS, Definition, prompt_for
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import (
    ONE_WORD_FIELDS,
    is_text_list,
    unmarked_words,
    words_in_cell,
)
from ctg_tasks.text.characters import fold

MAX_MEGABYTES = 200
_OWN_COLUMNS = ("id", "prompt", "constraint", "cluster", "tags", "kind", "response")
_CHUNK_TYPES = ("text", "output_text", "thinking", "reasoning")
# For any other reason, the text decides.
_FINISH_REASONS = ("length", "max_tokens", "stop", "end_turn")
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,15}(?:[.,]00?|(?:[.,]\d+)?[eE][+-]?\d\d?)?")  # not 1,000


def read_constraint_rows(path: Path, most: int | None = None) -> list[Record]:
    return read_records(
        path,
        lambda columns: "constraint" in columns or "kind" in columns,
        'a "constraint" column, or a "kind" column and one for each field',
        MAX_MEGABYTES,
        most,
    )


def constraint_of(record: Record) -> Constraint:
    """Build a row's constraint from `constraint`, or from `kind` and a column for each field."""
    given = {key: value for key, value in record.fields.items() if not _is_blank(value)}
    try:
        if "constraint" in given:
            return as_constraint(_with_types(given["constraint"], record.where))
        kind = str(given.get("kind", "")).strip().lower()
        if kind not in KINDS:
            return as_constraint({"kind": given.get("kind")})  # raises, with a suggestion
        names = set(KINDS[kind].model_fields)
        # Other columns are the user's notes. A misspelt field is passed on, so that it is refused.
        misspelt = {k for k in given.keys() - _OWN_COLUMNS if _resembles(k, names - set(given))}
        fields = {key: value for key, value in given.items() if key in names | misspelt}
        return as_constraint(_with_types({**fields, "kind": kind}, record.where))
    except ConstraintError as error:
        raise CTGError(f"{record.where}: {error}") from None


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
    if annotation is not str and _WHOLE_NUMBER.fullmatch(value):
        number = float(value.replace(",", "."))
        return int(number) if number.is_integer() else value
    return value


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


def file_items(definition: Definition) -> list[Item]:
    path = definition.resolve_path(definition.suite.file or "")
    if not path.is_file():
        problem = f"{path} does not exist. Paths start at the YAML's folder."
        raise definition.error(("file",), problem)
    items: dict[str, Item] = {}
    for record in read_constraint_rows(path, MAX_ITEMS):
        item = _item(record, definition)
        if item.id in items:
            what = f'the id "{item.id}"' if text_of(record, "id") else "the prompt and constraint"
            problem = f"repeats {what} of an earlier row. Remove or change it."
            raise CTGError(f"{record.where}: {problem}")
        items[item.id] = item
    return list(items.values())


def _item(record: Record, definition: Definition) -> Item:
    """Make a row's item. A misspelt optional column is refused, or it would be silently ignored."""
    for key in record.fields.keys() - _OWN_COLUMNS:
        if meant := _resembles(key, {"prompt", "cluster"} - set(record.fields)):
            raise CTGError(f'{record.where}: unknown column "{key}". Did you mean "{meant[0]}"?')
    rule = constraint_of(record)
    prompt = text_of(record, "prompt") or prompt_for(rule, definition)
    item = item_of(rule, prompt, text_of(record, "cluster"))
    return replace(item, id=text_of(record, "id") or item.id)
