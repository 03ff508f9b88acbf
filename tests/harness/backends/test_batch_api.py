"""`ctg run --batch-api`, against the loopback server in tests/batch_server.py."""

import os
from collections import Counter
from itertools import count, starmap
from pathlib import Path

import pytest
from filelock import FileLock

import ctg_tasks
from ctg_tasks.harness.backends import batch, batch_files
from ctg_tasks.runs.samples import read_samples
from tests.chat_server import completion, failure, serving
from tests.harness.backends.test_chat_backend import PROMPTS, RIGHT, TASK, only_run, rates
from tests.harness.backends.test_choices import FOUR, all_differ, sampling

pytestmark = pytest.mark.without_soundness
SIZE = 20
# The first shows whether the model reasons, and the longest what the server rejects.
DIRECT = [PROMPTS[0], max(PROMPTS[1:SIZE], key=len)]
BATCHED = [prompt for prompt in PROMPTS[:SIZE] if prompt not in DIRECT]


@pytest.fixture(autouse=True)
def _no_waiting(monkeypatch):
    monkeypatch.setattr(batch, "_FIRST_PAUSE", 0)
    monkeypatch.setattr(batch, "_SECONDS_TO_BE_LISTED", 0)


@pytest.fixture
def account(server):
    return server.account


@pytest.fixture
def run(ask):
    return lambda *more: ask("--batch-api", "--limit", SIZE, "--model-args", "max_retries=1", *more)


def is_all_right(done):
    assert done.status == 0, done.err
    return rates(only_run())["coverage"] == 1


def times_paid(server):
    """How often any prompt was answered."""
    return {*Counter(prompt for prompt, _ in server.asked + server.account.answered).values()}


def interrupt_once(monkeypatch, owner, name, at_call=1):
    """Ctrl-C comes just before that call of a function."""
    calls, stock = count(1), getattr(owner, name)

    def call(*arguments):
        if next(calls) == at_call:
            raise KeyboardInterrupt
        return stock(*arguments)

    monkeypatch.setattr(owner, name, call)


def test_a_run_is_one_batch_and_equals_the_direct_run(server, account, ask, tmp_path):
    options = {"base_url": server.url, "limit": SIZE, "batch_api": True}
    ctg_tasks.run("m", TASK, dry_run=True, **options)
    assert not server.callers
    ctg_tasks.run("m", TASK, **options)
    assert ([prompt for prompt, _ in server.asked], account.accepted) == (DIRECT, [BATCHED])
    assert {key for _, key in server.callers} == {"Bearer sk-SECRET"}
    assert not any(
        b"SECRET" in path.read_bytes() for path in tmp_path.rglob("*.*") if path.is_file()
    )
    ask("--limit", SIZE, "-o", "direct")
    assert only_run().conditions == only_run("direct").conditions
    assert (rates(only_run())["coverage"], only_run().record.tokens) == (1, 7 * SIZE)


def test_samples_go_in_one_line_with_n(server, account, ask):
    server.script = sampling
    assert (ask("--batch-api", *FOUR).status, all_differ(), times_paid(server)) == (0, True, {1})
    assert [settings["n"] for _, settings in account.answered] == [4] * 10


@pytest.mark.parametrize(("step", "call"), [("_note", 1), ("save_answers", 2), ("forget", 1)])
def test_a_stop_at_any_step_pays_for_nothing_twice(server, run, monkeypatch, step, call):
    interrupt_once(monkeypatch, batch_files.Batches, step, call)
    assert (run().status, is_all_right(run()), times_paid(server)) == (130, True, {1})
    assert len(server.account.batches) == 1


def test_a_batch_whose_id_never_came_is_found_among_others(server, account, run, monkeypatch):
    interrupt_once(monkeypatch, batch_files.Batches, "_note", 2)
    assert run().status == 130
    others = {f"other_{n}": {"id": f"other_{n}", "status": "failed"} for n in range(5)}
    account.batches |= {name: other | {"input_file_id": name} for name, other in others.items()}
    assert (is_all_right(run()), account.accepted, times_paid(server)) == (True, [BATCHED], {1})


def test_lost_replies_submit_nothing_twice(server, account, run):
    lost = dict.fromkeys(["upload", "create", "retrieve", "content"], failure(502, "Bad gateway."))
    account.on_call = lambda name: lost.pop(name, None)
    assert (is_all_right(run()), account.accepted, times_paid(server)) == (True, [BATCHED], {1})


