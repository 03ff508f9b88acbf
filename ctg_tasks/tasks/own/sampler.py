"""Items from a constraint whose fields are placeholders: ranges, choices and word lists."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import perm, prod
from typing import Any

from ctg_tasks.constraints.base import MAX_WORDS, as_constraint
from ctg_tasks.core.chance import Chance, rotation
from ctg_tasks.core.errors import ConstraintError, CTGError, suggest
from ctg_tasks.io.yaml_file import FieldPath
from ctg_tasks.tasks.definition import MAX_ITEMS, Definition, prompt_for
from ctg_tasks.tasks.item import Item, item_of
from ctg_tasks.tasks.own.word_lists import (
    ONE_WORD_FIELDS,
    is_text_list,
    read_word_list,
    unmarked_words,
)
from ctg_tasks.tasks.shipped.stories import ctg_keywords

_KEYS = ("from", "to", "step", "each", "draw", "size")
_ROOT = ("constraint",)
_MAX_DRAWN_VALUES = 10 * MAX_ITEMS
# Text in these fields, such as "last", is a setting and not a sampled word.
_SETTING_FIELDS = ("kind", "position", "sentence", "relation")
_FORMS = "Write {from: 1, to: 5}, {each: VALUES} or {draw: VALUES, size: 3}."

Choice = dict[FieldPath, Any]  # a value for each placeholder


@dataclass(frozen=True)
class Placeholder:
    """A field that takes each value in turn or, if `drawn`, one at random (or a list of `size`)."""

    path: FieldPath
    values: Sequence[Any]
    drawn: bool = False
    size: int | None = None


def _find_placeholders(node: Any, definition: Definition, path: FieldPath) -> Iterator[Placeholder]:
    """Walk a constraint's YAML. Any mapping that is not itself a constraint is a placeholder."""
    if isinstance(node, list):
        if path[-1] == "words" and _unmarked(node, definition, path) != node:
            raise definition.error(path, "has numbers or bullets. Write only the words.")
        for index, child in enumerate(node):
            yield from _find_placeholders(child, definition, (*path, index))
    elif isinstance(node, Mapping):
        is_part = path[-2:-1] == ("parts",) and node.keys().isdisjoint(_KEYS)  # a member of `parts`
        if "kind" in node or path == _ROOT or is_part:
            for key, child in node.items():
                yield from _find_placeholders(child, definition, (*path, key))
        else:
            yield _placeholder(node, definition, path)
    elif path[-1] in ONE_WORD_FIELDS and re.fullmatch(r".*\.(txt|csv)|ctg_keywords", str(node)):
        raise definition.error(path, f"would ask for that very word. Write {{draw: {node}}}.")


def _filled(node: Any, values: Choice, path: FieldPath) -> Any:
    """Copy a constraint's YAML, with each placeholder replaced by its chosen value."""
    if path in values:
        return values[path]
    if isinstance(node, list):
        return [_filled(child, values, (*path, index)) for index, child in enumerate(node)]
    if isinstance(node, Mapping):
        return {key: _filled(child, values, (*path, key)) for key, child in node.items()}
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
    size = node.get("size")
    most = min(len(values), MAX_WORDS)
    if size is not None and not (type(size) is int and 1 <= size <= most):
        raise definition.error((*path, "size"), f"must be a number from 1 to {most}.")
    return Placeholder(path, values, drawn=True, size=size)


def _values(source: Any, definition: Definition, path: FieldPath) -> Sequence[Any]:
    """Resolve what follows `each` or `draw`: a range, a list, our keywords or a word file."""
    if isinstance(source, Mapping):
        return _range(source, definition, path)
    if isinstance(source, list) and source:
        if path[-2] in (*ONE_WORD_FIELDS, "words"):
            source = _unmarked(source, definition, path)
        return list({repr(value).casefold(): value for value in source}.values())
    if source == "ctg_keywords":
        return ctg_keywords()
    if not isinstance(source, str):
        raise definition.error(path, "needs a list, a range, a word file or ctg_keywords.")
    file = definition.resolve_path(source)
    try:
        return read_word_list(file)
    except CTGError as error:
        nearby = ["ctg_keywords", *(other.name for other in file.parent.glob("*.[tc]??"))]
        hint = "" if file.exists() else f" {suggest(file.name, nearby)}"
        raise definition.error(path, f"{error}{hint}") from None


def _unmarked(values: list[Any], definition: Definition, path: FieldPath) -> list[Any]:
    """Take any numbers or bullets off words that were pasted into the YAML."""
    try:
        return unmarked_words(values, "in the list") if is_text_list(values) else values
    except CTGError as error:
        raise definition.error(path, str(error)) from None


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


def sampled_items(definition: Definition, seed: int) -> list[Item]:
    """Make `draws` different draws for each combination of the placeholders that are not drawn.

    The combinations take turns, so that the first few items already cover them all.
    """
    placeholders = list(_find_placeholders(definition.suite.constraint, definition, _ROOT))
    axes = [field for field in placeholders if not field.drawn]  # each value is taken in turn
    drawn = [field for field in placeholders if field.drawn]
    _validate(definition, axes, drawn)
    draws_by_combination = []
    for indices in rotation([len(axis.values) for axis in axes]):
        fixed = {axis.path: axis.values[index] for axis, index in zip(axes, indices, strict=True)}
        draws_by_combination.append(list(_draws(definition, fixed, drawn, Chance(seed, *indices))))
    choices = chain.from_iterable(zip(*draws_by_combination, strict=True))
    return [item for choice in choices for item in _items(definition, choice)]


def _validate(definition: Definition, axes: list[Placeholder], drawn: list[Placeholder]) -> None:
    """Raise if `draws` or `both_ways` does not fit the placeholders, or the suite is too large."""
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
            problem = f'"{field}" is unknown. {suggest(field, fields)}'
            raise definition.error(("both_ways",), problem)


def _draws(
    definition: Definition, fixed: Choice, drawn: list[Placeholder], chance: Chance
) -> Iterator[Choice]:
    """Yield `draws` different choices in which no word repeats, or raise if too few exist."""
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
        repeats_a_word = bool(drawn) and len(set(words)) < len(words)
        if key not in seen and not repeats_a_word:
            seen.add(key)
            misses = 0
            yield choice
        elif (misses := misses + 1) > 1000 + 20 * len(seen):  # the last new draws are the rarest
            problem = f"only {len(seen)} different draws exist. Lower it, or add words."
            raise definition.error(("draws",), problem)


def _words(choice: Choice) -> list[str]:
    """The words among the chosen values. Items with the same words count as one observation."""
    return [
        word.casefold()
        for path, value in choice.items()
        if path[-1] not in _SETTING_FIELDS
        for word in (value if isinstance(value, list) else [value])
        if isinstance(word, str)
    ]


def _items(definition: Definition, choice: Choice) -> Iterator[Item]:
    """Yield the item for a choice and, with `both_ways`, another with two fields swapped."""
    variants = [_filled(definition.suite.constraint, choice, _ROOT)]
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
