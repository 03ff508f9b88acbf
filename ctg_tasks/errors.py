"""The error that users are meant to read, and help in wording it."""

import operator
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class CTGError(ValueError):
    """Bad input or a missing resource. The message names the cause and the remedy."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, and the others when they are few."""
    names = sorted(valid)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    guess = f'Did you mean "{nearest[0]}"?' if nearest else ""
    if len(names) > 30 or (nearest and len(names) > 8):
        return guess
    return f"{guess} Valid: {', '.join(names)}.".strip()


def whole_number(name: str, value: Any, least: int) -> int:
    """The value as an `int`. NumPy's integers pass, and `True` and `2.0` do not."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise CTGError(f"{name} must be a whole number from {least}, not {value!r:.80}.")
    return operator.index(value)
