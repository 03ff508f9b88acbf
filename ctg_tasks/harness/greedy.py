"""Keeps a model's own generation config out of our tasks' decoding.

`generate` fills every unset option from that config, so a repetition penalty, beams or a length
limit would change the scores. The options cannot be set in the task, because lm-eval forwards
them to APIs that reject them. So `HFLM` is wrapped, and for our requests only.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

_our_tasks: set[str] = set()

# What a model needs in order to start, stop and run at all.
_KEPT = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
    "cache_implementation",
    "cache_config",
)


def decode_greedily(task_name: str) -> None:
    _our_tasks.add(task_name)
    # lm-eval loads the model before the tasks. Other back ends should not pay for importing torch.
    module = sys.modules.get("lm_eval.models.huggingface")
    if module is not None:
        wrap(module.HFLM)


def wrap(model_class: Any) -> None:
    stock = model_class.generate_until
    if getattr(stock, "ctg_greedy", False):
        return

    @wraps(stock)
    def generate_until(self: Any, requests: list[Any], *args: Any, **kwargs: Any) -> list[str]:
        ours = [request for request in requests if request.task_name in _our_tasks]
        if not ours:
            return list(stock(self, requests, *args, **kwargs))
        others = [request for request in requests if request.task_name not in _our_tasks]
        with _neutral_config(self.model):
            our_answers = iter(stock(self, ours, *args, **kwargs))
        other_answers = iter(stock(self, others, *args, **kwargs) if others else [])
        return [
            next(our_answers if request.task_name in _our_tasks else other_answers)
            for request in requests
        ]

    generate_until.ctg_greedy = True  # type: ignore[attr-defined]
    model_class.generate_until = generate_until


@contextmanager
def _neutral_config(model: Any) -> Iterator[None]:
    config = getattr(model, "generation_config", None)
    if config is None:
        yield
        return
    # In place, because an adapter and its base model share the object.
    own = dict(vars(config))
    neutral = type(config)(**{name: own[name] for name in _KEPT if name in own})
    vars(config).update(vars(neutral))
    try:
        yield
    finally:
        vars(config).clear()
        vars(config).update(own)
