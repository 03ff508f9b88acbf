"""Text that repeats itself, in any language."""

import re
from collections import defaultdict
from itertools import pairwise, starmap

from ctg_tasks.extraction.response import Text
from ctg_tasks.text.endings import ends_in_a_loop
from ctg_tasks.text.patterns import NUMBER
from ctg_tasks.text.words import answer_words

_STUTTER = re.compile(r"(?<!\S)(\S+(?: \S+){0,3}?)(?: \1){3,}(?!\S)")
_CLAUSE_END = re.compile(r"(?<=[.!?,;:\n])(?![.!?,;:\n])")
_PRONOUNS = ("he", "she", "it", "they")
_LONGEST_REFRAIN = 3  # times the new words before it
# What these steps remove repeats the answer for a reason.
_QUOTES_THE_ANSWER = ("revision", "note")
# The most that the opening of a strong model's story repeats, with anaphora, is about a third.
_MOST_REPEATED_IN_AN_OPENING = 0.4


def is_a_loop(text: Text) -> bool:
    """Whether a response is mostly repeats, or ends stuck. It counts after a good answer too."""
    said = text.trace.said
    judged = text.answer if text.trace.removed_by(*_QUOTES_THE_ANSWER) else said
    if ends_in_a_loop(said) and ends_in_a_loop(_without_refrains(said)):
        return True
    return _is_repetitive(judged) and _is_repetitive(_without_refrains(judged))


def starts_to_loop(opening: Text) -> bool:
    """An opening is too short for `is_a_loop`. It shows a sentence that returns with nothing new
    in between, one that only restates the last, or sentences that all have one pattern."""
    sentences = [tuple(answer_words(opening.answer[start:end])) for start, end in opening.sentences]
    if any(starmap(_restates, pairwise(sentences))):
        return True
    distinct_when_said: dict[tuple[str, ...], int] = {}
    for words in sentences:
        if len(words) > 3 and distinct_when_said.get(words) == len(distinct_when_said):
            return True
        is_new = words not in distinct_when_said
        distinct_when_said[words] = len(distinct_when_said) + is_new
    pairs = [pair for words in set(sentences) if len(words) > 3 for pair in pairwise(words)]
    return len(pairs) - len(set(pairs)) > _MOST_REPEATED_IN_AN_OPENING * len(pairs)


def _restates(previous: tuple[str, ...], words: tuple[str, ...]) -> bool:
    """As in "The hill was a nice place. It was a nice place." Anaphora adds something new."""
    rest = words[1:]
    return len(rest) > 2 and words[0] in _PRONOUNS and previous[-len(rest) :] == rest


def _is_repetitive(text: str) -> bool:
    """Whether half the runs of four words are repeats, or a few words stutter through a third."""
    words = answer_words(text)
    if not words or len(set(words)) > 0.7 * len(words):
        return False
    spaced = " ".join(words)
    stuttered = sum(found[0].count(" ") + 1 for found in _STUTTER.finditer(spaced))
    if stuttered >= len(words) / 3:
        return True
    words = NUMBER.sub("0", spaced).split()  # a loop may count its rounds
    fours = list(zip(words, words[1:], words[2:], words[3:], strict=False))
    is_said_twice = len(words) > 7 and words[: len(words) // 2] * 2 == words
    return is_said_twice or (bool(fours) and len(set(fours)) <= len(fours) / 2)


def _without_refrains(said: str) -> str:
    """The text less the returns of each clause that comes back twice after something new."""
    clauses = _CLAUSE_END.split(said)
    seen: set[tuple[str, str]] = set()
    counts_when_said: dict[tuple[str, ...], tuple[int, int]] = {}
    returns = defaultdict(list)
    new_words = old_words = 0
    for number, clause in enumerate(clauses):
        words = tuple(answer_words(NUMBER.sub("0", clause)))
        pairs = set(pairwise(words))
        if len(pairs - seen) > len(pairs) / 2:
            new_words += len(words)
        else:
            old_words += len(words)
        seen |= pairs
        new_then, old_then = counts_when_said.get(words, (new_words, 0))
        new_since, old_since = new_words - new_then, old_words - old_then
        if 0 < old_since <= _LONGEST_REFRAIN * new_since:
            returns[words].append(number)
        counts_when_said[words] = new_words, old_words
    refrains = {number for numbers in returns.values() if len(numbers) > 1 for number in numbers}
    return "".join(clause for number, clause in enumerate(clauses) if number not in refrains)
