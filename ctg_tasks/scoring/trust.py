"""When a score cannot be trusted, and whether the set-up or the model is to blame."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ctg_tasks.core.verdict import LOOP, UNUSABLE
from ctg_tasks.metrics.catalog import SOUND_SCORE, credit_for
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.tasks.definition import Role

HIGH_SHARE = 0.25
RATES = ("invalid_rate", "degenerate_rate", "cut_off_rate")
_A_SCORE = 0.1
_ADD_EXAMPLES = "The prompts had no chat template. If it is a base model, add --num_fewshot 3."

_FAULTS = {
    "unfinished_reasoning": "cut off while reasoning",
    "refusal": "refused",
    "echo": "echoed",
    "empty": "empty",
    "cut_off": "cut off",
    LOOP: "looping",
}
_UNTEMPLATED = "a base model (add --num_fewshot 3), or a chat model without its template"
MORE_TOKENS = "--metadata '{\"ctg_reasoning_tokens\": N}'"
_MORE_ROOM = f"Raise your max_gen_toks, or add N tokens for any model with {MORE_TOKENS}"
_BROKEN_SPACING = re.compile(r"[ĠĊ▁].*[ĠĊ▁]|\A[A-Za-z,.'\"]{24,}\Z")


class TrustWarning(NamedTuple):
    """`share` of the answers to the task of this `title` are of this `kind`. None has more."""

    kind: str
    share: float
    title: str
    remedy: str

    def __str__(self) -> str:
        finding = f"{self.share:.0%} of the answers in {self.title} are {self.kind}."
        return f"{finding} {self.remedy}".rstrip()


def trust_warnings(
    tasks: Sequence[tuple[Role, Mapping[str, float]]], is_bare: bool
) -> list[TrustWarning]:
    """From each task's figures. `is_bare`: the prompts had no chat template and no examples."""
    found = []
    is_hollow = 2 * sum(figures.get("degenerate_rate", 0) for _, figures in tasks) >= len(tasks)
    for role, figures in tasks:
        unusable, degenerate, cut_off = (figures.get(name, 0.0) for name in RATES)
        is_starved = cut_off > max(unusable / 2, degenerate)
        # A model may tell one story for every length. That misleads only if it earns a score.
        matters = is_hollow or cut_off >= HIGH_SHARE or figures.get(role.headline, 0) >= _A_SCORE
        # Where such answers score 0, the score is right, and only a bad set-up needs a word.
        matters = matters and (
            is_bare or SOUND_SCORE not in figures or not credit_for(role.headline)
        )
        for kind, share, counted in (
            ("unusable", unusable, unusable),
            ("degenerate", degenerate, degenerate * matters),
            # Loops and unfinished reasoning are cut off too, and each has its own warning.
            ("cut off", cut_off, cut_off - max(degenerate, unusable)),
        ):
            if counted >= HIGH_SHARE:
                found.append(
                    TrustWarning(kind, share, role.title, _remedy(kind, is_bare, is_starved))
                )
    worst: dict[str, TrustWarning] = {}
    for warning in sorted(found, key=lambda warning: -warning.share):
        worst.setdefault(warning.kind, warning)
    return list(worst.values())


def _remedy(kind: str, is_bare: bool, is_starved: bool) -> str:
    if kind == "degenerate":
        read = "Read some in the report before you use the score."
        return f"They loop, list words or share one frame. {_ADD_EXAMPLES if is_bare else read}"
    if kind == "cut off" or (is_starved and not is_bare):
        return f"{_MORE_ROOM}."
    check = "Check the token limit and the system instruction, and read some in the report."
    return f"They are empty, refusals or echoes. {_ADD_EXAMPLES if is_bare else check}"


def diagnose(
    task: str,
    rows: Sequence[Outcome],
    model: str | None,
    chat_template: bool | None,
    max_tokens: object,
) -> str:
    """A warning if many responses are unreadable, unusable or cut off. Otherwise it is empty.

    `chat_template` is None for responses that were generated elsewhere.
    """
    if spacing := _broken_spacing(task, rows, model or "the model"):
        return spacing
    faults = Counter(filter(None, map(_fault, rows)))
    if faults.total() * 2 <= len(rows):
        return ""
    cause = _cause(faults.most_common(1)[0][0], chat_template, max_tokens)
    counts = ", ".join(f"{count} {_FAULTS[fault]}" for fault, count in faults.most_common())
    return (
        f"{task}: {faults.total()} of {len(rows)} responses are unusable or cut off ({counts}), "
        f"so the scores may not show what the model can do. The likely cause is {cause}."
    )


def _fault(row: Outcome) -> str | None:
    flags = row.verdict.flags
    unusable = next((flag for flag in UNUSABLE if flag in flags), None)
    if row.degenerate == LOOP and (unusable or row.cut_off):
        return LOOP
    return unusable or ("cut_off" if row.cut_off and "unfinished" in flags else None)


def _cause(fault: str, chat_template: bool | None, max_tokens: object) -> str:
    more_tokens = f"an answer may have {max_tokens} tokens. {_MORE_ROOM}"
    if fault == LOOP:
        cause = "a model that repeats itself, which no token limit cures"
        return f"{cause}: {_UNTEMPLATED}" if chat_template is False else cause
    if chat_template is None:
        return "a low token limit, a missing chat template or failed requests"
    if fault in ("cut_off", "unfinished_reasoning"):
        untemplated = ". A model may also run on without a chat template"
        return f"the token limit: {more_tokens}{'' if chat_template else untemplated}"
    if not chat_template:
        return _UNTEMPLATED
    if fault == "empty":
        return f"hidden reasoning, since the chat template was used: {more_tokens}"
    return "the model or the system instruction, since the chat template was used"


def _broken_spacing(task: str, rows: Sequence[Outcome], tokenizer: str) -> str:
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
