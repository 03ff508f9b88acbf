"""What happens off a plain CPU. torch's `lazy` device stands in for a GPU."""

import pytest
import torch
from accelerate import dispatch_model
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from transformers import AutoTokenizer

from benchmarks import devices
from ctg_tasks.harness.backends import continuous_batching, decoder
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.harness.request import OurRequest
from tests.harness.backends.test_architectures import answers, tiny
from tests.harness.backends.test_early_stop import OPENING, STORY, first_sample
from tests.harness.backends.test_generation_facts import saying


@pytest.fixture(scope="module")
def tokenizer(tiny_model):
    return AutoTokenizer.from_pretrained(tiny_model)


@pytest.fixture(scope="module")
def second_device():
    import torch._lazy.ts_backend

    torch._lazy.ts_backend.init()
    return torch.device("lazy")


@pytest.fixture
def off_the_cpu(monkeypatch):
    monkeypatch.setattr(continuous_batching, "MEASURED_DEVICES", set())


class OneDeviceAnIndex(torch.overrides.TorchFunctionMode):
    """As CUDA does, it refuses to index a tensor with one on another device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.Tensor.__getitem__:
            indices = args[1] if isinstance(args[1], tuple) else [args[1]]
            if any(torch.is_tensor(at) and at.device != args[0].device for at in indices):
                raise RuntimeError("indices should be on the same device as the indexed tensor")
        return function(*args, **kwargs or {})


def test_a_model_that_is_spread_over_devices_gives_its_own_answers(tokenizer, second_device):
    model, options = tiny("llama", vocab_size=len(tokenizer)), {"tokenizer": tokenizer}
    expected = answers(HFLM(model, **options, batch_size=4))
    lm = CtgHFLM(model, **options, batch_size=4)
    places = dict.fromkeys(("model.embed_tokens", "model.rotary_emb", "model.layers"), "cpu")
    places |= dict.fromkeys(("model.norm", "lm_head"), second_device)
    dispatch_model(model, places, main_device="cpu", force_hooks=True)
    with OneDeviceAnIndex():
        assert answers(lm, OurRequest) == expected


def test_our_loop_keeps_to_the_devices_on_which_it_was_measured(second_device):
    model = tiny("llama", vocab_size=12)
    assert continuous_batching.supports(model, model.device)
    assert not continuous_batching.supports(model.to(second_device), second_device)


@pytest.mark.parametrize("settings", [{}, {"temperature": 0.7}])
def test_generate_also_stops_after_the_judged_opening(tiny_model, off_the_cpu, settings):
    sample = first_sample(saying(CtgHFLM, tiny_model, STORY), gen_kwargs=settings or None)
    assert sample["filtered_resps"] == [OPENING]
    assert "goats and turned" not in sample["resps"][0][0]
    assert not sample["ctg_verdict"]["generation"]["cut_off"]


@pytest.mark.parametrize("batch_size", [4, "auto"])
def test_a_batch_that_runs_out_of_memory_is_halved(tokenizer, off_the_cpu, batch_size):
    model, shapes = tiny("llama"), []
    expected = answers(HFLM(model, tokenizer=tokenizer))

    def small_card(module, given):
        shapes.append(given[0].shape)
        # Only after some steps, as a KV cache grows.
        if len(given[0]) > 2 and len(shapes) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    model.get_input_embeddings().register_forward_pre_hook(small_card)
    lm = CtgHFLM(model, tokenizer=tokenizer, batch_size=batch_size, max_batch_size=None)
    assert answers(lm, OurRequest) == expected
    assert [rows for rows, _ in shapes[:5]] == [4, 4, 4, 4, 2]
    assert max(columns for _, columns in shapes) < 40  # no probe at the whole context


def test_auto_as_the_command_passes_it_works_in_our_loop_too(tokenizer):
    model = tiny("llama")
    lm = CtgHFLM(model, tokenizer=tokenizer, batch_size="auto", max_batch_size=None)
    assert answers(lm, OurRequest) == answers(HFLM(model, tokenizer=tokenizer))


def test_beams_give_the_answers_of_stock_hf(tokenizer):
    def ask(backend, kind):
        lm = backend(model, tokenizer=tokenizer, batch_size=2)
        return answers(lm, kind, num_beams=2)

    model = tiny("llama")
    assert ask(CtgHFLM, OurRequest) == ask(HFLM, Instance)


def test_the_stopping_rule_does_not_decode_long_reasoning_again_and_again(tiny_model, monkeypatch):
    decoded, decode = [], decoder.ReasoningDecoder.decode
    monkeypatch.setattr(
        decoder.ReasoningDecoder,
        "decode",
        lambda self, tokens: decoded.append(len(tokens)) or decode(self, tokens),
    )
    thought = " ".join(f"Step {number} is done." for number in range(150))
    lm = saying(CtgHFLM, tiny_model, f"[THINK]{thought}[/THINK]{STORY}")
    sample = first_sample(lm, gen_kwargs={"max_gen_toks": 1500})
    tokens = sample["ctg_verdict"]["generation"]["tokens"]
    assert (sample["filtered_resps"], tokens > 1000) == ([OPENING], True)
    assert sum(decoded) < 40 * tokens  # every third token, it would be over 160 times


def test_the_script_for_gpus_passes_on_equal_answers_and_fails_on_others(
    tiny_model, monkeypatch, capsys
):
    arguments = [str(tiny_model), "--device", "cpu", "--dtypes", "float32", "--limit", "2"]
    arguments += ["--tasks", "ctg_checkpoint_lexical"]
    assert devices.main(arguments) == 0
    assert "ours, with our loop" in capsys.readouterr().out
    monkeypatch.setattr(continuous_batching.BatchRow, "accept", lambda *_: True)
    assert devices.main(arguments) == 1
