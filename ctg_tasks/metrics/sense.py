"""The figures that a judge of sense gives, and the sample of answers that it reads for them.

They are what the judge would find if it read every answer. Its own errors are not corrected.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from types import MappingProxyType
from typing import Any

import numpy as np

from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.stats.estimate import Estimate, Scale, from_sums, undefined

SENSE_RATE, SENSIBLE_SCORE = "sense_rate", "sensible_score"
# Fewer say little of a task in which a model seldom scores, and none leave it without a figure.
_FEWEST_JUDGED = 10

IsSensible = Mapping[tuple[str, int], bool]
"""The judge's readable verdicts, by `Outcome.key`."""
_NO_VERDICTS: IsSensible = MappingProxyType({})


def sample_to_judge(outcomes: Iterable[Outcome], size: int) -> list[Outcome]:
    """The answers that earned a score, among the first `size` of an order that all models share.

    The order follows from the prompts' ids alone, so a larger sample begins with a smaller one.
    Every prompt comes once before any prompt's second answer does.
    """
    counted = [row for row in outcomes if row.sound_score is not None]
    counted.sort(key=lambda row: (row.sample, sha256(row.id.encode(errors="replace")).digest()))
    count = sum(bool(row.sound_score) for row in counted[:size])
    return [row for row in counted if row.sound_score][: max(count, _FEWEST_JUDGED)]


def sense_rate(outcomes: Outcomes, is_sensible: IsSensible = _NO_VERDICTS) -> Estimate:
    judged = [row for row in outcomes.rows if row.key in is_sensible]
    clusters = outcomes.indexes_of(row.cluster for row in judged)
    return outcomes.mean(clusters, [is_sensible[row.key] for row in judged], Scale.RATE)


def sensible_score(outcomes: Outcomes, is_sensible: IsSensible = _NO_VERDICTS) -> Estimate:
    """`sound_score` of all the answers, times the share of the judged credit that is sensible.

    A cluster that the jackknife leaves out goes from both factors, so the error allows for the
    prompts and for the judge's sample.
    """
    rows = [row for row in outcomes.rows if row.sound_score is not None]
    credit = np.array([row.sound_score for row in rows], float)
    judged = credit * [row.key in is_sensible for row in rows]
    kept = credit * [is_sensible.get(row.key, False) for row in rows]
    if credit.any() and not judged.any():
        return undefined(Scale.RATE)
    whole_share = kept.sum() / judged.sum() if judged.any() else 1.0

    def score(count: Any, credit: Any, judged: Any, kept: Any) -> Any:
        return credit / count * np.where(judged > 0, kept / judged, whole_share)

    clusters = outcomes.indexes_of(row.cluster for row in rows)
    estimate = from_sums(outcomes.clusters, clusters, [credit, judged, kept], score, Scale.RATE)
    prompts = max(len(estimate.clusters), len(rows) // outcomes.samples_per_prompt)
    estimate = replace(estimate, size=prompts)
    if (judged == credit).all():
        return estimate
    # A sample may hold no senseless answer by luck. So the interval's pseudo-observations weigh as
    # much as a judged answer does, which stands for several that were not read.
    weight = max(estimate.weight, credit.mean() * (sense_rate(outcomes, is_sensible).weight or 1))
    return replace(estimate, pooled_weight=float(weight), size=round(1 / weight))


SENSE_METRICS = {SENSIBLE_SCORE: sensible_score, SENSE_RATE: sense_rate}
