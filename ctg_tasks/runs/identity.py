"""Which model a run is of, and which of its arguments are safe to keep: any may hold a key."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.core.json_values import short_hash

_URL_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*=.*")
_SECRET_NAME = re.compile(
    r"key(?!_value|word)|token(?!s|_id|iz)|secret|passw|auth|header|credential|cookie|session"
    r"|signature",
    re.I,
)
# Names such as "eos_token" hold "token", but are no secrets.
_TOKENIZERS_TOKEN = re.compile(r"(?:bos|eos|eot|pad|unk|sep|cls|mask|start|end|stop|prefix)_token")
_DIGEST = re.compile(r"#[0-9a-f]{12}")
# Settings whose text is never a secret.
_SAFE_TEXT = {
    "until",
    "stop",
    "think_end_token",
    "reasoning_effort",
    "effort",
    "verbosity",
    "cache_implementation",
}


def without_secrets(name: str) -> str:
    return _URL_SECRETS.sub("", name) if "://" in name else name


def is_secret(name: object, value: object) -> bool:
    is_harmless = isinstance(value, bool) or _TOKENIZERS_TOKEN.search(str(name))
    return not is_harmless and bool(_SECRET_NAME.search(str(name)))


def redacted(value: Any) -> Any:
    """The value without the entries that are named like secrets, and without secrets in URLs."""
    if isinstance(value, Mapping):
        return {name: redacted(part) for name, part in value.items() if not is_secret(name, part)}
    return without_secrets(value) if isinstance(value, str) else value


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that are safe to save. Unknown text becomes a digest, which tells runs apart."""
    return _safe_settings(settings, keep_text=False)


def printable_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings for the user's own terminal: all but those that are named like secrets."""
    return _safe_settings(settings, keep_text=True)


def _safe_settings(settings: Mapping[str, Any], keep_text: bool) -> dict[str, Any]:
    kept = {
        name: value if name in _SAFE_TEXT else _safe_value(value, keep_text)
        for name, value in settings.items()
        if not is_secret(name, value)
    }
    return {name: value for name, value in kept.items() if value != {}}


def _safe_value(value: Any, keep_text: bool) -> Any:
    if isinstance(value, Mapping):
        return _safe_settings(value, keep_text)
    if isinstance(value, list | tuple):
        return [_safe_value(element, keep_text) for element in value]
    if value is None or isinstance(value, int | float):
        return value
    text = without_secrets(str(value))
    return text if keep_text or _DIGEST.fullmatch(text) else f"#{short_hash([text])}"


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
_SPEED_AND_ACCESS_ARGS = {
    *("batch_size", "max_batch_size", "num_concurrent", "max_retries", "timeout", "parallelize"),
    *("gpu_memory_utilization", "mem_fraction_static", "max_num_seqs", "trust_remote_code"),
    *("tensor_parallel_size", "data_parallel_size", "tp_size", "dp_size", "verify_certificate"),
}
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


def as_arguments(args: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """lm-eval's `model_args` as a dict. They may come as "name=value,name=value"."""
    if isinstance(args, str):
        pairs = (entry.partition("=") for entry in args.split(",") if entry)
        return {key.strip(): value for key, _, value in pairs}
    return dict(args or {})


def deciding_arguments(args: Mapping[str, Any]) -> dict[str, Any]:
    """The model's arguments that could change an answer, without secrets."""
    return printable_settings({k: v for k, v in args.items() if k not in _SPEED_AND_ACCESS_ARGS})


def known_model_args(args: Mapping[str, Any] | str | None) -> dict[str, Any]:
    """The model's arguments that we read, which are the only ones that are safe to save."""
    known = {}
    for key, value in as_arguments(args).items():
        if key in _KNOWN_ARGS and value not in (None, ""):
            value = public_settings(value) if isinstance(value, Mapping) else value
            known[key] = without_secrets(value) if isinstance(value, str) else value
    return known


def first_of(args: Mapping[str, Any], names: tuple[str, ...]) -> str:
    return next((str(args[name]) for name in names if args.get(name)), "")


def weights_name(args: Mapping[str, Any]) -> str:
    return first_of(args, (*ADAPTER_ARGS, *BASE_ARGS))


def split_step(name: str) -> tuple[str, int | None]:
    """From "out/checkpoint-500" to ("out", 500). Any other name has no step."""
    name = name.removeprefix("./").rstrip("/\\") or name
    found = _CHECKPOINT.fullmatch(name)
    return (found[1] or ".", int(found[2])) if found else (name, None)


def location_of(name: str) -> str:
    """The real path of a local model, or of a checkpoint's training folder. Otherwise empty."""
    folder = Path(os.path.expanduser(split_step(name)[0]))  # noqa: PTH111  (which never raises)
    return os.path.realpath(folder) if name and os.path.exists(folder) else ""  # noqa: PTH110


def identity_of(args: Mapping[str, Any], model_name: str, backend: str) -> Identity:
    """The model's identity as far as its arguments give it, which is without a chat template."""
    named = weights_name(args) or model_name or backend or "unnamed"
    # lm-eval takes `model_name` from one of these arguments, so any other was put there by a user.
    if first_of(args, _NAMING_ARGS) and model_name not in ("", "None", *map(str, args.values())):
        named = model_name
    folders = [without_secrets(str(named)), args.get("subfolder"), args.get("variant")]
    model, step = split_step("/".join(map(str, filter(None, folders))))
    revision = str(args.get("peft_revision") or args.get("revision", "main"))
    if step is None and (given := first_of(args, ("step", "ckpt_step"))).isdigit():
        step = int(given)
    elif step is None and (named_step := _STEP_REVISION.search(revision)):
        step = int(named_step[1])
    return Identity(
        model, "" if revision == "main" else revision, step, _requested_quantization(args)
    )


def _requested_quantization(args: Mapping[str, Any]) -> str:
    for key, name in _QUANTIZATIONS.items():
        if (value := str(args.get(key, False))).lower() != "false":
            return name if value.lower() in ("true", "1") else f"{name} {value}"
    return first_of(args, ("quantization", "gguf_file"))
