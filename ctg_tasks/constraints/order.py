"""Constraints on the order of words."""

from bisect import bisect_left
from itertools import pairwise

from pydantic import model_validator

from ctg_tasks.constraints.base import Constraint, Keyword
from ctg_tasks.constraints.evidence import raw_spans
from ctg_tasks.constraints.keywords import SentenceWithWords, absent, distinct
from ctg_tasks.core.errors import ConstraintError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words, quoted
from ctg_tasks.extraction import Text

Span = tuple[int, int]


def longest_run(occurrences: list[list[Span]]) -> list[Span]:
    """The most words, not necessarily neighbours in the list, that can be picked in order."""
    # runs[n] is the run of n words that ends earliest, which leaves most room for the rest.
    runs: list[list[Span]] = [[]]
    for places in occurrences:
        for length in range(len(runs) - 1, -1, -1):
            run = runs[length]
            index = bisect_left(places, (run[-1][1], 0)) if run else 0
            if index == len(places):
                continue
            if length + 1 == len(runs):
                runs.append([*run, places[index]])
            elif places[index][1] < runs[length + 1][-1][1]:
                runs[length + 1] = [*run, places[index]]
    return runs[-1]


class OrderedKeywords(SentenceWithWords):
    """Occurrences of all the words can be picked in the given order."""

    kind = "ordered_keywords"

    def describe(self) -> str:
        return f"it must contain the words {quoted(self.words)} in that order"

    def check(self, text: Text) -> Verdict:
        return self._judge(text, strictly=False)

    def check_strictly(self, text: Text) -> Verdict:
        return self._judge(text, strictly=True)

    def _judge(self, text: Text, strictly: bool) -> Verdict:
        occurrences = [text.find(word) for word in self.words]
        mentions = self._first_mentions(occurrences)
        strictly_ordered = all(mentions) and all(
            earlier[0][1] <= later[0][0] for earlier, later in pairwise(mentions)
        )
        firsts = [places[0] for places in mentions if places]
        run = firsts if strictly_ordered else longest_run(mentions if strictly else occurrences)
        passed = len(run) == len(self.words)
        covered = all(occurrences)
        return Verdict(
            passed,
            len(run) / len(self.words),
            "every keyword is present, in order" if passed else self._why_not(occurrences),
            {"covered": covered, "first_mention": strictly_ordered},
            raw_spans(text, run if passed else firsts),
        )

    def _first_mentions(self, occurrences: list[list[Span]]) -> list[list[Span]]:
        """Each word's first occurrence; for a word listed again, its second, and so on."""
        if len(set(map(str.casefold, self.words))) == len(self.words):
            return [places[:1] for places in occurrences]
        listed: dict[str, int] = {}
        mentions = []
        for word, places in zip(self.words, occurrences, strict=True):
            times = listed[word.casefold()] = listed.get(word.casefold(), 0) + 1
            mentions.append(places[times - 1 : times])
        return mentions

    def _why_not(self, occurrences: list[list[Span]]) -> str:
        found = dict(zip(self.words, occurrences, strict=True))
        if not all(occurrences):
            return absent([word for word in distinct(self.words) if not found[word]])
        in_text = tuple(sorted(self.words, key=lambda word: found[word][0]))
        if in_text == self.words or len(found) < len(self.words):
            return "the keywords do not each have an occurrence of their own, in order"
        return f"the keywords come in the order {listed_words(in_text, 'then')}"


class WordOrder(Constraint):
    """Both words occur, and `before` is mentioned first."""

    kind = "word_order"
    before: Keyword
    after: Keyword

    @model_validator(mode="after")
    def _can_be_met(self) -> "WordOrder":
        if self.before.casefold() == self.after.casefold():
            raise ConstraintError(("after",), 'must be another word than "before"')
        return self

    @property
    def keywords(self) -> tuple[str, ...]:
        return (self.before, self.after)

    def describe(self) -> str:
        return f'the word "{self.before}" must come before "{self.after}"'

    def check(self, text: Text) -> Verdict:
        before, after = text.find(self.before), text.find(self.after)
        both = bool(before and after)
        passed = both and before[0][0] < after[0][0]
        if both:
            first, second = self.keywords if passed else reversed(self.keywords)
            reason = f'"{first}" first occurs before "{second}"'
        else:
            reason = absent([word for word in self.keywords if not text.find(word)])
        return Verdict(
            passed,
            1.0 if passed else 0.5 if before or after else 0.0,
            reason,
            {"any_order": both and before[0][0] < after[-1][0], "sentences": len(text.sentences)},
            raw_spans(text, before[:1] + after[:1]),
        )
