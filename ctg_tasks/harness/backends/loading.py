"""Any of lm-eval's back ends, as `ctg run` loads it and gives it a cache."""

import json
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from lm_eval.api.registry import get_model, model_registry
from lm_eval.utils import set_torch_seed
from sqlitedict import SqliteDict

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.harness.abilities import (
    Abilities,
    constructor_parameters,
    is_server,
    is_transformers,
)
from ctg_tasks.harness.backends.batch import BatchLM
from ctg_tasks.harness.backends.function import TokenizerOnly
from ctg_tasks.harness.cache import CompletionCache, LMWithOwnCache
from ctg_tasks.harness.completer import Completer
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.discovery import register_backends
from ctg_tasks.harness.reasoning_room import cached_answer
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.runs.identity import BASE_ARGS, printable_settings
from ctg_tasks.tasks.item import key_in

_SEED = 1234  # lm-eval's own


class Backend:
    """A back end before it has a model. `name_argument` is the argument that names the model."""

    def __init__(self, name: str, batch_api: bool = False) -> None:
        register_backends()
        if name not in model_registry:
            raise CTGError(f'"{name}" is not a back end. {suggest(name, list(model_registry))}')
        try:
            self._class = get_model(name)
        except ImportError as error:
            remedy = f"Try: pip install 'lm-eval[{name.partition('-')[0]}]'"
            raise CTGError(f"The back end {name} lacks a package ({error}). {remedy}") from None
        self.name, self._batch_api = name, batch_api
        self.is_transformers, self.is_server = is_transformers(self._class), is_server(self._class)
        self._parameters = constructor_parameters(self._class)
        self.name_argument = next(filter(self.takes, BASE_ARGS), "model")

    def takes(self, argument: str) -> bool:
        return argument in self._parameters

    @contextmanager
    def load(
        self,
        arguments: Mapping[str, Any],
        model_args: Mapping[str, Any],
        cache: Path,
        seeded: bool = True,
    ) -> Iterator[LMWithOwnCache]:
        """The model that `arguments` load, with its cache. `model_args` are those to record."""
        arguments = dict(arguments)
        if self.is_transformers and "enable_thinking" in arguments:
            # `hf` refuses the plain argument without a `think_end_token`, which we do not need.
            thinking = {"enable_thinking": arguments.pop("enable_thinking")}
            arguments["chat_template_args"] = arguments.get("chat_template_args", {}) | thinking
        lm = BatchLM(cache, **arguments) if self._batch_api else self._class(**arguments)
        if seeded:  # a judge is not: it may share its process with a trainer
            set_torch_seed(_SEED)
        with_cache = LMWithOwnCache(lm, f"{cache}_rank{lm.rank}.db", model_args)
        with closing(with_cache.dbdict):
            yield with_cache

    def forget_saved(self, cache: Path) -> None:
        for file in _cache_files(cache):
            with SqliteDict(str(file)) as database:
                CompletionCache(database).forget_saved()

    def cached_answers(
        self, options: Options, model_args: Mapping[str, Any], cache: Path, command: str | None
    ) -> dict[str, dict[tuple[str, int], Completion]]:
        """Each task's answers that the command would find in the cache. No weights are loaded."""
        files = _cache_files(cache)
        if not files:
            return {}
        completer = Completer(self._without_weights(model_args), model_args, only_our_tasks=True)
        answers: dict[str, dict[tuple[str, int], Completion]] = defaultdict(dict)
        with ExitStack() as stack:
            databases = [stack.enter_context(SqliteDict(str(file), flag="r")) for file in files]
            # Answers that another command has saved would be dropped first.
            caches = [own for own in map(CompletionCache, databases) if not own.saved_keys(command)]
            for name, task in load_tasks(options)["tasks"].items():
                for request, own in product(requests_of(task, options, completer.lm), caches):
                    look_up = partial(completer.look_up, own)
                    if answer := cached_answer(request, look_up, completer.abilities):
                        answers[name][key_in(request.doc)] = answer
        return answers

    def cached_answers_to(
        self,
        requests_for: Callable[[Abilities], list[OurRequest]],
        model_args: Mapping[str, Any],
        cache: Path,
    ) -> list[Completion | None]:
        """The same for requests of no task, from the cache of a single process."""
        completer = Completer(self._without_weights(model_args), model_args, only_our_tasks=True)
        abilities = completer.abilities
        with SqliteDict(str(_cache_files(cache)[0]), flag="r") as database:
            look_up = partial(completer.look_up, CompletionCache(database))
            return [
                cached_answer(request, look_up, abilities) for request in requests_for(abilities)
            ]

    def _without_weights(self, model_args: Mapping[str, Any]) -> Any:
        """A stand-in for the back end that can format prompts, but loads no weights."""
        if self.is_server or not self.takes("pretrained"):  # it is only a client
            return self._class(**model_args)
        from transformers import AutoTokenizer

        name = model_args.get("tokenizer") or model_args["pretrained"]
        tokenizer = AutoTokenizer.from_pretrained(name, revision=model_args.get("revision"))
        template_args = dict(model_args.get("chat_template_args") or {})
        if "enable_thinking" in model_args:
            template_args["enable_thinking"] = model_args["enable_thinking"]
        lm: Any = TokenizerOnly(tokenizer, template_args, model_args)
        lm.tok_encode = tokenizer.encode
        return lm

    def command(self, options: Options, arguments: Mapping[str, Any], output: Path) -> str:
        """The `lm_eval` command that gives the same scores, with any secrets hidden."""
        model_args = printable_settings(arguments)
        own_flags = {name: model_args.pop(name, None) for name in ("device", "batch_size")}
        needs_json = any(set(str(value)) & set(",={") for value in model_args.values())
        pairs = ",".join(f"{key}={value}" for key, value in model_args.items())
        settings = options.settings.to_metadata()
        generation = printable_settings(options.gen_kwargs)
        flags = {
            "model": self.name,
            "model_args": json.dumps(model_args) if needs_json else pairs,
            "tasks": ",".join(options.tasks),
            **own_flags,
            "limit": options.limit,
            "metadata": json.dumps(settings) if settings else None,
            "gen_kwargs": json.dumps(generation) if generation else None,
            "system_instruction": options.system_instruction,
            "include_path": next(iter(options.include_paths), None),
            "output_path": output,
        }
        words = ["lm_eval"]
        for name, value in flags.items():
            if value:
                words += [f"--{name}", str(value)]
        return shlex.join([*words, "--log_samples"])


def _cache_files(cache: Path) -> list[Path]:
    return sorted(cache.parent.glob(f"{cache.name}_rank*.db"))
