"""What TRL and verl leave out of the completions that they pass to a reward.

Both decode without special tokens, which may be all that marks reasoning. Neither says whether the
chat template has opened it. So we ask the caller's tokenizer.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ctg_tasks.core.callers import callers
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.harness.reasoning_format import (
    reasoning_delimiters,
    special_tokens,
    unknown_format_of,
)

_TOKENIZER_NAMES = ("processing_class", "tokenizer")


class Caller(NamedTuple):
    """`variables` are those of the trainer's method that calls."""

    tokenizer: Any
    variables: Mapping[str, Any]

    @classmethod
    def find(cls, passed: Mapping[str, Any]) -> "Caller | None":
        holders: list[tuple[Any, Mapping[str, Any]]] = [(passed.get, {})]
        for frame in callers():
            if "self" in (own := frame.f_locals):
                holders.append((getattr(own["self"], "__dict__", {}).get, own))
        for get, variables in holders:
            for found in map(get, _TOKENIZER_NAMES):
                if hasattr(tokenizer := getattr(found, "tokenizer", found), "all_special_ids"):
                    return cls(tokenizer, variables)
        return None

    def for_trl(self, ids: Sequence[int], prompt: Any) -> Completion | None:
        """The completion as it was written, or None if the trainer's text is as good."""
        if isinstance(prompt, Sequence) and not isinstance(prompt, str):
            options = getattr(self.variables.get("self"), "chat_template_kwargs", None) or {}
            prompt = self.tokenizer.chat_template and self.tokenizer.apply_chat_template(
                prompt, tokenize=False, add_generation_prompt=True, **options
            )
        return self._as_written(ids, prompt if isinstance(prompt, str) else "")

    def for_verl(self) -> Completion | None:
        """The same. Its reward managers hold the ids, unless they call from another thread."""
        if (ids := self.variables.get("valid_response_ids")) is not None:
            prompt = self.variables.get("valid_prompt_ids", [])
            return self._as_written(ids, self.tokenizer.decode(prompt[-40:]))
        is_verl = type(self.variables.get("self")).__module__.startswith("verl.")
        if is_verl and (delimiters := reasoning_delimiters(self.tokenizer)):
            names = " and ".join(
                map(special_tokens(self.tokenizer).__getitem__, sorted(delimiters))
            )
            raise CTGError(
                f"The trainer has removed {names} from the response, so reasoning would be paid. "
                'Give them "special": false in the files of the tokenizer.'
            )
        return None

    def _as_written(self, ids: Sequence[int], prompt: str) -> Completion | None:
        ids, delimiters = list(map(int, ids)), reasoning_delimiters(self.tokenizer)
        is_open, own_format = opens_reasoning(prompt), unknown_format_of(self.tokenizer)
        if not is_open and not own_format and delimiters.isdisjoint(ids):
            return None
        skipped = special_tokens(self.tokenizer).keys() - delimiters
        text = self.tokenizer.decode([token for token in ids if token not in skipped])
        text = own_format.as_think_tags(prompt, text) if own_format else text
        return Completion(text, starts_in_reasoning=is_open)
