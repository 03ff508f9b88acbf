"""Values as they are saved: digests of them, and figures without NaN."""

import hashlib
import json
import math
from collections.abc import Iterable
from typing import Any

# The version of the JSON and CSV that the commands print.
TABLE_FORMAT = 1


def short_hash(values: Iterable[Any]) -> str:
    """Twelve hex digits that identify a sequence of JSON values."""
    return hashlib.sha256(json.dumps(list(values)).encode()).hexdigest()[:12]


def or_null(value: float | None) -> float | None:
    """Replace NaN and infinity, which JSON lacks, with None."""
    return value if value is not None and math.isfinite(value) else None
