"""What earlier releases saved, brought to today's form as it is read."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ctg_tasks.core.wording import counted
from ctg_tasks.metrics.catalog import SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import known_model_args, location_of, weights_name
from ctg_tasks.scoring.judging import with_request_details
from ctg_tasks.tasks.catalog import role_by_name
from ctg_tasks.tasks.definition import default_headline
from ctg_tasks.tasks.item import TokenLimits

VERDICT = "ctg_verdict"  # its key in a row. Up to 0.3.0 it stood under the task's main metric

# How the reasons of `all_of` and `any_of` began up to 0.3.0, and how they do now.
_REWORDED_REASONS = {
    "every part holds": "every constraint is kept",
    "no part holds; at the closest": "none of the alternatives is kept; in the closest",
}
# Up to 0.2.0 a failed verdict had only its reason. Each group names the cause behind its words.
_OLD_REASONS = re.compile(
    "|".join(
        [
            r"(?P<unfinished_reasoning>^the reasoning never ends)",
            r"(?P<refusal>^the response is a refusal)",
            r"(?P<echo>^the response only repeats)",
            r"(?P<empty>^the response holds no answer)",
            r"(?P<copied_example>^the response copies an example)",
            r"(?P<missing_sentence>^there is no sentence)",
            r"(?P<forbidden_word>^the answer uses)",
            r"(?P<wrong_order>^the keywords (?:come in the order|do not each)|first occurs before)",
            r'(?P<wrong_sentence>" is in sentences? \d)',
            r"(?P<no_link>but neither depends|but share one)",
            r'(?P<wrong_link>" depends on ")',
            r"(?P<missing_word>(?:is|are|both) missing(?:;|$))",
        ]
    )
)


def upgraded_record(results: Mapping[str, Any], task: str) -> dict[str, Any]:
    """A task's `metadata.ctg`, with the fields that its release did not save."""
    record = dict(results["configs"][task]["metadata"]["ctg"])
    del record["format"]  # whatever is saved from it has today's
    # Release 0.1.0 saved none of these.
    if "role" not in record:
        record["role"] = role_by_name(task, default_headline(record["metrics"]))
    if "location" not in record:
        args = known_model_args((results.get("config") or {}).get("model_args"))
        record["location"] = location_of(weights_name(args))
    record.setdefault("size", results["n-samples"][task]["effective"])
    settings = results["configs"][task]["generation_kwargs"]
    if settings.get("do_sample") and "sampling" not in record:  # up to release 0.3.0
        record["sampling"] = {"temperature": settings.get("temperature")}
        record["seed"] = settings.get("seed")
    return record


def upgraded_verdict(
    sample: Mapping[str, Any], headline: str, limits: TokenLimits, drops_reasoning: bool
) -> dict[str, Any]:
    """A sample's verdict, with the fields that releases up to 0.2.0 did not save."""
    verdict: dict[str, Any] = sample[VERDICT if VERDICT in sample else headline]
    verdict.setdefault(SOUND_SCORE, None)
    for old, new in _REWORDED_REASONS.items():
        if verdict["reason"].startswith(old):
            verdict["reason"] = new + verdict["reason"].removeprefix(old)
    if "cause" in verdict:
        return verdict
    _add_cause(verdict)
    sent = sample.get("arguments", {}).get("gen_args_0", {})
    generation = verdict.setdefault("generation", {})
    had_whole_limit = generation.get("in_reasoning") and not limits.reasoning
    limit = limits.most if had_whole_limit else limits.of(json.loads(sample["doc"]["tags"]))
    generation["limit"] = sent.get("arg_1", {}).get("max_gen_toks") or limit
    if "in_reasoning" not in generation:  # 0.1.0 has only the prompt as it was sent
        text, prompt = sample["resps"][0][0], sent.get("arg_0")
        completion = with_request_details(text, prompt, limits.most, drops_reasoning)
        generation |= {"tokens": None, "cut_off": False, "estimated": True, "degenerate": None}
        generation["in_reasoning"] = completion.starts_in_reasoning
    return verdict


def tries_of_old(generation: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Up to 0.3.0 only the last try's tokens were saved, and the prompt's only for a server."""
    server = generation.get("server", {})
    counts = {name: server.get(name) for name in ("prompt_tokens", "reasoning_tokens")}
    return [{"completion_tokens": generation["tokens"], **counts}]


def _add_cause(verdict: dict[str, Any]) -> None:
    parts = verdict.get("parts", ())
    for part in parts:
        _add_cause(part)
    length, wanted = map(verdict["measured"].get, ("length", "requested"))
    if verdict["passed"] or parts:
        verdict["cause"] = next((part["cause"] for part in parts if not part["passed"]), "")
    elif isinstance(length, int) and isinstance(wanted, int):
        verdict["cause"] = "too_short" if length < wanted else "too_long"
    else:
        found = _OLD_REASONS.search(verdict["reason"], 0, 2000)
        verdict["cause"] = found.lastgroup if found else ""


# Release 0.3.0 ended a story once it seemed that it could earn nothing. The missing text cannot be
# made up as the run is read, so these are the rules for such answers.
KNOWN_IF_ENDED_EARLY = SOUND_SCORE, "csr", "invalid_rate", "pearson", "sentence_missing_rate"


def is_same_answer(outcome: Outcome, whole: Outcome) -> bool:
    """Whether two runs gave one prompt the same text, up to where the first was ended early."""
    text, whole_text = outcome.completion.text, whole.completion.text
    return whole_text.startswith(text) if outcome.completion.ended_early else whole_text == text


def why_not_rescorable(rescored: Sequence[Outcome]) -> str | None:
    """Return the problem if a story that was ended early as failed now passes, or else None."""
    if passing := [row for row in rescored if row.completion.ended_early and row.verdict.passed]:
        return (
            f"{counted(len(passing), 'answer')} that ended early as failed could pass now, and "
            "only the rest of the text would tell. Run the model again."
        )
    return None
