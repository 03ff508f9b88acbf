"""What is sent for an item: its prompt after any examples, where to stop, and its token limit."""

from ctg_tasks.tasks.item import JUDGED, Item

_TOKENS_A_SENTENCE = 48
# A stop string that never comes. It keeps answers that were stopped early apart in lm-eval's
# cache, whose key is only the prompt and the settings.
EARLY_STOP = "<|ctg-decided|>"


def as_completion(item: Item) -> str:
    """For a model with no chat template, which goes on with the pattern."""
    if not item.examples:
        return item.prompt
    shown = "".join(f"Task: {each.prompt}\nAnswer: {each.answer}\n\n" for each in item.examples)
    return f"{shown}Task: {item.prompt}\nAnswer:"


def as_messages(item: Item, multiturn: bool = True) -> list[dict[str, str]]:
    if not multiturn:
        return [{"role": "user", "content": as_completion(item)}]
    turns = [
        turn
        for each in item.examples
        for turn in (("user", each.prompt), ("assistant", each.answer))
    ]
    return [{"role": role, "content": text} for role, text in [*turns, ("user", item.prompt)]]


def completion_stops(item: Item) -> list[str]:
    return ["\n" if item.constraint.one_sentence else "\nTask:"] if item.examples else []


def token_limit(item: Item, limit: int) -> int:
    """Room for the sentences that are judged, a lead-in, and the start of the next."""
    if JUDGED not in item.tags:
        return limit
    return min(limit, _TOKENS_A_SENTENCE * (int(item.tags[JUDGED]) + 1))
