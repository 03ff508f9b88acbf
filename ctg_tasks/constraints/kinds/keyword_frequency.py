"""A story that uses a word so many times."""

from dataclasses import replace

from ctg_tasks.constraints.base import Constraint, Keyword
from ctg_tasks.constraints.evidence import Count, raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class KeywordFrequency(Count):
    """How often a word occurs, in any inflection."""

    kind = "keyword_frequency"
    failure_causes = {
        "too_few_uses": "the word is used too seldom",
        "too_many_uses": "the word is used too often",
    }
    word: Keyword

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        return f'the word "{self.word}" must occur {self._target("time")}'

    def check(self, text: Text) -> Verdict:
        places = text.find(self.word)
        verdict = self._compare(len(places), f'"{self.word}" occurs', "time")
        return replace(verdict, spans=raw_spans(text, places))

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=outline.word(), exactly=outline.chance.between(2, 4))

    def write_into(self, draft: Draft) -> None:
        for number in range(self.exactly or 0):
            draft.mention(self.word, sentence=1 + number)

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._around(1, word=example.word)
