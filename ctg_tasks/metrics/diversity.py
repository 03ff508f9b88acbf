"""How much a model's answers differ from one another.

BLEU is sacreBLEU's for every ordered pair in a group, with the n-grams extracted only once.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, permutations
from operator import attrgetter
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.metrics.outcomes import Outcomes, numbered, template_of
from ctg_tasks.stats.estimate import Estimate, Floats, Scale, jackknife, mean_of, undefined
from ctg_tasks.text.words import answer_words

ORDERS = 4
# Groups are scored together up to this many tokens: few numpy calls, and arrays that fit a cache.
_BATCH_TOKENS = 30_000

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


def mean_pairwise_bleu(groups: Iterable[Sequence[Sentence]]) -> list[float]:
    """For each group of two or more, the mean over its ordered pairs of different members."""
    return [
        float((scores.sum() - scores.trace()) / (scores.size - len(scores)))
        for batch in _batches(groups)
        for scores in pairwise_bleu(batch)
    ]


def _batches(groups: Iterable[Sequence[Sentence]]) -> Iterator[list[Sequence[Sentence]]]:
    batch, tokens = [], 0
    for group in groups:
        batch.append(group)
        tokens += sum(map(len, group))
        if tokens > _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def pairwise_bleu(groups: Sequence[Sequence[Sentence]]) -> list[Floats]:
    """For each group, a matrix whose row i and column j is `sentence_bleu(i, [j])`."""
    sizes = np.array([len(group) for group in groups])
    sentences = list(chain.from_iterable(groups))
    lengths = np.array([len(sentence) for sentence in sentences])
    tokens = np.fromiter(chain.from_iterable(sentences), np.int64, int(lengths.sum()))
    # The matrices lie end to end, and sentence i meets sentence j at cell origins[i] + j.
    widths = np.repeat(sizes, sizes)
    origins = np.cumsum(widths) - widths - np.repeat(np.cumsum(sizes) - sizes, sizes)
    hypotheses = np.repeat(np.arange(len(sentences)), widths)
    references = np.arange(len(hypotheses)) - origins[hypotheses]
    matches = np.zeros((ORDERS, len(hypotheses)))
    group_of = np.repeat(np.arange(len(groups)), sizes)
    for order, (rows, columns, counts) in enumerate(_matches(tokens, lengths, group_of)):
        matches[order, origins[rows] + columns] = counts
    scores = _bleu(matches, lengths[hypotheses], lengths[references])
    cells = np.split(scores, np.cumsum(sizes**2)[:-1])
    return [matrix.reshape(size, size) for matrix, size in zip(cells, sizes, strict=True)]


def _matches(tokens: Ints, lengths: Ints, group_of: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """For each order, the pairs of sentences with n-grams in common, and their clipped counts."""
    from scipy.sparse import csr_matrix

    sentence_at = np.repeat(np.arange(len(lengths)), lengths)
    ends = np.cumsum(lengths)[sentence_at]
    starts, grams = np.arange(len(tokens)), group_of[sentence_at]
    for order in range(ORDERS):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        if not len(starts):
            return
        # An n-gram is a shorter one and a token. Equal ones end up together, by sentence.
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
    totals = lengths - np.arange(ORDERS)[:, None]
    counted = totals > 0  # the effective order: a short sentence has no long n-grams
    # Exponential smoothing: each order with no match counts half of the one before.
    smoothed = np.where(matches > 0, matches, 1 / (1 << np.cumsum(matches == 0, axis=0)))
    log_precision = (np.log(100 * smoothed / np.maximum(totals, 1)) * counted).sum(axis=0)
    log_brevity = np.minimum(0, 1 - reference_lengths / np.maximum(lengths, 1))
    scores = np.exp(log_precision / np.maximum(counted.sum(axis=0), 1) + log_brevity)
    return np.where(matches[0] > 0, scores, 0.0)


def groups_with_pairs(outcomes: Outcomes) -> tuple[list[int], list[list[str]]]:
    """The cluster number and the answers of each group that has at least two."""
    groups = {key: answers for key, answers in outcomes.answer_groups.items() if len(answers) > 1}
    return [cluster for cluster, _ in groups], list(groups.values())


def pbleu(outcomes: Outcomes) -> Estimate:
    tokenize = Tokenizer()
    numbers, groups = groups_with_pairs(outcomes)
    scores = mean_pairwise_bleu(list(map(tokenize, answers)) for answers in groups)
    return mean_of(outcomes.clusters, numbers, scores, Scale.POSITIVE)


def pbleurt(outcomes: Outcomes) -> Estimate:
    from ctg_tasks.metrics.neural_models import load_pair_scorer

    numbers, groups = groups_with_pairs(outcomes)
    pairs = (pair for answers in groups for pair in permutations(answers, 2))
    scores = load_pair_scorer(outcomes.settings.bleurt_model).score(pairs)
    means = [fmean(scores[pair] for pair in permutations(answers, 2)) for answers in groups]
    return mean_of(outcomes.clusters, numbers, means, Scale.ANY)


_ANSWER, _IS_USABLE = attrgetter("answer"), attrgetter("verdict.usable")


def distinct_2(outcomes: Outcomes) -> Estimate:
    places = np.flatnonzero(outcomes.values(_IS_USABLE))
    words = [answer_words(outcomes.rows[place].answer) for place in places.tolist()]
    pairs = numbered(chain.from_iterable(map(pairwise, words)))
    counts = np.array([max(0, len(own) - 1) for own in words], np.intp)
    return _unique_share(outcomes, places.repeat(counts), pairs)


def diverse_rate(outcomes: Outcomes) -> Estimate:
    places = np.flatnonzero(outcomes.values(_IS_USABLE))
    return _unique_share(outcomes, places, outcomes.codes(_ANSWER)[places])


def _unique_share(outcomes: Outcomes, places: Ints, units: Ints) -> Estimate:
    """Unique units over all units, for each template and then averaged. `places` has each one's
    row."""
    if not len(units):
        return undefined(Scale.RATE)
    templates, clusters = outcomes.codes(template_of)[places], outcomes.cluster_numbers[places]
    shape, kinds = (templates.max() + 1, len(outcomes.clusters)), units.max() + 1
    cells = np.ravel_multi_index((templates, clusters), shape)

    def counted(own: Ints) -> Ints:
        return np.bincount(own, minlength=np.prod(shape)).reshape(shape)

    # Leaving a cluster out removes just those units that no other cluster has.
    _, first = np.unique(cells * kinds + units, return_index=True)
    _, found, owners = np.unique((templates * kinds + units)[first], True, return_counts=True)
    totals, own = counted(cells), counted(cells[first[found[owners == 1]]])
    unique = counted(cells[first[found]]).sum(axis=1, keepdims=True)
    present = np.flatnonzero(totals.sum(axis=0))
    total = totals.sum(axis=1, keepdims=True)
    # The first column is the figure itself, and the others are without one cluster each.
    tops = np.hstack([unique, (unique - own)[:, present]])
    bottoms = np.hstack([total, (total - totals)[:, present]])
    with np.errstate(invalid="ignore"):
        shares = (tops / np.maximum(bottoms, 1)).sum(axis=0) / (bottoms > 0).sum(axis=0)
    names = [outcomes.clusters[number] for number in present]
    return jackknife(shares[0], shares[1:], names, Scale.RATE, int(total.sum()))
