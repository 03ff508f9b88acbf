"""A story with a word in a given paragraph."""

from ctg_tasks.constraints.base import Constraint, Keyword, PositiveInt, WordRule
from ctg_tasks.constraints.verdicts import fail_if_repeated, word_in_unit
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import ordinal
from ctg_tasks.extraction.response import Text


class WordInParagraph(WordRule):
    kind = "word_in_paragraph"
    failure_causes = {"wrong_paragraph": "the word is in another paragraph"}
    word: Keyword
    paragraph: PositiveInt

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        where = f"the {ordinal(self.paragraph)} paragraph"
        return f'{where} must contain the word "{self.word}"{self.how_matched}'

    def check(self, text: Text) -> Verdict:
        found = self._paragraph_numbers(text)
        return word_in_unit(text, self.word, "paragraph", self.paragraph, found)

    def check_strictly(self, text: Text) -> Verdict:
        """Allow the word in one paragraph only, since using it in all would always pass."""
        holding = len(set(self._paragraph_numbers(text).values()) - {0})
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
        number = example.text.paragraph_number(example.text.find(example.word)[0][0])
        return self.model_copy(update={"word": example.word, "paragraph": number})

    def _paragraph_numbers(self, text: Text) -> dict[tuple[int, int], int]:
        """Map each occurrence of the word to the number of the paragraph that holds it."""
        return {span: text.paragraph_number(span[0]) for span in text.find(self.word, self.match)}
