"""lm-eval's Hugging Face back end, keeping what its decoding loses, and ending rows one by one.

It drops special tokens, reasoning delimiters among them, and says nothing of why a row ended.
"""

import json
from collections import deque
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from types import SimpleNamespace
from typing import Any

import torch
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import (
    handle_stop_sequences,
    normalize_gen_kwargs,
    postprocess_generated_text,
)
from tqdm import tqdm
from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled
from transformers.integrations.fsdp import is_fsdp_managed_module

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.completion import Completion, Usage, finish_reason_for
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.harness.backends.answers import routed
from ctg_tasks.harness.backends.batches import Continuation, as_finished, can_advance
from ctg_tasks.harness.patches.decoding import neutral_config
from ctg_tasks.harness.reasoning_format import (
    ReasoningFormat,
    reasoning_delimiters,
    special_tokens,
    unknown_format_of,
)
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.tasks.item import EARLY_STOP, JUDGED

# With any other setting, such as beams or a least length, a batch runs whole, as in lm-eval.
_PLAIN_SETTINGS = {"until", "max_gen_toks", "do_sample", "temperature"}
_CHECK_EVERY = 3
_rule = lru_cache(maxsize=1024)(as_constraint)


class RecordingHFLM(HFLM):  # type: ignore[misc]
    cache_hook: Any
    keeps_processes_in_step = False
    _unclaimed: deque[Completion] | None = None  # on each row of a batch, while our requests run

    @classmethod
    def like(cls, stock: Any) -> "RecordingHFLM":
        """On the model and the tokenizer that lm-eval's own back end has loaded."""
        ours = cls.__new__(cls)
        ours.__dict__ = dict(vars(stock))
        return ours

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        stock = partial(super().generate_until, disable_tqdm=disable_tqdm)
        return routed(requests, partial(self._recorded, quiet=disable_tqdm), stock)

    def _recorded(self, requests: list[Any], quiet: bool) -> list[Completion]:
        """Their responses, each with its facts, and each in the cache as soon as it is known."""
        progress = tqdm(total=len(requests), desc="Generating", disable=quiet or self.rank != 0)
        hook, facts, responses = (
            self.cache_hook,
            deque[Completion](),
            dict[str, deque[Completion]](),
        )

        def keep(arguments: tuple[str, Any], text: str, own: Completion) -> None:
            if own.starts_in_reasoning is None:
                own = own.replace(starts_in_reasoning=opens_reasoning(arguments[0]))
            responses.setdefault(repr(arguments), deque()).append(
                response := own.replace(text=text)
            )
            hook.add_partial("generate_until", arguments, response)
            progress.update()

        # In lm-eval's loop, only the cache hook sees each prompt with its text.
        self._unclaimed = facts
        self.cache_hook = SimpleNamespace(
            add_partial=lambda _, arguments, text: keep(arguments, text, facts.popleft())
        )
        try:
            with neutral_config(self.model):
                if self._are_plain(requests):
                    for request, text, own in self._greedily(requests):
                        keep(tuple(request.args), text, own)
                else:
                    super().generate_until(requests, disable_tqdm=True)
        finally:
            self._unclaimed, self.cache_hook = None, hook
            progress.close()
        return [responses[repr(tuple(request.args))].popleft() for request in requests]

    def tok_decode(self, tokens: Any, skip_special_tokens: bool = True) -> Any:
        is_ours = self._unclaimed is not None
        if is_ours and skip_special_tokens and not self._delimiters.isdisjoint(tokens):
            skipped = special_tokens(self.tokenizer).keys() - self._delimiters
            tokens, skip_special_tokens = [token for token in tokens if token not in skipped], False
        return super().tok_decode(tokens, skip_special_tokens)

    def _model_generate(self, context: Any, max_length: int, stop: list[str], **kwargs: Any) -> Any:
        if self._unclaimed is None:
            return super()._model_generate(context, max_length, stop, **kwargs)
        kwargs |= {"synced_gpus": False} if self.keeps_processes_in_step else {}
        # A decoder of its own starts with one token that it did not generate, and no prompt.
        given = context.shape[1] if self.backend == "causal" else 1
        limit = max_length - context.shape[1]
        whole = super()._model_generate(context, given + limit, stop, **kwargs)
        self._unclaimed += (self._facts(row, stop) for row in whole[:, given:].tolist())
        return whole

    def _are_plain(self, requests: list[Any]) -> bool:
        is_greedy = all(
            settings.keys() <= _PLAIN_SETTINGS
            and not (settings.get("do_sample") or settings.get("temperature"))
            for settings in (request.args[1] for request in requests)
        )
        is_sharded = is_fsdp_managed_module(self.model) or is_deepspeed_zero3_enabled()
        if not is_greedy or self.backend != "causal":
            return False
        with self._autocast():
            may_run_alone = self.keeps_processes_in_step or not is_sharded
            return may_run_alone and can_advance(self.model, self.device)

    def _greedily(self, requests: list[Any]) -> Iterator[tuple[Any, str, Completion]]:
        """Each request as it finishes, with its text as lm-eval would give it."""
        eos, rows = self.tok_decode(self.eot_token_id, skip_special_tokens=False), {}
        for request in requests:
            settings = normalize_gen_kwargs(request.args[1], self.max_gen_toks)
            stop, limit = handle_stop_sequences(settings["until"], eos), settings["max_gen_toks"]
            tokens = self.tok_batch_encode([request.args[0]], "left", self.max_length - limit)[0]
            is_done = partial(self._is_done, request, stop)
            rows[Continuation(tokens[0].tolist(), limit, is_done)] = request, stop
        size = self._detect_batch_size() if self.batch_size == "auto" else self.batch_size
        closer = self.think_end_token
        with self._autocast():
            for row in as_finished(self.model, list(rows), size, self.device):
                request, stop = rows[row]
                facts = self._facts(row.new, stop)
                if len(row.new) < row.limit:  # its opening was complete
                    facts = facts.replace(finish_reason="stop")
                start = max((n + 1 for n, t in enumerate(row.new) if t == closer), default=0)
                text = self.tok_decode(row.new[start:])
                text = text.lstrip() if isinstance(closer, int) else text
                tag = closer if isinstance(closer, str) else None
                yield request, postprocess_generated_text(text, stop, tag), facts

    def _autocast(self) -> Any:
        dtype = self.mixed_precision_dtype
        return torch.autocast(self.device.type, dtype, enabled=dtype is not None)

    def _is_done(self, request: Any, stop: list[str], new: list[int]) -> bool:
        ending = self.tokenizer.decode(new[-max(map(len, stop), default=1) :])
        if new[-1] in self._ends or any(s in ending for s in stop if s):
            return True
        if EARLY_STOP not in stop or len(new) % _CHECK_EVERY:
            return False
        prompt, doc, text = request.args[0], request.doc, self.tok_decode(new)
        if self._unknown_format:
            text = self._unknown_format.as_think_tags(prompt, text)
        reading = _rule(doc["constraint"]).reading_request(doc["prompt"])
        reading = reading._replace(is_retry="later_turns" in doc)
        response = Completion(text, starts_in_reasoning=opens_reasoning(prompt))
        return opening_of(response, reading, json.loads(doc["tags"])[JUDGED]) is not None

    def _facts(self, tokens: list[int], stop: list[str]) -> Completion:
        ends = self._ends
        end = next((at for at, token in enumerate(tokens) if token in ends), None)
        text = self.tokenizer.decode(tokens[:end])
        has_ended = end is not None or any(ending in text for ending in stop if ending)
        closer = self.think_end_token  # lm-eval removes all up to it
        is_removed = closer in (text if isinstance(closer, str) else tokens)
        return Completion(
            finish_reason=finish_reason_for(not has_ended),
            usage=Usage(len(tokens[:end])),
            starts_in_reasoning=False if is_removed else None,
        )

    @property
    def _ends(self) -> set[int]:
        given = self.model.generation_config.eos_token_id
        return {self.eot_token_id, *(given if isinstance(given, list) else [given])}

    @cached_property
    def _delimiters(self) -> set[int]:
        return reasoning_delimiters(self.tokenizer)

    @cached_property
    def _unknown_format(self) -> ReasoningFormat | None:
        return unknown_format_of(self.tokenizer)
