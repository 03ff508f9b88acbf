"""How often a judge's intervals cover the truth: `python -m benchmarks.sense_intervals [RUNS]`.

Each run draws new prompts and answers, which a scripted judge of known error then reads. The truth
is what that judge would find in all possible answers. The last column is how often the interval
also holds the score that a perfect judge would give, which it does not claim to.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from tabulate import tabulate

from ctg_tasks.core.verdict import Verdict
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.metrics.sense import sample_to_judge, sense_rate, sensible_score
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import average, difference


class Design(NamedTuple):
    """`size` answers to each of a task's `clusters`. The judge's `sample` is for each task."""

    tasks: int
    clusters: int
    size: int
    sample: int
    passes: float
    sensible: float
    judges_error: float

    @property
    def accepted(self) -> float:
        return self.sensible + self.judges_error * (1 - 2 * self.sensible)


DESIGNS = (
    Design(1, 1497, 1, 214, 0.98, 0.99, 0.0),
    Design(1, 192, 24, 1068, 0.6, 0.7, 0.05),
    Design(1, 500, 1, 214, 0.03, 0.6, 0.1),
    Design(5, 300, 1, 214, 0.9, 0.5, 0.1),
    Design(5, 80, 1, 214, 0.5, 0.95, 0.05),
    Design(3, 50, 8, 100, 0.95, 0.97, 0.02),
)
_UNREADABLE = 0.02
_ANY = Verdict(True, 1.0, "")


@cache
def _rows(task: int, shape: tuple[int, int]) -> list[Outcome]:
    return [Outcome(f"{task}{at}", f"{task}/{at[0]}", {}, _ANY, "") for at in np.ndindex(shape)]


def _two_models(design: Design, task: int, rng: np.random.Generator) -> list[list[Estimate]]:
    """Each one's `sensible_score` and `sense_rate`. Both are equally good, on the same prompts."""
    shape = design.clusters, design.size
    # Half of the variance is the cluster's, both in passing and in making sense.
    of_cluster = rng.normal(size=(2, design.clusters, 1))
    models = []
    for _ in range(2):
        luck = ndtr((of_cluster + rng.normal(size=(2, *shape))) / 2**0.5)
        passed = luck[0] < design.passes
        accepted = (luck[1] < design.sensible) ^ (rng.random(shape) < design.judges_error)
        rows = _rows(task, shape)
        for row, credit in zip(rows, passed.astype(float).flat, strict=True):
            row.sound_score = credit
        opinions = dict(zip((row.key for row in rows), accepted.ravel().tolist(), strict=True))
        read = (row for row in sample_to_judge(rows, design.sample) if rng.random() > _UNREADABLE)
        verdicts, outcomes = {row.key: opinions[row.key] for row in read}, Outcomes(rows)
        models.append([sensible_score(outcomes, verdicts), sense_rate(outcomes, verdicts)])
    return models


def coverage(design: Design, runs: int) -> dict[str, float]:
    rng, found = np.random.default_rng(0), []

    def covers(estimate: Estimate, truth: float) -> bool:
        low, high = estimate.interval
        return low <= truth <= high

    for _ in range(runs):
        tasks = [_two_models(design, task, rng) for task in range(design.tasks)]
        a, b = (average([task[model][0] for task in tasks]) for model in range(2))
        found.append(
            {
                "sensible_score": covers(a, design.passes * design.accepted),
                "sense_rate": covers(tasks[0][0][1], design.accepted),
                "difference": covers(difference(a, b).estimate, 0),
                "margin": (a.interval[1] - a.interval[0]) / 2,
                "perfect judge's": covers(a, design.passes * design.sensible),
            }
        )
    return {name: float(np.mean([run[name] for run in found])) for name in found[0]}


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    table = [design._asdict() | coverage(design, count) for design in DESIGNS]
    print(tabulate(table, headers="keys", floatfmt=".3f"))
