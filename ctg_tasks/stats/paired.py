"""Differences between figures that share clusters, and the one test of whether a lead is real."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctg_tasks.stats.estimate import (
    ALPHA,
    ROUNDING_ERROR,
    Estimate,
    Floats,
    Scale,
    adjusted_error,
    t_quantile,
    undefined,
)

POWER = 0.8
# Below this share of two figures' variance, the variance of their difference is lost in rounding.
_ROUNDING = 1e-9


def _weighted_sum(parts: Sequence[Estimate], weights: Sequence[float], scale: Scale) -> Estimate:
    """Clusters of one name are one draw, so their errors are correlated."""
    value = sum(weight * part.value for weight, part in zip(weights, parts, strict=True))
    if any(math.isnan(part.stderr) for part in parts):
        return undefined(scale, value)
    clusters = parts[0].clusters
    if all(part.clusters == clusters for part in parts):
        influence = np.asarray(weights) @ np.array([part.influence for part in parts])
        df = min(part.df for part in parts)
    else:
        clusters = sorted({name for part in parts for name in part.clusters})
        index_of = {name: index for index, name in enumerate(clusters)}
        influence = np.zeros(len(clusters))
        for weight, part in zip(weights, parts, strict=True):
            influence[[index_of[name] for name in part.clusters]] += weight * part.influence
        df = min(len(clusters) - 1, _satterthwaite_df(parts, weights))
    # A prompt that goes the other way may be of any part, so the heaviest one counts.
    shares = list(zip(map(abs, weights), parts, strict=True))
    heaviest = max(share * part.weight for share, part in shares)
    size = round(min(part.size / share for share, part in shares))
    widening = max(part.widening for part in parts)
    return Estimate(value, clusters, influence, scale, size, df, heaviest, widening=widening)


def _satterthwaite_df(parts: Sequence[Estimate], weights: Sequence[float]) -> float:
    """The degrees of freedom of a sum. A noisy task with few clusters brings them down."""
    variances = np.square(weights) * [part.variance for part in parts]
    denominator = (variances**2 / [part.df for part in parts]).sum()
    return float(variances.sum() ** 2 / denominator) if denominator else math.inf


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of figures from several tasks."""
    if len(estimates) == 1:
        return estimates[0]
    scales = {part.scale for part in estimates}
    scale = scales.pop() if len(scales) == 1 else Scale.ANY
    return _weighted_sum(estimates, [1 / len(estimates)] * len(estimates), scale)


@dataclass(frozen=True)
class Difference:
    """One figure minus another, with its t-test."""

    estimate: Estimate

    @property
    def p_value(self) -> float:
        return self.p_value_against(0)

    def p_value_against(self, null: float) -> float:
        """The two-sided p-value of the hypothesis that the true difference is `null`."""
        from scipy.special import stdtr

        gap, (error, df) = abs(self.estimate.value - null), self.estimate.error_and_df
        if error == 0:  # it is no rate, and every cluster moved alike: the sign test
            return 1.0 if gap < ROUNDING_ERROR else 2.0 ** (1 - len(self.estimate.clusters))
        return float(2 * stdtr(df, -gap / error))

    def detectable(self, tests: int = 1) -> float:
        """The true difference that would be found four times in five, among that many tests."""
        error, df = self.estimate.error_and_df
        if error == 0:  # the runs agree everywhere, which says nothing of what could be found
            return math.nan
        return (t_quantile(1 - ALPHA / tests / 2, df) + t_quantile(POWER, df)) * error


def difference(before: Estimate, after: Estimate) -> Difference:
    """`after` minus `before`, paired by cluster."""
    scale = Scale.RATE_DIFFERENCE if before.scale is Scale.RATE else Scale.ANY
    return Difference(_weighted_sum([before, after], [-1, 1], scale))


class Pair(NamedTuple):
    """One figure of two models. `sign` is -1 where less is better."""

    before: Estimate
    after: Estimate
    sign: int = 1


