"""How well `ctg_ladder` measures a model of known skill.

python -m benchmarks.ladder [simulated] [scripted] [written]
"""

import sys
from pathlib import Path

import numpy as np
import yaml
from tabulate import tabulate

from benchmarks.ladder_writer import story
from ctg_tasks import check
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.settings import Settings
from ctg_tasks.io.display import interval, number
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.scoring.judging import score_responses, summarise
from ctg_tasks.stats.crossing import half_point
from ctg_tasks.stats.estimate import Figure, Scale, mean_of
from ctg_tasks.stats.paired import significant_leads
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.stacks import LADDER, RUNGS
from ctg_tasks.tasks.suite import load_suite

PROMPTS_A_RUNG = LADDER.prompts_a_rung
COUNTS = np.tile(RUNGS, PROMPTS_A_RUNG)
NUMBERS = np.arange(len(COUNTS))
CLUSTERS = list(map(str, NUMBERS))
# The pass rate at n constraints, for a model that passes half of the time at `held`.
CURVES = {
    "Each constraint fails by itself": lambda n, held: 0.5 ** (n / held),
    "Logistic, gentle": lambda n, held: 1 / (1 + np.exp(0.3 * (n - held))),
    "Logistic, steep": lambda n, held: 1 / (1 + np.exp(0.8 * (n - held))),
    "Logistic in the logarithm": lambda n, held: 1 / (1 + (n / held) ** 2),
    "A tenth is junk at every rung": lambda n, held: 0.9 / (1 + 0.8 * np.exp(0.5 * (n - held))),
}


def ladder(seed=0, **settings):
    return load_suite(Catalog().definitions("ctg_ladder")[0], Settings(seed=seed, **settings))


def simulate(curve, runs, skills=(2, 6, 8, 14)):
    """Return how often the interval holds the true skill, and how often a skill of 8 is found to
    beat one of 6: first by the score, then by `constraints_held`."""
    random, covered, found = np.random.default_rng(0), [], []
    for _ in range(runs):
        passed = {held: random.random(len(COUNTS)) < curve(COUNTS, held) for held in skills}
        fits = {held: half_point(CLUSTERS, NUMBERS, COUNTS, passed[held]) for held in skills}
        covered += [fit.interval[0] <= held <= fit.interval[1] for held, fit in fits.items()]
        scores = [mean_of(CLUSTERS, NUMBERS, passed[held], Scale.RATE) for held in (8, 6)]
        pairs = scores, [fits[8], fits[6]]
        found.append([significant_leads(pair, [(0, 1)])[0] for pair in pairs])
    return np.mean(covered), *np.mean(found, axis=0)


def simulated():
    rows = [[name, *simulate(curve, 100)] for name, curve in CURVES.items()]
    headers = ["Curve", "Coverage", "6 from 8, by score", "By constraints_held"]
    print(tabulate(rows, headers, "github", floatfmt=".1%"))


def misses_of(item, held):
    """Draw the parts that a model misses, independently, if it keeps `held` half of the time."""
    chance, kept = Chance(item.id, held), 0.5 ** (1 / held)
    return {at for at in range(len(item.constraint.parts)) if chance.below(10**6) >= kept * 10**6}


def scripted():
    suite, rows = ladder(english=False), []
    for held in (2, 6, 8, 12, 20, 40):
        misses = [misses_of(item, held) for item in suite.items]
        parts = (item.constraint.to_dict()["parts"] for item in suite.items)
        outcomes = score_responses(suite.items, list(map(story, parts, misses)), suite.settings)
        wrong = sum(
            part.passed == (at in missed)
            for outcome, missed in zip(outcomes, misses, strict=True)
            for at, part in enumerate(outcome.verdict.parts)
        )
        (fit,) = summarise("", outcomes, ["constraints_held"], suite.settings).estimates.values()
        shown = METRICS["constraints_held"].worded(Figure.of(fit))
        junk = sum(bool(outcome.verdict.fault) for outcome in outcomes)
        rows.append([held, f"{number(shown.value)} {interval(shown.low, shown.high)}", wrong, junk])
    print(tabulate(rows, ["Holds", "Measured", "Parts misjudged", "Taken for junk"], "github"))


def written_verdicts():
    stories = yaml.safe_load(Path(__file__).with_name("ladder_stories.yaml").read_text("utf-8"))
    items = ladder().items
    return [
        check(items[at].constraint, text, prompt=items[at].prompt) for at, text in stories.items()
    ]


def written():
    for verdict in written_verdicts():
        print(len(verdict.parts), "sound" if verdict.sound else verdict.fault, verdict.reason)


if __name__ == "__main__":
    parts = {"simulated": simulated, "scripted": scripted, "written": written}
    for part in sys.argv[1:] or parts:
        parts[part]()
