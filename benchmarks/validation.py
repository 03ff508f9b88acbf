"""The public data that the checkers are measured on."""

import json
import os
from pathlib import Path
from typing import Any


def default_folder() -> Path:
    """`validation/` beside the folder that `CTG_DATA_DIR` names."""
    return Path(os.environ.get("CTG_DATA_DIR") or "upstream").resolve().parent / "validation"


def records(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
