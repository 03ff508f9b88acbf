"""What the report and `ctg show` say about one answer: its outcome, the reason, and its text."""

import json
import math
import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ctg_tasks.constraints.base import CAUSES, as_constraint
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.verdict import FAULTS, NOT_ENGLISH, UNUSABLE, Verdict, flag_in_words
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.output.marking import (
    LAYOUT,
    Piece,
    marked_response,
    reread,
    scored_spans,
    words_after_opening,
)
from ctg_tasks.runs.judgements import SenseVerdict
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.tasks.item import SEEN, own_tags
from ctg_tasks.tasks.shipped.relations import TRUSTED_CEILING, ceilings

PASSED, FAILED, JUNK, REPETITIVE = "passed", "failed", "junk", "repetitive"
NO_ANSWER, UNENGLISH, CUT_OFF = "no-answer", "not-english", "cut-off"
SENSIBLE, SENSELESS, NOT_COUNTED = "sensible", "senseless", "not-counted"
# Each outcome's name in flags, JSON and links, and its words for a reader.
OUTCOMES = {
    PASSED: "passed",
    FAILED: "failed",
    JUNK: "junk",
    NO_ANSWER: "no answer",
    REPETITIVE: "repetitive",
    UNENGLISH: "not English",
    CUT_OFF: "cut off by the token limit",
    SENSIBLE: "sensible to the judge",
    SENSELESS: "senseless to the judge",
    NOT_COUNTED: "only for comparison, so neither passed nor failed",
}
_MAX_FIELD_LENGTH = 2500
_MAX_REMOVALS = 8


def outcomes_of(run: TaskRun, outcome: Outcome) -> tuple[str, ...]:
    """Name the answer's outcomes: first passed, failed or not counted, then any others."""
    names = [NOT_COUNTED if outcome.is_control else FAILED if run.failed(outcome) else PASSED]
    fault = outcome.verdict.fault
    if not outcome.verdict.usable:
        names += JUNK, NO_ANSWER
    elif fault:
        names.append(JUNK)
    if outcome.degenerate:
        names.append(REPETITIVE)
    if fault == NOT_ENGLISH:
        names.append(UNENGLISH)
    if outcome.cut_off:
        names.append(CUT_OFF)
    if (sense := sense_verdict(run, outcome)) and sense.sensible is not None:
        names.append(SENSIBLE if sense.sensible else SENSELESS)
    return tuple(names)


def outcome_names(run: TaskRun, outcome: Outcome) -> tuple[str, ...]:
    """Its outcomes, with the two further names that the flags and the JSON of `ctg show` have:
    `unusable` for no answer, and `unsound` for any other junk."""
    names = outcomes_of(run, outcome)
    return (*names, "unusable" if NO_ANSWER in names else "unsound") if JUNK in names else names


def sense_verdict(run: TaskRun, outcome: Outcome) -> SenseVerdict | None:
    return run.judgement.verdict_on(outcome) if run.judgement else None


def sense_of(run: TaskRun, outcome: Outcome) -> str:
    """What the judge of sense said of the answer, if it read it."""
    if (sense := sense_verdict(run, outcome)) is None:
        return ""
    if sense.sensible is None:
        return "The judge's reply could not be read, so this answer is left out of its figures."
    return f"The judge calls it {SENSIBLE if sense.sensible else SENSELESS}: {sense.reason}"


def tags_of(outcome: Outcome) -> list[str]:
    """A team's own tags of the prompt, such as "topic: billing"."""
    return [_excerpt(f"{name}: {value}") for name, value in own_tags(outcome.tags).items()]


def rule_of(sample: Sample) -> str:
    """What was checked, if the prompt follows a system prompt or turns, and so may not say it."""
    try:
        rule = as_constraint(sample.outcome.constraint).describe() if sample.context else ""
    except CTGError:  # a team's own kind may be unknown here
        return ""
    return shortened(rule)


def reasons_of(run: TaskRun, outcome: Outcome) -> tuple[str, ...]:
    """Say why the answer failed, in words that many failures share, so that they can be counted."""
    verdict = outcome.verdict
    if outcome.is_control:
        return ()
    junk = (FAULTS[verdict.fault],) if verdict.fault and verdict.usable else ()
    if run.kept(outcome):
        return junk
    causes = dict.fromkeys(_cause(outcome, part) for part in _failed_parts(verdict))
    return *causes, *junk


def likeness(outcome: Outcome) -> Hashable:
    """All that `outcomes_of` and `reasons_of` read, but for a judge's verdict. A large run has few
    different values, so they need only be called for one answer of each."""
    verdict = outcome.verdict
    if verdict.parts or not (verdict.passed or verdict.cause):
        return outcome.key  # its reasons come from its parts or from its own words
    return (
        verdict.cause, verdict.flags, verdict.fault, bool(verdict.measured.get("covered")),
        outcome.degenerate, outcome.cut_off, outcome.completion.ended_early, outcome.is_control,
        SEEN in outcome.tags,
    )  # fmt: skip


def _failed_parts(verdict: Verdict) -> list[Verdict]:
    failed = [part for part in verdict.parts if not part.passed]
    return [inner for part in failed for inner in _failed_parts(part)] or [verdict]


