"""`--precision` and `--until-decided` on simulated models: `python -m benchmarks.stopping [RUNS]`.

The tasks have the clusters and the order of `ordered_commongen,ctg_structural`, and answers have
the lengths of SmolLM2-135M-Instruct's.
"""

import sys
from functools import cache

import numpy as np
from scipy.special import ndtri
from tabulate import tabulate
from tqdm import trange

from ctg_tasks.analysis.stopping import Decision, Ending, Precision, Reading, in_rounds
from ctg_tasks.core.settings import Settings
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.spreading import spread
from ctg_tasks.tasks.suite import load_suite

TOKENS = {"ordered_commongen": 30, "ctg_insen": 730, "ctg_order": 730, "ctg_len": 510}
# What a pass depends on, as shares of its variance. The first two are the same for all models.
CLUSTER, PROMPT, OWN_CLUSTER, OWN_PROMPT = 0.2, 0.2, 0.05, 0.55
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


def last_round(goal, rates, random):
    """`rates` has each model's true pass rate on each task."""

    def luck(names, numbers, of_cluster, of_prompt):
        shared = random.normal(0, of_cluster**0.5, len(names))[numbers]
        return shared + random.normal(0, of_prompt**0.5, len(numbers))

    common = [luck(*task, CLUSTER, PROMPT) for task in tasks()]
    passed = {
        model: [
            1.0 * (shared + luck(*task, OWN_CLUSTER, OWN_PROMPT) < ndtri(rate))
            for shared, task, rate in zip(common, tasks(), own, strict=True)
        ]
        for model, own in rates.items()
    }

    def ask(model, sizes):
        parts = zip(tasks(), passed[model], sizes, TOKENS.values(), strict=True)
        return [
            Reading(mean_of(names, numbers[:size], own[:size], Scale.RATE), own[:size], tokens)
            for (names, numbers), own, size, tokens in parts
        ]

    return list(in_rounds(goal, list(rates), [len(own) for own in common], ask))[-1]


def simulate(goal, rates, runs):
    random = np.random.default_rng(0)
    return [last_round(goal, rates, random) for _ in trange(runs, leave=False, delay=2)]


def share(rounds):
    return np.mean([last.share for last in rounds])


def precision(rates, points, runs):
    """The coverage of the last interval, and the share of the tokens."""
    rounds, truth = simulate(Precision(points), {"A": rates}, runs), np.mean(rates)
    covered = [last.scores["A"].low <= truth <= last.scores["A"].high for last in rounds]
    return np.mean(covered), share(rounds)


def decision(rates, gap, runs):
    """How often B is called better, and A; the coverage; and the share of the tokens."""
    rounds = simulate(Decision(), {"A": rates, "B": np.add(rates, gap)}, runs)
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
