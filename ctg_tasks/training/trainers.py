"""What TRL and verl leave out of the completions that they pass to a reward.

Both decode without special tokens, which may be all that marks reasoning. Neither says whether the
chat template has opened it. So we ask the caller's tokenizer.
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from ctg_tasks.core.callers import callers
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.harness.reasoning_format import ReasoningDecoder

_TOKENIZER_NAMES = ("processing_class", "tokenizer")


class CallingTrainer:
    """The trainer that calls a reward. `variables` are the local ones of its calling method."""

    def __init__(self, tokenizer: Any, variables: Mapping[str, Any]) -> None:
        self._tokenizer, self._variables = tokenizer, variables
        self._reasoning = ReasoningDecoder(tokenizer)

    @classmethod
    def find(cls, keywords: Mapping[str, Any]) -> "CallingTrainer | None":
        """From a tokenizer among the reward's keywords, or else the nearest caller's."""
        if (tokenizer := _tokenizer_in(keywords)) is not None:
            return cls(tokenizer, {})
        for frame in callers():
            attributes = getattr(frame.f_locals.get("self"), "__dict__", {})
            if (tokenizer := _tokenizer_in(attributes)) is not None:
                return cls(tokenizer, frame.f_locals)
        return None

    def trl_completion(self, ids: Sequence[int], prompt: Any) -> Completion | None:
        """The completion as it was written, or None if the trainer's text is as good."""
        is_conversation = isinstance(prompt, Sequence) and not isinstance(prompt, str)
        if is_conversation and getattr(self._tokenizer, "chat_template", None):
            options = getattr(self._variables.get("self"), "chat_template_kwargs", None) or {}
            prompt = self._tokenizer.apply_chat_template(
                prompt, tokenize=False, add_generation_prompt=True, **options
            )
        return self._as_written(ids, prompt if isinstance(prompt, str) else "")

    def verl_completion(self, response: str) -> Completion | None:
        """The same for verl, whose reward managers hold the ids in local variables."""
        variables = self._variables
        if "valid_response_ids" not in variables:
            variables = _variables_of_waiting_coroutine(variables.get("self"), response)
        if (ids := variables.get("valid_response_ids")) is not None:
            prompt_ids = variables.get("valid_prompt_ids", [])
            if "data_item" in variables and "prompts" in variables["data_item"].batch:
                prompt_ids = variables["data_item"].batch["prompts"]  # padded on the left
            return self._as_written(ids, self._tokenizer.decode(prompt_ids[-40:]))
        is_verl = type(self._variables.get("self")).__module__.startswith("verl.")
        if is_verl and (delimiters := self._reasoning.delimiters):
            names = " and ".join(delimiters[number] for number in sorted(delimiters))
            raise CTGError(
                f"The trainer has removed {names} from the response, so reasoning would be paid. "
                'Give them "special": false in the files of the tokenizer.'
            )
        return None

    def _as_written(self, ids: Sequence[int], prompt: str) -> Completion | None:
        tokens = list(map(int, ids))
        reasoning = self._reasoning
        is_open = opens_reasoning(prompt)
        has_delimiters = not reasoning.delimiters.keys().isdisjoint(tokens)
        if not (is_open or has_delimiters or reasoning.own_format):
            return None
        text = reasoning.with_think_tags(prompt, reasoning.decode(tokens))
        return Completion(text, starts_in_reasoning=is_open)


def _tokenizer_in(values: Mapping[str, Any]) -> Any:
    for name in _TOKENIZER_NAMES:
        tokenizer = getattr(values.get(name), "tokenizer", values.get(name))  # a processor has one
        if hasattr(tokenizer, "all_special_ids"):
            return tokenizer
    return None


def _variables_of_waiting_coroutine(manager: Any, response: str) -> Mapping[str, Any]:
    """verl calls a reward in another thread. The coroutine that decoded the response waits."""
    loop = getattr(manager, "loop", None)
    for task in asyncio.all_tasks(loop) if isinstance(loop, asyncio.AbstractEventLoop) else ():
        coroutine: Any = task.get_coro()
        while frame := getattr(coroutine, "cr_frame", None):
            if frame.f_locals.get("response_str") is response:
                return dict(frame.f_locals)
            coroutine = coroutine.cr_await
    return {}
