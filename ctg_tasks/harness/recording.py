"""lm-eval's Hugging Face back end, keeping what its decoding loses.

It drops special tokens, reasoning delimiters among them, and says nothing of why a row ended.
"""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any

from lm_eval.models.huggingface import HFLM

from ctg_tasks.extraction.delimiters import delimits_reasoning, opens_reasoning
from ctg_tasks.extraction.generation import Facts, with_facts
from ctg_tasks.harness.greedy import special_tokens


class _Recorder:
    """Stands in for the cache hook, which is the one place that sees each prompt with its text."""

    def __init__(self, cache_hook: Any) -> None:
        self.cache_hook = cache_hook
        self.waiting: deque[Facts] = deque()
        self.responses: dict[tuple[str, str], str] = {}

    def add_partial(self, method: str, arguments: tuple[str, Any], text: str) -> None:
        facts, prompt = self.waiting.popleft(), arguments[0]
        if facts.in_reasoning is None:
            facts = facts._replace(in_reasoning=opens_reasoning(prompt))
        response = self.responses[repr(arguments), text] = with_facts(text, facts)
        self.cache_hook.add_partial(method, arguments, response)


class RecordingHFLM(HFLM):  # type: ignore[misc]
    cache_hook: Any
    _recorder: _Recorder | None = None

    def record(self, generate: Callable[[list[Any]], list[str]], requests: list[Any]) -> list[str]:
        """`generate`, with facts on each response. Only our tasks' requests come this way."""
        self._recorder = self.cache_hook = recorder = _Recorder(self.cache_hook)
        try:
            texts = generate(requests)
        finally:
            self._recorder, self.cache_hook = None, recorder.cache_hook
        pairs = zip(requests, texts, strict=True)
        return [recorder.responses[repr(tuple(request.args)), text] for request, text in pairs]

    def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
        if self._recorder and skip_special_tokens and not self._delimiters.isdisjoint(tokens):
            skipped = special_tokens(self.tokenizer).keys() - self._delimiters
            tokens, skip_special_tokens = [each for each in tokens if each not in skipped], False
        return super().tok_decode(tokens, skip_special_tokens)

    def _model_generate(self, context: Any, max_length: int, stop: list[str], **kwargs: Any) -> Any:
        rows = super()._model_generate(context, max_length, stop, **kwargs)
        if self._recorder:
            # A decoder of its own starts with one token that it did not generate.
            start = context.shape[1] if self.backend == "causal" else 1
            self._recorder.waiting += (self._facts(row, stop) for row in rows[:, start:].tolist())
        return rows

    def _facts(self, tokens: list[int], stop: list[str]) -> Facts:
        given = self.model.generation_config.eos_token_id
        ends = {self.eot_token_id, *(given if isinstance(given, list) else [given])}
        end = next((at for at, token in enumerate(tokens) if token in ends), None)
        text = self.tokenizer.decode(tokens[:end])
        cut_off = end is None and not any(each in text for each in stop if each)
        closer = self.think_end_token  # lm-eval removes all up to it
        is_removed = closer in (text if isinstance(closer, str) else tokens)
        return Facts(False if is_removed else None, cut_off, len(tokens[:end]))

    @cached_property
    def _delimiters(self) -> set[int]:
        tokens = special_tokens(self.tokenizer)
        return {number for number, token in tokens.items() if delimits_reasoning(token)}
