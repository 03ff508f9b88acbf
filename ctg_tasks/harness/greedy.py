"""Keeps a model's own generation config out of our tasks' decoding.

`generate` fills every unset option from that config, so a repetition penalty, beams or a length
limit would change the scores. The options cannot be set in the task, because lm-eval forwards
them to APIs that reject them. So `HFLM` is wrapped, and for our requests only.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, wraps
from heapq import nlargest
from typing import Any

from ctg_tasks.errors import CTGError
from ctg_tasks.extraction.delimiters import closes_reasoning

logger = logging.getLogger(__name__)

# What the model that answered each of our tasks showed of itself, by the names of its arguments.
_our_tasks: dict[str, dict[str, Any]] = {}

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
    _our_tasks[task_name] = {}
    # lm-eval loads the model before the tasks. Other back ends should not pay for importing torch.
    module = sys.modules.get("lm_eval.models.huggingface")
    if module is not None:
        wrap(module.HFLM)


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


def _check_room(model: Any, requests: list[Any]) -> None:
    """lm-eval would silently cut a prompt's start off. The longest few stand for them all."""
    by_task: dict[str, list[Any]] = {}
    for request in requests:
        by_task.setdefault(request.task_name, []).append(request.args)
    for task, arguments in by_task.items():
        for prompt, settings in nlargest(20, arguments, key=lambda each: len(each[0])):
            new = settings.get("max_gen_toks", 0) if model.backend == "causal" else 0
            if (size := len(model.tok_encode(prompt))) + new > model.max_length:
                raise CTGError(
                    f"{task}: a prompt of {size} tokens and {new} new ones do not fit the model's "
                    f"context of {model.max_length}. Lower --num_fewshot or max_gen_toks."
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


def wrap(model_class: Any) -> None:
    stock = model_class.generate_until
    if getattr(stock, "ctg_greedy", False):
        return

    @wraps(stock)
    def generate_until(self: Any, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        ours = [request for request in requests if request.task_name in _our_tasks]
        if not ours:
            return list(stock(self, requests, disable_tqdm))
        others = [request for request in requests if request.task_name not in _our_tasks]
        for name in {request.task_name for request in ours}:
            tokenizer = self.tokenizer.name_or_path
            _our_tasks[name] = {"tokenizer": tokenizer, "think_end_token": self.think_end_token}

        _check_room(self, ours)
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
