"""A story in which some words share a sentence."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from ctg_tasks.constraints.base import Constraint, KeywordList
from ctg_tasks.constraints.evidence import absent, distinct, raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed, listed_words
from ctg_tasks.extraction.response import Text


class SameSentence(Constraint):
    """Some sentence holds all the words."""

    kind = "same_sentence"
    failure_causes = {"apart": "the words are in different sentences"}
    words: Annotated[KeywordList, Field(min_length=2)]

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.words

    def describe(self) -> str:
        words = listed([f'"{word}"' for word in self.words], most=len(self.words))
        return f"the words {words} must occur in the same sentence"

    def check(self, text: Text) -> Verdict:
        # The last entry wins, so each word keeps its first place in each sentence.
        found = {
            word: {text.sentence_number(place[0]): place for place in reversed(text.find(word))}
            for word in distinct(self.words)
        }
        held = Counter(number for places in found.values() for number in sorted(places))
        best, most = held.most_common(1)[0] if held else (0, 0)
        missing, names = [word for word in found if not found[word]], listed_words(found)
        reason = f"{names} are in sentence {best}"
        if most < len(found):
            reason = absent(missing) if missing else f"no sentence has {names} together"
        nearest = (places.get(best) or min(places.values()) for places in found.values() if places)
        spans, cause = raw_spans(text, nearest), "missing_word" if missing else "apart"
        return Verdict(most == len(found), most / len(found), reason, {}, spans, cause=cause)

    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(words=(outline.word(), outline.word()))

    def write_into(self, draft: Draft) -> None:
        draft.mention(*self.words, sentence=draft.chance.between(1, 4))

    def fitted_to(self, example: ExampleText) -> Constraint:
        longest = sorted((word.text for word in example.sentence[1]), key=len)[-2:]
        return self.model_copy(update={"words": tuple(longest)})
