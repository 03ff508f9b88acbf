"""A story in which one sentence is longer than another, shorter, or as long."""

from typing import Literal

from pydantic import model_validator

from ctg_tasks.constraints.base import Constraint, Ordinal
from ctg_tasks.constraints.evidence import closeness, missing_sentence, raw_spans
from ctg_tasks.constraints.writing import SHORTEST, Draft, ExampleText, Outline
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, ordinal
from ctg_tasks.extraction.response import Text

Relation = Literal["longer", "shorter", "equal"]
_SIGNS: dict[Relation, int] = {"longer": 1, "shorter": -1, "equal": 0}
_WORDS = {
    "longer": "more words than",
    "shorter": "fewer words than",
    "equal": "exactly as many words as",
}


class LengthComparison(Constraint):
    """`sentence` has more words than the `other`, fewer, or the same number."""

    kind = "length_comparison"
    failure_causes = {"wrong_lengths": "two sentences' lengths do not compare as asked"}
    sentence: Ordinal
    relation: Relation
    other: Ordinal

    @model_validator(mode="after")
    def _can_be_met(self) -> "LengthComparison":
        if self.sentence == self.other:
            raise ConstraintError(("other",), 'must be another number than "sentence"')
        return self

    @property
    def deciding_sentence(self) -> int:
        return max(self.sentence, self.other)

    def describe(self) -> str:
        how = _WORDS[self.relation]
        return f"the {ordinal(self.sentence)} sentence must have {how} the {ordinal(self.other)}"

    def check(self, text: Text) -> Verdict:
        if self.deciding_sentence > len(text.sentences):
            return missing_sentence(text, self.deciding_sentence, {"distance": None})
        pair = [text.sentences[number - 1] for number in (self.sentence, self.other)]
        own, other = (len(text.words_in(sentence)) for sentence in pair)
        sign = _SIGNS[self.relation]
        distance = max(0, 1 - sign * (own - other)) if sign else abs(own - other)
        reason = f"sentence {self.sentence} has {counted(own, 'word')}"
        reason += f" and sentence {self.other} has {other}"
        reason += f", but {self.describe()}" * bool(distance)
        measured, spans = {"distance": distance}, raw_spans(text, pair)
        return Verdict(
            not distance, closeness(distance), reason, measured, spans, cause="wrong_lengths"
        )

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        relation = outline.chance.choice(list(_SIGNS))
        return cls(sentence=outline.sentence(), relation=relation, other=outline.sentence())

    def write_into(self, draft: Draft) -> None:
        draft.lengths[self.other] = length = SHORTEST + draft.chance.between(3, 8)
        draft.lengths[self.sentence] = length + 3 * _SIGNS[self.relation]

    def fitted_to(self, example: ExampleText) -> Constraint:
        number, words = example.sentence
        other = 1 + number % len(example.text.sentences)
        gap = len(words) - len(example.text.words_in(example.text.sentences[other - 1]))
        relation = "longer" if gap > 0 else "shorter" if gap else "equal"
        return self.model_copy(update={"sentence": number, "relation": relation, "other": other})
