"""A figure with its error, by the leave-one-cluster-out jackknife."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
Z_95 = NormalDist().inv_cdf(1 - ALPHA / 2)
# Below this, a spread between clusters is rounding and not variation.
NOISE = 1e-12


class Scale(Enum):
    """The range of a metric, which shapes its interval."""

    RATE = (0.0, 1.0)
    RATE_DIFFERENCE = (-1.0, 1.0)
    CORRELATION = (-1.0, 1.0, "fisher")  # the third value keeps it apart from RATE_DIFFERENCE
    POSITIVE = (0.0, math.inf)
    ANY = (-math.inf, math.inf)


def t_quantile(probability: float, df: float) -> float:
    from scipy.special import stdtrit  # late: `import ctg_tasks.cli` should be quick

    return float(stdtrit(df, probability))


def unseen_share(clusters: int) -> float:
    """The upper 95% bound on the rate of something that none of so many clusters showed."""
    return float(1 - (ALPHA / 2) ** (1 / clusters))


@dataclass(frozen=True)
class Estimate:
    """A figure with each cluster's part in its error. NaN means undefined.

    Attributes:
        influence: For each of the `clusters`, a number. Their squares add up to the variance. They
            add and subtract as figures do, which gives differences and means their errors.
        size: The number of observations.
        pooled_df: The degrees of freedom, if the figure is a sum of others.
        bounds: An interval that does not follow from the standard error.
        widening: A factor on the standard error. It is not folded into `influence`, so that equal
            answers still cancel in a difference.
    """

    value: float
    clusters: Sequence[str]
    influence: Floats
    scale: Scale
    size: int
    pooled_df: float | None = None
    bounds: tuple[float, float] | None = None
    widening: float = 1.0

    @property
    def df(self) -> float:
        """The degrees of freedom."""
        return self.pooled_df or len(self.clusters) - 1

    @property
    def stderr(self) -> float:
        if len(self.clusters) < 2 or math.isnan(self.value):
            return math.nan
        error = math.sqrt(float(self.influence @ self.influence))
        return 0.0 if error < NOISE else error * self.widening

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval, from Student's t."""
        value, error = self.value, self.stderr
        if self.bounds or math.isnan(error):
            return self.bounds or (math.nan, math.nan)
        critical = t_quantile(1 - ALPHA / 2, self.df)
        if self.scale is Scale.RATE:
            return self._wilson(critical)
        if self.scale is Scale.CORRELATION and abs(value) < 1 - NOISE:  # Fisher's transformation
            centre, margin = math.atanh(value), critical * error / (1 - value**2)
            return math.tanh(centre - margin), math.tanh(centre + margin)
        margin = critical * error
        if self.scale is Scale.RATE_DIFFERENCE and not error:
            margin = unseen_share(len(self.clusters))
        return max(self.scale.value[0], value - margin), min(self.scale.value[1], value + margin)

    def widened(self, factor: float) -> "Estimate":
        return replace(self, widening=self.widening * factor)

    def _wilson(self, critical: float) -> tuple[float, float]:
        """Wilson's interval, for the effective sample size that gives the same standard error."""
        rate, error = self.value, self.stderr
        variance = max(0.0, rate * (1 - rate))
        if variance < NOISE:
            size = float(len(self.clusters))  # nothing shows how alike a cluster's prompts are
        else:
            size = variance / error**2 if error else self.size
        shift = critical**2 / size
        centre = (rate + shift / 2) / (1 + shift)
        margin = math.sqrt(shift * variance + shift**2 / 4) / (1 + shift)
        return max(0.0, min(rate, centre - margin)), min(1.0, max(rate, centre + margin))


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval and standard error. NaN means undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    stderr: float = math.nan

    @classmethod
    def of(cls, estimate: Estimate) -> "Figure":
        return cls(estimate.value, *estimate.interval, estimate.stderr)


def undefined(scale: Scale, value: float = math.nan) -> Estimate:
    """A figure with no error, and by default no value."""
    return Estimate(value, (), np.zeros(0), scale, 0)


def jackknife(
    value: float, left_out: Floats, clusters: Sequence[str], scale: Scale, size: int
) -> Estimate:
    """An estimate from `left_out`: the figure as it would be without each cluster in turn."""
    count = len(clusters)
    influence = math.sqrt((count - 1) / count) * (left_out.mean() - left_out)
    return Estimate(float(value), clusters, influence, scale, size)


def from_sums(
    clusters: Sequence[str],
    cluster_indexes: ArrayLike,
    columns: Sequence[ArrayLike],
    reduce: Callable[..., Any],
    scale: Scale,
) -> Estimate:
    """A figure that is `reduce(count, *sums of columns)` over observations.

    Each observation has its index in `clusters`. Clusters with no observation are left out.
    """
    present, index = np.unique(np.asarray(cluster_indexes, dtype=np.intp), return_inverse=True)
    if not len(present):
        return undefined(scale)
    weights = [np.ones(len(index)), *(np.asarray(column, dtype=float) for column in columns)]
    sums = np.array([np.bincount(index, column) for column in weights])
    totals = sums.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, left_out = reduce(*totals), reduce(*(totals[:, None] - sums))
        return jackknife(value, left_out, [clusters[n] for n in present], scale, len(index))


def mean_of(
    clusters: Sequence[str], cluster_indexes: ArrayLike, values: ArrayLike, scale: Scale
) -> Estimate:
    return from_sums(clusters, cluster_indexes, [values], lambda n, total: total / n, scale)
