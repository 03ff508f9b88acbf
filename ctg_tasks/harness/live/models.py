"""A model in training, as a back end of lm-eval."""

import copy
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from lm_eval.api.instance import Instance
from transformers import PreTrainedTokenizerBase

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.hf import quantization_of
from ctg_tasks.harness.backends.recording import RecordingHFLM
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.borrowing import autocast_dtype, processes_in_step
from ctg_tasks.harness.processes import Processes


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

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = True) -> list[Any]:
        return self._processes.share(self.generate_here, requests)

    def generate_here(self, requests: list[Instance]) -> list[Any]:
        """This process's share of the responses."""
        with processes_in_step(self.model, self._wrapped):
            return list(super().generate_until(requests, disable_tqdm=True)) if requests else []

    def get_model_info(self) -> dict[str, Any]:
        """As HFLM's, which would also look the model up on the hub."""
        return {
            "model_num_parameters": self.model.num_parameters(),
            "model_dtype": str(self.model.dtype),
            "model_quantization": quantization_of(self.model),
        }


def _own_copy(given: Any) -> Any:
    """A copy of the tokenizer: HFLM sets a pad token, and encoding resets padding settings."""
    tokenizer = getattr(given, "tokenizer", given)  # a processor holds one
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise CTGError(
            f"Scoring a model needs its tokenizer, and got {type(given).__name__}. "
            "Give it to a Trainer as processing_class=tokenizer."
        )
    # These lists of the vocabulary are only read, and copying them would take most of the time.
    tables = (vars(tokenizer).get(name) for name in ("init_kwargs", "_vocab", "_merges"))
    tokenizer = copy.deepcopy(tokenizer, {id(table): table for table in tables})
    if not getattr(tokenizer, "chat_template", None) and getattr(given, "chat_template", None):
        tokenizer.chat_template = given.chat_template
    return tokenizer
