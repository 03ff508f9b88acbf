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


def failure(status, message, headers=None, **fields):
    return status, {"error": {"message": message, **fields}}, headers or {}


class _Prompt(str):
    """The last message. Its `conversation` has them all."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = _Prompt((messages := body.pop("messages"))[-1]["content"])
        prompt.conversation = [message["content"] for message in messages]
        self.server.asked.append((prompt, body))
        self.server.callers.add((self.path, self.headers["Authorization"]))
        status, reply, headers = (*self.server.script(prompt, body), {})[:3]
        data = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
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
def serving():
    """Set `script(prompt, settings)`. `asked` has every request."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.callers = set()
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
