"""How likely each token of a text is, according to pythia-70m.

The network is written out because `from_pretrained` obeys a trainer's global state: under ZeRO-3
or FSDP it gives a process only a part of the weights.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

_LAYERS, _HEADS, _ROTATED = 6, 8, 16
_NEW_LINE = 187
# The commonest tokens come first. Comparing a token with these alone halves the work.
_RIVALS = 8192
_BATCH_TOKENS = 512
_FEWEST_TEXTS_FOR_A_GPU = 16

Weights = dict[str, torch.Tensor]
Tokens = list[tuple[int, float]]
"""The offset at which each token ends, and its log-probability."""


class Pythia:
    def __init__(self, name: str, revision: str) -> None:
        tokenizer, weights = (
            hf_hub_download(name, file, revision=revision)
            for file in ("tokenizer.json", "model.safetensors")
        )
        self._tokenizer = Tokenizer.from_file(tokenizer)
        self._weights = {
            name.removeprefix("gpt_neox."): values.float()
            for name, values in load_file(weights).items()
            if name.endswith((".weight", "value.bias", "norm.bias", "dense.bias", "h.bias"))
        }

    def read(self, texts: Sequence[str]) -> Iterator[tuple[str, Tokens]]:
        """Each text with its tokens, in any order. A text alone is always read on the CPU."""
        weights, batch_tokens = self._weights, _BATCH_TOKENS
        if len(texts) >= _FEWEST_TEXTS_FOR_A_GPU and _gpu_has_room():
            # In double precision, a trainer's choice of TF32 has no effect.
            weights = {name: values.cuda().double() for name, values in weights.items()}
            batch_tokens *= 4
        by_length = defaultdict(list)
        for text in texts:
            encoded = self._tokenizer.encode(text, add_special_tokens=False)
            by_length[len(encoded)].append((text, encoded.ids, encoded.offsets))
        for length, rows in by_length.items():
            size = max(1, batch_tokens // length)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                scores = _log_probabilities(weights, [[_NEW_LINE, *ids] for _, ids, _ in batch])
                for (text, _, offsets), own in zip(batch, scores, strict=True):
                    yield text, [(end, score) for (_, end), score in zip(offsets, own, strict=True)]


def _gpu_has_room() -> bool:
    return torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > 2**31


def _log_probabilities(weights: Weights, rows: list[list[int]]) -> list[list[float]]:
    """Of each token but the first, in rows of one length."""
    embeddings, outputs = weights["embed_in.weight"], weights["embed_out.weight"]
    with torch.inference_mode(), torch.autocast(embeddings.device.type, enabled=False):
        tokens = torch.tensor(rows, device=embeddings.device)
        states, following = embeddings[tokens[:, :-1]], tokens[:, 1:]
        for layer in range(_LAYERS):
            states = states + _layer(weights, f"layers.{layer}", states)
        states = _normalised(weights, "final_layer_norm", states)
        own = (states * outputs[following]).sum(-1)
        rivals = functional.linear(states, outputs[:_RIVALS]).logsumexp(-1)
        return (own - rivals.where(following < _RIVALS, rivals.logaddexp(own))).tolist()


def _layer(weights: Weights, layer: str, states: torch.Tensor) -> torch.Tensor:
    def linear(name: str, values: torch.Tensor) -> torch.Tensor:
        name = f"{layer}.{name}"
        return functional.linear(values, weights[f"{name}.weight"], weights[f"{name}.bias"])

    normal = _normalised(weights, f"{layer}.input_layernorm", states)
    heads = linear("attention.query_key_value", normal).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
    query, key, value = heads.chunk(3, -1)
    attended = functional.scaled_dot_product_attention(
        _rotated(query), _rotated(key), value, is_causal=True
    )
    normal = _normalised(weights, f"{layer}.post_attention_layernorm", states)
    fed = linear("mlp.dense_4h_to_h", functional.gelu(linear("mlp.dense_h_to_4h", normal)))
    return linear("attention.dense", attended.transpose(1, 2).flatten(2)) + fed


def _normalised(weights: Weights, name: str, states: torch.Tensor) -> torch.Tensor:
    scale, shift = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return functional.layer_norm(states, scale.shape, scale, shift)


def _rotated(heads: torch.Tensor) -> torch.Tensor:
    """Rotary position embedding."""
    half = _ROTATED // 2
    places, pairs = (
        torch.arange(size, dtype=heads.dtype, device=heads.device)
        for size in (heads.shape[-2], half)
    )
    angles = places[:, None] * 10_000 ** (-pairs / half)
    cos, sin = angles.cos(), angles.sin()
    first, second = heads[..., :half], heads[..., half:_ROTATED]
    turned = [first * cos - second * sin, second * cos + first * sin]
    return torch.cat([*turned, heads[..., _ROTATED:]], -1)
