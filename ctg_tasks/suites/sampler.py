"""Items from a constraint whose fields are ranges and word lists."""

from collections.abc import Iterator
from math import perm, prod
from typing import Any

from ctg_tasks.constraints import as_constraint
from ctg_tasks.constraints.base import ConstraintError
from ctg_tasks.errors import suggest
from ctg_tasks.files.yaml_file import FieldPath
from ctg_tasks.suites.chance import Chance
from ctg_tasks.suites.definition import MAX_ITEMS, Definition
from ctg_tasks.suites.item import Item, item_of
from ctg_tasks.suites.placeholders import Placeholder, filled, find_placeholders
from ctg_tasks.suites.prompts import prompt_for
from ctg_tasks.suites.rotation import rotation

Choice = dict[FieldPath, Any]

_ROOT = ("constraint",)
_MAX_DRAWN_VALUES = 10 * MAX_ITEMS
# Text in these fields, such as "last", is a setting and not a sampled word.
_NOT_WORDS = ("kind", "position", "sentence", "relation")


def sampled_items(definition: Definition, seed: int) -> list[Item]:
    """`draws` different draws for each combination of the other placeholders, which rotate."""
    suite = definition.suite
    placeholders = list(find_placeholders(suite.constraint, definition, _ROOT))
    axes = [each for each in placeholders if not each.drawn]
    drawn = [each for each in placeholders if each.drawn]
    _check_size(definition, axes, drawn)
    cells = []
    for indices in rotation([len(axis.values) for axis in axes]):
        fixed = {axis.path: axis.values[index] for axis, index in zip(axes, indices, strict=True)}
        cells.append(list(_draws(definition, fixed, drawn, Chance(seed, *indices))))
    return [
        item
        for turn in zip(*cells, strict=True)
        for each in turn
        for item in _items(definition, each)
    ]


def _check_size(definition: Definition, axes: list[Placeholder], drawn: list[Placeholder]) -> None:
    suite = definition.suite
    if bool(drawn) != (suite.draws is not None):
        problem = "is required: say how many to draw." if drawn else "needs a {draw: ...} field."
        raise definition.error(("draws",), problem)
    total = prod(len(axis.values) for axis in axes) * (suite.draws or 1)
    total *= 2 if suite.both_ways else 1
    if total > MAX_ITEMS or total * sum(each.size or 1 for each in drawn) > _MAX_DRAWN_VALUES:
        limit = f"{MAX_ITEMS:,} prompts and {_MAX_DRAWN_VALUES:,} drawn values"
        raise definition.error(_ROOT, f"makes {total:,} prompts; the limit is {limit}.")
    possible = prod(perm(len(each.values), each.size or 1) for each in drawn)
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
        for each in drawn:
            values = chance.sample(each.values, each.size or 1)
            choice[each.path] = values if each.size else values[0]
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
