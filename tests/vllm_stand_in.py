"""lm-eval's real vLLM back end over a stand-in for vLLM, which has no build for a CPU.

The stand-in has the names and signatures that the back end uses, as vLLM 0.36 has them.
"""

import sys
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from unittest import mock

from transformers import AutoTokenizer

BACK_END = "lm_eval.models.vllm_causallms"


class MistralTokenizer:
    """As vLLM's: it wraps transformers' class, and has no `chat_template` or `name_or_path`."""

    def __init__(self, inner):
        self.inner = inner
        self.bos_token_id, self.eos_token_id = inner.bos_token_id, inner.eos_token_id
        self.pad_token = self.pad_token_id = inner.pad_token_id

    def __call__(self, text, text_pair=None, add_special_tokens=True):
        return self.inner(text=text, add_special_tokens=add_special_tokens)

    def decode(self, ids, skip_special_tokens=False):
        return self.inner.decode(ids, skip_special_tokens=skip_special_tokens)

    def apply_chat_template(self, messages, tools=None, tokenize=True, **options):
        for name in ("add_generation_prompt", "return_dict", "enable_thinking"):
            options.pop(name, None)
        return self.inner.apply_chat_template(
            conversation=messages, tokenize=tokenize, return_dict=False, **options
        )


def get_tokenizer(name, **options):
    tokenizer = AutoTokenizer.from_pretrained(name)
    is_mistral = type(tokenizer).__name__ == "MistralCommonBackend"
    return MistralTokenizer(tokenizer) if is_mistral else tokenizer


@contextmanager
def stand_in():
    """Yields `VLLM`, the token ids of each prompt that an engine got, and each engine's start."""
    seen = SimpleNamespace(prompts=[], params=[], starts=0)

    class LLM:
        llm_engine = SimpleNamespace(model_config=SimpleNamespace(max_model_len=16384))

        def __init__(self, **model_args):
            seen.starts += 1

        def generate(self, prompts, sampling_params, **options):
            seen.prompts += [prompt["prompt_token_ids"] for prompt in prompts]
            seen.params += sampling_params
            return [SimpleNamespace(outputs=choices(params)) for params in sampling_params]

    def choices(params):
        if not params.temperature:
            return [SimpleNamespace(text="It rained.")]
        seeds = range(params.seed, params.seed + getattr(params, "n", 1))
        return [SimpleNamespace(text=f"It rained {seed} times.") for seed in seeds]

    def remote(**resources):
        return lambda function: SimpleNamespace(remote=function)

    names = {
        "vllm": {"LLM": LLM, "SamplingParams": SimpleNamespace, "TokensPrompt": dict},
        "vllm.lora.request": {"LoRARequest": object},
        "vllm.tokenizers": {"get_tokenizer": get_tokenizer},
        "vllm.renderers.hf": {
            "resolve_chat_template": lambda tokenizer, **_: tokenizer.chat_template
        },
        "vllm.engine.arg_utils": {"EngineArgs": mock.Mock()},
        "ray": {"remote": remote, "get": list, "shutdown": lambda: None},
    }
    for name, members in names.items():
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(members, __spec__=ModuleSpec(name, None))
    try:
        with (
            mock.patch("importlib.metadata.version", {"vllm": "0.36.0"}.get),
            mock.patch("lm_eval.api.registry.register_model", return_value=lambda kind: kind),
        ):
            seen.VLLM = import_module(BACK_END).VLLM
        yield seen
    finally:
        for name in (*names, BACK_END):
            sys.modules.pop(name, None)
