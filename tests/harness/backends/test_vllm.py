"""A model gets the same prompt under vLLM as under `hf`."""

import shutil
from pathlib import Path

import mistral_common
import pytest
from lm_eval.models.huggingface import HFLM
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer, MistralConfig

from ctg_tasks import results
from tests.scripted import evaluate, save_run
from tests.vllm_stand_in import stand_in

TASK = "ctg_lexical_builtin"
SHORT = {"limit": 2, "gen_kwargs": {"max_gen_toks": 2}}
# It tests the flag as the templates of SmolLM3, GLM and Nemotron do.
THINKS_BY_DEFAULT = (
    "{% if enable_thinking is not defined %}{% set enable_thinking = true %}{% endif %}"
    "{{ messages[-1].content }}{{ '/think' if enable_thinking else '/no_think' }}"
)


@pytest.fixture
def vllm():
    with stand_in() as seen:
        yield seen


@pytest.fixture(scope="module")
def thinker(tiny_model, tmp_path_factory):
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("thinker") / "model")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.chat_template = THINKS_BY_DEFAULT
    tokenizer.save_pretrained(folder)
    return str(folder)


def prompts(run):
    return [sample["arguments"][0][0] for sample in run["samples"][TASK]]


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        ({}, "/think"),
        ({"enable_thinking": False}, "/no_think"),
        ({"chat_template_args": {"enable_thinking": False}}, "/no_think"),
        ({"chat_template_args": {"enable_thinking": True}}, "/think"),
    ],
)
def test_thinking_is_on_or_off_as_under_hf(vllm, thinker, arguments, ending, flag):
    given = repr(arguments)
    engine, local = vllm.VLLM(thinker, **arguments), HFLM(thinker, device="cpu", **arguments)
    runs = [evaluate(lm, TASK, apply_chat_template=flag, **SHORT) for lm in (engine, local)]
    assert prompts(runs[0]) == prompts(runs[1])
    assert all(prompt.endswith(f".{ending}") for prompt in prompts(runs[0]))
    assert sorted(vllm.prompts) == sorted(map(local.tok_encode, prompts(runs[1])))
    assert repr(arguments) == given  # which the results file saves


def test_thinking_can_be_turned_on_without_a_think_end_token(vllm, thinker, ctg, tmp_path):
    lm = vllm.VLLM(thinker, enable_thinking=True)
    assert all(prompt.endswith("./think") for prompt in prompts(evaluate(lm, TASK, **SHORT)))
    with pytest.raises(ValueError, match="need a think_end_token"):
        lm.apply_chat_template([{"role": "user", "content": "Another benchmark's prompt"}])
    options = ["--tasks", TASK, "--limit", 1, "--gen-kwargs", "max_gen_toks=2", "-o", tmp_path]
    assert ctg("run", thinker, "--model-args", "enable_thinking=True", *options).status == 0


def test_stock_vllm_still_turns_thinking_off(vllm, thinker):
    """When this fails, `patches/vllm.py` can go."""
    lm = vllm.VLLM(thinker, chat_template_args={"enable_thinking": True})
    assert lm.apply_chat_template([{"role": "user", "content": ""}]) == "/no_think"


def test_the_rendered_prompt_signs_a_run(vllm, thinker, tmp_path):
    def template_of(name, lm):
        save_run(tmp_path / name, lm, TASK, "model", apply_chat_template=True, **SHORT)
        return results.leaderboard(tmp_path / name).rows[0].identity.chat_template

    thinking = template_of("hf", HFLM(thinker, device="cpu"))
    assert template_of("vllm", vllm.VLLM(thinker)) == thinking
    assert template_of("off", vllm.VLLM(thinker, enable_thinking=False)) != thinking


@pytest.fixture(scope="module")
def mistral(tmp_path_factory):
    """A tiny model with Mistral's own tokenizer, and the tokens that Mistral would send it."""
    folder = tmp_path_factory.mktemp("mistral")
    tekken = Path(mistral_common.__file__).with_name("data") / "tekken_240911.json"
    shutil.copy(tekken, folder / "tekken.json")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = MistralConfig(vocab_size=2**17, num_attention_heads=2, num_key_value_heads=2, **sizes)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer = MistralTokenizer.from_file(str(tekken))
    requests = (
        ChatCompletionRequest(messages=[{"role": "user", "content": row["prompt"]}])
        for row in results.export(TASK, limit=2)
    )
    return str(folder), sorted(tokenizer.encode_chat_completion(each).tokens for each in requests)


def test_mistrals_own_tokenizer_gets_its_template_and_control_tokens_under_vllm(vllm, mistral):
    folder, expected = mistral
    record = evaluate(vllm.VLLM(folder), TASK, **SHORT)["configs"][TASK]["metadata"]["ctg"]
    assert sorted(vllm.prompts) == expected
    assert record["chat_template"]
    assert record["chat_template_sha"]


def test_and_under_hf(mistral):
    folder, expected = mistral
    lm, seen = HFLM(folder, device="cpu"), []
    assert not getattr(lm.tokenizer, "chat_template", None)
    lm.model.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: seen.append(given[0][0].tolist())
    )
    evaluate(lm, TASK, limit=2, gen_kwargs={"max_gen_toks": 1, "min_new_tokens": 1})
    assert sorted(seen) == expected


def test_a_base_model_gets_no_template(vllm, tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "base")
    (folder / "chat_template.jinja").unlink()
    run = evaluate(vllm.VLLM(str(folder)), TASK, **SHORT)
    assert prompts(run) == [sample["doc"]["prompt"] for sample in run["samples"][TASK]]


def test_its_tokenizer_counts_what_the_engine_read_and_wrote(vllm, tiny_model):
    lm = vllm.VLLM(str(tiny_model))
    record = evaluate(lm, TASK, limit=3)["configs"][TASK]["metadata"]["ctg"]
    assert record["prompt_tokens"] == sum(map(len, vllm.prompts))
    assert record["tokens"] == 3 * len(lm.tokenizer.encode("It rained."))
    assert (record["reasoning_tokens"], record["seconds"] > 0) == (0, True)


def test_data_parallel_engines_start_once(vllm, tiny_model, tmp_path):
    lm = vllm.VLLM(str(tiny_model), data_parallel_size=2, max_model_len=4096)
    evaluate(lm, "ordered_commongen", limit=1100, use_cache=str(tmp_path / "cache"))
    assert (len(vllm.prompts), vllm.starts) == (1100, 2)
