"""Saves an evaluation as `lm_eval --log_samples` does.

lm-eval's own writer only warns when it fails, and shows readers a run that is half written.
"""

import json
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from lm_eval.utils import handle_non_serializable

from ctg_tasks.files.plain import write_atomically


def save_run(folder: Path, results: Mapping[str, Any]) -> None:
    stamp = datetime.now().isoformat(timespec="microseconds").replace(":", "-")
    for task, samples in results["samples"].items():
        lines = [_as_json(_as_logged(sample)) + "\n" for sample in samples]
        write_atomically(folder / f"samples_{task}_{stamp}.jsonl", "".join(lines).encode())
    summary = _as_json({key: value for key, value in results.items() if key != "samples"})
    with_nulls = json.loads(summary, parse_constant=lambda _: None)
    write_atomically(folder / f"results_{stamp}.json", json.dumps(with_nulls, indent=2).encode())


def _as_logged(sample: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {
        f"gen_args_{request}": {f"arg_{index}": value for index, value in enumerate(values)}
        for request, values in enumerate(sample["arguments"])
    }
    return {**sample, "arguments": arguments}


def _as_json(value: object) -> str:
    return json.dumps(value, default=handle_non_serializable)
