"""From a chat server's reply to a completion for each of its choices."""

import json
import re
from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

from lm_eval.models.utils import postprocess_generated_text
from msgspec import Struct

from ctg_tasks.core.completion import Completion, ServerRequest, Usage, text_of

_FAILED_FINISH = re.compile(r"error|abort|cancel|interrupt|timeout|insufficient", re.I)
_FILTERED = re.compile(
    r"content[_ ](?:filter|(?:management )?policy)|usage polic|moderation|data_inspection_failed",
    re.I,
)
_LIMIT_SPENT = re.compile(r"could not finish the message", re.I)


class ReplyReader(Struct, frozen=True):
    """What must be known of a request for `count` choices to read its reply. It holds no secret."""

    count: int
    token_limit: int
    stops: list[str]
    think_end_token: str | None
    request: ServerRequest

    def completions_in(self, reply: Mapping[str, Any]) -> dict[int, Completion]:
        """The choices by their numbers, each with a share of the usage. Some may be missing."""
        usage = _usage_in(reply.get("usage") or {})
        # llama.cpp counts only the first choice's tokens, so it must be asked for one at a time.
        first_choices_tokens = (reply.get("timings") or {}).get("predicted_n", -1)
        count = 1 if first_choices_tokens == usage.completion_tokens else self.count
        choices = _choices_in(reply, count)
        if usage.completion_tokens == 0 and any(choice.text.strip() for choice in choices.values()):
            usage = Usage(None, usage.prompt_tokens or None)  # a gateway's zeros are no count
        usages = _shared_usage(usage, list(choices.values()), self.token_limit)
        return {
            number: choice.replace(
                text=postprocess_generated_text(choice.text, self.stops, self.think_end_token),
                usage=share,
                # The limit is spent and nothing shows: it went on reasoning.
                starts_in_reasoning=bool(choice.cut_off and not choice.text.strip()),
                request=self.request,
            )
            for (number, choice), share in zip(choices.items(), usages, strict=True)
        }


def has_failed(completion: Completion) -> bool:
    return bool(_FAILED_FINISH.search(str(completion.finish_reason)))


def has_usable_choice(reply_text: str) -> bool:
    try:
        choices = json.loads(reply_text)["choices"]
        return any(not has_failed(_completion_in(c)) for c in choices if c is not None)
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def reply_in_place_of(status: int, error_text: str, count: int = 1) -> dict[str, Any] | None:
    """The reply that an error about one prompt amounts to: it was filtered, or ran out."""
    # A 403 is about the whole account, unless it quotes what it found in this prompt.
    if not (status in (400, 422) or (status == 403 and "flagged_input" in error_text)):
        return None
    if _FILTERED.search(error_text):
        usage = {"prompt_tokens": 0, "completion_tokens": 0}
        return {"choices": [{"finish_reason": "content_filter"}] * count, "usage": usage}
    ran_out = _LIMIT_SPENT.search(error_text)
    return {"choices": [{"finish_reason": "length"}] * count} if ran_out else None


def _choices_in(reply: Mapping[str, Any], count: int) -> dict[int, Completion]:
    """The first `count` choices by their `index`, or by their place where that is unusable."""
    choices = [choice for choice in reply["choices"] if isinstance(choice, Mapping)][:count]
    numbers: list[Any] = [choice.get("index") for choice in choices]
    if len(set(range(count)).intersection(numbers)) < len(choices):
        numbers = list(range(len(choices)))
    return dict(zip(numbers, map(_completion_in, choices), strict=True))


def _completion_in(choice: Mapping[str, Any]) -> Completion:
    message = choice.get("message") or {}
    finish_reason = choice.get("finish_reason")
    return Completion(
        text=text_of(message.get("content")) or text_of(message.get("refusal")),
        reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")) or None,
        finish_reason=finish_reason,
        refused=finish_reason == "content_filter" or bool(message.get("refusal")),
    )


def _usage_in(usage: Mapping[str, Any]) -> Usage:
    written, prompt = usage.get("completion_tokens"), usage.get("prompt_tokens")
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    # Gemini's thinking shows only in the total.
    hidden = (usage.get("total_tokens") or 0) - (prompt or 0) - (written or 0)
    if not prompt or hidden <= 0:
        return Usage(written, prompt, reasoning)
    if written is None:
        return Usage(hidden, prompt, reasoning)
    return Usage(written + hidden, prompt, reasoning or hidden)


def _shared_usage(usage: Usage, choices: list[Completion], token_limit: int) -> list[Usage]:
    """A usage for each choice, which add up to the reply's. The first has the prompt's tokens.

    A choice that was cut off took the limit, and the others share the rest by their lengths.
    """
    lengths = [0 if c.cut_off else 1 + len(c.text) + len(c.reasoning or "") for c in choices]
    rest = max(0, (usage.completion_tokens or 0) - token_limit * lengths.count(0))
    weights = [rest * length / sum(lengths) if length else token_limit for length in lengths]
    written = _shares(usage.completion_tokens, weights)
    prompt = _shares(usage.prompt_tokens, [number == 0 for number in range(len(choices))])
    return list(map(Usage, written, prompt, _shares(usage.reasoning_tokens, weights)))


def _shares(total: int | None, weights: list[float]) -> list[int | None]:
    """Whole numbers in proportion to the weights, which add up to the total."""
    if total is None:
        return [None] * len(weights)
    weights = weights if any(weights) else [1] * len(weights)
    ends = [round(total * weight / sum(weights)) for weight in accumulate(weights)]
    return [end - start for start, end in pairwise([0, *ends])]
