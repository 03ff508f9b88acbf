"""lm-eval's Hugging Face back end, for a model that is still being trained."""

import copy
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from lm_eval.api.instance import Instance
from transformers import PreTrainedTokenizerBase

from ctg_tasks.errors import CTGError
from ctg_tasks.harness.greedy import decode_greedily
from ctg_tasks.harness.hf_backend import quantization_of
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.live.quiet import logging_only_errors
from ctg_tasks.harness.recording import RecordingHFLM


class LiveLM(RecordingHFLM):
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        batch_size: int,
        chat_template_args: Mapping[str, Any],
        processes: Processes,
    ) -> None:
        # HFLM would call tie_weights() on a real model, which can overwrite its output layer.
        stand_in = SimpleNamespace(device=model.device, config=model.config)
        with logging_only_errors("lm_eval.models.huggingface"):
            super().__init__(
                stand_in,
                tokenizer=_own_copy(tokenizer),
                batch_size=batch_size,
                chat_template_args=dict(chat_template_args),
            )
        self._model = model
        self._processes = processes

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = True) -> list[str]:
        return self._processes.share(self.generate_here, requests)

    def generate_here(self, requests: list[Instance]) -> list[str]:
        # Only the first process loads the tasks, which is what otherwise asks for this.
        for task_name in {request.task_name for request in requests}:
            decode_greedily(task_name)
        return list(super().generate_until(requests, disable_tqdm=True))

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
