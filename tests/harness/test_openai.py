"""The documented OpenAI command, against a compatible server on loopback."""

import asyncio
import os
import re
import shlex
import sqlite3
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from ctg_tasks import results
from tests.models import lm_eval_command, run, saved_results
from tests.scripted import scores, sentence_with

DOCS = Path(__file__).parents[2] / "docs" / "running.md"
KILL_AFTER = 9000


class Server:
    """Obeys each prompt, but fails some once and answers those of one concept set with null."""

    def __init__(self, items):
        self.items = {item["prompt"]: item for item in items}
        self.flaky = dict(zip(list(self.items)[::700], [429, 500] * 20, strict=True))
        self.silent = items[0]["cluster"]
        self.answered, self.settings = Counter(), set()
        self.open = self.most_open = 0
        self.halfway = threading.Event()
        self.loop = asyncio.new_event_loop()
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self.reply)
        self.runner = web.AppRunner(app, access_log=None)
        self.loop.run_until_complete(self.runner.setup())
        self.loop.run_until_complete(web.TCPSite(self.runner, "127.0.0.1", 0).start())
        self.url = f"http://127.0.0.1:{self.runner.addresses[0][1]}"
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def reply(self, request):
        body = await request.json()
        prompt = body.pop("messages")[0]["content"]
        self.settings.add((request.headers["Authorization"], repr(sorted(body.items()))))
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(0.001)
        self.open -= 1
        if prompt in self.flaky:
            return web.json_response({"error": {}}, status=self.flaky.pop(prompt))
        item = self.items[prompt]
        words = item["id"].partition("/")[0].split("+")
        content = None if item["cluster"] == self.silent else sentence_with(words)
        self.answered[prompt] += 1
        if len(self.answered) == KILL_AFTER:
            self.halfway.set()
        return web.json_response({"choices": [{"index": 0, "message": {"content": content}}]})


@pytest.fixture
def server(upstream):
    served = Server(results.export("ordered_commongen"))
    yield served
    asyncio.run_coroutine_threadsafe(served.runner.cleanup(), served.loop).result()
    served.loop.call_soon_threadsafe(served.loop.stop)


def documented_command(url):
    text = re.search(r"lm_eval (--model local-chat-completions.*?)```", DOCS.read_text(), re.DOTALL)
    words = shlex.split(text[1].replace("\\\n", " ").replace("https://api.openai.com", url))
    assert any(f"base_url={url}/" in word for word in words)
    return lm_eval_command(*words)


def test_a_full_run_survives_errors_null_content_and_being_killed(server, tmp_path):
    command, key = documented_command(server.url), {"OPENAI_API_KEY": "sk-test"}
    first = subprocess.Popen(command, cwd=tmp_path, env=os.environ | key, stderr=subprocess.DEVNULL)
    while not server.halfway.wait(0.1):
        assert first.poll() is None
    first.kill()
    first.wait()
    (cache,) = tmp_path.rglob("*.db")
    with sqlite3.connect(cache) as database:
        (saved,) = database.execute("select count(*) from unnamed").fetchone()
    before = server.answered.total()
    assert KILL_AFTER / 2 < saved <= before < 27_648

    run(command, tmp_path, **key)
    assert server.answered.total() - before == 27_648 - saved
    assert (len(server.answered), server.flaky) == (27_648, {})
    assert server.most_open > 1
    sent = {"model": "gpt-3.5-turbo", "temperature": 0.0, "max_tokens": 128, "seed": 1234}
    sent["stop"] = ["<|endoftext|>"]
    assert server.settings == {("Bearer sk-test", repr(sorted(sent.items())))}
    got = scores(saved_results(tmp_path), "ordered_commongen")
    assert (got["coverage_with_order"], got["invalid_rate"]) == pytest.approx((191 / 192, 1 / 192))
