"""Drawing a request's tokens from its own seed, so that no answer depends on its batch."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
import transformers

from ctg_tasks.tasks.decoding import CUT_OFFS

_WARPERS: dict[str, Callable[[Any], Any]] = {
    "temperature": lambda value: transformers.TemperatureLogitsWarper(float(value)),
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "typical_p": transformers.TypicalLogitsWarper,
    "epsilon_cutoff": transformers.EpsilonLogitsWarper,
    "eta_cutoff": transformers.EtaLogitsWarper,
}
SAMPLING_SETTINGS = {"do_sample", "seed", "temperature", *CUT_OFFS}


class Sampler:
    """Only the given cut-offs apply. `generate` would add a `top_k` of 50, which no server does."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        # Engines turn a cut-off off with 0 or -1, and one that keeps a share of the mass with 1.
        warpers = [
            make(value)
            for name, make in _WARPERS.items()
            if (value := settings.get(name) or 0) > 0 and (value != 1 or name in ("top_k", "min_p"))
        ]
        self._warp = transformers.LogitsProcessorList(warpers)
        self._seed = settings["seed"]
        self._generator: torch.Generator | None = None

    def draw(self, logits: Any) -> Any:
        """The next token, as a tensor of one, from one position's logits."""
        if self._generator is None:
            self._generator = torch.Generator(logits.device).manual_seed(self._seed)
        chances = self._warp(None, logits[None].float()).softmax(-1)[0]  # type: ignore[arg-type]
        return torch.multinomial(chances, 1, generator=self._generator)


class DrawEachRow(transformers.LogitsProcessor):
    """Leaves each row only the token that its sampler draws, which a greedy `generate` takes."""

    def __init__(self, samplers: list[Sampler]) -> None:
        self._samplers = samplers

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        drawn = [sampler.draw(row) for sampler, row in zip(self._samplers, scores, strict=True)]
        return torch.full_like(scores, -torch.inf).scatter(1, torch.stack(drawn), 0)
