"""lm-eval's Hugging Face back end, keeping what its decoding loses, and ending rows one by one.

It drops special tokens, reasoning delimiters among them, and says nothing of why a row ended.
"""

import json
from collections import Counter, deque
from functools import cached_property, lru_cache, partial
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM
from tqdm import tqdm
from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled
from transformers.integrations.fsdp import is_fsdp_managed_module

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.generation import Facts, with_facts
from ctg_tasks.harness.backends.answers import routed
from ctg_tasks.harness.backends.batches import Continuation, advance, can_advance
from ctg_tasks.harness.patches.decoding import neutral_config, reasoning_delimiters, special_tokens
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.tasks.item import EARLY_STOP, JUDGED

# With any other setting, such as beams or a least length, a batch runs whole, as in lm-eval.
_PLAIN_SETTINGS = {"attention_mask", "do_sample", "temperature"}
_CHECK_EVERY = 3
# The last rows of a batch wait for a later one, where they are among other long answers.
_WAITING_SHARE = 1 / 4
_rule = lru_cache(maxsize=1024)(as_constraint)


class _Recorder:
    """Stands in for the cache hook, which is the one place that sees each prompt with its text.

    Attributes:
        prompts: Those of the current batch.
        facts: On each of its rows in turn, or None for one that is to go on later.
        begun: The tokens of such rows.
        unanswered_alike: For each prompt, how many unanswered ones could share its batch.
    """

    def __init__(self, cache_hook: Any, requests: list[Any], progress: Any) -> None:
        self.cache_hook, self.progress = cache_hook, progress
        self.early = {
            request.args[0]: request.doc
            for request in requests
            if EARLY_STOP in request.args[1].get("until", ())
        }
        self.prompts: list[str] = []
        self.facts: deque[Facts | None] = deque()
        self.begun: dict[object, list[int]] = {}
        self.unanswered_alike: dict[str, int] = {}
        self.responses: dict[tuple[str, str], str] = {}

    def add_partial(self, method: str, arguments: tuple[str, Any], text: str) -> None:
        if (facts := self.facts.popleft()) is None:
            return
        if facts.in_reasoning is None:
            facts = facts._replace(in_reasoning=opens_reasoning(arguments[0]))
        response = self.responses[repr(arguments), text] = with_facts(text, facts)
        self.cache_hook.add_partial(method, arguments, response)
        self.progress.update()


