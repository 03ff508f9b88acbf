"""Text that repeats itself: a whole response, a story's opening, or a single sentence."""

import re
from collections import defaultdict
from itertools import pairwise, starmap

from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.vocabulary import FUNCTION_WORDS
from ctg_tasks.text.endings import ends_in_a_loop
from ctg_tasks.text.patterns import NUMBER
from ctg_tasks.text.words import answer_words

_STUTTER = re.compile(r"(?<!\S)(\S+(?: \S+){0,3}?)(?: \1){3,}(?!\S)")
_CLAUSE_END = re.compile(r"(?<=[.!?,;:\n])(?![.!?,;:\n])")
_PRONOUNS = ("he", "she", "it", "they")
_MAX_REFRAIN_RATIO = 3  # of the repeated words to the new words between two returns of a refrain
# A withdrawn version or a check of the rules repeats the answer, and is no loop.
_STEPS_THAT_REMOVE_REPEATS = ("revision", "note")
# The most that the opening of a strong model's story repeats, with anaphora, is about a third.
_MAX_REPEATED_IN_AN_OPENING = 0.4
# No human or model sentence of CommonGen's 6,818 has so few distinct content words.
_MIN_WORDS_IN_A_CIRCLE, _MAX_DISTINCT_IN_A_CIRCLE = 9, 0.6
_MAX_PARALLEL_LINES, _MIN_SHARE_OF_DISTINCT_LINES = 30, 0.7
_MAX_WORDS_IN_A_ROW = 15  # a table's row may well be "yes | yes | yes | yes"


def is_a_loop(text: Text) -> bool:
    """Whether a response is mostly repeats, or ends stuck, even after a good answer.

    Each test is repeated without refrains only if it finds a loop, since that is slow.
    """
    said = text.trace.said
    if ends_in_a_loop(said) and ends_in_a_loop(_without_refrains(said)):
        return True
    judged = text.answer if text.trace.removed_by(*_STEPS_THAT_REMOVE_REPEATS) else said
    return _is_repetitive(judged) and _is_repetitive(_without_refrains(judged))


def has_parallel_lines(reply: Text) -> bool:
    """Whether a reply's repeats are those of a list or a table, as in a shop's opening hours.

    Its sentences share a pattern, but nearly all differ, none is a loop, and they come to an end.
    """
    sentences = [reply.answer[start:end] for start, end in reply.sentences]
    if not 2 < len(sentences) <= _MAX_PARALLEL_LINES:
        return False
    is_varied = len(set(sentences)) >= _MIN_SHARE_OF_DISTINCT_LINES * len(sentences)
    long_ones = (line for line in sentences if line.count(" ") > _MAX_WORDS_IN_A_ROW)
    return is_varied and not any(map(_is_repetitive, long_ones))


def starts_to_loop(opening: Text) -> bool:
    """Whether a story's first sentences, too few for `is_a_loop`, show a loop begin.

    The signs are a sentence that only restates the last, a sentence that returns with nothing new
    in between, and sentences that all have one pattern.
    """
    sentences = [tuple(answer_words(opening.answer[start:end])) for start, end in opening.sentences]
    if any(starmap(_restates, pairwise(sentences))):
        return True
    seen = set()
    since_the_last_new = set[tuple[str, ...]]()
    for words in sentences:
        if len(words) > 3 and words in since_the_last_new:
            return True
        if words not in seen:
            seen.add(words)
            since_the_last_new.clear()
        since_the_last_new.add(words)
    bigrams = [pair for words in set(sentences) if len(words) > 3 for pair in pairwise(words)]
    return len(bigrams) - len(set(bigrams)) > _MAX_REPEATED_IN_AN_OPENING * len(bigrams)


def goes_in_circles(words: list[str]) -> bool:
    """Whether an English sentence goes round the same few words, which in time gives any order."""
    content = [word for word in words if word not in FUNCTION_WORDS]
    is_long = len(content) >= _MIN_WORDS_IN_A_CIRCLE
    return is_long and len(set(content)) <= _MAX_DISTINCT_IN_A_CIRCLE * len(content)


def _restates(previous: tuple[str, ...], words: tuple[str, ...]) -> bool:
    """Whether a sentence is a pronoun and the end of the last: "Al ran up it. He ran up it"."""
    rest = words[1:]
    return len(rest) > 2 and words[0] in _PRONOUNS and previous[-len(rest) :] == rest


def _is_repetitive(text: str) -> bool:
    """Whether a third of a text stutters, it is said twice, or half of its 4-grams are repeats."""
    words = answer_words(text)
    if not words or len(set(words)) > 0.7 * len(words):  # too varied to be a loop
        return False
    spaced = " ".join(words)
    stuttered = sum(found[0].count(" ") + 1 for found in _STUTTER.finditer(spaced))  # "no no no no"
    if stuttered >= len(words) / 3:
        return True
    words = NUMBER.sub("0", spaced).split()  # a loop may count its rounds
    four_grams = list(zip(words, words[1:], words[2:], words[3:], strict=False))
    is_said_twice = len(words) > 7 and words[: len(words) // 2] * 2 == words
    return is_said_twice or (bool(four_grams) and len(set(four_grams)) <= len(four_grams) / 2)


def _without_refrains(text: str) -> str:
    """The text without the returns of any refrain.

    A refrain is a clause that comes back at least twice, each time after enough new words. A clause
    counts as new if most of its bigrams are.
    """
    clauses = _CLAUSE_END.split(text)
    seen: set[tuple[str, str]] = set()
    new_words = repeated_words = 0
    totals_when_last_said: dict[tuple[str, ...], tuple[int, int]] = {}
    returns = defaultdict(list)
    for index, clause in enumerate(clauses):
        words = tuple(answer_words(NUMBER.sub("0", clause)))
        bigrams = set(pairwise(words))
        if len(bigrams - seen) > len(bigrams) / 2:
            new_words += len(words)
        else:
            repeated_words += len(words)
        seen |= bigrams
        if words in totals_when_last_said:
            new_then, repeated_then = totals_when_last_said[words]
            if 0 < repeated_words - repeated_then <= _MAX_REFRAIN_RATIO * (new_words - new_then):
                returns[words].append(index)
        totals_when_last_said[words] = new_words, repeated_words
    refrains = {index for indices in returns.values() if len(indices) > 1 for index in indices}
    return "".join(clause for index, clause in enumerate(clauses) if index not in refrains)
