"""What the stock libraries do that we patch. When one of these fails, its patch can go."""

import math
import shutil
import sys
from importlib.util import find_spec
from inspect import signature
from pathlib import Path

import pytest
from lm_eval.api.instance import Instance
from lm_eval.api.model import hash_args
from lm_eval.api.task import ConfigurableTask
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    EarlyStoppingCallback,
    Trainer,
    TrainerControl,
    TrainerState,
    TrainingArguments,
)

from ctg_tasks.harness.patches.decoding import neutral_config
from tests.models import run, save_tiny_model


def test_hf_cuts_a_prompt_short_and_answers_all_the_same(tiny_model):
    lm = HFLM(str(tiny_model), device="cpu", max_length=8)
    settings = {"until": [], "max_gen_toks": 4}
    requests = [
        Instance("generate_until", {}, (f"{start} one two three four", settings), 0, ("t", 0, 1))
        for start in ("Alpha beta", "Gamma delta")
    ]
    one, other = lm.generate_until(requests)
    assert one == other


def test_lm_eval_shows_a_task_no_model_and_keys_its_cache_on_none():
    assert not {"lm", "model"} & signature(ConfigurableTask.build_all_requests).parameters.keys()
    assert list(signature(hash_args).parameters) == ["attr", "args"]


def test_a_process_with_no_prompt_is_an_error():
    task = TaskManager(include_defaults=False).load(["ctg_len"])["tasks"]["ctg_len"]
    task.doc_iterator = lambda **options: ConfigurableTask.doc_iterator(task, **options)
    with pytest.raises(ValueError, match="did not find any docs"):
        ConfigurableTask.build_all_requests(task, limit=1, rank=1, world_size=2)


def answer(lm):
    arguments = "Once upon a time", {"until": [], "max_gen_toks": 12, "do_sample": False}
    return lm.generate_until([Instance("generate_until", {}, arguments, 0, ("t", 0, 1))])


def test_hf_decodes_by_the_models_own_settings(tiny_model, tmp_path):
    plain = HFLM(str(tiny_model), device="cpu")
    banned = plain.tok_encode(answer(plain)[0])[:1]
    picky = HFLM(str(save_tiny_model(tmp_path, seed=0, suppress_tokens=banned)), device="cpu")
    assert answer(picky) != answer(plain)
    with neutral_config(picky.model):
        assert answer(picky) == answer(plain)


def test_lm_eval_does_not_read_our_entry_points(tmp_path):
    code = "from lm_eval.tasks import TaskManager as M; print(M(include_defaults=False).all_tasks)"
    assert run([sys.executable, "-c", code], tmp_path, CTG_NO_HOOK="1").stdout.strip() == "[]"


def test_hf_ties_weights_again_and_calls_eval(tiny_model):
    model, calls = AutoModelForCausalLM.from_pretrained(tiny_model).train(), []
    model.tie_weights = lambda: calls.append(1)
    HFLM(model, tokenizer=AutoTokenizer.from_pretrained(tiny_model))
    assert (calls, model.training) == ([1], False)


def test_hf_loads_a_checkpoint_that_lacks_weights(tiny_model, tmp_path):
    file = shutil.copytree(tiny_model, tmp_path / "model") / "model.safetensors"
    weights = {name: part for name, part in load_file(file).items() if "up_proj" not in name}
    save_file(weights, file, {"format": "pt"})
    assert len(answer(HFLM(str(file.parent), device="cpu"))) == 1


def test_hf_shrinks_a_padded_vocabulary_for_an_adapter(tiny_model, tmp_path):
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    size = model.config.vocab_size
    model.resize_token_embeddings(size + 64, mean_resizing=False)
    model.save_pretrained(tmp_path / "base")
    get_peft_model(model, LoraConfig(target_modules=["q_proj"])).save_pretrained(tmp_path / "lora")
    names = {"tokenizer": str(tiny_model), "peft": str(tmp_path / "lora")}
    with pytest.raises(RuntimeError, match="size mismatch"):
        HFLM(str(tmp_path / "base"), device="cpu", **names)


@pytest.mark.parametrize(
    ("module", "text"),
    [
        ("accelerate.accelerator", "model._original_forward = model.forward"),
        ("bitsandbytes.nn.modules", "self.support_avx512bf16_for_cpu"),
        ("transformers.generation.utils", "is_fsdp_managed_module(self)"),
    ],
)
def test_what_we_set_aside_in_a_borrowed_model_is_still_there(module, text):
    """These act only with hardware or a launcher that a test may lack."""
    assert text in Path(find_spec(module).origin).read_text("utf-8")


def test_a_trainers_log_drops_the_loss_that_was_due(tiny_model, tmp_path):
    args = TrainingArguments(str(tmp_path), report_to="none")
    trainer = Trainer(AutoModelForCausalLM.from_pretrained(tiny_model), args)
    trainer.control.should_log = True
    trainer.log({"ours": 1.0})
    assert not trainer.control.should_log


def test_early_stopping_counts_an_undefined_figure_as_no_better(tmp_path):
    args = TrainingArguments(str(tmp_path), metric_for_best_model="ours", report_to="none")
    stopper = EarlyStoppingCallback()
    stopper.on_evaluate(
        args, TrainerState(best_metric=0.5), TrainerControl(), {"eval_ours": math.nan}
    )
    assert stopper.early_stopping_patience_counter == 1


def test_a_trainer_has_no_best_checkpoint_without_evaluating(tiny_model, tmp_path):
    options = {"save_strategy": "best", "metric_for_best_model": "ours", "report_to": "none"}
    rows = [{"input_ids": [1, 2], "labels": [1, 2]}]
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    trainer = Trainer(
        model, TrainingArguments(str(tmp_path), max_steps=1, **options), train_dataset=rows
    )
    trainer.train()
    assert trainer.state.best_model_checkpoint is None
