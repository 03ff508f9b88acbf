"""Asking in rounds: which prompts come next, and when enough is known."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ctg_tasks.core.errors import CTGError
from ctg_tasks.stats.estimate import ALPHA, Z_95, Estimate, Figure, Floats, Scale
from ctg_tasks.stats.paired import average, difference, significant_leads
from ctg_tasks.stats.sequential import neyman_sizes, pocock_boundary

DEFAULT_TOLERANCE = 0.02
_GROWTH = 4 / 3  # of the tokens, from one round to the next
_FIRST_ROUND_PROMPTS, _FEWEST_OF_A_TASK = 64, 20
_SMALLEST_ROUND_PROMPTS = 16
# Stopping at a width needs no boundary (Chow and Robbins, 1965), but a short run tends to stop
# where its error is too small by chance. benchmarks/stopping.py measures the coverage with this.
_PRECISION_WIDENING = 1.12


class Reading(NamedTuple):
    """A model's score on a task so far. `earned` has each prompt's credit, which is the mean of its
    samples', and `tokens` is the mean that a prompt took for all its samples."""

    score: Estimate
    earned: Floats
    tokens: float


Readings = Sequence[Reading]
Ask = Callable[[str, list[int]], Readings | None]
"""Has a model answer the first so many prompts of each task, or fewer if its budget runs out.
None means that it failed."""


class Ending(Enum):
    PRECISE = auto()
    DECIDED = auto()
    TOO_FEW_PROMPTS = auto()
    OUT_OF_BUDGET = auto()
    FAILED = auto()


@dataclass
class Round:
    """What is known after a round.

    Attributes:
        sizes: The prompts asked of each task, out of `totals`.
        scores: Of the models that are still asked, the best first.
        leads: The first one's score minus each other's that this round asked.
        dropped: The models that this round showed to be worse, or no better by the tolerance.
        share: The `tokens` so far, over an estimate of those for every prompt and model.
        precision: A single model's margin of error.
        widening: The factor on standard errors, since any round could have been the last.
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


def margin_of_error(figure: Figure) -> float:
    """The margin of error: how far the interval goes from the value, on its longer side."""
    return max(figure.value - figure.low, figure.high - figure.value)


def margin_of_error_at(rate: float, clusters: Sequence[Sequence[str]]) -> float:
    """The margin of error after every prompt, if a model passes each independently at `rate`.

    `clusters` has, for each task, the cluster of each prompt.
    """
    scores = []
    for of_prompts in clusters:
        names = sorted(set(of_prompts))
        influence = math.sqrt(rate * (1 - rate) / len(of_prompts) / len(names))
        influences = np.full(len(names), influence)
        scores.append(Estimate(rate, names, influences, Scale.RATE, len(of_prompts)))
    return margin_of_error(Figure.of(average(scores).widened(_PRECISION_WIDENING)))


@dataclass(frozen=True)
class Precision:
    """The goal of asking until one model's margin of error is at most `points`."""

    points: float

    def __post_init__(self) -> None:
        if not 0 < self.points < 0.5:
            raise CTGError(f"--precision is a share, such as 0.03 for 3 points, not {self.points}.")

    def judge(
        self, now: Round, readings: Mapping[str, Readings], max_rounds: int, model_count: int
    ) -> None:
        """Sets the round's widening, score and precision, and its ending if the goal is reached."""
        ((model, own),) = readings.items()
        now.widening = _PRECISION_WIDENING if max_rounds > 1 else 1
        now.scores = {model: Figure.of(_score(own).widened(now.widening))}
        now.precision = margin_of_error(now.scores[model])
        if now.precision <= self.points:
            now.ending = Ending.PRECISE


