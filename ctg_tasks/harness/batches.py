"""Generation in which a row that has finished leaves its batch, so one loop holds up no others."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import DynamicCache, StoppingCriteria, StoppingCriteriaList

IsDone = Callable[[int, list[int]], bool]
"""Given a row's number in the batch and its new tokens, whether it needs no more."""

# Leaving costs a copy of the cache, so rows leave in groups.
_LEAVING_SHARE = 1 / 8


class _Watch(StoppingCriteria):
    """Notes each row's tokens when it ends, and interrupts `generate` when enough have."""

    def __init__(self, rows: list[int], start: int, is_done: IsDone, done: dict[int, list[int]]):
        self._rows, self._start, self._is_done, self._done = rows, start, is_done, done

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for row, tokens in zip(self._rows, input_ids[:, self._start :].tolist(), strict=True):
            if row not in self._done and self._is_done(row, tokens):
                self._done[row] = tokens
        ended = [row in self._done for row in self._rows]
        is_enough = sum(ended) >= _LEAVING_SHARE * len(ended)
        return torch.tensor([is_enough or each for each in ended], device=input_ids.device)


def generate_rows(
    model: Any, tokens: Any, mask: Any, max_length: int, pad: int, is_done: IsDone
) -> list[list[int]]:
    """Each row's new tokens, by the model's own greedy `generate`. `is_done` must see an EOS."""
    size, start = tokens.shape
    caches: dict[str, Any] = {}
    rows, done = list(range(size)), dict[int, list[int]]()
    while rows:
        result = model.generate(
            input_ids=tokens,
            attention_mask=mask,
            max_length=max_length,
            do_sample=False,
            use_cache=True,
            pad_token_id=pad,
            stopping_criteria=StoppingCriteriaList([_Watch(rows, start, is_done, done)]),
            return_dict_in_generate=True,
            **caches,
        )
        grown = result.sequences.shape[1] - tokens.shape[1]
        if result.sequences.shape[1] >= max_length or not grown:
            at_the_limit = dict(zip(rows, result.sequences[:, start:].tolist(), strict=True))
            done = at_the_limit | done
        staying = [at for at, row in enumerate(rows) if row not in done]
        kept = torch.tensor(staying, dtype=torch.long, device=tokens.device)
        rows, tokens = [rows[at] for at in staying], result.sequences[kept]
        mask = torch.nn.functional.pad(mask, (0, grown), value=1)[kept]
        # Its name depends on the version. Any other kind of cache is built again from the tokens.
        caches = {name: each for name, each in result.items() if type(each) is DynamicCache}
        for cache in caches.values() if rows else ():
            cache.reorder_cache(kept)
    return [done[row] for row in range(size)]
