"""How often the regression gate fires, in simulation: `python -m benchmarks.gate [GROUP]`."""

import sys

import numpy as np

from ctg_tasks.analysis.gate import significant_falls
from ctg_tasks.core.settings import Settings
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.stats.paired import Pair, average, significant_gaps
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite


def simulated_models(rates, trials, group):
    """For each trial, each model's figure on each task. It passes each prompt at its own rate."""
    designs = []
    for definition in Catalog().definitions(group):
        items = load_suite(definition, Settings()).items
        names, indexes = np.unique([item.cluster for item in items], return_inverse=True)
        designs.append((names.tolist(), indexes))
    random = np.random.default_rng(0)
    for _ in range(trials):
        yield [
            [mean_of(n, k, random.random(len(k)) < rate, Scale.RATE) for n, k in designs]
            for rate in rates
        ]


def share_fired(before: float, after: float, trials: int, group: str = "ctg_quick") -> float:
    fired = 0
    for a, b in simulated_models((before, after), trials, group):
        score, tasks = {"overall": Pair(average(a), average(b))}, dict(enumerate(map(Pair, a, b)))
        fired += bool(significant_falls(score, 0) or significant_falls(tasks, 0))
    return fired / trials


def share_fired_in_training(before, after, trials, group="ctg_quick", steps=10):
    """As on a training run's folder, where only the last step has the rate `after`."""
    fired = 0
    for models in simulated_models([before] * (steps - 1) + [after], trials, group):
        scores = list(map(average, models))
        best = int(np.argmax([score.value for score in scores]))
        tasks = {
            (task, step): pair
            for step in range(best + 1, steps)
            for task, pair in enumerate(map(Pair, models[best], models[step]))
        }
        last_fell = any(step == steps - 1 for _, step in significant_falls(tasks, 0))
        fired += bool(last_fell or significant_gaps(scores)[best, -1])
    return fired / trials


if __name__ == "__main__":
    for rates in ((0.5, 0.4), (0.5, 0.45), (0.5, 0.5), (0.1, 0.1)):
        pair = share_fired(*rates, 5000, *sys.argv[1:])
        training = share_fired_in_training(*rates, 1000, *sys.argv[1:])
        print(f"From {rates[0]} to {rates[1]}: {pair:.3f}; as the tenth step: {training:.3f}")
