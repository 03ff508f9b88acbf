"""An attention cache in which each row has a slot, and one pass reads any number of its tokens.

The rows' tokens go through the model end to end, with no padding. Only attention must keep them
apart, and transformers hands that to us through its `AttentionInterface`.
"""

from itertools import accumulate, takewhile
from operator import eq
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, DynamicCache

from ctg_tasks.harness.patches.decoding import attending_by

_NAME = "ctg_slots"
_SPARE_COLUMNS = 64


class Slots:
    """`held` has the tokens that each slot has read. Its end may be cut off."""

    def __init__(self, model: Any, count: int, device: Any) -> None:
        self._model, self._device = model, device
        self.held: list[list[int]] = [[] for _ in range(count)]
        self._layers: dict[int, Any] = {}  # slot, key or value, head, column, feature
        layers = DynamicCache(config=model.config).layers
        self._windows = [getattr(layer, "sliding_window", None) for layer in layers]

    def gets_every_layer(self) -> bool:
        """A library that replaces a model's attention would let the rows see each other."""
        self.read([[0]], [1])
        return len(self._layers) == len(self._windows)

    def begin(self, slot: int, prompt: list[int]) -> None:
        """Gives it as much of a prompt as any slot has read, but for the last token."""
        shared = [sum(takewhile(bool, map(eq, prompt[:-1], tokens))) for tokens in self.held]
        self.copy(shared.index(max(shared)), slot, max(shared))

    def copy(self, source: int, slot: int, count: int) -> None:
        self.held[slot] = self.held[source][:count]
        for layer in self._layers.values():
            layer[slot, :, :, :count] = layer[source, :, :, :count]
            layer[slot, :, :, count:] = 0  # an overflow in the last row would get through a mask

    @torch.no_grad()
    def read(self, parts: list[list[int]], wanted: list[int]) -> list[list[int]]:
        """Each of the first slots reads its part. Returns the model's choice after each of its
        last tokens, as many as are `wanted`."""
        spans = []
        for held, part in zip(self.held, parts, strict=False):
            spans.append(range(len(held), len(held) + len(part)))
            held += part
        ends = accumulate(map(len, parts))
        kept = [at for end, n in zip(ends, wanted, strict=True) for at in range(end - n, end)]
        layout = _Pass(spans, self._layers, self._windows, len(self.held), self._device)
        with attending_by(_NAME, self._model.config):
            logits = self._model(
                input_ids=torch.tensor([[t for part in parts for t in part]], device=self._device),
                position_ids=layout.columns[None],
                logits_to_keep=torch.tensor(kept),
                use_cache=False,
                ctg_pass=layout,
            ).logits
        return [choices.tolist() for choices in logits[0].argmax(-1).cpu().split(wanted)]


class _Pass:
    """`spans` has the columns that each slot is given."""

    def __init__(
        self, spans: list[range], layers: dict[int, Any], windows: list[Any], size: int, device: Any
    ) -> None:
        self._layers, self._windows, self._size = layers, windows, size
        places = [(slot, column) for slot, span in enumerate(spans) for column in span]
        self._slots, self.columns = torch.tensor(places, device=device).T
        self._width = max(span.stop for span in spans)
        starts = [0, *accumulate(map(len, spans))]
        # One call serves the slots that have one token. Each other takes a call, and overwrites it.
        width = max((span.stop for span in spans if len(span) == 1), default=1)
        self._groups = [(slice(len(spans)), [[start] for start in starts[:-1]], width)] + [
            (slice(n, n + 1), [list(range(starts[n], starts[n + 1]))], span.stop)
            for n, span in enumerate(spans)
            if len(span) > 1
        ]
        self._masks: dict[object, list[tuple[Any, Any, Any]]] = {}

    def attend(self, number: int, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        layer = self._with_room(number, value)
        slots, columns = self._slots.to(layer.device), self.columns.to(layer.device)
        layer[slots, :, :, columns] = torch.cat([key.to(value.dtype), value]).permute(2, 0, 1, 3)
        # The heads that share a key stand as further queries of it, which saves copying it.
        queries = query[0].unflatten(0, (key.shape[1], -1))
        result = torch.empty_like(queries, dtype=value.dtype)
        if (kind := (self._windows[number], queries.shape[1], layer.device)) not in self._masks:
            self._masks[kind] = self._masks_for(*kind)
        for rows, at, mask in self._masks[kind]:
            own = queries[:, :, at].permute(2, 0, 1, 3, 4)
            keys, values = layer[rows, :, :, : mask.shape[-1]].unbind(1)
            seen = scaled_dot_product_attention(own.flatten(2, 3), keys, values, mask, scale=scale)
            result[:, :, at] = seen.reshape(own.shape).permute(1, 2, 0, 3, 4).to(value.dtype)
        return result.flatten(0, 1).transpose(0, 1)[None].contiguous()

    def _with_room(self, number: int, value: Any) -> Any:
        if number not in self._layers:
            self._layers[number] = value.new_zeros(self._size, 2, value.shape[1], 0, value.shape[3])
        if (lacking := self._width - self._layers[number].shape[3]) > 0:
            self._layers[number] = pad(self._layers[number], (0, 0, 0, lacking + _SPARE_COLUMNS))
        return self._layers[number]

    def _masks_for(self, window: int | None, heads: int, device: Any) -> list[tuple[Any, Any, Any]]:
        masks = []
        for rows, tokens, width in self._groups:
            at = torch.tensor(tokens, device=device)
            back = self.columns.to(device)[at][..., None] - torch.arange(width, device=device)
            visible = (back >= 0) & (back < (window or width))
            masks.append((rows, at, visible[:, None].repeat(1, 1, heads, 1)))
        return masks


def _attend(module: Any, query: Any, key: Any, value: Any, *_: Any, **options: Any) -> Any:
    scale = options.get("scaling")
    return options["ctg_pass"].attend(module.layer_idx, query, key, value, scale), None


AttentionInterface.register(_NAME, _attend)
