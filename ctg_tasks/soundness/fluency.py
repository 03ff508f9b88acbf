"""Whether one sentence is junk: its words are out of order, or its keywords were forced in.

A word's gain is its log-probability after the words before it, less its log-frequency in English,
so a rare word costs nothing for being rare. Gains are capped: a likely phrase cannot pay for
nonsense elsewhere, and dull text has no advantage.

The rates beside the thresholds are from the tuning half of `python -m benchmarks.soundness`.
"""

import math
import re
from bisect import bisect_left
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
_RARE, _UNSEEN = 1e-5, 1e-8
_LOG_FREQUENCY_OF_A_MARK = -3.0
_LEAST_GAIN, _MOST_GAIN, _USUAL_GAIN = -5.0, 2.0, 0.6

# Below the first are 89% of shuffled sentences, and 0.03% of those in strong models' stories.
# Below the second are 98% and 1.4%. Between the two, a sentence is held against its own shuffles.
_SURELY_SHUFFLED, _PERHAPS_SHUFFLED = -4.5, -1.5
# With that, 97% of shuffled sentences fail, and 0.14% of the stories' own.
_SHUFFLES, _WEIGHT_OF_THE_LEAD, _LEAST_FLUENCY_WITH_LEAD = 24, 0.5, -2.85

_FEWEST_KEYWORDS = 3  # one or two are often a surprise in good writing
_LEAST_KEYWORD_GAIN = -3.0
# The surprise that is allowed in all, and for each keyword. Under 1% of human sentences have more.
_ALLOWED_SURPRISE, _ALLOWED_IF_STRUNG = (3.0, 3.3), (5.0, 1.35)
_MOST_WORDS_BESIDE_A_ROW = 5

# Far more than rounding, which depends on the batch, can move a figure.
_TOLERANCE = 0.1


class Sentence(NamedTuple):
    """A sentence, and any keywords that must fit into it. With `benefit_of_the_doubt`, its word
    order counts against it only if it is surely shuffled."""

    text: str
    keywords: tuple[str, ...] = ()
    benefit_of_the_doubt: bool = False

    @property
    def least_sound_fluency(self) -> float:
        return _SURELY_SHUFFLED if self.benefit_of_the_doubt else _PERHAPS_SHUFFLED


class _Word(NamedTuple):
    """A word in lower case, or a run of marks. `weight` is how much it says about word order."""

    text: str
    end: int
    gain: float
    weight: float


class _Prior(NamedTuple):
    """What holds for a word wherever it stands."""

    log_frequency: float
    least_gain: float
    most_gain: float
    weight: float


def junk_among(sentences: Iterable[Sentence], model: "Pythia") -> set[Sentence]:
    """Those that are junk. No verdict depends on the other sentences."""
    sentences = set(sentences)
    texts = list({sentence.text for sentence in sentences})
    read = tqdm(model.read(texts), "Reading as English", len(texts), leave=False, delay=3)
    words = {text: _words(text, tokens) for text, tokens in read}
    return {sentence for sentence in sentences if _is_junk(sentence, words[sentence.text], model)}


def _is_junk(sentence: Sentence, words: list[_Word], model: "Pythia") -> bool:
    fluency, fit = _fluency(words), _keyword_fit(sentence, words)
    if fluency > sentence.least_sound_fluency + _TOLERANCE and fit > _TOLERANCE:
        return False
    if fluency < _SURELY_SHUFFLED - _TOLERANCE or fit < -_TOLERANCE:
        return True
    return _is_junk_when_read_alone(sentence, model)


def _is_junk_when_read_alone(sentence: Sentence, model: "Pythia") -> bool:
    ((_, tokens),) = model.read([sentence.text])
    words = _words(sentence.text, tokens)
    fluency = _fluency(words)
    if fluency < _SURELY_SHUFFLED or _keyword_fit(sentence, words) < 0:
        return True
    if fluency >= sentence.least_sound_fluency or not (shuffles := _shuffles(sentence.text)):
        return False
    # An unusual sentence is still far likelier than its words in another order. Junk is not.
    best_shuffle = max(_log_likelihood(own) for _, own in model.read(shuffles))
    lead = _log_likelihood(tokens) - best_shuffle
    return fluency + _WEIGHT_OF_THE_LEAD * lead < _LEAST_FLUENCY_WITH_LEAD


