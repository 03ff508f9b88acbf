"""Whether the figures of sampled runs are honest: `python -m benchmarks.samples [TRIALS]`.

A simulated model has its own chance on each prompt, and related prompts are alike. Each run draws
fresh samples, which go through the real metrics, the real test of a lead, and the test of flips.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from tabulate import tabulate

from ctg_tasks import Verdict
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.stats.flips import changed_prompts
from ctg_tasks.stats.paired import difference, significant_gaps

FIGURES = ("sound_score", "pass_all", "pass_any", "unreliable_rate")
GAP = 0.3  # in skill, between a model and a better one


class Design(NamedTuple):
    """`spread` is how far prompts differ. At 0 each sample is a toss of one coin, and at 10 nearly
    every prompt is always right or always wrong."""

    clusters: int
    prompts_each: int
    samples: int
    skill: float
    spread: float


DESIGNS = (
    Design(100, 1, 4, 0.8, 1.0),
    Design(100, 1, 4, 0.0, 0.0),
    Design(100, 1, 4, 0.0, 10.0),
    Design(20, 5, 4, -1.0, 1.0),
    Design(20, 1, 8, 2.0, 1.0),
    Design(40, 1, 16, 0.0, 1.0),
    Design(100, 1, 1, 0.0, 1.0),
)


def truths(design: Design, skill: float) -> dict[str, float]:
    normal, weights = np.polynomial.hermite_e.hermegauss(201)
    chance = ndtr(skill + design.spread * normal)
    all_right, all_wrong = chance**design.samples, (1 - chance) ** design.samples
    values = chance, all_right, 1 - all_wrong, 1 - all_right - all_wrong
    return {
        name: weights @ value / weights.sum() for name, value in zip(FIGURES, values, strict=True)
    }


def outcomes_of(is_right: np.ndarray, design: Design) -> Outcomes:
    verdict = Verdict(True, 1.0, "")
    return Outcomes(
        Outcome(f"{n}", f"{n // design.prompts_each}", {}, verdict, "", sound_score=right, sample=k)
        for n, own in enumerate(is_right.astype(float).tolist())
        for k, right in enumerate(own)
    )


def simulate(design: Design, trials: int) -> dict[str, float]:
    """How often each interval covers the truth, and two runs of one model are told apart."""
    rng, prompts = np.random.default_rng(0), design.clusters * design.prompts_each
    true, better = truths(design, design.skill), truths(design, design.skill + GAP)
    hits = []
    for _ in range(trials):
        of_cluster = rng.normal(size=design.clusters).repeat(design.prompts_each)
        ease = design.skill + design.spread * (of_cluster + rng.normal(size=prompts)) / 2**0.5
        drawn = [
            rng.random((prompts, design.samples)) < ndtr(ease + gap)[:, None] for gap in (0, 0, GAP)
        ]
        run, twin, other = (outcomes_of(is_right, design) for is_right in drawn)
        estimates = {name: METRICS[name].compute(run) for name in FIGURES}
        score, score_of = estimates["sound_score"], METRICS["sound_score"].compute
        estimates["difference"] = difference(score, score_of(other)).estimate
        wanted = true | {"difference": better["sound_score"] - true["sound_score"]}
        hit = {
            name: estimate.interval[0] - 1e-9 <= wanted[name] <= estimate.interval[1] + 1e-9
            for name, estimate in estimates.items()
        }
        right_a, right_b = drawn[0].sum(axis=1), drawn[1].sum(axis=1)
        changed = changed_prompts(right_a, design.samples, right_b, design.samples, True)
        hit["called different"] = significant_gaps([score, score_of(twin)])[0, 1]
        hit["any prompt lost"] = (changed & (right_b < right_a)).any()
        hits.append(hit)
    return {name: float(np.mean([hit[name] for hit in hits])) for name in hits[0]}


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 4000
    rows = [design._asdict() | simulate(design, count) for design in DESIGNS]
    print(tabulate(rows, "keys", "github", floatfmt=".3f"))
