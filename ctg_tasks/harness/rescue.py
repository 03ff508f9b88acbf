"""lm-eval saves responses only after every figure, and the neural ones can take hours."""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.generation import facts_of
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import write_atomically

logger = logging.getLogger(__name__)

_FINISH_REASONS = {True: "length", False: "stop", None: None}


@contextmanager
def responses_kept(task: str, payloads: Sequence[Any]) -> Iterator[None]:
    """A copy that `ctg score` reads, until the work inside has ended well."""
    path = cache_folder() / "responses" / f"{task}-{time.time_ns()}.jsonl"
    rows = {
        payload.outcome.id: {
            "id": payload.outcome.id,
            # The tag stands for reasoning that the prompt opened.
            "response": "<think>" * bool(facts_of(payload.response).in_reasoning)
            + payload.response,
            "finish_reason": _FINISH_REASONS[facts_of(payload.response).cut_off],
        }
        for payload in payloads
    }
    try:
        write_atomically(path, "".join(json.dumps(row) + "\n" for row in rows.values()).encode())
    except CTGError as error:
        logger.warning("%s: no copy of the responses is kept meanwhile. %s", task, error)
        yield
        return
    logger.warning("%s: if the neural metrics are interrupted, `ctg score` reads %s", task, path)
    yield
    path.unlink(missing_ok=True)
