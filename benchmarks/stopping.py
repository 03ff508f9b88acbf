"""Stopping early on simulated models: `python -m benchmarks.stopping [RUNS]`.

The tasks have the clusters and the order of `ordered_commongen,ctg_structural`, and answers have
the lengths of SmolLM2-135M-Instruct's.
"""

import sys
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri
from tabulate import tabulate
from tqdm import trange

from ctg_tasks.analysis.stopping import Decision, Ending, Precision, Reading, in_rounds
from ctg_tasks.core.settings import Settings
from ctg_tasks.stats.estimate import Figure, Scale, mean_of
from ctg_tasks.stats.paired import average
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.spreading import spread
from ctg_tasks.tasks.suite import load_suite

TOKENS = {"ordered_commongen": 30, "ctg_insen": 730, "ctg_order": 730, "ctg_len": 510}
# What a pass depends on, as shares of its variance. The first two are the same for all models.
CLUSTER, PROMPT, OWN_CLUSTER, OWN_PROMPT = 0.2, 0.2, 0.05, 0.55
SAMPLING = 0.5  # the part of the last that each sample draws anew
WEAK, MIDDLING, STRONG = (0.1, 0.08, 0.03, 0.01), (0.3, 0.3, 0.4, 0.1), (0.8, 0.9, 0.97, 0.4)
COURSES = {
    "rises, then falls": (-24, -16, -10, -5, -2, 0, -3, -7, -11, -15),
    "rises throughout": (-27, -24, -21, -18, -15, -12, -9, -6, -3, 0),
    "levels off": (-25, -15, -9, -5, -3, -2, -1, 0, -1, -1),
    "one is 2.5 points above nine": (0, *[-2.5] * 9),
}


@cache
def tasks():
    """Each task's clusters, and that of each prompt in the order in which they are asked."""
    suites = (load_suite(each, Settings()) for each in Catalog().definitions(",".join(TOKENS)))
    asked = ([item.cluster for item in spread(suite.items, 0)] for suite in suites)
    return [(list(map(str, names)), numbers) for names, numbers in map(numbered, asked)]


def numbered(clusters):
    return np.unique(clusters, return_inverse=True)


def answers(rates, random, samples=1):
    """For each model and task, the share of each prompt's samples that pass.

    `rates` has each model's true pass rate on each task.
    """

    def luck(names, numbers, of_cluster, of_prompt):
        shared = random.normal(0, of_cluster**0.5, len(names))[numbers]
        return shared + random.normal(0, of_prompt**0.5, len(numbers))

    def passed(common, task, rate):
        if samples == 1:
            return 1.0 * (common + luck(*task, OWN_CLUSTER, OWN_PROMPT) < ndtri(rate))
        own = luck(*task, OWN_CLUSTER, OWN_PROMPT * (1 - SAMPLING))
        chance = ndtr((ndtri(rate) - common - own) / (OWN_PROMPT * SAMPLING) ** 0.5)
        return random.binomial(samples, chance) / samples

    common = [luck(*task, CLUSTER, PROMPT) for task in tasks()]
    return {model: list(map(passed, common, tasks(), own)) for model, own in rates.items()}


def readings(passed, sizes):
    parts = zip(tasks(), passed, sizes, TOKENS.values(), strict=True)
    return [
        Reading(mean_of(names, numbers[:size], own[:size], Scale.RATE), own[:size], tokens)
        for (names, numbers), own, size, tokens in parts
    ]


def last_round(goal, rates, random, samples):
    passed, totals = answers(rates, random, samples), [len(numbers) for _, numbers in tasks()]
    rounds = in_rounds(goal, list(rates), totals, lambda name, sizes: readings(passed[name], sizes))
    return list(rounds)[-1]


def simulate(goal, rates, runs, samples=1):
    random = np.random.default_rng(0)
    return [last_round(goal, rates, random, samples) for _ in trange(runs, leave=False, delay=2)]


