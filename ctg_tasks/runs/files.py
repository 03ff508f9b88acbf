"""The files of one run, named as lm-eval names them."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from ctg_tasks.files.plain import write_atomically


def write_run_files(
    folder: Path, results: Mapping[str, Any], samples: Iterable[tuple[str, bytes]]
) -> Path:
    """Returns the results file, which is written last: a killed job leaves no partial run."""
    stamp = datetime.now().isoformat(timespec="microseconds").replace(":", "-")
    for task, lines in samples:
        write_atomically(folder / f"samples_{task}_{stamp}.jsonl", lines)
    path = folder / f"results_{stamp}.json"
    write_atomically(path, json.dumps(results, indent=2).encode())
    return path
