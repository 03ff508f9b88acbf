"""What runs have cost, what a task can cost, and how small a difference it can show."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

from ctg_tasks.core.price import Price
from ctg_tasks.io.display import number
from ctg_tasks.runs.record import SavedTask, total_known
from ctg_tasks.stats.estimate import Z_95
from ctg_tasks.stats.paired import POWER
from ctg_tasks.tasks.item import DEFAULT_REASONING_TOKENS, Item, TokenLimits

DETECTS_LEGEND = (
    '"Detects" is the smallest gap between two models that a task finds four times in five. '
    "Most answers end well before their token limit. A model that reasons gets up to "
    f"{DEFAULT_REASONING_TOKENS:,} more for each, and four times that on the long ladder."
)
# The share of prompts on which two models typically disagree, and the correlation within a cluster.
_DISAGREEMENT, _CORRELATION = 0.25, 0.15
_SAMPLING_NOISE = 0.5  # the part of that disagreement that more samples average out
_DETECTABLE_STDERRS = Z_95 + NormalDist().inv_cdf(POWER)
# For what a server's chat template adds, which may be a whole system prompt.
_TEMPLATE_TOKENS = 512


@dataclass(frozen=True)
class Spending:
    """What some tasks' answers took, with the tries that were thrown away. None means unknown.

    `tokens` are those generated, and include the `reasoning_tokens`.
    """

    answers: int
    tokens: int | None
    prompt_tokens: int | None
    reasoning_tokens: int | None
    seconds: float | None
    money: float | None

    @property
    def tokens_per_answer(self) -> float | None:
        return self.tokens / self.answers if self.tokens is not None and self.answers else None


def spending_of(records: Iterable[SavedTask], price: Price | None = None) -> Spending:
    """Money is at the `price`, or without one, at the price that each run was given."""
    tasks = list(records)
    return Spending(
        sum(task.answer_count for task in tasks),
        total_known([task.tokens for task in tasks]),
        total_known([task.prompt_tokens for task in tasks]),
        total_known([task.reasoning_tokens for task in tasks]),
        total_known([task.seconds for task in tasks]),
        total_known([task.money_at(price) if price else task.money for task in tasks]),
    )


class Bill(NamedTuple):
    """Tokens, and their money if there is a price."""

    sent: float
    generated: float
    money: float | None = None

    @classmethod
    def total(cls, bills: Collection["Bill"]) -> "Bill":
        money = total_known([bill.money for bill in bills])
        return cls(sum(b.sent for b in bills), sum(b.generated for b in bills), money)


@dataclass(frozen=True)
class Forecast:
    """What a model's answers to a task would take, apart from those that are `cached`.

    Attributes:
        likely: By its earlier answers to the task, if there are any. It leaves out retries.
        most_in_one_try: If every answer fills the usual token limit.
        most: If each also gets every further try and every retry, and fills those too.
    """

    cached: int
    likely: Bill | None
    most_in_one_try: Bill
    most: Bill


def most_tokens_in(prompt: str) -> int:
    """A bound for any model, since no token is shorter than a byte."""
    return len(prompt.encode("utf-8")) + _TEMPLATE_TOKENS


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

    @property
    def detects(self) -> str:
        points = number(100 * min(_DETECTABLE_STDERRS * math.sqrt(self.variance), 1), digits=0)
        return points if math.isnan(self.variance) else f"{points} points"


def cost_of(items: Sequence[Item], limits: TokenLimits, samples: int = 1) -> Cost:
    sizes = Counter(item.cluster for item in items if not item.is_control)
    of_one_prompt = 1 - _SAMPLING_NOISE + _SAMPLING_NOISE / samples
    # Each cluster's size times Kish's design effect.
    weighted = sum(size * (of_one_prompt + _CORRELATION * (size - 1)) for size in sizes.values())
    variance = _DISAGREEMENT * weighted / sizes.total() ** 2 if len(sizes) > 1 else math.nan
    return Cost(len(items), samples * sum(limits.of(item.tags) for item in items), variance)
