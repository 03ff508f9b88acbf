"""How often the regression gate fires, in simulation: `python -m benchmarks.gate [GROUP]`."""

import sys

import numpy as np

from ctg_tasks.analysis.comparison import fallen_tasks, overall_fell
from ctg_tasks.core.settings import Settings
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.stats.paired import Pair, average
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite


def share_fired(before: float, after: float, trials: int, group: str = "ctg_quick") -> float:
    """Each model passes each of the group's prompts at its own rate, whatever the other did."""
    designs = {}
    for definition in Catalog().definitions(group):
        items = load_suite(definition, Settings()).items
        names, numbers = np.unique([item.cluster for item in items], return_inverse=True)
        designs[definition.name] = names.tolist(), numbers
    random, fired = np.random.default_rng(0), 0
    for _ in range(trials):
        a, b = (
            [mean_of(n, k, random.random(len(k)) < rate, Scale.RATE) for n, k in designs.values()]
            for rate in (before, after)
        )
        headlines = dict(zip(designs, map(Pair, a, b), strict=True))
        fired += overall_fell(Pair(average(a), average(b)), 0) or bool(fallen_tasks(headlines, 0))
    return fired / trials


if __name__ == "__main__":
    for rates in ((0.5, 0.4), (0.5, 0.45), (0.5, 0.5), (0.1, 0.1)):
        print(f"From {rates[0]} to {rates[1]}: {share_fired(*rates, 5000, *sys.argv[1:]):.3f}")
