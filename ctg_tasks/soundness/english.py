"""The test of English: is each word likelier where it stands than it is anywhere?

A word's gain is its log-probability after the words before it, less its log-frequency in English,
so a rare word costs nothing for being rare. Gains are capped: a likely phrase cannot pay for
nonsense elsewhere, and dull text has no advantage.
"""

import math
import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from tqdm import tqdm

from ctg_tasks.core.errors import CTGError
from ctg_tasks.soundness.degeneracy import FUNCTION_WORDS
from ctg_tasks.text import lexicon
from ctg_tasks.text.matching import index_of
from ctg_tasks.text.sentences import split_sentences

if TYPE_CHECKING:
    from ctg_tasks.soundness.language_model import Pythia, Tokens

# Larger models caught a few more dropped-in keywords at a third of the speed or less. A smaller one
# was hardly faster, and caught fewer.
NAME, REVISION = "EleutherAI/pythia-70m", "a39f36b100fe8a5377810d56c3f4789b9c53ac42"

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_WORD_OR_MARKS = re.compile(rf"{_WORD.pattern}|(?:[^\w\s]|_)+")
_LAST_LATIN = "\u024f"
_RARE, _UNSEEN = 1e-5, 1e-8
_LONGEST_PIECE = 600
_LEAST_GAIN, _MOST_GAIN = -5.0, 2.0
# The gains of n words may fall short of `_USUAL_GAIN` each by `_LUCK` times the root of n.
_USUAL_GAIN, _LUCK = 0.2, 2.0
_LEAST_KEYWORD_GAIN = -3.0
# The larger of two lines in the number of keywords: many keywords make any sentence odd.
_ALLOWED_SURPRISE = ((8.0, 1.6), (0.0, 3.3))
_STRUNG_SHARE = 0.7
_FEWEST_WORDS_BESIDE_A_LIST = 5
# Far more than rounding can move a margin.
_CLOSE_CALL = 0.1

Answer = tuple[str, Sequence[str]]
"""An answer, and the keywords that it was asked to use."""


class _Word(NamedTuple):
    """A word in lower case, or a run of punctuation marks."""

    text: str
    end: int
    gain: float


class EnglishTest:
    def __init__(self, model: "Pythia") -> None:
        self._model = model

    def passes(self, answers: Iterable[Answer]) -> list[bool]:
        """Whether each answer reads as English, which does not depend on the others."""
        asked = [(answer, tuple(keywords)) for answer, keywords in answers]
        pieces = {answer: _pieces(answer) for answer, _ in asked}
        distinct = sorted({piece for own in pieces.values() for piece in own})
        read = self._model.read(distinct)
        shown = tqdm(read, "Reading as English", len(distinct), leave=False, delay=3)
        words = {piece: _words(piece, tokens) for piece, tokens in shown}
        verdicts = {}
        for answer, keywords in dict.fromkeys(asked):
            margin = _margin(pieces[answer], words, keywords)
            if abs(margin) < _CLOSE_CALL:  # rounding depends on the batch, so read it without one
                alone = (next(self._model.read([piece])) for piece in pieces[answer])
                again = {piece: _words(piece, tokens) for piece, tokens in alone}
                margin = _margin(pieces[answer], again, keywords)
            verdicts[answer, keywords] = margin >= 0 and not _is_foreign(answer)
        return [verdicts[pair] for pair in asked]


def english_test_identity() -> str:
    """All from outside that a verdict depends on."""
    return f"{NAME}@{REVISION[:8]}+wordfreq-{version('wordfreq')}"


@cache
def load_english_test() -> EnglishTest:
    """The test, with its model. That is downloaded once, and afterwards needs no network."""
    from ctg_tasks.soundness.language_model import Pythia  # late: it imports torch

    try:
        return EnglishTest(Pythia(NAME, REVISION))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise CTGError(
            f'The test of English needs the model "{NAME}", which cannot be loaded: {cause}\n'
            "Run `ctg setup` on a machine that reaches Hugging Face, with the same HF_HOME."
        ) from None


def _pieces(answer: str) -> list[str]:
    """The sentences. Each is read without the others, or junk would be likely the second time."""
    pieces = []
    for start, end in split_sentences(answer):
        sentence = " ".join(answer[start:end].encode(errors="replace").decode().split())
        if sentence.isupper() or sentence.istitle():
            sentence = sentence.capitalize()
        is_long = len(sentence) > _LONGEST_PIECE
        pieces += textwrap.wrap(sentence, _LONGEST_PIECE) if is_long else [sentence]
    return list(filter(str.strip, pieces))


