"""A suite's items from the rows of its file: each with its rule, its conversation and its tags."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import encodable
from ctg_tasks.io.records import Record
from ctg_tasks.tasks.conversation import Conversation, conversation_of, with_rules
from ctg_tasks.tasks.definition import MAX_ITEMS, Definition, prompt_for
from ctg_tasks.tasks.item import OWN_TAG, Item, item_of
from ctg_tasks.tasks.own.column_names import (
    ITEM_FIELDS,
    RULE_FIELDS,
    TAG_PREFIX,
    near_miss,
    unknown_column,
)
from ctg_tasks.tasks.own.rows import (
    constraint_of,
    fields_of_kind,
    filled_cells,
    read_constraint_rows,
    text_of,
)
from ctg_tasks.tasks.own.word_lists import TOTAL

_NO_TAGS = {*RULE_FIELDS, *ITEM_FIELDS, "tags", "response", "finish_reason"}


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


def conversation_in(record: Record) -> Conversation:
    """Read a row's `system`, `messages` and `prompt`. As in TRL, a prompt may be the messages."""
    cells = filled_cells(record)
    column = "prompt" if isinstance(cells.get("prompt"), list) else "messages"
    if column == "prompt" and "messages" in cells:
        raise CTGError(f'{record.where}: beside "messages", "prompt" must be text.')
    # An exported row's prompt is all of its messages as one text.
    is_exported = "messages" in cells and "format_version" in cells
    prompt = "" if column == "prompt" or is_exported else text_of(record, "prompt")

    def error(index: int | None, problem: str) -> CTGError:
        place = f'"{column}"' if index is None else f'message {index + 1} of "{column}"'
        return CTGError(f"{record.where}: {place} {problem}")

    return conversation_of(text_of(record, "system"), cells.get(column, ()), prompt, error)


def _item(record: Record, definition: Definition) -> Item:
    """Make a row's item. Its system prompt, turns and request each replace the suite's."""
    cells = filled_cells(record)
    fields = _NO_TAGS | fields_of_kind(cells)
    others = [column for column in record.fields if column not in fields]
    _refuse_near_misses(record, others)
    rule, own, shared = constraint_of(record), conversation_in(record), definition.conversation
    conversation = Conversation(own.system or shared.system, own.turns or shared.turns)
    tags = _tags(cells, others)
    if not (own.request or definition.suite.prompt) and (own.turns or _lacks_prompt(record, tags)):
        remedy = 'Give it in a "prompt" column, or end "messages" with the user\'s turn.'
        raise CTGError(f"{record.where}: has no request to answer. {remedy}")
    has_only_limits = cells.keys().isdisjoint(("kind", "constraint", "must", "banned", "messages"))
    if has_only_limits and TOTAL.fullmatch(own.request):
        raise CTGError(f'{record.where}: "{own.request}" looks like a row of totals. Remove it.')
    has_own_turns = bool(own.system or own.turns)
    prompt = with_rules(own.request, rule) or prompt_for(rule, definition, has_own_turns)
    item = item_of(rule, prompt, text_of(record, "cluster"), tags, conversation.context_for(rule))
    return replace(item, id=text_of(record, "id") or item.id)


def _lacks_prompt(record: Record, tags: Mapping[str, str]) -> bool:
    """Whether a row of rule columns was meant to have a request: its cell is blank, or a sentence
    stands under another name. Our own wording would ask the team's assistant for a story."""
    if filled_cells(record).keys() & {"kind", "constraint"}:
        return False
    return "prompt" in record.fields or any(len(tag.split()) > 3 for tag in tags.values())


def _refuse_near_misses(record: Record, columns: list[str]) -> None:
    """Raise for a column that was meant as a field, which the model would never be shown."""
    for column in columns:
        meant = near_miss(column, ITEM_FIELDS)
        if meant and (meant != "prompt" or "prompt" not in record.fields):
            raise unknown_column(record.where, column, meant)


def _tags(cells: Mapping[str, Any], columns: list[str]) -> dict[str, str]:
    """A tag for each of these columns that is filled, and for each entry of `tags`."""
    tags = {name.removeprefix(TAG_PREFIX): cells[name] for name in columns if name in cells}
    tags |= _entries_of(cells.get("tags", ""))
    return {OWN_TAG + encodable(name): _tag_text(cell) for name, cell in tags.items()}


def _entries_of(tags: Any) -> Mapping[str, Any]:
    """Read a mapping of tags, its JSON, or labels such as "urgent, billing"."""
    if isinstance(tags, str) and tags.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            tags = json.loads(tags)
    if isinstance(tags, dict):
        return {name.removeprefix(OWN_TAG): value for name, value in tags.items()}
    labels = tags if isinstance(tags, list) else re.split(r"[,;|\n]", str(tags))
    return {str(label).strip(): "yes" for label in labels if str(label).strip()}


def _tag_text(cell: Any) -> str:
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return encodable(text).strip()
