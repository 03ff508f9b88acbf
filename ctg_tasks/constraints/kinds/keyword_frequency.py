"""A story that uses a word a given number of times."""

from dataclasses import replace

from ctg_tasks.constraints.base import Constraint, Keyword, WordRule
from ctg_tasks.constraints.count import Count
from ctg_tasks.constraints.verdicts import raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.bans import covered_by_bans
from ctg_tasks.extraction.response import Text


class KeywordFrequency(Count, WordRule):
    kind = "keyword_frequency"
    unit = "time"
    failure_causes = {
        "too_few_uses": "the word is used too seldom",
        "too_many_uses": "the word is used too often",
    }
    word: Keyword

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        return f'the word "{self.word}"{self.how_matched} must occur {self._describe_bounds()}'

    def check(self, text: Text) -> Verdict:
        if 0 in (self.exactly, self.at_most):
            text = covered_by_bans(text)
        spans = text.find(self.word, self.match)
        verdict = self._check_count(len(spans), f'"{self.word}" occurs')
        return replace(verdict, spans=raw_spans(text, spans))

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=next(outline.words), exactly=outline.chance.between(2, 4))

    def write_into(self, draft: Draft) -> None:
        for number in range(self.exactly or 0):
            draft.mention(self.word, sentence=1 + number)

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._with_bounds_around(1, word=example.word)
