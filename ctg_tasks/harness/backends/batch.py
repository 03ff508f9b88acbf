"""`ctg run --batch-api`: `ctg-chat`, with its requests sent in batches at half the price."""

import json
import logging
import time
from collections import Counter
from pathlib import Path
from typing import Any

import openai
from lm_eval.api.model import hash_args
from openai.types import Batch
from tqdm import tqdm

from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.backends.batch_files import (
    ENDPOINT,
    QUEUE_IS_FULL,
    Batches,
    BatchLine,
    Submission,
)
from ctg_tasks.harness.backends.chat import CtgChatLM
from ctg_tasks.harness.backends.replies import has_failed
from ctg_tasks.harness.backends.server import may_pass
from ctg_tasks.harness.request import OurRequest, size_of

logger = logging.getLogger(__name__)

_MOST_REQUESTS, _MOST_BYTES = 50_000, 200_000_000  # the API's limits on a batch
_MOST_FAILURES = 4  # of one request
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0
_LONGEST_OUTAGE = 3600
_SECONDS_TO_BE_LISTED = 30
_PROGRESS = "Waiting for batches: {n:,} of {total:,} answers, after {elapsed}"
_ENDED = ("completed", "expired", "cancelled", "failed")


class BatchLM(CtgChatLM):
    """`cache` is how the paths of the model's cache files begin.

    Attributes:
        used_tries: The saved tries that this run has had, by their batch's name and their key.
            If an empty reply is asked for again, it must not be taken for the next try.
    """

    def __init__(self, cache: Path, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.batches = Batches(self.server, cache)
        self.used_tries: set[tuple[str, str]] = set()

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[Any]:
        with self.batches.opened():
            try:
                completions = _Job(self, requests).run()
            except KeyboardInterrupt:
                logger.warning("Any batches go on. The same command collects their answers.")
                raise
        return [completions[_key(request)] for request in requests]


def _key(request: OurRequest) -> str:
    return str(hash_args("generate_until", request.args))


class _Job:
    """Gets each request an answer: from an earlier batch, a running one, or else a new one."""

    def __init__(self, lm: BatchLM, requests: list[OurRequest]) -> None:
        self._lm, self._batches = lm, lm.batches
        self._waiting = {_key(request): request for request in requests}
        self._completions: dict[str, Completion] = {}  # each request's latest try
        self._empty_replies: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._to_probe = set(self._waiting)
        self._running: list[Submission] = []
        self._last_seen: dict[str, Batch] = {}
        self._batch_size, self._queue_is_full = _MOST_REQUESTS, False

    def run(self) -> dict[str, Completion]:
        total = len(self._waiting)
        noted = self._batches.submissions()
        if not self._lm.server.served_model:  # it tells whether the saved answers are this model's
            saved = {
                key for answers in self._batches.saved_answers() for key in answers.completions
            }
            self._probe(saved.union(*(sent.keys for sent in noted)))
        unanswered = len(self._waiting)
        for answers in self._batches.saved_answers():
            self._take(answers.name, answers.completions)
        if reused := unanswered - len(self._waiting):
            logger.warning("Earlier batches have %d answers. --refresh asks anew.", reused)
        self._running = [sent for sent in noted if not self._waiting.keys().isdisjoint(sent.keys)]
        pause, last_contact = _FIRST_PAUSE, time.monotonic()
        progress = tqdm(total=total, bar_format=_PROGRESS, delay=1, miniters=0, mininterval=0)
        with progress:
            while self._waiting:
                progress.clear()  # so that a message gets a line of its own
                try:
                    for submission in list(self._running):
                        self._poll(submission)
                    if self._submit_more():
                        pause = _FIRST_PAUSE
                    last_contact = time.monotonic()
                except openai.APIError as error:
                    if not may_pass(error) or time.monotonic() - last_contact > _LONGEST_OUTAGE:
                        raise
                    logger.warning("A call failed (%s), and is tried again.", type(error).__name__)
                progress.update(total - len(self._waiting) + self._finished_there() - progress.n)
                time.sleep(pause if self._waiting else 0)
                pause = min(1.5 * pause, _LONGEST_PAUSE)
        return self._completions

    def _finished_there(self) -> int:
        """About how many answers the running batches have."""
        counts = [(sent, self._last_seen.get(sent.name)) for sent in self._running]
        return sum(
            batch.request_counts.completed * len(sent.keys) // len(sent.lines)
            for sent, batch in counts
            if batch and batch.request_counts
        )

    def _submit_more(self) -> bool:
        """Submits one batch, once the last has passed validation. Returns whether it did."""
        batches = [self._last_seen.get(sent.name) for sent in self._running]
        if self._queue_is_full or any(not b or b.status == "validating" for b in batches):
            return False
        submitted = {key for sent in self._running for key in sent.keys}
        self._probe(submitted)
        lines, data = self._next_batch([r for k, r in self._waiting.items() if k not in submitted])
        if not lines:
            return False
        try:
            submission = self._batches.submit(lines, data)
        except openai.APIStatusError as error:
            if not QUEUE_IS_FULL.search(str(error)):
                raise
            self._make_room(len(lines), str(error))
        else:
            self._running.append(submission)
            logger.warning(
                "Submitted a batch of %d requests, which may take 24 hours. You can stop this "
                "command, and start it again later.",
                len(lines),
            )
        return True

    def _probe(self, submitted: set[str]) -> None:
        """Asks the largest request directly, which shows in seconds what the server rejects."""
        keys = self._to_probe - submitted
        requests = [request for key, request in self._waiting.items() if key in keys]
        if not requests:
            return
        requests.sort(key=lambda r: (r.token_limit, size_of(r.prompt)), reverse=True)
        knew_the_model = bool(self._lm.server.served_model)
        answers = dict(zip(map(_key, requests), self._lm.ask_first(requests), strict=False))
        self._completions |= answers
        self._to_probe = set()
        for key in answers:
            del self._waiting[key]
        # They belong with the batch's answers, unless a later run needs them to learn the model.
        if self._waiting and (knew_the_model or not self._lm.server.served_model):
            name = self._batches.save_answers(answers)
            self._lm.used_tries.update((name, key) for key in answers)

    def _next_batch(self, requests: list[OurRequest]) -> tuple[list[BatchLine], bytes]:
        lines: list[BatchLine] = []
        data = bytearray()
        for number, group in enumerate(self._lm.groups(requests)[: self._batch_size]):
            body, reader = self._lm.prepared(group)
            line = {"custom_id": str(number), "method": "POST", "url": ENDPOINT, "body": body}
            encoded = f"{json.dumps(line)}\n".encode()
            if lines and len(data) + len(encoded) > _MOST_BYTES:
                break
            lines.append(BatchLine(list(map(_key, group)), reader))
            data += encoded
        return lines, bytes(data)

    def _make_room(self, size: int, problem: str) -> None:
        """After the account's queue refused a batch: waits for one of ours, or tries half."""
        if self._running:
            self._queue_is_full = True
            logger.warning("The account's queue is full. The rest waits for a batch to end.")
        elif size > 1:
            self._batch_size = size // 2
            logger.warning("The account's queue has no room for %d requests. Trying half.", size)
        else:
            remedy = "Run the same command again once the account's other batches have ended."
            raise self._lm.server.error(f"has no room for a batch: {problem}", remedy)

    def _poll(self, submission: Submission) -> None:
        batch = self._batches.batch_of(submission)
        if batch is None:
            if abs(time.time() - submission.noted_at) > _SECONDS_TO_BE_LISTED:
                self._running.remove(submission)
                self._batches.forget(submission)
                self._count_failures(submission.keys, "its batch was not created")
        elif batch.status in _ENDED:
            self._collect(submission, batch)
        else:
            self._last_seen[submission.name] = batch
            if batch.status == "in_progress" and submission is self._running[-1]:
                # All of these fit the queue together, so one batch as large will.
                queued = sum(len(sent.lines) for sent in self._running)
                self._batch_size = min(max(self._batch_size, queued), _MOST_REQUESTS)

    def _collect(self, submission: Submission, batch: Batch) -> None:
        completions, failures = self._batches.collect(submission, batch)
        self._running.remove(submission)
        self._queue_is_full = False
        self._take(submission.name, completions)
        if batch.status == "failed":
            errors = (batch.errors and batch.errors.data) or []
            problem = " ".join(f"{error.message} ({error.code})" for error in errors[:3])
            if not QUEUE_IS_FULL.search(problem):
                remedy = "Check that the model takes batches, or leave --batch-api out."
                raise self._lm.server.error(f"failed batch {batch.id}: {problem}", remedy)
            self._make_room(len(submission.lines), problem)
            return
        if batch.status == "cancelled" and self._waiting and submission.name in self._last_seen:
            remedy = "Someone stopped it, so the rest is submitted only if you run this again."
            raise self._lm.server.error(f"says that batch {batch.id} was cancelled", remedy)
        if rejected := {key for key, (status, _) in failures.items() if status in (400, 422)}:
            self._to_probe = rejected
        failed = [k for k in submission.keys if k not in completions or has_failed(completions[k])]
        self._count_failures(failed, next((text for _, text in failures.values()), batch.status))

    def _count_failures(self, keys: list[str], problem: str) -> None:
        keys = [key for key in keys if key in self._waiting]
        self._failures.update(keys)
        if any(self._failures[key] >= _MOST_FAILURES for key in keys):
            failed = f"failed to give {len(keys)} answers in {_MOST_FAILURES} batches: {problem}"
            raise self._lm.server.error(failed, "The same command tries them again.")
        if keys:
            logger.warning("%d answers failed or expired, and are asked for again.", len(keys))

    def _take(self, name: str, completions: dict[str, Completion]) -> None:
        for key, completion in completions.items():
            if key not in self._waiting:
                continue  # another command's, which must not leave the cache with this run's
            if (name, key) in self._lm.used_tries:
                continue
            self._lm.used_tries.add((name, key))
            earlier = self._completions.get(key)
            self._completions[key] = completion.after(earlier) if earlier else completion
            self._empty_replies[key] += completion.is_empty_reply
            has_tries_left = self._empty_replies[key] < self._waiting[key].tries_while_empty
            if not (has_failed(completion) or (completion.is_empty_reply and has_tries_left)):
                self._lm.save(self._waiting.pop(key), self._completions[key])
