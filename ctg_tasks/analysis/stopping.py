"""Asking in rounds: which prompts come next, and when enough is known."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ctg_tasks.core.errors import CTGError
from ctg_tasks.stats.estimate import ALPHA, Estimate, Figure, Floats, Scale, t_quantile
from ctg_tasks.stats.paired import average, difference
from ctg_tasks.stats.sequential import neyman_sizes, pocock_boundary

DEFAULT_TOLERANCE = 0.02
GROWTH = 4 / 3
_FIRST_PROMPTS, _FIRST_OF_A_TASK = 64, 20
# Stopping at a width needs no boundary (Chow and Robbins, 1965), but a short run tends to stop
# where its error is too small by chance. benchmarks/stopping.py measures the coverage with this.
_FOR_PRECISION = 1.12


class Reading(NamedTuple):
    """A model's answers to a task so far: their score, what each earned, and their mean tokens."""

    score: Estimate
    earned: Floats
    tokens: float


Readings = Sequence[Reading]
Ask = Callable[[str, list[int]], Readings | None]
"""Has a model answer the first so many prompts of each task. None means that it failed."""


class Ending(Enum):
    PRECISE = auto()
    DECIDED = auto()
    TOO_FEW_PROMPTS = auto()
    FAILED = auto()


@dataclass
class Round:
    """What is known after a round.

    Attributes:
        sizes: The prompts asked of each task, out of `totals`.
        scores: Of the models that are still asked, the best first.
        leads: The first one's score minus each other's that this round asked.
        dropped: The models that this round showed to be worse, or no better by the tolerance.
        share: Of the tokens that every prompt would take with every model, as an estimate.
        precision: How well a single model's score is known, with some caution.
        widening: What errors are multiplied by, since any round could have been the last.
    """

    number: int
    sizes: list[int]
    totals: list[int]
    scores: dict[str, Figure]
    tokens: float
    share: float
    widening: float = 1.0
    precision: float = math.nan
    leads: dict[str, Figure] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    ending: Ending | None = None


def reach(figure: Figure) -> float:
    """How far an interval goes from its value, on its longer side."""
    return max(figure.value - figure.low, figure.high - figure.value)


def reach_at(rate: float, clusters: Sequence[Sequence[str]]) -> float:
    """With every prompt of the tasks, for a model that passes so many, each by itself."""

    def score(own: Sequence[str]) -> Estimate:
        names = sorted(set(own))
        part = math.sqrt(rate * (1 - rate) / len(own) / len(names))
        return Estimate(rate, names, np.full(len(names), part), Scale.RATE, len(own))

    return reach(Figure.of(average(list(map(score, clusters))).widened(_FOR_PRECISION)))


@dataclass(frozen=True)
class Precision:
    """Until one model's interval is this narrow."""

    points: float

    def __post_init__(self) -> None:
        if not 0 < self.points < 0.5:
            raise CTGError(f"--precision is a share, such as 0.03 for 3 points, not {self.points}.")

    def judge(self, now: Round, readings: Mapping[str, Readings], looks: int, models: int) -> None:
        (own,) = readings.values()
        now.widening = _FOR_PRECISION if looks > 1 else 1
        score = _score(own).widened(now.widening)
        now.scores = dict.fromkeys(now.scores, Figure.of(score))
        now.precision = reach(Figure.of(score.widened(_caution(score, now.sizes))))
        if now.precision <= self.points:
            now.ending = Ending.PRECISE