def _words(piece: str, tokens: "Tokens") -> list[_Word]:
    found = list(_WORD_OR_MARKS.finditer(piece))
    ends = [word.end() for word in found]
    scores = [0.0] * len(found)
    for end, score in tokens:
        scores[min(bisect_left(ends, end), len(found) - 1)] += score
    words: list[_Word] = []
    for word, score in zip(found, scores, strict=True):
        frequency, least, most = _expected(word[0])
        least = least if words else max(least, -1.0)  # any word may open a sentence
        words.append(_Word(word[0].lower(), word.end(), min(max(score - frequency, least), most)))
    return words


@lru_cache(maxsize=50_000)
def _expected(word: str) -> tuple[float, float, float]:
    """A word's log-frequency, and the least and the most that it can gain."""
    from wordfreq import word_frequency

    if not word[0].isalnum():
        return -3.0, _LEAST_GAIN if word in (".", ",") else -2.0, _MOST_GAIN
    frequency = word_frequency(word, "en", minimum=_UNSEEN)
    if frequency > _RARE or not _is_unknown(word.lower()):
        limits = -1.0 if word[0].isupper() else _LEAST_GAIN, _MOST_GAIN
    elif word[0].isupper():  # a name cannot be foreseen
        limits = 0.0, _MOST_GAIN
    else:  # a rare word hardly can, but a made-up one must earn nothing
        limits = (-1.0, _MOST_GAIN) if frequency > _UNSEEN else (-2.0, 0.0)
    return math.log(frequency), *limits


@lru_cache(maxsize=50_000)
def _is_unknown(word: str) -> bool:
    stem = word.partition("'")[0]
    return stem.isalpha() and stem not in FUNCTION_WORDS and not lexicon.lemmas(stem)


def _is_foreign(answer: str) -> bool:
    """The model knows other languages too, so the script and the dictionary must tell."""
    if 2 * sum(letter > _LAST_LATIN for letter in answer if letter.isalpha()) > len(answer):
        return True
    words = _WORD.findall(answer)
    if any(len(word) > 2 and word.lower() in FUNCTION_WORDS for word in words):
        return False
    unnamed = [word for word in words if word.islower()]
    return 2 * sum(map(_is_unknown, unnamed)) >= len(unnamed) > 5


def _margin(pieces: list[str], words: Mapping[str, list[_Word]], keywords: Sequence[str]) -> float:
    """How far an answer is above the floor: in each sentence, as a whole, and at its keywords."""
    waiting = {keyword.lower() for keyword in keywords} - FUNCTION_WORDS
    whole: list[_Word] = []
    first_uses, sentences_with_one = set(), set()
    for piece in pieces:
        own, find = words[piece], index_of(piece).find
        for keyword, spans in [(keyword, find(keyword)) for keyword in waiting]:
            if spans:
                waiting.remove(keyword)
                sentences_with_one.add(piece)
                first_uses.add(len(whole) + bisect_left(own, spans[0][1], key=attrgetter("end")))
        whole += own
    # More sentences give more chances of bad luck.
    worst = min((_fluency(words[piece]) for piece in pieces), default=0) + min(len(pieces) / 40, 1)
    fit = _keyword_fit(whole, sorted(first_uses)) + max(len(sentences_with_one) - 1, 0)
    return min(worst, _fluency(whole), fit)


def _fluency(words: list[_Word]) -> float:
    """Function words count twice: their places follow from grammar, whatever the subject."""
    gains = [word.gain for word in words]
    gains += [word.gain for word in words if word.text in FUNCTION_WORDS]
    return _LUCK + (sum(gains) - _USUAL_GAIN * len(gains)) / math.sqrt(len(gains) or 1)


def _keyword_fit(words: list[_Word], places: list[int]) -> float:
    """A keyword that was forced in is a surprise, and so is the word after it."""
    # An answer's first word has nothing to fit.
    around = [word for place in places for word in words[max(place, 1) : place + 2]]
    surprise = sum(_MOST_GAIN - max(word.gain, _LEAST_KEYWORD_GAIN) for word in around)
    allowed = max(base + step * len(places) for base, step in _ALLOWED_SURPRISE)
    return allowed * (_STRUNG_SHARE if _are_strung(words, places) else 1) - surprise


def _are_strung(words: list[_Word], places: list[int]) -> bool:
    """Whether three keywords or more make one list, or only function words join them."""
    gaps = [{word.text for word in words[one + 1 : other]} for one, other in pairwise(places)]
    if len(gaps) < 2:
        return False
    # With little else around it, a row of keywords may be a sentence: "Chefs wash, chop and fry."
    is_attached = len(words) - (places[-1] - places[0]) > _FEWEST_WORDS_BESIDE_A_LIST
    is_list = is_attached and all(gap <= {",", "and", "or"} for gap in gaps)
    is_glued = all(gap and gap <= FUNCTION_WORDS for gap in gaps)
    return is_list or (is_glued and (len(gaps) > 2 or not is_attached))
