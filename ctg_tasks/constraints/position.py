"""Constraints on where a word stands."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator

from ctg_tasks.constraints.base import Constraint, Keyword, Ordinal
from ctg_tasks.constraints.evidence import closeness, missing_sentence, raw_spans
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed, ordinal
from ctg_tasks.extraction import Text


def _number_or(*names: str) -> BeforeValidator:
    """One clear message, where pydantic would give one for each member of the union."""

    def validate(value: object) -> object:
        if value in names or (type(value) is int and value >= 1):
            return value
        raise ValueError(f"must be a number from 1, {listed(names, 'or')}, not {value!r:.80}")

    return BeforeValidator(validate)


Place = Annotated[int | Literal["first", "last"], _number_or("first", "last")]
SentenceChoice = Annotated[
    int | Literal["first", "last", "every"], _number_or("first", "last", "every")
]


def name_of(place: int | str) -> str:
    """Such as "the 2nd", "the last" or "every"."""
    if place == "every":
        return "every"
    return f"the {ordinal(place) if isinstance(place, int) else place}"


def chosen(choice: int | str, available: int) -> list[int]:
    """The numbers, from 1, that a place or "every" picks out of those available."""
    if choice == "every":
        return list(range(1, available + 1))
    number = choice if isinstance(choice, int) else {"first": 1, "last": available}[choice]
    return [number] if 1 <= number <= available else []


class WordInSentence(Constraint):
    """The sentence with that number holds the word."""

    kind = "word_in_sentence"
    word: Keyword
    sentence: Ordinal

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        where = f"the {ordinal(self.sentence)} sentence of the story"
        return f'{where} must contain the word "{self.word}"'

    def check(self, text: Text) -> Verdict:
        places = {place: text.sentence_number(place[0]) for place in text.find(self.word)}
        numbers = sorted(set(places.values()))
        nearest = min(numbers, key=lambda number: abs(number - self.sentence), default=None)
        distance = None if nearest is None else abs(nearest - self.sentence)
        measured = {
            "distance": distance,
            "only": numbers == [self.sentence],
            "holding": len(numbers),
            "sentences": len(text.sentences),
        }
        if distance is None:
            return Verdict(False, 0.0, f'"{self.word}" is missing', measured)
        if distance == 0:
            reason = f'"{self.word}" is in sentence {self.sentence}'
        else:
            noun = "sentence" if len(numbers) == 1 else "sentences"
            reason = f'"{self.word}" is in {noun} {listed(numbers)}, not {self.sentence}'
        spans = raw_spans(text, (place for place, number in places.items() if number == nearest))
        return Verdict(distance == 0, closeness(distance), reason, measured, spans)

    def check_strictly(self, text: Text) -> Verdict:
        verdict = self.check(text)
        holding = verdict.measured["holding"]
        if holding < 2:
            return verdict
        reason = f'"{self.word}" is in {holding} sentences, not only in sentence {self.sentence}'
        return replace(verdict, passed=False, score=verdict.score / holding, reason=reason)


class WordAtPosition(Constraint):
    """The word stands at that position in a sentence. A phrase starts there, or ends if last."""

    kind = "word_at_position"
    word: Keyword
    position: Place
    sentence: SentenceChoice = 1

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        where = f"{name_of(self.position)} word of {name_of(self.sentence)} sentence"
        return f'{where} must be "{self.word}"'

    def check(self, text: Text) -> Verdict:
        numbers = chosen(self.sentence, len(text.sentences))
        measured: dict[str, object] = {"sentences": len(text.sentences)}
        if not numbers:
            return missing_sentence(text, self.sentence, measured)
        places: dict[int, list[tuple[int, int]]] = {}
        for place in text.find(self.word):
            places.setdefault(text.sentence_number(place[0]), []).append(place)
        each = [self._in_sentence(text, number, places.get(number, [])) for number in numbers]
        return replace(over_sentences(each), measured=measured)

    def _in_sentence(self, text: Text, number: int, places: list[tuple[int, int]]) -> Verdict:
        words = text.words_in(text.sentences[number - 1])
        target = chosen(self.position, len(words))
        if not target:
            return Verdict(False, 0.0, f"sentence {number} has no word {self.position}")
        edges = {end - 1 if self.position == "last" else start for start, end in places}
        positions = [
            position
            for position, word in enumerate(words, 1)
            if not edges.isdisjoint(range(word.start, word.end))
        ]
        score = max((closeness(abs(position - target[0])) for position in positions), default=0.0)
        actual = words[target[0] - 1]
        reason = f'{name_of(self.position)} word of sentence {number} is "{actual.text[:80]}"'
        if score < 1:
            reason += f', not "{self.word}"'
        return Verdict(score == 1, score, reason, {}, raw_spans(text, [(actual.start, actual.end)]))


def over_sentences(verdicts: list[Verdict]) -> Verdict:
    """One verdict for a rule that each of several sentences must keep."""
    if len(verdicts) == 1:
        return verdicts[0]
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed:
        return Verdict(True, 1.0, f"all {len(verdicts)} sentences keep the rule")
    return replace(failed[0], score=sum(verdict.score for verdict in verdicts) / len(verdicts))
