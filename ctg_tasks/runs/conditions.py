"""The conditions of a run, which must be equal for its scores to compare with another's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ctg_tasks.runs.identity import GENERATION_ARGS, known_model_args, public_settings
from ctg_tasks.scoring.signature import ONE_METRIC_FIELDS, split_signature
from ctg_tasks.suites.item import short_hash

_FORCING_BACKENDS = ("openai-chat-completions", "azure-openai-chat-completions")
# lm-eval sends temperature 1 to any model whose name holds one of these, as gpt-3.5-turbo's does.
_FORCED_NAMES = ("o1", "5", "o3", "o4")


@dataclass(frozen=True)
class Conditions:
    """`departures` says in words how they differ from the task's standard run."""

    scoring: tuple[tuple[str, str], ...]
    prompts: str
    generation: str
    departures: tuple[str, ...] = field(compare=False)

    @property
    def digest(self) -> str:
        return short_hash([self.scoring, self.prompts, self.generation])

    def signature_change(self, other: "Conditions") -> str:
        """How this signature differs from the other, or an empty string."""
        ours, theirs = dict(self.scoring), dict(other.scoring)
        changes = [
            f"{name} {ours.get(name, 'unset')}, not {theirs.get(name, 'unset')}"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        ]
        return f"another signature ({'; '.join(changes)})" if changes else ""


def conditions_of(results: Mapping[str, Any], task: str) -> Conditions:
    config, run = results["configs"][task], results.get("config") or {}
    record, sizes = config["metadata"]["ctg"], results["n-samples"][task]
    args = known_model_args(run)
    generation = public_settings(config["generation_kwargs"])
    generation |= {key: args[key] for key in GENERATION_ARGS if key in args}
    standard = record["default_generation"]
    changed = {key: value for key, value in generation.items() if standard.get(key, ...) != value}
    departures = [
        f"{key}={value}"
        for key, value in sorted(record["settings"].items())
        if not key.endswith("_model")
    ]
    departures += [f"generation setting {key}={value}" for key, value in sorted(changed.items())]
    if sizes["effective"] < sizes["original"]:
        departures.append(
            f"trial with --limit or --samples: {sizes['effective']} of {sizes['original']} prompts"
        )
    if instruction := results.get("system_instruction"):
        generation["system_instruction"] = short_hash([instruction])
        departures.append(f"system instruction {generation['system_instruction'][:6]}")
    if record.get("examples_in_one_turn"):
        generation["fewshot_as_multiturn"] = False
        departures.append("examples in one turn")
    api_model = str(args.get("model") or args.get("pretrained") or "")
    if run.get("model") in _FORCING_BACKENDS and any(part in api_model for part in _FORCED_NAMES):
        generation["forced_temperature"] = 1
        departures.append("temperature forced to 1 by lm-eval's OpenAI back end")
    signature = split_signature(config["metadata"]["signature"])
    return Conditions(
        tuple(pair for pair in signature.items() if pair[0] not in ONE_METRIC_FIELDS),
        record["prompts"],
        json.dumps(generation, sort_keys=True),
        tuple(departures),
    )