def test_a_batch_that_was_never_created_is_submitted(account, run, monkeypatch):
    refusals, create = [failure(500, "Something broke.")], account.create
    monkeypatch.setattr(
        account, "create", lambda body: refusals.pop() if refusals else create(body)
    )
    assert (is_all_right(run()), account.accepted) == (True, [BATCHED])


def test_paid_answers_outlast_other_commands_and_the_finished_run(
    server, account, run, monkeypatch
):
    interrupt_once(monkeypatch, batch._Job, "_poll")
    assert run().status == 130
    assert [run(*more).status for more in (("--limit", 5), (), ())] == [0] * 3
    assert account.accepted == [BATCHED]


@pytest.mark.parametrize("change", ["--refresh", "another snapshot", "a week"])
def test_old_answers_are_not_used_after(server, account, run, change):
    snapshot, healthy = {"model": "m-2026-01-01"}, server.script
    server.script = lambda *asked: (200, healthy(*asked)[1] | snapshot)
    run()
    if change == "another snapshot":
        snapshot["model"] = "m-2026-06-01"
    for path in Path("runs").rglob("*_batch_*") if change == "a week" else ():
        os.utime(path, (0, path.stat().st_mtime - 8 * 86_400))
    run(*[change] * change.startswith("--"))
    assert account.accepted == [BATCHED, BATCHED]


@pytest.mark.parametrize(
    ("limit", "name", "value"),
    [("most_requests", "_MOST_REQUESTS", 7), ("most_bytes", "_MOST_BYTES", 3500)],
)
def test_it_keeps_to_the_limits_on_a_batch(server, account, run, monkeypatch, limit, name, value):
    assert getattr(account, limit) == getattr(batch, name)
    setattr(account, limit, value)
    monkeypatch.setattr(batch, name, value)
    assert (is_all_right(run()), len(account.batches), times_paid(server)) == (True, 3, {1})


def test_and_to_the_accounts_queue(server, account, run):
    account.queue_limit = 50
    assert (is_all_right(run()), times_paid(server)) == (True, {1})
    assert max(map(len, account.accepted)) == 4


def test_a_queue_that_others_fill_ends_the_run(account, run):
    account.queue_limit = 0
    done = run()
    assert (done.status, "other batches have ended" in done.err, account.accepted) == (1, True, [])


def test_only_failed_empty_and_expired_requests_are_asked_again(server, account, run):
    faults = failure(500, "Broke."), completion(None), completion("A", "abort")
    odd = dict(zip(BATCHED, faults, strict=False))
    server.script = lambda prompt, settings: odd.pop(prompt, None) or completion(RIGHT[prompt])
    account.endings = [("expired", 10)]
    assert is_all_right(run())
    assert account.accepted == [BATCHED, BATCHED[:3] + BATCHED[10:]]


def test_a_request_that_always_fails_ends_the_run_and_loses_nothing(server, account, run):
    healthy = server.script
    server.script = lambda p, s: failure(500, "Broke.") if p == BATCHED[3] else healthy(p, s)
    done = run()
    assert (done.status, "Broke." in done.err) == (1, True)
    server.script = healthy
    assert (is_all_right(run()), account.accepted) == (True, [BATCHED] + [[BATCHED[3]]] * 3)


def test_a_cancelled_batch_stops_the_run_and_keeps_its_answers(server, account, run):
    account.endings = [("cancelled", 10)]
    done = run()
    assert (done.status, "was cancelled" in done.err, len(account.batches)) == (1, True, 1)
    assert (is_all_right(run()), times_paid(server)) == (True, {1})


@pytest.mark.parametrize("filtered", [PROMPTS[0], DIRECT[1], BATCHED[2]])
def test_a_reasoning_model_and_a_filter_need_one_batch(server, account, run, filtered):
    def reasoning(prompt, settings):
        if prompt == filtered:
            return failure(400, "This may violate our usage policy.", code="invalid_prompt")
        for name in settings.keys() & {"max_tokens", "temperature", "stop"}:
            return failure(400, f"Unsupported parameter: '{name}'.", param=name)
        if (limit := settings["max_completion_tokens"]) > 5000:
            return failure(400, "The limit is too large.", param="max_completion_tokens")
        return completion(RIGHT[prompt]) if limit > 1000 else completion(None, "length")

    server.script = reasoning
    assert (run().status, len(account.batches)) == (0, 1)
    assert {settings["max_completion_tokens"] for _, settings in account.answered} == {4224}
    assert rates(only_run())["coverage"] == pytest.approx(1 - 1 / SIZE)
    assert sum(sample.outcome.completion.refused for sample in read_samples(only_run())) == 1