def _cause(outcome: Outcome, verdict: Verdict) -> str:
    if verdict.cause == "missing_word" and SEEN in outcome.tags:
        return "a required word is not in the story's first few sentences"
    if verdict.cause == "missing_word" and outcome.completion.ended_early:
        return "a word had not come when the story was ended"
    if verdict.cause:
        return CAUSES.get(verdict.cause, verdict.cause)
    # A team's own kind may give no cause. Without quotations and numbers, its reasons are alike.
    unquoted = re.sub(r'"[^"]*"', '"…"', verdict.reason[:2000])
    return re.sub(r"\d+", "N", unquoted)[:120]


def badges_of(outcome: Outcome) -> list[str]:
    """Short labels for the answer's flags and faults, such as "loop" or "cut off"."""
    verdict = outcome.verdict
    names = {*verdict.flags, outcome.degenerate, "cut_off" if outcome.cut_off else None}
    if verdict.fault not in UNUSABLE:
        names.add(verdict.fault)
    if outcome.completion.ended_early:  # by us, so its last sentence says nothing of the model
        names = names - {"unfinished"} | {"ended early"}
    return sorted({flag_in_words(name) for name in names if name})


@dataclass(frozen=True)
class Explanation:
    """`credit` says what it earned, where passing or failing does not. `removed` has each text that
    was not scored, with the reason. The report's cards.js reads these fields by name."""

    outcome: str
    credit: str
    reason: str
    badges: list[str]
    response: list[Piece]
    removed: list[tuple[str, str]]
    notes: list[str]
    sense: str
    is_reply: bool


def explain(run: TaskRun, sample: Sample) -> Explanation:
    outcome, cleanup = sample.outcome, run.record.settings.get("ctg_cleanup", True)
    rules = list(_rule_and_parts(json.loads(outcome.constraint)))
    sentences, removed = reread(sample, cleanup)
    later = words_after_opening(sample, cleanup)
    reason, marks, numbered = later or (outcome.verdict.explanation, [], sentences)
    asked = {rule["sentence"] for rule in rules if isinstance(rule.get("sentence"), int)}
    verdict, is_reply = outcome.verdict, outcome.reading == "reply"
    scored = scored_spans(sample, sentences, removed)
    # A reply may be full of bullets and bold type, which need no remark each.
    named = [removal for removal in removed if not (is_reply and removal.step == "markup")]
    return Explanation(
        outcomes_of(run, outcome)[0],
        _credit(run, outcome),
        shortened(reason) + _why_it_earned_nothing(verdict),
        list(map(shortened, badges_of(outcome))),
        marked_response(sample.response, numbered, scored, [*verdict.spans, *marks], asked),
        [(_excerpt(removal.text), removal.reason) for removal in named[:_MAX_REMOVALS]],
        list(_notes(run, outcome, rules, is_numbered=sentences is not None)),
        shortened(sense_of(run, outcome)),
        is_reply,
    )


def _credit(run: TaskRun, outcome: Outcome) -> str:
    score = outcome.sound_score
    if score is None or score == (not run.failed(outcome)):
        return ""
    return f"scores {math.floor(round(100 * score, 6)) / 100:g} out of 1"  # 0.999 is no 1


def _why_it_earned_nothing(verdict: Verdict) -> str:
    """A sentence to follow the reason of a failed answer that is also junk."""
    is_junk_too = verdict.fault and verdict.usable and not verdict.passed
    return f". It scores 0 in any case: {FAULTS[verdict.fault or '']}" if is_junk_too else ""


def _notes(
    run: TaskRun, outcome: Outcome, rules: list[Mapping[str, Any]], is_numbered: bool
) -> Iterator[str]:
    if outcome.is_control:
        yield "This prompt does not ask for what is checked. It is only there for comparison."
    if outcome.completion.ended_early:
        yield "The story was ended here, since it could earn nothing."
    if not is_numbered:
        yield "Sentences are not numbered: this version reads the response otherwise than the run."
    relations = (rule["relation"] for rule in rules if rule.get("kind") == "relation")
    ceiling = min((ceilings(parser_of(run)).get(label, 1) for label in relations), default=1)
    if ceiling < TRUSTED_CEILING:
        yield f"The parser may be wrong: of correct sentences, it accepts only {ceiling:.0%}."


def parser_of(run: TaskRun) -> str:
    """The name of the parser in the run's signature, without its version."""
    return split_signature(run.record.signature).get("parser", "").rpartition("-")[0]


def _rule_and_parts(rule: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield a constraint's JSON and that of all within it. A team's `parts` may be anything."""
    yield rule
    if isinstance(parts := rule.get("parts"), list):
        for part in parts:
            if isinstance(part, dict):
                yield from _rule_and_parts(part)


def _excerpt(text: str) -> str:
    words = " ".join(text[:400].split())
    return printable(words if len(words) <= 80 else f"{words[:79]}…")


def shortened(text: str) -> str:
    excess = len(text) - _MAX_FIELD_LENGTH
    rest = f" [{excess:,} characters left out]" if excess > 0 else ""
    return printable(text[:_MAX_FIELD_LENGTH], LAYOUT) + rest
