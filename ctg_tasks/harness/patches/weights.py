"""Keeps `hf` from changing a model's weights as it loads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ctg_tasks.core.errors import CTGError


class _WholeModels:
    """Refuses a checkpoint that lacks weights, which transformers would fill in at random."""

    def __init__(self, auto_class: Any) -> None:
        self._auto_class = auto_class

    def from_pretrained(self, name: str, **kwargs: Any) -> Any:
        model, loading = self._auto_class.from_pretrained(name, output_loading_info=True, **kwargs)
        if missing := sorted(loading["missing_keys"]):
            raise CTGError(
                f"{name} lacks {len(missing)} of its weights, such as {missing[0]}, so its scores "
                "would be those of a partly random model. Save the checkpoint again."
            )
        return model


def adapted(model: Any, adapter: str, revision: str | None, tokens: int) -> Any:
    """`hf` always resizes the vocabulary to the tokenizer's. An adapter may hold a padded one."""
    from peft import PeftModel, load_peft_weights

    layers = model.get_input_embeddings(), model.get_output_embeddings()
    names = [f".{name}." for name, module in model.named_modules() if module in layers]
    saved = load_peft_weights(adapter, device="cpu", revision=revision).items()
    sizes = [max(weights.shape) for key, weights in saved if any(name in key for name in names)]
    if (size := max(sizes or [tokens, layers[0].num_embeddings])) != layers[0].num_embeddings:
        model.resize_token_embeddings(size)
    return PeftModel.from_pretrained(model, adapter, revision=revision)


@contextmanager
def refusing_missing_weights(lm: Any) -> Iterator[None]:
    auto_class, lm.AUTO_MODEL_CLASS = lm.AUTO_MODEL_CLASS, _WholeModels(lm.AUTO_MODEL_CLASS)
    try:
        yield
    finally:
        lm.AUTO_MODEL_CLASS = auto_class


def skip_next_tying(model: Any) -> None:
    """Loading has tied what should be. `hf` ties again, which overwrites flan-t5's output layer,
    and fails on an adapter that has its own."""
    model.tie_weights = lambda: vars(model).pop("tie_weights")
