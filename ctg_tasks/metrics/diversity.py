"""How much a model's answers differ from one another."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, pairwise

import numpy as np

from ctg_tasks.metrics.bleu import Tokenizer, mean_pairwise_bleu
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.stats.estimate import Estimate, Scale, jackknife, mean_of, undefined
from ctg_tasks.text.words import answer_words


def groups_with_pairs(outcomes: Outcomes) -> tuple[list[int], list[list[str]]]:
    """The cluster number and the answers of each group that has at least two."""
    groups = {key: answers for key, answers in outcomes.answer_groups.items() if len(answers) > 1}
    return [cluster for cluster, _ in groups], list(groups.values())


def pbleu(outcomes: Outcomes) -> Estimate:
    tokenize = Tokenizer()
    numbers, groups = groups_with_pairs(outcomes)
    scores = mean_pairwise_bleu(list(map(tokenize, answers)) for answers in groups)
    return mean_of(outcomes.clusters, numbers, scores, Scale.POSITIVE)


def distinct_2(outcomes: Outcomes) -> Estimate:
    return _unique_share(
        outcomes, lambda answers: chain.from_iterable(map(pairwise, map(answer_words, answers)))
    )


def diverse_rate(outcomes: Outcomes) -> Estimate:
    return _unique_share(outcomes, lambda answers: answers)


def _unique_share(outcomes: Outcomes, units: Callable[[list[str]], Iterable[Hashable]]) -> Estimate:
    """Unique units over all units, for each template and then averaged."""
    by_template: dict[str | int, dict[int, list[str]]] = {}
    for (cluster, template), answers in outcomes.answer_groups.items():
        by_template.setdefault(template, {})[cluster] = answers
    shape = (len(by_template), len(outcomes.clusters))
    unique, totals, own = np.zeros((shape[0], 1)), np.zeros(shape), np.zeros(shape)
    for row, groups in enumerate(by_template.values()):
        # Leaving a cluster out removes just those units that no other cluster has.
        owner: dict[Hashable, int] = {}
        nobody = shape[1]
        for cluster, answers in groups.items():
            found = list(units(answers))
            totals[row, cluster] = len(found)
            for unit in set(found):
                owner[unit] = nobody if unit in owner else cluster
        unique[row] = len(owner)
        owners = np.fromiter(owner.values(), np.intp, len(owner))
        own[row] = np.bincount(owners, minlength=nobody + 1)[:nobody]
    present = np.flatnonzero(totals.sum(axis=0))
    if not len(present):
        return undefined(Scale.RATE)
    total = totals.sum(axis=1, keepdims=True)
    # The first column is the figure itself, and the others are without one cluster each.
    tops = np.hstack([unique, (unique - own)[:, present]])
    bottoms = np.hstack([total, (total - totals)[:, present]])
    with np.errstate(invalid="ignore"):
        shares = (tops / np.maximum(bottoms, 1)).sum(axis=0) / (bottoms > 0).sum(axis=0)
    names = [outcomes.clusters[number] for number in present]
    return jackknife(shares[0], shares[1:], names, Scale.RATE, int(total.sum()))
