"""Tiny random models of many kinds: `ctg-hf` gives the tokens of a plain `generate`."""

import weakref
from copy import deepcopy

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from ctg_tasks import CTGError
from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.backends import continuous_batching
from ctg_tasks.harness.backends.continuous_batching import TESTED_MODELS, supports
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.scoring.judging import reduced_garbage_collection
from tests.scripted import evaluate

SIZES = {
    **dict.fromkeys(("hidden_size", "intermediate_size", "moe_intermediate_size"), 32),
    **dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 2),
    **dict.fromkeys(("num_experts", "num_local_experts", "num_experts_per_tok"), 2),
    "shared_expert_intermediate_size": 32,
    "initializer_range": 0.5,
    "vocab_size": 49152,
    "pad_token_id": 2,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
QWEN_3_5 = SIZES | {
    "layer_types": ["linear_attention", "full_attention"],
    **dict.fromkeys(("linear_key_head_dim", "linear_value_head_dim"), 8),
    **dict.fromkeys(("linear_num_key_heads", "linear_num_value_heads"), 2),
}
VISION = {
    "depth": 1,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_heads": 2,
    "out_hidden_size": 32,
}
START = "In the middle of a long and rainy night, far from any town, a tired traveller came upon "
PROMPTS = [START + end for end in ("a", "an old inn", "the ruins of a mill by the river", "it")]


WINDOWED = "mi", "gemma2", "gemma3", "phi3", "qwen2", "qwen3", "smollm3"


def tiny(kind, **changes):
    torch.manual_seed(0)
    if kind in ("qwen3_5", "qwen3_vl"):
        text = QWEN_3_5 if kind == "qwen3_5" else SIZES | {"head_dim": 128}
        config = transformers.AutoConfig.for_model(kind, text_config=text, vision_config=VISION)
        return transformers.AutoModelForImageTextToText.from_config(config).eval()
    # A window that is narrower than a prompt shows whether padding moves it.
    window = {"sliding_window": 8, "use_sliding_window": True, "max_window_layers": 1}
    window = window if kind.startswith(WINDOWED) else {}
    config = transformers.AutoConfig.for_model(kind, **SIZES | window | changes)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.fixture(scope="module")
def tokenizer(tiny_model):
    return transformers.AutoTokenizer.from_pretrained(tiny_model)


def answers(lm, kind=Instance, stops=(), **more):
    settings = {"until": list(stops), "max_gen_toks": 8, "do_sample": False, **more}
    asked = [kind("generate_until", {}, (text, settings), 0, ("t", 0, 1)) for text in PROMPTS]
    return [Completion.of(response).text for response in lm.generate_until(asked)]


OTHERS = [
    "gemma2",
    "qwen3_5",
    "qwen3_vl",
    "mamba",
    "falcon_mamba",
    "openai-gpt",
    "llama with a cache setting",
]


@pytest.mark.parametrize("kind", [*sorted(TESTED_MODELS), *OTHERS])
def test_the_answers_are_those_of_stock_hf(kind, tokenizer):
    model = tiny(kind.split()[0])
    model.generation_config.cache_implementation = "dynamic" if " " in kind else None
    assert supports(model, model.device) == (kind in TESTED_MODELS)
    options = {"tokenizer": tokenizer, "batch_size": 4, "backend": "causal"}
    stock, ours = (backend(model, **options) for backend in (HFLM, CtgHFLM))
    whole = answers(stock)
    stops = [whole[0][len(whole[0]) // 3 :][:4]]  # so that a row leaves its batch early
    expected = [text.partition(stops[0])[0] for text in whole]
    assert answers(ours, OurRequest, stops) == expected != whole


def advanced(model, prompts, limits, size=2):
    """The new tokens, and how many tokens each pass of the model read."""
    rows = [
        continuous_batching.BatchRow(*pair, lambda _: False)
        for pair in zip(prompts, limits, strict=True)
    ]
    passes = []
    with model.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: passes.append(given[0].numel())
    ):
        assert {*continuous_batching.generate(model, rows, size, model.device)} == {*rows}
    return [row.new_tokens for row in rows], passes


def one_by_one(model, prompts, limits):
    model.generation_config.eos_token_id = None
    return [
        model.generate(torch.tensor([prompt]), max_new_tokens=limit)[0, -limit:].tolist()
        for prompt, limit in zip(prompts, limits, strict=True)
    ]


@pytest.mark.parametrize("kind", sorted(TESTED_MODELS))
def test_a_right_draft_saves_passes_and_a_wrong_one_changes_nothing(kind, monkeypatch):
    heads = {} if kind.startswith("gpt") else {"num_attention_heads": 4}  # two to a key
    model, limits = tiny(kind, vocab_size=500, **heads), [30, 12, 20]
    prompts = [[*range(10, 30), *range(40, 40 + 3 * n), 99 + n] for n in range(3)]
    expected = one_by_one(model, prompts, limits)

    def passes_with(change):
        def draft(row, most):
            return change(expected[prompts.index(row.prompt)][len(row.new_tokens) : -1][:most])

        monkeypatch.setattr(continuous_batching.BatchRow, "draft", draft)
        tokens, passes = advanced(model, prompts, limits)
        assert tokens == expected
        return len(passes)

    assert passes_with(lambda rest: rest[:1] + [3] * len(rest[1:5])) > 12
    assert passes_with(list) == 2


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.lists(st.integers(3, 4), min_size=1), st.integers(1, 40)), max_size=6),
    st.integers(1, 4),
)
def test_no_way_of_sharing_a_batch_changes_an_answer(rows, size):
    model = tiny("llama", vocab_size=12, num_attention_heads=4)  # so few tokens soon repeat
    prompts, limits = [row[0] for row in rows], [row[1] for row in rows]
    assert advanced(model, prompts, limits, size)[0] == one_by_one(model, prompts, limits)


