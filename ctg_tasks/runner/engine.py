"""The back end that `ctg run` uses, with the arguments that it gives it for each model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.chat import OPENAI, is_pinned, url_from_environment
from ctg_tasks.harness.backends.loading import Backend
from ctg_tasks.harness.patches.discovery import CHAT, LOCAL
from ctg_tasks.runner.sources import Source, adapter_rank, resolve
from ctg_tasks.runs.identity import deciding_arguments

DEFAULT_BATCH_SIZE = 16
# Engines that batch by themselves only need enough prompts at a time.
_ENGINE_BATCH_SIZE = 512
_VLLM_RANKS = (16, 32, 64, 128, 256, 320, 512)  # it takes only these, and by default the first


class Engine:
    """The arguments are options of `ctg run`, of which `model_args` has the last word."""

    def __init__(
        self,
        backend: str | None,
        model_args: Mapping[str, Any],
        batch_size: int | None = None,
        device: str | None = None,
        dtype: str | None = None,
        four_bit: bool = False,
        tokenizer: str | None = None,
        base: str | None = None,
        batch_api: bool = False,
    ) -> None:
        backend = backend or (CHAT if batch_api or "base_url" in model_args else LOCAL)
        if batch_api and backend != CHAT:
            raise CTGError(f"--batch-api needs the back end {CHAT}. Leave --backend out.")
        if four_bit and backend != LOCAL:
            raise CTGError(f"--4bit needs the back end {LOCAL}. Give others --model-args.")
        self.backend, self.batch_api = Backend(backend, batch_api), batch_api
        self._model_args = dict(model_args)
        if backend in (CHAT, "openai-chat-completions") and (url := url_from_environment()):
            self._model_args.setdefault("base_url", url)
        self._batch_size, self._device, self._dtype = batch_size, device, dtype
        self._four_bit, self._tokenizer, self._base = four_bit, tokenizer, base
        self.loads_weights = self.backend.name_argument == "pretrained"

    def source(self, name: str) -> Source:
        """All the arguments that decide a model's answers, and the files behind them."""
        source = self._locate(name)
        args = source.model_args | self._number_format | self._model_args
        # Any argument that is a path, such as an adapter's or a GGUF file's, may hold weights.
        texts = [value for value in (name, *self._model_args.values()) if isinstance(value, str)]
        others = [Path(text) for text in texts if 0 < len(text) < 250 and Path(text).exists()]
        return replace(source, model_args=args, paths=list(dict.fromkeys(source.paths + others)))

    def identifies(self, source: Source) -> bool:
        """Whether other weights under the same name would be noticed."""
        if not self.backend.is_server:
            return bool(source.paths)
        args = source.model_args
        return is_pinned(args.get("base_url", OPENAI), args.get(self.backend.name_argument, ""))

    def _locate(self, name: str) -> Source:
        backend = self.backend
        as_named = Source({backend.name_argument: name} if name else {}, [])
        if not self.loads_weights or name.endswith(".gguf") or "gguf_file" in self._model_args:
            return as_named
        try:
            source = resolve(name, self._tokenizer or self._model_args.get("tokenizer"), self._base)
        except CTGError:
            if backend.name in (LOCAL, "hf") or Path(name).is_dir():
                raise
            return as_named  # an engine may know names that the hub does not
        return replace(source, model_args=self._by_backends_names(source))

    def _by_backends_names(self, source: Source) -> dict[str, Any]:
        """A source's arguments, renamed from those of `ctg-hf` to this back end's own."""
        backend, args = self.backend, dict(source.model_args)
        if backend.takes("tokenizer_path") and "tokenizer" in args:
            args["tokenizer_path"] = args.pop("tokenizer")
        if "peft" not in args or backend.name == LOCAL:
            return args
        adapter_argument = next(filter(backend.takes, ("peft", "lora_local_path")), None)
        if adapter_argument is None or "peft_revision" in args:
            raise CTGError(f"{backend.name} cannot load this adapter. Merge it, or use {LOCAL}.")
        args[adapter_argument] = args.pop("peft")
        if backend.takes("max_lora_rank") and (rank := adapter_rank(source)) > _VLLM_RANKS[0]:
            args["max_lora_rank"] = next((size for size in _VLLM_RANKS if size >= rank), rank)
        return args

    @property
    def _number_format(self) -> dict[str, Any]:
        """The arguments for the dtype and for 4-bit loading."""
        dtype = self._dtype
        if self.backend.is_transformers and not dtype:
            # bfloat16 is far slower on many CPUs, and changes the answers.
            dtype = "float32" if self.placement["device"] == "cpu" else "auto"
        wanted = {"dtype": dtype, "load_in_4bit": self._four_bit}
        return {key: value for key, value in wanted.items() if value}

    @cached_property
    def placement(self) -> dict[str, Any]:
        """The arguments that say where the model runs, and on how many prompts at a time."""
        if self.backend.is_server:
            return {"num_concurrent": self._batch_size or DEFAULT_BATCH_SIZE}
        if self.backend.is_transformers:
            import torch

            device = self._device or ("cuda" if torch.cuda.is_available() else "cpu")
            return {"device": device, "batch_size": self._batch_size or DEFAULT_BATCH_SIZE}
        wanted = {"device": self._device, "batch_size": self._batch_size or _ENGINE_BATCH_SIZE}
        return {key: value for key, value in wanted.items() if value and self.backend.takes(key)}

    def cache_key(self, name: str) -> list[Any]:
        """What decides a model's answers, beside its files and the requests."""
        key = [self._number_format, self.placement.get("device", "").partition(":")[0]]
        others = deciding_arguments(self._model_args)
        if self.backend.name == LOCAL and not others:
            return key  # so a copy of a model under another name shares its answers
        return [*key, self.backend.name, name, sorted(others.items())]
