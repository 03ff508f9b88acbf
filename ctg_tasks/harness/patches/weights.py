"""What `hf` does to a model's weights as it loads them, and lets pass in silence.

It fills in missing ones at random, overwrites an output layer that the config wrongly calls tied
(as flan-t5's does), and ignores an adapter's weights if their names do not match.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from ctg_tasks.core.errors import CTGError

_HALF_PRECISION = ("torch.bfloat16", "torch.float16")


@dataclass
class _Loading:
    """Stands in for the class that `hf` loads a model with, and notes what came of it."""

    auto_class: Any
    chose_dtype: bool
    missing: list[str] = field(default_factory=list)
    output_weights: Any = None

    def from_pretrained(self, name: str, **kwargs: Any) -> Any:
        model, loading = self.auto_class.from_pretrained(name, output_loading_info=True, **kwargs)
        self.missing += sorted(loading["missing_keys"])
        return model


def watch_loading(hf_class: Any) -> None:
    """Has `hf` note what it does as it loads a model.

    That changes nothing, since it is not yet known whether the job has a task of ours.
    """
    if hasattr(stock := hf_class._create_model, "is_ours"):
        return

    @wraps(stock)
    def create_model(self: Any, *args: Any, **kwargs: Any) -> None:
        loading = _Loading(self.AUTO_MODEL_CLASS, kwargs.get("dtype") not in (None, "auto"))
        self.AUTO_MODEL_CLASS = self._ctg_loading = loading
        try:
            stock(self, *args, **kwargs)
        finally:
            self.AUTO_MODEL_CLASS = loading.auto_class
        loading.output_weights = getattr(_output_layer(self._model), "weight", None)

    hf_class._create_model, create_model.is_ours = create_model, True  # type: ignore[attr-defined]


def check_loading(lm: Any) -> None:
    """Raises if the model in memory is not the one that was named."""
    loading = vars(lm).get("_ctg_loading")
    name = getattr(lm, "pretrained", None)
    if loading is None and isinstance(name, str) and lm.backend == "seq2seq":
        raise CTGError(
            f"lm-eval may have overwritten the output layer of {name}, which was loaded without "
            "our start-up hook. Import ctg_tasks first, with CTG_NO_HOOK unset, or use `ctg run`."
        )
    if loading and loading.missing:
        raise CTGError(
            f"{name} lacks {len(loading.missing)} of its weights, such as {loading.missing[0]}, so "
            "its scores would be those of a partly random model. Save the checkpoint again."
        )
    if getattr(lm, "peft", None) and not vars(lm).get("_ctg_adapter_is_whole"):
        remedy = "Use --model ctg-hf or `ctg run`, which load the class that it was made for."
        check_adapter(lm, lm.peft, adapter_weights(lm.peft, lm.revision), remedy)


@contextmanager
def weights_as_saved(lm: Any) -> Iterator[None]:
    """For a while, the model has its own output layer, and on a CPU computes in float32.

    Half precision is several times slower there, and changes answers. Both ways are exact.
    """
    with ExitStack() as undo:
        if loading := vars(lm).get("_ctg_loading"):
            _restore_output_layer(lm.model, loading.output_weights, undo)
            if not loading.chose_dtype:
                _widen_on_cpu(lm.model, undo)
        yield


def _restore_output_layer(model: Any, saved: Any, undo: ExitStack) -> None:
    layer = _output_layer(model)
    if saved is not None and "weight" in layer._parameters and layer.weight is not saved:
        undo.callback(setattr, layer, "weight", layer.weight)
        saved.data = saved.data.to(layer.weight.device)
        layer.weight = saved


def _widen_on_cpu(model: Any, undo: ExitStack) -> None:
    tensors = [*model.parameters(), *model.buffers()]
    if getattr(model, "hf_quantizer", None) or not all(tensor.is_cpu for tensor in tensors):
        return
    for tensor in tensors:
        if str(tensor.dtype) in _HALF_PRECISION:
            undo.callback(_convert, tensor, tensor.dtype)
            tensor.data = tensor.data.float()


def _convert(tensor: Any, dtype: Any) -> None:
    tensor.data = tensor.data.to(dtype)


def _output_layer(model: Any) -> Any:
    return model.get_output_embeddings() if hasattr(model, "get_output_embeddings") else None


def adapter_weights(adapter: str, revision: str | None) -> dict[str, Any]:
    from peft import load_peft_weights

    return dict(load_peft_weights(adapter, device="cpu", revision=revision))


def check_adapter(lm: Any, adapter: str, saved: Mapping[str, Any], remedy: str) -> None:
    """Raises if any of an adapter's `saved` weights has no place in the loaded model."""
    from peft import get_peft_model_state_dict

    used = {*get_peft_model_state_dict(lm.model, save_embedding_layers=False)}
    used |= lm.model.state_dict().keys()  # resized embeddings are saved whole
    # PEFT saves a trained output layer twice.
    if unused := sorted({name.replace(".modules_to_save.", ".") for name in saved} - used):
        raise CTGError(
            f"{len(unused)} of the {len(saved)} weights of the adapter {adapter} fit no layer of "
            f"the model, such as {unused[0]}, so it would be scored without them. {remedy}"
        )
    lm._ctg_adapter_is_whole = True


def with_adapter(
    model: Any, adapter: str, revision: str | None, saved: Mapping[str, Any], tokens: int
) -> Any:
    """The model with an adapter loaded, and with as large a vocabulary as the adapter's weights.

    `hf` always resizes it to the tokenizer's `tokens`, though an adapter may hold a padded one.
    """
    from peft import PeftModel

    layers = model.get_input_embeddings(), model.get_output_embeddings()
    names = [f".{name}." for name, module in model.named_modules() if module in layers]
    sizes = [max(part.shape) for key, part in saved.items() if any(name in key for name in names)]
    if (size := max(sizes or [tokens, layers[0].num_embeddings])) != layers[0].num_embeddings:
        model.resize_token_embeddings(size)
    return PeftModel.from_pretrained(model, adapter, revision=revision)


def skip_next_tying(lm: Any) -> None:
    """Makes the next call of the model's `tie_weights` do nothing.

    Loading has tied what should be. `hf` ties again, which overwrites an untied output layer, and
    fails on an adapter that has its own.
    """
    model, lm._ctg_loading.output_weights = lm.model, None
    model.tie_weights = lambda: vars(model).pop("tie_weights")
