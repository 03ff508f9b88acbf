"""A story in which some sentence holds all the given words."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from ctg_tasks.constraints.base import Constraint, KeywordList, WordRule
from ctg_tasks.constraints.verdicts import missing_reason, raw_spans
from ctg_tasks.constraints.writing import Draft, ExampleText, Outline
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed, listed_words
from ctg_tasks.extraction.response import Text


class SameSentence(WordRule):
    kind = "same_sentence"
    failure_causes = {"apart": "the words are in different sentences"}
    words: Annotated[KeywordList, Field(min_length=2)]

    @property
    def keywords(self) -> tuple[str, ...]:
        return self.words

    def describe(self) -> str:
        words = listed([f'"{word}"' for word in self.words], most=len(self.words))
        return f"the words {words}{self.how_matched} must occur in the same sentence"

    def check(self, text: Text) -> Verdict:
        # Each word's first span in each sentence. The last entry of a dict wins, hence `reversed`.
        found = {
            word: {text.sentence_number(span[0]): span for span in reversed(spans)}
            for word, spans in self.find_words(text, self.words).items()
        }
        words_held = Counter(number for spans in found.values() for number in sorted(spans))
        del words_held[0]  # a greeting or the like is no sentence
        best_sentence, count = words_held.most_common(1)[0] if words_held else (0, 0)
        passed = count == len(found)
        missing = [word for word in found if not found[word]]
        if passed:
            reason = f"{listed_words(found)} are in sentence {best_sentence}"
        elif missing:
            reason = missing_reason(missing)
        else:
            reason = f"no sentence has {listed_words(found)} together"
        # Show each word in the best sentence, or else where it first occurs.
        shown = (uses.get(best_sentence) or min(uses.values()) for uses in found.values() if uses)
        cause = "missing_word" if missing else "apart"
        return Verdict(passed, count / len(found), reason, {}, raw_spans(text, shown), cause=cause)

    # For generated data: `outline` plans a story, `draft` writes one, `example` is a few-shot text.
    @classmethod
    def draw_from(cls, outline: Outline) -> Constraint:
        return cls(words=(next(outline.words), next(outline.words)))

    def write_into(self, draft: Draft) -> None:
        draft.mention(*self.words, sentence=draft.chance.between(1, 4))

    def fitted_to(self, example: ExampleText) -> Constraint:
        _, words = example.sentence
        two_longest = sorted((word.text for word in words), key=len)[-2:]
        return self.model_copy(update={"words": tuple(two_longest)})
