"""A run's cost, `--price`, `--dry-run` and `--max-cost`, against a server's own bill."""

import re
from collections import Counter
from types import SimpleNamespace
from zlib import crc32

import pytest

import ctg_tasks
from ctg_tasks import results
from ctg_tasks.analysis.cost import spending_of
from ctg_tasks.core.completion import Completion, Usage
from ctg_tasks.core.price import Price
from ctg_tasks.runs.samples import read_samples
from tests.chat_server import completion, failure, serving
from tests.scripted import FILLER, obeying, save_run, sentence_with

pytestmark = pytest.mark.without_soundness

TASK, OTHER = "ctg_checkpoint_ordered", "ctg_checkpoint_lexical"  # each has a limit of 96
PRICE = Price(1_000_000, 2_000_000)  # so money is exact: a token sent is 1, and one generated 2
SENT = 30


def chance(*about):
    return crc32(repr(about).encode()) % 1000 / 1000


# How many tokens each model would like to write for a prompt.
NEEDS = {
    "brief": lambda prompt: 20,
    "twin": lambda prompt: 20,
    "thinker": lambda prompt: 200 + int(600 * chance(prompt)),
    "moody": lambda prompt: 600 if chance(prompt) < 0.3 else 20,
    "endless": lambda prompt: 10**6,
    "blank": lambda prompt: 90,
}


@pytest.fixture
def server():
    """It bills each try, also one that ran out or was empty. `blank` answers every third time."""

    def script(prompt, settings):
        model, limit = settings["model"], settings["max_tokens"]
        tokens, count = min(NEEDS[model](prompt), limit), settings.get("n", 1)
        reasoning = tokens - 20 if tokens < limit else tokens
        server.bill.append(SimpleNamespace(generated=count * tokens, reasoning=count * reasoning))
        usage = {"prompt_tokens": SENT, "completion_tokens": count * tokens}
        usage["completion_tokens_details"] = {"reasoning_tokens": count * reasoning}
        words = "".join(re.findall(r"(?:\w+, ){3,}\w+", prompt.conversation[0])).split(", ")
        seeds = range(settings["seed"], settings["seed"] + count)
        texts = [sentence_with(words) if chance(prompt, s) < 0.6 else FILLER for s in seeds]
        server.tries[prompt] += 1
        if tokens == limit or (model == "blank" and server.tries[prompt] % 3):
            texts = [""] * count
        reason = "length" if tokens == limit else "stop"
        choices = [completion(text, reason)[1]["choices"][0] for text in texts]
        numbered = [choice | {"index": n} for n, choice in enumerate(choices)]
        return 200, {"choices": numbered, "usage": usage}

    def run(models, tasks=TASK, **options):
        return ctg_tasks.run(models, tasks, base_url=server.url, price=PRICE, **options)

    with serving() as server:
        server.script, server.bill, server.tries, server.run = script, [], Counter(), run
        server.money = lambda: sum(SENT + 2 * each.generated for each in server.bill)
        yield server


def records(folder="runs"):
    return [run.record for row in results.leaderboard(folder).rows for run in row.runs.values()]


def spent(folder="runs"):
    return spending_of(records(folder))


@pytest.mark.parametrize("model", ["moody", "blank"])
def test_a_run_that_failed_resumed_and_was_scored_again_has_the_servers_bill(server, model):
    script = server.script
    server.script = lambda *asked: failure(401, "No.") if server.asked[9:] else script(*asked)
    with pytest.raises(ctg_tasks.RunError):
        server.run(model, limit=20, batch_size=1)
    server.script = script
    server.run(model, limit=20)
    assert len(server.bill) > 20
    assert (spent().tokens, spent().reasoning_tokens, spent().money) == (
        sum(each.generated for each in server.bill),
        sum(each.reasoning for each in server.bill),
        server.money(),
    )
    assert spent().seconds > 0
    assert spent(results.rescore("runs")) == spent()


def test_a_local_run_from_the_cache_is_no_cheaper_or_faster(ctg, tiny_model, generated):
    options = "run", tiny_model, "--tasks", TASK, "--gen-kwargs", "max_gen_toks=4", "--limit", 6
    generated.allowed = 4
    ctg(*options)
    generated.allowed = 6
    ctg(*options)
    first = spent()
    assert first.seconds > 0
    assert (first.tokens, first.reasoning_tokens, first.money) == (24, 0, None)
    assert first.prompt_tokens > 6 * 20
    done = ctg(*options, "--price", "0,500000")
    assert (len(generated), spent().seconds, spent().money) == (6, first.seconds, 12)
    assert "It cost 12.00." in done.err


