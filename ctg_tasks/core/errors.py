"""The error that users are meant to read, and help in wording it."""

import operator
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError


class CTGError(ValueError):
    """Bad input or a missing resource. The message names the cause and the remedy."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """Write a sentence that offers the nearest valid name, and the others when they are few."""
    names = sorted(valid)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    guess = f'Did you mean "{nearest[0]}"?' if nearest else ""
    if len(names) > 30 or (nearest and len(names) > 8):
        return guess
    return f"{guess} Valid: {', '.join(names)}.".strip()


def whole_number(name: str, value: Any, least: int) -> int:
    """Return an argument as an `int`, or raise. NumPy's integers pass; `True` and `2.0` fail."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise CTGError(f"{name} must be a whole number from {least}, not {value!r:.80}.")
    return operator.index(value)


class ConstraintError(CTGError):
    """A constraint that cannot be built. `path` leads to the field at fault."""

    def __init__(self, path: tuple[str | int, ...], problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem

    def __str__(self) -> str:
        where = ".".join(map(str, self.path))
        return f'constraint field "{where}": {self.problem}' if where else self.problem


def first_problem(
    error: ValidationError, model: type[BaseModel]
) -> tuple[tuple[str | int, ...], str]:
    """Pick the most useful of pydantic's errors, and return its field path and a plain message."""
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    unknown_keys = [found for found in error.errors() if found["type"] == "extra_forbidden"]
    problem = (unknown_keys or error.errors())[0]
    path = problem["loc"]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, ConstraintError):
        return (*path, *cause.path), cause.problem
    if unknown_keys:
        return path, f"unknown key. {suggest(path[-1], model.model_fields)}"
    if problem["type"] == "missing":
        return path, "is required"
    if cause is not None:
        return path, str(cause)
    message = problem["msg"].replace("Tuple", "The list").replace("tuple", "list")
    given = problem["input"]
    if isinstance(given, str | int | float | None):
        message += f", not {given!r:.80}"
    if problem["type"] == "string_type" and isinstance(given, int | float):
        message += " (in YAML, put quotes around words such as no, on or 42)"
    return path, message.replace(" after validation", "")
