"""Replies and interruptions that once lowered a score, or were paid for twice."""

import signal
import subprocess
import sys
import threading
from collections import Counter
from functools import partial

import pytest

from ctg_tasks import results
from ctg_tasks.harness.backends.server import ChatServer
from ctg_tasks.harness.cache import LMWithOwnCache
from tests.chat_server import completion, failure
from tests.harness.backends.test_chat_backend import PROMPTS, RIGHT, TASK, only_run, rates
from tests.scripted import evaluate


def test_thinking_that_shows_only_in_the_total_gets_room(server, ask):
    def gemini(prompt, settings):
        if settings["max_tokens"] < 500:
            usage = {"prompt_tokens": 30, "completion_tokens": 2, "total_tokens": 158}
            return completion("We noted", "length", usage)
        usage = {"prompt_tokens": 30, "completion_tokens": 10, "total_tokens": 540}
        return completion(RIGHT[prompt], usage=usage)

    server.script = gemini
    assert (ask("--limit", 4).status, rates(only_run())["coverage"]) == (0, 1)
    record = only_run().record  # with the first try, which ran out
    assert (record.tokens, record.reasoning_tokens) == (128 + 4 * 510, 126 + 4 * 500)


@pytest.mark.parametrize(
    "fault",
    [completion(None), completion(" "), (200, {"choices": [None]}), (200, {"choices": [{}]})],
    ids=["null", "blank", "null choice", "no message"],
)
def test_a_reply_with_no_content_is_asked_for_again(server, ask, fault):
    flaky, healthy = set(PROMPTS[:16:8]), server.script
    server.script = lambda p, s: (flaky.remove(p) or fault) if p in flaky else healthy(p, s)
    assert (ask("--limit", 16).status, rates(only_run())["coverage"]) == (0, 1)
    assert len(server.asked) == 18


def test_replies_that_stay_empty_are_counted_and_reported(server, ask):
    healthy = server.script
    server.script = lambda p, s: completion(None) if p in PROMPTS[1:3] else healthy(p, s)
    done = ask("--limit", 16)
    assert (len(server.asked), only_run().record.empty_replies) == (14 + 2 * 4, 2)
    assert "2 of the server's replies stayed empty" in " ".join(done.out.split())
    assert only_run(results.rescore("runs")).record.empty_replies == 2


@pytest.mark.parametrize("backend", ["ctg-chat", "local-chat-completions"])
@pytest.mark.parametrize(("own", "sent"), [({}, 7), ({"seed": 3}, 3)])
def test_the_jobs_seed_reaches_the_server(server, backend, own, sent):
    args = {"model": "m", "base_url": f"{server.url}/v1/chat/completions", **own}
    evaluate(backend, TASK, model_args=args, limit=2, torch_random_seed=7)
    assert {(body["seed"], body["repeat_penalty"]) for _, body in server.asked} == {(sent, 1)}


@pytest.mark.parametrize(("own", "seconds"), [({}, 300 + 8192 // 4), ({"timeout": 20}, 20)])
def test_a_long_answer_gets_time_unless_the_user_set_it(server, monkeypatch, own, seconds):
    timeouts, complete = set(), ChatServer.complete
    monkeypatch.setattr(
        ChatServer, "complete", lambda *given: timeouts.add(given[-1]) or complete(*given)
    )
    args = {"model": "m", "base_url": server.url, **own}
    evaluate("ctg-chat", TASK, model_args=args, limit=1, gen_kwargs={"max_gen_toks": 8192})
    assert timeouts == {seconds}


def interrupt(*arguments, **options):
    raise KeyboardInterrupt


def models_asked(server):
    asked, server.asked = Counter(body["model"] for _, body in server.asked), []
    return asked


@pytest.mark.parametrize("more", [("--limit", 8), ("--precision", 0.3)])
def test_repeating_an_unfinished_command_pays_for_no_saved_answer(ctg, server, more):
    command, healthy = ("run", "a", "b", "--base-url", server.url, "--tasks", TASK), server.script
    server.script = lambda p, s: failure(401, "No.") if s["model"] == "b" else healthy(p, s)
    assert ctg(*command, *more).status == 1
    size, server.script = models_asked(server)["a"], healthy
    assert ctg(*command, *more).status == 0
    assert models_asked(server) == {"b": size}
    # It has finished whole, so the names may now stand for other weights.
    assert ctg(*command, *more).status == 0
    assert models_asked(server) == {"a": size, "b": size}


def test_nor_does_a_ctrl_c_just_after_the_save_but_another_command_asks_anew(
    ctg, server, ask, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr("ctg_tasks.cli.running.show_leaderboard", interrupt)
        assert [ask("--limit", 4).status for _ in range(2)] == [130, 130]
    assert models_asked(server) == {"m": 4}
    assert (ask("--limit", 5).status, models_asked(server)) == (0, {"m": 5})


@pytest.mark.slow
def test_ctrl_c_ends_a_run_whose_requests_hang_and_keeps_its_answers(server, ask):
    is_hanging, is_over, healthy = threading.Event(), threading.Event(), server.script

    def hanging(prompt, settings):
        if prompt == PROMPTS[3]:
            is_hanging.set()
            is_over.wait()
        return healthy(prompt, settings)

    server.script = hanging
    options = ["--tasks", TASK, "--limit", "4", "--batch-size", "1"]
    command = [sys.executable, "-m", "ctg_tasks", "run", "m", "--base-url", server.url, *options]
    # A job in a shell's background ignores SIGINT, and so would its children.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            assert is_hanging.wait(300)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=120)[1]  # the request itself never ends
        finally:
            is_over.set()
    assert (process.returncode, "Stopping." in errors, "Traceback" in errors) == (130, True, False)
    server.asked = []
    assert (ask(*options).status, len(server.asked)) == (0, 1)


def test_a_full_disk_is_named_with_its_remedy_and_loses_nothing(server, ask, monkeypatch, caplog):
    stock = LMWithOwnCache.__init__

    def on_a_small_disk(self, *arguments):
        stock(self, *arguments)
        self.dbdict.conn.execute("PRAGMA max_page_count = 8")

    with monkeypatch.context() as patch:
        patch.setattr(LMWithOwnCache, "__init__", on_a_small_disk)
        done = ask("--batch-size", 1)
    assert (done.status, "Free some space" in done.err) == (1, True)
    assert "runs/.ctg-cache/answers/" in done.err
    assert not [record for record in caplog.records if record.name.startswith("sqlitedict")]
    first = len(server.asked)
    assert ask().status == 0
    assert 10 < first < 100
    assert len(server.asked) <= 102  # all but those that could not be written


def test_a_run_resumes_though_the_server_counts_tokens_in_floats(server, ask):
    def floats(prompt, settings):
        return completion(RIGHT[prompt], usage={"prompt_tokens": 9.0, "completion_tokens": 7.0})

    server.script = lambda p, s: failure(401, "No.") if p == PROMPTS[3] else floats(p, s)
    assert ask("--limit", 4, "--batch-size", 1).status == 1
    server.script, server.asked = floats, []
    assert (ask("--limit", 4, "--batch-size", 1).status, len(server.asked)) == (0, 1)
