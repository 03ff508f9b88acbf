"""From what the user names to lm-eval's `model_args`, and a digest of the files behind them."""

import hashlib
import json
import re
import shlex
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.io.files import file_state, write_atomically
from ctg_tasks.runner.shards import shards_in
from ctg_tasks.runs.identity import STEP_FOLDER

_HUB_NAME = re.compile(r"(\w[\w.-]*(?:/[\w.-]+)?)(?:@([\w./-]+))?")
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spiece.model")
_CONFIGS = ("adapter_config.json", "config.json")
_WEIGHTS = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin")
_DEEPSPEED = "*model_states.pt"


@dataclass(frozen=True)
class Source:
    """A model's arguments, by the names that `ctg-hf` has for them.

    Attributes:
        paths: The local files and folders, or the hub's snapshots, that decide its answers.
        shards: Where its weights are, if they must first be merged for the model `base`.
    """

    model_args: dict[str, Any]
    paths: list[Path]
    shards: Path | None = None
    base: str = ""


def models_named_by(name: str) -> list[str]:
    """A training folder's checkpoints in step order, then its own model if it holds one.

    Any other name stands for itself, so that loading it can say what is wrong with it.
    """
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return [name]
    folder = folder if folder.name else folder.resolve()  # "." would name no model
    steps = {
        child: int(found[1])
        for child in folder.iterdir()
        if child.is_dir() and (found := STEP_FOLDER.fullmatch(child.name))
        if not any(child.glob(_DEEPSPEED))  # DeepSpeed's shards, inside a checkpoint
    }
    own = [folder] if _whole_weights(folder) or not steps else []
    return [str(path) for path in [*sorted(steps, key=lambda child: steps[child]), *own]]


def _whole_weights(folder: Path) -> list[Path]:
    return sorted(path for pattern in _WEIGHTS for path in folder.glob(pattern))


def weight_files(folder: Path) -> list[Path]:
    if not (whole := _whole_weights(folder)) and (shards := shards_in(folder)):
        return sorted([*shards.glob("*.distcp"), *shards.glob(".metadata")])
    return whole


def resolve(name: str, tokenizer: str | None, base: str | None) -> Source:
    """The source of a model, an adapter or a folder of shards, with the tokenizer that it needs."""
    if not _whole_weights(Path(name)) and (shards := shards_in(Path(name))):
        return _sharded(name, shards, tokenizer, base)
    name, revision, folder = _locate(name)
    args: dict[str, Any] = {"pretrained": name, "revision": revision}
    paths = [folder]
    if (folder / "adapter_config.json").exists():
        base, base_revision, base_folder = _locate(base or _base_of(folder))
        args = {"pretrained": base, "revision": base_revision, "peft": name}
        args["peft_revision"] = revision or (base_revision and "main")
        paths.append(base_folder)
    if tokenizer is not None:
        args["tokenizer"] = tokenizer
        paths.append(_locate(tokenizer, ("tokenizer_config.json",))[2])
    elif Path(name).is_dir():
        # Asked for a tokenizer that is not there, transformers may make up an empty one.
        home = _folder_with(folder, _TOKENIZER_FILES)
        if home is None and "peft" not in args:
            raise CTGError("it has no tokenizer files yet. Wait, or name one with --tokenizer.")
        if home is not None and str(home) != args["pretrained"]:
            args["tokenizer"] = str(home)
            paths.append(home)
    return Source({key: value for key, value in args.items() if value}, paths)


def _sharded(name: str, shards: Path, tokenizer: str | None, base: str | None) -> Source:
    if not (shards / ".metadata").exists():
        raise CTGError(f"{shards} has no .metadata: it is broken, or is still being written.")
    folder = Path(name)
    tokenizer = tokenizer or str(_folder_with(folder, _TOKENIZER_FILES) or base or "")
    base = base or str(_folder_with(folder, ("config.json",)) or tokenizer)
    if not (base and tokenizer):
        raise CTGError(
            "its shards have no config or tokenizer. Name their model with --base MODEL."
        )
    homes = [_locate(base, ("config.json",))[2], _locate(tokenizer, ("tokenizer_config.json",))[2]]
    return Source({"pretrained": name, "tokenizer": tokenizer}, [folder, *homes], shards, base)


