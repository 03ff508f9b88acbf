"""Where a success rate that falls with a count crosses one half.

The logistic curve has a term in the count and one in its logarithm. With either alone, a curve of
the other shape gets a narrow interval around the wrong place.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ctg_tasks.stats.estimate import ALPHA, Estimate, Floats, Scale

# Added to each count's passes and failures, so that all or none passing still has a finite fit.
_PRIOR = 0.05
_POINTS, _STEPS = 4000, 50


def _terms(counts: Floats) -> Floats:
    return np.stack([np.ones_like(counts), counts, np.log(counts)], axis=-1)


def half_point(
    clusters: Sequence[str], numbers: ArrayLike, counts: ArrayLike, passed: ArrayLike
) -> Estimate:
    """It needs three different counts. `numbers` gives each observation's index in `clusters`.

    Nothing is extrapolated: 0 means below the lowest count, and the highest means beyond it. Such
    a value has no error. The interval has the counts at which the fit may well be one half.
    """
    levels, level = np.unique(np.asarray(counts, dtype=float), return_inverse=True)
    terms, tries = _terms(levels), np.bincount(level) + 2 * _PRIOR
    passes = np.bincount(level, np.asarray(passed, dtype=float)) + _PRIOR
    weights = np.zeros(terms.shape[1])
    for _ in range(_STEPS):  # Newton's method, held back where a step would leap
        rates = 0.5 + 0.5 * np.tanh(terms @ weights / 2)
        covariance = np.linalg.pinv(terms.T * tries * rates * (1 - rates) @ terms)
        step = covariance @ terms.T @ (passes - tries * rates)
        weights += step / max(1, np.abs(terms @ step).max() / 3)
    grid = np.geomspace(levels[0], levels[-1], _POINTS)
    along = _terms(grid)
    odds, errors = along @ weights, np.sqrt(((along @ covariance) * along).sum(axis=1))
    reach = NormalDist().inv_cdf(1 - ALPHA / 2) * errors
    value, low, high = (_first_fall(grid, line) for line in (odds, odds - reach, odds + reach))
    influence = np.full(len(clusters), np.nan)
    if 0 < value < levels[-1]:
        pulls = terms @ covariance @ _terms(np.array(value)) / -(weights[1] + weights[2] / value)
        surprises = np.asarray(passed) - rates[level]
        influence = np.bincount(numbers, pulls[level] * surprises, len(clusters)).astype(float)
    return Estimate(value, clusters, influence, Scale.POSITIVE, len(level), bounds=(low, high))


def _first_fall(grid: Floats, odds: Floats) -> float:
    if not len(below := np.flatnonzero(odds <= 0)):
        return float(grid[-1])
    at = below[0]
    return float(np.interp(0, odds[[at, at - 1]], grid[[at, at - 1]])) if at else 0.0
