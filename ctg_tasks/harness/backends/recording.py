"""lm-eval's Hugging Face back end, keeping what its decoding loses.

That drops special tokens, reasoning delimiters among them, and does not say why an answer ended.
"""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from accelerate.utils.memory import clear_device_cache, should_reduce_batch_size
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import Collator, normalize_gen_kwargs
from lm_eval.models.utils_hf import stop_sequences_criteria
from tqdm import tqdm
from transformers import LogitsProcessorList, StoppingCriteria, StoppingCriteriaList
from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled
from transformers.integrations.fsdp import is_fsdp_managed_module

from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.backends import continuous_batching
from ctg_tasks.harness.backends.decoder import ModelTokens, RequestDecoder
from ctg_tasks.harness.backends.sampler import SAMPLING_SETTINGS, DrawEachRow, Sampler
from ctg_tasks.harness.chat_template import TokenizedPrompt
from ctg_tasks.harness.patches.decoding import neutral_config
from ctg_tasks.harness.request import OurRequest, generate_apart

__all__ = ["HFLM", "RecordingHFLM"]

logger = logging.getLogger(__name__)

# Any other setting, such as beams or a least length, needs transformers' own `generate`.
_SETTINGS_OF_OUR_LOOP = {"until", "max_gen_toks", *SAMPLING_SETTINGS}
_LARGEST_AUTOMATIC_BATCH = 64

Generated = Iterator[tuple[RequestDecoder, list[int]]]


