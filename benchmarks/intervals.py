"""How often the 95% intervals cover the truth: `python -m benchmarks.intervals [PART...]`.

`large` simulates tasks of the shipped sizes. The other parts have 4 to 50 prompts a task: `exact`
goes through every outcome, and `scores` and `differences` simulate what has too many.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import binom, binomtest, multinomial
from tabulate import tabulate

from ctg_tasks.stats.estimate import ALPHA, Estimate, Floats, Scale, mean_of
from ctg_tasks.stats.paired import average, difference


@dataclass(frozen=True)
class Design:
    name: str
    clusters: int
    size: int
    skill: float


DESIGNS = (
    Design("192 sets of 144, rate 0.50", 192, 144, 0.0),
    Design("192 sets of 144, rate 0.91", 192, 144, 2.0),
    Design("99 words of 5, rate 0.25", 99, 5, -1.0),
    Design("210 single prompts, rate 0.09", 210, 1, -2.0),
    Design("10 sets of 24, rate 0.37", 10, 24, -0.5),
)
# Spreads of a cluster's difficulty, of a model's own luck with it, and of one prompt.
SPREADS = (1.0, 0.5, 1.0)
GAP = 0.3


def simulate(design: Design, trials: int = 2000) -> dict[str, float]:
    """The coverage of each kind of interval, and how often equal models are called different."""
    rng = np.random.default_rng(0)
    names = [str(number) for number in range(design.clusters)]
    numbers = np.repeat(np.arange(design.clusters), design.size)
    spread = float(np.linalg.norm(SPREADS))
    rate_a, rate_b = ndtr(design.skill / spread), ndtr((design.skill + GAP) / spread)

    def model(difficulty: Floats, skill: float) -> tuple[Estimate, Estimate]:
        ease = skill + difficulty + rng.normal(0, SPREADS[1], design.clusters)
        values = ease[numbers] + rng.normal(0, SPREADS[2], len(numbers))
        rate = mean_of(names, numbers, values > 0, Scale.RATE)
        return rate, mean_of(names, numbers, values, Scale.ANY)

    def covers(estimate: Estimate, truth: float) -> bool:
        low, high = estimate.interval
        return low <= truth <= high

    hits = []
    for _ in range(trials):
        difficulty = rng.normal(0, SPREADS[0], design.clusters)
        a, b, twin = (model(difficulty, design.skill + gap) for gap in (0, GAP, 0))
        hits.append(
            {
                "rate": covers(a[0], rate_a),
                "mean": covers(a[1], design.skill),
                "rate difference": covers(difference(a[0], b[0]).estimate, rate_b - rate_a),
                "mean difference": covers(difference(a[1], b[1]).estimate, GAP),
                "false alarms": difference(a[0], twin[0]).p_value < ALPHA,
            }
        )
    return {name: float(np.mean([hit[name] for hit in hits])) for name in hits[0]}


TARGET = 0.94
RATES = np.arange(1, 100) / 100
SIZES = (4, 6, 10, 20, 50)
# Pairs of chances that a prompt is gained and that it is lost. Equal ones are equal models.
CHANGES = [
    (gained, lost)
    for gained, lost in product([0, *RATES], (0, 0.01, 0.02, 0.05, 0.1, 0.25))
    if gained**0.5 + lost**0.5 <= 1  # as for any two models that answer independently
]
MIXES = [
    *([rate] * 5 for rate in (0.01, 0.05, 0.15, 0.5, 0.99)),
    *([rate] * 4 + [other] for rate, other in ((0.01, 0.5), (0.08, 0.8), (0, 0.9), (0.99, 0.5))),
    [0.01, 0.01, 0.9, 0.99],
]
KINDS = ("0 or 1", "partial credit", "clustered")


def task(number, values, cluster_size=1):
    indexes = np.arange(len(values)) // cluster_size
    return mean_of(
        [f"{number}/{n:02}" for n in range(indexes[-1] + 1)], indexes, values, Scale.RATE
    )


@cache
def passing(number, size, passes):
    return task(number, np.arange(size) < passes)


def cell(intervals, chances, truth):
    """The coverage and the mean width, given the chance of each interval."""
    low, high = np.transpose(intervals)
    return chances @ ((low <= truth + 1e-12) & (truth - 1e-12 <= high)), chances @ (high - low)


def exact_scores(size, groups, cases):
    """`groups` has numbers of tasks that share a rate, and each case has the groups' rates."""
    outcomes = list(product(*(combinations_with_replacement(range(size + 1), n) for n in groups)))
    intervals = np.array([
        average([passing(n, size, passes) for n, passes in enumerate(sum(outcome, ()))]).interval
        for outcome in outcomes
    ])  # fmt: skip
    # For each outcome and group, how many tasks have each number of passes.
    counts = np.array([[np.bincount(g, minlength=size + 1) for g in each] for each in outcomes])
    for rates in cases:
        chances = np.ones(len(outcomes))
        for group, (tasks, rate) in enumerate(zip(groups, rates, strict=True)):
            of_passes = binom.pmf(np.arange(size + 1), size, rate)
            chances *= multinomial.pmf(counts[:, group], tasks, of_passes / of_passes.sum())
        yield (size, *rates), *cell(intervals, chances, np.average(rates, weights=groups))


