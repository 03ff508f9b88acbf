"""What a task can cost, and how small a difference it can show, before any model has run."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import NormalDist

from ctg_tasks.io.display import number
from ctg_tasks.scoring.feedback import ARMS
from ctg_tasks.stats.estimate import Z_95
from ctg_tasks.stats.paired import POWER
from ctg_tasks.tasks.item import DEFAULT_REASONING_TOKENS, Item, TokenLimits

DETECTS_LEGEND = (
    '"Detects" is the smallest gap between two models that a task would show, with 80% power. '
    "Most answers end well before their token limit. A model that reasons gets up to "
    f"{DEFAULT_REASONING_TOKENS:,} more for each."
)
# The share of prompts on which two models typically disagree, and the correlation within a cluster.
_DISAGREEMENT, _CORRELATION = 0.25, 0.15
_DETECTABLE_STDERRS = Z_95 + NormalDist().inv_cdf(POWER)


@dataclass(frozen=True)
class Cost:
    """A task's size, and the `variance` of a typical difference between two models on it.

    The variance is NaN if the task has only one cluster.
    """

    prompts: int
    tokens: int
    variance: float

    @classmethod
    def of_all(cls, costs: Collection["Cost"]) -> "Cost":
        """The cost of several tasks, and the variance of the mean of their scores."""
        prompts, tokens = sum(c.prompts for c in costs), sum(c.tokens for c in costs)
        return cls(prompts, tokens, sum(cost.variance for cost in costs) / len(costs) ** 2)

    def with_retries(self, count: int) -> str:
        """Says what one model costs at most: if every answer fills its limit and always fails."""
        turns, resent = 1 + len(ARMS) * count, len(ARMS) * count * (count + 1) // 2
        return (
            f"With retries, a model gets at most {turns * self.prompts:,} requests and generates "
            f"at most {turns * self.tokens:,} tokens. Each retry sends its prompt again with the "
            f"earlier answers, which come to at most {resent * self.tokens:,} tokens."
        )

    @property
    def detects(self) -> str:
        points = number(100 * min(_DETECTABLE_STDERRS * math.sqrt(self.variance), 1), digits=0)
        return points if math.isnan(self.variance) else f"{points} points"


def cost_of(items: Sequence[Item], limits: TokenLimits) -> Cost:
    sizes = Counter(item.cluster for item in items if not item.is_control)
    # Each cluster's size times Kish's design effect.
    weighted = sum(size * (1 + _CORRELATION * (size - 1)) for size in sizes.values())
    variance = _DISAGREEMENT * weighted / sizes.total() ** 2 if len(sizes) > 1 else math.nan
    return Cost(len(items), sum(limits.of(item.tags) for item in items), variance)
