"""`ctg run --watch`: scoring checkpoints while a trainer writes and deletes them."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ctg_tasks.runner.runner import Runner
from ctg_tasks.runner.sources import weight_files

POLL_SECONDS = 3.0


def watch(runner: Runner, folders: list[str], idle: float | None, show: Callable[[], None]) -> None:
    """Until nothing has changed for `idle` seconds, or else for ever.

    A checkpoint is tried once its files have stood still for a moment, and again if they change.
    """
    seen: dict[str, object] = {}
    tried: dict[str, object] = {}
    last_change = time.monotonic()
    while idle is None or seen != tried or time.monotonic() - last_change < idle:
        with suppress(OSError):  # a folder went away under us
            models = runner.models(each for each in folders if Path(each).is_dir())
            # A training folder that has no checkpoint yet is no model.
            models = [each for each in models if each not in folders or weight_files(Path(each))]
            before, seen = seen, {model: _state(Path(model)) for model in models}
            tried = {model: state for model, state in tried.items() if model in seen}
            due = [m for m, state in seen.items() if before.get(m) == state != tried.get(m)]
            for model in (each for each in due if Path(each).exists()):
                tried[model] = seen[model]
                runner.run_one(model, models)
            if any(model in runner.results for model in due):
                show()
            if due or seen != before:
                last_change = time.monotonic()
        for model in [each for each in runner.failures if not Path(each).exists()]:
            del runner.failures[model]
            runner.say(f"{model} was deleted before it could be scored.")
        time.sleep(POLL_SECONDS)


def _state(folder: Path) -> object:
    """Its files' sizes and times. A tokenizer or a config may also come to the folder above."""
    above = (*folder.parent.glob("tokenizer*"), *folder.parent.glob("config.json"))
    files = {*folder.glob("*.*"), *weight_files(folder), *above}
    return {path: (status.st_size, status.st_mtime_ns) for path in files if (status := path.stat())}
