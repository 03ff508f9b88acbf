"""One prompt of a task."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ctg_tasks.constraints import Constraint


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

    def to_doc(self) -> dict[str, str]:
        """The lm-eval doc. Nested values are JSON strings, which Arrow leaves alone."""
        return {
            "id": self.id,
            "prompt": self.prompt,
            "constraint": _to_json(self.constraint.to_dict()),
            "cluster": self.cluster,
            "tags": _to_json(self.tags),
        }


_to_json = json.JSONEncoder(ensure_ascii=False).encode


def short_hash(values: Iterable[Any]) -> str:
    """Twelve hex digits that identify a sequence of JSON values."""
    return hashlib.sha256(json.dumps(list(values)).encode()).hexdigest()[:12]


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
