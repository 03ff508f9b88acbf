"""Checkpoints that `torch.distributed.checkpoint` wrote, made into one ordinary model."""

import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ctg_tasks.core.errors import CTGError

_WRAPPERS = re.compile(r"_orig_mod\.|_checkpoint_wrapped_module\.|_fsdp_wrapped_module\.")


def shards_in(folder: Path) -> Path | None:
    """The folder itself, or the one in it that has the model and not the optimizer."""
    homes = sorted({path.parent for path in (*folder.glob("*.distcp"), *folder.glob("*/*.distcp"))})
    return next((home for home in homes if home == folder or "model" in home.name), None)


@contextmanager
def merged(shards: Path, base: str, scratch: Path) -> Iterator[str]:
    """A folder with the weights in one file, and the configuration of `base`."""
    import torch
    import torch.distributed.checkpoint as dcp
    import transformers
    from safetensors.torch import save_file

    config = transformers.AutoConfig.from_pretrained(base)
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
    with torch.device("meta"):
        names = list(getattr(transformers, kind).from_config(config).state_dict())
    saved = dcp.FileSystemReader(shards).read_metadata().state_dict_metadata  # type: ignore[attr-defined]
    keys = {_WRAPPERS.sub("", key): key for key in saved}
    if any(".lora_" in key for key in keys):
        raise CTGError("its shards hold a LoRA adapter. Save that with save_pretrained.")
    # Trainers nest the weights under names of their own, often beside the optimizer's state.
    prefixes = sorted((k.removesuffix(names[0]) for k in keys if k.endswith(names[0])), key=len)
    prefix = next((start for start in prefixes if "ema" not in start), None)
    if prefix is None:
        raise CTGError(f"its shards have no {names[0]}, as {base} has. Name its model with --base.")
    wanted = {name: keys[prefix + name] for name in names if prefix + name in keys}
    state = {
        key: torch.empty(saved[key].size, dtype=saved[key].properties.dtype)  # type: ignore[union-attr]
        for key in wanted.values()
    }
    try:
        dcp.load(state, checkpoint_id=shards, no_dist=True)  # type: ignore[attr-defined]
    except dcp.CheckpointException as error:  # type: ignore[attr-defined]  # not an Exception
        cause = next(iter(error.failures.values()))[0]
        raise CTGError(f"its shards are damaged, or still being written: {cause}") from None
    with _scratch_folder(scratch) as folder:
        weights = {name: state.pop(key) for name, key in wanted.items()}
        save_file(weights, Path(folder, "model.safetensors"), {"format": "pt"})
        del weights
        config.save_pretrained(folder)
        yield str(folder)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder. Those of killed runs, whose locks are free, are deleted first."""
    for abandoned in parent.glob("merged-*"):
        with suppress(Timeout, OSError), FileLock(abandoned / "lock", timeout=0):
            shutil.rmtree(abandoned, ignore_errors=True)
    folder = parent / f".new-{uuid.uuid4().hex}"  # no other run looks at it until it is locked
    with FileLock(folder / "lock"):
        folder = folder.rename(folder.with_name(folder.name.replace(".new", "merged")))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
