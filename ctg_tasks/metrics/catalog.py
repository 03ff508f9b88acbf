"""Every metric by name: what it is computed from, and which way is better."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ctg_tasks.metrics import diversity, neural
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.soundness.frames import Answered, framed
from ctg_tasks.stats.estimate import NOISE, Estimate, Scale, from_sums, mean_of

# Both measured parsers reject more than two in five correct sentences with these.
UNTRUSTED_RELATIONS = ("appos", "list", "parataxis")
NEURAL = ("pbleurt", "perplexity")


@dataclass(frozen=True)
class Metric:
    """`needs` names a measurement that each verdict must have for the metric to make sense."""

    compute: Callable[[Outcomes], Estimate]
    higher_is_better: bool | None = True
    needs: str | None = None


def _mean(
    value: Callable[[Outcome], float | None],
    needs: str | None = None,
    higher_is_better: bool | None = True,
    scale: Scale = Scale.RATE,
) -> Metric:
    """The mean over prompts. Those for which `value` gives None do not count."""

    def compute(outcomes: Outcomes) -> Estimate:
        values = np.array([value(row) for row in outcomes.rows], dtype=float)
        counts = ~np.isnan(values)
        return mean_of(outcomes.clusters, outcomes.cluster_numbers[counts], values[counts], scale)

    return Metric(compute, higher_is_better, needs)


def _measured(name: str, **options: Any) -> Metric:
    return _mean(lambda row: row.verdict.measured[name], name, **options)


def _within(tolerance: int) -> Metric:
    def near(row: Outcome) -> bool:
        distance = row.verdict.measured["distance"]
        return distance is not None and distance <= tolerance

    return _mean(near, "distance")


def _passed_where(tag: str, wanted: int) -> Metric:
    return _mean(lambda row: row.verdict.passed if row.tags.get(tag) == wanted else None)


def _named_arm(name: str) -> Metric:
    def value(row: Outcome) -> float | None:
        return None if row.tags.get("arm") == "control" else row.verdict.measured[name]

    return _mean(value, name)


def _trusted_lc(row: Outcome) -> float | None:
    is_trusted = json.loads(row.constraint).get("relation") not in UNTRUSTED_RELATIONS
    return row.verdict.measured["lc"] if is_trusted and row.tags.get("arm") != "control" else None


def _under_all_templates(outcomes: Outcomes) -> Estimate:
    """Over the orders that were asked in every template, if there are several."""
    passes: dict[tuple[str, str], list[bool]] = {}
    for row in outcomes.rows:
        passes.setdefault((row.cluster, row.constraint), []).append(row.verdict.passed)
    count = len({row.tags.get("template") for row in outcomes.rows})
    whole = {key: all(each) for key, each in passes.items() if len(each) == count > 1}
    numbers = [outcomes.number_of[cluster] for cluster, _ in whole]
    return mean_of(outcomes.clusters, numbers, list(whole.values()), Scale.RATE)


def _delta(name: str) -> Metric:
    """The arm that names the relation minus the one that does not, over complete pairs."""

    def compute(outcomes: Outcomes) -> Estimate:
        arms = {(row.cluster, row.tags.get("arm")): row.verdict.measured for row in outcomes.rows}
        changes = {
            number: arms[cluster, "named"][name] - arms[cluster, "control"][name]
            for number, cluster in enumerate(outcomes.clusters)
            if (cluster, "named") in arms and (cluster, "control") in arms
        }
        values = list(changes.values())
        return mean_of(outcomes.clusters, list(changes), values, Scale.RATE_DIFFERENCE)

    return Metric(compute, needs=name)


def _pearson(outcomes: Outcomes) -> Estimate:
    """Produced against requested length, over the answers that have the sentence."""
    rows = [row for row in outcomes.rows if row.verdict.measured["length"] is not None]
    x, y = (
        np.array([row.verdict.measured[name] for row in rows], dtype=float)
        for name in ("requested", "length")
    )

    def correlation(n: Any, x: Any, y: Any, xx: Any, yy: Any, xy: Any) -> Any:
        spread = (n * xx - x * x) * (n * yy - y * y)
        return np.where(spread > NOISE, (n * xy - x * y) / np.sqrt(spread), np.nan).clip(-1, 1)

    numbers = [outcomes.number_of[row.cluster] for row in rows]
    columns = [x, y, x * x, y * y, x * y]
    return from_sums(outcomes.clusters, numbers, columns, correlation, Scale.CORRELATION)


def _degenerate(outcomes: Outcomes) -> Estimate:
    in_a_frame = framed(
        [Answered(row.id, row.constraint, row.answer * row.verdict.usable) for row in outcomes.rows]
    )
    return _mean(lambda row: bool(row.degenerate) or row.id in in_a_frame).compute(outcomes)


_PASSED = _mean(lambda row: row.verdict.passed)

METRICS: dict[str, Metric] = {
    "csr": _PASSED,
    "partial_credit": _mean(lambda row: row.verdict.score),
    "invalid_rate": _mean(lambda row: not row.verdict.usable, higher_is_better=False),
    "cut_off_rate": _mean(lambda row: row.cut_off, higher_is_better=False),
    "degenerate_rate": Metric(_degenerate, higher_is_better=False),
    "rejection_rate": _mean(lambda row: "refusal" in row.verdict.flags, higher_is_better=False),
    "coverage": _measured("coverage"),
    "all_covered": _mean(lambda row: row.verdict.passed, "coverage"),
    **{f"csr_pm{tolerance}": _within(tolerance) for tolerance in (1, 2, 3)},
    "csr_only": _measured("only"),
    "csr_any": _measured("any_order"),
    "avg_sentences": _measured("sentences", higher_is_better=None, scale=Scale.POSITIVE),
    "pearson": Metric(_pearson, needs="requested"),
    "sentence_missing_rate": _mean(
        lambda row: row.verdict.measured["length"] is None, "length", higher_is_better=False
    ),
    **{name: _named_arm(name) for name in ("wc", "uc", "lc")},
    "lc_trusted": _mean(_trusted_lc, "lc"),
    **{f"delta_{name}": _delta(name) for name in ("wc", "uc", "lc")},
    "coverage_without_order": _measured("covered"),
    "coverage_with_order": _mean(lambda row: row.verdict.passed, "covered"),
    "ordered_rate": _mean(
        lambda row: row.verdict.passed if row.verdict.measured["covered"] else None, "covered"
    ),
    "first_mention_order": _measured("first_mention"),
    "all_templates_rate": Metric(_under_all_templates, needs="covered"),
    "pbleu": Metric(diversity.pbleu, higher_is_better=False),
    "distinct_2": Metric(diversity.distinct_2),
    "diverse_rate": Metric(diversity.diverse_rate),
    "pbleurt": Metric(neural.pbleurt, higher_is_better=False),
    "perplexity": Metric(neural.perplexity, higher_is_better=False),
    "parts_passed": _measured("parts_passed"),
    **{f"csr_{count}": _passed_where("constraints", count) for count in (2, 3, 4)},
    **{f"coverage_with_order_{count}": _passed_where("concepts", count) for count in (5, 6, 7, 8)},
}
