"""The test of English. An answer fails if much of it is junk, or the sentence that earns its score.

Calling good text junk reorders a leaderboard, and letting odd text pass costs little. So one odd
sentence elsewhere proves nothing, and neither does a fragment.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

from ctg_tasks.core.errors import CTGError
from ctg_tasks.soundness.fluency import Sentence, junk_among
from ctg_tasks.soundness.vocabulary import FUNCTION_WORDS, WORD, is_unknown
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.sentences import split_sentences
from ctg_tasks.text.words import answer_words

if TYPE_CHECKING:
    from ctg_tasks.soundness.language_model import Pythia

# Larger models caught a few more dropped-in keywords at a third of the speed or less. A smaller one
# was hardly faster, and caught fewer.
NAME, REVISION = "EleutherAI/pythia-70m", "a39f36b100fe8a5377810d56c3f4789b9c53ac42"

# In strong models' stories, shorter sentences fail ten times as often as the rest.
_SHORTEST_SENTENCE = 6
_SHORTEST_LINE = 10  # with no closing mark, as in verse or a list
_MUCH = 1 / 3
# So many sentences are read of each answer. The larger sample is for one that has shown junk.
_FIRST_SAMPLE, _SECOND_SAMPLE = 4, 30
_FEW_DECIDING, _MOST_DECIDING = 2, 5
_PIECE = re.compile(r"\S.{0,599}(?!\S)|\S{1,600}", re.S)  # what the model is given at once
_LAST_LATIN = "\u024f"


class Answer(NamedTuple):
    """`deciding` has, for each part of the constraint, the offsets in `text` that earned it.
    `one_sentence` says that one was asked for."""

    text: str
    keywords: tuple[str, ...] = ()
    deciding: tuple[tuple[int, ...], ...] = ()
    one_sentence: bool = False


class EnglishTest:
    def __init__(self, model: "Pythia") -> None:
        self._model = model

    def passes(self, answers: Sequence[Answer]) -> list[bool]:
        """Whether each answer reads as English, which does not depend on the others."""
        english = (answer for answer in set(answers) if not _is_foreign(answer.text))
        readings = {answer: _Reading(answer) for answer in english}
        read = {sentence for own in readings.values() for sentence in own.to_read_first()}
        junk = junk_among(read, self._model)
        failed = {answer for answer, own in readings.items() if own.is_earned_by(junk)}
        samples = {
            answer: own.sample(_SECOND_SAMPLE)
            for answer, own in readings.items()
            if answer not in failed and not junk.isdisjoint(own.sample(_FIRST_SAMPLE))
        }
        junk |= junk_among(set(chain(*samples.values())) - read, self._model)
        failed |= {answer for answer, sample in samples.items() if _share_of(junk, sample) >= _MUCH}
        return [answer in readings and answer not in failed for answer in answers]


class _Reading:
    """An answer's sentences, and which of them to read."""

    def __init__(self, answer: Answer) -> None:
        pieces = list(_pieces(answer))
        starts, self._texts = [start for start, _ in pieces], [text for _, text in pieces]
        self._words_so_far = list(accumulate(text.count(" ") + 1 for text in self._texts))
        # A story has room for its keywords, so one sentence with several is the writer's choice.
        self._keywords = answer.keywords if answer.one_sentence or len(pieces) == 1 else ()
        parts = [
            sorted({max(0, bisect_right(starts, offset) - 1) for offset in offsets})
            for offsets in (answer.deciding if pieces else ())
        ]
        # Each sentence is one more chance of a false alarm, and a ladder's story may have ten.
        self._has_many_deciding = len(set(chain(*parts))) > _FEW_DECIDING
        self._deciding = [
            [
                self._sentence(n)
                for n in numbers[:_MOST_DECIDING]
                if not _is_fragment(self._texts[n])
            ]
            for numbers in parts
        ]

    def to_read_first(self) -> Iterator[Sentence]:
        return chain(self.sample(_FIRST_SAMPLE), *self._deciding)

    def sample(self, size: int) -> list[Sentence]:
        """The sentences at evenly spaced words, so a long one may be drawn several times."""
        if not self._texts:
            return []
        words = ((step + 0.5) / size * self._words_so_far[-1] for step in range(size))
        return [self._sentence(bisect_right(self._words_so_far, word)) for word in words]

    def is_earned_by(self, junk: set[Sentence]) -> bool:
        """Whether junk makes half of the sentences that keep some part of the constraint."""
        return any(_share_of(junk, sentences) >= 0.5 for sentences in self._deciding if sentences)

    def _sentence(self, number: int) -> Sentence:
        text = self._texts[number]
        is_in_doubt = self._has_many_deciding or _is_fragment(text)
        return Sentence(_in_sentence_case(text), self._keywords, is_in_doubt)


def _pieces(answer: Answer) -> Iterator[tuple[int, str]]:
    """Each sentence after its offset, or the pieces of a very long one.

    Each is read without the others, or junk would be likely the second time.
    """
    text = answer.text
    spans: Sequence[tuple[int, int]] = split_sentences(text)
    if answer.one_sentence and all(_is_fragment(text[start:end]) for start, end in spans):
        spans = [(0, len(text))]  # full stops must not hide a sentence that is junk
    for start, end in spans:
        for piece in _PIECE.finditer(text, start, end):
            yield piece.start(), " ".join(piece[0].encode(errors="replace").decode().split())


def _in_sentence_case(text: str) -> str:
    """A capital marks a name, which is no evidence. So a text in capitals must lose them."""
    words = WORD.findall(text)
    if len(words) < 4 or sum(word[0].isupper() for word in words) <= 0.75 * len(words):
        return text
    return re.sub(r"^\W*\w|\bi\b", lambda letter: letter[0].upper(), text.lower())


def _is_fragment(text: str) -> bool:
    return len(answer_words(text)) < (_SHORTEST_SENTENCE if is_finished(text) else _SHORTEST_LINE)


def _share_of(junk: set[Sentence], sample: Sequence[Sentence]) -> float:
    """A fragment counts half, so only an answer that is nearly all such junk has much of it."""
    weights = (0.5 if _is_fragment(own.text) else 1 for own in sample if own in junk)
    return sum(weights) / len(sample)


def _is_foreign(answer: str) -> bool:
    """The model knows other languages too, so the script and the dictionary must tell."""
    if 2 * sum(letter > _LAST_LATIN for letter in answer if letter.isalpha()) > len(answer):
        return True
    words = WORD.findall(answer)
    if any(len(word) > 2 and word.lower() in FUNCTION_WORDS for word in words):
        return False
    unnamed = [word for word in words if word.islower()]
    return len(unnamed) > 5 and sum(map(is_unknown, unnamed)) >= len(unnamed) / 2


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