@dataclass(frozen=True)
class Decision:
    """The goal of asking until one model is the best, or no other can be better by `tolerance`."""

    tolerance: float = DEFAULT_TOLERANCE

    def judge(
        self, now: Round, readings: Mapping[str, Readings], max_rounds: int, model_count: int
    ) -> None:
        """Fills in the round's leads and dropped models, and its ending if there is one."""
        leader, *others = now.scores
        now.widening = pocock_boundary(max_rounds, _GROWTH, ALPHA) / Z_95
        # Of two models, one must be shown to be worse. Of more, only the best matters, so it is
        # enough that a model cannot be ahead by the tolerance.
        margin = 0 if model_count == 2 else -self.tolerance
        scores = {model: _score(own).widened(now.widening) for model, own in readings.items()}
        for other in others:
            now.leads[other] = Figure.of(difference(scores[other], scores[leader]).estimate)
            if significant_leads([scores[leader], scores[other]], [(0, 1)], margin).all():
                now.dropped.append(other)
        still_open = [other for other in others if other not in now.dropped]
        if not others:
            now.ending = Ending.FAILED
        elif not still_open or all(lead.high < self.tolerance for lead in now.leads.values()):
            now.ending = Ending.DECIDED
        elif not now.ending and not any(
            self._may_settle(now.leads[other], now, [readings[leader], readings[other]], margin)
            for other in still_open
        ):
            now.ending = Ending.TOO_FEW_PROMPTS

    def _may_settle(self, lead: Figure, now: Round, pair: list[Readings], margin: float) -> bool:
        """Whether the remaining prompts have a fair chance to decide the pair.

        This is stochastic curtailment (Lan, Simon and Halperin, 1982).
        """
        of_one_prompt = (_stdevs(pair) / len(now.sizes)) ** 2
        variance = (of_one_prompt / now.sizes).sum()
        final_variance = (of_one_prompt / now.totals).sum()
        # The part of the margin that pseudo-observations add shrinks faster than the rest.
        shrinkage = float(final_variance / variance)
        observed = min(margin_of_error(lead), Z_95 * lead.stderr)
        final_reach = (
            observed * math.sqrt(shrinkage) + (margin_of_error(lead) - observed) * shrinkage
        )
        drift = Z_95 * math.sqrt(variance - final_variance)  # how far the lead may still move
        may_win = lead.value + drift - final_reach > margin
        may_tie = max(0, lead.value - drift) + final_reach < self.tolerance
        return may_win or may_tie


Goal = Precision | Decision


def in_rounds(goal: Goal, models: list[str], totals: list[int], ask: Ask) -> Iterator[Round]:
    """Asks the models more and more prompts, and yields each round. Only the last has an `ending`.

    `totals` has each task's number of prompts. The rounds do not depend on the precision, so a
    finer one goes on where a coarser one stopped.
    """
    first_size = max(_FEWEST_OF_A_TASK, _FIRST_ROUND_PROMPTS // len(totals))
    sizes, asked = [min(first_size, total) for total in totals], models
    latest: dict[str, Readings] = {}  # of dropped models too
    number = 1
    while readings := {model: own for model in asked if (own := ask(model, sizes))}:
        latest |= readings
        costs = np.sum([[task.tokens for task in own] for own in readings.values()], axis=0)
        if number == 1:
            first_share = costs @ sizes / (costs @ totals)
            looks = 1 + math.ceil(-math.log(first_share, _GROWTH))
        scores = {model: Figure.of(_score(own)) for model, own in readings.items()}
        best_first = dict(sorted(scores.items(), key=lambda entry: -entry[1].value))
        answered = np.min([[len(task.earned) for task in own] for own in readings.values()], axis=0)
        now = Round(
            number, answered.tolist(), totals, best_first, *_tokens_and_share(latest, totals)
        )
        now.ending = None if now.sizes == sizes else Ending.OUT_OF_BUDGET
        goal.judge(now, readings, looks, len(models))
        if not now.ending and sizes == totals:
            now.ending = Ending.TOO_FEW_PROMPTS
        yield now
        if now.ending:
            return
        asked = [model for model in now.scores if model not in now.dropped]
        stdevs = _stdevs([readings[model] for model in asked])
        budget = first_share * _GROWTH**number * (costs @ totals)
        budget = max(budget, costs @ sizes + 1)  # the costs are estimates, which may have moved
        sizes = neyman_sizes(stdevs, costs, np.array(sizes), np.array(totals), budget)
        number += 1


def equal_sizes(totals: list[int]) -> Iterator[list[int]]:
    """The rounds of a run that only a budget stops. They do not depend on the answers, which would
    bias the score. Each task gets the same number of prompts, since each counts the same."""
    size, step = 0, math.ceil(_SMALLEST_ROUND_PROMPTS / len(totals))
    while size < max(totals):
        size = max(size + step, int(size * _GROWTH))
        yield [min(size, total) for total in totals]


def _tokens_and_share(readings: Mapping[str, Readings], totals: list[int]) -> tuple[float, float]:
    """The tokens that all the models have used, and their share of those for every prompt."""
    tasks = [pair for own in readings.values() for pair in zip(own, totals, strict=True)]
    spent = sum(task.tokens * len(task.earned) for task, _ in tasks)
    return spent, spent / sum(task.tokens * total for task, total in tasks)


def _score(readings: Readings) -> Estimate:
    return average([task.score for task in readings])


def _stdevs(models: list[Readings]) -> Floats:
    """For each task, the standard deviation of what one model's answers earned.

    With several models, it is that of the differences between the first model and the others.
    """
    stdevs = []
    for first, *others in zip(*models, strict=True):
        values = np.array([first.earned - other.earned for other in others] or [first.earned])
        # The second term is there since a task that has not varied yet may still do so.
        stdevs.append(math.sqrt(values.var(axis=1).mean() + 1 / len(first.earned)))
    return np.array(stdevs)
