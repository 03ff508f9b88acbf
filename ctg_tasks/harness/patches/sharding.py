"""Generating with a model whose weights stay sharded over the processes, as under FSDP.

Every forward pass then gathers weights from all of them. So a process with nothing left to
generate runs empty passes until the last one has finished.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
import torch.distributed as dist


def _kinds(part: Any) -> set[str]:
    """By name, since importing these classes needs packages or builds that may be absent."""
    return {base.__name__ for base in type(part).__mro__}


def is_fsdp(model: Any) -> bool:
    return any(
        _kinds(each) & {"FSDPModule", "FullyShardedDataParallel"} for each in model.modules()
    )


def is_sharded_otherwise(model: Any) -> bool:
    if any("XlaFullyShardedDataParallel" in _kinds(each) for each in model.modules()):
        return True
    parameters = list(model.parameters())
    has_shards = not is_fsdp(model) and any("DTensor" in _kinds(each) for each in parameters)
    return has_shards or any(hasattr(each, "ds_id") for each in parameters)


@contextmanager
def in_step(model: Any, wrapped: Any) -> Iterator[None]:
    """Every process enters this. `wrapped` is the model with any FSDP wrapper still around it."""
    if not is_fsdp(wrapped):
        yield
        return
    inner = model.get_base_model() if hasattr(model, "get_base_model") else model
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
    if root := next(
        (m for m in wrapped.modules() if "FullyShardedDataParallel" in _kinds(m)), None
    ):
        with root.summon_full_params(root, recurse=False, writeback=False):
            yield
        return
    units = [each for each in wrapped.modules() if "FSDPModule" in _kinds(each)]
    if units[0] not in set(inner.modules()):
        units[0].unshard()
    try:
        yield
    finally:
        for unit in units:
            unit.reshard()
