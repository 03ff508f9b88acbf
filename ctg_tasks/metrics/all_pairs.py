"""The paired test between every two of many figures, all at once."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ctg_tasks.metrics.estimate import Estimate, Floats
from ctg_tasks.metrics.paired import difference

# Below this share of two figures' variance, that of their difference is lost in rounding.
_ROUNDING = 1e-9
# From here on p is below 1e-12, which no correction for many tests brings near 0.05.
_CERTAIN_T, _CERTAIN_FREEDOM = 9.0, 60


def p_values_of_pairs(estimates: Sequence[Estimate]) -> Floats:
    """As `difference` gives them, in the order of `itertools.combinations`."""
    from scipy.special import stdtr

    kinds: dict[tuple[str, ...], int] = {}
    kind = np.array([kinds.setdefault(tuple(each.clusters), len(kinds)) for each in estimates])
    counts = np.bincount(kind)
    uses = Counter(name for names, at in kinds.items() for name in names * min(2, counts[at]))
    # A cluster that one figure alone has adds to no covariance.
    place = {name: at for at, name in enumerate(name for name in uses if uses[name] > 1)}
    places = [np.array([place.get(name, -1) for name in names], dtype=int) for names in kinds]
    influence, has = (np.zeros((len(estimates), len(place) + 1)) for _ in range(2))
    for row, each in enumerate(estimates):
        influence[row, places[kind[row]]], has[row, places[kind[row]]] = each.influence, 1
    covariance, shared = (each[:, :-1] @ each[:, :-1].T for each in (influence, has))

    value, error, freedom, size = np.array(
        [(each.value, each.stderr, each.freedom, len(each.clusters)) for each in estimates]
    ).T
    a, b = np.triu_indices(len(estimates), 1)
    both = error[a] ** 2 + error[b] ** 2
    variance = both - 2 * covariance[a, b]
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = both**2 / (error[a] ** 4 / freedom[a] + error[b] ** 4 / freedom[b])
        pooled = np.minimum(size[a] + size[b] - shared[a, b] - 1, pooled)
        freedom = np.where(kind[a] == kind[b], np.minimum(freedom[a], freedom[b]), pooled)
        t = abs(value[a] - value[b]) / np.sqrt(variance)
    p_values = np.zeros(len(a))
    is_open = ~((t > _CERTAIN_T) & (freedom > _CERTAIN_FREEDOM))
    p_values[is_open] = 2 * stdtr(freedom[is_open], -t[is_open])
    is_flat = variance <= _ROUNDING * both
    p_values[is_flat] = 1
    for at in np.flatnonzero(is_flat & (value[a] != value[b])):
        p_values[at] = difference(estimates[a[at]], estimates[b[at]]).p_value
    return p_values
