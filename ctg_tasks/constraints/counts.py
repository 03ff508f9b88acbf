"""Constraints on how many words, sentences or paragraphs there are."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field, model_validator

from ctg_tasks.constraints.base import Constraint, Keyword, Ordinal
from ctg_tasks.constraints.evidence import closeness, missing_sentence, raw_spans
from ctg_tasks.constraints.position import SentenceChoice, chosen, name_of, over_sentences
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, ordinal
from ctg_tasks.extraction import Text
from ctg_tasks.extraction.reading import answer_with_talk
from ctg_tasks.text.words import answer_words

Amount = Annotated[int, Field(ge=0, strict=True)]


class SentenceLength(Constraint):
    """The sentence with that number has exactly that many words."""

    kind = "sentence_length"
    sentence: Ordinal
    words: Ordinal

    def describe(self) -> str:
        where = f"the {ordinal(self.sentence)} sentence of the story"
        return f"{where} must have {counted(self.words, 'word')}"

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
        return Verdict(distance == 0, closeness(distance), reason, measured, spans)

    def check_strictly(self, text: Text) -> Verdict:
        verdict = self.check(text)
        if verdict.measured["length"] is None:
            return verdict
        sentences = [answer_words(text.answer[start:end]) for start, end in text.sentences]
        copies = sentences.count(sentences[self.sentence - 1])
        if copies == 1:
            return verdict
        reason = f"sentence {self.sentence} is written {copies} times"
        return replace(verdict, passed=False, score=verdict.score / copies, reason=reason)


class _Count(Constraint):
    """A count that must be `exactly` a number, or within `at_least` and `at_most`."""

    exactly: Amount | None = None
    at_least: Amount | None = None
    at_most: Amount | None = None

    @model_validator(mode="after")
    def _one_clear_target(self) -> "_Count":
        bounded = self.at_least is not None or self.at_most is not None
        if (self.exactly is not None) == bounded:
            raise ConstraintError(("exactly",), "give either exactly, or at_least and/or at_most")
        if self.at_most is not None and (self.at_least or 0) > self.at_most:
            raise ConstraintError(("at_least",), "must not be above at_most")
        return self

    def check_strictly(self, text: Text) -> Verdict:
        """An upper limit also counts what cleanup removed, or a note could hide the excess."""
        verdict, limit = self.check(text), 0 if self.exactly == 0 else self.at_most
        if limit is None or getattr(self, "sentence", None) not in (None, "every"):
            return verdict
        upper = self.model_copy(update={"exactly": None, "at_least": None, "at_most": limit})
        return min(verdict, upper.check(answer_with_talk(text)), key=lambda each: each.score)

    def _target(self, noun: str) -> str:
        if self.exactly is not None:
            return f"exactly {counted(self.exactly, noun)}"
        if self.at_most is None:
            return f"at least {counted(self.at_least or 0, noun)}"
        if self.at_least is None:
            return f"at most {counted(self.at_most, noun)}"
        return f"from {self.at_least} to {counted(self.at_most, noun)}"

    def _compare(self, count: int, subject: str, noun: str) -> Verdict:
        if self.exactly is not None:
            distance = abs(count - self.exactly)
        else:
            excess = 0 if self.at_most is None else count - self.at_most
            distance = max(0, (self.at_least or 0) - count, excess)
        reason = f"{subject} {counted(count, noun)}"
        if distance:
            reason += f", not {self._target(noun)}"
        score = 0.0 if distance and not count else closeness(distance)
        return Verdict(distance == 0, score, reason, {"count": count, "distance": distance})


class KeywordFrequency(_Count):
    """How often a word occurs, in any inflection."""

    kind = "keyword_frequency"
    word: Keyword

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.word,)

    def describe(self) -> str:
        return f'the word "{self.word}" must occur {self._target("time")}'

    def check(self, text: Text) -> Verdict:
        places = text.find(self.word)
        verdict = self._compare(len(places), f'"{self.word}" occurs', "time")
        return replace(verdict, spans=raw_spans(text, places))


class WordCount(_Count):
    """The number of words in the answer or, with `sentence`, in one or every sentence."""

    kind = "word_count"
    sentence: SentenceChoice | None = None

    def describe(self) -> str:
        subject = "it" if self.sentence is None else f"{name_of(self.sentence)} sentence"
        return f"{subject} must have {self._target('word')}"

    def check(self, text: Text) -> Verdict:
        if self.sentence is None:
            return self._compare(len(text.words), "the answer has", "word")
        numbers = chosen(self.sentence, len(text.sentences))
        if not numbers:
            return missing_sentence(text, self.sentence, {"count": None, "distance": None})
        each = [self._in_sentence(text, number) for number in numbers]
        worst = max(each, key=lambda verdict: verdict.measured["distance"])
        return replace(over_sentences(each), measured=worst.measured)

    def _in_sentence(self, text: Text, number: int) -> Verdict:
        sentence = text.sentences[number - 1]
        verdict = self._compare(len(text.words_in(sentence)), f"sentence {number} has", "word")
        return replace(verdict, spans=raw_spans(text, [sentence]))


class SentenceCount(_Count):
    """The number of sentences in the answer."""

    kind = "sentence_count"

    def describe(self) -> str:
        return f"it must have {self._target('sentence')}"

    def check(self, text: Text) -> Verdict:
        return self._compare(len(text.sentences), "the answer has", "sentence")


class ParagraphCount(_Count):
    """The number of paragraphs in the answer."""

    kind = "paragraph_count"

    def describe(self) -> str:
        return f"it must have {self._target('paragraph')}"

    def check(self, text: Text) -> Verdict:
        return self._compare(len(text.paragraphs), "the answer has", "paragraph")
