"""A story, or a sentence of it, with so many words."""

from dataclasses import replace

from ctg_tasks.constraints.base import Constraint, SentenceChoice
from ctg_tasks.constraints.evidence import (
    Count,
    chosen,
    missing_sentence,
    name_of,
    over_sentences,
    raw_spans,
)
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class WordCount(Count):
    """The number of words in the answer or, with `sentence`, in one or every sentence."""

    kind = "word_count"
    failure_causes = {
        "too_few_words": "there are too few words",
        "too_many_words": "there are too many words",
    }
    sentence: SentenceChoice | None = None

    def describe(self) -> str:
        subject = "it" if self.sentence is None else f"{name_of(self.sentence)} sentence"
        return f"{subject} must have {self._target('word')}"

    def check(self, text: Text) -> Verdict:
        if self.sentence is None:
            return self._compare(len(text.words), "the answer has", "word")
        numbers = chosen(self.sentence, len(text.sentences))
        if not numbers:
            return missing_sentence(text, self.sentence, {"count": None, "distance": None})
        verdicts = [self._in_sentence(text, number) for number in numbers]
        worst = max(verdicts, key=lambda verdict: verdict.measured["distance"])
        return replace(over_sentences(verdicts), measured=worst.measured)

    def _in_sentence(self, text: Text, number: int) -> Verdict:
        sentence = text.sentences[number - 1]
        verdict = self._compare(len(text.words_in(sentence)), f"sentence {number} has", "word")
        return replace(verdict, spans=raw_spans(text, [sentence]))

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        # Ten words a sentence, and twenty in one of them, meet either limit.
        if outline.chance.below(2):
            return cls(at_least=10 * outline.sentences)
        return cls(at_most=15 * outline.sentences)

    def write_into(self, draft: Draft) -> None:
        draft.least_words = self.at_least or 0

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._around(len(example.text.words), sentence=None)
