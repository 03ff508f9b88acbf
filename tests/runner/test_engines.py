"""`ctg run` on back ends other than its own."""

import shutil
from types import SimpleNamespace

import pytest
from lm_eval.models.huggingface import HFLM
from lm_eval.models.openai_completions import LocalCompletionsAPI

from ctg_tasks import CTGError, results
from ctg_tasks.harness.backends.loading import Backend
from ctg_tasks.runner.engine import Engine
from tests.models import save_tiny_model, saved_responses
from tests.runner.test_run import SHORT
from tests.scripted import evaluate


def test_a_stock_back_end_has_the_same_row_answers_and_cache(ctg, tmp_path, monkeypatch):
    save_tiny_model(tmp_path / "m", seed=0)
    asked, generate = [], HFLM.tok_batch_encode

    def counting(self, context, *more, **options):
        asked.extend(context)
        return generate(self, context, *more, **options)

    monkeypatch.setattr(HFLM, "tok_batch_encode", counting)
    assert ctg("run", "m", *SHORT, "--backend", "hf", "--limit", 4).status == 0
    assert ctg("run", "--backend", "hf", "--model-args", "pretrained=m", *SHORT).status == 0
    assert len(asked) == 6
    ctg("run", "m", *SHORT, "-o", "own")
    assert saved_responses("runs") == saved_responses("own")
    assert len({row.identity for row in results.leaderboard(["runs", "own"]).rows}) == 1
    save_tiny_model(tmp_path / "m", seed=1)
    ctg("run", "m", *SHORT, "--backend", "hf")
    assert len(asked) == 18


def test_vllm_gets_an_adapter_by_its_own_argument(tiny_model, tmp_path, monkeypatch):
    """With lm-eval's own signature, read from its source: vLLM has no build for a CPU."""
    import ast
    from importlib.util import find_spec
    from pathlib import Path

    tree = ast.parse(Path(find_spec("lm_eval.models.vllm_causallms").origin).read_text())
    init = next(node for node in ast.walk(tree) if getattr(node, "name", "") == "__init__")
    takes = {each.arg for each in init.args.args}.__contains__
    kinds = {"is_transformers": False, "is_server": False}
    vllm = SimpleNamespace(name="vllm", name_argument="pretrained", takes=takes, **kinds)
    adapter = tmp_path / "adapter"
    adapter.mkdir()
    (adapter / "adapter_config.json").write_text(
        f'{{"base_model_name_or_path": "{tiny_model}", "r": 24}}'
    )
    shutil.copy(tiny_model / "model.safetensors", adapter / "adapter_model.safetensors")
    monkeypatch.setattr("ctg_tasks.runner.engine.Backend", lambda *_: vllm)
    source = Engine("vllm", {"tensor_parallel_size": 4}).source("adapter")
    expected = {"pretrained": str(tiny_model), "lora_local_path": "adapter", "max_lora_rank": 32}
    assert source.model_args == expected | {"tensor_parallel_size": 4}
    assert all(map(takes, source.model_args))


def test_a_wrong_or_missing_back_end_is_named(ctg):
    assert 'Did you mean "vllm"' in ctg("run", "m", "--backend", "vlm").err
    assert "lm-eval[vllm]" in ctg("run", "m", "--backend", "vllm", *SHORT).err
    assert "--4bit needs" in ctg("run", "m", "--backend", "hf", "--4bit").err
    assert Backend("local-completions").is_server


def test_a_limit_that_would_empty_the_prompt_is_refused_before_any_request(tiny_model):
    lm = LocalCompletionsAPI("http://127.0.0.1:9", model=str(tiny_model))
    with pytest.raises(CTGError, match="max_length=N"):
        evaluate(lm, "ctg_quick_len", limit=1, gen_kwargs="max_gen_toks=4096")


def test_an_argument_with_token_in_its_name_makes_another_run(ctg, tiny_model):
    said = [
        ctg("run", tiny_model, *SHORT, "--model-args", f"add_bos_token={value}").err
        for value in (True, False, False)
    ]
    assert ["Skipped" in text for text in said] == [False, False, True]
