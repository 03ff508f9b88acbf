"""Several samples from a chat server, whatever it does with `n`."""

import random
from collections import Counter, defaultdict

import pytest

from ctg_tasks.core.completion import ServerRequest
from ctg_tasks.harness.backends.replies import ReplyReader
from ctg_tasks.harness.backends.server import NO_PENALTIES
from ctg_tasks.runs.samples import read_samples
from tests.chat_server import choices, completion, failure
from tests.harness.backends.test_chat_backend import PROMPTS, TASK, only_run
from tests.scripted import evaluate

pytestmark = pytest.mark.without_soundness
SIZE = 12
FOUR = ("--samples", 4, "--limit", SIZE, "--model-args", "max_retries=1")


def drawn(seed):
    return completion(f"We drew number {seed} today.")


def sampling(prompt, settings):
    """As vLLM and llama.cpp, whose choices have consecutive seeds."""
    return choices(*(drawn(settings["seed"] + n) for n in range(settings.get("n", 1))))


def texts_by_prompt():
    texts = defaultdict(list)
    for sample in read_samples(only_run()):
        texts[sample.outcome.id].append(sample.outcome.completion.text)
    return list(texts.values())


def all_differ():
    return [len({*texts} - {""}) for texts in texts_by_prompt()] == [4] * SIZE


def sizes_asked(server):
    return Counter(settings.get("n", 1) for _, settings in server.asked)


def test_a_prompts_samples_are_one_request_whose_usage_is_counted_once(server, ask):
    server.script = sampling
    assert (ask(*FOUR).status, sizes_asked(server), all_differ()) == (0, {4: SIZE}, True)
    run = only_run()
    assert (run.record.tokens, run.record.prompt_tokens) == (SIZE * 4 * 7, SIZE * 9)
    assert run.record.sent == [NO_PENALTIES | {"max_tokens": 128, "stop": ["<|endoftext|>"]}]
    assert not any("temperature" in settings for _, settings in server.asked)


def test_lm_evals_own_chat_back_end_gets_n_and_the_given_temperature(server):
    server.script = sampling
    args = {"model": "m", "base_url": f"{server.url}/v1/chat/completions", "ctg_samples": 3}
    options = {"limit": 2, "gen_kwargs": {"temperature": 0.7}, "metadata": {"ctg_samples": 3}}
    evaluate("local-chat-completions", TASK, model_args=args, **options)
    assert [(sent["n"], sent["temperature"]) for _, sent in server.asked] == [(3, 0.7)] * 2


def refusing(most, reply):
    return lambda p, sent: reply if sent.get("n", 1) > most else sampling(p, sent)


def one_seed_for_all(prompt, settings):
    return choices(*[drawn(settings["seed"])] * settings.get("n", 1))


def counting_only_the_first(prompt, settings):
    usage = {"prompt_tokens": 9, "completion_tokens": 7}
    return 200, sampling(prompt, settings)[1] | {"usage": usage, "timings": {"predicted_n": 7}}


@pytest.mark.parametrize(
    ("script", "sizes"),
    [
        (lambda p, sent: drawn(sent["seed"]), {4: 1, 1: 47}),
        (lambda p, sent: sampling(p, sent | {"n": min(2, sent.get("n", 1))}), {4: 1, 2: 22, 1: 2}),
        (refusing(2, failure(400, "n_cmpl cannot exceed the slots")), {4: 1, 2: 22, 1: 4}),
        (refusing(1, failure(400, "n must be 1 with a seed.")), {4: 1, 2: 1, 1: 48}),
        (refusing(1, failure(422, "Unknown field.", param="n")), {4: 1, 2: 1, 1: 48}),
        (refusing(1, failure(500, "Something broke.")), {4: 1, 2: 1, 1: 48}),
        (refusing(1, failure(429, "Too many choices.")), {4: 1, 2: 1, 1: 48}),
        (refusing(1, failure(200, "Not supported.")), {4: 1, 2: 1, 1: 48}),
        (one_seed_for_all, {4: 2, 1: 46}),
        (counting_only_the_first, {4: 1, 1: 47}),
    ],
)
def test_a_server_without_a_sound_n_still_gives_independent_samples(server, ask, script, sizes):
    server.script = script
    assert (ask(*FOUR).status, sizes_asked(server), all_differ()) == (0, sizes, True)
    (sent,) = only_run().record.sent
    assert (only_run().record.rejected, sent.items() >= NO_PENALTIES.items()) == ([], True)


