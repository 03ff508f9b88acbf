"""lm-eval's vLLM back end and its `hf` render a prompt differently.

It drops `enable_thinking` from `chat_template_args`, and refuses True without a `think_end_token`.
Where the user set none, it passes None, which the templates of SmolLM3, GLM and Nemotron take for
False. It also reads only the first of a request's `n` choices.
"""

from copy import copy
from functools import wraps
from types import SimpleNamespace
from typing import Any

from more_itertools import split_when


def keep_template_args(vllm_class: Any) -> None:
    """Has the back end note its template's arguments as given. Other benchmarks see no change."""
    if hasattr(stock := vllm_class.__init__, "is_ours"):
        return

    @wraps(stock)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        self._ctg_template_args = dict(kwargs.get("chat_template_args") or {})
        # A copy, or the run's saved `model_args` would lose the setting too.
        kwargs["chat_template_args"] = dict(self._ctg_template_args)
        if kwargs.get("enable_thinking") and kwargs.get("think_end_token") is None:
            self._ctg_template_args["enable_thinking"] = kwargs.pop("enable_thinking")
            self.apply_chat_template = _refuse_thinking  # which only other benchmarks call
        stock(self, *args, **kwargs)

    vllm_class.__init__, init.is_ours = init, True  # type: ignore[attr-defined]


def _refuse_thinking(*args: Any, **kwargs: Any) -> None:
    raise ValueError("With enable_thinking=True, lm-eval's own benchmarks need a think_end_token.")


def template_args_of(lm: Any) -> dict[str, Any]:
    """The arguments that `hf` would give the chat template, had it been loaded as this was."""
    args = dict(getattr(lm, "_ctg_template_args", lm.chat_template_args))
    if lm.enable_thinking is not None:
        args["enable_thinking"] = lm.enable_thinking
    if lm.hf_chat_template:
        args["chat_template"] = lm.hf_chat_template
    return args


def with_samples_together(lm: Any) -> Any:
    """A copy of the back end that gives its engine a prompt's samples as one request with `n`.

    The engine seeds those choices with consecutive numbers, as the samples' own seeds are.
    """

    def starts_a_group(last: Any, this: Any) -> bool:
        (last_tokens, last_params), (tokens, params) = last, this
        seed = getattr(last_params, "seed", None)
        is_next = seed is not None and getattr(params, "seed", None) == seed + 1
        return not (
            is_next and (tokens, params.max_tokens) == (last_tokens, last_params.max_tokens)
        )

    def model_generate(requests: Any, generate: bool, sampling_params: Any) -> list[Any]:
        prompts, together = [], []
        for group in split_when(zip(requests, sampling_params, strict=True), starts_a_group):
            tokens, params = group[0]
            params.n = len(group)
            prompts.append(tokens)
            together.append(params)
        outputs = lm._model_generate(requests=prompts, generate=generate, sampling_params=together)
        return [SimpleNamespace(outputs=[choice]) for out in outputs for choice in out.outputs]

    ours = copy(lm)
    ours._model_generate = model_generate
    return ours
