"""The back end that `ctg run` uses, with the arguments that it gives it for each model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.chat import OPENAI, is_pinned
from ctg_tasks.harness.backends.loading import Backend
from ctg_tasks.harness.patches.discovery import LOCAL
from ctg_tasks.runner.sources import Source, adapter_rank, resolve
from ctg_tasks.runs.identity import deciding_arguments

DEFAULT_BATCH_SIZE = 16
# Engines that batch by themselves only need enough prompts at a time.
_ENGINE_BATCH_SIZE = 512
_VLLM_RANKS = (16, 32, 64, 128, 256, 320, 512)  # it takes only these, and by default the first


@dataclass(frozen=True)
class Engine:
    """`given` is `--model-args`, which has the last word. The rest are flags of `ctg run`."""

    backend: Backend
    given: Mapping[str, Any]
    batch_size: int | None = None
    device: str | None = None
    dtype: str | None = None
    four_bit: bool = False
    tokenizer: str | None = None
    base: str | None = None

    def __post_init__(self) -> None:
        if self.four_bit and self.backend.name != LOCAL:
            raise CTGError(f"--4bit needs the back end {LOCAL}. Give others --model-args.")

    @property
    def loads_weights(self) -> bool:
        return self.backend.name_argument == "pretrained"

    def source(self, name: str) -> Source:
        source = self._located(name)
        args = source.model_args | self._loading | dict(self.given)
        # Any argument that is a path, such as an adapter's or a GGUF file's, may hold weights.
        texts = (
            value for value in (name, *self.given.values()) if value and isinstance(value, str)
        )
        others = [Path(text) for text in texts if len(text) < 250 and Path(text).exists()]
        return replace(source, model_args=args, paths=list(dict.fromkeys(source.paths + others)))

    def identifies(self, source: Source) -> bool:
        """Whether other weights would be noticed."""
        if not self.backend.is_server:
            return bool(source.paths)
        args = source.model_args
        return is_pinned(args.get("base_url", OPENAI), args.get(self.backend.name_argument, ""))

    def _located(self, name: str) -> Source:
        backend = self.backend
        plain = Source({backend.name_argument: name} if name else {}, [])
        if not self.loads_weights or (name.endswith(".gguf") or "gguf_file" in self.given):
            return plain
        try:
            source = resolve(name, self.tokenizer or self.given.get("tokenizer"), self.base)
        except CTGError:
            if backend.name == LOCAL or backend.name == "hf" or Path(name).is_dir():
                raise
            return plain  # it may know names that the hub does not
        args = dict(source.model_args)
        if backend.takes("tokenizer_path") and "tokenizer" in args:
            args["tokenizer_path"] = args.pop("tokenizer")
        if "peft" in args and backend.name != LOCAL:
            if "peft_revision" in args or not (
                backend.takes("peft") or backend.takes("lora_local_path")
            ):
                raise CTGError(
                    f"{backend.name} cannot load this adapter. Merge it, or use {LOCAL}."
                )
            args["peft" if backend.takes("peft") else "lora_local_path"] = args.pop("peft")
            if backend.takes("max_lora_rank") and (rank := adapter_rank(source)) > _VLLM_RANKS[0]:
                args["max_lora_rank"] = next((n for n in _VLLM_RANKS if n >= rank), rank)
        return replace(source, model_args=args)

    @property
    def _loading(self) -> dict[str, Any]:
        dtype = self.dtype
        if self.backend.is_transformers:
            # bfloat16 is far slower on many CPUs, and changes the answers.
            dtype = dtype or ("float32" if self.running["device"] == "cpu" else "auto")
        return ({"dtype": dtype} if dtype else {}) | (
            {"load_in_4bit": True} if self.four_bit else {}
        )

    @property
    def running(self) -> dict[str, Any]:
        """The arguments that say where and how many at a time."""
        if self.backend.is_server:
            return {"num_concurrent": self.batch_size or DEFAULT_BATCH_SIZE}
        if self.backend.is_transformers:
            import torch

            device = self.device or ("cuda" if torch.cuda.is_available() else "cpu")
            return {"device": device, "batch_size": self.batch_size or DEFAULT_BATCH_SIZE}
        wanted = {"device": self.device, "batch_size": self.batch_size or _ENGINE_BATCH_SIZE}
        return {key: value for key, value in wanted.items() if value and self.backend.takes(key)}

    def deciding(self, name: str) -> list[Any]:
        """What decides the answers, beside the files and the requests."""
        others = deciding_arguments(self.given)
        is_plain = self.backend.name == LOCAL and not others
        named = [] if is_plain else [self.backend.name, name, sorted(others.items())]
        return [self._loading, self.running.get("device", "").partition(":")[0], *named]