def test_the_stock_command_takes_a_price_that_is_no_departure_and_halves_it_for_batches():
    def billed(batched):
        return lambda rule, doc: Completion(obeying(rule), usage=Usage(10, 5, batched=batched))

    priced = {"limit": 4, "metadata": {"ctg_price": "1000000,2000000"}}
    save_run("runs", billed(False), TASK, "direct", **priced)
    save_run("runs", billed(True), TASK, "batch", **priced)
    save_run("runs", billed(True), TASK, "unpriced", limit=4)
    save_run("runs", lambda rule, doc: obeying(rule), TASK, "silent", **priced)
    (group,) = results.leaderboard("runs").groups
    tasks = {row.identity.model: row.runs[TASK].record for row in group.rows}
    money = {model: task.money for model, task in tasks.items()}
    assert money == {"direct": 100, "batch": 50, "unpriced": None, "silent": None}
    assert spending_of([tasks["unpriced"]], PRICE).money == 50
    assert (tasks["silent"].tokens, tasks["batch"].seconds) == (None, None)


@pytest.mark.parametrize("options", [{}, {"samples": 3}, {"retries": 2}])
def test_at_most_holds_when_every_try_is_used_up(server, monkeypatch, options):
    """The first answer shows no reasoning. The others fill each limit, thrice with no text."""
    script = server.script

    def worst(prompt, settings):
        status, reply = script(prompt, settings)
        is_first = prompt == server.asked[0][0]
        if is_first or server.tries[prompt] % 4:
            for choice in reply["choices"]:
                choice |= {"finish_reason": "stop", "message": {"content": "No." * is_first}}
            del reply["usage"]["completion_tokens_details"]
        return status, reply

    server.script = worst
    most = server.run("endless", limit=6, dry_run=True, **options).forecasts["endless"][TASK].most
    assert not server.asked
    server.run("endless", limit=6, **options)
    assert most.generated / 4 < sum(each.generated for each in server.bill) <= most.generated
    assert server.money() <= most.money
    assert sum(len("".join(prompt.conversation)) for prompt, _ in server.asked) <= most.sent


def test_a_few_prompts_tell_the_likely_cost(ctg, server):
    options = "run", "thinker", "--tasks", TASK, "--base-url", server.url, "--price", "1e6,2e6"
    assert "--limit 10" in ctg(*options, "--dry-run").out
    ctg(*options, "--limit", 10)
    likely = re.search(r"likely .* ([\d,.]+)", ctg(*options, "--dry-run").out)[1]
    assert "likely  " not in ctg(*options, "--dry-run", "--gen-kwargs", "max_gen_toks=9").out
    server.bill.clear()
    ctg(*options)
    assert float(likely.replace(",", "")) == pytest.approx(server.money(), rel=0.2)


@pytest.mark.parametrize(
    ("model", "budget", "samples"),
    [
        ("brief", 4_500, 1),
        ("thinker", 90_000, 3),
        ("moody", 50_000, 1),
        ("endless", 150_000, 1),
        ("blank", 60_000, 1),
    ],
)
def test_a_budget_holds_is_mostly_used_and_a_larger_one_pays_for_the_rest(
    server, model, budget, samples
):
    sizes = []
    for max_cost in (0.8 * budget, budget):
        result = server.run(model, [TASK, OTHER], max_cost=max_cost, samples=samples)
        assert 0.55 * max_cost < server.money() <= max_cost
        assert spent().money == server.money()
        first, second = records()
        assert abs(first.size - second.size) <= 1
        assert (first.is_sample, first.answer_count) == (True, samples * first.size)
        (row,) = result.leaderboard().rows
        assert f"scores {row.score.value:.1%} (95% confidence interval" in result.conclusions[0]
        sizes.append(first.size + second.size)
    assert sizes[0] < sizes[1]


def test_the_prompts_are_the_first_of_the_balanced_order_whatever_their_answers_cost(server):
    asked = {}
    for model, budget in (("brief", 4_500), ("moody", 30_000)):
        (path,) = server.run(model, max_cost=budget).paths.values()
        samples = read_samples(results.leaderboard(path).rows[0].runs[TASK])
        asked[model] = [sample.outcome.id for sample in samples]
    assert 10 < len(asked["moody"]) < len(asked["brief"]) < 100
    assert asked["moody"] == asked["brief"][: len(asked["moody"])]


def test_a_server_is_asked_anew_unless_the_budget_has_grown(server):
    def asked(**options):
        server.asked.clear()
        server.run("brief", **options)
        return len(server.asked)

    first = asked(max_cost=3_000)
    assert asked(max_cost=3_000) == first
    cached = {
        budget: server.run("brief", max_cost=budget, dry_run=True).cached["brief"][TASK]
        for budget in (3_000, 4_000)
    }
    assert cached == {3_000: 0, 4_000: first}
    assert asked() == 100 - first
    assert asked(max_cost=3_000) == first


def test_models_share_a_budget_and_one_that_finishes_leaves_the_rest(server):
    result = server.run(["brief", "thinker"], max_cost=50_000)
    cheap, costly = (records(path)[0] for path in result.paths.values())
    assert cheap.size == cheap.total > costly.size
    assert 25_000 < costly.money < server.money() <= 50_000


