"""A seeded sample of each run's failures, within the page's size."""

import heapq
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from ctg_tasks.constraints.base import CAUSES
from ctg_tasks.core.verdict import FAULTS, UNUSABLE
from ctg_tasks.io.display import printable
from ctg_tasks.io.files import MEGABYTE
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.output.html.charts import page_json
from ctg_tasks.output.html.marking import LAYOUT, marked_response, reading_of
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.tasks.shipped.relations import TRUSTED_CEILING, ceilings

MOST_PER_RUN = 100
# More than fit in the page, and few enough to hold in memory.
MOST_IN_ALL = 8000
BYTES_IN_ALL = 4 * MEGABYTE
LONGEST_FIELD = 1500
MOST_REMOVALS = 8


@dataclass(frozen=True)
class Failures:
    """`causes` counts the failures among the `judged` prompts. Any prefix of `drawn` is a fair
    sample of them, but that each common cause has one near its start."""

    run: TaskRun
    causes: Counter[str]
    judged: int
    drawn: list[Sample]


def parser_of(run: TaskRun) -> str:
    return split_signature(run.record.signature).get("parser", "").rpartition("-")[0]


def sample_failures(run: TaskRun, samples: Sequence[Sample], quota: int) -> Failures:
    judged = [sample for sample in samples if not sample.outcome.is_control]
    by_cause: dict[str, list[Sample]] = {}
    for sample in judged:
        if run.failed(sample.outcome):
            by_cause.setdefault(cause_of(sample.outcome), []).append(sample)
    causes = Counter({cause: len(failed) for cause, failed in by_cause.items()})
    draws = {
        cause: heapq.nsmallest(quota, failed, key=lot_of) for cause, failed in by_cause.items()
    }
    firsts = [draws[cause].pop(0) for cause, _ in causes.most_common(3)]
    others = sorted((sample for drawn in draws.values() for sample in drawn), key=lot_of)
    return Failures(run, causes, len(judged), [*firsts, *others][:quota])


def lot_of(sample: Sample) -> int:
    """It does not depend on the model, so models tend to show the same prompts."""
    return crc32(sample.outcome.id.encode(errors="replace")) * 2654435761 % 2**32


def _rules(rule: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield rule
    parts = rule.get("parts")
    for part in parts if isinstance(parts, list) else ():
        yield from _rules(part) if isinstance(part, dict) else ()


def _shown(sample: Sample, run: TaskRun) -> str:
    outcome = sample.outcome
    rules = list(_rules(json.loads(outcome.constraint)))
    noted = {"cut_off" if outcome.cut_off else None, outcome.degenerate}
    noted |= {outcome.verdict.fault} - UNUSABLE.keys()
    sentences, removed = reading_of(sample, run.record.settings.get("ctg_cleanup", True))
    named = {rule["sentence"] for rule in rules if isinstance(rule.get("sentence"), int)}
    relations = (rule["relation"] for rule in rules if rule.get("kind") == "relation")
    ceiling = min((ceilings(parser_of(run)).get(label, 1) for label in relations), default=1)
    return page_json(
        {
            "id": shortened(outcome.id),
            "prompt": shortened(sample.prompt),
            "reason": shortened(outcome.verdict.explanation),
            "cause": printable(cause_of(outcome)),
            "flags": sorted(map(shortened, {*outcome.verdict.flags, *filter(None, noted)})),
            "numbered": sentences is not None,
            "response": marked_response(sample.response, sentences, outcome.verdict.spans, named),
            "removed": [
                (_excerpt(removal.text), removal.reason) for removal in removed[:MOST_REMOVALS]
            ],
            **({"ceiling": ceiling} if ceiling < TRUSTED_CEILING else {}),
        }
    )


def _excerpt(text: str) -> str:
    words = " ".join(text[:400].split())
    return printable(words if len(words) <= 80 else f"{words[:79]}…")


def shortened(text: str) -> str:
    excess = len(text) - LONGEST_FIELD
    rest = f" [{excess:,} characters left out]" if excess > 0 else ""
    return printable(text[:LONGEST_FIELD], LAYOUT) + rest


def as_json(runs: Sequence[tuple[Mapping[str, str], Failures | None]]) -> str:
    """The browser's data, from what it shows of each run, and the run's failures."""
    shown: list[list[str]] = [[] for _ in runs]
    size = 0
    # Every run shows the same number, so that none with long answers crowds the others out.
    for depth in range(MOST_PER_RUN):
        turn = [
            [_shown(sample, failures.run) for sample in failures.drawn[depth : depth + 1]]
            if failures
            else []
            for _, failures in runs
        ]
        size += sum(len(card.encode()) for cards in turn for card in cards)
        if depth and size > BYTES_IN_ALL:
            break
        for own, cards in zip(shown, turn, strict=True):
            own += cards
    records = []
    for (about, failures), cards in zip(runs, shown, strict=True):
        run: dict[str, Any] = {name: printable(text) for name, text in about.items()}
        if failures:
            causes = {printable(cause): n for cause, n in failures.causes.most_common(200)}
            run |= {"total": failures.causes.total(), "judged": failures.judged, "causes": causes}
        records.append(f'{{"run":{page_json(run)},"failures":[{",".join(cards)}]}}')
    return f"[{','.join(records)}]"


def cause_of(outcome: Outcome) -> str:
    """Why an answer failed, in words that many failures share."""
    verdict = outcome.verdict
    if verdict.passed and verdict.fault:
        return FAULTS[verdict.fault]
    while verdict.parts and not verdict.cause:
        verdict = min(verdict.parts, key=lambda part: part.passed)
    if verdict.cause:
        return CAUSES.get(verdict.cause, verdict.cause)
    # A team's own kind may give no cause. Its reasons are grouped by what they share.
    return re.sub(r"\d+", "N", re.sub(r'"[^"]*"', '"…"', verdict.reason[:2000]))[:120]
