"""Running tasks on one model after another, without ever paying for an answer twice."""

import gc
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.evaluation import load_tasks, run_tasks
from ctg_tasks.harness.options import Options
from ctg_tasks.io.files import write_atomically
from ctg_tasks.output.terminal import say
from ctg_tasks.runner.engine import Engine
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runner.retrying import retry
from ctg_tasks.runner.shards import merged
from ctg_tasks.runner.sources import file_digest, fingerprint, models_named_by, weight_files
from ctg_tasks.runs.identity import printable_settings
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.writer import folder_name, write_run
from ctg_tasks.soundness.english import load_english_test

CACHE_FOLDER = ".ctg-cache"
# Raised when a fix changes what a model answers, so that the cache cannot bring the fault back.
# Only transformers' back ends lost the special tokens of some reasoning formats.
_GENERATION_VERSION, _GENERATION_VERSION_OF_TRANSFORMERS = 2, 3


@dataclass
class Runner:
    """Runs models, and collects each one's results file or the cause of its failure.

    Attributes:
        command: A digest of all that the user asked for, which is the same when they repeat it.
        refresh: Use no cached answer.
        max_cost: The budget, which is not a part of the `command`.
        is_cut_short: The budget ran out, so a larger one may go on with the cached answers.
        run_in_rounds: If set, it runs a model in the place of the whole tasks.
    """

    options: Options
    engine: Engine
    output: Path
    command: str
    refresh: bool = False
    retries: int = 0
    max_cost: float = math.inf
    is_cut_short: bool = False
    run_in_rounds: Callable[[list[str]], None] | None = None
    results: dict[str, Path] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tasks = load_tasks(self.options)["tasks"]
        self._cache = self.output / CACHE_FOLDER
        self._digests = self._cache / "digests"
        self._unidentified_caches: set[Path] = set()

    def check_output_is_writable(self) -> None:
        write_atomically(self._cache / "format", b"1")

    def models(self, names: Iterable[str]) -> list[str]:
        """The distinct models that the names stand for. A training folder is its checkpoints."""
        if self.engine.loads_weights:
            names = [model for name in names for model in models_named_by(name)]
        return list(dict.fromkeys(names))

    def run_one(self, name: str, models: list[str]) -> None:
        """Runs one of the `models`. A failure is noted, so that the others can still run."""
        say(f"[{models.index(name) + 1}/{len(models)}] {name}")
        self.failures.pop(name, None)
        with self.noting_failure(name):
            if self.repeats_a_checkpoint(name, models):
                say("Skipped: it has the weights of one of its checkpoints.")
            elif self.run_in_rounds:
                self.run_in_rounds([name])
            elif (path := self._run_whole_tasks(name)) and _is_first_process():
                self.results[name] = path

    @contextmanager
    def noting_failure(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_ours = isinstance(error, CTGError)
            self.failures[name] = str(error) if is_ours else f"{type(error).__name__}: {error}"
            say(f"Failed: {self.failures[name]}")

    def cached_answers(self, name: str) -> dict[str, dict[tuple[str, int], Completion]]:
        """Each task's answers that need not be asked for, by their keys. It writes nothing."""
        source = self.engine.source(name)
        cache = self._cache_of(name, fingerprint(source, self._digests, remember=False))
        if self.refresh:
            return {}
        resumed = self._resumed_command(cache)
        return self.engine.backend.cached_answers(self.options, source.model_args, cache, resumed)

    def _resumed_command(self, cache: Path) -> str | None:
        """This command, unless it has finished before and has no larger budget to go on with."""
        with suppress(OSError, ValueError):
            if self.max_cost <= float(_last_budget(cache).read_text()):
                return None
        return self.command

    def repeats_a_checkpoint(self, name: str, models: list[str]) -> bool:
        """Whether it is a training folder whose own model is also one of its checkpoints."""

        def digests(folder: Path) -> list[str]:
            return [file_digest(file, self._digests) for file in weight_files(folder)]

        inside = [Path(m) for m in models if m != name and Path(m).parent == Path(name)]
        return self.engine.loads_weights and any(
            digests(Path(name)) == digests(checkpoint) for checkpoint in reversed(inside)
        )

    def _cache_of(self, name: str, weights: str) -> Path:
        """How the paths of a model's cache files begin. Each process has a file of its own."""
        is_transformers = self.engine.backend.is_transformers
        version = _GENERATION_VERSION_OF_TRANSFORMERS if is_transformers else _GENERATION_VERSION
        key = short_hash([version, *self.engine.cache_key(name)])
        return self._cache / "answers" / f"{weights}-{key}"

    @contextmanager
    def load(self, name: str, is_first_time: bool = True) -> Iterator[LoadedModel]:
        source = self.engine.source(name)
        weights = fingerprint(source, self._digests)
        cache = self._cache_of(name, weights)
        if self.refresh and is_first_time:
            _delete(cache)
        if any(task.suite.needs_english_test for task in self.tasks.values()):
            load_english_test()  # before a model that may take minutes to load

        def check_unchanged() -> None:
            # A trainer removes old checkpoints, whose weights stay mapped from the disk.
            is_there = all(path.exists() for path in source.paths)
            if is_there and fingerprint(source, self._digests) != weights:
                _delete(cache)
                raise CTGError("its files changed while in use: it is still being written.")

        gc.collect()  # the last model must leave the GPU before the next one comes
        with ExitStack() as stack:
            arguments = self.engine.placement | source.model_args
            if source.shards:
                say("Merging its shards.")
                folder = stack.enter_context(merged(source.shards, source.base, self._cache))
                arguments["pretrained"] = folder
            lm = stack.enter_context(self.engine.backend.load(arguments, source.model_args, cache))
            check_unchanged()
            if not (is_identified := self.engine.identifies(source)):
                lm.cache.forget_saved(unless_by=self._resumed_command(cache))
                if lm.cache.saved_keys(unless_by=None):
                    say("Going on with cached answers. If the weights have changed, add --refresh.")
                _last_budget(cache).unlink(missing_ok=True)
                self._unidentified_caches.add(cache)
            yield LoadedModel(name, lm, self.options, weights, is_identified, check_unchanged)

    def _run_whole_tasks(self, name: str) -> Path | None:
        """Returns the results file. A process other than the first may have none."""
        options = self.options
        backend = self.engine.backend
        source = self.engine.source(name)
        receipt = self._cache / "finished" / short_hash([printable_settings(source.model_args)])
        key = self._key_of_run(self._cache_of(name, fingerprint(source, self._digests)))
        path = None if self.refresh else self._finished_run(receipt, key)
        if path and (not self.retries or _retries_made(path) >= self.retries):
            say("Skipped: these weights have finished these tasks.")
            return path
        with self.load(name) as model:
            if source.shards is None:
                say(
                    backend.command(options, self.engine.placement | source.model_args, self.output)
                )
            if self.retries:
                model.check_can_ask_items()
            if path is None and (path := self._evaluate(model)) and model.is_identified:
                entry = {"key": key, "results": os.path.relpath(path, self.output)}
                write_atomically(receipt, json.dumps(entry).encode())
            self.finish_model(model, path)
        return path

    def finish_model(self, model: LoadedModel, results: Path | None) -> None:
        """Adds any retries to a model's saved run, and notes that its answers are saved."""
        retry(model, results, self.retries)
        if results and not model.is_identified:
            model.lm.cache.mark_saved(self.command)

    def finish(self) -> None:
        """Drops the cached answers of servers, whose names may stand for other weights next time.

        Until the whole command has ended well they are kept, so that repeating it pays nothing.
        If it ran out of money, they are kept for the same command with a larger budget.
        """
        for cache in () if self.failures else self._unidentified_caches:
            if self.is_cut_short:
                write_atomically(_last_budget(cache), str(self.max_cost).encode())
            else:
                self.engine.backend.forget_saved(cache)

    def _evaluate(self, model: LoadedModel) -> Path | None:
        results = run_tasks(model.lm, self.options, self.engine.backend.name, model.lm.model_args)
        # Under tensor parallelism, every process has the results.
        if results is None or not _is_first_process():
            return None
        model.check_unchanged()
        samples = results.pop("samples")
        return write_run(self.output / folder_name(results["model_name"]), results, samples)

    def _key_of_run(self, cache: Path) -> str:
        """A digest of all that decides a run: the model, the tasks and how they are asked."""
        options = self.options
        tasks = {name: task.config.metadata for name, task in self.tasks.items()}
        asked = options.limit, options.gen_kwargs, options.system_instruction, options.chat_template
        return f"{cache.name}-{short_hash([tasks, *asked])}"

    def _finished_run(self, receipt: Path, key: str) -> Path | None:
        """The model's last results file, if it is for this key and is still whole."""
        try:
            entry = json.loads(receipt.read_bytes())
            path: Path = self.output / entry["results"]
            is_whole = entry["key"] == key and all(map(read_samples, load_runs(path).runs))
        except (OSError, ValueError, KeyError):
            return None
        return path if is_whole else None


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _retries_made(path: Path) -> int:
    return min(Retries.of(run).count for run in load_runs(path).runs)


def _last_budget(cache: Path) -> Path:
    return Path(f"{cache}_budget")


def _delete(cache: Path) -> None:
    for database in cache.parent.glob(f"{cache.name}*"):
        database.unlink(missing_ok=True)