def test_a_batch_stays_full_and_a_shared_start_is_read_once():
    prompts = [[*range(10, 310), 400 + n] for n in range(7)]
    _, passes = advanced(tiny("llama", vocab_size=500), prompts, [7, *[1] * 6])
    assert passes == [301, *[2] * 6]


def test_a_model_that_loops_is_followed_in_a_few_passes():
    model = tiny("llama", vocab_size=500, initializer_range=0.001, tie_word_embeddings=True)
    tokens, passes = advanced(model, [[5, 6], [7]], [300, 300])
    assert tokens == [[6] * 300, [7] * 300]
    assert len(passes) < 20


def test_an_overflow_in_one_answer_does_not_reach_the_next_in_its_place():
    model, prompts = tiny("llama", vocab_size=500), [[5] * 9, [6, 7, 8, 499], [9]]
    model.get_input_embeddings().weight.data[499] = torch.inf
    assert advanced(model, prompts, [9, 5, 5])[0][2] == one_by_one(model, [[9]], [5])[0]


def test_the_cache_is_freed_without_waiting_for_the_collector():
    """A trainer needs that memory back for its next step."""
    model, held = tiny("llama", vocab_size=500), []
    model.register_forward_hook(
        lambda _, args, given, result: held.append(weakref.ref(given["ctg_attention"]._layers[0])),
        with_kwargs=True,
    )
    with reduced_garbage_collection():
        advanced(model, [[5, 6]], [3])
        assert [ref() for ref in held] == [None] * 3


def test_a_model_whose_attention_was_replaced_keeps_to_its_own_loop():
    model = tiny("llama")
    model.model.layers[1].self_attn.config = deepcopy(model.config)
    assert not supports(model, model.device)


@pytest.fixture(scope="module")
def wrapped(tokenizer, tmp_path_factory):
    """A multimodal model, an adapter as TRL saves it, and the answers of both together."""
    folder, model = tmp_path_factory.mktemp("wrapped"), tiny("qwen3_5")
    for part in (model, tokenizer):
        part.save_pretrained(folder / "base")
    plain = answers(HFLM(model, tokenizer=tokenizer, backend="causal"))
    config = LoraConfig(target_modules=["up_proj", "qkv"], init_lora_weights=False, lora_alpha=200)
    (model := get_peft_model(model, config)).save_pretrained(folder / "adapter")
    adapted = answers(HFLM(model, tokenizer=tokenizer, backend="causal"))
    assert adapted != plain
    return str(folder / "base"), str(folder / "adapter"), adapted


def test_an_adapter_of_a_multimodal_wrapper_is_used(wrapped):
    base, adapter, expected = wrapped
    assert answers(CtgHFLM(base, peft=adapter, device="cpu"), OurRequest) == expected


def test_stock_hf_which_would_score_the_base_is_refused(wrapped):
    lm = HFLM(wrapped[0], peft=wrapped[1], device="cpu")
    with pytest.raises(CTGError, match="Use --model ctg-hf"):
        evaluate(lm, "ctg_lexical_builtin", limit=1)


@pytest.mark.parametrize("backend", [HFLM, CtgHFLM])
def test_an_adapter_with_one_stray_weight_is_refused(backend, tiny_model, tmp_path):
    def score():
        lm = backend(str(tiny_model), peft=str(tmp_path), device="cpu")
        evaluate(lm, "ctg_lexical_builtin", limit=1, gen_kwargs="max_gen_toks=1")

    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model)
    config = LoraConfig(target_modules=["q_proj"], use_dora=True, modules_to_save=["norm"])
    get_peft_model(model, config).save_pretrained(tmp_path)
    score()
    weights = load_file(file := tmp_path / "adapter_model.safetensors")
    stray = "base_model.model.model.layers.7.self_attn.q_proj.lora_A.weight"
    save_file(weights | {stray: torch.zeros(8, 64)}, file)
    with pytest.raises(CTGError, match=r"1 of the \d+ weights"):
        score()
