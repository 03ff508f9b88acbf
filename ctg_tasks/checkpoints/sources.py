"""From what the user names to lm-eval's `model_args`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.errors import CTGError

_CHECKPOINT = re.compile(r"checkpoint-(\d+)")
_HUB_NAME = re.compile(r"(\w[\w.-]*(?:/[\w.-]+)?)(?:@([\w./-]+))?")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spiece.model")
_CONFIGS = ("adapter_config.json", "config.json")
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin")


@dataclass(frozen=True)
class Source:
    """`folders` has the local folder, or the hub's snapshot, of the model, base and tokenizer."""

    model_args: dict[str, Any]
    folders: list[Path]


def expand(name: str) -> list[str]:
    """A training folder's checkpoints in step order, then its own model if it holds one."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return [name]
    folder = folder if folder.name else folder.resolve()  # "." would name no model
    steps = {
        child: int(found[1])
        for child in folder.iterdir()
        if child.is_dir() and (found := _CHECKPOINT.fullmatch(child.name))
    }
    own = [folder] if weight_files(folder) or not steps else []
    return [str(path) for path in [*sorted(steps, key=lambda child: steps[child]), *own]]


def weight_files(folder: Path) -> list[Path]:
    return sorted(path for pattern in _WEIGHTS for path in folder.glob(pattern))


def resolve(name: str, tokenizer: str | None) -> Source:
    name, revision, folder = _locate(name)
    args: dict[str, Any] = {"pretrained": name}
    folders = [folder]
    if (folder / "adapter_config.json").exists():
        base = _base_of(folder)
        args = {"pretrained": base, "peft": name}
        folders.append(_locate(base)[2])
    if revision:
        args["revision"] = revision
    if tokenizer is not None:
        args["tokenizer"] = tokenizer
        folders.append(_locate(tokenizer, ("tokenizer_config.json",))[2])
    elif Path(name).is_dir():
        # Asked for a tokenizer that is not there, transformers may make up an empty one.
        homes = [folder, folder.parent] if _CHECKPOINT.fullmatch(folder.name) else [folder]
        home = next((home for home in homes if _has_tokenizer(home)), None)
        if home is None and "peft" not in args:
            raise CTGError("it has no tokenizer files yet. Wait, or name one with --tokenizer.")
        if home is not None and str(home) != args["pretrained"]:
            args["tokenizer"] = str(home)
            folders.append(home)
    return Source(args, folders)


def _has_tokenizer(folder: Path) -> bool:
    return any((folder / name).exists() for name in _TOKENIZER_FILES)


def _locate(name: str, configs: tuple[str, ...] = _CONFIGS) -> tuple[str, str | None, Path]:
    if (folder := Path(name)).is_dir():
        if not any((folder / config).exists() for config in configs):
            raise CTGError(
                f"{name} has no {configs[-1]}: it is no model, or is still being written."
            )
        if configs == _CONFIGS and not weight_files(folder):
            raise CTGError(f"{name} has no weights: it is broken, or is still being written.")
        return name, None, folder
    hub = _HUB_NAME.fullmatch(name)
    if hub is None or folder.exists():
        raise CTGError(f"{name} is neither a model's folder nor a hub name. Check the path.")
    from huggingface_hub import hf_hub_download

    for config in reversed(configs):
        try:
            return hub[1], hub[2], Path(hf_hub_download(hub[1], config, revision=hub[2])).parent
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
    raise CTGError(f"{name} is no folder, and the hub did not give it: {cause}")


def _base_of(adapter: Path) -> str:
    try:
        base = json.loads((adapter / "adapter_config.json").read_bytes())["base_model_name_or_path"]
    except (ValueError, KeyError):
        base = None
    if not base:
        raise CTGError("its adapter_config.json is damaged, or names no base_model_name_or_path.")
    return str(base)
