"""How often the 95% intervals cover the truth, by simulation: `python -m benchmarks.intervals`."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr
from tabulate import tabulate

from ctg_tasks.stats.estimate import ALPHA, Estimate, Floats, Scale, mean_of
from ctg_tasks.stats.paired import difference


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


if __name__ == "__main__":
    rows = [{"design": design.name, **simulate(design)} for design in DESIGNS]
    print(tabulate(rows, "keys", "github", ".3f"))
