"""Several samples of each prompt, through real lm-eval and a real, tiny model."""

import json
import logging
from collections import Counter

import pytest
import torch

import ctg_tasks
from ctg_tasks import CTGError, results
from ctg_tasks.harness.backends import continuous_batching
from ctg_tasks.harness.backends.decoder import RequestDecoder
from ctg_tasks.harness.backends.sampler import Sampler
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from tests.models import save_tiny_model
from tests.scripted import FILLER, ScriptedLM, evaluate, obeying, obeys, save_run, scores
from tests.vllm_stand_in import stand_in

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_len"  # 70 prompts
SHORT = {"max_gen_toks": 6}
SUITE = """task: mine
class: !function ctg_tasks.harness.SuiteTask
suite:
  based_on: ctg_len
  first: 5
"""


def right_in_the_first(count):
    return lambda rule, doc: obeying(rule) if doc.get("sample", 0) < count else FILLER


def texts(path):
    (run,) = load_runs(path).runs
    return {sample.outcome.key: sample.response for sample in read_samples(run)}


@pytest.fixture
def generated(monkeypatch):
    """The requests that a local model has answered."""
    seen, completion = [], RequestDecoder.completion

    def noting(self, tokens):
        seen.append(self.request)
        return completion(self, tokens)

    monkeypatch.setattr(RequestDecoder, "completion", noting)
    return seen


def run(model, output, **options):
    options = {"limit": 3, "gen_kwargs": SHORT, "samples": 4} | options
    (path,) = ctg_tasks.run(model, TASK, output, **options).paths.values()
    return path


def test_the_stock_command_saves_every_sample_and_the_figures_of_reliability(tmp_path):
    figures = scores(
        save_run(tmp_path, right_in_the_first(3), TASK, metadata={"ctg_samples": 4}), TASK
    )
    wanted = {"sound_score": 0.75, "pass_all": 0, "pass_any": 1, "unreliable_rate": 1}
    assert {name: figures[name] for name in wanted} == wanted
    (saved,) = load_runs(tmp_path).runs
    assert (saved.record.size, saved.record.samples, saved.record.is_trial) == (70, 4, False)
    rows = [json.loads(line) for line in saved.samples_path.read_text().splitlines()]
    assert Counter(row["doc_id"] for row in rows) == dict.fromkeys(range(70), 4)
    assert len({row["arguments"]["gen_args_0"]["arg_1"]["seed"] for row in rows}) == 280
    assert load_runs(results.rescore(tmp_path)).runs[0].figures["pass_any"].value == 1


@pytest.mark.parametrize("selection", [{"limit": 2}, {"samples": {TASK: [5, 9]}}])
def test_lm_evals_selection_counts_prompts(selection):
    found = evaluate(obeys, TASK, {"ctg_samples": 3}, **selection)
    numbers = selection.get("samples", {TASK: [0, 1]})[TASK]
    assert [int(row["doc_id"]) for row in found["samples"][TASK]] == sorted(numbers * 3)


@pytest.mark.parametrize(
    ("yaml", "metadata", "gen_kwargs", "count"),
    [
        ("repeats: 3", None, None, 3),
        ("  repeats: 3", None, None, 3),
        ("generation_kwargs: {n: 3}", None, None, 3),
        ("repeats: 3", {"ctg_samples": 2}, None, 2),
        ("repeats: 3", {"ctg_samples": 1}, None, 1),
        ("", None, {"n": 5}, 5),
        ("", None, {"num_return_sequences": 2, "temperature": 0.7}, 2),
    ],
)
def test_every_way_to_ask_for_samples(tmp_path, yaml, metadata, gen_kwargs, count):
    (tmp_path / "mine.yaml").write_text(f"{SUITE}{yaml}\n")
    model = ScriptedLM(obeys)
    found = evaluate(model, "mine", metadata, str(tmp_path), gen_kwargs=gen_kwargs)
    assert len(model.requests) == len(found["samples"]["mine"]) == 5 * count
    assert ("pass_all" in scores(found, "mine")) == (count > 1)
    for request in model.requests:  # this back end is not known to take a seed
        assert request.settings["do_sample"] == (count > 1)
        assert request.settings.keys().isdisjoint({"n", "num_return_sequences", "seed"})


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"gen_kwargs": {"temperature": 0}}, "4 greedy samples"),
        ({"gen_kwargs": {"do_sample": False}}, "4 greedy samples"),
        ({"gen_kwargs": {"temperature": "warm"}}, "temperature must be a number"),
        ({"gen_kwargs": {"n": 2}}, "disagree"),
        ({"samples": 0}, "whole number from 1"),
        ({"samples": 5000}, "ctg_samples is invalid"),
        ({"seed": -1}, "whole number from 0"),
        ({"retries": 1}, "--retries needs one answer"),
    ],
)
def test_a_mistake_is_refused_before_the_model_is_looked_for(tmp_path, options, problem):
    with pytest.raises(CTGError, match=problem):
        run("no-such-model", tmp_path, **options)


def test_going_from_four_samples_to_eight_asks_for_four(tiny_model, tmp_path, generated):
    four = texts(run(tiny_model, tmp_path))
    assert len(set(four.values())) == len(generated) == 12
    generated.clear()
    eight = texts(run(tiny_model, tmp_path, samples=8))
    assert sorted(request.sample for request in generated) == sorted([4, 5, 6, 7] * 3)
    assert four.items() < eight.items()
    board = results.leaderboard(tmp_path)
    assert ([row.runs[TASK].record.samples for row in board.rows], board.superseded) == ([8], [])


