"""A task's generation settings: greedy for one answer to each prompt, and sampled for several."""

from collections.abc import Mapping
from typing import Any

from ctg_tasks.core.errors import CTGError, whole_number

# lm-eval's default, a blank line, cuts stories short, and OpenAI rejects an empty list.
STOP = "<|endoftext|>"
# The settings that leave unlikely tokens out of a draw, as transformers orders them.
CUT_OFFS = ("top_k", "top_p", "min_p", "typical_p", "epsilon_cutoff", "eta_cutoff")
_TOKEN_LIMIT_KEYS = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")


def normalised_gen_kwargs(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Rewrite a user's generation settings so that a task's defaults cannot overrule them.

    lm-eval prefers the task's `max_gen_toks` to the limit's other names, and the task's
    `do_sample` to a temperature, so both keys are set here.
    """
    changes = dict(changes)
    limits = [key for key in _TOKEN_LIMIT_KEYS if key in changes]
    if len(limits) > 1:
        raise CTGError(f"The generation settings have both {limits[0]} and {limits[1]}. Keep one.")
    for key in limits:
        changes["max_gen_toks"] = whole_number(key, changes.pop(key), 1)
    for key in changes.keys() & {"n", "num_return_sequences"}:
        changes["n"] = whole_number(key, changes.pop(key), 1)
    if changes.get("seed") is not None:
        whole_number("seed", changes["seed"], 0)
    if (temperature := changes.get("temperature")) is not None:
        is_number = isinstance(temperature, int | float) and not isinstance(temperature, bool)
        if not (is_number and 0 <= temperature < 100):
            raise CTGError(f"temperature must be a number such as 0.7, not {temperature!r:.80}.")
        changes.setdefault("do_sample", temperature > 0)
    return changes


def generation_settings(chosen: Mapping[str, Any], limit: int, samples: int) -> dict[str, Any]:
    """lm-eval's settings, from those that a suite and its user have `chosen`.

    Sampled ones have no temperature unless one was chosen, since it then depends on the model.
    """
    is_sampled = chosen.get("do_sample", samples > 1) and chosen.get("temperature") != 0
    decoding = {"do_sample": True} if is_sampled else {"do_sample": False, "temperature": 0.0}
    others = {name: value for name, value in chosen.items() if name not in ("n", "do_sample")}
    if others.get("temperature", 0) is None:
        del others["temperature"]
    return {"until": [STOP], **decoding, "max_gen_toks": limit, **others}


def check_samples_can_differ(settings: Mapping[str, Any], samples: int) -> None:
    if samples > 1 and not settings["do_sample"]:
        raise CTGError(
            f"{samples} greedy samples of a prompt would all be the same. Give a temperature "
            "above 0, or leave it and do_sample out to use the model's own."
        )
