"""sacreBLEU's sentence BLEU for every ordered pair in a group, with n-grams extracted once."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.metrics.estimate import Floats

ORDERS = 4
# Comparing all rows at once takes rows x rows x columns cells; this bounds that memory.
_CELLS = 2_000_000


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


def mean_pairwise_bleu(sentences: Sequence[list[int]]) -> float:
    scores = pairwise_bleu(sentences)
    count = len(sentences)
    return float((scores.sum() - scores.trace()) / (count * (count - 1)))


def pairwise_bleu(sentences: Sequence[list[int]]) -> Floats:
    """Row i, column j is `sentence_bleu(sentence i, [sentence j])`."""
    lengths = np.array([len(sentence) for sentence in sentences])
    matches = _matches(sentences, lengths)
    totals = (lengths - np.arange(ORDERS)[:, None])[:, :, None]
    counted = totals > 0  # the effective order: a short sentence has no long n-grams
    # Exponential smoothing: each order with no match counts half of the one before.
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=0))
    log_precision = (np.log(100 * smoothed / np.maximum(totals, 1)) * counted).sum(axis=0)
    log_brevity = np.minimum(0, 1 - lengths / np.maximum(lengths, 1)[:, None])
    scores = np.exp(log_precision / np.maximum(counted.sum(axis=0), 1) + log_brevity)
    return np.where(matches[0] > 0, scores, 0.0)


def _matches(sentences: Sequence[list[int]], lengths: NDArray[np.intp]) -> NDArray[np.int64]:
    """Clipped n-gram matches, by order, hypothesis and reference."""
    count = len(sentences)
    matches = np.zeros((ORDERS, count, count), dtype=np.int64)
    tokens = np.fromiter(chain.from_iterable(sentences), np.int64, int(lengths.sum()))
    owners = np.repeat(np.arange(count), lengths)
    ends = np.repeat(np.cumsum(lengths), lengths)
    starts, grams = np.arange(len(tokens)), np.zeros(len(tokens), dtype=np.int64)
    for order in range(ORDERS):
        fits = starts + order < ends[starts]
        starts = starts[fits]
        if not len(starts):
            break
        distinct, grams = np.unique(grams[fits] << 32 | tokens[starts + order], return_inverse=True)
        cells = np.bincount(grams * count + owners[starts], minlength=len(distinct) * count)
        table = cells.reshape(len(distinct), count)
        shared = (table > 0).sum(axis=1) > 1
        table = table[shared]
        # An n-gram that only one sentence has cannot begin a longer shared one.
        starts, grams = starts[shared[grams]], grams[shared[grams]]
        step = max(1, _CELLS // count**2)
        for first in range(0, len(table), step):
            block = table[first : first + step]
            matches[order] += np.minimum(block[:, :, None], block[:, None, :]).sum(axis=0)
    diagonal = np.arange(count)
    matches[:, diagonal, diagonal] = np.maximum(lengths - np.arange(ORDERS)[:, None], 0)
    return matches
