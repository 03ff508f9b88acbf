"""A story with a word in a given paragraph."""

from bisect import bisect_right

from ctg_tasks.constraints.base import Constraint, Keyword, PositiveInt
from ctg_tasks.constraints.verdicts import fail_if_repeated, word_in_unit
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import ordinal
from ctg_tasks.extraction.response import Text


class WordInParagraph(Constraint):
    kind = "word_in_paragraph"
    failure_causes = {"wrong_paragraph": "the word is in another paragraph"}
    word: Keyword
    paragraph: PositiveInt

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        return f'the {ordinal(self.paragraph)} paragraph must contain the word "{self.word}"'

    def check(self, text: Text) -> Verdict:
        found = _paragraph_numbers(text, self.word)
        return word_in_unit(text, self.word, "paragraph", self.paragraph, found)

    def check_strictly(self, text: Text) -> Verdict:
        """Allow the word in one paragraph only, since using it in all would always pass."""
        holding = len(set(_paragraph_numbers(text, self.word).values()))
        reason = f'"{self.word}" is in {holding} paragraphs, not only in paragraph {self.paragraph}'
        return fail_if_repeated(self.check(text), holding, reason, "wrong_paragraph")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=next(outline.words), paragraph=outline.chance.between(1, 2))

    def write_into(self, draft: Draft) -> None:
        draft.paragraph_count = max(draft.paragraph_count, self.paragraph)
        draft.mention(self.word, sentence=self.paragraph)

    def fitted_to(self, example: ExampleText) -> Constraint:
        number = min(_paragraph_numbers(example.text, example.word).values())
        return self.model_copy(update={"word": example.word, "paragraph": number})


def _paragraph_numbers(text: Text, word: str) -> dict[tuple[int, int], int]:
    """Map each occurrence of a word to the number of the paragraph that holds it."""
    starts = [paragraph.start for paragraph in text.paragraphs]
    return {span: max(1, bisect_right(starts, span[0])) for span in text.find(word)}
