"""A figure with its error, by the leave-one-cluster-out jackknife."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
# Below this, a spread between clusters is rounding and not variation.
NOISE = 1e-12


class Scale(Enum):
    """The range of a metric, which shapes its interval."""

    RATE = (0.0, 1.0)
    RATE_DIFFERENCE = (-1.0, 1.0)
    CORRELATION = (-1.0, 1.0, "fisher")
    POSITIVE = (0.0, math.inf)
    ANY = (-math.inf, math.inf)


def t_quantile(probability: float, freedom: float) -> float:
    from scipy.special import stdtrit  # late: `import ctg_tasks.cli` should be quick

    return float(stdtrit(freedom, probability))


def unseen_share(clusters: int) -> float:
    """The largest share of all clusters that this many draws could plausibly have missed."""
    return float(1 - (ALPHA / 2) ** (1 / clusters))


@dataclass(frozen=True)
class Estimate:
    """`influence` is each cluster's part in the error: its squares add up to the variance.

    Influences add and subtract as the figures do, which gives paired differences and means
    over tasks their errors. `size` is the number of observations. NaN means undefined.
    `bounds` is an interval that does not follow from the error. `widening` multiplies the error,
    and stands apart so that equal answers still cancel in a difference.
    """

    value: float
    clusters: Sequence[str]
    influence: Floats
    scale: Scale
    size: int
    pooled_freedom: float | None = None
    bounds: tuple[float, float] | None = None
    widening: float = 1.0

    @property
    def freedom(self) -> float:
        return self.pooled_freedom or len(self.clusters) - 1

    @property
    def stderr(self) -> float:
        if len(self.clusters) < 2 or math.isnan(self.value):
            return math.nan
        error = math.sqrt(float(self.influence @ self.influence))
        return 0.0 if error < NOISE else error * self.widening

    @property
    def interval(self) -> tuple[float, float]:
        """95%, from Student's t."""
        value, error = self.value, self.stderr
        if self.bounds or math.isnan(error):
            return self.bounds or (math.nan, math.nan)
        critical = t_quantile(1 - ALPHA / 2, self.freedom)
        if self.scale is Scale.RATE:
            return self._wilson(critical)
        if self.scale is Scale.CORRELATION and abs(value) < 1 - NOISE:
            centre, reach = math.atanh(value), critical * error / (1 - value**2)
            return math.tanh(centre - reach), math.tanh(centre + reach)
        reach = critical * error
        if self.scale is Scale.RATE_DIFFERENCE and not error:
            reach = unseen_share(len(self.clusters))
        return max(self.scale.value[0], value - reach), min(self.scale.value[1], value + reach)

    def widened(self, factor: float) -> "Estimate":
        return replace(self, widening=self.widening * factor)

    def _wilson(self, critical: float) -> tuple[float, float]:
        """Wilson's interval, for the number of independent prompts with the same error."""
        rate, error = self.value, self.stderr
        spread = max(0.0, rate * (1 - rate))
        if spread < NOISE:
            size = float(len(self.clusters))  # nothing shows how alike a cluster's prompts are
        else:
            size = spread / error**2 if error else self.size
        pull = critical**2 / size
        centre = (rate + pull / 2) / (1 + pull)
        reach = math.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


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
    """`left_out` holds the figure as it would be without each cluster in turn."""
    count = len(clusters)
    influence = math.sqrt((count - 1) / count) * (left_out.mean() - left_out)
    return Estimate(float(value), clusters, influence, scale, size)


def from_sums(
    clusters: Sequence[str],
    numbers: ArrayLike,
    columns: Sequence[ArrayLike],
    reduce: Callable[..., Any],
    scale: Scale,
) -> Estimate:
    """A figure that is `reduce(count, *sums of columns)` over observations.

    `numbers` gives each observation's index in `clusters`. Clusters with none are left out.
    """
    present, index = np.unique(np.asarray(numbers, dtype=np.intp), return_inverse=True)
    if not len(present):
        return undefined(scale)
    weights = [np.ones(len(index)), *(np.asarray(column, dtype=float) for column in columns)]
    sums = np.array([np.bincount(index, column) for column in weights])
    totals = sums.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, left_out = reduce(*totals), reduce(*(totals[:, None] - sums))
        return jackknife(value, left_out, [clusters[n] for n in present], scale, len(index))


def mean_of(
    clusters: Sequence[str], numbers: ArrayLike, values: ArrayLike, scale: Scale
) -> Estimate:
    return from_sums(clusters, numbers, [values], lambda count, total: total / count, scale)
