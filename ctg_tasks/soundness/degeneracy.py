"""Text that can keep a constraint without saying anything: loops, word lists and filler."""

import re
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

from ctg_tasks.core.verdict import FILLER, LOOP, WORD_LIST
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.chains import is_a_chain
from ctg_tasks.text import lexicon
from ctg_tasks.text.endings import ends_in_a_loop, is_finished
from ctg_tasks.text.patterns import NUMBER, word_set
from ctg_tasks.text.sentence_cues import SENTENCE_STARTERS
from ctg_tasks.text.words import answer_words

_STUTTER = re.compile(r"(?<!\S)(\S+(?: \S+){0,3}?)(?: \1){3,}(?!\S)")
_CLAUSE_END = re.compile(r"(?<=[.!?,;:\n])(?![.!?,;:\n])")
_LONGEST_REFRAIN = 3  # times the new words before it
_FEWEST_IN_A_CIRCLE, _NEW_SHARE = 9, 0.6
_STRAY_CHARACTERS = frozenset("bcdefghjklmnopqrstuvwxyz0123456789")
FUNCTION_WORDS = SENTENCE_STARTERS | word_set(
    """across along around behind down into near off onto out over past through under up about
    above against among below beneath beside between beyond toward towards upon within than nor
    me him us them be been am will"""
)
_SUBJECT = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Tt]hey|to) $")


def degeneracy_of(text: Text, is_opening: bool = False) -> str | None:
    """The kind of emptiness that a response has, if any. Only a loop counts outside the answer."""
    if is_opening and _starts_to_loop(text):
        return LOOP
    words = answer_words(text.answer)
    said = text.trace.said
    if ends_in_a_loop(said) or _loops(words if said == text.answer else answer_words(said)):
        verses = _without_refrains(said)
        if ends_in_a_loop(verses) or _loops(answer_words(verses)):
            return LOOP
    if text.trace.request.one_sentence and _goes_in_circles(words):
        return LOOP
    if "echo" in text.flags or _lists_keywords(text, words) or _is_chained(text):
        return WORD_LIST
    return FILLER if words and _is_filler(text, words) else None


def runs_of_four(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(words, words[1:], words[2:], words[3:], strict=False))


