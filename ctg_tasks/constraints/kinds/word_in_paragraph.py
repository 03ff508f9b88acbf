"""A story with a word in a given paragraph."""

from bisect import bisect_right
from dataclasses import replace

from ctg_tasks.constraints.base import Constraint, Keyword, Ordinal
from ctg_tasks.constraints.evidence import absent, closeness, raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed, ordinal
from ctg_tasks.extraction.response import Text


class WordInParagraph(Constraint):
    """The paragraph with that number holds the word."""

    kind = "word_in_paragraph"
    failure_causes = {"wrong_paragraph": "the word is in another paragraph"}
    word: Keyword
    paragraph: Ordinal

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        return f'the {ordinal(self.paragraph)} paragraph must contain the word "{self.word}"'

    def check(self, text: Text) -> Verdict:
        places = _paragraph_numbers(text, self.word)
        if not (numbers := sorted(set(places.values()))):
            return Verdict(
                False, 0.0, absent([self.word]), {"distance": None}, cause="missing_word"
            )
        nearest = min(numbers, key=lambda number: abs(number - self.paragraph))
        where = f"paragraph {nearest}"
        if distance := abs(nearest - self.paragraph):
            where = f"paragraph{'s' * (len(numbers) > 1)} {listed(numbers)}, not {self.paragraph}"
        return Verdict(
            not distance,
            closeness(distance),
            f'"{self.word}" is in {where}',
            {"distance": distance},
            raw_spans(text, (place for place, number in places.items() if number == nearest)),
            cause="wrong_paragraph",
        )

    def check_strictly(self, text: Text) -> Verdict:
        verdict, holding = self.check(text), len({*_paragraph_numbers(text, self.word).values()})
        if holding < 2:
            return verdict
        reason = f'"{self.word}" is in {holding} paragraphs, not only in paragraph {self.paragraph}'
        score = verdict.score / holding
        return replace(verdict, passed=False, score=score, reason=reason, cause="wrong_paragraph")

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(word=outline.word(), paragraph=outline.chance.between(1, 2))

    def write_into(self, draft: Draft) -> None:
        draft.paragraphs = max(draft.paragraphs, self.paragraph)
        draft.mention(self.word, sentence=self.paragraph)

    def fitted_to(self, example: ExampleText) -> Constraint:
        number = min(_paragraph_numbers(example.text, example.word).values())
        return self.model_copy(update={"word": example.word, "paragraph": number})


def _paragraph_numbers(text: Text, word: str) -> dict[tuple[int, int], int]:
    starts = [paragraph.start for paragraph in text.paragraphs]
    return {place: max(1, bisect_right(starts, place[0])) for place in text.find(word)}
