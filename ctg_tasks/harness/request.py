"""The requests of our tasks, which share a job's back end with those of other benchmarks."""

from collections.abc import Callable, Iterable
from copy import copy
from heapq import nlargest
from typing import Any

from lm_eval.api.instance import Instance
from more_itertools import split_when

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.abilities import Abilities

Generate = Callable[[list[Any]], list[Any]]

# The finish reason of a retry whose conversation no longer fits a server's context.
OUTGROWN = "outgrown"
# Some servers now and then finish normally with no content. At one reply in eight, four tries
# leave one in 4,000.
TRIES_WHILE_EMPTY = 4


class OurRequest(Instance):  # type: ignore[misc]
    """A request of one of our tasks.

    Attributes:
        reasoning_tokens: How many more tokens it gets if the model turns out to reason.
        gives_up_at: If a server finds it too long even with this token limit, its completion
            has the finish reason `OUTGROWN`, and the run goes on.
    """

    reasoning_tokens = 0
    gives_up_at = 0
    tries_while_empty = TRIES_WHILE_EMPTY

    @property
    def prompt(self) -> Any:
        """A string, or for a chat API its messages as lm-eval wraps them."""
        return self.args[0]

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self.args[1]
        return settings

    @property
    def sample(self) -> int:
        return int(self.doc.get("sample", 0))

    @property
    def is_sampled(self) -> bool:
        """If so, its settings have a `seed` of its own."""
        return bool(self.settings.get("do_sample"))

    @property
    def token_limit(self) -> int:
        return int(self.settings["max_gen_toks"])

    @property
    def stop_strings(self) -> list[str]:
        until = self.settings.get("until") or []
        return [until] if isinstance(until, str) else list(until)

    def without_seed(self) -> "OurRequest":
        plain = copy(self)
        plain.arguments = self.prompt, {k: v for k, v in self.settings.items() if k != "seed"}
        return plain

    def set_token_limit(self, limit: int) -> None:
        self.arguments = self.prompt, self.settings | {"max_gen_toks": limit}


def samples_together(requests: Iterable[OurRequest]) -> list[list[OurRequest]]:
    """The requests in their order, in groups that one request with `n` choices can answer."""

    def starts_a_group(last: OurRequest, this: OurRequest) -> bool:
        if not last.is_sampled or last.prompt != this.prompt:
            return True
        return this.settings != last.settings | {"seed": last.settings["seed"] + 1}

    return list(split_when(requests, starts_a_group))


def generate_apart(requests: list[Any], for_ours: Generate, for_others: Generate) -> list[Any]:
    """Answers our requests with one function and the rest with another, keeping their order."""
    ours = [request for request in requests if isinstance(request, OurRequest)]
    others = [request for request in requests if not isinstance(request, OurRequest)]
    our_responses = iter(for_ours(ours) if ours else ())
    other_responses = iter(for_others(others) if others else ())
    return [
        next(our_responses if isinstance(request, OurRequest) else other_responses)
        for request in requests
    ]


def size_of(prompt: object) -> int:
    """A prompt's bytes, which follow its tokens across scripts better than its characters do."""
    return len(str(prompt).encode(errors="replace"))


def check_they_fit(requests: list[OurRequest], abilities: Abilities) -> None:
    """Raises if a prompt is too long for the context, since lm-eval would cut it in silence.

    Only the longest few are tokenized, which keeps this quick.
    """
    firsts = (request for request in requests if not request.sample)
    for request in nlargest(20, firsts, key=lambda request: size_of(request.prompt)):
        room = abilities.room_after(request.prompt)
        context = abilities.context_length or 0
        if room is None or room >= request.token_limit:
            continue
        remedy = "Lower"
        if abilities.is_server:
            remedy = "Give the server's own as max_length=N in --model_args, or lower"
        raise CTGError(
            f"{request.task_name}: a prompt of {context - room} tokens and {request.token_limit} "
            f"new ones do not fit the model's context of {context}. {remedy} --num_fewshot, "
            f"max_gen_toks or ctg_reasoning_tokens, or shorten the prompt {request.doc['id']}."
        )
