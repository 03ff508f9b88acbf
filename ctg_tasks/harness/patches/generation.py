"""Keeps lm-eval's own back ends from changing what our tasks ask. Other tasks are left alone.

Several cut a prompt short in silence. And `generate` fills every unset option from the model's
config, so a repetition penalty, beams or a length limit would change the scores. The options
cannot be set in the task, because lm-eval forwards them to APIs that reject them.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, wraps
from heapq import nlargest
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.delimiters import closes_reasoning

logger = logging.getLogger(__name__)

# What the model that answered each of our tasks showed of itself, by the names of its arguments.
_our_tasks: dict[str, dict[str, Any]] = {}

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


def watch_back_ends(task_name: str) -> None:
    """lm-eval loads the model before the tasks, so only its back end's module is imported."""
    _our_tasks[task_name] = {}
    for module, name in _CUTTING_PROMPTS.items():
        found = getattr(sys.modules.get(f"lm_eval.models.{module}"), name, None)
        if found and not hasattr(found.generate_until, "is_ours"):
            wrapped: Any = (_greedily if name == "HFLM" else _with_room)(found.generate_until)
            found.generate_until, wrapped.is_ours = wrapped, True


def model_arguments(task_name: str) -> dict[str, Any]:
    """Those that decide how a response is read, if a Hugging Face model has answered the task."""
    return _our_tasks.get(task_name, {})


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
        for prompt, settings in nlargest(20, arguments, key=lambda each: len(each[0])):
            shares_context = getattr(model, "backend", "causal") == "causal"
            new = settings.get("max_gen_toks", 0) if shares_context else 0
            if (size := len(model.tok_encode(prompt))) + new > model.max_length:
                raise CTGError(
                    f"{task}: a prompt of {size} tokens and {new} new ones do not fit the model's "
                    f"context of {model.max_length}. {other} --num_fewshot, max_gen_toks or "
                    "ctg_reasoning_tokens."
                )


def _with_room(stock: Any) -> Any:
    @wraps(stock)
    def generate_until(self: Any, requests: list[Any], *args: Any, **kwargs: Any) -> Any:
        if getattr(self, "tokenized_requests", True):
            texts = [each for each in requests if isinstance(each.args[0], str)]
            check_room(self, [each for each in texts if each.task_name in _our_tasks])
        return stock(self, requests, *args, **kwargs)

    return generate_until


def _warn_of_lost_delimiters(model: Any) -> None:
    for number, token in special_tokens(model.tokenizer).items():
        if closes_reasoning(token) and not isinstance(model.think_end_token, int):
            logger.warning(
                "The tokenizer of %s ends reasoning with the special token %s, which --model hf "
                "drops, so reasoning cannot be told from the answer. Use --model ctg-hf, or add "
                "think_end_token=%d to --model_args.",
                *(model.tokenizer.name_or_path, token, number),
            )


def _greedily(stock: Any) -> Any:
    @wraps(stock)
    def generate_until(self: Any, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        ours = [request for request in requests if request.task_name in _our_tasks]
        if not ours:
            return list(stock(self, requests, disable_tqdm))
        others = [request for request in requests if request.task_name not in _our_tasks]
        for name in {request.task_name for request in ours}:
            tokenizer = self.tokenizer.name_or_path
            _our_tasks[name] = {"tokenizer": tokenizer, "think_end_token": self.think_end_token}

        check_room(self, ours)
        with _neutral_config(self.model):
            if hasattr(self, "record"):
                quietly = partial(stock, self, disable_tqdm=True)
                our_answers = iter(self.record(quietly, ours, disable_tqdm))
            else:
                _warn_of_lost_delimiters(self)
                our_answers = iter(stock(self, ours, disable_tqdm))
        other_answers = iter(stock(self, others, disable_tqdm) if others else [])
        return [
            next(our_answers if request.task_name in _our_tasks else other_answers)
            for request in requests
        ]

    return generate_until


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
