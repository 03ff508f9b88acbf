"""How well the ladders measure a model of known skill.

python -m benchmarks.ladder [simulated] [joined] [scripted] [satisfiable] [written]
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
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.io.display import interval, number
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runs.ladders import LONG, SHORT
from ctg_tasks.scoring.judging import score_responses, summarise
from ctg_tasks.stats.crossing import half_point
from ctg_tasks.stats.estimate import Figure, Scale, mean_of
from ctg_tasks.stats.paired import significant_leads
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.stacks import LADDER, LONG_LADDER, LONG_RUNGS, RUNGS, SIZE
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


def ladder(seed=0, task=SHORT, **settings):
    return load_suite(Catalog().definitions(task)[0], Settings(seed=seed, **settings))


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


def harder_when_long(n, held):
    """Each constraint fails by itself, and twice as often in the long ladder's story."""
    rate = 0.5 ** (n / held) if held < RUNGS[-1] else 0.5 ** (n / held / 2)
    return np.where(n > RUNGS[-1], rate**2, rate)


def simulate_joined(curve, runs, skills=(6, 20, 40, 70)):
    """Return how often the interval from both ladders holds the true skill."""
    random, covered = np.random.default_rng(0), []
    counts = np.concatenate([COUNTS, np.tile(LONG_RUNGS, LONG_LADDER.prompts_a_rung)])
    verdicts = {passed: Verdict(passed, float(passed), "") for passed in (False, True)}
    for held in skills * runs:
        passed = random.random(len(counts)) < curve(counts, held)
        rows = (
            Outcome(str(n), str(n), {SIZE: counts[n]}, verdicts[passed[n]], "")
            for n in range(len(counts))
        )
        low, high = METRICS["constraints_held"].compute(Outcomes(rows)).interval
        covered.append(low <= held <= high)
    return np.mean(covered)


def joined():
    curves = CURVES | {"Twice as hard in a long story": harder_when_long}
    rows = [[name, simulate_joined(curve, 100)] for name, curve in curves.items()]
    print(tabulate(rows, ["Curve", "Coverage"], "github", floatfmt=".1%"))


def misses_of(item, held):
    """Draw the parts that a model misses, independently, if it keeps `held` half of the time."""
    chance, kept = Chance(item.id, held), 0.5 ** (1 / held)
    return {at for at in range(len(item.constraint.parts)) if chance.below(10**6) >= kept * 10**6}


def scripted():
    suite, rows = ladder(english=False), []
    items = suite.items + ladder(task=LONG).items
    for held in (2, 6, 12, 20, 28, 40, 70, 200):
        misses = [misses_of(item, held) for item in items]
        parts = (item.constraint.to_dict()["parts"] for item in items)
        outcomes = score_responses(items, list(map(story, parts, misses)), suite.settings)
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


def satisfiable(seeds=20):
    """Write a story for each prompt of the long ladder, and check it."""
    items = [item for seed in range(seeds) for item in ladder(seed, LONG).items]
    stories = (story(item.constraint.to_dict()["parts"]) for item in items)
    passed = [
        check(item.constraint, text, prompt=item.prompt).passed
        for item, text in zip(items, stories, strict=True)
    ]
    print(f"{sum(passed):,} of {len(items):,} stories keep every rule.")


def written_verdicts(task=SHORT):
    name = "long_ladder_stories.yaml" if task == LONG else "ladder_stories.yaml"
    stories = yaml.safe_load(Path(__file__).with_name(name).read_text("utf-8"))
    items = ladder(task=task).items
    return [
        check(items[at].constraint, text, prompt=items[at].prompt) for at, text in stories.items()
    ]


def written():
    for verdict in written_verdicts() + written_verdicts(LONG):
        print(len(verdict.parts), "sound" if verdict.sound else verdict.fault, verdict.reason)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (simulated, joined, scripted, satisfiable, written)}
    for part in sys.argv[1:] or parts:
        parts[part]()
