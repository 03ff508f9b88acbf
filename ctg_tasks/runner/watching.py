"""`--watch`: scoring a training folder's checkpoints as they appear."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ctg_tasks.io.files import file_state
from ctg_tasks.output.terminal import say
from ctg_tasks.runner.runner import Runner
from ctg_tasks.runner.sources import weight_files

POLL_SECONDS = 3.0


def watch_folders(
    runner: Runner, folders: list[str], idle: float | None, on_scored: Callable[[], object]
) -> None:
    """Runs until nothing has changed for `idle` seconds, or else for ever.

    A checkpoint is tried once its files stand still between two looks, and again if they change.
    """
    seen: dict[str, object] = {}  # the state of each checkpoint's files at the last look
    tried: dict[str, object] = {}  # and when it was last run
    last_change = time.monotonic()
    while idle is None or seen != tried or time.monotonic() - last_change < idle:
        with suppress(OSError):  # a folder went away under us
            models = _models_in(runner, folders)
            before = seen
            seen = {model: _state_of_files(Path(model)) for model in models}
            tried = {model: state for model, state in tried.items() if model in seen}
            settled = [model for model in models if seen[model] == before.get(model)]
            due = [model for model in settled if seen[model] != tried.get(model)]
            for model in due:
                if Path(model).exists():
                    tried[model] = seen[model]
                    runner.run_one(model, models)
            if any(model in runner.results for model in due):
                on_scored()
            if due or seen != before:
                last_change = time.monotonic()
        for model in [failed for failed in runner.failures if not Path(failed).exists()]:
            del runner.failures[model]
            say(f"{model} was deleted before it could be scored.")
        time.sleep(POLL_SECONDS)


def _models_in(runner: Runner, folders: list[str]) -> list[str]:
    models = runner.models(folder for folder in folders if Path(folder).is_dir())
    # A training folder that has no checkpoint yet is no model.
    return [model for model in models if model not in folders or weight_files(Path(model))]


def _state_of_files(folder: Path) -> object:
    """Their sizes and times. A tokenizer or a config may also come to the folder above."""
    above = (*folder.parent.glob("tokenizer*"), *folder.parent.glob("config.json"))
    return {path: file_state(path) for path in (*folder.glob("*.*"), *weight_files(folder), *above)}
