"""`ctg-chat` on the replies and errors that OpenAI's API reference describes."""

import json
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from lm_eval.models.openai_completions import OpenAIChatCompletion, OpenAICompletionsAPI

from ctg_tasks import results
from ctg_tasks.harness.backends.chat import completions_url, is_pinned
from ctg_tasks.harness.backends.server import NO_PENALTIES
from tests.chat_server import completion, failure
from tests.models import free_port, saved_samples
from tests.scripted import evaluate, obeying, save_run, scores

TASK = "ctg_quick_lexical"
RIGHT = {row["prompt"]: obeying(json.loads(row["constraint"])) for row in results.export(TASK)}
PROMPTS = list(RIGHT)
PLAN = "Thinking Process:\n\n1. **Analyze the Request:** The user wants a sentence with"


def only_run(folder="runs"):
    (row,) = results.leaderboard(folder).rows
    return row.runs[TASK]


def rates(run):
    return {name: figure.value for name, figure in run.figures.items()}


def test_what_the_server_says_is_kept_through_the_cache_and_a_rescore(server, ask):
    spent = {"prompt_tokens": 9, "completion_tokens": 128}
    spent["completion_tokens_details"] = {"reasoning_tokens": 128}
    odd = [
        completion(None, "length", spent, reasoning_content=RIGHT[PROMPTS[0]]),
        completion(None, refusal="That is not allowed."),
        completion("", "content_filter"),
        failure(400, "The prompt triggered our content management policy.", code="content_filter"),
        completion(RIGHT[PROMPTS[4]], "length"),
        completion([{"type": "text", "text": RIGHT[PROMPTS[5]]}]),
    ]
    replies = dict(zip(PROMPTS, odd, strict=False))
    server.script = lambda prompt, settings: replies.get(prompt) or completion(RIGHT[prompt])
    no_room = "--metadata", "ctg_reasoning_tokens=0"
    healthy, server.script = server.script, lambda p, s: replies.get(p) or failure(401, "No.")
    assert ask(*no_room, "--batch-size", 1).status == 1
    server.script, server.asked = healthy, server.asked[: len(replies)]
    done = ask(*no_room)
    assert len(server.asked) == 100
    assert server.callers == {("/v1/chat/completions", "Bearer sk-SECRET")}
    assert f"generated {128 + 98 * 7} tokens, and was sent {99 * 9}." in done.err
    results.rescore("runs", "again")
    for run in (only_run(), only_run("again")):
        expected = {"coverage": 0.96, "rejection_rate": 0.03, "cut_off_rate": 0.02}
        assert {name: rates(run)[name] for name in expected} == pytest.approx(expected)
        first = next(iter(saved_samples(run.path.parent).values()))["ctg_verdict"]["generation"]
        assert first["server"]["reasoning"] == RIGHT[PROMPTS[0]]
        assert (first["estimated"], first["server"]["reasoning_tokens"]) == (False, 128)


def test_it_adapts_once_to_each_rejected_parameter_and_records_it(server, ask):
    def strict(prompt, settings):
        if "max_tokens" in settings:
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return failure(400, message, param="max_tokens")
        if "stop" in settings:
            return failure(422, "Extra inputs are not permitted: stop")
        if "temperature" in settings:
            return failure(400, "Only the default (1) value is supported.", param="temperature")
        return completion(RIGHT[prompt] + "<|endoftext|> More.")

    server.script = strict
    assert ask().status == 0
    assert len(server.asked) == 103
    assert only_run().record.sent == [NO_PENALTIES | {"max_completion_tokens": 128, "seed": 1234}]
    assert not any("More" in row["resps"][0][0] for row in saved_samples("runs").values())
    save_run("runs", lambda rule, doc: obeying(rule), TASK, "greedy")
    greedy, sampled = results.leaderboard("runs").groups
    assert (greedy.rows[0].notes, sampled.rows[0].notes) == (
        [],
        ["the server rejected temperature"],
    )