def _folder_with(folder: Path, files: tuple[str, ...]) -> Path | None:
    """The checkpoint, or else its training folder, if it has one of the files."""
    homes = [folder, folder.parent] if STEP_FOLDER.fullmatch(folder.name) else [folder]
    return next((home for home in homes if any((home / name).exists() for name in files)), None)


def _locate(name: str, configs: tuple[str, ...] = _CONFIGS) -> tuple[str, str | None, Path]:
    """A model's name, revision and local folder, which must have one of the `configs`."""
    if (folder := Path(name)).is_dir():
        lacks_weights = configs == _CONFIGS and not weight_files(folder)
        if lacks_weights and any(folder.rglob(_DEEPSPEED)):
            where = shlex.quote(name)
            raise CTGError(
                "it has only DeepSpeed's shards. Convert them with the script that DeepSpeed saves "
                f"beside them: python {where}/zero_to_fp32.py {where} {where} --safe_serialization"
            )
        if not any((folder / config).exists() for config in configs):
            raise CTGError(
                f"{name} has no {configs[-1]}: it is no model, or is still being written."
            )
        if lacks_weights:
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


def adapter_rank(source: Source) -> int:
    """The highest LoRA rank of any of an adapter's layers."""
    config = json.loads((source.paths[0] / "adapter_config.json").read_bytes())
    return int(max([config.get("r", 0), *(config.get("rank_pattern") or {}).values()]))


def _base_of(adapter: Path) -> str:
    try:
        config = json.loads((adapter / "adapter_config.json").read_bytes())
        base, revision = config["base_model_name_or_path"], config.get("revision")
    except (ValueError, KeyError):
        base = None
    if not base:
        raise CTGError("its adapter_config.json is damaged, or names no base_model_name_or_path.")
    return f"{base}@{revision}" if revision and not Path(base).exists() else str(base)


_SETTINGS_FILES = (
    "*config.json",
    "*.index.json",
    "*tokens*.json",
    "tokenizer*",
    "vocab*",
    "merges.txt",
    "*.model",
    "chat_template*",
    "modeling*.py",
)
# A file system's clock is coarse: a file changed this recently could change again unseen.
_SETTLED_SECONDS = 3


def fingerprint(source: Source, memory: Path, remember: bool = True) -> str:
    """A digest of all the files that decide a model's answers."""
    parts = []
    for folder in source.paths:
        if folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--"):
            parts.append(folder.name)  # a commit on the hub, whose files may not be here yet
        else:
            files = _files(folder) if folder.is_dir() else [folder]
            parts += [f"{path.name}:{file_digest(path, memory, remember)}" for path in files]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def _files(folder: Path) -> list[Path]:
    settings = {path for pattern in _SETTINGS_FILES for path in folder.glob(pattern)}
    return weight_files(folder) + sorted(path for path in settings if path.is_file())


def file_digest(path: Path, memory: Path, remember: bool = True) -> str:
    """A file's SHA-256. It is kept in `memory`, so that skipping a large checkpoint is quick."""
    status = path.stat()
    note = memory / short_hash([str(path.resolve()), *(file_state(path) or ())])
    if note.exists():
        return note.read_text()
    settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    digest = hashlib.sha256()
    progress = tqdm(desc=f"Hashing {path.name}", total=status.st_size, unit_scale=True, delay=2)
    with path.open("rb") as file, progress:
        while block := file.read(1 << 22):
            digest.update(block)
            progress.update(len(block))
    if settled and remember:
        write_atomically(note, digest.hexdigest().encode())
    return digest.hexdigest()
