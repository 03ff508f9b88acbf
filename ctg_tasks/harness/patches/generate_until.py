"""Wraps `generate_until` on four of lm-eval's back-end classes, for our requests only.

All four cut a prompt short in silence. And under `hf`, `generate` fills every unset option from
the model's config, so a repetition penalty, beams or a length limit would change the scores. The
options cannot be set in the task, because lm-eval forwards them to APIs that reject them.
"""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from heapq import nlargest
from typing import Any

from lm_eval.api.instance import Instance

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.delimiters import closes_reasoning

logger = logging.getLogger(__name__)


# The back ends that cut a prompt's start off to make room for the answer, by their modules.
_CUTTING_PROMPTS = {
    "huggingface": "HFLM",
    "api_models": "TemplateAPI",
    "vllm_causallms": "VLLM",
    "sglang_causallms": "SGLangLM",
}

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


Generate = Callable[[list[Any]], list[Any]]


class OurRequest(Instance):  # type: ignore[misc]
    """A request of one of our tasks. A Hugging Face model that answers it fills in `model_args`."""

    model_args: Mapping[str, Any] = {}


def wrap_back_ends() -> None:
    """A task never sees the model. But that is loaded first, so its class has been imported."""
    for module, name in _CUTTING_PROMPTS.items():
        found = getattr(sys.modules.get(f"lm_eval.models.{module}"), name, None)
        if found and not hasattr(found.generate_until, "is_ours"):
            found.generate_until = _wrapped(found.generate_until, is_hf=name == "HFLM")


def _wrapped(stock: Any, is_hf: bool) -> Any:
    @wraps(stock)
    def generate_until(self: Any, requests: list[Any], *args: Any, **kwargs: Any) -> Any:
        def generate(part: list[Any]) -> Any:
            return stock(self, part, *args, **kwargs)

        ours = [r for r in requests if isinstance(r, OurRequest) and isinstance(r.args[0], str)]
        if not ours or getattr(self, "generates_greedily", False):
            return generate(requests)
        if is_hf:
            _warn_of_lost_delimiters(self)
            return greedily(self, requests, generate, generate)
        if getattr(self, "tokenized_requests", True):
            check_room(self, ours)
        return generate(requests)

    generate_until.is_ours = True  # type: ignore[attr-defined]
    return generate_until


def greedily(lm: Any, requests: list[Any], for_ours: Generate, for_others: Generate) -> list[str]:
    """Our requests with the model's own generation settings set aside, then any others."""
    ours = [request for request in requests if isinstance(request, OurRequest)]
    others = [request for request in requests if not isinstance(request, OurRequest)]
    model_args = {"tokenizer": lm.tokenizer.name_or_path, "think_end_token": lm.think_end_token}
    for request in ours:
        request.model_args = model_args
    check_room(lm, ours)
    with _neutral_config(lm.model):
        own = iter(for_ours(ours) if ours else ())
    other = iter(for_others(others) if others else ())
    return [next(own if isinstance(request, OurRequest) else other) for request in requests]


def special_tokens(tokenizer: Any) -> dict[int, str]:
    """The tokens that lm-eval's decoding skips, by their ids."""
    try:
        added = tokenizer.added_tokens_decoder
    except NotImplementedError:  # Mistral's own tokenizers
        numbers = tokenizer.all_special_ids
        return dict(zip(numbers, tokenizer.convert_ids_to_tokens(numbers), strict=True))
    return {number: token.content for number, token in added.items() if token.special}


def check_room(model: Any, requests: list[Any]) -> None:
    """lm-eval would silently cut a prompt's start off. The longest few stand for them all."""
    by_task: dict[str, list[Any]] = {}
    for request in requests:
        by_task.setdefault(request.task_name, []).append(request.args)
    is_server = hasattr(model, "base_url")
    other = (
        "Give the server's own as max_length=N in --model_args, or lower" if is_server else "Lower"
    )
    for task, arguments in by_task.items():
        for prompt, settings in nlargest(20, arguments, key=lambda pair: len(pair[0])):
            shares_context = getattr(model, "backend", "causal") == "causal"
            new = settings.get("max_gen_toks", 0) if shares_context else 0
            if (size := len(model.tok_encode(prompt))) + new > model.max_length:
                raise CTGError(
                    f"{task}: a prompt of {size} tokens and {new} new ones do not fit the model's "
                    f"context of {model.max_length}. {other} --num_fewshot, max_gen_toks or "
                    "ctg_reasoning_tokens."
                )


def _warn_of_lost_delimiters(model: Any) -> None:
    for number, token in special_tokens(model.tokenizer).items():
        if closes_reasoning(token) and not isinstance(model.think_end_token, int):
            logger.warning(
                "The tokenizer of %s ends reasoning with the special token %s, which --model hf "
                "drops, so reasoning cannot be told from the answer. Use --model ctg-hf, or add "
                "think_end_token=%d to --model_args.",
                *(model.tokenizer.name_or_path, token, number),
            )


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