@dataclass(frozen=True)
class Decision:
    """Until one model is the best, or no other can be better by `tolerance`."""

    tolerance: float = DEFAULT_TOLERANCE

    def judge(self, now: Round, readings: Mapping[str, Readings], looks: int, models: int) -> None:
        now.widening = pocock_boundary(looks, GROWTH, ALPHA) / t_quantile(1 - ALPHA / 2, math.inf)
        leader, *others = now.scores
        scores = {model: _score(own) for model, own in readings.items()}
        for other in others:
            lead = difference(scores[other], scores[leader]).estimate
            now.leads[other] = Figure.of(lead.widened(now.widening * _caution(lead, now.sizes)))
        leads = now.leads.values()
        # Of two models, neither may be ahead by the tolerance. Of more, only the best matters.
        least = 0 if models == 2 else -self.tolerance
        now.dropped = [other for other, lead in now.leads.items() if lead.low > least]
        if not leads:
            now.ending = Ending.FAILED
        elif now.dropped == others or all(lead.high < self.tolerance for lead in leads):
            now.ending = Ending.DECIDED
        elif not any(
            self._may_settle(now.leads[other], now, [readings[leader], readings[other]], least)
            for other in others
            if other not in now.dropped
        ):
            now.ending = Ending.TOO_FEW_PROMPTS

    def _may_settle(self, lead: Figure, now: Round, pair: list[Readings], least: float) -> bool:
        """Whether the other prompts have a fair chance to (Lan, Simon and Halperin, 1982)."""
        parts = (_spreads(pair) / len(now.sizes)) ** 2
        variance, last = (parts / now.sizes).sum(), (parts / now.totals).sum()
        swing, last_reach = math.sqrt(variance - last), reach(lead) * math.sqrt(last / variance)
        swing *= t_quantile(1 - ALPHA / 2, math.inf)
        highest, lowest = lead.value + swing, max(0, lead.value - swing)
        return highest - last_reach > least or lowest + last_reach < self.tolerance


Goal = Precision | Decision


def in_rounds(goal: Goal, models: list[str], totals: list[int], ask: Ask) -> Iterator[Round]:
    """`totals` has each task's number of prompts. Only the last round has an `ending`.

    The rounds do not depend on the precision, so a finer one goes on where a coarser one stopped.
    """
    first = max(_FIRST_OF_A_TASK, _FIRST_PROMPTS // len(totals))
    sizes, asked = [min(first, total) for total in totals], models
    latest: dict[str, Readings] = {}
    number = looks = 0
    while readings := {model: own for model in asked if (own := ask(model, sizes))}:
        latest |= readings
        costs = np.sum([[part.tokens for part in own] for own in readings.values()], axis=0)
        if not number:
            start = costs @ sizes / (costs @ totals)
            looks = 1 + math.ceil(-math.log(start, GROWTH))
        now = _after(number := number + 1, sizes, readings, latest, totals)
        goal.judge(now, readings, looks, len(models))
        now.ending = now.ending or (Ending.TOO_FEW_PROMPTS if sizes == totals else None)
        yield now
        if now.ending:
            return
        asked = [model for model in now.scores if model not in now.dropped]
        spreads = _spreads([readings[model] for model in asked])
        budget = start * GROWTH**number * (costs @ totals)
        budget = max(budget, costs @ sizes + 1)  # the costs are estimates, which may have moved
        sizes = neyman_sizes(spreads, costs, np.array(sizes), np.array(totals), budget)


def _after(
    number: int,
    sizes: list[int],
    readings: Mapping[str, Readings],
    latest: Mapping[str, Readings],
    totals: list[int],
) -> Round:
    scores = {model: Figure.of(_score(own)) for model, own in readings.items()}
    parts = [pair for own in latest.values() for pair in zip(own, totals, strict=True)]
    spent = sum(part.tokens * len(part.earned) for part, _ in parts)
    whole = sum(part.tokens * total for part, total in parts)
    standing = dict(sorted(scores.items(), key=lambda pair: -pair[1].value))
    return Round(number, sizes, totals, standing, spent, spent / whole)


def _score(readings: Readings) -> Estimate:
    return average([part.score for part in readings])


def _spreads(models: list[Readings]) -> Floats:
    """How each task's answers vary, or their differences from the first model's."""
    spreads = []
    for first, *others in zip(*models, strict=True):
        varying = np.array([first.earned - other.earned for other in others] or [first.earned])
        # A task that has not varied yet may still do so.
        spreads.append(math.sqrt(varying.var(axis=1).mean() + 1 / len(first.earned)))
    return np.array(spreads)


def _caution(estimate: Estimate, sizes: list[int]) -> float:
    """The error's growth if one more answer of each task had gone the other way."""
    unseen = math.hypot(*(1 / size / len(sizes) for size in sizes))
    return math.hypot(1, unseen / estimate.stderr) if estimate.stderr else 1
