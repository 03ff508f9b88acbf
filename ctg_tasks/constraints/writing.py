"""Grammatical, if dull, sentences that hold given words or have a given length."""

from collections.abc import Iterable, Sequence

from ctg_tasks.constraints.vocabulary import ADJECTIVES, PEOPLE, PLACES, THINGS, VERBS
from ctg_tasks.core.chance import Chance

SHORTEST = 5
_PREPOSITIONS = ("near", "beside", "behind", "outside")
# "The odd clerk guarded the tiny harp near the abbey"
_CLAUSE = (ADJECTIVES, PEOPLE, VERBS, ADJECTIVES, THINGS, PLACES)


class Author:
    """Writes the sentences of one answer.

    It uses no word twice, and a `reserved` one only when asked to, so that what it adds can
    neither repeat a sentence nor mention a keyword too early.
    """

    def __init__(self, chance: Chance, reserved: Iterable[str]) -> None:
        self._chance = chance
        self._used = set(reserved)

    def story(self, planned: dict[int, str]) -> str:
        """The planned sentences at their numbers, from 1, with others around them."""
        length = max(planned) + self._chance.below(2)
        return " ".join(planned.get(number) or self._filler() for number in range(1, length + 1))

    def sentence_with(self, words: Sequence[str]) -> str:
        """A sentence with the words in that order, in as many clauses as that takes."""
        waiting = list(words)
        clauses: list[str] = []
        while waiting:
            slots = [waiting.pop(0) if waiting and waiting[0] in kind else "" for kind in _CLAUSE]
            trait, person, verb, quality, thing, place = slots
            parts = [self._past(verb), "the", quality, thing or self._fresh(THINGS)]
            if trait or person or not clauses:
                parts[:0] = ["the", trait, person or self._fresh(PEOPLE)]
            if place:
                parts += [self._chance.choice(_PREPOSITIONS), "the", place]
            clauses.append(" ".join(filter(None, parts)))
        return _sentence(" and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]])))

    def sentence_of(self, length: int) -> str:
        """A sentence of exactly that many words, from `SHORTEST`."""
        # Each phrase ends in a noun, so each can take an adjective to make up the count.
        phrases = [["the", self._fresh(PEOPLE)], [self._past(), "the", self._fresh(THINGS)]]
        while (lacking := length - sum(map(len, phrases))) > 2:
            if phrases[-1][-1] in THINGS and (lacking == 3 or self._chance.below(2)):
                phrases.append([self._chance.choice(_PREPOSITIONS), "the", self._fresh(PLACES)])
            elif lacking > 3:
                phrases.append(["and", self._past(), "the", self._fresh(THINGS)])
            else:
                break
        for phrase in self._chance.sample(phrases, lacking):
            phrase.insert(-1, self._fresh(ADJECTIVES))
        return _sentence(" ".join(word for phrase in phrases for word in phrase))

    def _filler(self) -> str:
        return self.sentence_of(self._chance.between(SHORTEST, SHORTEST + 3))

    def _past(self, verb: str = "") -> str:
        return (verb or self._fresh(VERBS)).removesuffix("e") + "ed"

    def _fresh(self, words: Sequence[str]) -> str:
        while (word := self._chance.choice(words)) in self._used:
            pass
        self._used.add(word)
        return word


def _sentence(words: str) -> str:
    return f"{words.capitalize()}."