class RecordingHFLM(HFLM):  # type: ignore[misc]
    returns_completions = True
    # True where a subclass makes the processes of a sharded model wait for each other by itself.
    keeps_processes_in_step = False

    @classmethod
    def sharing_model_of(cls, stock: Any) -> "RecordingHFLM":
        """A back end on the model and the tokenizer that lm-eval's own has loaded."""
        ours = cls.__new__(cls)
        ours.__dict__ = dict(vars(stock))
        return ours

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[Any]:
        """A `Completion` for each request of ours, and lm-eval's usual string for any other."""
        stock = partial(super().generate_until, disable_tqdm=disable_tqdm)
        return generate_apart(requests, partial(self._complete, quiet=disable_tqdm), stock)

    def _complete(self, requests: list[OurRequest], quiet: bool) -> list[Completion]:
        done: dict[int, Completion] = {}
        # With several processes, lm-eval pads the list with repeats of its last request.
        distinct = list({id(request): request for request in requests}.values())
        model_tokens = ModelTokens(self)
        decoders = [RequestDecoder(request, model_tokens) for request in distinct]
        # lm-eval's probe for `auto` fills the whole context, and every process must take part.
        size = self.batch_size
        if size == "auto":
            size = self.max_batch_size or _LARGEST_AUTOMATIC_BATCH
        dtype = self.mixed_precision_dtype
        autocast = torch.autocast(self.device.type, dtype, enabled=dtype is not None)
        is_hidden = quiet or self.rank != 0
        progress = tqdm(desc="Generating", total=len(distinct), leave=False, disable=is_hidden)
        with neutral_config(self.model), autocast, progress:
            can_use_our_loop = self._can_batch_continuously(distinct)
            generate = self._generate_continuously if can_use_our_loop else self._generate_batches
            for decoder, tokens in generate(decoders, size):
                done[id(decoder.request)] = completion = decoder.completion(tokens)
                self.cache_hook.add_partial("generate_until", decoder.request.args, completion)
                progress.update()
        return [done[id(request)] for request in requests]

    def _can_batch_continuously(self, requests: list[OurRequest]) -> bool:
        is_sharded = is_fsdp_managed_module(self.model) or is_deepspeed_zero3_enabled()
        return (
            all(request.settings.keys() <= _SETTINGS_OF_OUR_LOOP for request in requests)
            and self.backend == "causal"
            and (self.keeps_processes_in_step or not is_sharded)
            and continuous_batching.supports(self.model, self.device)
        )

    def _generate_continuously(self, decoders: list[RequestDecoder], batch_size: int) -> Generated:
        """Each request's new tokens as it finishes, from our own decoding loop."""
        decoder_of = {}
        for decoder in decoders:
            request = decoder.request
            prompt = self._encode([request])[0][0].tolist()
            sampler = Sampler(request.settings) if request.is_sampled else None
            row = continuous_batching.BatchRow(
                prompt, request.token_limit, decoder.is_done, sampler
            )
            decoder_of[row] = decoder
        rows = list(decoder_of)
        for row in continuous_batching.generate(self.model, rows, batch_size, self.device):
            yield decoder_of[row], row.new_tokens

    def _generate_batches(self, decoders: list[RequestDecoder], batch_size: int) -> Generated:
        """The same from transformers' `generate`. A batch that runs out of memory is halved."""
        collator = Collator(
            decoders,
            sort_fn=lambda d: (-len(self.tok_encode(d.request.prompt)), d.request.prompt),
            group_by="gen_kwargs",
            group_fn=lambda decoder: decoder.request.without_seed().settings,
        )
        for waiting in collator.get_batched(0):  # all of equal settings, the longest first
            size = batch_size
            while waiting:
                batch = waiting[:size]
                try:
                    tokens = self._generate_batch(batch)
                except Exception as error:
                    if len(batch) == 1 or not should_reduce_batch_size(error):
                        raise
                    size, tokens = len(batch) // 2, None
                if tokens is None:  # only outside `except` have the error's tensors been freed
                    logger.warning("Out of memory. Going on with batches of %d.", size)
                    clear_device_cache(garbage_collection=True)
                else:
                    yield from zip(batch, tokens, strict=True)
                    waiting = waiting[len(batch) :]

    def _generate_batch(self, batch: list[RequestDecoder]) -> list[list[int]]:
        prompts, mask = self._encode([decoder.request for decoder in batch])
        options = _options_for_generate([decoder.request for decoder in batch])
        if self.keeps_processes_in_step:
            options["synced_gpus"] = False
        # A decoder of its own starts with one token that it did not generate, and no prompt.
        given = prompts.shape[1] if self.backend == "causal" else 1
        options.setdefault("max_length", given + options.pop("max_gen_toks"))
        rows = _RowsAreDone(batch, given)
        criteria = StoppingCriteriaList([rows])
        has_beams = options.get("num_beams", 1) > 1
        if has_beams:  # they change places, so no row can be followed
            stops = batch[0].stop_strings
            criteria = stop_sequences_criteria(self.tokenizer, stops, given, len(batch))
        output = self.model.generate(
            input_ids=prompts.to(self.device),
            attention_mask=mask.to(self.device),
            stopping_criteria=criteria,
            pad_token_id=self.tokenizer.pad_token_id,
            use_cache=True,
            **options,
        )
        return output[:, given:].tolist() if has_beams else rows.tokens

    def _encode(self, batch: list[OurRequest]) -> Any:
        """The prompts' tokens, padded on the left, and their attention mask."""
        prompts = [request.prompt for request in batch]
        if isinstance(prompts[0], TokenizedPrompt):
            tokens = {"input_ids": [prompt.tokens for prompt in prompts]}
            padded = self.tokenizer.pad(tokens, padding_side="left", return_tensors="pt")
            return padded["input_ids"], padded["attention_mask"]
        reserved = batch[0].token_limit if self.backend == "causal" else 0
        return self.tok_batch_encode(prompts, "left", self.max_length - reserved, self.truncation)


class _RowsAreDone(StoppingCriteria):
    """Collects each row's new `tokens` during `generate`, until its decoder says it is done."""

    def __init__(self, decoders: list[RequestDecoder], given: int) -> None:
        self._decoders, self._columns_seen = decoders, given
        self.tokens: list[list[int]] = [[] for _ in decoders]
        self._is_done = [False] * len(decoders)

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for column in input_ids[:, self._columns_seen :].T.tolist():
            for row, token in enumerate(column):
                if not self._is_done[row]:
                    self.tokens[row].append(token)
                    self._is_done[row] = self._decoders[row].is_done(self.tokens[row])
        self._columns_seen = input_ids.shape[1]
        return torch.tensor(self._is_done, device=input_ids.device)


def _options_for_generate(batch: list[OurRequest]) -> dict[str, Any]:
    settings = dict(normalize_gen_kwargs(batch[0].settings))
    del settings["until"]
    if batch[0].is_sampled and settings.get("num_beams", 1) > 1:  # beams are drawn together
        torch.manual_seed(settings.pop("seed"))
        return settings
    options = {name: value for name, value in settings.items() if name not in SAMPLING_SETTINGS}
    if batch[0].is_sampled:
        draw = DrawEachRow([Sampler(request.settings) for request in batch])
        options["logits_processor"] = LogitsProcessorList([draw])
    return options | {"do_sample": False}
