"""Telling a badly set-up run from a bad model."""

from collections import Counter
from collections.abc import Sequence

from ctg_tasks.metrics.outcomes import Outcome


def diagnose(
    task: str, rows: Sequence[Outcome], chat_template: bool | None, max_tokens: object
) -> str:
    """A warning if most responses are unusable or cut off, and otherwise an empty string.

    `chat_template` is None for responses that were generated elsewhere.
    """
    faults = Counter(filter(None, map(_fault, rows)))
    if faults.total() * 2 <= len(rows):
        return ""
    more_tokens = f"raise max_gen_toks, now {max_tokens}, with --gen_kwargs max_gen_toks=N"
    commonest = faults.most_common(1)[0][0]
    if chat_template is None:
        cause = "a low token limit, a missing chat template or failed requests"
    elif commonest.startswith("cut off"):
        cause = f"the token limit: {more_tokens}. A model that loops never finishes at any limit"
        if not chat_template:
            cause += ", and a chat model may do so without --apply_chat_template"
    elif not chat_template:
        cause = "a chat model without its template: add --apply_chat_template, if it has one"
    elif commonest == "empty":
        cause = f"hidden reasoning, since --apply_chat_template was given: {more_tokens}"
    else:
        cause = "the model or the system instruction, since --apply_chat_template was given"
    counts = ", ".join(f"{count} {fault}" for fault, count in faults.most_common())
    return (
        f"{task}: {faults.total()} of {len(rows)} responses are unusable or cut off ({counts}), "
        f"so the scores may not show what the model can do. The likely cause is {cause}."
    )


_FAULTS = {
    "unfinished_reasoning": "cut off while reasoning",
    "refusal": "refused",
    "echo": "echoed",
    "empty": "empty",
    "unfinished": "cut off",
}


def _fault(row: Outcome) -> str | None:
    flags = row.verdict.flags
    return next((name for flag, name in _FAULTS.items() if flag in flags), None) if flags else None
