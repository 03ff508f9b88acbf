"""Values as they are saved: digests of them, and figures without NaN."""

import hashlib
import json
import math
from collections.abc import Iterable
from typing import Any

from more_itertools import chunked

# The version of the JSON and CSV that the commands print.
TABLE_FORMAT = 1


def short_hash(values: Iterable[Any]) -> str:
    """Twelve hex digits that identify a sequence of JSON values."""
    digest = hashlib.sha256(b"[")  # of the JSON list, which is never whole in memory
    for number, part in enumerate(chunked(values, 1000)):
        digest.update(((", " if number else "") + json.dumps(part)[1:-1]).encode())
    digest.update(b"]")
    return digest.hexdigest()[:12]


def or_null(value: float | None) -> float | None:
    """Replace NaN and infinity, which JSON lacks, with None."""
    return value if value is not None and math.isfinite(value) else None
