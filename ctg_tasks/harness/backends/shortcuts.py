"""Two ways to the same greedy tokens with less work on the attention cache."""

from collections.abc import Callable
from itertools import cycle, islice
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer

_SPARE_TOKENS = 64
_REPEAT = 16  # so many tokens, said again, suggest a loop
_FIRST_DRAFT, _LONGEST_DRAFT = 32, 256


class GrowingLayer(DynamicLayer):
    """Keeps spare room. The stock layer is copied whole for every new token."""

    _room: list[Any] | None = None

    def update(self, key_states: Any, value_states: Any, *args: Any, **kwargs: Any) -> Any:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if self._room is None or end > self._room[0].shape[2]:
            whole = super().update(key_states, value_states, *args, **kwargs)
            self._room = [torch.nn.functional.pad(part, (0, 0, 0, _SPARE_TOKENS)) for part in whole]
        else:
            for room, new in zip(self._room, (key_states, value_states), strict=True):
                room[:, :, start:end] = new
        self.keys, self.values = (room[:, :, :end] for room in self._room)
        return self.keys, self.values

    def reorder_cache(self, beam_idx: Any) -> None:
        super().reorder_cache(beam_idx)
        self._room = None


def is_plain(cache: Any) -> bool:
    """It holds every token, as a sliding window does not."""
    return all(type(layer) in (DynamicLayer, GrowingLayer) for layer in cache.layers)


def one_row(cache: Any, row: int, columns: Any) -> DynamicCache:
    own = DynamicCache()
    for number, layer in enumerate(cache.layers):
        keys, values = (
            part[row, None, :, columns.to(part.device)] for part in (layer.keys, layer.values)
        )
        own.update(keys, values, number)
    return own


def loop_in(tokens: list[int]) -> list[int]:
    """What would come next if their end went on as it did last time. Empty if the end is new."""
    text = "".join(map(chr, tokens))
    before = text.rfind(text[-_REPEAT:], 0, len(text) - 1)
    return tokens[before + _REPEAT :] if before >= 0 else []


def along_loop(
    predict: Callable[[list[int]], list[int]],
    tokens: list[int],
    is_done: Callable[[list[int]], bool],
    limit: int,
) -> tuple[list[int], bool]:
    """The tokens for as long as the model keeps to their loop, and whether they are then done.

    `predict` reads further tokens in one pass, and gives the model's choice after each.
    """
    guesses, tokens, size = cycle(loop_in(tokens)), list(tokens), _FIRST_DRAFT
    while True:
        draft = list(islice(guesses, min(size, limit - len(tokens))))
        for guess, chosen in zip(draft, predict([tokens[-1], *draft[:-1]]), strict=True):
            tokens.append(chosen)
            if (done := is_done(tokens)) or chosen != guess:
                return tokens, done
        size = min(2 * size, _LONGEST_DRAFT)
