"""A story in which a given sentence has exactly a given number of words."""

from collections.abc import Iterator
from itertools import product

from ctg_tasks.constraints.base import Constraint, PositiveInt
from ctg_tasks.constraints.verdicts import closeness, fail_if_repeated, missing_sentence, raw_spans
from ctg_tasks.constraints.writing import MIN_SENTENCE_WORDS, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, ordinal
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.words import answer_words


class SentenceLength(Constraint):
    kind = "sentence_length"
    failure_causes = {
        "too_short": "the sentence is too short",
        "too_long": "the sentence is too long",
        "repeated": "the sentence is repeated",
    }
    other_wordings = (
        "Tell a short tale, and make sentence number {sentence} exactly {words} words long.",
        "I'd like a story whose {nth} sentence runs to {words} words, no more and no fewer.",
        "Invent a few lines of fiction. Spend precisely {words} words on sentence {sentence}.",
        "Could you write a story with a {words}-word sentence in {nth} place?",
        "Short fiction, please. The word count for sentence {sentence} is {words}.",
    )
    sentence: PositiveInt
    words: PositiveInt

    @property
    def deciding_sentence(self) -> int:
        return self.sentence

    def describe(self) -> str:
        where = f"the {ordinal(self.sentence)} sentence of the story"
        return f"{where} must have {counted(self.words, 'word')}"

    def describe_exactly(self) -> str:
        length = counted(self.words, "word")
        return f"the {ordinal(self.sentence)} sentence must have exactly {length}"

    def check(self, text: Text) -> Verdict:
        measured: dict[str, object] = {
            "length": None,
            "requested": self.words,
            "distance": None,
            "sentences": len(text.sentences),
        }
        if self.sentence > len(text.sentences):
            return missing_sentence(text, self.sentence, measured)
        sentence = text.sentences[self.sentence - 1]
        length = len(text.words_in(sentence))
        distance = abs(length - self.words)
        measured.update(length=length, distance=distance)
        reason = f"sentence {self.sentence} has {counted(length, 'word')}"
        if distance:
            reason += f", not {self.words}"
        spans = raw_spans(text, [sentence])
        cause = "too_short" if length < self.words else "too_long"
        return Verdict(distance == 0, closeness(distance), reason, measured, spans, cause=cause)

    def check_strictly(self, text: Text) -> Verdict:
        """Also fail a repeated sentence, since copies of one sentence would fit any position."""
        verdict = self.check(text)
        if verdict.measured["length"] is None:
            return verdict
        sentences = [answer_words(text.answer[start:end]) for start, end in text.sentences]
        copies = sentences.count(sentences[self.sentence - 1])
        reason = f"sentence {self.sentence} is written {copies} times"
        return fail_if_repeated(verdict, copies, reason, "repeated")

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(sentence=next(outline.sentence_numbers), words=outline.chance.between(10, 20))

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator[Constraint]:
        # ctg_len asks for lengths 10 to 30 in sentences 1 to 10, so training takes other pairs.
        other_lengths = product(range(1, 11), [*range(MIN_SENTENCE_WORDS, 10), *range(31, 36)])
        pairs = chance.in_rounds([*other_lengths, *product((11, 12), range(10, 31))])
        return (cls(sentence=number, words=length) for number, length in pairs)

    def write_into(self, draft: Draft) -> None:
        draft.sentence_lengths[self.sentence] = self.words

    def fitted_to(self, example: ExampleText) -> Constraint:
        number, words = example.sentence
        return self.model_copy(update={"sentence": number, "words": len(words)})
