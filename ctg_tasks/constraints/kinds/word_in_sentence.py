"""A story with a word in a given sentence."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ctg_tasks.constraints.base import Constraint, Keyword, PositiveInt, WordRule
from ctg_tasks.constraints.verdicts import fail_if_repeated, word_in_unit
from ctg_tasks.constraints.writing import VOCABULARY, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import ordinal
from ctg_tasks.extraction.response import Text


class WordInSentence(WordRule):
    kind = "word_in_sentence"
    failure_causes = {"wrong_sentence": "the word is in another sentence"}
    other_wordings = (
        "Tell a short tale, and put {word} in sentence number {sentence}.",
        "I'd like a story whose {nth} sentence uses {word}.",
        "Invent a few lines of fiction. Save {word} for sentence {sentence}.",
        "Could you write a story that has {word} somewhere in its {nth} sentence?",
        "Short fiction, please. Counting from the start, sentence {sentence} needs {word} in it.",
    )
    word: Keyword
    sentence: PositiveInt

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    @property
    def deciding_sentence(self) -> int:
        return self.sentence

    def describe(self) -> str:
        where = f"the {ordinal(self.sentence)} sentence of the story"
        return f'{where} must contain the word "{self.word}"{self.how_matched}'

    def describe_exactly(self) -> str:
        return self.describe().replace(" of the story", "", 1)

    def check(self, text: Text) -> Verdict:
        spans = text.find(self.word, self.match)
        found = {span: text.sentence_number(span[0]) for span in spans}
        verdict = word_in_unit(text, self.word, "sentence", self.sentence, found)
        numbers = set(found.values()) - {0}
        measured = {
            **verdict.measured,
            "only": numbers == {self.sentence},
            "holding": len(numbers),
            "sentences": len(text.sentences),
        }
        return replace(verdict, measured=measured)

    def check_strictly(self, text: Text) -> Verdict:
        """Allow the word in one sentence only, since using it in all would always pass."""
        verdict = self.check(text)
        holding = verdict.measured["holding"]
        reason = f'"{self.word}" is in {holding} sentences, not only in sentence {self.sentence}'
        return fail_if_repeated(verdict, holding, reason, "wrong_sentence")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=next(outline.words), sentence=next(outline.sentence_numbers))

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator[Constraint]:
        pairs = chance.in_rounds(list(product(VOCABULARY, range(1, 11))))
        return (cls(word=word, sentence=number) for word, number in pairs)

    def write_into(self, draft: Draft) -> None:
        draft.mention(self.word, sentence=self.sentence)

    def fitted_to(self, example: ExampleText) -> Constraint:
        number = example.text.sentence_number(example.text.find(example.word)[0][0])
        return self.model_copy(update={"word": example.word, "sentence": number})
