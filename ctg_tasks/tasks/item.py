"""One prompt of a task."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.json_values import short_hash

# The tag of an item whose verdict rests on so many sentences alone.
JUDGED = "judged_sentences"


class Example(NamedTuple):
    prompt: str
    answer: str
    constraint: Constraint | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """A prompt and its constraint.

    Items of one `cluster` were sampled together, so errors treat them as one observation.
    `tags` are what results are grouped and sliced by.
    """

    id: str
    prompt: str
    constraint: Constraint
    cluster: str
    tags: Mapping[str, str | int] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()


_encode = json.JSONEncoder(ensure_ascii=False).encode


def constraints_as_json(items: Sequence[Item]) -> dict[int, str]:
    """By the `id` of each constraint: items share them, so each is encoded once."""
    rules = {id(item.constraint): item.constraint for item in items}
    return {key: _encode(rule.to_dict()) for key, rule in rules.items()}


def docs_of(items: Sequence[Item]) -> list[dict[str, str]]:
    """The lm-eval docs. Nested values are JSON strings, which Arrow leaves alone."""
    constraints = constraints_as_json(items)
    # Items repeat their tags, so each is encoded once.
    tags = cache(lambda pairs: _encode(dict(pairs)))
    return [
        {
            "id": item.id,
            "prompt": item.prompt,
            "constraint": constraints[id(item.constraint)],
            "cluster": item.cluster,
            "tags": tags(tuple(item.tags.items())),
        }
        for item in items
    ]


def item_of(
    constraint: Constraint,
    prompt: str = "",
    cluster: str = "",
    tags: Mapping[str, str | int] | None = None,
) -> Item:
    """An item whose id follows from its content, so another draw never reuses an id."""
    prompt = prompt or constraint.prompt()
    name = f"{constraint.kind}-{short_hash([prompt, constraint.to_dict()])}"
    return Item(name, prompt, constraint, cluster or name, tags or {})
