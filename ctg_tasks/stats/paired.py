"""Differences between figures that were measured on the same clusters."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctg_tasks.stats.estimate import (
    ALPHA,
    NOISE,
    Estimate,
    Floats,
    Scale,
    t_quantile,
    undefined,
    unseen_share,
)

POWER = 0.8


def combine(estimates: Sequence[Estimate], weights: Sequence[float], scale: Scale) -> Estimate:
    """A weighted sum. Clusters of one name are one draw, so their errors go together."""
    value = sum(weight * part.value for weight, part in zip(weights, estimates, strict=True))
    if any(math.isnan(part.stderr) for part in estimates):
        return undefined(scale, value)
    clusters = estimates[0].clusters
    if all(part.clusters == clusters for part in estimates):
        influence = np.asarray(weights) @ np.array([part.influence for part in estimates])
        freedom = min(part.freedom for part in estimates)
    else:
        clusters = sorted({name for part in estimates for name in part.clusters})
        number_of = {name: number for number, name in enumerate(clusters)}
        influence = np.zeros(len(clusters))
        for weight, part in zip(weights, estimates, strict=True):
            influence[[number_of[name] for name in part.clusters]] += weight * part.influence
        freedom = min(len(clusters) - 1, _satterthwaite(estimates, weights))
    size, widening = max(p.size for p in estimates), max(p.widening for p in estimates)
    return Estimate(value, clusters, influence, scale, size, freedom, widening=widening)


def _satterthwaite(estimates: Sequence[Estimate], weights: Sequence[float]) -> float:
    """Degrees of freedom of a sum: a noisy task with few clusters brings them down."""
    variances = np.square(np.multiply(weights, [p.stderr / p.widening for p in estimates]))
    doubt = (variances**2 / [part.freedom for part in estimates]).sum()
    return float(variances.sum() ** 2 / doubt) if doubt else math.inf


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of figures from several tasks."""
    scales = {part.scale for part in estimates}
    scale = scales.pop() if len(scales) == 1 else Scale.ANY
    if len(estimates) == 1:
        return estimates[0]
    return combine(estimates, [1 / len(estimates)] * len(estimates), scale)


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    p_value: float

    def detectable(self, tests: int = 1) -> float:
        """The true difference that would be found four times in five, among that many tests."""
        error, count = self.estimate.stderr, len(self.estimate.clusters)
        if math.isnan(error):
            return math.nan
        if not error:
            # The runs agree everywhere, so the spread says nothing of what could be found.
            is_rate = self.estimate.scale is Scale.RATE_DIFFERENCE
            return unseen_share(count) if is_rate else math.nan
        critical = t_quantile(1 - ALPHA / tests / 2, self.estimate.freedom)
        return (critical + t_quantile(POWER, self.estimate.freedom)) * error


def difference(before: Estimate, after: Estimate) -> Difference:
    """`after` minus `before`. For equal clusters, this is the paired t-test on cluster means."""
    scale = Scale.RATE_DIFFERENCE if before.scale is Scale.RATE else Scale.ANY
    change = combine([before, after], [-1, 1], scale)
    return Difference(change, _p_value(change))


@dataclass(frozen=True)
class Pair:
    """One figure of two models. `sign` is -1 where less is better."""

    before: Estimate
    after: Estimate
    sign: int = 1

    def p_of_fall(self, tolerance: float = 0.0) -> float:
        """The p-value of a fall by more than `tolerance`."""
        change = difference(self.before, self.after).estimate
        return _one_sided_p(replace(change, value=self.sign * change.value + tolerance))

    def p_of_rise(self) -> float:
        return replace(self, sign=-self.sign).p_of_fall()


def _one_sided_p(change: Estimate) -> float:
    """The p-value of a difference below 0."""
    half = _p_value(change) / 2
    return half if change.value < 0 else 1 - half


