"""When a score cannot be trusted, and whether the set-up or the model is to blame."""

import re
from collections import Counter
from collections.abc import Sequence

from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.soundness.degeneracy import LOOP

_FAULTS = {
    "unfinished_reasoning": "cut off while reasoning",
    "refusal": "refused",
    "echo": "echoed",
    "empty": "empty",
}
_UNTEMPLATED = (
    "a base model, or a chat model without its template (add --apply_chat_template, if it has one)"
)
MORE_TOKENS = "--metadata '{\"ctg_reasoning_tokens\": N}'"
_BROKEN_SPACING = re.compile(r"[ĠĊ▁].*[ĠĊ▁]|\A[A-Za-z,.'\"]{24,}\Z")


def diagnose(
    task: str, rows: Sequence[Outcome], chat_template: bool | None, max_tokens: object
) -> str:
    """A warning if most responses are unusable or cut off, and otherwise an empty string.

    `chat_template` is None for responses that were generated elsewhere.
    """
    faults = Counter(filter(None, map(_fault, rows)))
    if faults.total() * 2 <= len(rows):
        return ""
    cause = _cause(faults.most_common(1)[0][0], chat_template, max_tokens)
    counts = ", ".join(f"{count} {fault}" for fault, count in faults.most_common())
    return (
        f"{task}: {faults.total()} of {len(rows)} responses are unusable or cut off ({counts}), "
        f"so the scores may not show what the model can do. The likely cause is {cause}."
    )


def _fault(row: Outcome) -> str | None:
    flags = row.verdict.flags
    unusable = next((name for flag, name in _FAULTS.items() if flag in flags), None)
    if row.degenerate == LOOP and (unusable or row.cut_off):
        return "looping"
    return unusable or ("cut off" if row.cut_off and "unfinished" in flags else None)


def _cause(fault: str, chat_template: bool | None, max_tokens: object) -> str:
    more_tokens = f"add to the {max_tokens} tokens with {MORE_TOKENS}"
    if fault == "looping":
        cause = "a model that repeats itself, which no token limit cures"
        return f"{cause}: {_UNTEMPLATED}" if chat_template is False else cause
    if chat_template is None:
        return "a low token limit, a missing chat template or failed requests"
    if fault.startswith("cut off"):
        untemplated = ". A chat model may also run on without --apply_chat_template"
        return f"the token limit: {more_tokens}{'' if chat_template else untemplated}"
    if not chat_template:
        return _UNTEMPLATED
    if fault == "empty":
        return f"hidden reasoning, since --apply_chat_template was given: {more_tokens}"
    return "the model or the system instruction, since --apply_chat_template was given"


def diagnose_spacing(task: str, rows: Sequence[Outcome], tokenizer: str) -> str:
    """A warning if a tenth of the answers were decoded without their spaces."""
    broken = [row.answer for row in rows if _BROKEN_SPACING.search(row.answer[:400])]
    if len(broken) * 10 <= len(rows):
        return ""
    return (
        f"{task}: {len(broken)} of {len(rows)} responses have broken spacing, such as "
        f"{broken[0][:60]!r}, so their words cannot be read and the scores are wrong. The likely "
        f"cause is the tokenizer of {tokenizer}. Check that decode(encode(text)) gives the text "
        "back, or name a sound one with --model_args tokenizer=NAME."
    )