def on_a_budget(rates, prompts, runs):
    """The bias and the coverage of `--max-cost`, if a wrong answer costs five times as much.

    The budget is for so many prompts on average. The tasks take turns, and the last answer is the
    one that leaves too little for another.
    """
    random, truth, figures = np.random.default_rng(0), np.mean(rates), []
    for _ in trange(runs, leave=False, delay=2):
        passed = answers({"A": rates}, random)["A"]
        in_turn = np.transpose([own[:200] for own in passed]).ravel()
        count = np.searchsorted(np.cumsum(5 - 4 * in_turn), prompts * (5 - 4 * truth)) + 1
        sizes = [len(range(first, count, len(passed))) for first in range(len(passed))]
        figures.append(Figure.of(average([task.score for task in readings(passed, sizes)])))
    bias = np.mean([figure.value for figure in figures]) - truth
    return bias, np.mean([figure.low <= truth <= figure.high for figure in figures])


def share(rounds):
    return np.mean([last.share for last in rounds])


def precision(rates, points, runs, samples=1):
    """The coverage of the last interval, and the share of the tokens."""
    rounds, truth = simulate(Precision(points), {"A": rates}, runs, samples), np.mean(rates)
    covered = [last.scores["A"].low <= truth <= last.scores["A"].high for last in rounds]
    return np.mean(covered), share(rounds)


def decision(rates, gap, runs, samples=1):
    """How often B is called better, and A; the coverage; and the share of the tokens."""
    rounds = simulate(Decision(), {"A": rates, "B": np.add(rates, gap)}, runs, samples)
    dropped = [np.mean([last.dropped == [model] for last in rounds]) for model in "AB"]
    leads = [(*lead,) for last in rounds for lead in last.leads.items()]
    covered = [lead.low <= (gap if other == "A" else -gap) <= lead.high for other, lead in leads]
    return *dropped, np.mean(covered), share(rounds)


def best_of(points, runs):
    """How often a step within the tolerance is chosen, how often that is claimed and wrongly so,
    and the tokens against those of asking every step what the chosen one was asked."""
    rates = {str(n): np.add((0.4, 0.4, 0.5, 0.3), gap / 100) for n, gap in enumerate(points)}
    rounds, tokens = simulate(Decision(), rates, runs), list(TOKENS.values())
    found = [points[int(next(iter(last.scores)))] >= -2 for last in rounds]
    shown = [last.ending is not Ending.TOO_FEW_PROMPTS for last in rounds]
    wrong = np.greater(shown, found)
    equally = sum(len(points) * np.dot(last.sizes, tokens) for last in rounds)
    return *np.mean([found, shown, wrong], axis=1), sum(last.tokens for last in rounds) / equally


def show(headers, rows):
    print(tabulate(rows, headers, "github", floatfmt=".1%"), end="\n\n", flush=True)


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 2000
    models = {"weak": WEAK, "middling": MIDDLING, "strong": STRONG}
    show(
        ["Model", "Precision", "Coverage", "Tokens"],
        [[m, f"±{p}", *precision(models[m], p / 100, runs)] for m in models for p in (3, 5)],
    )
    pairs = [("weak", 0), ("weak", 5), ("weak", 10), *(("middling", n) for n in (0, 5, 10))]
    show(
        ["A", "Gap", "B is better", "A is better", "Coverage", "Tokens"],
        [[m, gap, *decision(models[m], gap / 100, runs // (4 if gap else 1))] for m, gap in pairs],
    )
    show(
        ["The score", "Found", "Shown", "Wrongly", "Tokens"],
        [[name, *best_of(points, runs // 20)] for name, points in COURSES.items()],
    )
    show(
        ["Four samples", "Coverage at ±3", "Equal models are called different"],
        [
            [m, precision(rates, 0.03, runs, 4)[0], sum(decision(rates, 0, runs, 4)[:2])]
            for m, rates in models.items()
        ],
    )
    show(
        ["Model", "A budget for so many prompts", "Bias", "Coverage"],
        [[m, n, *on_a_budget(models[m], n, runs)] for m in models for n in (40, 200)],
    )
