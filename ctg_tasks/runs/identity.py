"""Which model a run is of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ctg_tasks.suites.item import short_hash

_CHECKPOINT = re.compile(r"(?:(.+?)[/\\]+)?(?:checkpoint|global_step|step)[-_]?(\d{1,15})")
_STEP_REVISION = re.compile(r"step[-_]?(\d{1,15})")
_URL_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*=.*")

_SECRET_KEY = re.compile(r"key|(^|[_-])token$|secret|password|auth|header", re.IGNORECASE)

GENERATION_ARGS = (
    "enable_thinking",
    "chat_template_args",
    "think_end_token",
    "max_length",
    "add_bos_token",
)
# All of model_args that is ever read or copied. The rest may hold keys and tokens.
_KNOWN_ARGS = (
    "pretrained",
    "model",
    "peft",
    "delta",
    "revision",
    "subfolder",
    "dtype",
    "load_in_4bit",
    "load_in_8bit",
    "quantization",
    "gguf_file",
    "autogptq",
    "gptqmodel",
    "step",
    *GENERATION_ARGS,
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


def without_secrets(name: str) -> str:
    return _URL_SECRETS.sub("", name) if "://" in name else name


def public_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Extra settings are forwarded to APIs and templates, and so may hold credentials."""
    return {
        key: public_settings(value) if isinstance(value, Mapping) else value
        for key, value in settings.items()
        if not _SECRET_KEY.search(key)
    }


def _model_args(config: Mapping[str, Any]) -> Mapping[str, Any]:
    args = config.get("model_args") or {}
    if isinstance(args, str):
        pairs = (entry.partition("=") for entry in args.split(","))
        return {key.strip(): value for key, _, value in pairs}
    return dict(args)


def known_model_args(config: Mapping[str, Any]) -> dict[str, Any]:
    known = {}
    for key, value in _model_args(config).items():
        if key in _KNOWN_ARGS and value not in (None, ""):
            value = public_settings(value) if isinstance(value, Mapping) else value
            known[key] = without_secrets(value) if isinstance(value, str) else value
    return known


def origin_of(results: Mapping[str, Any]) -> str:
    """A digest of the server or hub commit that answered, if known: names are reused."""
    config = results.get("config") or {}
    known = _model_args(config).get("base_url") or config.get("model_sha")
    return short_hash([without_secrets(str(known))]) if known else ""


def identity_of(results: Mapping[str, Any], chat_template: bool) -> Identity:
    config = results.get("config") or {}
    args = known_model_args(config)
    named = args.get("peft") or args.get("pretrained") or args.get("model") or config.get("model")
    model = without_secrets(str(results.get("model_name") or named or "unnamed"))
    if "subfolder" in args:
        model = f"{model}/{args['subfolder']}"
    model = model.removeprefix("./").rstrip("/\\") or model
    revision = str(args.get("revision", "main"))
    step = int(args["step"]) if str(args.get("step")).isdigit() else None
    if checkpoint := _CHECKPOINT.fullmatch(model):
        model, step = checkpoint[1] or ".", int(checkpoint[2])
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
    names = {
        "load_in_4bit": "4bit",
        "load_in_8bit": "8bit",
        "autogptq": "gptq",
        "gptqmodel": "gptq",
    }
    for key, name in names.items():
        if str(args.get(key, False)).lower() != "false":
            return name
    return str(args.get("quantization") or args.get("gguf_file") or "")
