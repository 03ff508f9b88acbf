"""Running tasks on one model after another, without ever paying for an answer twice."""

import gc
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.asking import has_chat_template
from ctg_tasks.harness.evaluation import load_tasks, run_tasks
from ctg_tasks.harness.options import Options
from ctg_tasks.io.files import write_atomically
from ctg_tasks.runner.engine import Engine
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runner.retrying import retry
from ctg_tasks.runner.shards import merged
from ctg_tasks.runner.sources import Source, expand, file_digest, fingerprint, weight_files
from ctg_tasks.runs.identity import printable_settings
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.writer import folder_name, write_run
from ctg_tasks.soundness.english import load_english_test

CACHE_FOLDER = ".ctg-cache"
POLL_SECONDS = 3.0
# Raised when a fix changes what a model answers, so that the cache cannot bring the fault back.
# Only transformers' back ends lost the special tokens of some reasoning formats.
_GENERATION_VERSION, _GENERATION_VERSION_OF_TRANSFORMERS = 2, 3


@dataclass
class Loaded:
    """A model in memory. `lm` has its cache, and `weights` is their fingerprint."""

    name: str
    lm: Any
    args: dict[str, Any]
    chat: bool
    weights: str
    is_identified: bool
    check_unchanged: Callable[[], None]


@dataclass
class Runner:
    """With `refresh`, no cached answer is used. `sample` runs a model in place of whole tasks."""

    options: Options
    engine: Engine
    output: Path
    say: Callable[[str], None]
    refresh: bool = False
    retries: int = 0
    sample: Callable[[list[str]], None] | None = None
    results: dict[str, Path] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tasks = load_tasks(self.options)["tasks"]
        self._cache = self.output / CACHE_FOLDER

    def models(self, names: Iterable[str]) -> list[str]:
        if not self.engine.loads_weights:
            return list(dict.fromkeys(names))
        return list(dict.fromkeys(model for name in names for model in expand(name)))

    def run_all(self, names: Iterable[str]) -> None:
        models = self.models(names)
        for model in models:
            self.run_one(model, models)

    def run_one(self, model: str, models: list[str]) -> None:
        self.say(f"[{models.index(model) + 1}/{len(models)}] {model}")
        self.failures.pop(model, None)
        with self.noting_failure(model):
            if self.repeats_a_checkpoint(model, models):
                self.say("Skipped: it has the weights of one of its checkpoints.")
            elif self.sample:
                self.sample([model])
            elif (path := self._run(model)) is not None:
                self.results[model] = path

    def check_output(self) -> None:
        write_atomically(self._cache / "format", b"1")

    @contextmanager
    def noting_failure(self, model: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            known = isinstance(error, CTGError)
            self.failures[model] = str(error) if known else f"{type(error).__name__}: {error}"
            self.say(f"Failed: {self.failures[model]}")

    def watch(self, folders: list[str], idle: float | None, show: Callable[[], None]) -> None:
        """Until nothing has changed for `idle` seconds, or else for ever.

        A checkpoint is tried once its files stand still for a moment, and again if they change.
        """
        seen: dict[str, object] = {}
        tried: dict[str, object] = {}
        last_change = time.monotonic()
        while idle is None or seen != tried or time.monotonic() - last_change < idle:
            with suppress(OSError):  # a folder went away under us
                models = self.models(folder for folder in folders if Path(folder).is_dir())
                # A training folder that has no checkpoint yet is no model.
                models = [
                    model for model in models if model not in folders or weight_files(Path(model))
                ]
                before, seen = seen, {model: _state(Path(model)) for model in models}
                tried = {model: state for model, state in tried.items() if model in seen}
                due = [m for m, state in seen.items() if before.get(m) == state != tried.get(m)]
                for model in (model for model in due if Path(model).exists()):
                    tried[model] = seen[model]
                    self.run_one(model, models)
                if any(model in self.results for model in due):
                    show()
                if due or seen != before:
                    last_change = time.monotonic()
            for model in [failed for failed in self.failures if not Path(failed).exists()]:
                del self.failures[model]
                self.say(f"{model} was deleted before it could be scored.")
            time.sleep(POLL_SECONDS)

    def cached(self, name: str) -> dict[str, int]:
        """How many of each task's prompts need not be asked. It writes nothing."""
        source = self.engine.source(name)
        answers = self._answers(name, fingerprint(source, self._cache / "digests", remember=False))
        found = self.engine.backend.cached(self.options, source.model_args, answers)
        return {} if self.refresh else found

    def repeats_a_checkpoint(self, name: str, models: list[str]) -> bool:
        def weights(path: Path) -> list[str]:
            return [file_digest(file, self._cache / "digests") for file in weight_files(path)]

        folder = Path(name)
        inside = [Path(model) for model in models if Path(model).parent == folder != Path(model)]
        return self.engine.loads_weights and any(
            weights(folder) == weights(checkpoint) for checkpoint in reversed(inside)
        )

    def _answers(self, name: str, weights: str) -> Path:
        """lm-eval adds the prompt and the generation settings to this key."""
        is_transformers = self.engine.backend.is_transformers
        version = _GENERATION_VERSION_OF_TRANSFORMERS if is_transformers else _GENERATION_VERSION
        deciding = [version, *self.engine.deciding(name)]
        return self._cache / "answers" / f"{weights}-{short_hash(deciding)}"

    @contextmanager
    def loaded(self, name: str, is_new: bool = True) -> Iterator[Loaded]:
        """A model that `is_new` has not been loaded for this run before."""
        backend, source = self.engine.backend, self.engine.source(name)
        weights = fingerprint(source, self._cache / "digests")
        answers, args = self._answers(name, weights), source.model_args
        if self.refresh and is_new:
            _forget(answers)
        if any(task.suite.needs_english_test for task in self.tasks.values()):
            load_english_test()  # before a model that may take minutes to load

        def check_unchanged() -> None:
            # A trainer removes old checkpoints, whose weights stay mapped from the disk.
            is_there = all(path.exists() for path in source.paths)
            if is_there and fingerprint(source, self._cache / "digests") != weights:
                _forget(answers)
                raise CTGError("its files changed while in use: it is still being written.")

        gc.collect()  # the last model must leave the GPU before the next one comes
        with ExitStack() as stack:
            model = backend.load(args | self._merged(source, stack), self.engine.running)
            check_unchanged()
            chat = self.options.uses_chat_template(has_chat_template(model))
            lm = stack.enter_context(backend.caching(model, args, answers))
            is_identified = self.engine.identifies(source)
            yield Loaded(name, lm, args, chat, weights, is_identified, check_unchanged)

    def _run(self, name: str) -> Path | None:
        options, backend, source = self.options, self.engine.backend, self.engine.source(name)
        answers = self._answers(name, fingerprint(source, self._cache / "digests"))
        described = {task: loaded.config.metadata for task, loaded in self.tasks.items()}
        asked = [described, options.limit, options.gen_kwargs, options.system_instruction]
        key = f"{answers.name}-{short_hash([*asked, options.chat_template])}"
        receipt = self._cache / "finished" / short_hash([printable_settings(source.model_args)])
        path = None if self.refresh else self._finished(receipt, key)
        if path and not (self.retries and _retries_made(path) < self.retries):
            self.say("Skipped: these weights have finished these tasks.")
            return path
        with self.loaded(name) as model:
            lm, args, chat = model.lm, model.args, model.chat
            if source.shards is None:
                self.say(backend.command(options, self.engine.running | args, self.output))
            questioner = Questioner(lm, options, chat) if self.retries else None
            results = None if path else run_tasks(lm, options, backend.name, args, chat)
            # Under tensor parallelism, every process has the results.
            if results is not None and os.environ.get("RANK", "0") == "0":
                model.check_unchanged()
                samples = results.pop("samples")
                path = write_run(self.output / folder_name(results["model_name"]), results, samples)
                entry = {"key": key, "results": os.path.relpath(path, self.output)}
                if model.is_identified:
                    write_atomically(receipt, json.dumps(entry).encode())
            if questioner:
                retry(questioner, path, self.retries, self.say)
            if path and not model.is_identified:  # the name may stand for other weights next time
                lm.answers.forget()
        return path

    def _merged(self, source: Source, stack: ExitStack) -> dict[str, str]:
        if source.shards is None:
            return {}
        self.say("Merging its shards.")
        return {"pretrained": stack.enter_context(merged(source.shards, source.base, self._cache))}

    def _finished(self, receipt: Path, key: str) -> Path | None:
        """The model's last results file, if it is for this key and is still whole."""
        try:
            entry = json.loads(receipt.read_bytes())
            path: Path = self.output / entry["results"]
            whole = entry["key"] == key and all(map(read_samples, load_runs(path).runs))
        except (OSError, ValueError, KeyError):
            return None
        return path if whole else None


def _retries_made(path: Path) -> int:
    return min(Retries.of(run).count for run in load_runs(path).runs)


def _forget(answers: Path) -> None:
    for database in answers.parent.glob(f"{answers.name}*"):
        database.unlink(missing_ok=True)


def _state(folder: Path) -> object:
    """Its files' sizes and times. A tokenizer or a config may also come to the folder above."""
    above = (*folder.parent.glob("tokenizer*"), *folder.parent.glob("config.json"))
    files = {*folder.glob("*.*"), *weight_files(folder), *above}
    return {path: (status.st_size, status.st_mtime_ns) for path in files if (status := path.stat())}
