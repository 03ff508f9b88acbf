"""The plain function, and what it leaves untouched."""

import logging
import random
import socket
import subprocess
from unittest.mock import patch

import numpy as np
import pytest
import torch
from lm_eval import simple_evaluate
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from transformers import AutoModelForCausalLM, AutoTokenizer, BitsAndBytesConfig

from ctg_tasks import CTGError
from ctg_tasks.harness.live.models import LiveLM
from ctg_tasks.results import leaderboard
from ctg_tasks.tasks.catalog import TASK_CONFIGS
from ctg_tasks.training import evaluate_model
from tests.models import saved_responses, saved_results
from tests.training.tiny import SMALL, TASK, examples, new_model, new_tokenizer, shared_tokenizer


def mid_training():
    """Its config says that two layers are tied which are not, as flan-t5's does."""
    model, tokenizer = new_model(), new_tokenizer()
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.generation_config.repetition_penalty = 1.3
    model.transformer.drop.eval()
    ids = examples(1)[0]["input_ids"][None]
    model(input_ids=ids, labels=ids).loss.backward()
    tokenizer("A sentence to cut.", truncation=True, max_length=3)
    return model, tokenizer


def state_of(model, tokenizer):
    return {
        "weights": [each.detach().numpy().tobytes() for each in model.state_dict().values()],
        "tied": model.lm_head.weight is model.transformer.wte.weight,
        "gradients": [each.grad.numpy().tobytes() for each in model.parameters()],
        "modes": [module.training for module in model.modules()],
        "configs": (model.config.to_dict(), model.generation_config.to_dict()),
        "pad token": (tokenizer.pad_token, tokenizer.padding_side),
        "saved pad token": tokenizer.init_kwargs.get("pad_token"),
        "truncation": (tokenizer.backend_tokenizer.truncation, tokenizer.backend_tokenizer.padding),
        "python": random.getstate(),
        "numpy": np.random.get_state()[1].tobytes(),
        "torch": torch.get_rng_state().tolist(),
    }


def changed_by(action):
    model, tokenizer = mid_training()
    random.random(), np.random.random()
    before = state_of(model, tokenizer)
    action(model, tokenizer)
    return {name for name, now in state_of(model, tokenizer).items() if now != before[name]}


def stock_evaluation(model, tokenizer, **options):
    lm = HFLM(model, tokenizer=tokenizer, batch_size=16)
    lm.get_model_info = dict
    manager = TaskManager(include_path=TASK_CONFIGS, include_defaults=False)
    with patch("lm_eval.evaluator.add_env_info"):  # it takes seconds
        return simple_evaluate(lm, **SMALL | {"tasks": [TASK]}, task_manager=manager, **options)


def test_stock_lm_eval_disturbs_a_live_model_which_is_why_we_wrap_it():
    disturbed = {"weights", "tied", "modes", "pad token", "truncation", "python", "numpy", "torch"}
    assert changed_by(stock_evaluation) >= disturbed


def test_nothing_is_disturbed():
    sampling = SMALL | {"gen_kwargs": {"max_gen_toks": 4, "do_sample": True, "temperature": 1.0}}
    assert changed_by(lambda *given: evaluate_model(*given, **sampling)) == set()


def test_nothing_is_disturbed_by_a_failure(monkeypatch):
    def fail(self, requests):
        random.random(), np.random.random(), torch.rand(1)
        raise RuntimeError("out of memory")

    def evaluate(*given):
        with pytest.raises(RuntimeError, match="out of memory"):
            evaluate_model(*given, **SMALL)

    monkeypatch.setattr(LiveLM, "generate_until", fail)
    assert changed_by(evaluate) == set()


def test_a_chat_model_answers_as_in_stock_lm_eval(tiny_model, tmp_path):
    model = AutoModelForCausalLM.from_pretrained(tiny_model, attention_dropout=0.5).train()
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    evaluate_model(model, tokenizer, **SMALL, step=np.int64(7), output_dir=tmp_path, name="mine")
    stock = stock_evaluation(model, tokenizer, apply_chat_template=True)["samples"][TASK]
    assert saved_responses(tmp_path) == {row["doc"]["id"]: row["resps"][0][0] for row in stock}
    (row,) = leaderboard(tmp_path / "step-7").rows
    assert row.identity.label == "mine (step 7, chat)"


def test_four_bit_weights_are_recorded_and_not_repacked(tiny_model, tmp_path):
    config = BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")
    model = AutoModelForCausalLM.from_pretrained(
        tiny_model, quantization_config=config, device_map="cpu"
    )
    layers = [module for module in model.modules() if type(module).__name__ == "Linear4bit"]
    assert len(layers) == 7
    for layer in layers:
        layer.support_avx512bf16_for_cpu = True  # whatever this machine's processor is
    before = [layer.weight.data.clone() for layer in layers]
    evaluate_model(model, AutoTokenizer.from_pretrained(tiny_model), **SMALL, output_dir=tmp_path)
    assert all(map(torch.equal, before, (layer.weight.data for layer in layers)))
    assert all(layer.support_avx512bf16_for_cpu for layer in layers)
    assert leaderboard(tmp_path).rows[0].identity.quantization == "4bit-nf4"


@pytest.mark.without_soundness
def test_figures_are_the_leaderboards_with_groups_own_suites_and_settings(tmp_path, script):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / "team.yaml").write_text(
        "task: team\nclass: !function ctg_tasks.harness.SuiteTask\nmetadata: {version: 1}\n"
        "suite: {based_on: ctg_lexical_builtin}\n"
    )
    script(5)
    figures = evaluate_model(
        new_model(),
        shared_tokenizer(),
        ["ctg_structural", "team"],
        output_dir=tmp_path / "runs",
        include_path=tmp_path / "suites",
        limit=2,
        settings={"ctg_seed": 3},
        gen_kwargs={"max_new_tokens": 9},
    )
    (row,) = leaderboard(tmp_path / "runs").rows
    assert figures["ctg_score"] == row.score.value == 5 / 8
    assert figures["ctg_structural/csr"] == pytest.approx(5 / 6)
    assert figures["team/coverage"] == 0
    assert np.isnan(figures["ctg_len/pearson"])
    assert saved_results(tmp_path / "runs")["results"]["ctg_len"]["pearson,none"] is None
    assert {"ctg_seed=3", "generation setting max_gen_toks=9"} <= set(row.notes)


def test_it_starts_no_program_opens_no_connection_and_says_little(monkeypatch, caplog, capfd):
    model, tokenizer, attempts = new_model(), shared_tokenizer(), []

    def refuse(*args, **kwargs):
        attempts.append(args)
        raise OSError("not allowed")

    monkeypatch.setattr("huggingface_hub.HfApi.model_info", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(subprocess.Popen, "__init__", refuse)
    caplog.set_level(logging.INFO)
    caplog.clear()
    capfd.readouterr()
    evaluate_model(model, tokenizer, **SMALL)
    assert attempts == []
    assert [record.name for record in caplog.records] == ["ctg_tasks.harness.task"]
    assert capfd.readouterr() == ("", "")


def test_a_prompt_that_would_be_truncated_is_refused():
    options = SMALL | {"limit": 1, "gen_kwargs": {"max_gen_toks": 120}}
    with pytest.raises(CTGError, match="do not fit the model's context of 128"):
        evaluate_model(new_model(), shared_tokenizer(), **options)


def test_a_name_in_place_of_a_model_is_refused():
    with pytest.raises(CTGError, match="ctg run"):
        evaluate_model("distilbert/distilgpt2", shared_tokenizer(), **SMALL)
