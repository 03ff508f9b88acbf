"""A batch through the model's own greedy `generate`, without the work that its rows do not need.

The prompts' common start is read once, a row that has finished leaves the batch, and a row that
loops is checked many tokens at a time.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer, StoppingCriteria, StoppingCriteriaList

from ctg_tasks.harness.backends.shortcuts import (
    GrowingLayer,
    along_loop,
    is_plain,
    loop_in,
    one_row,
)
from ctg_tasks.harness.patches.borrowing import without_adapter
from ctg_tasks.text.patterns import word_set

# Leaving costs a copy of the cache, so rows leave in groups.
_LEAVING_SHARE = 1 / 8
_SHORTEST_SHARED_START = 16
_LOOK_EVERY = 4
_PROMPT_ADAPTERS = "is_prompt_learning", "alora_invocation_tokens"
# Each is tested to give the tokens of a plain `generate`. Others keep state that we would lose, or
# count distances in columns.
TESTED_MODELS = word_set(
    """llama mistral mixtral qwen2 qwen2_moe qwen3 qwen3_moe gemma gemma2 gemma3_text phi phi3
    gpt2 gpt_neox olmo olmo2 smollm3 granite"""
)


@dataclass
class Continuation:
    """`is_done` is asked after each of the `new` tokens, and must see an EOS and the limit."""

    prompt: list[int]
    is_done: Callable[[list[int]], bool]
    new: list[int] = field(default_factory=list)
    done: bool = False
    next_look: int = 0


class _Watch(StoppingCriteria):
    """Gives each row its tokens, and interrupts `generate` when enough of them are done."""

    def __init__(self, rows: list[Continuation], left: int, hasten: Callable[[int], None]) -> None:
        self._rows, self._left, self._hasten = rows, left, hasten

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for at, (row, token) in enumerate(zip(self._rows, input_ids[:, -1].tolist(), strict=True)):
            if not row.done:
                row.new.append(token)
                row.done = row.is_done(row.new)
            if not row.done and len(row.new) >= row.next_look:
                row.next_look = len(row.new) + _LOOK_EVERY
                self._hasten(at)
        running, size = sum(not row.done for row in self._rows), len(self._rows)
        is_enough = running <= max(self._left, (1 - _LEAVING_SHARE) * size)
        return torch.tensor([is_enough or row.done for row in self._rows], device=input_ids.device)


def can_advance(model: Any) -> bool:
    base = without_adapter(model)
    is_stock = any(
        kind.__module__.startswith("transformers.models.") for kind in type(base).__mro__
    )
    adapter = getattr(model, "active_peft_config", None)
    # These ways of scaling positions depend on the longest row of the batch.
    rope = str(getattr(base.config, "rope_parameters", ""))
    return (
        is_stock
        and base.config.model_type in TESTED_MODELS
        and not any(getattr(adapter, name, None) for name in _PROMPT_ADAPTERS)
        and not ("dynamic" in rope or "long" in rope)
        and not model.generation_config.cache_implementation
    )


def advance(
    model: Any, rows: list[Continuation], limit: int, pad: int, left: int, device: Any
) -> None:
    """Generates until at most `left` rows are unfinished. Those can go on in a later batch."""

    def generate(tokens: Any, mask: Any, count: int, **options: Any) -> tuple[Any, dict[str, Any]]:
        result = model.generate(
            input_ids=tokens,
            attention_mask=mask,
            max_new_tokens=count,
            do_sample=False,
            use_cache=True,
            pad_token_id=pad,
            return_dict_in_generate=True,
            synced_gpus=False,
            **options,
        )
        # Its name depends on the version. Any other kind of cache is built again from the tokens.
        caches = {name: value for name, value in result.items() if type(value) is DynamicCache}
        for layer in (layer for cache in caches.values() for layer in cache.layers):
            if type(layer) is DynamicLayer:
                layer.__class__ = GrowingLayer
        return result.sequences, caches

    def hasten(at: int) -> None:
        """Ends a row whose loop goes on to its end. Any other keeps its place in the batch."""
        row = rows[at]
        # On a GPU, a pass for one row costs as much as a step of the whole batch.
        if not (device.type == "cpu" and loop_in(row.new) and any(map(is_plain, caches.values()))):
            return
        ((name, cache),) = caches.items()
        columns = torch.nn.functional.pad(mask[at], (0, limit), value=1)[: cache.get_seq_length()]
        own = {name: one_row(cache, at, columns.bool())}

        def predict(draft: list[int]) -> Any:
            logits = without_adapter(model)(
                input_ids=torch.tensor([draft]), use_cache=True, **own
            ).logits
            return logits[0].argmax(-1).tolist()

        ahead, row.done = along_loop(predict, row.new, row.is_done, limit)
        row.new, row.next_look = ahead if row.done else row.new, len(ahead) + 4 * _LOOK_EVERY

    texts = [row.prompt + row.new for row in rows]
    columns = zip(*(text[:-1] for text in texts), strict=False)
    start = [agreed[0] for agreed in takewhile(lambda column: len(set(column)) == 1, columns)]
    caches: dict[str, Any] = {}
    if len(rows) > 1 and len(start) >= _SHORTEST_SHARED_START:
        tokens = torch.tensor([start], device=device)
        caches = generate(tokens, torch.ones_like(tokens), 1)[1]
    if not any(map(is_plain, caches.values())):
        start, caches = [], {}
    tokens, mask = _padded(texts, len(start), pad).to(device)
    staying, is_first = [0] * len(rows), not caches
    while len(rows) > left:
        for cache in caches.values():
            cache.reorder_cache(torch.tensor(staying, device=device))
        # The first token alone, which gives us the cache.
        count = 1 if is_first else limit - max(len(row.new) for row in rows)
        watch, is_first = _Watch(rows, left, hasten), False
        tokens, caches = generate(
            tokens, mask, count, stopping_criteria=StoppingCriteriaList([watch]), **caches
        )
        mask = torch.nn.functional.pad(mask, (0, tokens.shape[1] - mask.shape[1]), value=1)
        staying = [at for at, row in enumerate(rows) if not row.done]
        rows, tokens, mask = [rows[at] for at in staying], tokens[staying], mask[staying]


def _padded(texts: list[list[int]], shared: int, pad: int) -> Any:
    """The tokens and their mask, with the padding after the shared start."""
    width = max(map(len, texts))
    tokens = [text[:shared] + [pad] * (width - len(text)) + text[shared:] for text in texts]
    mask = [[1] * shared + [0] * (width - len(t)) + [1] * (len(t) - shared) for t in texts]
    return torch.tensor([tokens, mask])
