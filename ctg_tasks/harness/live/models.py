"""A model in training, or a team's own engine, as an lm-eval back end."""

import copy
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from lm_eval.api.instance import Instance
from lm_eval.api.model import LM
from lm_eval.models.utils import postprocess_generated_text
from transformers import PreTrainedTokenizerBase

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.hf import quantization_of
from ctg_tasks.harness.backends.recording import RecordingHFLM
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.borrowing import autocast_dtype, in_step
from ctg_tasks.tasks.item import EARLY_STOP


@contextmanager
def logging_at_least(name: str, level: int) -> Iterator[None]:
    logger = logging.getLogger(name)
    own = logger.level
    logger.setLevel(max(level, logger.getEffectiveLevel()))
    try:
        yield
    finally:
        logger.setLevel(own)


class LiveLM(RecordingHFLM):
    keeps_processes_in_step = True

    def __init__(
        self, model: Any, wrapped: Any, tokenizer: Any, options: Options, processes: Processes
    ) -> None:
        # HFLM would call tie_weights() on a real model, which can overwrite its output layer.
        stand_in = SimpleNamespace(device=model.device, config=model.config)
        with logging_at_least("lm_eval.models.huggingface", logging.ERROR):
            super().__init__(
                stand_in,
                tokenizer=_own_copy(tokenizer),
                batch_size=options.batch_size,
                chat_template_args=dict(options.chat_template_args),
                mixed_precision_dtype=autocast_dtype(model),
            )
        self._wrapped = wrapped
        self._model = model
        self._processes = processes

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = True) -> list[str]:
        return self._processes.share(self.generate_here, requests)

    def generate_here(self, requests: list[Instance]) -> list[str]:
        with in_step(self.model, self._wrapped):
            return list(super().generate_until(requests, disable_tqdm=True)) if requests else []

    def get_model_info(self) -> dict[str, Any]:
        """As HFLM's, which would also look the model up on the hub."""
        return {
            "model_num_parameters": self.model.num_parameters(),
            "model_dtype": str(self.model.dtype),
            "model_quantization": quantization_of(self.model),
        }


def _own_copy(given: Any) -> Any:
    """HFLM sets a pad token, and encoding resets a fast tokenizer's padding and truncation."""
    tokenizer = getattr(given, "tokenizer", given)  # a processor holds one
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise CTGError(
            f"Scoring a model needs its tokenizer, and got {type(given).__name__}. "
            "Give it to a Trainer as processing_class=tokenizer."
        )
    # These lists of the vocabulary are only read, and copying them would take most of the time.
    tables = (vars(tokenizer).get(name) for name in ("init_kwargs", "_vocab", "_merges"))
    tokenizer = copy.deepcopy(tokenizer, {id(table): table for table in tables})
    tokenizer.chat_template = tokenizer.chat_template or getattr(given, "chat_template", None)
    return tokenizer


class FunctionLM(LM):  # type: ignore[misc]
    tokenizer_name = ""

    def __init__(self, generate: Callable[..., Any], tokenizer: Any, options: Options) -> None:
        super().__init__()
        self._generate, self.tokenizer, self._options = generate, tokenizer, options

    def apply_chat_template(self, chat_history: Any, add_generation_prompt: bool = True) -> Any:
        extra = {"add_generation_prompt": add_generation_prompt, **self._options.chat_template_args}
        return self.tokenizer.apply_chat_template(chat_history, tokenize=False, **extra)

    def chat_template(self, chat_template: bool = False) -> str:
        return str(self.tokenizer.get_chat_template())

    def generate_until(self, requests: list[Any]) -> list[str]:
        alike: dict[str, list[Any]] = {}
        for request in requests:
            alike.setdefault(repr(request.args[1]), []).append(request)
        answers: dict[int, str] = {}
        for group in alike.values():
            size = self._options.batch_size or len(group)
            for batch in (group[start : start + size] for start in range(0, len(group), size)):
                answers |= zip(map(id, batch), self._answer(batch), strict=True)
        return [answers[id(request)] for request in requests]

    def _answer(self, batch: list[Any]) -> list[str]:
        options = dict(batch[0].args[1])
        options.pop("do_sample", None)
        until = options.pop("until", None) or []
        stop = [
            text for text in ([until] if isinstance(until, str) else until) if text != EARLY_STOP
        ]
        options |= {"max_new_tokens": options.pop("max_gen_toks"), "stop": list(stop)}
        texts = self._generate([request.args[0] for request in batch], **options)
        is_list = isinstance(texts, list | tuple) and len(texts) == len(batch)
        if not is_list or not all(isinstance(text, str) for text in texts):
            raise CTGError(
                f"generate must return a list of {len(batch)} strings, one for each prompt, "
                f"and returned {texts!r:.120}"
            )
        return [postprocess_generated_text(text, stop, None) for text in texts]

    def loglikelihood(self, requests: list[Any]) -> Any:
        raise NotImplementedError("Our tasks only generate.")

    loglikelihood_rolling = loglikelihood
