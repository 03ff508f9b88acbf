"""How reliably a model obeys, from several samples of each prompt.

The estimators are the unbiased ones of Chen et al. (2021) for pass@k, and of Yao et al. (2024) for
pass^k: the share of the ways to choose k of a prompt's samples in which any, or all, are right.
"""

from collections.abc import Callable
from math import comb

from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.stats.estimate import Estimate, Scale


def is_right(row: Outcome) -> bool:
    """Whether the answer is sound, and earns its task's full credit."""
    return row.sound_score == 1


def pass_all(outcomes: Outcomes, k: int | None = None) -> Estimate:
    """The share of prompts on which all of k samples are right. By default, k is the run's."""
    return _mean_over_prompts(outcomes, k, lambda all_right, all_wrong: all_right)


def pass_any(outcomes: Outcomes, k: int | None = None) -> Estimate:
    return _mean_over_prompts(outcomes, k, lambda all_right, all_wrong: 1 - all_wrong)


def unreliable_rate(outcomes: Outcomes, k: int | None = None) -> Estimate:
    return _mean_over_prompts(outcomes, k, lambda all_right, all_wrong: 1 - all_right - all_wrong)


# The metrics that a task gains with several samples. Their values depend on how many.
RELIABILITY = {"pass_all": pass_all, "pass_any": pass_any, "unreliable_rate": unreliable_rate}


def _mean_over_prompts(
    outcomes: Outcomes, k: int | None, value_of: Callable[[float, float], float]
) -> Estimate:
    """`value_of` gets the chances that k of a prompt's samples are all right, and all wrong."""
    k = k or outcomes.samples_per_prompt
    clusters, values = [], []
    for rows in outcomes.by_prompt.values():
        if len(rows) >= k and rows[0].sound_score is not None:
            right, choices = sum(map(is_right, rows)), comb(len(rows), k)
            clusters.append(rows[0].cluster)
            values.append(value_of(comb(right, k) / choices, comb(len(rows) - right, k) / choices))
    return outcomes.mean(outcomes.indexes_of(clusters), values, Scale.RATE, per_prompt=True)
