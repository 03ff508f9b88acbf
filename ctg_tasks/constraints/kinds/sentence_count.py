"""A story with so many sentences."""

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.evidence import Count
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class SentenceCount(Count):
    """The number of sentences in the answer."""

    kind = "sentence_count"
    failure_causes = {
        "too_few_sentences": "there are too few sentences",
        "too_many_sentences": "there are too many sentences",
    }

    def describe(self) -> str:
        return f"it must have {self._target('sentence')}"

    def check(self, text: Text) -> Verdict:
        return self._compare(len(text.sentences), "the answer has", "sentence")

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(exactly=outline.sentences)

    def write_into(self, draft: Draft) -> None:
        draft.sentences = self.exactly

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._around(len(example.text.sentences))
