"""The one writer of runs, in lm-eval's layout. lm-eval's own only warns when it fails."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ctg_tasks.io.files import write_atomically
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import known_model_args
from ctg_tasks.runs.secrets import public_settings

Samples = Mapping[str, Iterable[Mapping[str, Any]]]


def folder_name(model: str) -> str:
    """As lm-eval names a model's folder, but never hidden or too long."""
    return re.sub(r"[\"<>:/|\\?*\[\]\x00-\x1f]+", "__", model).lstrip(".")[-150:] or "model"


def write_run(folder: Path, results: Mapping[str, Any], samples: Samples) -> Path:
    """Returns the results file, which is written last: a killed job leaves no partial run."""
    stamp = datetime.now().isoformat(timespec="microseconds").replace(":", "-")
    for task, rows in samples.items():
        lines = {row["doc"]["id"]: _as_json(_as_logged(row)) + "\n" for row in rows}
        write_atomically(folder / f"samples_{task}_{stamp}.jsonl", "".join(lines.values()).encode())
    summary = json.loads(_as_json(results), parse_constant=lambda _: None)
    summary["config"]["model_args"] = known_model_args(summary["config"])
    for config in summary["configs"].values():
        config["generation_kwargs"] = public_settings(config["generation_kwargs"])
        record = config["metadata"]["ctg"]
        record["default_generation"] = public_settings(record["default_generation"])
    path = folder / f"results_{stamp}.json"
    write_atomically(path, json.dumps(summary, indent=2).encode())
    return path


def _as_logged(sample: Mapping[str, Any]) -> Mapping[str, Any]:
    arguments = {
        f"gen_args_{number}": {"arg_0": prompt, "arg_1": public_settings(settings)}
        for number, (prompt, settings) in enumerate(sample.get("arguments", ()))
    }
    return {**sample, "arguments": arguments} if arguments else sample


def _as_json(value: object) -> str:
    return json.dumps(value, default=lambda each: getattr(each, "item", each.__str__)())


class _Verdict(dict[str, Any]):
    outcome: Outcome
    response: str


class _Blank(str):
    outcome: Outcome
    response: str


class Payloads:
    def __init__(self, metrics: Sequence[str], headline: str) -> None:
        # lm-eval first fills X_stderr with "N/A", so ours must come after X to replace it.
        self.keys = [key for name in metrics for key in (name, f"{name}_stderr")]
        self.headline = headline

    def of(self, outcome: Outcome, response: str) -> dict[str, Any]:
        blank, verdict = (
            _Blank(),
            _Verdict(outcome.verdict.to_dict(), generation=outcome.generation()),
        )
        blank.outcome = verdict.outcome = outcome
        blank.response = verdict.response = response
        payloads: dict[str, Any] = dict.fromkeys(self.keys, blank)
        payloads[self.headline] = verdict
        return payloads
