import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from ctg_tasks import results
from ctg_tasks.harness.backends.hf import CtgHFLM
from tests.models import (
    SMOL,
    lm_eval_command,
    run,
    save_tiny_model,
    saved_responses,
    saved_results,
    saved_samples,
)

OPTIONS = ("--tasks", "ctg_lexical_builtin", "--limit", 6, "--batch-size", 2)
SHORT = (*OPTIONS, "--gen-kwargs", "max_gen_toks=6")


def test_a_training_folder_with_broken_checkpoints(ctg, tmp_path, tiny_model, generated):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    out = tmp_path / "out"
    for step in (5, 20, 30, 40, 50, 60):
        shutil.copytree(tiny_model, out / f"checkpoint-{step}")
    config = LoraConfig(target_modules=["q_proj", "up_proj"], init_lora_weights=False)
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(tiny_model), config)
    adapted.save_pretrained(out / "checkpoint-100")
    save_tiny_model(out / "checkpoint-20", seed=1)
    os.truncate(out / "checkpoint-30/model.safetensors", 5000)
    (out / "checkpoint-40/model.safetensors").unlink()
    (out / "checkpoint-50/tokenizer.json").unlink()
    weights = load_file(tiny_model / "model.safetensors")
    del weights["model.layers.0.mlp.up_proj.weight"]
    save_file(weights, out / "checkpoint-60/model.safetensors")

    done = ctg("run", "out", *SHORT)
    assert done.status == 1
    for step, cause in (
        (30, "Safetensor"),
        (40, "no weights"),
        (50, "no tokenizer"),
        (60, "lacks 1"),
    ):
        (line,) = [x for x in done.err.split("\n") if f"Not evaluated: out/checkpoint-{step}:" in x]
        assert cause in line
    assert done.out.index("step 5)") < done.out.index("step 20)") < done.out.index("step 100)")
    answers = [saved_responses(folder) for folder in tmp_path.glob("runs/out*")]
    assert len({tuple(each.values()) for each in answers}) == 3

    generated.clear()
    assert ctg("run", "out", *SHORT).err.count("Skipped: these weights have finished") == 3
    assert not generated


def test_an_interrupted_run_resumes_and_new_weights_get_new_answers(ctg, tmp_path, generated):
    weights = save_tiny_model(tmp_path / "m", seed=0) / "model.safetensors"
    generated.allowed = 4
    assert ctg("run", "m", *SHORT).status == 130
    generated.allowed = 99
    assert ctg("run", "m", *SHORT).status == 0
    assert len(generated) == 6
    old, status = saved_responses(tmp_path), weights.stat()

    shutil.rmtree(tmp_path / "runs" / "m")
    save_tiny_model(tmp_path / "m", seed=1)
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert ctg("run", "m", *SHORT).status == 0
    assert len(generated) == 12
    assert saved_responses(tmp_path) != old

    assert ctg("run", "m", *SHORT, "--4bit").status == 0
    assert len(generated) == 18
    rows = results.leaderboard("runs").rows
    assert {row.identity.quantization for row in rows} == {"", "4bit-nf4"}


def test_weights_that_change_while_in_use_give_no_result(ctg, tmp_path, monkeypatch):
    save_tiny_model(tmp_path / "m", seed=0)
    generate = CtgHFLM.generate_until

    def overwritten(self, requests):
        answers = generate(self, requests)
        save_tiny_model(tmp_path / "m", seed=1)
        return answers

    monkeypatch.setattr(CtgHFLM, "generate_until", overwritten)
    assert "still being written" in ctg("run", "m", *SHORT).err
    assert not [*tmp_path.rglob("results_*"), *tmp_path.rglob("*.db")]


@pytest.mark.slow
def test_the_printed_command_gives_the_same_scores(ctg, tiny_model, tmp_path):
    done = ctg("run", tiny_model, *SHORT, "--tasks", "ctg_quick", "--metadata", "ctg_seed=3")
    (command,) = [line for line in done.err.split("\n") if line.startswith("lm_eval ")]
    assert "dtype=float32" in command
    (tmp_path / "again").mkdir()
    run(lm_eval_command(*shlex.split(command)[1:]), tmp_path / "again")
    assert saved_responses("runs") == saved_responses("again")
    ours, theirs = (repr(saved_results(each)["results"]) for each in ("runs", "again"))
    assert ours == theirs.replace(": nan", ": None")  # we write strict JSON
    assert len(results.leaderboard(["runs", "again"]).rows) == 1


