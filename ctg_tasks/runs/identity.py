"""Which model a run is of."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.core.json_values import short_hash
from ctg_tasks.runs.secrets import public_settings, without_secrets

STEP_FOLDER = re.compile(r"(?:checkpoint|global_step|step|iter|ckpt)[-_]?(\d{1,15})")
_CHECKPOINT = re.compile(rf"(?:(.+?)[/\\]+)?{STEP_FOLDER.pattern}")
_STEP_REVISION = re.compile(r"step[-_]?(\d{1,15})")

# The arguments of lm-eval's back ends that name weights. The first that a run has counts.
BASE_ARGS = ("model", "pretrained", "path", "load", "engine", "model_id", "deployment_id")
ADAPTER_ARGS = ("peft", "delta", "lora_local_path", "lora_path", "lora_paths", "steer_path")
_NAMING_ARGS = ("peft", "delta", "pretrained", "model", "path", "engine")
GENERATION_ARGS = (
    "enable_thinking",
    "chat_template_args",
    "think_end_token",
    "max_length",
    "add_bos_token",
)
_QUANTIZATIONS = {
    "load_in_4bit": "4bit",
    "load_in_8bit": "8bit",
    "autogptq": "gptq",
    "gptqmodel": "gptq",
}
# All of model_args that is ever read or copied. The rest may hold keys and tokens.
_KNOWN_ARGS = (
    *BASE_ARGS,
    *ADAPTER_ARGS,
    *GENERATION_ARGS,
    *_QUANTIZATIONS,
    *("revision", "peft_revision", "subfolder", "variant", "step", "ckpt_step"),
    *("dtype", "quantization", "gguf_file", "base_url"),
)


@dataclass(frozen=True)
class Identity:
    """What makes a leaderboard row. Empty text means the default: no revision, no template."""

    model: str
    revision: str = ""
    step: int | None = None
    quantization: str = ""
    chat_template: str = ""

    @property
    def label(self) -> str:
        step = "" if self.step is None else f"step {self.step}"
        chat = "chat" if self.chat_template else ""
        details = ", ".join(filter(None, [self.revision, step, self.quantization, chat]))
        return f"{self.model} ({details})" if details else self.model

    @property
    def sort_key(self) -> tuple[str, int, str, str, str]:
        step = -1 if self.step is None else self.step
        return self.model, step, self.revision, self.quantization, self.chat_template


def known_model_args(config: Mapping[str, Any]) -> dict[str, Any]:
    args = config.get("model_args") or {}
    if isinstance(args, str):
        args = {key.strip(): value for key, _, value in (e.partition("=") for e in args.split(","))}
    known = {}
    for key, value in args.items():
        if key in _KNOWN_ARGS and value not in (None, ""):
            value = public_settings(value) if isinstance(value, Mapping) else value
            known[key] = without_secrets(value) if isinstance(value, str) else value
    return known


def first_of(args: Mapping[str, Any], names: tuple[str, ...]) -> str:
    return str(next(filter(None, map(args.get, names)), ""))


def weights_name(args: Mapping[str, Any]) -> str:
    return first_of(args, (*ADAPTER_ARGS, *BASE_ARGS))


def split_step(name: str) -> tuple[str, int | None]:
    name = name.removeprefix("./").rstrip("/\\") or name
    found = _CHECKPOINT.fullmatch(name)
    return (found[1] or ".", int(found[2])) if found else (name, None)


def location_of(name: str) -> str:
    """The real path of a local model, or of a checkpoint's training folder. Otherwise empty."""
    folder = Path(os.path.expanduser(split_step(name)[0]))  # noqa: PTH111  (which never raises)
    return os.path.realpath(folder) if name and os.path.exists(folder) else ""  # noqa: PTH110


def origin_of(results: Mapping[str, Any]) -> str:
    """A digest of the server or hub commit that answered, if known: names are reused."""
    config = results.get("config") or {}
    known = known_model_args(config).get("base_url") or config.get("model_sha")
    return short_hash([str(known)]) if known else ""


def identity_of(results: Mapping[str, Any], chat_template: bool) -> Identity:
    config = results.get("config") or {}
    args = known_model_args(config)
    named = weights_name(args) or results.get("model_name") or config.get("model") or "unnamed"
    # lm-eval takes `model_name` from one of these arguments, so any other was put there by a user.
    own = without_secrets(str(results.get("model_name") or ""))
    if own and first_of(args, _NAMING_ARGS) and own not in ("None", *map(str, args.values())):
        named = own
    folders = [without_secrets(str(named)), args.get("subfolder"), args.get("variant")]
    model, step = split_step("/".join(map(str, filter(None, folders))))
    revision = str(args.get("peft_revision") or args.get("revision", "main"))
    if step is None and (given := first_of(args, ("step", "ckpt_step"))).isdigit():
        step = int(given)
    elif step is None and (named_step := _STEP_REVISION.search(revision)):
        step = int(named_step[1])
    digest = str(results.get("chat_template_sha") or "")[:8]
    return Identity(
        model,
        "" if revision == "main" else revision,
        step,
        str(config.get("model_quantization") or _requested_quantization(args)),
        f"chat-{digest}".rstrip("-") if chat_template else "",
    )


def _requested_quantization(args: Mapping[str, Any]) -> str:
    for key, name in _QUANTIZATIONS.items():
        if (value := str(args.get(key, False))).lower() != "false":
            return name if value.lower() in ("true", "1") else f"{name} {value}"
    return first_of(args, ("quantization", "gguf_file"))