def holm(p_values: ArrayLike) -> Floats:
    """Holm's correction for many tests. A NaN counts as no test, and stays NaN."""
    corrected = np.array(p_values, dtype=float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    raised = corrected[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(1, np.maximum.accumulate(raised))
    return corrected


def significant_leads(
    figures: Sequence[Estimate], pairs: ArrayLike, margin: float = 0.0, alpha: float = ALPHA
) -> NDArray[np.bool_]:
    """For each pair of indexes, whether the first figure exceeds the second by more than `margin`.

    Every verdict of "beyond noise" comes from here: places, the best step, `ctg compare`, its gate
    and `--until-decided`. The test is two-sided at `alpha`, with Holm's correction for the number
    of `pairs`. A caller that looks at growing data again and again passes `widened` figures.
    """
    first, second = np.reshape(pairs, (-1, 2)).T
    values = np.array([figure.value for figure in figures])
    p_values = p_values_of_pairs(figures, pairs, margin)
    falls_short = values[first] - values[second] <= margin
    p_values[falls_short & ~np.isnan(p_values)] = 1
    return holm(p_values) < alpha


def significant_gaps(figures: Sequence[Estimate], margin: float = 0.0) -> NDArray[np.bool_]:
    """A matrix that says at `[a, b]` whether either of those figures leads the other."""
    is_significant = np.zeros((len(figures), len(figures)), dtype=bool)
    if len(figures) > 1:
        highest_first = np.argsort([-figure.value for figure in figures])
        pairs = highest_first[np.transpose(np.triu_indices(len(figures), 1))]
        is_significant[pairs[:, 0], pairs[:, 1]] = significant_leads(figures, pairs, margin)
    return np.asarray(is_significant | is_significant.T, bool)


def p_values_of_pairs(
    figures: Sequence[Estimate], pairs: ArrayLike | None = None, null: float = 0.0
) -> Floats:
    """The p-values that `difference` gives, but at once: 1,000 rows have half a million pairs.

    By default the pairs of indexes are those of `itertools.combinations`.
    """
    from scipy.special import stdtr

    a, b = np.triu_indices(len(figures), 1) if pairs is None else np.reshape(pairs, (-1, 2)).T
    columns = [(f.value, f.variance, f.weight, f.widening, f.df) for f in figures]
    value, own_variance, weight, widening, df = np.array(columns).T
    clusters, size = np.array([(len(f.clusters), f.size) for f in figures]).T
    covariance, shared_clusters = _overlaps(figures)
    shared, unpaired_variance = shared_clusters[a, b], own_variance[a] + own_variance[b]
    variance, gap = unpaired_variance - 2 * covariance[a, b], abs(value[a] - value[b] - null)
    pair_clusters, pair_weight = clusters[a] + clusters[b] - shared, np.fmax(weight[a], weight[b])
    with np.errstate(divide="ignore", invalid="ignore"):
        uncertainty = own_variance**2 / df
        satterthwaite = unpaired_variance**2 / (uncertainty[a] + uncertainty[b])
        pair_df = np.where(
            shared == pair_clusters,
            np.minimum(df[a], df[b]),
            np.fmin(pair_clusters - 1, satterthwaite),
        )
        pair_size = np.minimum(size[a], size[b])
        error, pair_df = adjusted_error(variance, pair_df, pair_weight, pair_clusters, pair_size)
        p_values: Floats = 2 * stdtr(pair_df, -gap / error / np.maximum(widening[a], widening[b]))
    has_no_variance = (variance <= _ROUNDING * unpaired_variance) & (pair_weight == 0)
    p_values[has_no_variance] = 1  # which is right for equal figures, the usual case
    for pair in np.flatnonzero(has_no_variance & (gap > 0)):
        p_values[pair] = difference(figures[b[pair]], figures[a[pair]]).p_value_against(null)
    return p_values


def _overlaps(figures: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """Two matrices: the covariance of each two figures, and how many clusters they share."""
    # Most figures have the same clusters, so each distinct list of them is looked up once.
    names_of = [tuple(figure.clusters) for figure in figures]
    lists, uses = Counter(names_of), Counter[str]()
    for names, count in lists.items():
        uses.update(dict.fromkeys(names, count))
    # A cluster that only one figure has adds to no covariance. All such go to a spare last column.
    column_of = {name: column for column, name in enumerate(n for n in uses if uses[n] > 1)}
    columns = {names: np.array([column_of.get(n, -1) for n in names], int) for names in lists}
    influence, has_cluster = np.zeros((2, len(figures), len(column_of) + 1))
    for row, (figure, names) in enumerate(zip(figures, names_of, strict=True)):
        influence[row, columns[names]] = figure.influence
        has_cluster[row, columns[names]] = 1
    influence, has_cluster = influence[:, :-1], has_cluster[:, :-1]
    return influence @ influence.T, has_cluster @ has_cluster.T