@pytest.mark.parametrize(
    ("models", "goal", "ending"),
    [
        (["brief"], {"precision": 0.1}, "The budget ran out before ±10.0 points."),
        (["brief", "twin"], {"until_decided": True}, "The budget ran out before a decision."),
    ],
)
def test_a_budget_ends_a_run_that_has_a_goal(server, models, goal, ending):
    budget = 3_000 * len(models)
    result = server.run(models, TASK, max_cost=budget, **goal)
    assert ending in result.conclusions[0]
    assert spent().money == server.money() <= budget
    assert min(task.widening for task in records()) > 1


def test_control_tasks_are_asked_and_a_tasks_own_controls_come_last(server):
    relation, control = "ctg_relation_builtin", "ordered_commongen_control_builtin"
    server.run("brief", [relation, control], max_cost=4_500)
    runs = results.leaderboard("runs").rows[0].runs
    assert runs[control].record.size > 10
    assert not any(sample.outcome.is_control for sample in read_samples(runs[relation]))


@pytest.mark.slow
def test_a_large_budget_gives_the_whole_run_with_its_controls(server):
    server.run("brief", "ctg_relation_builtin", max_cost=10**7)
    (task,) = records()
    assert task.size == task.total == len(server.asked)


def test_a_budget_that_reasoning_leaves_too_small_fails_and_loses_nothing(server):
    with pytest.raises(ctg_tasks.RunError, match=r"ran out before \w+ had enough"):
        server.run("thinker", max_cost=5_000)
    server.run("thinker", max_cost=30_000)
    assert spent().money == server.money() <= 30_000


def test_a_server_that_reports_no_tokens_is_charged_their_limits(server):
    server.script = lambda *_: (200, {"choices": completion(FILLER)[1]["choices"]})
    server.run("brief", max_cost=20_000)
    assert 10 < len(server.asked) < 20_000 / (SENT + 2 * 96)
    assert spent().money is None


def test_a_server_that_reports_zeros_is_not_free(server):
    zeros = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    server.script = lambda *_: completion(FILLER, usage=zeros)
    server.run("brief", max_cost=20_000)
    assert 10 < len(server.asked) < 20_000 / (SENT + 2 * 96)
    assert (spent().tokens, spent().money) == (None, None)


def test_thinking_that_shows_only_in_the_total_is_counted(server):
    usage = {"prompt_tokens": SENT, "total_tokens": SENT + 50}
    server.script = lambda *_: completion(FILLER, usage=usage)
    server.run("brief", limit=2)
    assert spent().tokens == 100


def test_a_budget_holds_where_reasoning_is_billed_beyond_the_limit(server):
    usage = {"prompt_tokens": SENT, "completion_tokens": 20, "total_tokens": SENT + 3_000}
    server.script = lambda *_: completion(FILLER, usage=usage)
    server.run("brief", max_cost=50_000, gen_kwargs={"max_gen_toks": 50})
    assert spent().money == len(server.asked) * (SENT + 6_000) <= 50_000


def test_a_larger_budget_does_not_pay_again_for_replies_that_stayed_empty(server):
    script = server.script

    def often_empty(prompt, settings):
        _, reply = script(prompt, settings)
        return completion("", usage=reply["usage"]) if chance(prompt) < 0.4 else (200, reply)

    server.script = often_empty
    for budget in (9_000, 10_000):
        server.run("brief", max_cost=budget)
        assert spent().money == server.money() <= budget
    assert max(server.tries.values()) == 4


def test_a_run_with_more_samples_does_not_tell_the_likely_cost_of_fewer(server):
    """Its samples shared the cost of their prompt."""

    def likely(samples):
        return server.run("brief", samples=samples, dry_run=True).forecasts["brief"][TASK].likely

    server.run("brief", limit=5)
    server.run("brief", limit=5, samples=8)
    assert likely(1).sent == 100 * SENT
    assert likely(8).sent < 8 * 100 * SENT


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--price 3", "two numbers"),
        ("--price $1,$2", "two numbers"),
        ("--price 1,-2", "two numbers"),
        ("--price 1,nan", "two numbers"),
        ("--max-cost 5", "needs --price"),
        ("--price 1,2 --max-cost 0", "above 0"),
        ("--price 1,2 --max-cost nan", "above 0"),
        ("--price 1,2 --max-cost 0.0001", "too small for a score"),
        ("--price 1,2 --max-cost 5 --limit 5", "does not go with --limit"),
        ("--price 1,2 --max-cost 5 --retries 1", "does not go with --retries"),
        ("--price 1,2 --max-cost 5 --watch", "does not go with --watch"),
    ],
)
def test_what_cannot_work_is_refused_before_generation(ctg, server, options, problem):
    done = ctg("run", "brief", "--tasks", TASK, "--base-url", server.url, *options.split())
    assert (done.status, server.asked) == (2, [])
    assert problem in " ".join(done.err.split())
