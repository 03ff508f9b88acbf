"""A story in which `sentence` has more words than the `other`, fewer, or as many."""

from typing import Literal, get_args

from pydantic import model_validator

from ctg_tasks.constraints.base import Constraint, PositiveInt
from ctg_tasks.constraints.verdicts import closeness, missing_sentence, raw_spans
from ctg_tasks.constraints.writing import MIN_SENTENCE_WORDS, Draft, ExampleText, Outline
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, ordinal
from ctg_tasks.extraction.response import Text

Comparison = Literal["longer", "shorter", "equal"]
_WORDING = {
    "longer": "more words than",
    "shorter": "fewer words than",
    "equal": "exactly as many words as",
}


class LengthComparison(Constraint):
    kind = "length_comparison"
    failure_causes = {"wrong_lengths": "a sentence is too long or too short beside another"}
    sentence: PositiveInt
    relation: Comparison
    other: PositiveInt

    @model_validator(mode="after")
    def _refuse_one_sentence_twice(self) -> "LengthComparison":
        if self.sentence == self.other:
            raise ConstraintError(("other",), 'must be another number than "sentence"')
        return self

    @property
    def deciding_sentence(self) -> int:
        return max(self.sentence, self.other)

    def describe(self) -> str:
        how = _WORDING[self.relation]
        return f"the {ordinal(self.sentence)} sentence must have {how} the {ordinal(self.other)}"

    def check(self, text: Text) -> Verdict:
        if self.deciding_sentence > len(text.sentences):
            return missing_sentence(text, self.deciding_sentence, {"distance": None})
        pair = [text.sentences[number - 1] for number in (self.sentence, self.other)]
        own, other = (len(text.words_in(sentence)) for sentence in pair)
        words_to_change = {
            "longer": max(0, other + 1 - own),
            "shorter": max(0, own + 1 - other),
            "equal": abs(own - other),
        }
        distance = words_to_change[self.relation]
        reason = f"sentence {self.sentence} has {counted(own, 'word')}"
        reason += f" and sentence {self.other} has {other}"
        if distance:
            reason += f", but {self.describe()}"
        score = closeness(distance)
        spans = raw_spans(text, pair)
        measured = {"distance": distance}
        return Verdict(distance == 0, score, reason, measured, spans, cause="wrong_lengths")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        relation = outline.chance.choice(get_args(Comparison))
        numbers = outline.sentence_numbers
        return cls(sentence=next(numbers), relation=relation, other=next(numbers))

    def write_into(self, draft: Draft) -> None:
        length = MIN_SENTENCE_WORDS + draft.chance.between(3, 8)
        difference = {"longer": 3, "shorter": -3, "equal": 0}[self.relation]
        draft.sentence_lengths.update({self.other: length, self.sentence: length + difference})

    def fitted_to(self, example: ExampleText) -> Constraint:
        number, words = example.sentence
        other = 1 + number % len(example.text.sentences)  # the next sentence, or else the first
        gap = len(words) - len(example.text.words_in(example.text.sentences[other - 1]))
        relation = "longer" if gap > 0 else "shorter" if gap else "equal"
        return self.model_copy(update={"sentence": number, "relation": relation, "other": other})
