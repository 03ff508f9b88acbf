"""Whether one sentence is junk: its words are out of order, or its keywords were forced in.

A word's gain is its log-probability after the words before it, less its log-frequency in English,
so a rare word costs nothing for being rare. Gains are capped: a likely phrase cannot pay for
nonsense elsewhere, and dull text has no advantage.

The rates beside the thresholds are from the tuning half of `python -m benchmarks.soundness`.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from tqdm import tqdm

from ctg_tasks.core.chance import Chance
from ctg_tasks.soundness.vocabulary import FUNCTION_WORDS, WORD, is_unknown
from ctg_tasks.text.matching import index_of

if TYPE_CHECKING:
    from ctg_tasks.soundness.language_model import Pythia, Tokens

_WORD_OR_MARKS = re.compile(rf"{WORD.pattern}|(?:[^\w\s]|_)+")
_RARE_FREQUENCY, _UNSEEN_FREQUENCY = 1e-5, 1e-8
_LOG_FREQUENCY_OF_A_MARK = -3.0
_MIN_GAIN, _MAX_GAIN, _USUAL_GAIN = -5.0, 2.0, 0.6

# Two thresholds of fluency. Below the first are 89% of shuffled sentences, and 0.03% of the
# sentences in strong models' stories. Below the second are 98% and 1.4%.
_SURELY_SHUFFLED, _PERHAPS_SHUFFLED = -4.5, -1.5
# Between the two, a sentence's lead in log-likelihood over its best shuffle is added to its
# fluency. Then 97% of shuffled sentences fail, and 0.14% of the stories' own.
_SHUFFLES, _WEIGHT_OF_THE_LEAD, _MIN_FLUENCY_WITH_LEAD = 24, 0.5, -2.85

_MIN_KEYWORDS = 3  # one or two are often a surprise in good writing
_MIN_KEYWORD_GAIN = -3.0
# The surprise allowed, as a base and an amount per keyword. Under 1% of human sentences have more.
_ALLOWED_SURPRISE, _ALLOWED_SURPRISE_IN_A_ROW = (3.0, 3.3), (5.0, 1.35)
_MAX_WORDS_BESIDE_A_ROW = 5

# Rounding depends on the batch, so a sentence this close to a threshold is read again alone.
_TOLERANCE = 0.1


class Sentence(NamedTuple):
    """A sentence, and any keywords that must fit into it.

    If `is_lenient`, its word order counts against it only if it is surely shuffled.
    """

    text: str
    keywords: tuple[str, ...] = ()
    is_lenient: bool = False

    @property
    def fluency_threshold(self) -> float:
        return _SURELY_SHUFFLED if self.is_lenient else _PERHAPS_SHUFFLED


class _Word(NamedTuple):
    """A word in lower case, or a run of marks. `weight` is how much it says about word order."""

    text: str
    end: int
    gain: float
    weight: float


class _Prior(NamedTuple):
    """A word's log-frequency, the caps on its gain and its weight. None depends on context."""

    log_frequency: float
    min_gain: float
    max_gain: float
    weight: float


def junk_among(sentences: Iterable[Sentence], model: "Pythia") -> set[Sentence]:
    """The sentences that are junk. No verdict depends on the other sentences."""
    by_text = defaultdict(set)
    for sentence in sentences:
        by_text[sentence.text].add(sentence)
    junk: set[Sentence] = set()
    read = tqdm(model.read(by_text), "Reading as English", len(by_text), leave=False, delay=3)
    for text, tokens in read:
        words = _words(text, tokens)
        junk.update(sentence for sentence in by_text[text] if _is_junk(sentence, words, model))
    return junk


def _is_junk(sentence: Sentence, words: list[_Word], model: "Pythia") -> bool:
    """Judge a sentence by its scores from the batch, unless it is a close call."""
    fluency = _fluency(words)
    fit = _keyword_fit(sentence, words)
    if fluency > sentence.fluency_threshold + _TOLERANCE and fit > _TOLERANCE:
        return False
    if fluency < _SURELY_SHUFFLED - _TOLERANCE or fit < -_TOLERANCE:
        return True
    return _is_junk_when_read_alone(sentence, model)


def _is_junk_when_read_alone(sentence: Sentence, model: "Pythia") -> bool:
    """Judge a close call, by scores that no batch has affected and by the sentence's shuffles."""
    ((_, tokens),) = model.read([sentence.text])
    words = _words(sentence.text, tokens)
    fluency = _fluency(words)
    if fluency < _SURELY_SHUFFLED or _keyword_fit(sentence, words) < 0:
        return True
    if fluency >= sentence.fluency_threshold or not (shuffles := _shuffles(sentence.text)):
        return False
    # An unusual sentence is still far likelier than its words in another order. Junk is not.
    best_shuffle = max(_log_likelihood(shuffled) for _, shuffled in model.read(shuffles))
    lead = _log_likelihood(tokens) - best_shuffle
    return fluency + _WEIGHT_OF_THE_LEAD * lead < _MIN_FLUENCY_WITH_LEAD


