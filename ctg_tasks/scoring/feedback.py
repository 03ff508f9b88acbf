"""What a model is told about a wrong answer before it tries again."""

from dataclasses import replace

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.verdict import FAULTS, Verdict
from ctg_tasks.core.wording import counted
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.scoring.early import judged_part, judged_sentences
from ctg_tasks.tasks.item import Item, Message

FEEDBACK, CONTROL = ARMS = ("feedback", "control")


def asked_again(item: Item, completion: Completion, verdict: Verdict, arm: str) -> Item:
    """Add the wrong answer and a request to try again. Only the FEEDBACK arm says why."""
    why = f": {_reason(item, verdict)}" if arm == FEEDBACK else ""
    unit = "sentence" if item.one_sentence else item.reading
    verb = "give" if unit == "reply" else "reply with"
    request = f"That answer is wrong{why}. Try again, and {verb} the new {unit} alone."
    later = Message("assistant", _assistant_turn(item, completion)), Message("user", request)
    return replace(item, messages=(*item.messages, *later))


def _reason(item: Item, verdict: Verdict) -> str:
    if verdict.passed and verdict.fault:
        return f"{verdict.reason}, but {FAULTS[verdict.fault]}"
    if verdict.passed or not verdict.usable:
        return verdict.reason
    reason = verdict.reason
    if count := judged_sentences(item.constraint, item.tags):
        reason = f"in its first {counted(count, 'sentence')}, {reason}"
    return f"{reason}; {FAULTS[verdict.fault]}" if verdict.fault else reason


def _assistant_turn(item: Item, completion: Completion) -> str:
    """The judged text without reasoning, as chats keep it. It is the same on every back end."""
    part = judged_part(completion, item.request, item.tags)
    spans, _ = outside_reasoning(part.text, bool(part.starts_in_reasoning))
    # Some servers refuse an empty message.
    return "".join(part.text[start:end] for start, end in spans).strip() or "(no answer)"
