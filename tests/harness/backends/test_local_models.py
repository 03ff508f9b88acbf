import json
import shutil

import pytest
from lm_eval import simple_evaluate
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.results import leaderboard
from tests.models import QUICK, run, save_tiny_model, saved_responses, saved_results, two_processes
from tests.other_readers import check_rows_give_the_figures, numbers_by_metric
from tests.scripted import evaluate, scores

TASK = "ctg_lexical_builtin"
SHORT = {"limit": 3, "gen_kwargs": {"max_gen_toks": 12}}


def responses(results):
    return [sample["resps"][0][0] for sample in results["samples"][TASK]]


@pytest.mark.parametrize("backend", [HFLM, CtgHFLM])
def test_decoding_ignores_the_models_own_generation_config(backend, tiny_model, tmp_path):
    own = {
        "repetition_penalty": 5.0,
        "no_repeat_ngram_size": 1,
        "num_beams": 3,
        "max_new_tokens": 4,
    }
    wilful = backend(str(save_tiny_model(tmp_path, 0, do_sample=True, **own)), device="cpu")
    plain = backend(str(tiny_model), device="cpu")
    greedy = responses(evaluate(plain, TASK, **SHORT))
    assert responses(evaluate(wilful, TASK, **SHORT)) == greedy
    assert wilful.model.generation_config.num_beams == 3


def test_an_output_layer_of_its_own_survives_a_config_that_calls_it_tied(tiny_model, tmp_path):
    """As flan-t5's does. When stock `hf` keeps it too, our workaround can go."""
    import torch
    from safetensors.torch import load_file, save_file

    path = shutil.copytree(tiny_model, tmp_path / "m") / "model.safetensors"
    weights = load_file(path)
    weights["lm_head.weight"] = own = -weights["model.embed_tokens.weight"]
    save_file(weights, path, {"format": "pt"})
    ours, stock = (kind(str(path.parent), device="cpu").model for kind in (CtgHFLM, HFLM))
    assert torch.equal(ours.lm_head.weight, own)
    assert not torch.equal(stock.lm_head.weight, own)


def test_4bit_layers_are_quantised_and_the_results_say_so(tiny_model, monkeypatch):
    import bitsandbytes
    import torch

    loaded = []
    monkeypatch.setattr("lm_eval.evaluator.add_tokenizer_info", lambda _, lm: loaded.append(lm))
    results = simple_evaluate(
        "ctg-hf",
        f"pretrained={tiny_model},load_in_4bit=True",
        [TASK],
        device="cpu",
        task_manager=TaskManager(include_defaults=False),
        **SHORT,
    )
    layer = loaded[0].model.model.layers[0].mlp.up_proj
    assert isinstance(layer, bitsandbytes.nn.Linear4bit)
    assert (layer.weight.dtype, layer.weight.numel()) == (torch.uint8, 64 * 64 // 2)
    assert results["config"]["model_quantization"] == "4bit-nf4"
    assert all(responses(results))
    assert CtgHFLM(str(tiny_model), device="cpu").get_model_info()["model_quantization"] is None


@pytest.mark.slow
def test_two_processes_give_the_scores_of_one_even_where_one_has_no_prompt(tiny_model, tmp_path):
    head = "task: single\nclass: !function ctg_tasks.harness.SuiteTask\n"
    (tmp_path / "single.yaml").write_text(head + "suite: {based_on: ctg_order, first: 1}")
    tasks = "ctg_quick_ordered,ctg_len,single"
    command = f"--model ctg-hf --tasks {tasks} --limit 51 --gen_kwargs max_gen_toks=8"
    command += " --include_path . --output_path out --log_samples"
    run(
        two_processes(QUICK, *command.split(), "--model_args", f"pretrained={tiny_model}"),
        tmp_path,
        ACCELERATE_USE_CPU="true",
        GLOO_SOCKET_IFNAME="lo",
    )
    model = CtgHFLM(str(tiny_model), device="cpu")
    alone = evaluate(model, tasks, None, str(tmp_path), limit=51, gen_kwargs="max_gen_toks=8")
    together = saved_results(tmp_path)
    assert len(saved_responses(tmp_path)) == 103
    assert together["results"]["ctg_quick_ordered"]["distinct_2_stderr,none"] > 0
    for task in tasks.split(","):
        ours, theirs = (scores(each, task) for each in (together, alone))
        assert repr(ours) == repr(theirs)
    # lm-eval counts the idle process's repeat, which shows that there were two.
    assert together["results"]["single"]["sample_len"] == 2
    (row,) = leaderboard(tmp_path / "out").rows
    assert row.runs["single"].record.size == 1
    check_rows_give_the_figures(tmp_path)
    rows = map(json.loads, row.runs["single"].samples_path.read_bytes().splitlines())
    assert len(numbers_by_metric(rows)["sound_score"]) == 1
