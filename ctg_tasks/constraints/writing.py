"""For generated data: draw rules that fit one story, and write a story that keeps them."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ctg_tasks.core.chance import Chance
from ctg_tasks.core.wording import listed
from ctg_tasks.extraction.response import Text
from ctg_tasks.io.yaml_file import read_yaml
from ctg_tasks.text.inflections import share_a_form
from ctg_tasks.text.words import Word

PEOPLE, THINGS, PLACES, VERBS, ADJECTIVES = (
    tuple(words.split())
    for words in read_yaml(Path(__file__).with_name("vocabulary.yaml")).data.values()
)
VOCABULARY = PEOPLE + THINGS + PLACES + VERBS + ADJECTIVES

MIN_SENTENCE_WORDS = 5
_MAX_SENTENCES = 50
_PREPOSITIONS = ("near", "beside", "behind", "outside")
# The slots of a clause such as "The odd clerk guarded the tiny harp near the abbey".
_CLAUSE_SLOTS = (ADJECTIVES, PEOPLE, VERBS, ADJECTIVES, THINGS, PLACES)


class Outline:
    """The random plan of one story, from which several rules are drawn.

    A rule takes the next of `words` and `sentence_numbers`, so no two rules can conflict.
    """

    def __init__(
        self,
        chance: Chance,
        vocabulary: Sequence[str],
        word_count: int = 7,
        sentence_range: tuple[int, int] = (4, 8),
        numbered_sentences: int = 3,
    ) -> None:
        words = chance.sample(vocabulary, word_count)
        while share_a_form(words):
            words = chance.sample(vocabulary, word_count)
        self.chance = chance
        self.words = iter(words)
        self.sentence_count = chance.between(*sentence_range)
        self.draw_sentence_numbers(numbered_sentences)

    def draw_sentence_numbers(self, count: int) -> None:
        """Refill `sentence_numbers`, for rules that may share a sentence with the earlier ones."""
        self.sentence_numbers = iter(self.chance.sample(range(1, self.sentence_count + 1), count))


class ExampleText(NamedTuple):
    """A few-shot example. Each of `words` is in `text` once, in order, and none of `unused` is."""

    number: int
    text: Text
    words: list[str]
    unused: list[str]

    @property
    def word(self) -> str:
        """One of `words`, which varies from example to example."""
        return self.words[self.number % len(self.words)]

    @property
    def sentence(self) -> tuple[int, list[Word]]:
        """The number and words of one sentence, which varies from example to example."""
        index = (2 * self.number + 1) % len(self.text.sentences)
        return index + 1, self.text.words_in(self.text.sentences[index])


class Draft:
    """Gathers what rules need of an answer, then writes it in grammatical, if dull, sentences.

    It adds no word twice, and none that a rule names, so that it can neither repeat a sentence
    nor mention a keyword too early. `last_words` and `sentence_lengths` are by sentence number.
    """

    def __init__(self, chance: Chance) -> None:
        self.chance = chance
        self.last_words: dict[int, str] = {}
        self.sentence_lengths: dict[int, int] = {}
        self.sentence_count: int | None = None
        self.paragraph_count = 1
        self.min_words = 0
        self._mentions: list[tuple[int, str]] = []
        self._used: set[str] = set()

    def mention(self, *words: str, sentence: int = 1) -> None:
        """Ask for the words, in order, in that sentence or, if its length is set, the nearest."""
        self._mentions += [(sentence, word) for word in words]
        self.avoid(words)

    def avoid(self, words: Iterable[str]) -> None:
        """Keep these words out of the filler."""
        self._used.update(words)

    def written(self, one_sentence: bool) -> str:
        """Write the sentences that rules ask for, and filler between them to reach the counts."""
        self.avoid(self.last_words.values())
        if one_sentence:
            return self._sentence_with([word for _, word in self._mentions])
        required = self._required_sentences()
        min_sentences = max([*required, self.paragraph_count, self.min_words // 10])
        if self.min_words:
            min_sentences += 1  # so that there is a filler sentence to take up missing words
        count = self.sentence_count or min_sentences + self.chance.below(2)
        missing_words = self.min_words - len(" ".join(required.values()).split())
        filler_length = math.ceil(missing_words / max(1, count - len(required)))
        story = [required.get(n) or self._filler(filler_length) for n in range(1, count + 1)]
        breaks = self.paragraph_count - 1  # each paragraph but the last has one sentence
        return "\n\n".join([*story[:breaks], " ".join(story[breaks:])])

    def _required_sentences(self) -> dict[int, str]:
        """Write the sentences that must have a given length or given words, by their numbers."""
        numbers = range(1, (self.sentence_count or _MAX_SENTENCES) + 1)
        free = [number for number in numbers if number not in self.sentence_lengths]
        words_by_number: dict[int, list[str]] = {}
        for wanted, word in [*sorted(self._mentions, key=itemgetter(0)), *self.last_words.items()]:
            nearest = min(free, key=lambda number: abs(number - wanted))
            words_by_number.setdefault(nearest, []).append(word)
        sized = {n: self._sentence_of_length(length) for n, length in self.sentence_lengths.items()}
        return sized | {n: self._sentence_with(words) for n, words in words_by_number.items()}

    def _sentence_with(self, words: Sequence[str]) -> str:
        """Write a sentence with the words in that order, in as many clauses as that takes."""
        waiting = list(words)
        clauses: list[str] = []
        while waiting:
            trait, person, verb, quality, thing, place = (
                waiting.pop(0) if waiting and _fits(waiting[0], slot) else ""
                for slot in _CLAUSE_SLOTS
            )
            parts = [self._past_tense(verb), "the", quality, thing or self._unused(THINGS)]
            if trait or person or not clauses:  # otherwise the last clause's subject goes on
                parts = ["the", trait, person or self._unused(PEOPLE), *parts]
            if place:
                parts += [self.chance.choice(_PREPOSITIONS), "the", place]
            clauses.append(" ".join(filter(None, parts)))
        return f"{listed(clauses, most=len(clauses)).capitalize()}."

    def _sentence_of_length(self, length: int) -> str:
        """Write a sentence of exactly that many words, which is `MIN_SENTENCE_WORDS` or more."""
        # Each phrase ends in a noun, so each can take an adjective to make up the count.
        phrases = [["the", self._unused(PEOPLE)], [self._past_tense(), "the", self._unused(THINGS)]]
        # Add phrases until at most a few words are missing. Adjectives make up those.
        while (missing := length - sum(map(len, phrases))) > 2:
            if phrases[-1][-1] in THINGS and (missing == 3 or self.chance.below(2)):
                phrases.append([self.chance.choice(_PREPOSITIONS), "the", self._unused(PLACES)])
            elif missing > 3:
                phrases.append(["and", self._past_tense(), "the", self._unused(THINGS)])
            else:
                break
        for phrase in self.chance.sample(phrases, missing):
            phrase.insert(-1, self._unused(ADJECTIVES))
        return " ".join(word for phrase in phrases for word in phrase).capitalize() + "."

    def _filler(self, min_words: int) -> str:
        length = MIN_SENTENCE_WORDS + self.chance.below(4)
        return self._sentence_of_length(max(min_words, length))

    def _past_tense(self, verb: str = "") -> str:
        return (verb or self._unused(VERBS)).removesuffix("e") + "ed"

    def _unused(self, words: Sequence[str]) -> str:
        """Draw a word that the answer does not have yet, and mark it as used."""
        word = self.chance.choice(words)
        while word in self._used:
            word = self.chance.choice(words)
        self._used.add(word)
        return word


def _fits(word: str, slot: Sequence[str]) -> bool:
    """Whether a word can fill a slot of a clause. A word outside the vocabulary is a thing."""
    return word in slot or (slot is THINGS and word not in VOCABULARY)
