"""The test of English. An answer fails if much of it is junk, or the sentence that earns its score.

Junk is a sentence that a small language model finds shuffled, or forced around its keywords.
Calling good text junk reorders a leaderboard, and letting odd text pass costs little. So one odd
sentence elsewhere proves nothing, and neither does a fragment.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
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
_MIN_WORDS_IN_A_SENTENCE = 6
_MIN_WORDS_IN_A_LINE = 10  # with no closing mark, as in verse or a list
_MAX_JUNK_SHARE = 1 / 3
_MIN_KNOWN_SHARE = 0.8
_ANSWERS_AT_A_TIME = 10_000  # which bounds the memory
# How many sentences of an answer are tested. The second sample is drawn if the first has junk.
_FIRST_SAMPLE, _SECOND_SAMPLE = 4, 30
# Each deciding sentence is one more chance of a false alarm, and a ladder's story may have ten.
_MAX_DECIDING_JUDGED_STRICTLY = 2
_MAX_DECIDING_TESTED = 5  # for each part of the constraint
_PIECE = re.compile(r"\S.{0,599}(?!\S)|\S{1,600}", re.S)  # what the model is given at once
_LAST_LATIN_LETTER = "\u024f"


class TextToTest(NamedTuple):
    """An answer, and whether the prompt asked for `one_sentence`.

    `deciding` has, for each part of the constraint, the offsets in `text` that earned its score.
    """

    text: str
    keywords: tuple[str, ...] = ()
    deciding: tuple[tuple[int, ...], ...] = ()
    one_sentence: bool = False
    is_reply: bool = False

    @classmethod
    def of_reply(cls, sentences: Iterable[str]) -> "TextToTest":
        """Only a reply's English prose is tested: no fragment, list, code or other language."""
        return cls("\n".join(filter(_is_english_prose, sentences)), is_reply=True)


class EnglishTest:
    def __init__(self, model: "Pythia") -> None:
        self._model = model

    def passes(self, answers: Sequence[TextToTest]) -> list[bool]:
        """Whether each answer reads as English. No result depends on the other answers."""
        english = sorted(answer for answer in set(answers) if not _is_foreign(answer.text))
        passed = set()
        for start in range(0, len(english), _ANSWERS_AT_A_TIME):
            passed |= self._passing(english[start : start + _ANSWERS_AT_A_TIME])
        return [answer in passed for answer in answers]

    def _passing(self, answers: list[TextToTest]) -> set[TextToTest]:
        """Test a few sentences of each answer, then more of any answer in which one is junk."""
        samplers = {answer: _SentenceSampler(answer) for answer in answers}
        tested = set[Sentence]().union(*(sampler.first_round() for sampler in samplers.values()))
        junk = junk_among(tested, self._model)

        failed, second_samples = set(), {}
        for answer, sampler in samplers.items():
            if sampler.earns_by_junk(junk):
                failed.add(answer)
            elif not junk.isdisjoint(sampler.sample(_FIRST_SAMPLE)):
                second_samples[answer] = sampler.sample(_SECOND_SAMPLE)

        junk |= junk_among(set(chain(*second_samples.values())) - tested, self._model)
        for answer, sample in second_samples.items():
            if _junk_share(sample, junk) >= _MAX_JUNK_SHARE:
                failed.add(answer)
        return samplers.keys() - failed