class RecordingHFLM(HFLM):  # type: ignore[misc]
    cache_hook: Any
    keeps_processes_in_step = False
    _recorder: _Recorder | None = None

    @classmethod
    def like(cls, stock: Any) -> "RecordingHFLM":
        """On the model and the tokenizer that lm-eval's own back end has loaded."""
        ours = cls.__new__(cls)
        ours.__dict__ = dict(vars(stock))
        return ours

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        stock = partial(super().generate_until, disable_tqdm=disable_tqdm)
        return routed(requests, partial(self._recorded, quiet=disable_tqdm), stock)

    def _generate(self, requests: list[Any]) -> list[str]:
        with neutral_config(self.model):
            return list(super().generate_until(requests, disable_tqdm=True))

    def _recorded(self, requests: list[Any], quiet: bool) -> list[str]:
        """Their responses, each with its facts."""
        progress = tqdm(total=len(requests), desc="Generating", disable=quiet or self.rank != 0)
        self._recorder = self.cache_hook = recorder = _Recorder(self.cache_hook, requests, progress)
        answers: dict[int, str] = {}
        try:
            while waiting := {n: request for n, request in enumerate(requests) if n not in answers}:
                alike = Counter(repr(request.args[1]) for request in waiting.values())
                recorder.unanswered_alike = {
                    r.args[0]: alike[repr(r.args[1])] for r in waiting.values()
                }
                texts = self._generate(list(waiting.values()))
                for number, text in zip(waiting, texts, strict=True):
                    if (key := (repr(tuple(requests[number].args)), text)) in recorder.responses:
                        answers[number] = recorder.responses[key]
        finally:
            self._recorder, self.cache_hook = None, recorder.cache_hook
            progress.close()
        return [answers[number] for number in range(len(requests))]

    def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
        if self._recorder and skip_special_tokens and not self._delimiters.isdisjoint(tokens):
            skipped = special_tokens(self.tokenizer).keys() - self._delimiters
            tokens, skip_special_tokens = [token for token in tokens if token not in skipped], False
        return super().tok_decode(tokens, skip_special_tokens)

    def tok_batch_encode(self, strings: Any, *args: Any, **kwargs: Any) -> Any:
        if self._recorder:
            self._recorder.prompts = list(strings)
        return super().tok_batch_encode(strings, *args, **kwargs)

    def _model_generate(self, context: Any, max_length: int, stop: list[str], **kwargs: Any) -> Any:
        recorder, start = self._recorder, context.shape[1]
        if recorder is None:
            return super()._model_generate(context, max_length, stop, **kwargs)
        if not self._is_plain(kwargs):
            kwargs |= {"synced_gpus": False} if self.keeps_processes_in_step else {}
            # A decoder of its own starts with one token that it did not generate, and no prompt.
            given = start if self.backend == "causal" else 1
            whole = super()._model_generate(context, max_length - start + given, stop, **kwargs)
            new = whole[:, given:].tolist()
            recorder.facts += (self._facts(row, stop, None) for row in new)
            return whole
        limit, pad, rows = max_length - start, self.eot_token_id, []
        keys = [(prompt, limit, *stop) for prompt in recorder.prompts]
        for key, tokens, mask in zip(keys, context, kwargs["attention_mask"].bool(), strict=True):
            is_done = partial(self._is_done, key[0], recorder.early.get(key[0]), stop, limit)
            rows.append(Continuation(tokens[mask].tolist(), is_done, recorder.begun.pop(key, [])))
        # Rows that were begun at different times make a batch wider.
        has_room = max_length + limit <= self.max_length
        may_wait = has_room and recorder.unanswered_alike[keys[0][0]] > len(rows)
        dtype, left = self.mixed_precision_dtype, int(_WAITING_SHARE * len(rows)) * may_wait
        with torch.autocast(self.device.type, dtype, enabled=dtype is not None):
            advance(self.model, rows, limit, pad, left, context.device)
        for key, row in zip(keys, rows, strict=True):
            recorder.facts.append(self._facts(row.new, stop, limit) if row.done else None)
            recorder.begun |= {} if row.done else {key: row.new}
        padded = [row.new + [pad] * (limit - len(row.new)) for row in rows]
        return torch.cat([context, context.new_tensor(padded)], dim=1)

    def _is_plain(self, settings: dict[str, Any]) -> bool:
        samples = settings.get("do_sample") or settings.get("temperature")
        is_greedy = settings.keys() <= _PLAIN_SETTINGS and not samples
        is_sharded = is_fsdp_managed_module(self.model) or is_deepspeed_zero3_enabled()
        may_run_alone = self.keeps_processes_in_step or not is_sharded
        return is_greedy and self.backend == "causal" and may_run_alone and can_advance(self.model)

    def _is_done(self, prompt: str, doc: Any, stop: list[str], limit: int, new: list[int]) -> bool:
        ending = self.tokenizer.decode(new[-max(map(len, stop), default=1) :])
        if len(new) >= limit or new[-1] in self._ends or any(s in ending for s in stop if s):
            return True
        if EARLY_STOP not in stop or len(new) % _CHECK_EVERY:
            return False
        text = with_facts(self.tok_decode(new), Facts(opens_reasoning(prompt)))
        request = _rule(doc["constraint"]).reading_request(doc["prompt"])
        request = request._replace(is_retry="later_turns" in doc)
        return opening_of(text, request, json.loads(doc["tags"])[JUDGED]) is not None

    def _facts(self, tokens: list[int], stop: list[str], limit: int | None) -> Facts:
        """A row that is shorter than a known `limit` was stopped early."""
        ends = self._ends
        end = next((at for at, token in enumerate(tokens) if token in ends), None)
        text = self.tokenizer.decode(tokens[:end])
        has_ended = end is not None or any(ending in text for ending in stop if ending)
        closer = self.think_end_token  # lm-eval removes all up to it
        is_removed = closer in (text if isinstance(closer, str) else tokens)
        cut_off = not has_ended and len(tokens) >= (limit or 0)
        return Facts(False if is_removed else None, cut_off, len(tokens[:end]))

    @property
    def _ends(self) -> set[int]:
        given = self.model.generation_config.eos_token_id
        return {self.eot_token_id, *(given if isinstance(given, list) else [given])}

    @cached_property
    def _delimiters(self) -> set[int]:
        return reasoning_delimiters(self.tokenizer)
