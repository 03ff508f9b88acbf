"""A story with a given number of sentences."""

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.count import Count
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class SentenceCount(Count):
    kind = "sentence_count"
    unit = "sentence"
    failure_causes = {
        "too_few_sentences": "there are too few sentences",
        "too_many_sentences": "there are too many sentences",
    }

    def check(self, text: Text) -> Verdict:
        return self._check_count(len(text.sentences))

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(exactly=outline.sentence_count)

    def write_into(self, draft: Draft) -> None:
        draft.sentence_count = self.exactly

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._with_bounds_around(len(example.text.sentences))
