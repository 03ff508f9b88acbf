"""lm-eval's Hugging Face back end, keeping what its decoding loses, and ending rows one by one.

It drops special tokens, reasoning delimiters among them, and says nothing of why a row ended.
"""

import json
from collections import deque
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM

from ctg_tasks.constraints import as_constraint
from ctg_tasks.extraction.delimiters import delimits_reasoning, opens_reasoning
from ctg_tasks.extraction.generation import Facts, with_facts
from ctg_tasks.harness.batches import generate_rows
from ctg_tasks.harness.greedy import special_tokens
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.suites.item import JUDGED
from ctg_tasks.suites.layout import EARLY_STOP

# With any other setting, such as beams or a least length, a batch runs whole, as in lm-eval.
_PLAIN_SETTINGS = {"attention_mask", "do_sample", "temperature"}
_CHECK_EVERY = 3
_rule = lru_cache(maxsize=1024)(as_constraint)


class _Recorder:
    """Stands in for the cache hook, which is the one place that sees each prompt with its text."""

    def __init__(self, cache_hook: Any, requests: list[Any]) -> None:
        self.cache_hook = cache_hook
        self.early = {
            each.args[0]: each.doc
            for each in requests
            if EARLY_STOP in each.args[1].get("until", ())
        }
        self.prompts: list[str] = []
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
        self._recorder = self.cache_hook = recorder = _Recorder(self.cache_hook, requests)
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

    def tok_batch_encode(self, strings: Any, *args: Any, **kwargs: Any) -> Any:
        if self._recorder:
            self._recorder.prompts = list(strings)
        return super().tok_batch_encode(strings, *args, **kwargs)

    def _model_generate(self, context: Any, max_length: int, stop: list[str], **kwargs: Any) -> Any:
        recorder, start = self._recorder, context.shape[1]
        if recorder is None:
            return super()._model_generate(context, max_length, stop, **kwargs)
        is_greedy = kwargs.keys() <= _PLAIN_SETTINGS and not (
            kwargs.get("do_sample") or kwargs.get("temperature")
        )
        if self.backend != "causal" or not is_greedy:
            rows = super()._model_generate(context, max_length, stop, **kwargs)
            # A decoder of its own starts with one token that it did not generate.
            new = rows[:, start if self.backend == "causal" else 1 :].tolist()
            recorder.waiting += (self._facts(row, stop) for row in new)
            return rows
        decided: set[int] = set()
        is_done = partial(self._is_done, recorder, stop, decided)
        dtype = self.mixed_precision_dtype
        with torch.autocast(self.device.type, dtype, enabled=dtype is not None):
            mask, pad = kwargs["attention_mask"], self.eot_token_id
            new = generate_rows(self.model, context, mask, max_length, pad, is_done)
        for number, row in enumerate(new):
            recorder.waiting.append(self._facts(row + [pad] * (number in decided), stop))
        padded = [row + [pad] * (max(map(len, new)) - len(row)) for row in new]
        return torch.cat([context, context.new_tensor(padded)], dim=1)

    def _is_done(
        self, recorder: _Recorder, stop: list[str], decided: set[int], row: int, tokens: list[int]
    ) -> bool:
        ending = self.tokenizer.decode(tokens[-max(map(len, stop), default=1) :])
        if tokens[-1] in self._ends or any(each in ending for each in stop if each):
            return True
        prompt = recorder.prompts[row]
        if EARLY_STOP in stop and len(tokens) % _CHECK_EVERY == 0:
            doc = recorder.early[prompt]
            text = with_facts(self.tok_decode(tokens), Facts(opens_reasoning(prompt)))
            request = _rule(doc["constraint"])._request(doc["prompt"])
            if opening_of(text, request, json.loads(doc["tags"])[JUDGED]) is not None:
                decided.add(row)
        return row in decided

    def _facts(self, tokens: list[int], stop: list[str]) -> Facts:
        ends = self._ends
        end = next((at for at, token in enumerate(tokens) if token in ends), None)
        text = self.tokenizer.decode(tokens[:end])
        cut_off = end is None and not any(each in text for each in stop if each)
        closer = self.think_end_token  # lm-eval removes all up to it
        is_removed = closer in (text if isinstance(closer, str) else tokens)
        return Facts(False if is_removed else None, cut_off, len(tokens[:end]))

    @property
    def _ends(self) -> set[int]:
        given = self.model.generation_config.eos_token_id
        return {self.eot_token_id, *(given if isinstance(given, list) else [given])}

    @cached_property
    def _delimiters(self) -> set[int]:
        tokens = special_tokens(self.tokenizer)
        return {number for number, token in tokens.items() if delimits_reasoning(token)}
