"""A story with a word in a given sentence."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ctg_tasks.constraints.base import Constraint, Keyword, Ordinal
from ctg_tasks.constraints.evidence import closeness, raw_spans
from ctg_tasks.constraints.writing import VOCABULARY, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed, ordinal
from ctg_tasks.extraction.response import Text


class WordInSentence(Constraint):
    """The sentence with that number holds the word."""

    kind = "word_in_sentence"
    failure_causes = {"wrong_sentence": "the word is in another sentence"}
    other_wordings = (
        "Tell a short tale, and put {word} in sentence number {sentence}.",
        "I'd like a story whose {nth} sentence uses {word}.",
        "Invent a few lines of fiction. Save {word} for sentence {sentence}.",
        "Could you write a story that has {word} somewhere in its {nth} sentence?",
        "Short fiction, please. Counting from the start, sentence {sentence} needs {word} in it.",
    )
    word: Keyword
    sentence: Ordinal

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    @property
    def deciding_sentence(self) -> int:
        return self.sentence

    def describe(self) -> str:
        where = f"the {ordinal(self.sentence)} sentence of the story"
        return f'{where} must contain the word "{self.word}"'

    def describe_exactly(self) -> str:
        return f'the {ordinal(self.sentence)} sentence must contain the word "{self.word}"'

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
            return Verdict(False, 0.0, f'"{self.word}" is missing', measured, cause="missing_word")
        if distance == 0:
            reason = f'"{self.word}" is in sentence {self.sentence}'
        else:
            noun = "sentence" if len(numbers) == 1 else "sentences"
            reason = f'"{self.word}" is in {noun} {listed(numbers)}, not {self.sentence}'
        spans = raw_spans(text, (place for place, number in places.items() if number == nearest))
        return Verdict(
            distance == 0, closeness(distance), reason, measured, spans, cause="wrong_sentence"
        )

    def check_strictly(self, text: Text) -> Verdict:
        verdict = self.check(text)
        holding = verdict.measured["holding"]
        if holding < 2:
            return verdict
        reason = f'"{self.word}" is in {holding} sentences, not only in sentence {self.sentence}'
        score = verdict.score / holding
        return replace(verdict, passed=False, score=score, reason=reason, cause="wrong_sentence")

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=outline.word(), sentence=outline.sentence())

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator[Constraint]:
        pairs = chance.in_rounds(list(product(VOCABULARY, range(1, 11))))
        return (cls(word=word, sentence=number) for word, number in pairs)

    def write_into(self, draft: Draft) -> None:
        draft.mention(self.word, sentence=self.sentence)

    def fitted_to(self, example: ExampleText) -> Constraint:
        number = example.text.sentence_number(example.text.find(example.word)[0][0])
        return self.model_copy(update={"word": example.word, "sentence": number})
