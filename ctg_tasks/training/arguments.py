"""Checks that the public functions of this package share."""

import operator
from typing import Any

from ctg_tasks.errors import CTGError


def whole_number(name: str, value: Any, least: int) -> int:
    """The value as an `int`. NumPy's integers pass, and `True` and `2.0` do not."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise CTGError(f"{name} must be a whole number from {least}, not {value!r:.80}.")
    return operator.index(value)
