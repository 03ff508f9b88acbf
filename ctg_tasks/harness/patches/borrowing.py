"""Borrowing a model from a training loop, and handing it back as it was.

Under FSDP its weights stay sharded, and every forward pass gathers them from all the processes.
So a process with nothing left to generate runs empty passes until the last one has finished.
"""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from accelerate.utils import extract_model_from_parallel

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.abilities import class_names
from ctg_tasks.harness.processes import Processes


def generating_model(model: Any, processes: Processes) -> Any:
    """The model inside any wrappers for data parallelism or compiling."""
    if isinstance(model, torch.nn.Module):
        has_encoder = getattr(getattr(model, "config", None), "is_encoder_decoder", False)
        if _is_sharded_without_fsdp(model) or (is_fsdp(model) and has_encoder):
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
        stack.enter_context(random_state_kept({weights.device for weights in model.parameters()}))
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
    dtypes = {weights.dtype for weights in model.parameters() if weights.is_floating_point()}
    is_flash = "flash" in str(getattr(model.config, "_attn_implementation", ""))
    if len(dtypes) < 2 and not is_flash:
        return None
    return torch.float16 if torch.float16 in dtypes else torch.bfloat16


@contextmanager
def random_state_kept(devices: set[torch.device] | None = None) -> Iterator[None]:
    """Python's, NumPy's and torch's generators, on the CPU and the devices, are put back."""
    python = random.getstate()
    numpy = np.random.get_state()
    others = [device for device in devices or () if device.type not in ("cpu", "meta")]
    try:
        with torch.random.fork_rng(others, device_type=others[0].type if others else "cuda"):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def without_adapter(model: Any) -> Any:
    """What `generate` calls: the model less PEFT's wrapper. The adapter's layers are inside it."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def is_fsdp(model: Any) -> bool:
    return any(
        class_names(type(module)) & {"FSDPModule", "FullyShardedDataParallel"}
        for module in model.modules()
    )


def _is_sharded_without_fsdp(model: Any) -> bool:
    """Whether it is sharded by XLA, by tensor parallelism or by DeepSpeed's ZeRO-3."""
    if any(
        "XlaFullyShardedDataParallel" in class_names(type(module)) for module in model.modules()
    ):
        return True
    parameters = list(model.parameters())
    has_shards = not is_fsdp(model) and any(
        "DTensor" in class_names(type(weights)) for weights in parameters
    )
    return has_shards or any(hasattr(weights, "ds_id") for weights in parameters)


@contextmanager
def processes_in_step(model: Any, wrapped: Any) -> Iterator[None]:
    """Under FSDP, keeps this process making forward passes for as long as any other does.

    Every process enters this. `wrapped` is the model with any FSDP wrapper still around it.
    """
    if not is_fsdp(wrapped):
        yield
        return
    inner = without_adapter(model)
    token = torch.zeros(1, 1, dtype=torch.long, device=model.device)

    def any_is_busy(is_busy: bool) -> bool:
        dist.all_reduce(count := torch.tensor(int(is_busy), device=token.device))
        return bool(count)

    def announce(*_: Any) -> None:
        any_is_busy(True)

    with torch.no_grad(), ExitStack() as stack:
        # `generate` goes around the outermost wrapper, which must set FSDP up and be gathered.
        wrapped(input_ids=token, use_cache=False)
        stack.enter_context(_root_gathered(wrapped, inner))
        hook = inner.register_forward_pre_hook(announce, prepend=True)
        try:
            yield
        finally:
            hook.remove()
            while any_is_busy(False):
                inner(input_ids=token, use_cache=False)


@contextmanager
def _root_gathered(wrapped: Any, inner: Any) -> Iterator[None]:
    """Meanwhile, the weights of the outermost unit of FSDP 1 or 2 are whole on every process."""
    if root := next(
        (m for m in wrapped.modules() if "FullyShardedDataParallel" in class_names(type(m))), None
    ):
        with root.summon_full_params(root, recurse=False, writeback=False):
            yield
        return
    units = [module for module in wrapped.modules() if "FSDPModule" in class_names(type(module))]
    if units[0] not in set(inner.modules()):
        units[0].unshard()
    try:
        yield
    finally:
        for unit in units:
            unit.reshard()