class _SentenceSampler:
    """Chooses which of an answer's sentences to test. Those that earn its score are "deciding"."""

    def __init__(self, answer: TextToTest) -> None:
        pieces = list(_pieces(answer))
        starts = [start for start, _ in pieces]
        self._texts = [text for _, text in pieces]
        self._cumulative_words = list(accumulate(text.count(" ") + 1 for text in self._texts))
        # Keywords are forced in only where they must all share a sentence. A story has room.
        self._keywords = answer.keywords if answer.one_sentence or len(pieces) == 1 else ()
        indices_by_part = [
            sorted({max(0, bisect_right(starts, offset) - 1) for offset in offsets})
            for offsets in (answer.deciding if pieces else ())
        ]
        self._has_many_deciding = len(set(chain(*indices_by_part))) > _MAX_DECIDING_JUDGED_STRICTLY
        self._is_reply = answer.is_reply
        self._deciding_by_part = []
        for indices in indices_by_part:
            whole = [i for i in indices[:_MAX_DECIDING_TESTED] if not _is_fragment(self._texts[i])]
            self._deciding_by_part.append([self._sentence(index) for index in whole])

    def first_round(self) -> Iterator[Sentence]:
        """The first sample, and the deciding sentences."""
        return chain(self.sample(_FIRST_SAMPLE), *self._deciding_by_part)

    def sample(self, size: int) -> list[Sentence]:
        """The sentences at evenly spaced words, so a long sentence may be drawn several times."""
        if not self._texts:
            return []
        positions = ((step + 0.5) / size * self._cumulative_words[-1] for step in range(size))
        return [self._sentence(bisect_right(self._cumulative_words, at)) for at in positions]

    def earns_by_junk(self, junk: set[Sentence]) -> bool:
        """Whether half of the deciding sentences of some part of the constraint are junk."""
        return any(_junk_share(part, junk) >= 0.5 for part in self._deciding_by_part if part)

    def _sentence(self, index: int) -> Sentence:
        text = self._texts[index]
        is_lenient = self._is_reply or self._has_many_deciding or _is_fragment(text)
        return Sentence(_in_sentence_case(text), self._keywords, is_lenient)


def _pieces(answer: TextToTest) -> Iterator[tuple[int, str]]:
    """The offset and text of each sentence, or of each 600 characters of a very long one.

    The model reads each piece without context, since it would find repeated junk likely.
    """
    text = answer.text
    spans: Sequence[tuple[int, int]] = split_sentences(text)
    if answer.one_sentence and all(_is_fragment(text[start:end]) for start, end in spans):
        spans = [(0, len(text))]  # full stops must not hide a sentence that is junk
    for start, end in spans:
        for piece in _PIECE.finditer(text, start, end):
            encodable = piece[0].encode(errors="replace").decode()  # without lone surrogates
            yield piece.start(), " ".join(encodable.split())


def _in_sentence_case(text: str) -> str:
    """The text in sentence case, if most of its words have a capital.

    Capitalised words are taken for names and not judged, so junk in capitals would pass.
    """
    words = WORD.findall(text)
    if len(words) < 4 or sum(word[0].isupper() for word in words) <= 0.75 * len(words):
        return text
    return re.sub(r"^\W*\w|\bi\b", lambda letter: letter[0].upper(), text.lower())


def _is_fragment(text: str) -> bool:
    min_words = _MIN_WORDS_IN_A_SENTENCE if is_finished(text) else _MIN_WORDS_IN_A_LINE
    return len(answer_words(text)) < min_words


def _is_english_prose(sentence: str) -> bool:
    """Whether a sentence is whole, and nearly all of it is common words that the dictionary has."""
    runs = [run.strip(".,!?") for run in sentence.lower().split()]
    known = [run for run in runs if run.replace("'", "").isalpha() and not is_unknown(run)]
    return not _is_fragment(sentence) and len(known) >= _MIN_KNOWN_SHARE * len(runs)


def _junk_share(sample: Sequence[Sentence], junk: set[Sentence]) -> float:
    """The share of a sample that is junk. A fragment counts half, since it is weak evidence."""
    weights = (0.5 if _is_fragment(drawn.text) else 1 for drawn in sample if drawn in junk)
    return sum(weights) / len(sample)


def _is_foreign(answer: str) -> bool:
    """Whether an answer is in another language, by its script or by the dictionary.

    The model cannot tell, because it finds other languages fluent too.
    """
    non_latin = [letter for letter in answer if letter.isalpha() and letter > _LAST_LATIN_LETTER]
    if len(non_latin) > len(answer) / 2:
        return True
    words = WORD.findall(answer)
    if any(len(word) > 2 and word.lower() in FUNCTION_WORDS for word in words):
        return False
    common_words = [word for word in words if word.islower()]  # a dictionary lacks names
    unknown = [word for word in common_words if is_unknown(word)]
    return len(common_words) > 5 and len(unknown) >= len(common_words) / 2


def english_test_identity() -> str:
    """The versions of the model and the word frequencies, which a signature must name."""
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
