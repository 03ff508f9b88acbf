"""OpenAI's files and batches on loopback, written from its API reference and its batch guide.

A batch is `validating`, then `in_progress`, and then ends. It moves on each time it is retrieved.
The wording of a full queue is from users' reports, since the reference has none.
"""

import json
import random
import time
from contextlib import contextmanager
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

from tests.chat_server import Handler, failure, prompt_and_settings, serving

ENDPOINT = "/v1/chat/completions"
PAGE = 2  # at most so many batches are listed at once, so that a client must turn pages


class Account:
    """Its files and batches.

    Attributes:
        answered: Each request that a batch ran, with the prompt and settings as in `asked`.
        queue_limit: The most prompt tokens that may wait, at 10 for each request.
        endings: For the next batches, a status and the number of requests that run before it.
        is_slow: Meanwhile no batch ends.
        on_call: Gets the name of each call after its effect. It may return another reply.
    """

    def __init__(self, server):
        self.server, self.files, self.batches, self.answered = server, {}, {}, []
        self.most_requests, self.most_bytes, self.queue_limit = 50_000, 200_000_000, 10**9
        self.endings, self.is_slow, self.on_call = [], False, lambda name: None

    def requests_in(self, batch):
        return list(map(json.loads, self.files[batch["input_file_id"]].splitlines()))

    @property
    def accepted(self):
        """The prompts of each batch that did not fail validation."""
        return [
            [request["body"]["messages"][-1]["content"] for request in self.requests_in(batch)]
            for batch in self.batches.values()
            if batch["status"] != "failed"
        ]

    def upload(self, form):
        if form["purpose"].get_payload() != "batch" or ".jsonl" not in form["file"].get_filename():
            return failure(400, "A batch needs a .jsonl file with the purpose 'batch'.")
        if len(data := form["file"].get_payload(decode=True)) > self.most_bytes:
            return failure(413, "The file is too large.")
        return 200, {"id": self._store(data), "object": "file", "purpose": "batch"}

    def content(self, name):
        return (200, self.files[name]) if name in self.files else failure(404, "No such file.")

    def create(self, body):
        if (body["endpoint"], body["completion_window"]) != (ENDPOINT, "24h"):
            return failure(400, "Invalid endpoint or completion window.")
        name = f"batch_{len(self.batches)}"
        batch = {"id": name, "object": "batch", "status": "validating", **body}
        self.batches[name] = batch | {"created_at": int(time.time())}
        return 200, self.batches[name]

    def list(self, query):
        names = [*reversed(self.batches)]
        names = names[names.index(query["after"]) + 1 :] if "after" in query else names
        page = [self.batches[name] for name in names[: min(PAGE, int(query.get("limit", 20)))]]
        return 200, {"object": "list", "data": page, "has_more": len(names) > len(page)}

    def retrieve(self, name):
        if (batch := self.batches.get(name)) is None:
            return failure(404, "No such batch.")
        if batch["status"] == "validating":
            self._validate(batch)
        elif batch["status"] == "in_progress" and not self.is_slow:
            self.finish(batch, *(self.endings.pop(0) if self.endings else ()))
        return 200, batch

    def _validate(self, batch):
        requests = self.requests_in(batch)
        running = [each for each in self.batches.values() if each["status"] == "in_progress"]
        queued = len(requests) + sum(each["request_counts"]["total"] for each in running)
        full = f"Enqueued token limit reached for m. Limit: {self.queue_limit:,} enqueued tokens."
        faults = {
            ("empty_file", "The file is empty."): not requests,
            ("too_many_tasks", "The file has too many lines."): len(requests) > self.most_requests,
            ("duplicate_custom_id", "Each custom_id must be unique."): (
                len({request["custom_id"] for request in requests}) < len(requests)
            ),
            ("invalid_url", "A line's URL is not the batch's endpoint."): any(
                (request["method"], request["url"]) != ("POST", ENDPOINT) for request in requests
            ),
            ("token_limit_exceeded", full): 10 * queued > self.queue_limit,
        }
        errors = [{"code": code, "message": text} for (code, text), has in faults.items() if has]
        batch["status"] = "failed" if errors else "in_progress"
        batch["errors"] = {"object": "list", "data": errors} if errors else None
        batch["request_counts"] = {"total": len(requests), "completed": 0, "failed": 0}

    def finish(self, batch, status="completed", count=None):
        requests, outputs, errors = self.requests_in(batch), [], []
        for request in requests[:count]:
            self.answered.append(prompt_and_settings(request["body"]))
            code, body = self.server.script(*self.answered[-1])[:2]
            response = {"status_code": code, "request_id": "req", "body": body}
            result = {"custom_id": request["custom_id"], "response": response, "error": None}
            (outputs if code == 200 else errors).append(result)
        for request in requests[len(requests[:count]) :]:
            error = {"code": f"batch_{status}", "message": "The request did not run."}
            errors.append({"custom_id": request["custom_id"], "response": None, "error": error})
        random.Random(0).shuffle(outputs)  # the guide promises no order
        for field, results in {"output_file_id": outputs, "error_file_id": errors}.items():
            data = "".join(f"{json.dumps(result)}\n" for result in results).encode()
            batch[field] = self._store(data) if results else None
        counts = {"total": len(requests), "completed": len(outputs), "failed": len(errors)}
        batch.update(status=status, request_counts=counts)

    def _store(self, data):
        self.files[name := f"file-{len(self.files)}"] = data
        return name


class _BatchHandler(Handler):
    def do_POST(self):
        if self.path == "/v1/files":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            parts = message_from_bytes(head + self.read_body()).get_payload()
            form = {part.get_param("name", header="Content-Disposition"): part for part in parts}
            self._call("upload", form)
        elif self.path == "/v1/batches":
            self._call("create", json.loads(self.read_body()))
        else:
            super().do_POST()

    def do_GET(self):
        url = urlsplit(self.path)
        match url.path.split("/")[1:]:
            case ["v1", "batches"]:
                self._call("list", dict(parse_qsl(url.query)))
            case ["v1", "batches", name]:
                self._call("retrieve", name)
            case ["v1", "files", name, "content"]:
                self._call("content", name)
            case _:
                super().do_GET()

    def _call(self, name, argument):
        self.server.callers.add((name, self.headers["Authorization"]))
        reply = getattr(self.server.account, name)(argument)
        status, body, *headers = self.server.account.on_call(name) or reply
        kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        self.send(status, body, {"Content-Type": kind, **dict(*headers)})


@contextmanager
def serving_batches():
    """As `serving`, whose `script` answers the batches too. `account` has the rest."""
    with serving(_BatchHandler) as server:
        server.account = Account(server)
        yield server
