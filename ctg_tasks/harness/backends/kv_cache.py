"""A KV cache with a slot for each row, in which one forward pass takes any number of its tokens.

The rows' tokens go through the model packed into one sequence, with no padding. Only attention
must keep the rows apart, and transformers hands that to us through its `AttentionInterface`.
"""

from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface, DynamicCache

from ctg_tasks.harness.patches.decoding import attention_implementation

_ATTENTION_NAME = "ctg_slots"
_SPARE_POSITIONS = 64

# For each layer, a tensor with the axes: slot, key or value, head, position, feature.
Layers = dict[int, Any]


class SlotCache:
    def __init__(self, model: Any, slots: int, device: Any) -> None:
        self._model, self._device = model, device
        self._tokens: list[list[int]] = [[] for _ in range(slots)]  # what each slot has cached
        self._layers: Layers = {}
        layers = DynamicCache(config=model.config).layers
        self._sliding_windows = [getattr(layer, "sliding_window", None) for layer in layers]

    def serves_every_layer(self) -> bool:
        """False if a library has replaced a layer's attention, so rows would see each other."""
        self.forward([[0]], [1])
        return len(self._layers) == len(self._sliding_windows)

    def copy_longest_prefix(self, slot: int, prompt: list[int]) -> int:
        """Fills a slot with as much of a prompt as any slot has, and returns how many tokens.

        The last token is left out, since only a forward pass over it gives the next.
        """
        shared = [_common_prefix_length(prompt[:-1], tokens) for tokens in self._tokens]
        self.copy(shared.index(max(shared)), slot, max(shared))
        return max(shared)

    def copy(self, source: int, slot: int, count: int | None = None) -> None:
        self._tokens[slot] = self._tokens[source][:count]
        count = len(self._tokens[slot])
        for layer in self._layers.values():
            layer[slot, :, :, :count] = layer[source, :, :, :count]
            layer[slot, :, :, count:] = 0  # an earlier row's overflow would get through a mask

    def truncate(self, slot: int, count: int) -> None:
        del self._tokens[slot][count:]

    @torch.no_grad()
    def forward(self, inputs: list[list[int]], counts: list[int]) -> list[Any]:
        """Runs one forward pass over each active slot's new tokens, and caches them.

        Returns, for each slot, the logits after each of its last `counts[slot]` tokens.
        """
        positions = []
        for cached, new in zip(self._tokens, inputs, strict=False):
            positions.append(range(len(cached), len(cached) + len(new)))
            cached.extend(new)
        packed = [token for new in inputs for token in new]
        ends = accumulate(map(len, inputs))
        wanted = [at for end, n in zip(ends, counts, strict=True) for at in range(end - n, end)]
        attention = _PackedAttention(
            positions, self._layers, self._sliding_windows, len(self._tokens), self._device
        )
        with attention_implementation(self._model.config, _ATTENTION_NAME):
            logits = self._model(
                input_ids=torch.tensor([packed], device=self._device),
                position_ids=attention.positions[None],
                logits_to_keep=wanted,
                use_cache=False,
                ctg_attention=attention,
            ).logits
        return list(logits[0].split(counts))


def _common_prefix_length(one: list[int], other: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


class _Group(NamedTuple):
    """Slots that share a call of attention. `tokens` index the packed sequence, slot by slot."""

    slots: slice
    tokens: list[list[int]]
    width: int


class _PackedAttention:
    """The attention of one forward pass. `positions` has those of each slot's new tokens."""

    def __init__(
        self, positions: list[range], layers: Layers, windows: list[Any], slots: int, device: Any
    ) -> None:
        self._layers, self._sliding_windows, self._slot_count = layers, windows, slots
        pairs = [(slot, position) for slot, span in enumerate(positions) for position in span]
        self._slots, self.positions = torch.tensor(pairs, device=device).T
        self._width = max(span.stop for span in positions)
        starts = [0, *accumulate(map(len, positions))]
        # One call serves the first token of every slot, which is all that a decoding slot has.
        # A slot with a prefill or a draft then gets a call of its own, which overwrites that.
        width = max((span.stop for span in positions if len(span) == 1), default=1)
        self._groups = [_Group(slice(len(positions)), [[start] for start in starts[:-1]], width)]
        for slot, span in enumerate(positions):
            if len(span) > 1:
                tokens = list(range(starts[slot], starts[slot + 1]))
                self._groups.append(_Group(slice(slot, slot + 1), [tokens], span.stop))
        self._masks: dict[object, list[tuple[Any, Any, Any]]] = {}

    def attend(self, index: int, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        """Caches one layer's new keys and values, and has each token attend to its own slot."""
        layer = self._grown_layer(index, value)
        slots, positions = self._slots.to(layer.device), self.positions.to(layer.device)
        layer[slots, :, :, positions] = torch.cat([key.to(value.dtype), value]).permute(2, 0, 1, 3)
        # The heads that share a key stand as further queries of it, which saves copying the key.
        queries = query[0].unflatten(0, (key.shape[1], -1))
        result = torch.empty_like(queries, dtype=value.dtype)
        shape = self._sliding_windows[index], queries.shape[1], layer.device
        if shape not in self._masks:
            self._masks[shape] = self._masks_for(*shape)
        for slots, tokens, mask in self._masks[shape]:
            own = queries[:, :, tokens].permute(2, 0, 1, 3, 4)
            keys, values = layer[slots, :, :, : mask.shape[-1]].unbind(1)
            out = scaled_dot_product_attention(own.flatten(2, 3), keys, values, mask, scale=scale)
            result[:, :, tokens] = out.reshape(own.shape).permute(1, 2, 0, 3, 4).to(value.dtype)
        return result.flatten(0, 1).transpose(0, 1)[None].contiguous()

    def _grown_layer(self, index: int, value: Any) -> Any:
        """A layer's cache, made or widened so that it holds every position of this pass."""
        if index not in self._layers:
            _, heads, _, features = value.shape
            self._layers[index] = value.new_zeros(self._slot_count, 2, heads, 0, features)
        if (lacking := self._width - self._layers[index].shape[3]) > 0:
            self._layers[index] = pad(self._layers[index], (0, 0, 0, lacking + _SPARE_POSITIONS))
        return self._layers[index]

    def _masks_for(self, window: int | None, heads: int, device: Any) -> list[tuple[Any, Any, Any]]:
        """Each group's slots, its tokens, and its causal mask within any sliding window."""
        masks = []
        for group in self._groups:
            tokens = torch.tensor(group.tokens, device=device)
            keys = torch.arange(group.width, device=device)
            distance = self.positions.to(device)[tokens][..., None] - keys
            visible = (distance >= 0) & (distance < (window or group.width))
            masks.append((group.slots, tokens, visible[:, None].repeat(1, 1, heads, 1)))
        return masks


def _attend(module: Any, query: Any, key: Any, value: Any, *_: Any, **options: Any) -> Any:
    scale = options.get("scaling")
    return options["ctg_attention"].attend(module.layer_idx, query, key, value, scale), None


AttentionInterface.register(_ATTENTION_NAME, _attend)
