"""When a score cannot be trusted, and whether the set-up or the model is to blame.

An unusable response holds no answer. A degenerate one is junk, such as a loop or a frame (wording
reused for many prompts). A task's headline is its main metric, in which junk may earn credit.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ctg_tasks.core.verdict import LOOP, NO_ANSWER, REPETITIVE, UNUSABLE
from ctg_tasks.metrics.catalog import SOUND_SCORE, credit_for
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.tasks.definition import Role

_HIGH_SHARE = 0.25
RATES = ("invalid_rate", "degenerate_rate", "cut_off_rate")
_NOTABLE_SCORE = 0.1
_ADD_EXAMPLES = "The prompts had no chat template. Run a base model again with --num_fewshot 3."

_FAULT_WORDS = {
    "unfinished_reasoning": "cut off while reasoning",
    "refusal": "refused",
    "echo": "copied the prompt",
    "empty": "empty",
    "cut_off": "cut off",
    LOOP: "looping",
}
_UNTEMPLATED = "a base model (add --num_fewshot 3), or a chat model without its template"
MORE_TOKENS = "--metadata '{\"ctg_reasoning_tokens\": N}'"
# For each kind of warning: a label for such answers, what is counted, and what is said of that.
_KINDS = {
    "unusable": (NO_ANSWER, "responses", "hold no answer"),
    "degenerate": (REPETITIVE, "answers", "are repetitive"),
    "cut off": ("cut off", "answers", "were cut off by the token limit"),
}
_MORE_ROOM = f"Raise your max_gen_toks, or add N tokens for any model with {MORE_TOKENS}"
# Markers of spaces that a tokenizer left in the text, or a long text with no space at all.
_BROKEN_SPACING = re.compile(r"[ĠĊ▁].*[ĠĊ▁]|\A[A-Za-z,.'\"]{24,}\Z")


class TrustWarning(NamedTuple):
    """The `share` of answers that are of a bad `kind`, in the worst task, which `title` names."""

    kind: str
    share: float
    title: str
    remedy: str

    @property
    def label(self) -> str:
        return _KINDS[self.kind][0]

    @property
    def in_general(self) -> str:
        """Such as "Many answers are repetitive"."""
        _, counted, problem = _KINDS[self.kind]
        return f"Many {counted} {problem}"

    def __str__(self) -> str:
        _, counted, problem = _KINDS[self.kind]
        finding = f'{self.share:.0%} of the {counted} in "{self.title}" {problem}.'
        return f"{finding} {self.remedy}".rstrip()


def trust_warnings(
    tasks: Sequence[tuple[Role, Mapping[str, float]]], is_bare: bool
) -> list[TrustWarning]:
    """At most one warning each for unusable, degenerate and cut-off answers, the worst first.
    `tasks` has each task's role and figures. `is_bare`: no chat template and no examples."""
    found = []
    degenerate_rates = [figures.get("degenerate_rate", 0) for _, figures in tasks]
    is_mostly_degenerate = sum(degenerate_rates) >= len(tasks) / 2
    for role, figures in tasks:
        unusable, degenerate, cut_off = (figures.get(name, 0.0) for name in RATES)
        # Junk in one task is harmless if it earns next to nothing and is not cut off.
        has_score = figures.get(role.headline, 0) >= _NOTABLE_SCORE
        may_mislead = has_score or is_mostly_degenerate or cut_off >= _HIGH_SHARE
        # If junk scores 0, the score is right: warn only if bare prompts may have caused it.
        junk_scores_zero = SOUND_SCORE in figures and credit_for(role.headline) is not None
        shares = {}
        if unusable >= _HIGH_SHARE:
            shares["unusable"] = unusable
        if degenerate >= _HIGH_SHARE and may_mislead and (is_bare or not junk_scores_zero):
            shares["degenerate"] = degenerate
        # Loops and unfinished reasoning are cut off too, and each has its own warning.
        if cut_off - max(degenerate, unusable) >= _HIGH_SHARE:
            shares["cut off"] = cut_off
        # Blame the token limit if it explains most unusable answers, and more than junk does.
        lacks_tokens = cut_off > max(unusable / 2, degenerate)
        for kind, share in shares.items():
            remedy = _remedy(kind, is_bare, lacks_tokens)
            found.append(TrustWarning(kind, share, role.title, remedy))
    worst: dict[str, TrustWarning] = {}
    for warning in sorted(found, key=lambda warning: -warning.share):
        worst.setdefault(warning.kind, warning)
    return list(worst.values())


def _remedy(kind: str, is_bare: bool, lacks_tokens: bool) -> str:
    if kind == "degenerate":
        read = "Read some in the report before you use the score."
        how = "They loop, only list words, or reuse one wording for many prompts."
        return f"{how} {_ADD_EXAMPLES if is_bare else read}"
    if kind == "cut off" or (lacks_tokens and not is_bare):
        return f"{_MORE_ROOM}."
    check = "Check the token limit and the system instruction, and read some in the report."
    return f"They are empty, refuse, or copy the prompt. {_ADD_EXAMPLES if is_bare else check}"


def diagnose(
    task: str,
    rows: Sequence[Outcome],
    model: str | None,
    chat_template: bool | None,
    max_tokens: object,
) -> str:
    """Return a warning if most responses are unreadable, unusable or cut off, or else "".
    `chat_template` is None for responses that were generated elsewhere."""
    if spacing := _broken_spacing(task, rows, model or "the model"):
        return spacing
    faults = Counter(filter(None, map(_fault, rows)))
    if faults.total() <= len(rows) / 2:
        return ""
    cause = _likely_cause(faults.most_common(1)[0][0], chat_template, max_tokens)
    counts = ", ".join(f"{count} {_FAULT_WORDS[fault]}" for fault, count in faults.most_common())
    return (
        f"{task}: {faults.total()} of {len(rows)} responses hold no answer or were cut off "
        f"({counts}), so the scores may not show what the model can do. "
        f"The likely cause is {cause}."
    )


def _fault(row: Outcome) -> str | None:
    """Why the response is unusable or cut off, as a key of `_FAULT_WORDS`, if it is."""
    flags = row.verdict.flags
    unusable = next((flag for flag in UNUSABLE if flag in flags), None)
    if row.degenerate == LOOP and (unusable or row.cut_off):
        return LOOP
    return unusable or ("cut_off" if row.cut_off and "unfinished" in flags else None)


def _likely_cause(fault: str, chat_template: bool | None, max_tokens: object) -> str:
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
    if len(broken) <= len(rows) / 10:
        return ""
    return (
        f"{task}: {len(broken)} of {len(rows)} responses have broken spacing, such as "
        f"{broken[0][:60]!r}, so their words cannot be read and the scores are wrong. The likely "
        f"cause is the tokenizer of {tokenizer}. Check that decode(encode(text)) gives the text "
        "back, or name a working one with --model_args tokenizer=NAME."
    )
