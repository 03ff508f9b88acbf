"""A sentence in which one occurrence of each word can be picked, in the given order."""

from bisect import bisect_left
from itertools import pairwise

from ctg_tasks.constraints.kinds.keywords import SentenceWithWords
from ctg_tasks.constraints.verdicts import missing_reason, raw_spans
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import listed_words, quoted
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.matching import Span


def _longest_chain(occurrences: list[list[Span]]) -> list[Span]:
    """Pick one span each for as many words as possible, such that they follow the words' order.

    This is the longest increasing subsequence, where each word has a choice of spans.
    """
    # chains[n] is the chain of n spans that ends earliest, which leaves most room for the rest.
    chains: list[list[Span]] = [[]]
    for spans in occurrences:
        for length in reversed(range(len(chains))):
            chain = chains[length]
            first_after = bisect_left(spans, (chain[-1][1], 0)) if chain else 0
            if first_after == len(spans):
                continue
            span = spans[first_after]
            if length + 1 == len(chains):
                chains.append([*chain, span])
            elif span[1] < chains[length + 1][-1][1]:
                chains[length + 1] = [*chain, span]
    return chains[-1]


class OrderedKeywords(SentenceWithWords):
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
        return f"it must contain the words {quoted(self.words)}{self.how_matched} in that order"

    def check(self, text: Text) -> Verdict:
        return self._check(text, only_first_mentions=False)

    def check_strictly(self, text: Text) -> Verdict:
        """Go by first mentions, since repeating a sentence puts its words in any order."""
        return self._check(text, only_first_mentions=True)

    def _check(self, text: Text, only_first_mentions: bool) -> Verdict:
        occurrences = [text.find(word, self.match) for word in self.words]
        mentions = self._first_mentions(occurrences)
        firsts = [spans[0] for spans in mentions if spans]
        firsts_are_ordered = all(mentions) and all(
            earlier[1] <= later[0] for earlier, later in pairwise(firsts)
        )
        candidates = mentions if only_first_mentions else occurrences
        chain = firsts if firsts_are_ordered else _longest_chain(candidates)
        passed = len(chain) == len(self.words)
        covered = all(occurrences)
        return Verdict(
            passed,
            len(chain) / len(self.words),
            "every keyword is present, in order" if passed else self._failure_reason(text),
            {"covered": covered, "first_mention": firsts_are_ordered},
            raw_spans(text, chain if passed else firsts),
            cause="wrong_order" if covered else "missing_word",
        )

    def _first_mentions(self, occurrences: list[list[Span]]) -> list[list[Span]]:
        """Keep only each word's first occurrence; for a word listed again, its next one."""
        times_listed: dict[str, int] = {}
        mentions = []
        for word, spans in zip(map(self.identity, self.words), occurrences, strict=True):
            index = times_listed.get(word, 0)
            mentions.append(spans[index : index + 1])
            times_listed[word] = index + 1
        return mentions

    def _failure_reason(self, text: Text) -> str:
        found = self.find_words(text, self.words)
        if missing := [word for word, spans in found.items() if not spans]:
            return missing_reason(missing)
        as_written = tuple(sorted(self.words, key=lambda word: text.find(word, self.match)[0]))
        if as_written == self.words or len(set(self.words)) < len(self.words):
            return "the keywords do not each have an occurrence of their own, in order"
        return f"the keywords come in the order {listed_words(as_written, 'then')}"
