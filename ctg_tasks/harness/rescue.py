"""Copies of responses, where lm-eval would lose them."""

import json
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.closing_line import log_closing_line
from ctg_tasks.harness.patches.job import Job
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import known_model_args, weights_name
from ctg_tasks.runs.record import SavedRun
from ctg_tasks.runs.writer import ScoredTask, save_scored

logger = logging.getLogger(__name__)


@contextmanager
def responses_kept(task: str, outcomes: Sequence[Outcome]) -> Iterator[None]:
    """Keeps a copy of the responses that `ctg score` reads, until the work inside has ended well.

    lm-eval saves responses only after every figure, and the neural ones can take hours.
    """
    path = cache_folder() / "responses" / f"{task}-{time.time_ns()}.jsonl"
    rows = {outcome.key: _response_row(outcome) for outcome in outcomes}
    try:
        write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows.values()).encode())
    except CTGError as error:
        logger.warning("%s: no copy of the responses is kept meanwhile. %s", task, error)
        yield
        return
    logger.warning("%s: if the neural metrics are interrupted, `ctg score` reads %s", task, path)
    yield
    path.unlink(missing_ok=True)


def _response_row(outcome: Outcome) -> dict[str, Any]:
    completion = outcome.completion
    open_tag = "<think>" if completion.starts_in_reasoning else ""  # the prompt had opened it
    text = open_tag + completion.text
    row = {"id": outcome.id, "response": text, "finish_reason": completion.finish_reason}
    return row | {"sample": outcome.sample}


def end_job(job: Job, about_model: Mapping[str, Any]) -> None:
    """Is called once every benchmark of a job of lm-eval has its figures."""
    scored = [getattr(task, "scored", None) for task in job.tasks.values()]
    ours = [task for task in scored if isinstance(task, ScoredTask)]
    copy = _keep_unsaved_run(job, about_model, ours)
    try:
        log_closing_line(job, ours, copy if job.loses_responses else job.output_path)
    except Exception:  # lm-eval has saved nothing yet
        logger.exception("The overall score could not be computed.")


def _keep_unsaved_run(
    job: Job, about_model: Mapping[str, Any], ours: list[ScoredTask]
) -> Path | None:
    """Saves a copy of our tasks' run, unless something else is sure to hold its responses.

    lm-eval may have been told to save none. And a server's cached answers are deleted here, before
    lm-eval has saved anything, since its name may stand for other weights next time.
    """
    cache = job.completer.cache_to_forget
    if not (job.loses_responses or cache):
        return None
    model = job.options["model"]
    backend = model if isinstance(model, str) else type(model).__name__
    run = {
        "model_name": weights_name(known_model_args(job.model_args)) or backend,
        "date": job.options["start_date"],
        "system_instruction": job.options["system_instruction"],
        "config": {**about_model, "model": backend, "model_args": job.model_args},
    }
    try:
        path = save_scored(cache_folder() / "runs", SavedRun.model_validate(run), ours)
    except Exception:
        logger.exception("No copy of the responses could be kept.")
        return None
    if job.loses_responses:
        logger.warning("The responses are kept for `ctg leaderboard` in %s", path.parent)
    if cache:
        cache.forget_used()
    return path.parent
