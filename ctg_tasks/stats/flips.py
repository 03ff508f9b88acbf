"""Which prompts have changed between two runs, where answers may be drawn by chance."""

from collections import Counter
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctg_tasks.stats.estimate import ALPHA


def changed_prompts(
    right_a: ArrayLike,
    answers_a: ArrayLike,
    right_b: ArrayLike,
    answers_b: ArrayLike,
    is_sampled: bool,
) -> NDArray[np.bool_]:
    """Whether each prompt has changed, from its counts of right answers and of all answers.

    Between greedy runs, every difference is a change. Sampled answers also differ by luck, so each
    prompt gets Fisher's exact test, and in each direction the false discovery rate is held to 5%.
    """
    counts = np.column_stack(np.broadcast_arrays(right_a, answers_a, right_b, answers_b)).astype(
        int
    )
    if not is_sampled:
        return np.asarray(counts[:, 0] * counts[:, 3] != counts[:, 2] * counts[:, 1])
    return _discoveries(counts) | _discoveries(counts[:, [2, 3, 0, 1]])


def _discoveries(counts: NDArray[np.int_]) -> NDArray[np.bool_]:
    """The prompts on which the first run is better beyond chance.

    Few samples allow only a few p-values, and none that is tiny, so the usual corrections would
    find nothing. As in Heyse (2011), the number that chance gives is worked out from those values.
    """
    prompts = Counter((a + b, of_a, of_b) for a, of_a, b, of_b in counts.tolist())
    tails = {margins: _tail(*margins) for margins in prompts}
    p_values = np.array([tails[a + b, of_a, of_b][a] for a, of_a, b, of_b in counts.tolist()])
    for level in sorted(set(p_values[p_values <= ALPHA / 2]), reverse=True):
        by_chance = sum(
            count * max((p for p in tails[margins] if p <= level), default=0)
            for margins, count in prompts.items()
        )
        if by_chance <= ALPHA * np.count_nonzero(p_values <= level):
            return np.asarray(p_values <= level)
    return np.zeros(len(counts), bool)


def _tail(right: int, first: int, second: int) -> list[float]:
    """At index n, the chance that n or more of the `right` answers fall among the `first` run's."""
    ways = [comb(first, n) * comb(second, right - n) for n in range(min(first, right) + 1)]
    return [sum(ways[n:]) / comb(first + second, right) for n in range(len(ways))]
