"""A model's batches at OpenAI's Batch API, and the notes on disk by which a restart finds them."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final
from uuid import uuid4

import msgspec
import openai
from filelock import FileLock, Timeout
from msgspec import Struct, structs
from openai.types import Batch

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.replies import ReplyReader, reply_in_place_of
from ctg_tasks.harness.backends.server import ChatServer
from ctg_tasks.io.files import write_atomically

ENDPOINT: Final = "/v1/chat/completions"
QUEUE_IS_FULL = re.compile(r"enqueued|(?:token|request)_limit_exceeded", re.I)
# They outlast the cache, which drops a finished run's answers if the name may get other weights.
_DAYS_ANSWERS_ARE_KEPT = 7


class BatchLine(Struct):
    """One request of a batch. `keys` name its samples, and its `custom_id` is its line's number."""

    keys: list[str]
    reader: ReplyReader


class Submission(Struct):
    """A batch that has yet to be collected. It is noted before it is created, with no id."""

    name: str
    file_id: str
    served_model: str
    lines: list[BatchLine]
    noted_at: float
    batch_id: str | None = None

    @property
    def keys(self) -> list[str]:
        return [key for line in self.lines for key in line.keys]


class Answers(Struct):
    """One try for each of some requests, by their keys. `name` is that of their submission."""

    name: str
    served_model: str
    completions: dict[str, Completion]


class Batches:
    """Answers lie beside the model's `cache`, so that `--refresh` deletes them. Notes do not."""

    def __init__(self, server: ChatServer, cache: Path) -> None:
        self._server, self._client, self._cache = server, server.client, cache
        self._notes = cache.parent.with_name("batches") / cache.name
        self._headers: dict[str, Any] = {"extra_headers": server.header_options}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Keeps a second run from submitting the same requests, and explains the API's errors."""
        self._notes.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._notes / "lock", timeout=0):
                try:
                    self._client.batches.list(limit=1, **self._headers)
                except openai.APIStatusError as error:
                    if error.status_code in (404, 405, 501):
                        remedy = "Check the base URL, or leave --batch-api out."
                        raise self._server.error("has no Batch API", remedy) from None
                    raise
                yield
        except Timeout:
            raise CTGError("Another run is waiting for this model's batches. Let it end.") from None
        except openai.APIError as error:
            raise self._server.explained(error) from None

    def saved_answers(self) -> Iterator[Answers]:
        """The answers of earlier batches, unless the model's name has since got other weights."""
        for path in sorted(self._cache.parent.glob(f"{self._cache.name}_batch_*.json")):
            if time.time() - path.stat().st_mtime > _DAYS_ANSWERS_ARE_KEPT * 86_400:
                path.unlink()
                continue
            answers = msgspec.convert(json.loads(path.read_bytes()), Answers)
            if len({answers.served_model, self._server.served_model} - {""}) < 2:
                yield answers

    def save_answers(self, completions: dict[str, Completion], of: Submission | None = None) -> str:
        """Returns the name that they have."""
        name, model = (of.name, of.served_model) if of else (_new_name(), self._server.served_model)
        path = self._cache.with_name(f"{self._cache.name}_batch_{name}.json")
        write_atomically(path, _encoded(Answers(name, model, completions)))
        return name

    def submissions(self) -> list[Submission]:
        paths = sorted(self._notes.glob("*.json"))
        return [msgspec.convert(json.loads(path.read_bytes()), Submission) for path in paths]

    def submit(self, lines: list[BatchLine], data: bytes) -> Submission:
        """It has no id if the server's reply was lost, and then the batch may or may not exist."""
        name = _new_name()
        file = self._client.files.create(
            file=(f"ctg-{name}.jsonl", data), purpose="batch", **self._headers
        )
        submission = Submission(name, file.id, self._server.served_model, lines, time.time())
        self._note(submission)
        try:
            # The client's own second try could create a second batch.
            batch = self._client.with_options(max_retries=0).batches.create(
                input_file_id=file.id,
                endpoint=ENDPOINT,
                completion_window="24h",
                metadata={"ctg_tasks": name},
                **self._headers,
            )
        except openai.APIError as error:
            if not isinstance(error, openai.APIConnectionError | openai.InternalServerError):
                self.forget(submission)
                raise
        else:
            submission.batch_id = batch.id
            self._note(submission)
        return submission

    def batch_of(self, submission: Submission) -> Batch | None:
        """Its batch as it is now. None if it has no id, and the server lists none for its file."""
        if submission.batch_id:
            with self._finding(submission):
                return self._client.batches.retrieve(submission.batch_id, **self._headers)
        for batch in self._client.batches.list(limit=100, **self._headers):
            if batch.input_file_id == submission.file_id:
                submission.batch_id = batch.id
                self._note(submission)
                return batch
        return None

    def collect(
        self, submission: Submission, batch: Batch
    ) -> tuple[dict[str, Completion], dict[str, tuple[int, str]]]:
        """Saves an ended batch's completions. Returns them, and each failure's status and text."""
        completions: dict[str, Completion] = {}
        failures: dict[str, tuple[int, str]] = {}
        lines = {str(number): line for number, line in enumerate(submission.lines)}
        for result in self._results(submission, batch):
            line, response = lines[result["custom_id"]], result.get("response") or {}
            status, body = response.get("status_code") or 0, response.get("body") or {}
            if not body.get("choices"):
                error = json.dumps(result.get("error") or body.get("error"))
                if not (body := reply_in_place_of(status or 400, error, len(line.keys))):
                    failures |= dict.fromkeys(line.keys, (status, error))
                    continue
            for number, completion in line.reader.completions_in(body).items():
                usage = structs.replace(completion.usage, batched=True)
                completions[line.keys[number]] = completion.replace(usage=usage)
        if completions:
            self.save_answers(completions, submission)
        self.forget(submission)
        return completions, failures

    def forget(self, submission: Submission) -> None:
        self._path(submission).unlink()

    def _results(self, submission: Submission, batch: Batch) -> Iterator[dict[str, Any]]:
        if batch.request_counts and batch.request_counts.completed and not batch.output_file_id:
            raise self._server.error(f"has not yet given batch {batch.id}'s answers", "Try later.")
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            with self._finding(submission):
                content = self._client.files.content(file_id, **self._headers).content
            yield from map(json.loads, filter(bytes.strip, content.splitlines()))

    @contextmanager
    def _finding(self, submission: Submission) -> Iterator[None]:
        try:
            yield
        except openai.NotFoundError:
            raise CTGError(
                f"The server does not have batch {submission.batch_id} or its results. Use the key "
                f"that submitted it, or delete {self._path(submission)} to submit it again."
            ) from None

    def _note(self, submission: Submission) -> None:
        write_atomically(self._path(submission), _encoded(submission))

    def _path(self, submission: Submission) -> Path:
        return self._notes / f"{submission.name}.json"


def _new_name() -> str:
    """Such names sort by their time."""
    return f"{time.time_ns()}-{uuid4().hex[:8]}"


def _encoded(record: Struct) -> bytes:
    """msgspec's own JSON cannot hold half a surrogate pair, which a cut-off answer may end in."""
    return json.dumps(msgspec.to_builtins(record)).encode()
