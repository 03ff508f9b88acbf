"""Items from a constraint whose fields are placeholders: ranges, choices and word lists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import perm, prod
from typing import Any

from ctg_tasks.constraints.base import MAX_WORDS, as_constraint
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.core.errors import ConstraintError, CTGError, suggest
from ctg_tasks.io.yaml_file import FieldPath
from ctg_tasks.tasks.definition import MAX_ITEMS, Definition, prompt_for
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import read_word_list
from ctg_tasks.tasks.shipped.stories import ctg_keywords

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


Choice = dict[FieldPath, Any]

_ROOT = ("constraint",)
_MAX_DRAWN_VALUES = 10 * MAX_ITEMS
# Text in these fields, such as "last", is a setting and not a sampled word.
_NOT_WORDS = ("kind", "position", "sentence", "relation")


def sampled_items(definition: Definition, seed: int) -> list[Item]:
    """`draws` different draws for each combination of the other placeholders, which rotate."""
    suite = definition.suite
    placeholders = list(find_placeholders(suite.constraint, definition, _ROOT))
    axes = [field for field in placeholders if not field.drawn]
    drawn = [field for field in placeholders if field.drawn]
    _check_size(definition, axes, drawn)
    cells = []
    for indices in rotation([len(axis.values) for axis in axes]):
        fixed = {axis.path: axis.values[index] for axis, index in zip(axes, indices, strict=True)}
        cells.append(list(_draws(definition, fixed, drawn, Chance(seed, *indices))))
    return [
        item
        for turn in zip(*cells, strict=True)
        for choice in turn
        for item in _items(definition, choice)
    ]


def _check_size(definition: Definition, axes: list[Placeholder], drawn: list[Placeholder]) -> None:
    suite = definition.suite
    if bool(drawn) != (suite.draws is not None):
        problem = "is required: say how many to draw." if drawn else "needs a {draw: ...} field."
        raise definition.error(("draws",), problem)
    total = prod(len(axis.values) for axis in axes) * (suite.draws or 1)
    total *= 2 if suite.both_ways else 1
    if total > MAX_ITEMS or total * sum(field.size or 1 for field in drawn) > _MAX_DRAWN_VALUES:
        limit = f"{MAX_ITEMS:,} prompts and {_MAX_DRAWN_VALUES:,} drawn values"
        raise definition.error(_ROOT, f"makes {total:,} prompts; the limit is {limit}.")
    possible = prod(perm(len(field.values), field.size or 1) for field in drawn)
    if (suite.draws or 1) > possible:
        raise definition.error(("draws",), f"is more than the {possible} possible. Lower it.")
    fields = list(suite.constraint or ())
    for field in suite.both_ways or ():
        if field not in fields:
            raise definition.error(
                ("both_ways",), f'"{field}" is unknown. {suggest(field, fields)}'
            )


def _draws(
    definition: Definition, fixed: Choice, drawn: list[Placeholder], chance: Chance
) -> Iterator[Choice]:
    wanted = definition.suite.draws or 1
    seen: set[str] = set()
    misses = 0
    while len(seen) < wanted:
        choice = dict(fixed)
        for field in drawn:
            values = chance.sample(field.values, field.size or 1)
            choice[field.path] = values if field.size else values[0]
        words = _words(choice)
        keys = [repr(value) for value in choice.values()]
        # A pair that is asked both ways round is the same draw in either order.
        key = repr(sorted(keys) if definition.suite.both_ways else keys)
        if key not in seen and (not drawn or len(set(words)) == len(words)):
            seen.add(key)
            misses = 0
            yield choice
        elif (misses := misses + 1) > 1000 + 20 * len(seen):
            problem = f"only {len(seen)} different draws exist. Lower it, or add words."
            raise definition.error(("draws",), problem)


def _words(choice: Choice) -> list[str]:
    return [
        word.casefold()
        for path, value in choice.items()
        if path[-1] not in _NOT_WORDS
        for word in (value if isinstance(value, list) else [value])
        if isinstance(word, str)
    ]


def _items(definition: Definition, choice: Choice) -> Iterator[Item]:
    variants = [filled(definition.suite.constraint, choice, _ROOT)]
    if definition.suite.both_ways:
        one, other = definition.suite.both_ways
        variants.append({**variants[0], one: variants[0][other], other: variants[0][one]})
    tags = {str(path[-1]): value for path, value in choice.items() if isinstance(value, int)}
    for fields in variants:
        try:
            rule = as_constraint(fields)
        except ConstraintError as error:
            raise definition.error((*_ROOT, *error.path), error.problem) from None
        yield item_of(rule, prompt_for(rule, definition), "+".join(sorted(_words(choice))), tags)
