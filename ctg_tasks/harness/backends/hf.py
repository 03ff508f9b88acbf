"""`--model ctg-hf`: lm-eval's Hugging Face back end, with working 4-bit loading and sharding."""

from importlib.util import find_spec
from typing import Any

from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils_hf import get_dtype
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoModelForImageTextToText,
    BitsAndBytesConfig,
)

from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.settings import PREFIX
from ctg_tasks.harness.backends.recording import RecordingHFLM
from ctg_tasks.harness.patches.weights import (
    adapter_weights,
    check_adapter,
    check_loading,
    skip_next_tying,
    watch_loading,
    with_adapter,
)

_OPTIONS = (
    "bnb_4bit_quant_type",
    "bnb_4bit_compute_dtype",
    "bnb_4bit_use_double_quant",
    "bnb_4bit_quant_storage",
)


class CtgHFLM(RecordingHFLM):
    def __init__(
        self,
        pretrained: Any,
        load_in_4bit: bool = False,
        peft_revision: str | None = None,
        **kwargs: Any,
    ) -> None:
        """`revision` is also the adapter's, as in `hf`, unless `peft_revision` is given."""
        self._peft_revision = peft_revision or kwargs.get("revision")
        options = {name: kwargs.pop(name) for name in list(kwargs) if name.startswith("bnb_")}
        if unknown := [name for name in options if name not in _OPTIONS]:
            raise CTGError(f'"{unknown[0]}" is not a 4-bit option. {suggest(unknown[0], _OPTIONS)}')
        if options and not load_in_4bit:
            raise CTGError(f"{next(iter(options))} has no effect alone. Add load_in_4bit=True.")
        if load_in_4bit and find_spec("bitsandbytes") is None:
            raise CTGError("4-bit loading needs the package bitsandbytes: pip install bitsandbytes")
        self._four_bit_options = options if load_in_4bit else None
        watch_loading(HFLM)
        # lm-eval copies model_args into the tasks' metadata, where our settings are read.
        super().__init__(
            pretrained, **{k: v for k, v in kwargs.items() if not k.startswith(PREFIX)}
        )
        check_loading(self)
        if (accelerator := getattr(self, "accelerator", None)) is not None:
            # Stock lm-eval shards only over several GPUs, and numbers them for one machine.
            self._rank, self._world_size = accelerator.process_index, accelerator.num_processes

    def _create_model(self, *args: Any, quantization_config: Any = None, **kwargs: Any) -> None:
        """Loads the model as `hf` does, in 4 bits if asked, and then any adapter in our own way."""
        if self._four_bit_options is not None and quantization_config is None:
            dtype = get_dtype(kwargs.get("dtype") or "auto")
            if dtype == "auto":
                dtype = getattr(self.config, "dtype", None)
            defaults = {"bnb_4bit_quant_type": "nf4", "bnb_4bit_compute_dtype": dtype}
            options = defaults | self._four_bit_options
            quantization_config = BitsAndBytesConfig(load_in_4bit=True, **options)
        adapter = None if kwargs.get("delta") else kwargs.pop("peft", None)
        saved = adapter_weights(adapter, self._peft_revision) if adapter else {}
        # Trainers adapt a multimodal model through its wrapper, where we would load the text part.
        is_wrapped = any(".language_model." in name for name in saved)
        if is_wrapped and type(self.config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            self.AUTO_MODEL_CLASS = AutoModelForImageTextToText
        super()._create_model(*args, quantization_config=quantization_config, **kwargs)
        if adapter:
            size = len(self.tokenizer)
            self._model = with_adapter(self.model, adapter, self._peft_revision, saved, size)
            check_adapter(self, adapter, saved, "Check that it belongs to this base model.")
        skip_next_tying(self)

    def get_model_info(self) -> dict[str, Any]:
        return {**super().get_model_info(), "model_quantization": quantization_of(self.model)}


def quantization_of(model: Any) -> str | None:
    """Read from the loaded model, so that the results say what ran and not what was asked for."""
    for module in model.modules():
        if type(module).__name__ == "Linear4bit":
            return f"4bit-{module.weight.quant_type}"
        if type(module).__name__ == "Linear8bitLt":
            return "8bit"
    config = getattr(model.config, "quantization_config", None)
    method = getattr(config, "quant_method", None)
    return None if method is None else str(getattr(method, "value", method))