def test_a_model_with_one_answer_keeps_n_after_a_few_checks(server, ask):
    server.script = lambda p, sent: choices(*[drawn(0)] * sent.get("n", 1))
    ask(*FOUR)
    assert sizes_asked(server) == {4: SIZE, 1: 3 * len([1, 2, 3, 4, 8])}


@pytest.mark.parametrize("bad", [completion(None), completion("A half", "abort"), None])
def test_only_a_bad_choice_is_asked_for_again(server, ask, bad):
    def flaky(prompt, settings):
        status, reply = sampling(prompt, settings)
        if "n" in settings and prompt == PROMPTS[5]:
            reply["choices"][0] = bad and bad[1]["choices"][0]
        return status, reply

    server.script = flaky
    assert (ask(*FOUR).status, sizes_asked(server), all_differ()) == (0, {4: SIZE, 1: 1}, True)


@pytest.mark.parametrize("fails_the_request", [False, True])
def test_a_filtered_choice_costs_no_other(server, ask, fails_the_request):
    def filtering(prompt, settings):
        status, reply = sampling(prompt, settings)
        for number, choice in enumerate(reply["choices"]):
            if prompt == PROMPTS[0] and (settings["seed"] + number) % 4 == 0:
                if fails_the_request:
                    return failure(400, "Bad output.", code="data_inspection_failed")
                choice.update(finish_reason="content_filter", message={})
        return status, reply

    server.script = filtering
    assert (ask(*FOUR).status, sizes_asked(server)[4]) == (0, SIZE)
    assert sum(sample.outcome.completion.refused for sample in read_samples(only_run())) == 1


@pytest.mark.parametrize("message", ['Unknown name "seed".', "Bad request."])
def test_a_rejected_seed_costs_neither_n_nor_the_standing_of_the_run(server, ask, message):
    draws = iter(range(0, 10_000, 4))
    server.script = lambda p, sent: (
        failure(400, message) if "seed" in sent else sampling(p, sent | {"seed": next(draws)})
    )
    assert (ask(*FOUR).status, sizes_asked(server)[4], all_differ()) == (0, SIZE, True)
    assert not [note for note in only_run().departures if "seed" in note]


def test_a_run_resumes_with_only_the_samples_that_it_lacks(server, ask):
    def dying(prompt, settings):
        if prompt != PROMPTS[5]:
            return sampling(prompt, settings)
        return sampling(prompt, settings | {"n": 1}) if "n" in settings else failure(401, "No.")

    server.script = dying
    assert ask(*FOUR, "--batch-size", 1).status == 1
    server.script, server.asked = sampling, []
    assert (ask(*FOUR).status, all_differ()) == (0, True)
    assert [sent["n"] for prompt, sent in server.asked if prompt in PROMPTS[:6]] == [3]


def test_shares_of_any_usage_add_up_and_a_cut_off_choice_took_the_limit():
    rng = random.Random(0)
    for _ in range(300):
        tokens = [rng.choice([50, rng.randrange(50)]) for _ in range(rng.randint(1, 8))]
        usage = {"prompt_tokens": rng.randrange(99), "completion_tokens": sum(tokens)}
        usage["completion_tokens_details"] = {"reasoning_tokens": rng.randint(0, sum(tokens))}
        written = [
            completion("ab " * rng.randint(0, n), "stop" if n < 50 else "length") for n in tokens
        ]
        reader = ReplyReader(len(tokens), 50, [], None, ServerRequest({}, []))
        shares = [
            c.usage for c in reader.completions_in(choices(*written, usage=usage)[1]).values()
        ]
        assert sum(share.completion_tokens for share in shares) == sum(tokens)
        assert [share.prompt_tokens for share in shares if share.prompt_tokens] in (
            [usage["prompt_tokens"]],
            [],
        )
        assert {
            "reasoning_tokens": sum(share.reasoning_tokens for share in shares)
        } in usage.values()
        assert all(
            s.completion_tokens == 50 for s, n in zip(shares, tokens, strict=True) if n == 50
        )
