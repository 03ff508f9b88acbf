"""A figure with its error, by the leave-one-cluster-out jackknife.

A few prompts may all pass, or all fail, by luck, and then the jackknife finds no error. So the
intervals and tests of rates add pseudo-observations. Values and standard errors have none.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
Z_95 = NormalDist().inv_cdf(1 - ALPHA / 2)
# Below this, a spread between clusters is rounding and not variation.
ROUNDING_ERROR = 1e-12
# If nothing varies, 3 give a margin of 3.4 prompts. Bonett and Price's 2 give only 2.8, and where
# 2.8 are expected, none occur 6% of the time. benchmarks/intervals.py measures the coverage.
_PSEUDO_OBSERVATIONS = 3
# One is taken away for every so many real observations that vary. If all stayed, the gate's power
# in benchmarks/gate.py would fall from 86% to under 85%.
_REAL_FOR_ONE_PSEUDO = 20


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


def adjusted_error(
    variance: Any, df: Any, weight: Any, clusters: Any, size: Any
) -> tuple[Any, Any]:
    """The error of a sum or difference of rates with pseudo-observations, and its df.

    As in the adjusted Wald interval of Bonett and Price (2012), they add variance as prompts would
    that went the other way. The centre stays, since tasks near 0 and near 1 would pull it in
    opposite directions. Each argument is a number or an array, named as in `Estimate`.
    """
    varying = variance * (size + 2) ** 2  # about the number of prompts that went the rarer way
    count = np.maximum(0, _PSEUDO_OBSERVATIONS - varying / _REAL_FOR_ONE_PSEUDO)
    added = count * (weight / (1 + 2 * weight)) ** 2  # a weight of 1 / n becomes 1 / (n + 2)
    total = variance + added
    with np.errstate(divide="ignore", invalid="ignore"):
        satterthwaite = total**2 / (variance**2 / df + added**2 / (clusters - 1))
        return np.sqrt(total), np.fmin(satterthwaite, clusters - 1)


@dataclass(frozen=True)
class Estimate:
    """A figure with each cluster's part in its error. NaN means undefined.

    Attributes:
        influence: For each of the `clusters`, a number. Their squares add up to the variance. They
            add and subtract as figures do, which gives differences and means their errors.
        size: The number of observations. For a sum, it is one over the most that any one counts.
        pooled_df: The degrees of freedom, if the figure is a sum of others.
        pooled_weight: The `weight`, if the figure is a sum of others.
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
    pooled_weight: float | None = None
    bounds: tuple[float, float] | None = None
    widening: float = 1.0

    @property
    def df(self) -> float:
        """The degrees of freedom."""
        return self.pooled_df or len(self.clusters) - 1

    @cached_property
    def stderr(self) -> float:
        if len(self.clusters) < 2 or math.isnan(self.value):
            return math.nan
        error = math.sqrt(float(self.influence @ self.influence))
        return 0.0 if error < ROUNDING_ERROR else error * self.widening

    @property
    def variance(self) -> float:
        """The square of the standard error, before any widening."""
        return (self.stderr / self.widening) ** 2

    @property
    def weight(self) -> float:
        """How much one independent observation counts in a rate. It is 0 for other figures.

        That is one over the effective sample size (Korn and Graubard, 1998), which lies between
        the numbers of clusters and of observations.
        """
        if self.pooled_weight is not None:
            return self.pooled_weight
        if self.scale not in (Scale.RATE, Scale.RATE_DIFFERENCE) or math.isnan(self.stderr):
            return 0.0
        lowest, highest = self.scale.value[:2]
        largest_variance = (self.value - lowest) * (highest - self.value)  # of one observation
        # Few passes, or few failures, hardly show how alike a cluster's prompts are. So one more
        # is counted, as if they were all alike. With none, the size is the number of clusters.
        clusters = len(self.clusters)
        one_more = 1 / max(clusters, self.size)
        size = (largest_variance + one_more) / (self.variance + one_more / clusters)
        return 1 / max(clusters, min(size, self.size))

    @property
    def error_and_df(self) -> tuple[float, float]:
        """What both the interval and the t-test of a sum or a difference use."""
        error, df = adjusted_error(
            self.variance, self.df, self.weight, len(self.clusters), self.size
        )
        return float(error) * self.widening, float(df)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval, from Student's t."""
        if self.bounds or math.isnan(self.stderr):
            return self.bounds or (math.nan, math.nan)
        value = centre = self.value
        if self.scale is Scale.RATE and self.pooled_weight is None:
            (centre, error), df = self._agresti_coull(), self.df
        else:
            error, df = self.error_and_df
        margin = t_quantile(1 - ALPHA / 2, df) * error
        if (
            self.scale is Scale.CORRELATION and abs(value) < 1 - ROUNDING_ERROR
        ):  # Fisher's transformation
            centre, margin = math.atanh(value), margin / (1 - value**2)
            return math.tanh(centre - margin), math.tanh(centre + margin)
        lowest, highest = self.scale.value[:2]
        return max(lowest, min(value, centre - margin)), min(highest, max(value, centre + margin))

    def widened(self, factor: float) -> "Estimate":
        return replace(self, widening=self.widening * factor)

    def _agresti_coull(self) -> tuple[float, float]:
        """One task's rate and its error, after two passes and two failures are added."""
        size = 1 / self.weight
        centre = (size * self.value + 2) / (size + 4)
        observed = size**2 * self.variance + size * (self.value - centre) ** 2
        added = 2 * (1 - centre) ** 2 + 2 * centre**2  # both are sums of squares about the centre
        return centre, math.sqrt(observed + added) / (size + 4) * self.widening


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
