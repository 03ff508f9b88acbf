"""Running a job on one model after another, without ever paying for an answer twice."""

import gc
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctg_tasks.checkpoints.fingerprint import file_digest, fingerprint
from ctg_tasks.checkpoints.sources import expand, resolve, weight_files
from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import write_atomically
from ctg_tasks.harness.running import Job
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.store import load_runs
from ctg_tasks.suites.item import short_hash

CACHE_FOLDER = ".ctg-cache"
CACHE_FORMAT = 1


def default_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@dataclass
class Runner:
    """`chat_template` of None means: use the model's, if it has one."""

    job: Job
    say: Callable[[str], None]
    four_bit: bool = False
    dtype: str | None = None
    tokenizer: str | None = None
    chat_template: bool | None = None
    results: list[Path] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._tasks = self.job.describe_tasks()
        self._cache = self.job.output_path / CACHE_FOLDER
        write_atomically(self._cache / "format", str(CACHE_FORMAT).encode())

    def run_all(self, names: Iterable[str]) -> None:
        models = list(dict.fromkeys(model for name in names for model in expand(name)))
        for number, model in enumerate(models, 1):
            self.say(f"[{number}/{len(models)}] {model}")
            try:
                if self._repeats_a_checkpoint(Path(model), models):
                    self.say("Skipped: it has the weights of one of its checkpoints.")
                elif (path := self._run(model)) is not None:
                    self.results.append(path)
            except Exception as error:
                known = isinstance(error, CTGError)
                self.failures[model] = str(error) if known else f"{type(error).__name__}: {error}"
                self.say(f"Failed: {self.failures[model]}")
            gc.collect()  # the last model must leave the GPU before the next one comes

    def _repeats_a_checkpoint(self, folder: Path, models: list[str]) -> bool:
        def weights(path: Path) -> list[str]:
            return [file_digest(file, self._cache / "digests") for file in weight_files(path)]

        inside = [Path(model) for model in models if Path(model).parent == folder != Path(model)]
        return any(weights(folder) == weights(each) for each in reversed(inside))

    def _run(self, name: str) -> Path | None:
        job, source = self.job, resolve(name, self.tokenizer)
        # bfloat16 is four times slower on a CPU, and changes the answers.
        loading: dict[str, Any] = {
            "dtype": self.dtype or ("float32" if job.device == "cpu" else "auto")
        }
        loading |= {"load_in_4bit": True} if self.four_bit else {}
        model_args = source.model_args | loading
        weights = fingerprint(source, self._cache / "digests")
        # lm-eval adds the prompt and the generation settings to this key.
        answers = f"{weights}-{short_hash([loading, job.device.partition(':')[0]])}"
        asked = [self._tasks, job.limit, job.gen_kwargs, job.system_instruction, self.chat_template]
        key = f"{answers}-{short_hash(asked)}"
        receipt = self._cache / "finished" / short_hash([model_args])
        if finished := self._finished(receipt, key):
            self.say("Skipped: these weights have finished these tasks.")
            return finished

        def check_unchanged() -> None:
            if fingerprint(source, self._cache / "digests") != weights:
                for database in (self._cache / "answers").glob(f"{answers}*"):
                    database.unlink()
                raise CTGError("its files changed while in use: it is still being written.")

        model = job.load_model(model_args)
        check_unchanged()
        has_template = bool(model.tokenizer.chat_template)
        if self.chat_template and not has_template:
            raise CTGError("it has no chat template. Leave out --chat-template.")
        chat = has_template if self.chat_template is None else self.chat_template
        self.say(job.command(model_args, chat))
        evaluation = job.evaluate(model, model_args, chat, self._cache / "answers" / answers)
        if evaluation is None:
            return None
        if all(folder.exists() for folder in source.folders):  # a trainer removes old checkpoints
            check_unchanged()  # weights are mapped from disk, and not copied
        path = evaluation.save()
        entry = {"key": key, "results": os.path.relpath(path, job.output_path)}
        write_atomically(receipt, json.dumps(entry).encode())
        return path

    def _finished(self, receipt: Path, key: str) -> Path | None:
        """The model's last results file, if it is for this key and is still whole."""
        try:
            entry = json.loads(receipt.read_bytes())
            path: Path = self.job.output_path / entry["results"]
            whole = entry["key"] == key and all(map(read_samples, load_runs(path).runs))
        except (OSError, ValueError, KeyError):
            return None
        return path if whole else None
