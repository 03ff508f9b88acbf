"""How much a model's answers differ from one another.

BLEU is sacreBLEU's for every ordered pair in a group. It is computed here with arrays, since
`ordered_commongen` has 635,904 such pairs. A cluster is a group of related prompts, and standard
errors come from how the clusters differ.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, permutations
from operator import attrgetter
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.metrics.outcomes import Outcomes, diversity_group, numbered
from ctg_tasks.stats.estimate import Estimate, Floats, Scale, jackknife, undefined
from ctg_tasks.text.words import answer_words

ORDERS = 4
_GROUPS_AT_ONCE = 32  # for few numpy calls, on arrays that still fit the processor's cache

Sentence = list[int]
Ints = NDArray[np.int64]


class Tokenizer(dict[str, list[int]]):
    """sacreBLEU's 13a tokens as numbers. Its rules never cross a space, so words are cached."""

    def __init__(self) -> None:
        from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

        self._split = Tokenizer13a()
        self._numbers: dict[str, int] = {}

    def __missing__(self, word: str) -> list[int]:
        numbers = self[word] = self._uncached(word)
        return numbers

    def _uncached(self, text: str) -> list[int]:
        known = self._numbers
        return [known.setdefault(token, len(known)) for token in self._split(text).split()]

    def __call__(self, text: str) -> list[int]:
        if "\n" in text:  # the one exception: a hyphen at a line's end joins two words
            return self._uncached(text.rstrip())
        return list(chain.from_iterable(map(self.__getitem__, text.split())))


def pairwise_bleu(groups: Sequence[Sequence[Sentence]]) -> list[Floats]:
    """For each group, a matrix whose row i and column j is `sentence_bleu(i, [j])`."""
    sizes = np.array([len(group) for group in groups])
    sentences = list(chain.from_iterable(groups))
    lengths = np.array([len(sentence) for sentence in sentences])
    tokens = np.fromiter(chain.from_iterable(sentences), np.int64, int(lengths.sum()))
    # The groups' matrices lie end to end in one flat array, in which sentence i meets sentence j
    # at cell offsets[i] + j. `hypotheses` and `references` have each cell's i and j.
    widths = np.repeat(sizes, sizes)
    offsets = np.cumsum(widths) - widths - np.repeat(np.cumsum(sizes) - sizes, sizes)
    hypotheses = np.repeat(np.arange(len(sentences)), widths)
    references = np.arange(len(hypotheses)) - offsets[hypotheses]
    matches = np.zeros((ORDERS, len(hypotheses)))
    group_of = np.repeat(np.arange(len(groups)), sizes)
    for order, (rows, columns, counts) in enumerate(_matches(tokens, lengths, group_of)):
        matches[order, offsets[rows] + columns] = counts
    scores = _bleu(matches, lengths[hypotheses], lengths[references])
    cells = np.split(scores, np.cumsum(sizes**2)[:-1])
    return [matrix.reshape(size, size) for matrix, size in zip(cells, sizes, strict=True)]


