"""A model's chat template, which renders a conversation the same way on every back end."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from lm_eval.utils import hash_string

from ctg_tasks.harness.patches.vllm import template_args_of

Messages = list[dict[str, str]]
ChatTemplate = Callable[[Messages], Any]

_TRIAL = [
    {"role": "user", "content": "A question"},
    {"role": "assistant", "content": "An answer"},
    {"role": "user", "content": "Another question"},
]


class TokenizedPrompt(str):
    """A prompt whose text does not encode to its `tokens`. lm-eval demands a `str` here.

    Mistral's own tokenizers never read a control token, such as [INST], out of text.
    """

    tokens: list[int]


def chat_template_of(lm: Any) -> ChatTemplate | None:
    """The template of a back end that has a tokenizer. None if that can apply none."""
    if hasattr(lm, "hf_chat_template"):
        lm = _as_hf(lm.tokenizer, template_args_of(lm))
    if getattr(lm.tokenizer, "chat_template", None):
        return lm.apply_chat_template  # type: ignore[no-any-return]
    # Mistral's and DeepSeek's own tokenizers have their templates as code, so only a trial tells.
    try:
        _render_with_tokens(lm, _TRIAL)
    except Exception:
        return None
    return partial(_render_with_tokens, lm)


def template_digest(lm: Any, template: ChatTemplate) -> str:
    """Tells runs apart whose prompts are rendered differently. Empty where a server renders them.

    A template that is applied as it stands is named by its source, as lm-eval names it.
    """
    rendered = template(_TRIAL)
    if not isinstance(rendered, str):
        return ""
    tokenizer = getattr(lm, "tokenizer", None)
    has_source = bool(getattr(tokenizer, "chat_template", None))
    is_standard = has_source and rendered == _as_hf(tokenizer, {}).apply_chat_template(_TRIAL)
    return str(hash_string(lm.chat_template(True) if is_standard else rendered))


def _as_hf(tokenizer: Any, template_args: dict[str, Any]) -> Any:
    """A stand-in for `hf` on this tokenizer, which has only its way of applying a template."""
    from lm_eval.models.huggingface import HFLM  # late: it imports torch

    lm = SimpleNamespace(tokenizer=tokenizer, chat_template_args=template_args)
    lm.apply_chat_template = partial(HFLM.apply_chat_template, lm)
    return lm


def _render_with_tokens(
    lm: Any, messages: Messages, add_generation_prompt: bool = True
) -> TokenizedPrompt:
    options = {
        "add_generation_prompt": add_generation_prompt,
        **getattr(lm, "chat_template_args", {}),
    }
    tokens = lm.tokenizer.apply_chat_template(messages, tokenize=True, return_dict=False, **options)
    prompt = TokenizedPrompt(lm.tokenizer.decode(tokens, skip_special_tokens=False))
    prompt.tokens = tokens
    return prompt
