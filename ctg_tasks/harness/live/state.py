"""Borrowing a model from a training loop, and handing it back as it was."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from accelerate.utils import extract_model_from_parallel

from ctg_tasks.errors import CTGError

# Known by name, since importing them needs packages or builds that may be absent.
_SHARDING_CLASSES = {
    "DTensor",
    "FSDPModule",
    "FullyShardedDataParallel",
    "XlaFullyShardedDataParallel",
}


def generating_model(model: Any) -> Any:
    """The model inside any wrappers for data parallelism or compiling."""
    if isinstance(model, torch.nn.Module):
        if _is_sharded(model):
            raise CTGError(
                "The model's weights are sharded over processes (FSDP, ZeRO-3 or tensor "
                "parallelism), so it cannot be scored live. Use `ctg run` on its checkpoints."
            )
        model = extract_model_from_parallel(model, keep_torch_compile=False)
    if not hasattr(model, "generate"):
        raise CTGError(
            f"A {type(model).__name__} cannot generate text. Give a loaded transformers model, "
            "such as one from AutoModelForCausalLM, or use `ctg run` for a name or a folder."
        )
    return model


def _is_sharded(model: torch.nn.Module) -> bool:
    parts = [*model.modules(), *model.parameters()]
    classes = {base.__name__ for kind in set(map(type, parts)) for base in kind.__mro__}
    marks = ("ds_id", "_is_fsdp_managed_module")
    return bool(classes & _SHARDING_CLASSES) or any(
        mark in vars(part) for part in parts for mark in marks
    )


@contextmanager
def borrowed(model: Any) -> Iterator[None]:
    """Evaluation mode for a while. Afterwards each module has its own mode again."""
    modes = [(module, module.training) for module in model.modules()]
    with ExitStack() as stack:
        stack.enter_context(random_state_kept({each.device for each in model.parameters()}))
        # accelerate wraps `forward` in autocast. A saved checkpoint is scored without it.
        if "_original_forward" in vars(model) and not _needs_autocast(model):
            stack.enter_context(patch.object(model, "forward", model._original_forward))
        # In evaluation mode on some CPUs, bitsandbytes repacks 4-bit weights for good.
        for module, _ in modes:
            if vars(module).get("support_avx512bf16_for_cpu"):
                stack.enter_context(patch.object(module, "support_avx512bf16_for_cpu", False))
        try:
            model.eval()
            yield
        finally:
            # Some modules act on the call, as a LoRA layer that merges its weights in eval() does.
            model.train(modes[0][1])
            for module, training in modes:
                module.training = training


def _needs_autocast(model: Any) -> bool:
    dtypes = {each.dtype for each in model.parameters() if each.is_floating_point()}
    return len(dtypes) > 1 or "flash" in str(getattr(model.config, "_attn_implementation", ""))


@contextmanager
def random_state_kept(devices: set[torch.device] | None = None) -> Iterator[None]:
    """Python's, NumPy's and torch's generators, on the CPU and the devices, are put back."""
    python, numpy, cpu = random.getstate(), np.random.get_state(), torch.get_rng_state()
    others = {
        device: torch.get_device_module(device).get_rng_state(device)
        for device in devices or ()
        if device.type not in ("cpu", "meta")
    }
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_rng_state(cpu)
        for device, state in others.items():
            torch.get_device_module(device).set_rng_state(state, device)
