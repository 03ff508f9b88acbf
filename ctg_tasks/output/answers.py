"""How an answer is sorted and worded for a reader, in the report and in `ctg show`."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from ctg_tasks.constraints.base import CAUSES
from ctg_tasks.core.verdict import FAULTS, UNUSABLE
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.output.marking import LAYOUT, Piece, beyond_opening, marked_response, reading_of
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.tasks.item import SEEN
from ctg_tasks.tasks.shipped.relations import TRUSTED_CEILING, ceilings

OutcomeName = Literal["passed", "failed", "unsound", "cut-off", "unusable"]
OUTCOMES: tuple[str, ...] = get_args(OutcomeName)
PASSED, FAILED, UNSOUND, CUT_OFF, NOT_USABLE = OUTCOMES
LONGEST_FIELD = 2500
MOST_REMOVALS = 8
_BADGES = {"multi_sentence": "several sentences", "echo": "repeats the prompt"}


def outcomes_of(run: TaskRun, outcome: Outcome) -> tuple[str, ...]:
    """An answer has passed or failed, and may be some of the others too."""
    verdict = outcome.verdict
    junk = (NOT_USABLE,) if not verdict.usable else (UNSOUND,) if verdict.fault else ()
    return FAILED if run.failed(outcome) else PASSED, *junk, *(CUT_OFF,) * outcome.cut_off


def reasons_of(run: TaskRun, outcome: Outcome) -> tuple[str, ...]:
    """Why it failed, in words that many failures share."""
    verdict = outcome.verdict
    unsound = (FAULTS[verdict.fault],) if verdict.fault and verdict.usable else ()
    if run.kept(outcome):
        return unsound
    while verdict.parts and not verdict.cause:
        verdict = min(verdict.parts, key=lambda part: part.passed)
    if verdict.cause == "missing_word" and SEEN in outcome.tags:
        return "a word is not in the judged opening", *unsound
    if verdict.cause == "missing_word" and outcome.completion.ended_early:
        return "a word had not come when the story was ended", *unsound
    if verdict.cause:
        return CAUSES.get(verdict.cause, verdict.cause), *unsound
    # A team's own kind may give no cause. Its reasons are grouped by what they share.
    return re.sub(r"\d+", "N", re.sub(r'"[^"]*"', '"…"', verdict.reason[:2000]))[:120], *unsound


def badges_of(outcome: Outcome) -> list[str]:
    verdict = outcome.verdict
    noted = {*verdict.flags, outcome.degenerate, "cut_off" if outcome.cut_off else None}
    noted |= {verdict.fault} - UNUSABLE.keys()
    if outcome.completion.ended_early:  # by us, so its last sentence says nothing of the model
        noted = noted - {"unfinished"} | {"ended early"}
    return sorted({_BADGES.get(name, name.replace("_", " ")) for name in noted if name})


@dataclass(frozen=True)
class Shown:
    """`removed` has each text that was not scored, with the reason."""

    passed: bool
    reason: str
    badges: list[str]
    response: list[Piece]
    removed: list[tuple[str, str]]
    notes: list[str]


def shown_answer(run: TaskRun, sample: Sample) -> Shown:
    outcome, cleanup = sample.outcome, run.record.settings.get("ctg_cleanup", True)
    rules = list(_rules(json.loads(outcome.constraint)))
    sentences, removed = reading_of(sample, cleanup)
    reason, marks = beyond_opening(sample, cleanup) or (outcome.verdict.explanation, ())
    named = {rule["sentence"] for rule in rules if isinstance(rule.get("sentence"), int)}
    return Shown(
        not run.failed(outcome),
        shortened(reason),
        list(map(shortened, badges_of(outcome))),
        marked_response(sample.response, sentences, [*outcome.verdict.spans, *marks], named),
        [(_excerpt(removal.text), removal.reason) for removal in removed[:MOST_REMOVALS]],
        list(_notes(run, outcome, rules, is_numbered=sentences is not None)),
    )


def _notes(
    run: TaskRun, outcome: Outcome, rules: list[Mapping[str, Any]], is_numbered: bool
) -> Iterator[str]:
    if outcome.completion.ended_early:
        yield "The story was ended here, since it could earn nothing."
    if not is_numbered:
        yield "Sentences are not numbered: this version reads the response otherwise than the run."
    relations = (rule["relation"] for rule in rules if rule.get("kind") == "relation")
    ceiling = min((ceilings(parser_of(run)).get(label, 1) for label in relations), default=1)
    if ceiling < TRUSTED_CEILING:
        yield f"The parser may be wrong: it accepts {ceiling:.0%} of right uses of this relation."


def parser_of(run: TaskRun) -> str:
    return split_signature(run.record.signature).get("parser", "").rpartition("-")[0]


def _rules(rule: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield rule
    parts = rule.get("parts")
    for part in parts if isinstance(parts, list) else ():
        yield from _rules(part) if isinstance(part, dict) else ()


def _excerpt(text: str) -> str:
    words = " ".join(text[:400].split())
    return printable(words if len(words) <= 80 else f"{words[:79]}…")


def shortened(text: str) -> str:
    excess = len(text) - LONGEST_FIELD
    rest = f" [{excess:,} characters left out]" if excess > 0 else ""
    return printable(text[:LONGEST_FIELD], LAYOUT) + rest
