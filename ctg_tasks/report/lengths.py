"""Produced against requested sentence length."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.report.slices import Case, figures_of
from ctg_tasks.runs.task_run import Figure


@dataclass(frozen=True)
class Lengths:
    """`pairs` counts each (requested, produced), over the answers that have the sentence."""

    pairs: Counter[tuple[int, int]]
    requested: tuple[int, int]
    prompts: int
    figures: Mapping[str, Figure]


def lengths_of(cases: Sequence[Case]) -> Lengths | None:
    outcomes = Outcomes(case.outcome for case in cases)
    if not outcomes.rows:
        return None
    measured = [row.verdict.measured for row in outcomes.rows]
    requested = [each["requested"] for each in measured]
    return Lengths(
        Counter((m["requested"], m["length"]) for m in measured if m["length"] is not None),
        (min(requested), max(requested)),
        len(measured),
        figures_of(outcomes, ("csr", "pearson")),
    )
