"""Borrowing a model from a training loop, and handing it back as it was."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from accelerate.utils import extract_model_from_parallel

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.patches.sharding import is_fsdp, is_sharded_otherwise


def generating_model(model: Any, processes: Processes) -> Any:
    """The model inside any wrappers for data parallelism or compiling."""
    if isinstance(model, torch.nn.Module):
        has_encoder = getattr(getattr(model, "config", None), "is_encoder_decoder", False)
        if is_sharded_otherwise(model) or (is_fsdp(model) and has_encoder):
            raise CTGError(
                "Of sharded models, only decoders under FSDP can be scored live, and not those "
                "under ZeRO-3 or tensor parallelism. Use `ctg run --watch` on the checkpoints."
            )
        if is_fsdp(model) and processes != Processes.of_group():
            raise CTGError(
                "The model is sharded. Call this in every process, with distributed=True."
            )
        model = extract_model_from_parallel(model, keep_torch_compile=False)
    if not hasattr(model, "generate"):
        raise CTGError(
            f"A {type(model).__name__} cannot generate text. Give a loaded transformers model, "
            "such as one from AutoModelForCausalLM, or use `ctg run` for a name or a folder."
        )
    return model


@contextmanager
def borrowed(model: Any) -> Iterator[None]:
    """Evaluation mode for a while. Afterwards each module has its own mode again."""
    modes = [(module, module.training) for module in model.modules()]
    with ExitStack() as stack:
        stack.enter_context(random_state_kept({each.device for each in model.parameters()}))
        # accelerate wraps `forward` in autocast. A saved checkpoint is scored without it.
        if "_original_forward" in vars(model):
            stack.callback(setattr, model, "forward", model.forward)
            model.forward = model._original_forward
        # In evaluation mode on some CPUs, bitsandbytes repacks 4-bit weights for good.
        for module, _ in modes:
            if vars(module).get("support_avx512bf16_for_cpu"):
                stack.callback(setattr, module, "support_avx512bf16_for_cpu", True)
                module.support_avx512bf16_for_cpu = False
        try:
            model.eval()
            yield
        finally:
            # Some modules act on the call, as a LoRA layer that merges its weights in eval() does.
            model.train(modes[0][1])
            for module, training in modes:
                module.training = training


def autocast_dtype(model: Any) -> torch.dtype | None:
    """None unless the model needs autocast: for weights of several dtypes, or flash attention."""
    dtypes = {each.dtype for each in model.parameters() if each.is_floating_point()}
    is_flash = "flash" in str(getattr(model.config, "_attn_implementation", ""))
    if len(dtypes) < 2 and not is_flash:
        return None
    return torch.float16 if torch.float16 in dtypes else torch.bfloat16


@contextmanager
def random_state_kept(devices: set[torch.device] | None = None) -> Iterator[None]:
    """Python's, NumPy's and torch's generators, on the CPU and the devices, are put back."""
    python, numpy = random.getstate(), np.random.get_state()
    others = [each for each in devices or () if each.type not in ("cpu", "meta")]
    try:
        with torch.random.fork_rng(others, device_type=others[0].type if others else "cuda"):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
