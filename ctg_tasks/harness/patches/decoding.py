"""What would change an answer behind a task's back, in lm-eval's back ends and in transformers.

A prompt that does not fit is cut short in silence. `generate` fills every unset option from the
model's config, such as a repetition penalty or beams; a task cannot set them, since lm-eval would
forward them to APIs that reject them. And some chat templates print today's date.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from heapq import nlargest
from types import SimpleNamespace
from typing import Any

from ctg_tasks.core.errors import CTGError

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


def room_after(lm: Any, prompt: object) -> int | None:
    """How many new tokens fit in the context with a prompt, where the back end knows."""
    knows = hasattr(lm, "tok_encode") and hasattr(lm, "max_length")
    if not (knows and isinstance(prompt, str) and getattr(lm, "tokenized_requests", True)):
        return None
    room = int(lm.max_length) - len(lm.tok_encode(prompt))
    shares_context = getattr(lm, "backend", "causal") == "causal"
    return room if shares_context or room < 0 else None


def check_room(lm: Any, requests: list[Any]) -> None:
    """For the requests of one task. The longest few stand for them all."""
    is_server = hasattr(lm, "base_url")
    other = (
        "Give the server's own as max_length=N in --model_args, or lower" if is_server else "Lower"
    )
    for request in nlargest(20, requests, key=lambda request: len(request.args[0])):
        prompt, new = request.args[0], request.args[1].get("max_gen_toks", 0)
        if (room := room_after(lm, prompt)) is not None and room < new:
            raise CTGError(
                f"{request.task_name}: a prompt of {lm.max_length - room} tokens and {new} new "
                f"ones do not fit the model's context of {lm.max_length}. {other} --num_fewshot, "
                "max_gen_toks or ctg_reasoning_tokens."
            )


@contextmanager
def pinned_date() -> Iterator[list[datetime]]:
    """The list gains `TEMPLATE_DATE` whenever a chat template asks for the date."""
    from transformers.utils import chat_template_utils

    module, told = vars(chat_template_utils), list[datetime]()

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
def attending_by(name: str, config: Any) -> Iterator[None]:
    """`set_attn_implementation` would check the model's source and its kernels on every call."""
    own, config._attn_implementation = config._attn_implementation, name
    try:
        yield
    finally:
        config._attn_implementation = own
