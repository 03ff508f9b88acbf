"""A story with a word at a given place in a sentence."""

from dataclasses import replace

from ctg_tasks.constraints.base import Constraint, Keyword, Place, SentenceChoice
from ctg_tasks.constraints.evidence import (
    chosen,
    closeness,
    missing_sentence,
    name_of,
    over_sentences,
    raw_spans,
)
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class WordAtPosition(Constraint):
    """The word stands at that position in a sentence. A phrase starts there, or ends if last."""

    kind = "word_at_position"
    failure_causes = {"wrong_word": "another word stands in that place"}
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
        verdicts = [self._in_sentence(text, number, places.get(number, [])) for number in numbers]
        return replace(over_sentences(verdicts), measured=measured)

    def _in_sentence(self, text: Text, number: int, places: list[tuple[int, int]]) -> Verdict:
        words = text.words_in(text.sentences[number - 1])
        target = chosen(self.position, len(words))
        if not target:
            reason = f"sentence {number} has no word {self.position}"
            return Verdict(False, 0.0, reason, cause="wrong_word")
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
        spans = raw_spans(text, [(actual.start, actual.end)])
        return Verdict(score == 1, score, reason, {}, spans, cause="wrong_word")

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=outline.word(), position="last", sentence=outline.sentence())

    def write_into(self, draft: Draft) -> None:
        draft.endings[int(self.sentence)] = self.word

    def fitted_to(self, example: ExampleText) -> Constraint:
        number, words = example.sentence
        fields = {"word": words[-1].text, "position": "last", "sentence": number}
        return self.model_copy(update=fields)