@pytest.mark.parametrize(
    ("reply", "requests", "message"),
    [
        (failure(401, "Incorrect API key provided: sk-SECRET."), 1, "Check the key"),
        (failure(403, "Your resource is blocked under our content policy."), 1, "not blocked"),
        (completion("A half", "abort"), 2, "failed 2 times in a row"),
        (failure(404, "The model `m` does not exist.", param="model"), 1, "the model's name"),
        (failure(429, "No quota is left.", code="insufficient_quota"), 1, "No quota"),
        (failure(400, "max_tokens is too large: 128.", param="max_tokens"), 1, "too large"),
        (failure(429, "Slow down.", {"Retry-After": "86400"}), 1, "a wait of 86400 s"),
        (failure(500, "Something broke."), 2, "failed 2 times in a row"),
        ((200, {"choices": []}), 2, "failed 2 times in a row"),
    ],
)
def test_a_lasting_fault_stops_the_run_at_once(server, ask, tmp_path, reply, requests, message):
    server.script = lambda prompt, settings: reply
    done = ask("--model-args", "max_retries=2")
    assert (done.status, len(server.asked), message in done.err) == (1, requests, True)
    assert "SECRET" not in done.err
    assert not list(tmp_path.rglob("results_*"))


def test_no_server_is_a_clear_error(ctg, server):
    url = f"http://127.0.0.1:{free_port()}"
    done = ctg("run", "m", "--base-url", url, "--model-args", "max_retries=1")
    assert (done.status, "did not answer: ConnectError" in done.err) == (1, True)


def test_a_run_that_fails_halfway_keeps_its_answers(server, ask):
    healthy, answered = server.script, []

    def failing(prompt, settings):
        if prompt in PROMPTS[40:]:
            return failure(401, "The key was revoked.")
        answered.append(prompt)
        return healthy(prompt, settings)

    server.script = failing
    assert ask().status == 1
    assert len(answered) > 20
    server.script, server.asked = healthy, []
    assert ask().status == 0
    assert sorted(answered + [prompt for prompt, _ in server.asked]) == sorted(PROMPTS)


@pytest.mark.parametrize("form", ["seconds", "date", "milliseconds"])
def test_it_waits_as_long_as_it_is_told(server, ask, form):
    healthy, ready = server.script, []

    def limited(prompt, settings):
        if ready:
            return healthy(prompt, settings) if time.time() >= ready[0] else failure(401, "Early.")
        ready.append(int(time.time()) + 2 if form == "date" else time.time() + 1)
        value = formatdate(ready[0], usegmt=True) if form == "date" else "1"
        header = {"retry-after-ms": "1000"} if form == "milliseconds" else {"Retry-After": value}
        return failure(429, "Slow down.", header)

    server.script = limited
    assert (ask("--limit", 2).status, len(server.asked)) == (0, 3)


@pytest.mark.without_soundness
def test_only_what_ran_out_while_reasoning_is_asked_again(server, ask):
    def thinking(prompt, settings):
        is_short = prompt in PROMPTS[1:31] and settings["max_tokens"] < 1000
        return completion(None, "length") if is_short else completion(RIGHT[prompt])

    server.script = thinking
    ask()
    again = {(prompt, sent["max_tokens"]) for prompt, sent in server.asked[100:]}
    assert again == {(prompt, 128 + 8192) for prompt in PROMPTS[1:31]}
    save_run("runs", lambda rule, doc: obeying(rule), TASK, "plain")
    together = results.leaderboard("runs").groups[0].rows
    assert {(row.identity.model, row.score.value) for row in together} == {("m", 1), ("plain", 1)}


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/chat/completions", "/chat/completions"),
        ("/openai/x/chat/completions?api-version=1", "/openai/x/chat/completions?api-version=1"),
    ],
)
def test_base_urls(given, path):
    assert completions_url(f"http://localhost:8000{given}") == f"http://localhost:8000{path}"


@pytest.mark.parametrize(
    ("cut_off", "refusal"),
    [
        (None, "This model's maximum context length is 3000 tokens."),
        (PLAN, "Invalid max_tokens value, the valid range of max_tokens is [1, 3000]"),
    ],
)
def test_after_one_answer_that_reasons_all_get_the_room_that_there_is(
    server, ask, cut_off, refusal
):
    def thinking(prompt, settings):
        if settings["max_tokens"] > 3000:
            return failure(400, refusal)
        is_short = settings["max_tokens"] < 1000
        return completion(cut_off, "length") if is_short else completion(RIGHT[prompt])

    server.script = thinking
    assert (ask().status, rates(only_run())["coverage"]) == (0, 1)
    assert [sent["max_tokens"] for _, sent in server.asked] == [128, 8320, 4224] + [2176] * 100
    assert server.asked[-1][1].items() >= NO_PENALTIES.items()


