"""The conditions of a run, which must be equal for its scores to compare with another's."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ctg_tasks.core.json_values import short_hash
from ctg_tasks.runs.identity import BASE_ARGS, GENERATION_ARGS, first_of, known_model_args
from ctg_tasks.runs.secrets import public_settings
from ctg_tasks.scoring.signature import ONE_METRIC_FIELDS, split_signature

_FORCING_BACKENDS = ("openai-chat-completions", "azure-openai-chat-completions")
# lm-eval sends temperature 1 to any model whose name holds one of these.
_FORCED_NAMES = ("o1", "5", "o3", "o4")


@dataclass(frozen=True)
class Conditions:
    """`departures` says in words how they differ from the task's standard run.

    `generation` has the settings as JSON. `basis` is what they count as, which differs only
    where a token limit made no difference.
    """

    scoring: tuple[tuple[str, str], ...]
    prompts: str
    basis: str
    generation: str = field(compare=False)
    departures: tuple[str, ...] = field(compare=False)

    @property
    def digest(self) -> str:
        return short_hash([self.scoring, self.prompts, self.generation])

    @property
    def but_for_limit(self) -> object:
        return self.scoring, self.prompts, repr(json.loads(self.generation) | {"max_gen_toks": 0})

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
    record, (size, whole) = config["metadata"]["ctg"], sizes_of(results, task)
    args = known_model_args(run)
    generation = public_settings(config["generation_kwargs"])
    generation |= {key: args[key] for key in GENERATION_ARGS if key in args}
    standard = public_settings(record["default_generation"])
    changed = {key: value for key, value in generation.items() if standard.get(key, ...) != value}
    departures = [
        f"{key}={value}"
        for key, value in sorted(record["settings"].items())
        if not key.endswith("_model")
    ]
    departures += [f"generation setting {key}={value}" for key, value in sorted(changed.items())]
    generation["max_gen_toks"] += record["settings"].get("ctg_reasoning_tokens", 0)
    if size < whole:
        departures.append(f"trial with --limit or --samples: {size} of {whole} prompts")
    if instruction := results.get("system_instruction"):
        generation["system_instruction"] = short_hash([instruction])
        departures.append(f"system instruction {generation['system_instruction'][:6]}")
    if record.get("examples_in_one_turn"):
        generation["fewshot_as_multiturn"] = False
        departures.append("examples in one turn")
    for name, value, departure in _not_as_asked(str(run.get("model")), args, record):
        generation[name] = value
        departures.append(departure)
    scoring = scoring_of(config["metadata"]["signature"])
    settings = json.dumps(generation, sort_keys=True)
    return Conditions(scoring, record["prompts"], settings, settings, tuple(departures))


def scoring_of(signature: str) -> tuple[tuple[str, str], ...]:
    fields = split_signature(signature).items()
    return tuple(pair for pair in fields if pair[0] not in ONE_METRIC_FIELDS)


def sizes_of(results: Mapping[str, Any], task: str) -> tuple[int, int]:
    """The prompts run, and the task's. lm-eval's count has one more for each idle process."""
    sizes, record = results["n-samples"][task], results["configs"][task]["metadata"]["ctg"]
    return record.get("size", sizes["effective"]), sizes["original"]


def _not_as_asked(
    backend: str, args: Mapping[str, Any], record: Mapping[str, Any]
) -> Iterator[tuple[str, object, str]]:
    """The settings that a back end or a server changed, each with its value and in words."""
    forces = any(part in first_of(args, BASE_ARGS) for part in _FORCED_NAMES)
    if backend in _FORCING_BACKENDS and forces:
        yield "forced_temperature", 1, "temperature forced to 1 by lm-eval's OpenAI back end"
    if backend.startswith("litellm"):
        yield "may_drop_settings", True, "litellm may have dropped temperature 0 (use ctg-chat)"
    if backend in ("gguf", "ggml"):
        yield "ignores_limit", True, "the gguf back end ignores the token limit (use ctg-chat)"
    # We apply stop strings ourselves, and a seed changes no greedy answer.
    for name in sorted({*record.get("rejected", ())} - {"stop", "seed", "max_tokens"}):
        key = "forced_temperature" if name == "temperature" else name
        yield key, 1 if name == "temperature" else None, f"the server rejected {name}"
