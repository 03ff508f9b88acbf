"""What a back end of lm-eval can do, as far as that decides how we ask it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.chat_template import ChatTemplate, TokenizedPrompt, chat_template_of

_CHAT_APIS = {"LocalChatCompletion", "AnthropicChat"}
_PLAIN_CHAT = ("LocalChatCompletion", "OpenAIChatCompletion")
_TAKE_SEEDS = {"RecordingHFLM", "VLLM", "LocalCompletionsAPI"}
_REFUSE_SEEDS = {"AnthropicChat", "SGLANGGENERATEAPI"}  # though their base class takes them


@dataclass(frozen=True)
class Abilities:
    """The abilities of a loaded back end.

    Attributes:
        is_transformers: It is `hf` or a subclass, with a transformers model in this process.
        is_server: It sends requests to a server, whose weights we cannot see.
        is_plain_chat: It speaks OpenAI's chat protocol and no more, so `ctg-chat` can stand in.
        takes_seed: A request's settings may have a `seed`.
        strips_reasoning: It was given a `think_end_token`, and removes all text up to that.
        apply_chat_template: Turns messages into a prompt. None if the model has no template.
        encode: Turns a prompt into tokens. None if the back end cannot count them.
        context_length: The most tokens that the model reads, if the back end knows.
        is_encoder_decoder: New tokens take none of the prompt's context.
        restarts_for_each_call: It loads its engines anew for each call, as data-parallel vLLM does.
    """

    is_transformers: bool
    is_server: bool
    is_plain_chat: bool
    takes_seed: bool
    strips_reasoning: bool
    apply_chat_template: ChatTemplate | None
    encode: Callable[[str], list[int]] | None
    context_length: int | None
    is_encoder_decoder: bool
    restarts_for_each_call: bool

    @classmethod
    def of(cls, lm: Any) -> "Abilities":
        # An API back end may have a tokenizer, and still send plain text or messages.
        uses_tokenizer = getattr(lm, "tokenized_requests", True)
        tokenizer = getattr(lm, "tokenizer", None) if uses_tokenizer else None
        template = None if tokenizer is None else chat_template_of(lm)
        names, url = class_names(type(lm)), str(getattr(lm, "base_url", ""))
        is_chat_api = not _CHAT_APIS.isdisjoint(names)
        is_ours_or_stock = type(lm).__name__ in _PLAIN_CHAT or "CtgChatLM" in names
        encode = getattr(lm, "tok_encode", None) if uses_tokenizer else None
        return cls(
            is_transformers=is_transformers(type(lm)),
            is_server=is_server(type(lm)) or hasattr(lm, "base_url"),
            is_plain_chat=is_ours_or_stock and "/chat/completions" in url,
            takes_seed=bool(names & _TAKE_SEEDS) and not names & _REFUSE_SEEDS,
            strips_reasoning=getattr(lm, "think_end_token", None) is not None,
            apply_chat_template=lm.apply_chat_template if is_chat_api else template,
            encode=encode,
            context_length=getattr(lm, "max_length", None) if encode else None,
            is_encoder_decoder=getattr(lm, "backend", "causal") != "causal",
            restarts_for_each_call=getattr(lm, "data_parallel_size", 1) > 1,
        )

    def chat_template_for(self, settings: Settings) -> ChatTemplate | None:
        """The template that our prompts go through: the model's own, unless a setting forbids."""
        return self.apply_chat_template if settings.chat_template else None

    def room_after(self, prompt: object) -> int | None:
        """How many new tokens fit in the context after a prompt. None if no limit is known."""
        if not (self.encode and self.context_length and isinstance(prompt, str)):
            return None
        tokens = prompt.tokens if isinstance(prompt, TokenizedPrompt) else self.encode(prompt)
        room = int(self.context_length) - len(tokens)
        return None if self.is_encoder_decoder and room >= 0 else room


def is_transformers(backend_class: type) -> bool:
    return "HFLM" in class_names(backend_class)


def is_server(backend_class: type) -> bool:
    return "base_url" in constructor_parameters(backend_class)


def class_names(kind: type) -> set[str]:
    """The names of a class and its bases. Importing those could load torch or an engine."""
    return {base.__name__ for base in kind.__mro__}


def constructor_parameters(kind: type) -> set[str]:
    """Those of a class and its bases, since back ends pass `**kwargs` upwards."""
    return {name for base in kind.__mro__ for name in inspect.signature(base.__init__).parameters}  # type: ignore[misc]
