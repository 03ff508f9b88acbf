"""A story with a word at a given place in a sentence."""

from ctg_tasks.constraints import verdicts
from ctg_tasks.constraints.base import Constraint, Keyword, Position, PositionOrEvery, WordRule
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.response import Text


class WordAtPosition(WordRule):
    """The word stands at that position in a sentence. A phrase starts there, or ends if last."""

    kind = "word_at_position"
    failure_causes = {"wrong_word": "the word is not at its place in the sentence"}
    word: Keyword
    position: Position
    sentence: PositionOrEvery = 1

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        word, sentence = map(verdicts.position_name, (self.position, self.sentence))
        return f'{word} word of {sentence} sentence must be "{self.word}"{self.how_matched}'

    def check(self, text: Text) -> Verdict:
        sentence_numbers = verdicts.numbers_at(self.sentence, len(text.sentences))
        measured: dict[str, object] = {"sentences": len(text.sentences)}
        if not sentence_numbers:
            return verdicts.missing_sentence(text, self.sentence, measured)
        # One character of each use of the keyword, so that a phrase stands at just one word.
        spans = text.find(self.word, self.match)
        offsets = {end - 1 if self.position == "last" else start for start, end in spans}
        checked = [self._check_sentence(text, number, offsets) for number in sentence_numbers]
        return verdicts.combine_sentences(checked, measured)

    def _check_sentence(self, text: Text, number: int, offsets: set[int]) -> Verdict:
        """Judge one sentence. The keyword stands at any word that holds one of the `offsets`."""
        words = text.words_in(text.sentences[number - 1])
        wanted = verdicts.numbers_at(self.position, len(words))
        if not wanted:  # it holds one word number, or none if the sentence is too short
            reason = f"sentence {number} has no word {self.position}"
            return Verdict(False, 0.0, reason, cause="wrong_word")
        distances = [
            abs(position - wanted[0])
            for position, word in enumerate(words, 1)
            if not offsets.isdisjoint(range(word.start, word.end))
        ]
        score = verdicts.closeness(min(distances)) if distances else 0.0
        actual = words[wanted[0] - 1]
        where = f"{verdicts.position_name(self.position)} word of sentence {number}"
        reason = f'{where} is "{actual.text[:80]}"'
        if score < 1:
            reason += f', not "{self.word}"'
        spans = verdicts.raw_spans(text, [(actual.start, actual.end)])
        return Verdict(score == 1, score, reason, {}, spans, cause="wrong_word")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(
            word=next(outline.words), position="last", sentence=next(outline.sentence_numbers)
        )

    def write_into(self, draft: Draft) -> None:
        draft.last_words[int(self.sentence)] = self.word

    def fitted_to(self, example: ExampleText) -> Constraint:
        number, words = example.sentence
        fields = {"word": words[-1].text, "position": "last", "sentence": number}
        return self.model_copy(update=fields)