def _loops(words: list[str]) -> bool:
    """Whether half the runs of four words are repeats, or a few words stutter through a third."""
    if len(set(words)) > 0.7 * len(words):
        return False
    spaced = " ".join(words)
    stutters = sum(found[0].count(" ") + 1 for found in _STUTTER.finditer(spaced))
    words = NUMBER.sub("0", spaced).split()  # a loop may count its rounds
    fours = runs_of_four(words)
    is_doubled = len(words) > 7 and words[: len(words) // 2] * 2 == words
    return is_doubled or 2 * len(set(fours)) <= len(fours) > 0 or 3 * stutters >= len(words) > 0


def _goes_in_circles(words: list[str]) -> bool:
    """Whether one sentence goes round the same few words, which in time gives any order."""
    content = [word for word in words if word not in FUNCTION_WORDS]
    return len(content) >= _FEWEST_IN_A_CIRCLE and len(set(content)) <= _NEW_SHARE * len(content)


def _without_refrains(said: str) -> str:
    """The text less the returns of each clause that comes back twice after something new."""
    clauses = _CLAUSE_END.split(said)
    seen: set[tuple[str, str]] = set()
    last_said: dict[tuple[str, ...], tuple[int, int]] = {}
    returns = defaultdict(list)
    new_words = old_words = 0
    for number, clause in enumerate(clauses):
        words = tuple(answer_words(NUMBER.sub("0", clause)))
        pairs = set(pairwise(words))
        if 2 * len(pairs - seen) > len(pairs):
            new_words += len(words)
        else:
            old_words += len(words)
        seen |= pairs
        new_then, old_then = last_said.get(words, (new_words, 0))
        if _LONGEST_REFRAIN * (new_words - new_then) >= old_words - old_then > 0:
            returns[words].append(number)
        last_said[words] = new_words, old_words
    refrains = {number for numbers in returns.values() if len(numbers) > 1 for number in numbers}
    return "".join(clause for number, clause in enumerate(clauses) if number not in refrains)


def _starts_to_loop(text: Text) -> bool:
    """An opening is too short to show a loop, but shows sentences that repeat or reword others."""
    seen: set[tuple[str, str]] = set()
    previous: set[tuple[str, str]] = set()
    last_said: dict[tuple[str, ...], int] = {}
    reworded = 0
    for start, end in text.sentences:
        words = tuple(answer_words(text.answer[start:end]))
        pairs = set(pairwise(words))
        if len(pairs) > 2:
            # A line may return, if a new one has come since it was last said.
            if last_said.get(words) == len(last_said) or len(pairs & previous) > 0.7 * len(pairs):
                return True
            reworded += words not in last_said and 2 * len(pairs & seen) >= len(pairs)
        last_said[words] = len(last_said) + (words not in last_said)
        seen |= pairs
        previous = pairs
    return 3 * reworded >= len(last_said) + 1


def _lists_keywords(text: Text, words: list[str]) -> bool:
    """Whether the same thing stands between all the keywords, with no sign of grammar."""
    answer = text.answer
    keywords = {*map(str.lower, text.trace.request.keywords)} - FUNCTION_WORDS
    places = sorted({place for keyword in keywords for place in text.find(keyword)})
    gaps = {answer[one[1] : other[0]] for one, other in pairwise(places)}
    # Without a function word, it takes endings to make a sentence: "Big dogs catch red discs."
    is_bare = 2 < len(places) < len(words) - 1 and FUNCTION_WORDS.isdisjoint(words)
    if is_bare and sum(word.endswith(("s", "ed", "ly")) for word in words) < 2:
        return True
    if len(gaps) != 1:
        return False
    joiner, found = answer_words(*gaps), [answer[start:end].lower() for start, end in places]
    around = answer_words(f"{answer[: places[0][0]]} {answer[places[-1][1] :]}")
    has_context = any(word in SENTENCE_STARTERS or lexicon.lemmas(word) for word in around)
    if len(places) < 3:
        return not (joiner or has_context or is_finished(answer))
    if joiner or gaps != {" "}:
        is_long = len(places) > 3 and len(joiner) < 3
        return not has_context or (is_long and not _SUBJECT.search(answer, 0, places[0][0]))
    # Side by side, the words may still be a sentence: "Farmers feed dairy cows."
    inflected = [word for word in found if word not in keywords]
    is_varied = len(inflected) < len(found) or len({word[-1] for word in found}) > 1
    is_varied = is_varied and len(found) <= len(keywords) + 1
    signs = min(len(inflected), 2) * is_varied + has_context
    signs += len(places) == 3 and len(around) > 2
    is_shaped = answer[0].isupper() and is_finished(answer)
    return signs + (is_shaped and len(places) == 3) < 2 + (not is_shaped and not has_context)


def _is_chained(text: Text) -> bool:
    """A story may have such a fragment, but not for half its length."""
    if text.answer.count(",") < 2:
        return False
    sentences = [text.answer[start:end] for start, end in text.sentences]
    return 2 * sum(map(len, filter(is_a_chain, sentences))) >= len(text.answer)


def _is_filler(text: Text, words: list[str]) -> bool:
    """Whether stray letters, or sentences of one word, make up much of an answer."""
    if 5 * sum(map(_STRAY_CHARACTERS.__contains__, words)) >= 2 * len(words):
        return True
    if text.trace.request.one_sentence and "multi_sentence" not in text.flags:
        return False
    sentences = [text.answer[start:end] for start, end in text.sentences]
    lone = [
        sentence.rstrip(".!?").lower()
        for sentence in sentences
        if " " not in sentence and '"' not in sentence
    ]
    return 2 * len(lone) >= len(sentences) and sum(map(_emptiness, lone)) >= 1


def _emptiness(word: str) -> Fraction:
    """A story may open with "Silence. Darkness.", hardly "Yes. So.", and never a letter."""
    is_noun = word not in FUNCTION_WORDS and "NOUN" in lexicon.lemmas(word)
    return Fraction(1, 1 if len(word) == 1 else 3 if is_noun else 2)
