"""A user's changes to a task's generation settings."""

from collections.abc import Mapping
from typing import Any

from ctg_tasks.errors import CTGError, whole_number

_LIMITS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")


def effective(changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes in a form that a task's defaults cannot overrule.

    lm-eval prefers our `max_gen_toks` to its other names, and our `do_sample` to a temperature.
    """
    changes = dict(changes)
    limits = [key for key in _LIMITS if key in changes]
    if len(limits) > 1:
        raise CTGError(f"The generation settings have both {limits[0]} and {limits[1]}. Keep one.")
    for key in limits:
        changes["max_gen_toks"] = whole_number(key, changes.pop(key), 1)
    temperature = changes.get("temperature")
    if isinstance(temperature, int | float) and temperature > 0:
        changes.setdefault("do_sample", True)
    return changes
