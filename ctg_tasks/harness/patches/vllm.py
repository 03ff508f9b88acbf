"""lm-eval's vLLM back end words a prompt otherwise than its `hf` does.

It drops `enable_thinking` from `chat_template_args`. And where the user set none, it passes None,
which the templates of SmolLM3, GLM and Nemotron take for False.
"""

from functools import wraps
from typing import Any


def keep_template_args(vllm_class: Any) -> None:
    """Has the back end note its `chat_template_args` as they were given. It changes no prompt."""
    if hasattr(stock := vllm_class.__init__, "is_ours"):
        return

    @wraps(stock)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        self._ctg_template_args = dict(kwargs.get("chat_template_args") or {})
        # A copy, or the run's saved `model_args` would lose the setting too.
        stock(self, *args, **kwargs | {"chat_template_args": dict(self._ctg_template_args)})

    vllm_class.__init__, init.is_ours = init, True  # type: ignore[attr-defined]


def template_args_of(lm: Any) -> dict[str, Any]:
    """The arguments that `hf` would give the chat template, had it been loaded as this was."""
    args = dict(getattr(lm, "_ctg_template_args", lm.chat_template_args))
    if lm.enable_thinking is not None:
        args["enable_thinking"] = lm.enable_thinking
    if lm.hf_chat_template:
        args["chat_template"] = lm.hf_chat_template
    return args