def _p_value(estimate: Estimate) -> float:
    """Two-sided."""
    from scipy.special import stdtr

    change, error = estimate.value, estimate.stderr
    if math.isnan(error):
        return math.nan
    if not error:
        # Every cluster moved alike, and t would be infinite even for two.
        if abs(change) < NOISE:
            return 1.0
        if estimate.scale is not Scale.RATE_DIFFERENCE:
            return 2.0 ** (1 - len(estimate.clusters))  # the sign test
        error = 1 / estimate.size  # as if one prompt had gone the other way
    return float(2 * stdtr(estimate.freedom, -abs(change / error)))


def holm(p_values: ArrayLike) -> list[float]:
    """Holm's correction for many tests. NaN is no test, and stays NaN."""
    corrected = np.array(p_values, dtype=float)
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    raised = corrected[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(1, np.maximum.accumulate(raised))
    return list(corrected.tolist())


# Below this share of two figures' variance, that of their difference is lost in rounding.
_ROUNDING = 1e-9
# From here on p is below 1e-12, which no correction for many tests brings near 0.05.
_CERTAIN_T, _CERTAIN_FREEDOM = 9.0, 60


def clear_gaps(estimates: Sequence[Estimate]) -> NDArray[np.bool_]:
    """At `[a, b]`, whether those two figures differ beyond noise, with Holm's correction for all
    pairs. Places, leads and the best step all rest on this one test."""
    is_clear = np.zeros((len(estimates), len(estimates)), dtype=bool)
    if len(estimates) > 1:
        corrected = np.asarray(holm(p_values_of_pairs(estimates)))
        is_clear[np.triu_indices(len(estimates), 1)] = corrected < ALPHA
    return is_clear | is_clear.T


def p_values_of_pairs(estimates: Sequence[Estimate]) -> Floats:
    """As `difference` gives them, in the order of `itertools.combinations`."""
    from scipy.special import stdtr

    kinds: dict[tuple[str, ...], int] = {}
    kind = np.array(
        [kinds.setdefault(tuple(estimate.clusters), len(kinds)) for estimate in estimates]
    )
    counts = np.bincount(kind)
    uses = Counter(name for names, at in kinds.items() for name in names * min(2, counts[at]))
    # A cluster that one figure alone has adds to no covariance.
    place = {name: at for at, name in enumerate(name for name in uses if uses[name] > 1)}
    places = [np.array([place.get(name, -1) for name in names], dtype=int) for names in kinds]
    influence, has = (np.zeros((len(estimates), len(place) + 1)) for _ in range(2))
    for row, estimate in enumerate(estimates):
        influence[row, places[kind[row]]], has[row, places[kind[row]]] = estimate.influence, 1
    covariance, shared = (matrix[:, :-1] @ matrix[:, :-1].T for matrix in (influence, has))

    value, error, widening, freedom, size = np.array(
        [
            (e.value, e.stderr / e.widening, e.widening, e.freedom, len(e.clusters))
            for e in estimates
        ]
    ).T
    a, b = np.triu_indices(len(estimates), 1)
    both = error[a] ** 2 + error[b] ** 2
    variance = both - 2 * covariance[a, b]
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = both**2 / (error[a] ** 4 / freedom[a] + error[b] ** 4 / freedom[b])
        pooled = np.minimum(size[a] + size[b] - shared[a, b] - 1, pooled)
        freedom = np.where(kind[a] == kind[b], np.minimum(freedom[a], freedom[b]), pooled)
        t = abs(value[a] - value[b]) / np.sqrt(variance) / np.maximum(widening[a], widening[b])
    p_values = np.zeros(len(a))
    is_open = ~((t > _CERTAIN_T) & (freedom > _CERTAIN_FREEDOM))
    p_values[is_open] = 2 * stdtr(freedom[is_open], -t[is_open])
    is_flat = variance <= _ROUNDING * both
    p_values[is_flat] = 1
    for at in np.flatnonzero(is_flat & (value[a] != value[b])):
        p_values[at] = difference(estimates[a[at]], estimates[b[at]]).p_value
    return p_values
