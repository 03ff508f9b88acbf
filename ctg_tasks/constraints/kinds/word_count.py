"""A given number of words in the answer or, with `sentence`, in one or every sentence."""

from dataclasses import replace

from ctg_tasks.constraints import verdicts
from ctg_tasks.constraints.base import Constraint, PositionOrEvery
from ctg_tasks.constraints.count import Count
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class WordCount(Count):
    kind = "word_count"
    unit = "word"
    failure_causes = {
        "too_few_words": "there are too few words",
        "too_many_words": "there are too many words",
    }
    sentence: PositionOrEvery | None = None

    def describe(self) -> str:
        if self.sentence is None:
            return super().describe()
        position = verdicts.position_name(self.sentence)
        return f"{position} sentence must have {self._describe_bounds()}"

    def check(self, text: Text) -> Verdict:
        if self.sentence is None:
            return self._check_count(len(text.words))
        numbers = verdicts.numbers_at(self.sentence, len(text.sentences))
        if not numbers:
            return verdicts.missing_sentence(text, self.sentence, {"count": None, "distance": None})
        checked = [self._check_sentence(text, number) for number in numbers]
        worst = max(checked, key=lambda verdict: verdict.measured["distance"])
        return verdicts.combine_sentences(checked, worst.measured)

    def _check_sentence(self, text: Text, number: int) -> Verdict:
        sentence = text.sentences[number - 1]
        verdict = self._check_count(len(text.words_in(sentence)), f"sentence {number} has")
        return replace(verdict, spans=verdicts.raw_spans(text, [sentence]))

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        # Ten words a sentence meet either bound, even if another rule makes one sentence twenty.
        if outline.chance.below(2):
            return cls(at_least=10 * outline.sentence_count)
        return cls(at_most=15 * outline.sentence_count)

    def write_into(self, draft: Draft) -> None:
        draft.min_words = self.at_least or 0

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._with_bounds_around(len(example.text.words), sentence=None)