def exact_differences(size):
    prompts = np.arange(size)
    outcomes = [
        (up, down, size - up - down) for up in range(size + 1) for down in range(size + 1 - up)
    ]
    intervals = np.array([
        difference(task(0, prompts >= size - down), passing(0, size, up)).estimate.interval
        for up, down, _ in outcomes
    ])  # fmt: skip
    for gained, lost in CHANGES:
        chances = multinomial.pmf(np.array(outcomes), size, [gained, lost, 1 - gained - lost])
        yield (size, gained, lost), *cell(intervals, chances, gained - lost)


def exact(sizes=range(4, 51), few=(4, 5, 6, 8, 10)):
    """For each kind of figure, its cells: the case, the coverage and the mean width."""
    cells = defaultdict(list)
    mixed = list(product((0, 0.01, 0.03, 0.1, 0.97, 0.99), RATES[::2]))
    for size in sizes:
        cells["one task"] += exact_scores(size, [1], RATES[:, None])
        cells["difference in one task"] += exact_differences(size)
        cells["two tasks"] += exact_scores(size, [1, 1], product(RATES[::7], repeat=2))
    for size in few:
        cells["five equal tasks"] += exact_scores(size, [5], RATES[:, None])
        cells["four tasks near 0 or 1, and another"] += exact_scores(size, [4, 1], mixed)
    return cells


def answers(kind, rate, size, random):
    """What each prompt earns, with a mean of `rate`, and the size of a cluster."""
    if kind == "partial credit":  # most answers are near 0 or 1 if the rate is
        return random.beta(2 * rate + 1e-9, 2 * (1 - rate), size), 1
    if kind == "0 or 1":
        return 1.0 * (random.random(size) < rate), 1
    # Half of what decides a pass belongs to the cluster.
    cluster_size = 2 if size < 20 else 5
    luck = random.normal(size=size // cluster_size).repeat(cluster_size) + random.normal(size=size)
    return 1.0 * (luck / 2**0.5 < ndtri(rate)), cluster_size


def simulated(figure, cases, trials, sizes):
    """`figure` gives one trial's estimate and the truth.

    A case ends before its `trials` once its coverage differs from `TARGET` with p < 0.001.
    """
    cells, random = defaultdict(list), np.random.default_rng(0)
    for kind, size, (rates, *more) in product(KINDS, sizes, cases):
        intervals = []
        while len(intervals) < trials:
            found = [figure(kind, size, random, rates, *more) for _ in range(200)]
            intervals += [estimate.interval for estimate, _ in found]
            count = len(intervals)
            coverage, width = cell(intervals, np.full(count, 1 / count), found[0][1])
            if binomtest(round(coverage * count), count, TARGET).pvalue < 0.001:
                break
        name = f"{'one task' if len(rates) == 1 else 'several tasks'}, {kind}"
        cells[name].append(((size, rates, *more), coverage, width))
    return cells


def scores(trials=10_000, sizes=SIZES):
    def figure(kind, size, random, rates):
        tasks = [task(n, *answers(kind, rate, size, random)) for n, rate in enumerate(rates)]
        return average(tasks), np.mean(rates)

    single = [[rate] for rate in (0.01, 0.05, 0.15, 0.3, 0.5, 0.9, 0.99)]
    return simulated(figure, [[rates] for rates in single + MIXES], trials, sizes)


def differences(trials=10_000, sizes=SIZES):
    """B answers a `share` of A's clusters anew, at `new_rate`, and the others as A did."""

    def figure(kind, size, random, rates, share, new_rate):
        a, b = [], []
        for number, rate in enumerate(rates):
            old, cluster_size = answers(kind, rate, size, random)
            new, _ = answers(kind, new_rate, size, random)
            is_new = (random.random(size // cluster_size) < share).repeat(cluster_size)
            a.append(task(number, old, cluster_size))
            b.append(task(number, np.where(is_new, new, old), cluster_size))
        return difference(average(a), average(b)).estimate, share * (new_rate - np.mean(rates))

    models = ([0.01], [0.5], [0.01] * 4 + [0.5], [0.5] * 5)
    cases = [
        (rates, *change) for rates in models for change in ((0.04, 0.99), (0.15, 0.99), (1, 0.5))
    ]
    return simulated(figure, cases, trials, sizes)


def show(cells):
    rows = []
    for name, found in cells.items():
        case, coverage, _ = min(found, key=lambda each: each[1])
        _, coverages, widths = zip(*found, strict=True)
        worst = " ".join(map(str, case))
        rows.append([name, len(found), coverage, worst, np.mean(coverages), np.mean(widths)])
    headers = ["Figure", "Cases", "Least coverage", "At", "Mean coverage", "Mean width"]
    print(tabulate(rows, headers, "github", ".3f"), end="\n\n", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (exact, scores, differences)}
    for name in sys.argv[1:] or ["large", *parts]:
        if name == "large":
            rows = [{"design": design.name, **simulate(design)} for design in DESIGNS]
            print(tabulate(rows, "keys", "github", ".3f"), end="\n\n", flush=True)
        else:
            show(parts[name]())