def test_a_killed_run_resumes(tiny_model, tmp_path, generated, monkeypatch):
    whole, noting = texts(run(tiny_model, tmp_path / "whole")), RequestDecoder.completion
    generated.clear()

    def killed_after_five(self, tokens):
        if len(generated) == 5:
            raise KeyboardInterrupt
        return noting(self, tokens)

    monkeypatch.setattr(RequestDecoder, "completion", killed_after_five)
    with pytest.raises(KeyboardInterrupt):
        run(tiny_model, tmp_path / "killed")
    monkeypatch.setattr(RequestDecoder, "completion", noting)
    assert texts(run(tiny_model, tmp_path / "killed")) == whole
    assert len(generated) == 12


def test_an_answer_depends_on_its_seed_and_not_on_the_batch_or_the_loop(
    tiny_model, tmp_path, monkeypatch
):
    ours = texts(run(tiny_model, tmp_path / "a", batch_size=5))
    other_seed = texts(run(tiny_model, tmp_path / "b", seed=7))
    assert not set(ours.values()) & set(other_seed.values())
    options = {"model_args": {"pretrained": str(tiny_model)}, "device": "cpu", "limit": 3}
    monkeypatch.setattr(continuous_batching, "MEASURED_DEVICES", set())  # as on a GPU
    for seed, wanted in ((1234, ours), (7, other_seed)):
        options |= {"torch_random_seed": seed, "gen_kwargs": SHORT, "batch_size": 7}
        rows = evaluate("hf", TASK, {"ctg_samples": 4}, **options)["samples"][TASK]
        assert {
            (r["doc"]["id"], r["doc"].get("sample", 0)): r["resps"][0][0] for r in rows
        } == wanted


@pytest.fixture(scope="module")
def with_own_settings(tmp_path_factory):
    own = {"do_sample": True, "temperature": 0.6, "top_p": 0.9, "repetition_penalty": 1.3}
    return save_tiny_model(tmp_path_factory.mktemp("own") / "model", seed=0, **own)


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({}, {"temperature": 0.6, "top_p": 0.9}),
        ({"top_p": 0.5}, {"temperature": 0.6, "top_p": 0.5}),
        ({"temperature": 0.8}, {"temperature": 0.8}),
    ],
)
def test_the_temperature_is_the_given_one_or_else_the_models_own(
    with_own_settings, tmp_path, generated, given, used
):
    path = run(with_own_settings, tmp_path, gen_kwargs=SHORT | given, limit=1)
    assert load_runs(path).runs[0].record.sampling == used
    for request in generated:
        assert request.settings.items() >= used.items()
        assert "repetition_penalty" not in request.settings
    options = {"samples": 4, "limit": 1, "gen_kwargs": SHORT | given, "dry_run": True}
    (cached,) = ctg_tasks.run(with_own_settings, TASK, tmp_path, **options).cached.values()
    assert cached[TASK]


def test_vllm_gets_one_request_for_a_prompts_samples_and_the_models_settings(with_own_settings):
    with stand_in() as vllm:
        model = vllm.VLLM(str(with_own_settings), batch_size="auto")
        rows = evaluate(model, TASK, {"ctg_samples": 4}, limit=3)["samples"][TASK]
    assert [(p.n, p.temperature, p.top_p) for p in vllm.params] == [(4, 0.6, 0.9)] * 3
    for row in rows:
        assert row["resps"] == [[f"It rained {row['arguments'][0][1]['seed']} times."]]


@pytest.mark.parametrize(
    ("settings", "chances"),
    [
        ({"temperature": 1.0}, [0.5, 0.3, 0.2]),
        ({"temperature": 0.5}, [25 / 38, 9 / 38, 4 / 38]),
        ({"temperature": 1, "top_k": 2}, [5 / 8, 3 / 8, 0]),
        ({"temperature": 1.0, "top_p": 0.4}, [1, 0, 0]),
        ({"temperature": 1.0, "top_k": -1, "top_p": 1.0, "min_p": 0}, [0.5, 0.3, 0.2]),
    ],
)
def test_first_tokens_of_consecutive_seeds_follow_the_distribution(settings, chances):
    logits = torch.tensor([0.5, 0.3, 0.2]).log()
    drawn = Counter(int(Sampler(settings | {"seed": n}).draw(logits)) for n in range(3000))
    assert [drawn[token] / 3000 for token in range(3)] == pytest.approx(chances, abs=0.03)


def test_no_cut_off_applies_that_was_not_asked_for():
    sampler = Sampler({"temperature": 1.0, "seed": 0})
    logits = -torch.arange(200) / 1000
    assert max(int(sampler.draw(logits)) for _ in range(100)) > 50


def test_identical_samples_are_reported(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        save_run(tmp_path / "same", obeys, TASK, metadata={"ctg_samples": 2})
        assert "only looks like reliability" in caplog.text
        caplog.clear()
        save_run(tmp_path / "varied", right_in_the_first(1), TASK, metadata={"ctg_samples": 2})
        assert "only looks like reliability" not in caplog.text
