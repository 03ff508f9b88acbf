"""A sentence with some words in a given order."""

from bisect import bisect_left
from itertools import pairwise

from ctg_tasks.constraints.evidence import absent, distinct, raw_spans
from ctg_tasks.constraints.kinds.keywords import SentenceWithWords
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words, quoted
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.matching import Span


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
    failure_causes = {"wrong_order": "the words are in the wrong order"}
    other_wordings = (
        "Make up a single sentence that uses {words}, keeping that sequence.",
        "I need one sentence that mentions these from first to last: {words}.",
        "Without reordering them, work these into a sentence: {words}.",
        "{words}\n\nCould you turn those into a sentence, leaving their sequence as it is?",
        "Give me a line of prose in which {words} appear one after another.",
        "Required vocabulary, in sequence: {words}. Reply with just one sentence.",
    )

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
            cause="wrong_order" if covered else "missing_word",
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
