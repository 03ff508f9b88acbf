"""The fields of a suite's `constraint:` that stand for many values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ctg_tasks.constraints.base import MAX_WORDS
from ctg_tasks.errors import CTGError, suggest
from ctg_tasks.files.yaml_file import FieldPath
from ctg_tasks.suites.definition import MAX_ITEMS, Definition
from ctg_tasks.suites.word_lists import ctg_keywords, read_word_list

_KEYS = ("from", "to", "step", "each", "draw", "size")
_ONE_WORD = ("word", "before", "after")
_FORMS = "Write {from: 1, to: 5}, {each: VALUES} or {draw: VALUES, size: 3}."


@dataclass(frozen=True)
class Placeholder:
    """Takes each of its values in turn or, if `drawn`, one at random (`size` of them as a list)."""

    path: FieldPath
    values: Sequence[Any]
    drawn: bool = False
    size: int | None = None


def find_placeholders(node: Any, definition: Definition, path: FieldPath) -> Iterator[Placeholder]:
    """Any mapping that is not itself a constraint is a placeholder."""
    if isinstance(node, list):
        for index, child in enumerate(node):
            yield from find_placeholders(child, definition, (*path, index))
    elif isinstance(node, Mapping):
        is_part = path[-2:-1] == ("parts",) and node.keys().isdisjoint(_KEYS)
        if "kind" in node or len(path) == 1 or is_part:
            for key, child in node.items():
                yield from find_placeholders(child, definition, (*path, key))
        else:
            yield _placeholder(node, definition, path)
    elif path[-1] in _ONE_WORD and (str(node).endswith((".txt", ".csv")) or node == "ctg_keywords"):
        raise definition.error(path, f"would ask for that very word. Write {{draw: {node}}}.")


def filled(node: Any, values: Mapping[FieldPath, Any], path: FieldPath) -> Any:
    if path in values:
        return values[path]
    if isinstance(node, list):
        return [filled(child, values, (*path, index)) for index, child in enumerate(node)]
    if isinstance(node, Mapping):
        return {key: filled(child, values, (*path, key)) for key, child in node.items()}
    return node


def _placeholder(node: Mapping[str, Any], definition: Definition, path: FieldPath) -> Placeholder:
    for key in node:
        if key not in _KEYS:
            raise definition.error((*path, key), f"unknown key. {suggest(key, _KEYS)}")
    if set(node) == {"each"}:
        return Placeholder(path, _values(node["each"], definition, (*path, "each")))
    if set(node) - {"size"} != {"draw"}:
        return Placeholder(path, _range(node, definition, path))
    values = _values(node["draw"], definition, (*path, "draw"))
    size, most = node.get("size"), min(len(values), MAX_WORDS)
    if size is not None and not (type(size) is int and 1 <= size <= most):
        raise definition.error((*path, "size"), f"must be a number from 1 to {most}.")
    return Placeholder(path, values, drawn=True, size=size)


def _values(source: Any, definition: Definition, path: FieldPath) -> Sequence[Any]:
    if isinstance(source, Mapping):
        return _range(source, definition, path)
    if isinstance(source, list) and source:
        return list({repr(value).casefold(): value for value in source}.values())
    if source == "ctg_keywords":
        return ctg_keywords()
    if not isinstance(source, str):
        raise definition.error(path, "needs a list, a range, a word file or ctg_keywords.")
    file = definition.beside(source)
    try:
        return read_word_list(file)
    except CTGError as error:
        nearby = ["ctg_keywords", *(other.name for other in file.parent.glob("*.[tc]??"))]
        hint = "" if file.exists() else f" {suggest(file.name, nearby)}"
        raise definition.error(path, f"{error}{hint}") from None


def _range(node: Mapping[str, Any], definition: Definition, path: FieldPath) -> range:
    if set(node) - {"step"} != {"from", "to"}:
        raise definition.error(path, f"is not a range or a choice. {_FORMS}")
    for key, value in node.items():
        if type(value) is not int:
            raise definition.error((*path, key), f"must be a whole number, not {value!r:.80}.")
    step = node.get("step", 1)
    if step < 1 or node["from"] > node["to"]:
        raise definition.error(path, "is empty: `from` must not exceed `to`, and `step` is from 1.")
    if (node["to"] - node["from"]) // step >= MAX_ITEMS:
        raise definition.error(path, f"has more values than the limit of {MAX_ITEMS:,}.")
    return range(node["from"], node["to"] + 1, step)