def _log_likelihood(tokens: "Tokens") -> float:
    return sum(score for _, score in tokens)


def _shuffles(text: str) -> list[str]:
    """The same words in other orders, with the capital and the closing mark where they were."""
    body = text.rstrip(".!?\"'")
    words, ending, chance = body.split(), text[len(body) :], Chance(text)
    if words and words[0] != "I" and not is_unknown(words[0].lower()):
        words[0] = words[0].lower()
    orders = {" ".join(chance.shuffled(words)) for _ in range(_SHUFFLES)} - {" ".join(words)}
    if text[0].isupper():
        orders = {order[0].upper() + order[1:] for order in orders}
    return [order + ending for order in orders]


def _words(text: str, tokens: "Tokens") -> list[_Word]:
    found = list(_WORD_OR_MARKS.finditer(text))
    ends = [word.end() for word in found]
    scores = [0.0] * len(found)
    for end, score in tokens:
        scores[min(bisect_left(ends, end), len(found) - 1)] += score
    words: list[_Word] = []
    for word, score in zip(found, scores, strict=True):
        log_frequency, least, most, weight = _prior(word[0])
        if not words:  # any word may open a sentence
            least, weight = max(least, -2.0), 0.5
        gain = min(max(score - log_frequency, least), most)
        words.append(_Word(word[0].lower(), word.end(), gain, weight))
    return words


@lru_cache(maxsize=50_000)
def _prior(word: str) -> _Prior:
    from wordfreq import word_frequency  # late: `check` may never need it

    if not word[0].isalnum():
        if word[0] in ".,!?":
            return _Prior(_LOG_FREQUENCY_OF_A_MARK, _LEAST_GAIN, _MOST_GAIN, weight=1)
        return _Prior(_LOG_FREQUENCY_OF_A_MARK, -2.0, _MOST_GAIN, weight=0)
    frequency = word_frequency(word, "en", minimum=_UNSEEN)
    log_frequency = math.log(frequency)
    if word in FUNCTION_WORDS or word == "I":  # grammar places these, whatever the subject
        return _Prior(log_frequency, _LEAST_GAIN, _MOST_GAIN, weight=2)
    is_name_or_number = not word[0].islower()
    is_rare = frequency <= _RARE and is_unknown(word)
    if frequency <= _UNSEEN and is_rare and not is_name_or_number:  # made up, so it earns nothing
        return _Prior(log_frequency, -2.0, 0.0, weight=1)
    if is_name_or_number or is_rare:  # these cannot be foreseen, so they are no evidence
        return _Prior(log_frequency, -1.0, _MOST_GAIN, weight=0)
    return _Prior(log_frequency, _LEAST_GAIN, _MOST_GAIN, weight=1)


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
    places = sorted({bisect_left(words, end, key=attrgetter("end")) for _, end in first_uses})
    if len(places) < _FEWEST_KEYWORDS:
        return math.inf
    # A sentence's first word has nothing to fit.
    around = [word for place in places for word in words[max(place, 1) : place + 2]]
    surprise = sum(_MOST_GAIN - max(word.gain, _LEAST_KEYWORD_GAIN) for word in around)
    in_all, for_each = _ALLOWED_IF_STRUNG if _are_strung(words, places) else _ALLOWED_SURPRISE
    return in_all + for_each * len(places) - surprise


def _are_strung(words: list[_Word], places: list[int]) -> bool:
    """Whether the keywords are a list that is tacked onto a sentence, or are nearly all of one
    with only function words between them."""
    gaps = [{word.text for word in words[one + 1 : other]} for one, other in pairwise(places)]
    if len(words) - (places[-1] - places[0]) > _MOST_WORDS_BESIDE_A_ROW:
        return all(gap <= {",", "and", "or"} for gap in gaps)
    # With little else around it, a list may be a sentence: "Chefs wash, chop and fry."
    return all(gap and gap <= FUNCTION_WORDS for gap in gaps)
