"""Where a success rate that falls with a count crosses one half.

The logistic curve has a term in the count and one in its logarithm. With either alone, a curve of
the other shape gets a narrow interval around the wrong place.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ctg_tasks.stats.estimate import Z_95, Estimate, Floats, Scale

# Added to each count's passes and failures, so that all or none passing still has a finite fit.
_PRIOR = 0.05
# If the rate falls by more between two counts, nothing shows where, and the interval spans both.
# Without that, a steep curve's interval on the long ladder covered only 74% of the time.
_CLIFF = 0.75
_GRID_POINTS, _NEWTON_STEPS = 4000, 50
_LARGEST_UPDATE = 3  # in log-odds


def half_point(
    clusters: Sequence[str],
    cluster_indexes: ArrayLike,
    counts: ArrayLike,
    passed: ArrayLike,
    step: tuple[int, int] | None = None,
) -> Estimate:
    """The count at which a logistic fit of `passed` is one half. It needs three different counts.

    Between the two counts of a `step`, the curve may also rise or fall by any amount.

    Nothing is extrapolated: 0 means below the lowest count, and the highest count means beyond
    it. Such a value has no standard error. The interval is where the fit's band holds one half.
    """

    def predictors_at(count: Floats) -> Floats:
        steps = [np.interp(count, step, (0, 1))] if step else []
        return np.stack([np.ones_like(count), count, np.log(count), *steps], axis=-1)

    levels, level_of = np.unique(np.asarray(counts, dtype=float), return_inverse=True)
    predictors, trials = predictors_at(levels), np.bincount(level_of) + 2 * _PRIOR
    passes = np.bincount(level_of, np.asarray(passed, dtype=float)) + _PRIOR
    weights = np.zeros(predictors.shape[1])
    for _ in range(_NEWTON_STEPS):
        rates = 0.5 + 0.5 * np.tanh(predictors @ weights / 2)
        covariance = np.linalg.pinv(predictors.T * trials * rates * (1 - rates) @ predictors)
        update = covariance @ predictors.T @ (passes - trials * rates)
        weights += update / max(1, np.abs(predictors @ update).max() / _LARGEST_UPDATE)
    grid = np.geomspace(levels[0], levels[-1], _GRID_POINTS)
    on_grid = predictors_at(grid)
    log_odds = on_grid @ weights
    margin = Z_95 * np.sqrt(((on_grid @ covariance) * on_grid).sum(axis=1))
    value, high = _first_zero(grid, log_odds), _first_zero(grid, log_odds + margin)
    # The band is wide too where all pass. That is no doubt about a count that was clearly held.
    start = max(np.flatnonzero((log_odds > margin) & (grid <= value)), default=0)
    low = _first_zero(grid[start:], (log_odds - margin)[start:])
    influence: Floats = np.full(len(clusters), np.nan)
    if 0 < value < levels[-1]:
        above = np.searchsorted(levels, value, side="right")
        fall = -np.diff(passes / trials)[above - 1]
        if fall > _CLIFF:  # just short of the count above, since the highest means "beyond it"
            low, high = min(low, levels[above - 1]), max(high, np.nextafter(levels[above], 0))
        # The delta method.
        slope = np.interp(value, grid, np.gradient(log_odds, grid))
        shift_per_pass = predictors @ covariance @ predictors_at(np.array(value)) / -slope
        shifts = shift_per_pass[level_of] * (np.asarray(passed) - rates[level_of])
        influence = np.bincount(cluster_indexes, shifts, len(clusters)).astype(float)
    bounds = float(low), float(high)
    return Estimate(value, clusters, influence, Scale.POSITIVE, len(level_of), bounds=bounds)


def _first_zero(grid: Floats, curve: Floats) -> float:
    """Where the curve first falls to 0. It is 0 if the curve starts below, and the grid's end
    if the curve stays above."""
    if not len(below := np.flatnonzero(curve <= 0)):
        return float(grid[-1])
    at = below[0]
    return float(np.interp(0, curve[[at, at - 1]], grid[[at, at - 1]])) if at else 0.0
