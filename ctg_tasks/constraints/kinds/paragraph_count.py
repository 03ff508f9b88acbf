"""A story with a given number of paragraphs."""

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.count import Count
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class ParagraphCount(Count):
    kind = "paragraph_count"
    unit = "paragraph"
    failure_causes = {
        "too_few_paragraphs": "there are too few paragraphs",
        "too_many_paragraphs": "there are too many paragraphs",
    }

    def check(self, text: Text) -> Verdict:
        return self._check_count(len(text.paragraphs))

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(exactly=outline.chance.between(2, 3))

    def write_into(self, draft: Draft) -> None:
        draft.paragraph_count = self.exactly or 1

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self._with_bounds_around(len(example.text.paragraphs))
