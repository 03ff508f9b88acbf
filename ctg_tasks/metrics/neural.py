"""Perplexity and pairwise BLEURT over a task's answers."""

from itertools import permutations
from statistics import fmean

from ctg_tasks.metrics.diversity import groups_with_pairs
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.stats.estimate import Estimate, Scale, mean_of


def perplexity(outcomes: Outcomes) -> Estimate:
    from ctg_tasks.metrics.neural_models import load_language_model  # late: it imports torch

    rows = [row for row in outcomes.rows if row.verdict.usable]
    scores = load_language_model(outcomes.perplexity_model).score([(row.answer,) for row in rows])
    numbers = [outcomes.number_of[row.cluster] for row in rows]
    values = [scores[row.answer,] for row in rows]
    return mean_of(outcomes.clusters, numbers, values, Scale.POSITIVE)


def pbleurt(outcomes: Outcomes) -> Estimate:
    from ctg_tasks.metrics.neural_models import load_pair_scorer

    numbers, groups = groups_with_pairs(outcomes)
    pairs = (pair for answers in groups for pair in permutations(answers, 2))
    scores = load_pair_scorer(outcomes.bleurt_model).score(pairs)
    means = [fmean(scores[pair] for pair in permutations(answers, 2)) for answers in groups]
    return mean_of(outcomes.clusters, numbers, means, Scale.ANY)