def _log_likelihood(tokens: "Tokens") -> float:
    return sum(score for _, score in tokens)


def _shuffles(text: str) -> list[str]:
    """The same words in other orders, with the capital and the closing mark where they were."""
    body = text.rstrip(".!?\"'")
    words = body.split()
    ending = text[len(body) :]
    chance = Chance(text)
    if words and words[0] != "I" and not is_unknown(words[0].lower()):
        words[0] = words[0].lower()
    orders = {" ".join(chance.shuffled(words)) for _ in range(_SHUFFLES)} - {" ".join(words)}
    if text[0].isupper():
        orders = {order[0].upper() + order[1:] for order in orders}
    return [order + ending for order in orders]


def _words(text: str, tokens: "Tokens") -> list[_Word]:
    """Each word with its gain, from the log-probabilities of its tokens."""
    found = list(_WORD_OR_MARKS.finditer(text))
    ends = [word.end() for word in found]
    scores = [0.0] * len(found)
    for end, score in tokens:  # a token counts for the word in which it ends
        scores[min(bisect_left(ends, end), len(found) - 1)] += score
    words: list[_Word] = []
    for word, score in zip(found, scores, strict=True):
        log_frequency, min_gain, max_gain, weight = _prior(word[0])
        if not words:  # any word may open a sentence
            min_gain, weight = max(min_gain, -2.0), 0.5
        gain = min(max(score - log_frequency, min_gain), max_gain)
        words.append(_Word(word[0].lower(), word.end(), gain, weight))
    return words


@lru_cache(maxsize=50_000)
def _prior(word: str) -> _Prior:
    from wordfreq import word_frequency  # late: `check` may never need it

    if not word[0].isalnum():
        if word[0] in ".,!?":
            return _Prior(_LOG_FREQUENCY_OF_A_MARK, _MIN_GAIN, _MAX_GAIN, weight=1)
        return _Prior(_LOG_FREQUENCY_OF_A_MARK, -2.0, _MAX_GAIN, weight=0)
    frequency = word_frequency(word, "en", minimum=_UNSEEN_FREQUENCY)
    log_frequency = math.log(frequency)
    if word in FUNCTION_WORDS or word == "I":  # grammar places these, whatever the subject
        return _Prior(log_frequency, _MIN_GAIN, _MAX_GAIN, weight=2)
    is_name_or_number = not word[0].islower()
    is_rare = frequency <= _RARE_FREQUENCY and is_unknown(word)
    is_made_up = frequency <= _UNSEEN_FREQUENCY and is_rare and not is_name_or_number
    if is_made_up:  # it earns nothing
        return _Prior(log_frequency, -2.0, 0.0, weight=1)
    if is_name_or_number or is_rare:  # these cannot be foreseen, so they are no evidence
        return _Prior(log_frequency, -1.0, _MAX_GAIN, weight=0)
    return _Prior(log_frequency, _MIN_GAIN, _MAX_GAIN, weight=1)


def _fluency(words: list[_Word]) -> float:
    """How far the gains are above the usual, scaled like a z-score, so few words prove little."""
    excess = sum(word.weight * (word.gain - _USUAL_GAIN) for word in words)
    return excess / math.sqrt(sum(word.weight for word in words) or 1)


def _keyword_fit(sentence: Sentence, words: list[_Word]) -> float:
    """The surprise that is allowed at the keywords, less the surprise that there is.

    A keyword that was forced in is a surprise, and so is the word after it.
    """
    keywords = {keyword.lower() for keyword in sentence.keywords} - FUNCTION_WORDS
    first_uses = (spans[0] for spans in map(index_of(sentence.text).find, keywords) if spans)
    indices = sorted({bisect_left(words, end, key=attrgetter("end")) for _, end in first_uses})
    if len(indices) < _MIN_KEYWORDS:
        return math.inf
    # A sentence's first word has nothing to fit.
    around = [word for index in indices for word in words[max(index, 1) : index + 2]]
    surprise = sum(_MAX_GAIN - max(word.gain, _MIN_KEYWORD_GAIN) for word in around)
    is_a_row = _stand_in_a_row(words, indices)
    base, per_keyword = _ALLOWED_SURPRISE_IN_A_ROW if is_a_row else _ALLOWED_SURPRISE
    return base + per_keyword * len(indices) - surprise


def _stand_in_a_row(words: list[_Word], indices: list[int]) -> bool:
    """Whether the keywords, which are the words at `indices`, are merely strung together.

    They are if they make a list that is tacked onto a sentence, or make nearly the whole sentence
    with only function words between them: "The dog of the ball in the park."
    """
    gaps = [{word.text for word in words[left + 1 : right]} for left, right in pairwise(indices)]
    if len(words) - (indices[-1] - indices[0]) > _MAX_WORDS_BESIDE_A_ROW:
        return all(gap <= {",", "and", "or"} for gap in gaps)
    # With little else around it, a list may be a sentence: "Chefs wash, chop and fry."
    return all(gap and gap <= FUNCTION_WORDS for gap in gaps)
