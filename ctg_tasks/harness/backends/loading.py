"""Any of lm-eval's back ends, as `ctg run` loads it and gives it a cache."""

import inspect
import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.api.registry import get_model, model_registry
from lm_eval.utils import set_torch_seed
from sqlitedict import SqliteDict

from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.harness.asking import has_chat_template, kinds_of
from ctg_tasks.harness.backends.answers import Answers, OneModelsCache
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.discovery import register_backends
from ctg_tasks.runs.identity import BASE_ARGS, printable_settings

_SEED = 1234  # lm-eval's own


class Backend:
    """`name_argument` is the one of `model_args` that takes the model's name."""

    def __init__(self, name: str) -> None:
        register_backends()
        if name not in model_registry:
            raise CTGError(f'"{name}" is not a back end. {suggest(name, list(model_registry))}')
        try:
            self._class = get_model(name)
        except ImportError as error:
            remedy = f"Try: pip install 'lm-eval[{name.partition('-')[0]}]'"
            raise CTGError(f"The back end {name} lacks a package ({error}). {remedy}") from None
        kinds = kinds_of(self._class)
        self.name, self.is_transformers = name, "HFLM" in kinds
        self.is_server = "TemplateAPI" in kinds
        self._parameters = {
            parameter
            for kind in self._class.__mro__
            for parameter in inspect.signature(kind.__init__).parameters
        }
        self.name_argument = next(
            (argument for argument in BASE_ARGS if self.takes(argument)), "model"
        )

    def takes(self, argument: str) -> bool:
        return argument in self._parameters

    def load(self, model_args: Mapping[str, Any], running: Mapping[str, Any]) -> Any:
        """`running` has the arguments that change no answer, such as the batch size."""
        return self._class(**{**running, **model_args})

    @contextmanager
    def caching(
        self, lm: Any, model_args: Mapping[str, Any], cache: Path
    ) -> Iterator[OneModelsCache]:
        set_torch_seed(_SEED)
        caching = OneModelsCache(lm, f"{cache}_rank{lm.rank}.db", model_args)
        with closing(caching.dbdict):
            yield caching

    def cached(
        self, options: Options, model_args: Mapping[str, Any], cache: Path
    ) -> dict[str, int]:
        """How many of each task's prompts have an answer. No weights are loaded."""
        if not (files := sorted(cache.parent.glob(f"{cache.name}_rank*.db"))):
            return {}
        counts = {}
        with ExitStack() as stack:
            caches = [Answers(stack.enter_context(SqliteDict(str(f), flag="r"))) for f in files]
            template = self._template(options, model_args)
            for name, task in load_tasks(options)["tasks"].items():
                requests = requests_of(task, options, template)
                places = [(answers, answers.limits(requests)) for answers in caches]
                counts[name] = sum(any(_is_in(*place, r) for place in places) for r in requests)
        return counts

    def _template(self, options: Options, model_args: Mapping[str, Any]) -> Any:
        if self.is_server or not self.takes("pretrained"):
            lm = self._class(**model_args)
            is_used = options.uses_chat_template(has_chat_template(lm))
            return lm.apply_chat_template if is_used else None
        from transformers import AutoTokenizer

        name = model_args.get("tokenizer") or model_args["pretrained"]
        tokenizer = AutoTokenizer.from_pretrained(name, revision=model_args.get("revision"))
        extra = dict(model_args.get("chat_template_args") or {})
        extra |= {key: model_args[key] for key in ("enable_thinking",) if key in model_args}
        template = partial(
            tokenizer.apply_chat_template, tokenize=False, add_generation_prompt=True
        )
        is_used = options.uses_chat_template(bool(tokenizer.chat_template))
        return partial(template, **extra) if is_used else None

    def command(self, options: Options, arguments: Mapping[str, Any], output: Path) -> str:
        """The `lm_eval` command that gives the same scores, but for any secrets."""
        model_args = printable_settings(arguments)
        running = {name: model_args.pop(name, None) for name in ("device", "batch_size")}
        plain = not any(set(str(value)) & set(",={") for value in model_args.values())
        pairs = ",".join(f"{key}={value}" for key, value in model_args.items())
        settings = options.settings.to_metadata()
        generation = printable_settings(options.gen_kwargs)
        flags = {
            "model": self.name,
            "model_args": pairs if plain else json.dumps(model_args),
            "tasks": ",".join(options.tasks),
            **running,
            "limit": options.limit,
            "metadata": json.dumps(settings) if settings else None,
            "gen_kwargs": json.dumps(generation) if generation else None,
            "system_instruction": options.system_instruction,
            "include_path": next(iter(options.include_paths), None),
            "output_path": output,
        }
        words = [
            word for name, value in flags.items() if value for word in (f"--{name}", str(value))
        ]
        return shlex.join(["lm_eval", *words, "--log_samples"])


def _is_in(answers: Answers, limits: set[int], request: Any) -> bool:
    prompt, settings = request.args
    roomy = prompt, settings | {"max_gen_toks": settings["max_gen_toks"] + request.room}
    return any(answers.find(asked, limits) is not None for asked in (request.args, roomy))
