"""A batch through the model's own greedy `generate`, without the work that its rows do not need.

The prompts' common start is read once, and a row that has finished leaves the batch.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer, StoppingCriteria, StoppingCriteriaList

from ctg_tasks.text.patterns import word_set

# Leaving costs a copy of the cache, so rows leave in groups.
_LEAVING_SHARE = 1 / 8
_SHORTEST_SHARED_START = 16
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


class _Watch(StoppingCriteria):
    """Gives each row its tokens, and interrupts `generate` when enough of them are done."""

    def __init__(self, rows: list[Continuation], left: int) -> None:
        self._rows, self._left = rows, left

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for row, token in zip(self._rows, input_ids[:, -1].tolist(), strict=True):
            if not row.done:
                row.new.append(token)
                row.done = row.is_done(row.new)
        running, size = sum(not row.done for row in self._rows), len(self._rows)
        is_enough = running <= max(self._left, (1 - _LEAVING_SHARE) * size)
        return torch.tensor([is_enough or row.done for row in self._rows], device=input_ids.device)


def can_advance(model: Any) -> bool:
    base = model.get_base_model() if hasattr(model, "get_base_model") else model
    is_stock = any(
        kind.__module__.startswith("transformers.models.") for kind in type(base).__mro__
    )
    adapter = getattr(model, "active_peft_config", None)
    # These ways of scaling positions depend on the longest row of the batch.
    rope = str(getattr(base.config, "rope_parameters", ""))
    return (
        is_stock
        and base.config.model_type in TESTED_MODELS
        and not (
            getattr(adapter, "is_prompt_learning", False) or "dynamic" in rope or "long" in rope
        )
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
        return result.sequences, {k: v for k, v in result.items() if type(v) is DynamicCache}

    texts = [row.prompt + row.new for row in rows]
    columns = zip(*(text[:-1] for text in texts), strict=False)
    start = [agreed[0] for agreed in takewhile(lambda column: len(set(column)) == 1, columns)]
    caches: dict[str, Any] = {}
    if len(rows) > 1 and len(start) >= _SHORTEST_SHARED_START:
        tokens = torch.tensor([start], device=device)
        caches = generate(tokens, torch.ones_like(tokens), 1)[1]
    if not any(all(type(layer) is DynamicLayer for layer in c.layers) for c in caches.values()):
        start, caches = [], {}
    tokens, mask = _padded(texts, len(start), pad).to(device)
    staying = [0] * len(rows)
    while len(rows) > left:
        for cache in caches.values():
            cache.reorder_cache(torch.tensor(staying, device=device))
        count, watch = limit - max(len(row.new) for row in rows), _Watch(rows, left)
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
