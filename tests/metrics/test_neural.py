import csv
import math
from itertools import permutations
from statistics import fmean

import pytest
import torch
from lm_eval.tasks import TaskManager
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from ctg_tasks import results
from ctg_tasks.metrics import neural_models
from tests.scripted import ScriptedLM, evaluate, save_run, scores, sentence_with

GPT, PAIRS = "distilbert/distilgpt2", "cross-encoder/ms-marco-MiniLM-L6-v2"
MODELS = {"ctg_perplexity_model": GPT, "ctg_bleurt_model": PAIRS}
ANSWERS = ["A dog ran.", "The old dog caught the frisbee that Sam threw.", "Wow!", "A dog ran."]


def scripted():
    replies = iter([*ANSWERS, ""])
    return lambda rule, doc: next(replies)


def plain_perplexity(text, model, tokenizer):
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]])
    return math.exp(model(ids, labels=ids).loss.item())


@torch.no_grad()
def test_batched_scores_equal_unbatched_ones_and_each_input_is_run_once(upstream, monkeypatch):
    seen = []
    for scorer in (neural_models.load_language_model(GPT), neural_models.load_pair_scorer(PAIRS)):

        def spy(batch, device, real=scorer._score_batch):
            seen.extend(batch)
            return real(batch, device)

        monkeypatch.setattr(scorer, "_score_batch", spy)
    task = "ordered_commongen_full"
    ours = scores(evaluate(scripted(), task, MODELS, limit=5), task)
    assert len(seen) == len(set(seen)) == 3 + 7

    gpt = AutoModelForCausalLM.from_pretrained(GPT), AutoTokenizer.from_pretrained(GPT)
    expected = fmean(plain_perplexity(answer, *gpt) for answer in ANSWERS)
    assert ours["perplexity"] == pytest.approx(expected, rel=1e-4)
    model = AutoModelForSequenceClassification.from_pretrained(PAIRS)
    encode = AutoTokenizer.from_pretrained(PAIRS)
    pairs = [model(**encode(a, b, return_tensors="pt")).logits for a, b in permutations(ANSWERS, 2)]
    assert ours["pbleurt"] == pytest.approx(fmean(pairs), abs=1e-4)


def test_only_the_first_process_loads_the_models(upstream):
    name, absent = "ordered_commongen_full", MODELS | {"ctg_perplexity_model": "/no/such/model"}
    task = TaskManager(include_defaults=False, metadata=absent).load([name])["tasks"][name]
    task.build_all_requests(limit=2, rank=1, world_size=2)
    with pytest.raises(ValueError, match="cannot be used"):
        task.build_all_requests(limit=2, rank=0, world_size=2)


def test_responses_are_on_disk_before_the_models_run(upstream, monkeypatch, tmp_path):
    def interrupt(*args):
        raise KeyboardInterrupt

    task = "ordered_commongen_full"
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path))
    whole = scores(evaluate(scripted(), task, MODELS, limit=5), task)
    assert not list(tmp_path.rglob("*.jsonl"))
    monkeypatch.setattr(type(neural_models.load_language_model(GPT)), "score", interrupt)
    with pytest.raises(KeyboardInterrupt):
        evaluate(scripted(), task, MODELS, limit=5)
    (kept,) = tmp_path.rglob("*.jsonl")
    rescued = results.score("ordered_commongen", kept, partial=True)["ordered_commongen"]
    assert rescued["pbleu"].value == whole["pbleu"] > 0


def test_an_answer_longer_than_the_context_is_cut():
    (value,) = neural_models.load_language_model(GPT).score([("so long " * 2000,)]).values()
    assert 1 < value < 2


@pytest.mark.parametrize(
    ("setting", "model", "cause"),
    [
        ("ctg_perplexity_model", "/no/such/model", "cannot be used"),
        ("ctg_bleurt_model", GPT, "scores would be random"),
    ],
)
def test_an_unusable_model_stops_the_run_before_generation(upstream, setting, model, cause):
    lm = ScriptedLM(scripted())
    with pytest.raises(ValueError, match=f"(?s){cause}.*{setting}"):
        evaluate(lm, "ordered_commongen_full", {**MODELS, setting: model}, limit=2)
    assert not lm.requests


def test_rescoring_adds_the_neural_metrics_and_they_compare_in_pairs(tmp_path, tiny_model):
    task, picked = "ctg_quick_ordered", [0, 1, 24, 25, 48, 49]
    for name, tail in (("a", " It was a very good day for all of us."), ("b", "")):

        def script(rule, doc, tail=tail):
            return sentence_with(rule["words"]) + tail

        save_run(tmp_path / name, script, task, name, samples_of={task: picked})
        results.rescore(tmp_path / name, settings=MODELS, neural=True)
    changes = results.compare(tmp_path / "a-rescored", tmp_path / "b-rescored").changes
    (change,) = [change for change in changes if change.metric == "perplexity"]
    assert 1 < change.a < change.b
    assert change.low < change.difference < change.high
    assert len(results.leaderboard([tmp_path / "a-rescored", tmp_path / "b"]).groups) == 1

    board, other = tmp_path / "board.csv", {**MODELS, "ctg_perplexity_model": str(tiny_model)}
    results.rescore(tmp_path / "a", tmp_path / "other", settings=other, neural=True)
    for folder in ("a", "other", "a-rescored", "a"):
        results.append_to_board(results.leaderboard(tmp_path / folder), board)
    (row,) = csv.DictReader(board.read_text().splitlines())
    assert float(row[f"{task}/perplexity"]) == pytest.approx(change.a, abs=1e-3)
    assert "distilgpt2" in row[f"{task}/signature"]


def test_the_cpu_goes_on_if_an_engine_holds_the_gpu_alone(monkeypatch):
    scorer = neural_models.load_language_model(GPT)
    expected, run = scorer.score([("A dog ran.",)]), scorer._run

    def busy(inputs, scores, device, progress):
        if device == "cuda":
            raise RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable")
        run(inputs, scores, device, progress)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(scorer, "_run", busy)
    assert scorer.score([("A dog ran.",)]) == expected
