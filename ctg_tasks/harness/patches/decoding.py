"""What would change an answer behind a task's back, in lm-eval's back ends and in transformers.

`generate` fills every unset option from the model's config, such as a repetition penalty or beams.
A task cannot set them, since lm-eval would forward them to APIs that reject them. And some chat
templates print today's date.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from types import SimpleNamespace
from typing import Any

TEMPLATE_DATE = datetime(2026, 1, 1)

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


@contextmanager
def pinned_date() -> Iterator[list[datetime]]:
    """Meanwhile, chat templates get `TEMPLATE_DATE`. The list gains it whenever one asks."""
    from transformers.utils import chat_template_utils

    module = vars(chat_template_utils)
    told = list[datetime]()

    def now() -> datetime:
        told.append(TEMPLATE_DATE)
        return TEMPLATE_DATE

    module["datetime"] = SimpleNamespace(now=now)
    try:
        yield told
    finally:
        module["datetime"] = datetime


@contextmanager
def neutral_config(model: Any) -> Iterator[None]:
    """Meanwhile, the model's generation config has none of its own penalties or sampling."""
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


@contextmanager
def attention_implementation(config: Any, name: str) -> Iterator[None]:
    """Sets it for a while. `set_attn_implementation` would check the model anew on every call."""
    own, config._attn_implementation = config._attn_implementation, name
    try:
        yield
    finally:
        config._attn_implementation = own
