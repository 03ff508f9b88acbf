"""The time and the tokens of answers, where a back end does not report them."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from msgspec import structs

from ctg_tasks.core.completion import Completion, Usage
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.cache import CompletionCache
from ctg_tasks.harness.chat_template import TokenizedPrompt
from ctg_tasks.harness.request import OurRequest


class Stopwatch:
    """Times one call of a back end.

    Meanwhile it is the back end's cache hook, and saves each answer with the time since the one
    before. So a run that is killed and resumed still knows how long it took.
    """

    def __init__(self, lm: Any, cache: CompletionCache | None) -> None:
        self._lm, self._cache, self._lock = lm, cache, threading.Lock()

    def __enter__(self) -> "Stopwatch":
        self._stock_hook, self._lm.cache_hook = self._lm.cache_hook, self
        self._start = self._last = time.perf_counter()
        return self

    def __exit__(self, *error: object) -> None:
        self._lm.cache_hook = self._stock_hook

    def add_partial(self, method: str, arguments: tuple[Any, Any], response: object) -> None:
        with self._lock:
            before, self._last = self._last, time.perf_counter()
            seconds = self._last - before
        if self._cache:
            self._cache.add_partial(
                method, arguments, self._timed(Completion.of(response), seconds)
            )

    def shared_out(self, completions: Sequence[Completion]) -> list[Completion]:
        """The call's answers, each with a share of its time in proportion to its length."""
        lengths = [1 + (done.usage.completion_tokens or len(done.text)) for done in completions]
        pace = (time.perf_counter() - self._start) / sum(lengths)
        return list(map(self._timed, completions, [pace * length for length in lengths]))

    def _timed(self, completion: Completion, seconds: float) -> Completion:
        if completion.usage.batched:  # it waited in a queue, perhaps while we were not running
            return completion
        return completion.replace(
            # Several processes generate at the same time.
            usage=structs.replace(completion.usage, seconds=seconds / self._lm.world_size),
            # The back end's own further tries fell within this time.
            discarded=tuple(structs.replace(usage, seconds=0.0) for usage in completion.discarded),
        )


def with_token_counts(
    abilities: Abilities, request: OurRequest, raw: Completion, tagged: Completion
) -> Completion:
    """Has a local model's tokenizer count what its back end did not. `raw` is what the model wrote,
    and `tagged` is the same with its reasoning in the usual tags, which is returned."""
    encode, prompt = abilities.encode, request.prompt
    if abilities.is_server or not encode:
        return tagged
    generated, reasoning = raw.usage.completion_tokens, None
    if not abilities.strips_reasoning:  # or the text would be only a part of what was generated
        if generated is None:
            generated = min(len(encode(raw.text)), request.token_limit)
        spans, _ = outside_reasoning(tagged.text, opens_reasoning(prompt))
        answer = "".join(tagged.text[start:end] for start, end in spans)
        reasoning = 0 if answer == tagged.text else max(0, generated - len(encode(answer)))
    sent = len(prompt.tokens if isinstance(prompt, TokenizedPrompt) else encode(prompt))
    return tagged.replace(usage=Usage(generated, sent, reasoning, raw.usage.seconds))