def test_a_request_that_a_batch_rejects_is_explained_directly(server, account, run):
    healthy = server.script
    server.script = lambda p, s: failure(400, "Odd input.") if p == BATCHED[3] else healthy(p, s)
    done = run()
    assert (done.status, "400: Odd input" in done.err, len(account.batches)) == (1, True, 1)


def test_a_restarted_run_learns_again_what_the_server_rejects(server, account, run, monkeypatch):
    healthy, rejection = server.script, failure(400, "Unsupported.", param="max_tokens")
    server.script = lambda p, s: rejection if "max_tokens" in s else healthy(p, s)
    account.endings = [("expired", 10)]
    interrupt_once(monkeypatch, batch._Job, "_poll")
    assert (run().status, is_all_right(run()), len(account.batches)) == (130, True, 2)


def test_results_that_are_late_are_not_asked_for_again(account, run):
    def without_results(name):
        if name == "retrieve":
            return 200, account.batches["batch_0"] | {"output_file_id": None}
        return None

    account.on_call = without_results
    assert "Try later" in run().err
    account.on_call = lambda name: None
    assert (is_all_right(run()), account.accepted) == (True, [BATCHED])


def test_another_accounts_key_and_a_second_run_submit_nothing(account, run, monkeypatch):
    interrupt_once(monkeypatch, batch._Job, "_poll")
    run()
    (note,) = Path("runs/.ctg-cache/batches").rglob("*.json")
    with FileLock(note.with_name("lock")):
        assert "Another run is waiting" in run().err
    account.batches.clear()
    assert ("Use the key that submitted it" in run().err, account.batches) == (True, {})


@pytest.mark.parametrize(
    ("reasons_on", "most", "is_whole"),
    [([], 2, True), ([], 0.002, False), (PROMPTS, 0.1, False), (PROMPTS[1::3], 0.1, False)],
    ids=["ample", "scarce", "reasoning", "sometimes reasoning"],
)
def test_max_cost_holds_at_half_the_price(server, account, ask, reasons_on, most, is_whole):
    def tokens(prompt, settings):
        return settings["max_tokens"] if prompt in reasons_on else 60

    def billing(prompt, settings):
        usage = {"prompt_tokens": 0, "completion_tokens": tokens(prompt, settings)}
        has_run_out = prompt in reasons_on and settings["max_tokens"] < 1000
        return completion(*((None, "length") if has_run_out else (RIGHT[prompt], "stop")), usage)

    server.script = billing
    done = ask("--batch-api", "--price", "0,1", "--max-cost", most)
    assert done.status == 0, done.err
    direct, batched = (sum(starmap(tokens, paid)) for paid in (server.asked, account.answered))
    bill, record = (direct + batched / 2) / 1e6, only_run().record
    assert (record.money, record.size == 100) == (pytest.approx(bill), is_whole)
    assert len(account.batches) == 1 if is_whole else most / 2 < bill <= most


def test_under_a_budget_an_empty_reply_is_asked_again_and_billed_once(server, account, ask):
    empty = dict.fromkeys(BATCHED[:5], completion(None))
    server.script = lambda prompt, settings: empty.pop(prompt, None) or completion(RIGHT[prompt])
    assert is_all_right(ask("--batch-api", "--price", "0,1", "--max-cost", 5))
    assert only_run().record.tokens == 7 * len(server.asked + account.answered) == 7 * 105


@pytest.mark.parametrize("later_model", ["m-2026-01-01", "m-2026-06-01"])
def test_the_servers_model_is_checked_even_if_no_prompt_must_show_reasoning(
    server, account, run, later_model
):
    healthy = server.script
    for model in ("m-2026-01-01", later_model):
        server.script = lambda *asked, model=model: (200, healthy(*asked)[1] | {"model": model})
        assert is_all_right(run("--gen-kwargs", "max_gen_toks=200"))
    assert len(account.batches) == (1 if later_model == "m-2026-01-01" else 2)


def test_a_server_without_batches_is_sent_no_prompt(ctg, server):
    with serving() as plain:
        done = ctg("run", "m", "--base-url", plain.url, "--tasks", TASK, "--batch-api")
    assert (done.status, "has no Batch API" in done.err, plain.asked) == (1, True, [])


@pytest.mark.parametrize(
    "option", ["--precision 0.1", "--until-decided", "--retries 1", "--backend hf", "--watch"]
)
def test_options_that_cannot_go_with_it(server, ask, option):
    done = ask("--batch-api", *option.split())
    assert (done.status != 0, option.split()[0] in done.err, server.callers) == (True, True, set())
