"""Sampling in rounds: how far intervals must widen, and where the next observations should go."""

from functools import cache

import numpy as np

from ctg_tasks.stats.estimate import Floats

_GRID = 201


@cache
def pocock_boundary(looks: int, growth: float, alpha: float) -> float:
    """The z that chance exceeds, at any of so many looks, with a probability of `alpha`.

    Each look has `growth` times the data of the last. The boundary is Pocock's (1977), found by the
    recursion of Armitage, McPherson and Rowe (1969).
    """
    from scipy.optimize import brentq
    from scipy.stats import norm

    correlation, new_stdev = growth**-0.5, (1 - 1 / growth) ** 0.5  # of z, from look to look

    def excess_alpha(boundary: float) -> float:
        step = 2 * boundary / _GRID
        z = step * (np.arange(_GRID) + 0.5) - boundary
        transition = step * norm.pdf(z[:, None], correlation * z, new_stdev)
        never_crossed = np.linalg.matrix_power(transition, looks - 1) @ (step * norm.pdf(z))
        return float(1 - never_crossed.sum() - alpha)

    return float(brentq(excess_alpha, 1, 6))


def neyman_sizes(
    stdevs: Floats, costs: Floats, least: Floats, most: Floats, budget: float
) -> list[int]:
    """The strata's sizes that give the mean of their means the least variance for a budget."""
    from scipy.optimize import brentq

    if budget >= costs @ most:
        return [int(size) for size in most]
    weights = stdevs / np.sqrt(costs)

    def sizes(scale: float) -> Floats:
        return np.asarray(np.clip(scale * weights, least, most), float)

    scale = brentq(lambda scale: costs @ sizes(scale) - budget, 0, 2 * (most / weights).max())
    return [int(size) for size in np.ceil(sizes(scale))]
