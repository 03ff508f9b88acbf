"""A story with two words, of which `before` is mentioned first."""

from collections.abc import Iterator
from itertools import permutations

from pydantic import model_validator

from ctg_tasks.constraints.base import Constraint, Keyword, WordRule
from ctg_tasks.constraints.verdicts import missing_reason, raw_spans
from ctg_tasks.constraints.writing import VOCABULARY, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class WordOrder(WordRule):
    kind = "word_order"
    failure_causes = {"wrong_order": "the words are in the wrong order"}
    other_wordings = (
        "Tell a short tale that mentions {before} first and {after} only later.",
        "I'd like a story with {before} and {after}. Hold {after} back until {before} is used.",
        "Invent a few lines of fiction in which {before} turns up earlier than {after}.",
        "Could you write a story where the reader meets {before}, and after that {after}?",
        "Short fiction, please. Sequence of first mentions: {before}, then {after}.",
    )
    before: Keyword
    after: Keyword

    @model_validator(mode="after")
    def _refuse_one_word_twice(self) -> "WordOrder":
        if self.identity(self.before) == self.identity(self.after):
            raise ConstraintError(("after",), 'must be another word than "before"')
        return self

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.before, self.after)

    def describe(self) -> str:
        return f'the word "{self.before}" must come before "{self.after}"{self.how_matched}'

    def describe_exactly(self) -> str:
        both = f'the words "{self.before}" and "{self.after}"{self.how_matched} must both occur'
        return f'{both}, and "{self.before}" must be used first'

    def check(self, text: Text) -> Verdict:
        found = self.find_words(text, self.keywords)
        before, after = found.values()
        measured = {"any_order": False, "sentences": len(text.sentences)}
        spans = raw_spans(text, before[:1] + after[:1])
        if not (before and after):
            reason = missing_reason([word for word in self.keywords if not found[word]])
            score = 0.5 if before or after else 0.0
            return Verdict(False, score, reason, measured, spans, cause="missing_word")
        passed = before[0][0] < after[0][0]  # where the first use of each word starts
        measured["any_order"] = before[0][0] < after[-1][0]  # some pair of uses is in order
        first, second = self.keywords if passed else reversed(self.keywords)
        reason = f'"{first}" first occurs before "{second}"'
        return Verdict(passed, 1.0 if passed else 0.5, reason, measured, spans, cause="wrong_order")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(before=next(outline.words), after=next(outline.words))

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator[Constraint]:
        pairs = chance.in_rounds(list(permutations(VOCABULARY, 2)))
        return (cls(before=before, after=after) for before, after in pairs)

    def write_into(self, draft: Draft) -> None:
        first, second = sorted(draft.chance.sample(range(1, 5), 2))
        draft.mention(self.before, sentence=first)
        draft.mention(self.after, sentence=second)

    def fitted_to(self, example: ExampleText) -> Constraint:
        return self.model_copy(update={"before": example.words[0], "after": example.words[1]})