def test_mistakes_are_found_before_any_model_is_loaded(ctg):
    assert 'Did you mean "ctg_quick"' in ctg("run", "./nowhere", "--tasks", "ctg_quik").err
    assert "Duplicate task" in ctg("run", "./nowhere", "--tasks", "ctg_len,ctg_structural").err
    assert "neither a model's folder nor a hub name" in ctg("run", "./nowhere", *SHORT).err


def test_a_dry_run_shows_the_cost_and_what_is_cached_and_loads_nothing(ctg, tiny_model, generated):
    def plan(*more):
        lines = ctg("run", tiny_model, *SHORT, "--dry-run", *more).out.splitlines()
        return next(line for line in lines if "ctg_lexical_builtin" in line).split()[1:4]

    assert plan() == ["6", "0", "36"]
    assert not list(Path().iterdir())
    ctg("run", tiny_model, *SHORT, "--limit", 4)
    assert plan() == ["6", "4", "12"]
    assert plan("--num-fewshot", 1)[1] == plan("--dtype", "bfloat16")[1] == "0"
    assert len(generated) == 4


def test_a_higher_limit_asks_again_only_for_answers_that_were_cut_off(ctg, generated):
    def answers(limit, *more):
        options = "--gen-kwargs", f"max_gen_toks={limit}", "--batch-size", 6, "-o", "runs", *more
        assert ctg("run", SMOL, *OPTIONS, *options).status == 0
        return [
            row["ctg_verdict"]["generation"]["cut_off"] for row in saved_samples("runs").values()
        ]

    cut = sum(answers(20))
    assert 0 < cut < 6
    answers(24)
    assert len(generated) == 6 + cut


def test_an_adapter_may_save_an_output_layer_over_a_padded_vocabulary(ctg, tiny_model):
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from ctg_tasks.training import evaluate_model

    shutil.copytree(tiny_model, "base")
    base = AutoModelForCausalLM.from_pretrained(tiny_model)
    base.resize_token_embeddings(base.config.vocab_size + 128, mean_resizing=False)
    base.save_pretrained("base")
    config = LoraConfig(target_modules=["q_proj"], modules_to_save=["lm_head"])
    adapted = get_peft_model(base, config)
    torch.nn.init.normal_(adapted.lm_head.modules_to_save["default"].weight[:-128])
    adapted.save_pretrained("adapter")
    done = ctg("run", "adapter", *SHORT)
    assert done.status == 0, done.err
    options = {"limit": 6, "gen_kwargs": {"max_gen_toks": 6}, "output_dir": "live"}
    evaluate_model(adapted, AutoTokenizer.from_pretrained("base"), OPTIONS[1], **options)
    assert saved_responses("runs") == saved_responses("live")


@pytest.mark.slow
def test_an_adapters_revision_is_not_given_to_its_base(ctg, tiny_model, tmp_path):
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    def on_the_hub(name, revision, commit):
        home = tmp_path / "hub" / f"models--team--{name}"
        (home / "refs").mkdir(parents=True, exist_ok=True)
        (home / "refs" / revision).write_text(commit * 40)
        return home / "snapshots" / (commit * 40)

    shutil.copytree(tiny_model, on_the_hub("base", "main", "a"))
    config = LoraConfig(target_modules=["q_proj", "up_proj"], init_lora_weights=False)
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(tiny_model), config)
    adapted.save_pretrained("local")
    adapted.peft_config["default"].base_model_name_or_path = "team/base"
    adapted.save_pretrained(on_the_hub("adapter", "v2", "b"), save_embedding_layers=False)
    offline = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "ctg_tasks", "run", "team/adapter@v2", *map(str, SHORT)]
    command += ["--metadata", "ctg_english=false"]  # its model is not in this cache
    assert "fatal:" not in run(command, tmp_path, **offline).stderr  # this is no git repository
    assert results.leaderboard("runs").rows[0].identity.label == "team/adapter (v2, chat)"
    ctg("run", "local", *SHORT, "-o", "again")
    assert saved_responses("runs") == saved_responses("again")
