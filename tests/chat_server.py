"""A scripted OpenAI-compatible server on loopback, for what a real small one will not do."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, reason="stop", usage=None, **message):
    choice = {"index": 0, "finish_reason": reason, "message": {"content": content, **message}}
    return 200, {
        "choices": [choice],
        "usage": usage or {"prompt_tokens": 9, "completion_tokens": 7},
    }


def choices(*replies, usage=None):
    """One reply with the choices of several, and the usage that OpenAI would give it."""
    numbered = [reply["choices"][0] | {"index": n} for n, (_, reply) in enumerate(replies)]
    written = sum(reply["usage"]["completion_tokens"] for _, reply in replies)
    return 200, {
        "choices": numbered,
        "usage": usage or {"prompt_tokens": 9, "completion_tokens": written},
    }


def failure(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


class _Prompt(str):
    """The last message. Its `conversation` has them all."""


def prompt_and_settings(body):
    settings = dict(body)
    prompt = _Prompt((messages := settings.pop("messages"))[-1]["content"])
    prompt.conversation = [message["content"] for message in messages]
    return prompt, settings


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        prompt, settings = prompt_and_settings(json.loads(self.read_body()))
        self.server.asked.append((prompt, settings))
        self.server.callers.add((self.path, self.headers["Authorization"]))
        self.send(*self.server.script(prompt, settings))

    def do_GET(self):
        self.send(*failure(404, "There is no such page."))

    def read_body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def send(self, status, reply, headers=None):
        data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """A killed client is expected."""


@contextmanager
def serving(handler=Handler):
    """Set `script(prompt, settings)`. `asked` has every request."""
    with _Server(("127.0.0.1", 0), handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.callers = set()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
