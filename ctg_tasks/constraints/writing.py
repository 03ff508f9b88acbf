"""Stories to go with constraints: an outline to draw them from, and an answer that keeps them."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ctg_tasks.core.chance import Chance
from ctg_tasks.extraction.response import Text
from ctg_tasks.io.yaml_file import read_yaml
from ctg_tasks.text.inflections import share_a_form
from ctg_tasks.text.words import Word

PEOPLE, THINGS, PLACES, VERBS, ADJECTIVES = (
    tuple(words.split())
    for words in read_yaml(Path(__file__).with_name("vocabulary.yaml")).data.values()
)
VOCABULARY = PEOPLE + THINGS + PLACES + VERBS + ADJECTIVES

SHORTEST = 5
_LONGEST_STORY = 50
_PREPOSITIONS = ("near", "beside", "behind", "outside")
# "The odd clerk guarded the tiny harp near the abbey"
_CLAUSE = (ADJECTIVES, PEOPLE, VERBS, ADJECTIVES, THINGS, PLACES)


class Outline:
    """A story's size, and words and sentences that are each given to one rule only."""

    def __init__(
        self,
        chance: Chance,
        vocabulary: Sequence[str],
        words: int = 7,
        sentences: tuple[int, int] = (4, 8),
    ) -> None:
        while share_a_form(chosen := chance.sample(vocabulary, words)):
            pass
        self.chance, self.sentences = chance, chance.between(*sentences)
        self.word = iter(chosen).__next__
        self.offer_sentences(3)

    def offer_sentences(self, count: int) -> None:
        """Anew, for rules that cannot clash with those that have taken any so far."""
        self.sentence = iter(self.chance.sample(range(1, self.sentences + 1), count)).__next__


class ExampleText(NamedTuple):
    """The example of that `number`. Each of `words` is in its text once, in that order."""

    number: int
    text: Text
    words: list[str]
    unused: list[str]

    @property
    def word(self) -> str:
        return self.words[self.number % len(self.words)]

    @property
    def sentence(self) -> tuple[int, list[Word]]:
        """A sentence's number and its words. It varies from example to example."""
        index = (2 * self.number + 1) % len(self.text.sentences)
        return index + 1, self.text.words_in(self.text.sentences[index])


class Draft:
    """Gathers what rules need of an answer, then writes it in grammatical, if dull, sentences.

    It adds no word twice, and none that a rule names, so that it can neither repeat a sentence
    nor mention a keyword too early. `endings` and `lengths` are by sentence number.
    """

    def __init__(self, chance: Chance) -> None:
        self.chance = chance
        self.endings: dict[int, str] = {}
        self.lengths: dict[int, int] = {}
        self.sentences: int | None = None
        self.paragraphs, self.least_words = 1, 0
        self._mentions: list[tuple[int, str]] = []
        self._used: set[str] = set()

    def mention(self, *words: str, sentence: int = 1) -> None:
        """In that order, in that sentence or, if its length is set, in the nearest other."""
        self._mentions += [(sentence, word) for word in words]
        self.avoid(words)

    def avoid(self, words: Iterable[str]) -> None:
        self._used.update(words)

    def written(self, one_sentence: bool) -> str:
        self.avoid(self.endings.values())
        if one_sentence:
            return self._sentence_with([word for _, word in self._mentions])
        planned = self._planned()
        least = max([*planned, self.paragraphs, self.least_words // 10]) + bool(self.least_words)
        size = self.sentences or least + self.chance.below(2)
        lacking = self.least_words - len(" ".join(planned.values()).split())
        share = math.ceil(lacking / max(1, size - len(planned)))
        story = [planned.get(number) or self._filler(share) for number in range(1, size + 1)]
        return "\n\n".join([*story[: self.paragraphs - 1], " ".join(story[self.paragraphs - 1 :])])

    def _planned(self) -> dict[int, str]:
        free = [
            n for n in range(1, (self.sentences or _LONGEST_STORY) + 1) if n not in self.lengths
        ]
        words: dict[int, list[str]] = {}
        for wanted, word in [*sorted(self._mentions, key=itemgetter(0)), *self.endings.items()]:
            words.setdefault(min(free, key=lambda n: abs(n - wanted)), []).append(word)
        sized = {number: self._sentence_of(length) for number, length in self.lengths.items()}
        return sized | {number: self._sentence_with(own) for number, own in words.items()}

    def _sentence_with(self, words: Sequence[str]) -> str:
        """A sentence with the words in that order, in as many clauses as that takes."""
        waiting = list(words)
        clauses: list[str] = []
        while waiting:
            slots = [
                waiting.pop(0) if waiting and _fits(waiting[0], kind) else "" for kind in _CLAUSE
            ]
            trait, person, verb, quality, thing, place = slots
            parts = [self._past(verb), "the", quality, thing or self._fresh(THINGS)]
            if trait or person or not clauses:
                parts[:0] = ["the", trait, person or self._fresh(PEOPLE)]
            if place:
                parts += [self.chance.choice(_PREPOSITIONS), "the", place]
            clauses.append(" ".join(filter(None, parts)))
        return _sentence(" and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]])))

    def _sentence_of(self, length: int) -> str:
        """A sentence of exactly that many words, from `SHORTEST`."""
        # Each phrase ends in a noun, so each can take an adjective to make up the count.
        phrases = [["the", self._fresh(PEOPLE)], [self._past(), "the", self._fresh(THINGS)]]
        while (lacking := length - sum(map(len, phrases))) > 2:
            if phrases[-1][-1] in THINGS and (lacking == 3 or self.chance.below(2)):
                phrases.append([self.chance.choice(_PREPOSITIONS), "the", self._fresh(PLACES)])
            elif lacking > 3:
                phrases.append(["and", self._past(), "the", self._fresh(THINGS)])
            else:
                break
        for phrase in self.chance.sample(phrases, lacking):
            phrase.insert(-1, self._fresh(ADJECTIVES))
        return _sentence(" ".join(word for phrase in phrases for word in phrase))

    def _filler(self, least: int) -> str:
        return self._sentence_of(max(least, self.chance.between(SHORTEST, SHORTEST + 3)))

    def _past(self, verb: str = "") -> str:
        return (verb or self._fresh(VERBS)).removesuffix("e") + "ed"

    def _fresh(self, words: Sequence[str]) -> str:
        while (word := self.chance.choice(words)) in self._used:
            pass
        self._used.add(word)
        return word


def _fits(word: str, kind: Sequence[str]) -> bool:
    """A word that we do not know is used as a thing."""
    return word in kind or (kind is THINGS and word not in VOCABULARY)


def _sentence(words: str) -> str:
    return f"{words.capitalize()}."
