"""A suite's own prompt wording."""

import re

from ctg_tasks.constraints import Constraint
from ctg_tasks.errors import suggest
from ctg_tasks.suites.definition import Definition

_SLOT = re.compile(r"\{\{|\}\}|\{(\w+)\}")


def prompt_for(constraint: Constraint, definition: Definition) -> str:
    """Fills {constraint} and {field} in one pass, so that braces in a word stay as they are."""
    template = definition.suite.prompt
    if template is None:
        return constraint.prompt()
    values = {**constraint.to_dict(), "constraint": constraint.describe()}
    if not any(slot[1] for slot in _SLOT.finditer(template)):
        problem = "names no field, so every prompt would be the same. Put {constraint} in it."
        raise definition.error(("prompt",), problem)

    def fill(slot: re.Match[str]) -> str:
        if slot[1] is None:
            return slot[0][0]
        if slot[1] not in values:
            raise definition.error(("prompt",), f"{slot[0]} is unknown. {suggest(slot[1], values)}")
        value = values[slot[1]]
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return _SLOT.sub(fill, template).strip()
