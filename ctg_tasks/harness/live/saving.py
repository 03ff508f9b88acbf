"""Saves an evaluation as `lm_eval --log_samples` does.

lm-eval's own writer only warns when it fails, and shows readers a run that is half written.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lm_eval.utils import handle_non_serializable

from ctg_tasks.runs.files import write_run_files


def save_run(folder: Path, results: Mapping[str, Any]) -> None:
    summary = _as_json({key: value for key, value in results.items() if key != "samples"})
    with_nulls = json.loads(summary, parse_constant=lambda _: None)
    samples = ((task, _as_lines(logged)) for task, logged in results["samples"].items())
    write_run_files(folder, with_nulls, samples)


def _as_lines(samples: Iterable[Mapping[str, Any]]) -> bytes:
    return "".join([_as_json(_as_logged(sample)) + "\n" for sample in samples]).encode()


def _as_logged(sample: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {
        f"gen_args_{request}": {f"arg_{index}": value for index, value in enumerate(values)}
        for request, values in enumerate(sample["arguments"])
    }
    return {**sample, "arguments": arguments}


def _as_json(value: object) -> str:
    return json.dumps(value, default=handle_non_serializable)
