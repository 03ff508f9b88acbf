"""Greedy generation in a batch that stays full.

A finished row's place goes to the next prompt, which takes over what another row has read of it.
A row that repeats itself has its next tokens drafted, and the same pass checks them.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from ctg_tasks.harness.backends.slots import Slots
from ctg_tasks.harness.patches.borrowing import without_adapter
from ctg_tasks.text.patterns import word_set

_TOKENS_A_PASS = 256  # of prompts and drafts. It bounds the memory, and a longer pass saves nothing
_REPEAT = 8  # so many tokens, said again, suggest a loop
_FIRST_DRAFT, _LONGEST_DRAFT = 4, 64
_PROMPT_ADAPTERS = "is_prompt_learning", "alora_invocation_tokens"
_OTHER_ATTENTION = "attn_logit_softcapping", "use_bidirectional_attention"
# Each is tested to give the tokens of a plain `generate`. Others keep state that we would lose, or
# attend in ways of their own.
TESTED_MODELS = word_set(
    """llama mistral mixtral qwen2 qwen2_moe qwen3 qwen3_moe gemma gemma3_text phi phi3
    gpt2 gpt_neox olmo olmo2 smollm3 granite"""
)


@dataclass(eq=False)
class Continuation:
    """`is_done` is asked after each of the `new` tokens, of which there are at most `limit`."""

    prompt: list[int]
    limit: int
    is_done: Callable[[list[int]], bool]
    new: list[int] = field(default_factory=list)
    _said_until: dict[tuple[int, ...], int] = field(default_factory=dict)
    _draft_size: int = _FIRST_DRAFT

    def draft(self, most: int) -> list[int]:
        """What would come next if its end went on as it did last time."""
        start = self._said_until.get(tuple(self.new[-_REPEAT:]), len(self.new))
        size = min(most, self._draft_size, _LONGEST_DRAFT, self.limit - len(self.new) - 1)
        return list(islice(cycle(self.new[start:]), size))

    def take(self, draft: list[int], choices: list[int]) -> bool:
        """Keeps the model's choices up to the first that differs. Returns whether it is done."""
        self._draft_size = 2 * len(draft) if draft and draft == choices[:-1] else _FIRST_DRAFT
        for guess, choice in zip([*draft, None], choices, strict=True):
            self._said_until[tuple(self.new[-_REPEAT:])] = len(self.new)
            self.new.append(choice)
            if len(self.new) >= self.limit or self.is_done(self.new):
                self._said_until.clear()
                return True
            if choice != guess:
                break
        return False


def can_advance(model: Any, device: Any) -> bool:
    base = without_adapter(model)
    is_stock = any(
        kind.__module__.startswith("transformers.models.") for kind in type(base).__mro__
    )
    adapter = getattr(model, "active_peft_config", None)
    # These ways of scaling positions depend on the longest row of the batch.
    rope = str(getattr(base.config, "rope_parameters", ""))
    return (
        is_stock
        and base.config.model_type in TESTED_MODELS
        and not any(getattr(adapter, name, None) for name in _PROMPT_ADAPTERS)
        and not any(getattr(base.config, name, None) for name in _OTHER_ATTENTION)
        and not ("dynamic" in rope or "long" in rope)
        and not model.generation_config.cache_implementation
        and Slots(base, 1, device).gets_every_layer()
    )


def as_finished(
    model: Any, rows: Sequence[Continuation], size: int, device: Any
) -> Iterator[Continuation]:
    """Generates for `size` rows at a time."""
    slots = Slots(without_adapter(model), min(size, len(rows)), device)
    # The longest first, which finds a lack of memory early. Neighbours share most of their prompt.
    waiting = deque(sorted(rows, key=lambda row: (-row.limit, row.prompt)))
    running: list[Continuation] = []
    while waiting or running:
        parts, spare = [row.new[-1:] for row in running], _TOKENS_A_PASS
        while waiting and len(running) < size and spare > 0:
            slot, row = len(running), waiting.popleft()
            slots.begin(slot, row.prompt)
            running.append(row)
            parts.append(row.prompt[len(slots.held[slot]) :])
            spare -= len(parts[-1])
        drafts = []
        for row, part in zip(running, parts, strict=True):
            drafts.append(row.draft(max(spare, 0)))
            part += drafts[-1]
            spare -= len(drafts[-1])
        choices = slots.read(parts, [len(draft) + 1 for draft in drafts])
        for slot, row in reversed(list(enumerate(running))):
            is_done = row.take(drafts[slot], choices[slot])
            del slots.held[slot][len(row.prompt) + len(row.new) - 1 :]
            if is_done:
                yield row
                if (last := running.pop()) is not row:
                    running[slot] = last
                    slots.copy(len(running), slot, len(slots.held[len(running)]))
