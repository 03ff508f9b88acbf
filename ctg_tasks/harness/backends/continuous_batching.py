"""Our decoding loop, in which the batch stays full.

A finished row's slot goes to the next prompt, which copies the KV cache of the longest prefix that
any slot has, so a prompt's samples read it once. A greedy row that repeats itself has its next
tokens drafted, and the same pass checks them.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from ctg_tasks.harness.backends.kv_cache import SlotCache
from ctg_tasks.harness.backends.sampler import Sampler
from ctg_tasks.harness.patches.borrowing import without_adapter

# For prefill and drafts together. It bounds the memory, and a longer pass saves no time.
_TOKENS_A_PASS = 256
_LOOKUP_LENGTH = 8  # so many tokens, written a second time, suggest a loop
_FIRST_DRAFT, _LONGEST_DRAFT = 4, 64
_PROMPT_ADAPTER_OPTIONS = "is_prompt_learning", "alora_invocation_tokens"
_OTHER_ATTENTION_OPTIONS = "attn_logit_softcapping", "use_bidirectional_attention"
# scripts/check-gpu.sh measures it on a GPU.
MEASURED_DEVICES = {"cpu"}
# Each is tested to give the tokens of a plain `generate`. Others keep state that we would lose, or
# attend in ways of their own.
TESTED_MODELS = {
    *("llama", "mistral", "mixtral", "qwen2", "qwen2_moe", "qwen3", "qwen3_moe", "gemma"),
    *("gemma3_text", "phi", "phi3", "gpt2", "gpt_neox", "olmo", "olmo2", "smollm3", "granite"),
}


@dataclass(eq=False)
class BatchRow:
    """One prompt in generation. `is_done` gets the new tokens after each, up to the `limit`."""

    prompt: list[int]
    limit: int
    is_done: Callable[[list[int]], bool]
    sampler: Sampler | None = None
    new_tokens: list[int] = field(default_factory=list)
    _end_of_ngram: dict[tuple[int, ...], int] = field(default_factory=dict)
    _draft_size: int = _FIRST_DRAFT

    def draft(self, most: int) -> list[int]:
        """A guess at the next tokens: what followed the last few when they were written before."""
        if self.sampler:
            return []
        tokens = self.new_tokens
        start = self._end_of_ngram.get(tuple(tokens[-_LOOKUP_LENGTH:]), len(tokens))
        size = min(most, self._draft_size, _LONGEST_DRAFT, self.limit - len(tokens) - 1)
        return list(islice(cycle(tokens[start:]), size))

    def accept(self, draft: list[int], logits: Any) -> bool:
        """Appends the model's tokens up to the first that the draft got wrong.

        Returns whether the row is done. After a draft that was all right, the next is doubled.
        """
        tokens = self.new_tokens
        predicted = (self.sampler.draw(logits[0]) if self.sampler else logits.argmax(-1)).tolist()
        self._draft_size = 2 * len(draft) if draft and draft == predicted[:-1] else _FIRST_DRAFT
        for guess, token in zip([*draft, None], predicted, strict=True):
            self._end_of_ngram[tuple(tokens[-_LOOKUP_LENGTH:])] = len(tokens)
            tokens.append(token)
            if len(tokens) >= self.limit or self.is_done(tokens):
                self._end_of_ngram.clear()
                return True
            if token != guess:
                break
        return False


def supports(model: Any, device: Any) -> bool:
    """Whether this loop is known to give the model's own greedy tokens, and to be faster."""
    devices = {weights.device for weights in model.parameters()}
    # accelerate's hooks move the arguments of a model that is spread over devices.
    is_spread = len(devices) > 1 or hasattr(without_adapter(model), "_hf_hook")
    if is_spread or devices.pop().type not in MEASURED_DEVICES:
        return False
    base = without_adapter(model)
    adapter = getattr(model, "active_peft_config", None)
    modules = [kind.__module__ for kind in type(base).__mro__]
    is_remote_code = not any(module.startswith("transformers.models.") for module in modules)
    rope = str(getattr(base.config, "rope_parameters", ""))
    positions_depend_on_batch = "dynamic" in rope or "long" in rope
    return (
        base.config.model_type in TESTED_MODELS
        and not is_remote_code
        and not positions_depend_on_batch
        and not any(getattr(adapter, name, None) for name in _PROMPT_ADAPTER_OPTIONS)
        and not any(getattr(base.config, name, None) for name in _OTHER_ATTENTION_OPTIONS)
        and not model.generation_config.cache_implementation
        and SlotCache(base, 1, device).serves_every_layer()
    )


def generate(
    model: Any, rows: Sequence[BatchRow], batch_size: int, device: Any
) -> Iterator[BatchRow]:
    """Yields each row as it finishes. The n-th running row has the cache's n-th slot."""
    cache = SlotCache(without_adapter(model), min(batch_size, len(rows)), device)
    # The longest first, which finds a lack of memory early. Neighbours share most of their prompt.
    waiting = deque(sorted(rows, key=lambda row: (-row.limit, row.prompt)))
    running: list[BatchRow] = []
    while waiting or running:
        inputs = [row.new_tokens[-1:] for row in running]
        budget = _TOKENS_A_PASS
        while waiting and len(running) < batch_size and budget > 0:
            slot = len(running)
            row = waiting.popleft()
            cached = cache.copy_longest_prefix(slot, row.prompt)
            running.append(row)
            inputs.append(row.prompt[cached:])
            budget -= len(inputs[-1])
        drafts = []
        for slot, row in enumerate(running):
            drafts.append(row.draft(max(budget, 0)))
            inputs[slot] += drafts[-1]
            budget -= len(drafts[-1])
        logits = cache.forward(inputs, [len(draft) + 1 for draft in drafts])
        # Backwards, since the last row moves into a slot that becomes free.
        for slot, row in reversed(list(enumerate(running))):
            is_done = row.accept(drafts[slot], logits[slot])
            cache.truncate(slot, len(row.prompt) + len(row.new_tokens) - 1)  # a wrong draft goes
            if is_done:
                yield row
                last = running.pop()
                if last is not row:
                    running[slot] = last
                    cache.copy(len(running), slot)
