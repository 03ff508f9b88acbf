"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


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