def test_a_loop_that_only_sounds_like_thinking_gets_no_more_tokens(server, ask):
    looping = "The story begins with a character, perhaps. " + "The character is on a road. " * 20
    server.script = lambda *_: completion(f"{looping}The character is", "length")
    ask("--limit", 2)
    assert [sent["max_tokens"] for _, sent in server.asked] == [128, 128]


def test_a_server_with_no_room_at_all_is_asked_as_before(server, ask):
    def narrow(prompt, settings):
        return failure(400, "No.") if settings["max_tokens"] > 128 else completion(None, "length")

    server.script = narrow
    assert (ask("--limit", 2).status, rates(only_run())["cut_off_rate"]) == (0, 1)


def test_a_rate_limit_with_no_word_on_waiting_is_waited_out(server, ask, monkeypatch):
    waits, healthy = [], server.script
    monkeypatch.setattr(
        "openai._base_client.time", SimpleNamespace(**vars(time) | {"sleep": waits.append})
    )
    monkeypatch.setattr("ctg_tasks.harness.backends.server._SECONDS_BETWEEN_TRIES", 0)
    server.script = lambda *asked: healthy(*asked) if sum(waits) > 180 else failure(429, "Slow.")
    assert ask("--limit", 2).status == 0


def test_a_server_that_takes_no_penalties_is_asked_without_them(server, ask):
    healthy = server.script
    server.script = lambda p, sent: failure(400, "No.") if len(sent) > 5 else healthy(p, sent)
    assert (ask().status, len(server.asked), only_run().departures) == (0, 101, [])


@pytest.mark.parametrize("command", ["ctg", "lm_eval"])
def test_a_finished_runs_answers_are_not_those_of_the_next_weights(server, ask, command):
    def coverage():
        if command == "ctg":
            ask("--limit", 4)
            return rates(only_run())["coverage"]
        options = {"model_args": f"model=m,base_url={server.url}", "use_cache": "c", "limit": 4}
        return scores(evaluate("ctg-chat", TASK, **options), TASK)["coverage"]

    assert coverage() == 1
    server.script = lambda prompt, settings: completion("Other weights say this.")
    assert coverage() == 0


def test_only_openais_dated_names_identify_weights():
    names = ("gpt-4o-2024-08-06", "gpt-4-0613", "ft:gpt-4o:us::1", "gpt-4o")
    assert [is_pinned("https://api.openai.com/v1", n) for n in names] == [True, True, True, False]
    assert not is_pinned("http://localhost/v1", names[0])


@pytest.fixture
def no_other_host(server, monkeypatch):
    """Loopback stands in for OpenAI, so that a mistake could reach nothing."""
    monkeypatch.setattr("ctg_tasks.harness.backends.chat.OPENAI", "http://localhost:9/v1")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    return "http://localhost:9/v1"


def test_openai_base_url_is_obeyed(ctg, server, no_other_host):
    assert ctg("run", "m", "--backend", "ctg-chat", "--tasks", TASK, "--limit", 2).status == 0
    stock = OpenAIChatCompletion(f"{no_other_host}/chat/completions", model="gpt-5")
    save_run("stock", stock, TASK, limit=2)
    assert [sent["temperature"] for _, sent in server.asked] == [0] * 4
    with pytest.raises(ValueError, match="OPENAI_BASE_URL is set"):
        evaluate(OpenAICompletionsAPI(f"{no_other_host}/completions", None, model="m"), TASK)


@pytest.mark.parametrize("backend", ["ctg-chat", "local-chat-completions"])
def test_a_server_that_needs_no_key_is_sent_none(server, monkeypatch, backend):
    monkeypatch.delenv("OPENAI_API_KEY")
    url = f"{server.url}/v1/chat/completions?api-version=1"
    run = evaluate(backend, TASK, model_args={"model": "m", "base_url": url}, limit=2)
    assert scores(run, TASK)["coverage"] == 1
    ((path, authorization),) = server.callers
    assert path == "/v1/chat/completions?api-version=1"
    assert authorization in (None, "Bearer")


def test_headers_of_ones_own_replace_the_key(server):
    args = {"model": "m", "base_url": server.url, "header": {"api-key": "other"}}
    evaluate("ctg-chat", TASK, model_args=args, limit=2)
    assert server.callers == {("/v1/chat/completions", None)}