def _matches(tokens: Ints, lengths: Ints, group_of: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each n, yield three arrays: two sentences of one group, and how many n-grams they share.
    All the sentences' `tokens` lie end to end. A count is clipped, as BLEU's is."""
    from scipy.sparse import csr_matrix

    sentence_at = np.repeat(np.arange(len(lengths)), lengths)
    ends = np.cumsum(lengths)[sentence_at]
    starts, grams = np.arange(len(tokens)), group_of[sentence_at]
    for order in range(ORDERS):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        if not len(starts):
            return
        # An n-gram's code joins the number of its first n - 1 tokens (or of its group) to its last
        # token. Sorting brings equal n-grams together, in order of sentence.
        codes = grams[fits] << 32 | tokens[starts + order]
        by_code = np.argsort(codes, kind="stable")
        starts, codes = starts[by_code], codes[by_code]
        owners, places = sentence_at[starts], np.arange(len(starts))
        new_gram = np.diff(codes, prepend=-1) != 0
        new_owner = new_gram | (np.diff(owners, prepend=-1) != 0)
        grams = np.maximum.accumulate(places * new_gram)
        # Each repeat within a sentence is a feature of its own, so a dot product clips the counts.
        features = grams + places - np.maximum.accumulate(places * new_owner)
        has = csr_matrix((np.ones(len(starts)), (owners, features)), (len(lengths), len(starts)))
        shared = (has @ has.T).tocoo()
        yield shared.row, shared.col, shared.data


def _bleu(matches: Floats, lengths: Ints, reference_lengths: Ints) -> Floats:
    """Each pair's BLEU, from its `matches` of each order and its two sentences' lengths."""
    totals = lengths - np.arange(ORDERS)[:, None]
    counted = totals > 0  # the effective order: a short sentence has no long n-grams
    # Exponential smoothing: each order with no match counts half of the one before.
    smoothed = np.where(matches > 0, matches, 1 / (1 << np.cumsum(matches == 0, axis=0)))
    log_precision = (np.log(100 * smoothed / np.maximum(totals, 1)) * counted).sum(axis=0)
    log_brevity = np.minimum(0, 1 - reference_lengths / np.maximum(lengths, 1))
    scores = np.exp(log_precision / np.maximum(counted.sum(axis=0), 1) + log_brevity)
    return np.where(matches[0] > 0, scores, 0.0)


def groups_with_pairs(outcomes: Outcomes) -> tuple[list[int], list[list[str]]]:
    """The cluster's index and the answers of each group that has at least two."""
    groups = {key: answers for key, answers in outcomes.answer_groups.items() if len(answers) > 1}
    return outcomes.indexes_of(cluster for cluster, _ in groups), list(groups.values())


def pbleu(outcomes: Outcomes) -> Estimate:
    tokenize = Tokenizer()
    cluster_indexes, groups = groups_with_pairs(outcomes)
    means = []
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        batch = [list(map(tokenize, group)) for group in groups[start : start + _GROUPS_AT_ONCE]]
        for scores in pairwise_bleu(batch):  # whose diagonal has each answer against itself
            means.append(float((scores.sum() - scores.trace()) / (scores.size - len(scores))))
    return outcomes.mean(cluster_indexes, means, Scale.POSITIVE)


def pbleurt(outcomes: Outcomes) -> Estimate:
    from ctg_tasks.metrics.neural_models import load_pair_scorer  # late: it imports torch

    cluster_indexes, groups = groups_with_pairs(outcomes)
    pairs = (pair for answers in groups for pair in permutations(answers, 2))
    scores = load_pair_scorer(outcomes.settings.bleurt_model).score(pairs)
    means = [fmean(scores[pair] for pair in permutations(answers, 2)) for answers in groups]
    return outcomes.mean(cluster_indexes, means, Scale.ANY)


_ANSWER, _IS_USABLE = attrgetter("answer"), attrgetter("verdict.usable")


def distinct_2(outcomes: Outcomes) -> Estimate:
    usable = np.flatnonzero(outcomes.values(_IS_USABLE))
    words = [answer_words(outcomes.rows[index].answer) for index in usable.tolist()]
    pairs = numbered(chain.from_iterable(map(pairwise, words)))
    pairs_per_answer = np.array([max(0, len(own) - 1) for own in words], np.intp)
    return _distinct_share(outcomes, pairs, usable.repeat(pairs_per_answer))


def diverse_rate(outcomes: Outcomes) -> Estimate:
    usable = np.flatnonzero(outcomes.values(_IS_USABLE))
    return _distinct_share(outcomes, outcomes.codes(_ANSWER)[usable], usable)


def _distinct_share(outcomes: Outcomes, units: Ints, rows: Ints) -> Estimate:
    """Distinct units over all units, within each `diversity_group` and then averaged. A unit is an
    answer or a pair of words, as a number. `rows` has the row that each is from."""
    if not len(units):
        return undefined(Scale.RATE)
    groups, clusters = outcomes.codes(diversity_group)[rows], outcomes.cluster_indexes[rows]
    shape = (groups.max() + 1, len(outcomes.clusters))
    vocabulary = units.max() + 1
    cells = np.ravel_multi_index((groups, clusters), shape)

    def table_of(own_cells: Ints) -> Ints:
        return np.bincount(own_cells, minlength=np.prod(shape)).reshape(shape)

    # Keep each unit once for each cell, then once for each group, counting its clusters.
    _, in_cell = np.unique(cells * vocabulary + units, return_index=True)
    group_units = (groups * vocabulary + units)[in_cell]
    _, in_group, cluster_counts = np.unique(group_units, return_index=True, return_counts=True)
    first_cells, totals = cells[in_cell[in_group]], table_of(cells)
    distinct = table_of(first_cells).sum(axis=1, keepdims=True)
    total = totals.sum(axis=1, keepdims=True)
    # Leaving a cluster out removes just those distinct units that no other cluster has.
    exclusive = table_of(first_cells[cluster_counts == 1])
    present = np.flatnonzero(totals.sum(axis=0))
    # The first column is the figure itself, and the others are without one cluster each.
    numerators = np.hstack([distinct, (distinct - exclusive)[:, present]])
    denominators = np.hstack([total, (total - totals)[:, present]])
    with np.errstate(invalid="ignore"):
        sums = (numerators / np.maximum(denominators, 1)).sum(axis=0)
        shares = sums / (denominators > 0).sum(axis=0)
    names = [outcomes.clusters[index] for index in present]
    size = max(len(names), len(units) // outcomes.samples_per_prompt)
    return jackknife(shares[0], shares[1:], names, Scale.RATE, size)
