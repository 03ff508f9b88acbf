import os
import shlex
import shutil

import pytest
from safetensors.torch import load_file, save_file

from ctg_tasks import results
from ctg_tasks.harness.hf_backend import CtgHFLM
from tests.models import lm_eval_command, run, save_tiny_model, saved_responses, saved_results

OPTIONS = ("--tasks", "ctg_lexical_builtin", "--limit", 6, "--batch-size", 2)
SHORT = (*OPTIONS, "--gen-kwargs", "max_gen_toks=6")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def batches(monkeypatch):
    """Counts the real batches; one more than `batches.allowed` interrupts the run."""

    class Batches(list):
        allowed = 10**9

    seen, generate = Batches(), CtgHFLM._model_generate

    def counting(self, *args, **kwargs):
        if len(seen) >= seen.allowed:
            raise KeyboardInterrupt
        seen.append(self.pretrained)
        return generate(self, *args, **kwargs)

    monkeypatch.setattr(CtgHFLM, "_model_generate", counting)
    return seen


def test_a_training_folder_with_broken_checkpoints(ctg, tmp_path, tiny_model, batches):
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
    assert done.out.index("step 5,") < done.out.index("step 20,") < done.out.index("step 100,")
    answers = [saved_responses(folder) for folder in tmp_path.glob("runs/out*")]
    assert len({tuple(each.values()) for each in answers}) == 3

    batches.clear()
    assert ctg("run", "out", *SHORT).err.count("Skipped: these weights have finished") == 3
    assert not batches


def test_an_interrupted_run_resumes_and_new_weights_get_new_answers(ctg, tmp_path, batches):
    weights = save_tiny_model(tmp_path / "m", seed=0) / "model.safetensors"
    batches.allowed = 2
    assert ctg("run", "m", *SHORT).status == 130
    batches.allowed = 99
    assert ctg("run", "m", *SHORT).status == 0
    assert len(batches) == 3
    old, status = saved_responses(tmp_path), weights.stat()

    shutil.rmtree(tmp_path / "runs" / "m")
    save_tiny_model(tmp_path / "m", seed=1)
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert ctg("run", "m", *SHORT).status == 0
    assert len(batches) == 6
    assert saved_responses(tmp_path) != old

    assert ctg("run", "m", *SHORT, "--4bit").status == 0
    assert len(batches) == 9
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


def test_the_printed_command_gives_the_same_scores(ctg, tiny_model, tmp_path):
    done = ctg("run", tiny_model, *SHORT, "--tasks", "ctg_quick", "--metadata", "ctg_seed=3")
    (command,) = [line for line in done.err.split("\n") if line.startswith("lm_eval ")]
    assert "dtype=float32" in command
    assert "--apply_chat_template" in command
    (tmp_path / "again").mkdir()
    run(lm_eval_command(*shlex.split(command)[1:]), tmp_path / "again")
    assert saved_responses("runs") == saved_responses("again")
    assert repr(saved_results("runs")["results"]) == repr(saved_results("again")["results"])
    assert len(results.leaderboard(["runs", "again"]).rows) == 1


def test_mistakes_are_found_before_any_model_is_loaded(ctg):
    assert 'Did you mean "ctg_quick"' in ctg("run", "./nowhere", "--tasks", "ctg_quik").err
    assert "Duplicate task" in ctg("run", "./nowhere", "--tasks", "ctg_len,ctg_structural").err
    assert "neither a model's folder nor a hub name" in ctg("run", "./nowhere", *SHORT).err
