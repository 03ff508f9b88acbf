"""Answers that fill in a frame, which only shows when many prompts are seen together."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ctg_tasks.soundness.degeneracy import FUNCTION_WORDS, runs_of_four
from ctg_tasks.text.inflections import forms

_BLANK = "_"
_WORD = re.compile(r"\w+")
_SENTENCE_BREAK = re.compile(r"[.!?]\"? |\n+")
_SENTENCE_ASKED_FOR = re.compile(r'"sentence": (\d+)')
_MOST_VARIED_WORDS = 2
_NEVER_VARIED = (_BLANK, "the", "a", "and")
_WORDS_COMPARED = 30
_CONTENT_WORD_WEIGHT = 3

Words = tuple[str, ...]


class _Bar(NamedTuple):
    """How often words of some weight must recur. Honest answers share "The _ _ a _" by chance."""

    weight: int
    topics: int
    share: float


_BARS = (_Bar(14, 2, 0.01), _Bar(8, 3, 0.02), _Bar(0, 4, 0.05))


class Answered(NamedTuple):
    """`id` names the prompt, `constraint` is JSON, and `answer` is empty if it was not usable."""

    id: str
    constraint: str
    answer: str


def in_frames(rows: Sequence[Answered]) -> list[bool]:
    """For each answer, whether its sentences also answer other keywords: two in three of them, or
    all that hold a keyword."""
    answers = [_blanked(row.answer, _keywords(row.constraint)) for row in rows]
    topics: dict[Words, set[object]] = defaultdict(set)
    for row, sentences in zip(rows, answers, strict=True):
        # Prompts with the same keywords count once: ignoring their order is a different fault.
        topic = _keywords(row.constraint) if _BLANK in chain(*sentences) else row.id
        for sentence in sentences:
            topics[sentence].add(topic)
    stock = _stock(Counter(chain.from_iterable(map(set, answers))), topics, len(rows))
    return [_is_framed(own, stock, row.constraint) for row, own in zip(rows, answers, strict=True)]


def begin_like(starts: Iterable[str], answers: Iterable[str]) -> list[bool]:
    """For each start of a story, whether one answer has half of its runs of four words."""
    whole = list(map(_fours, answers))
    return [any(2 * len(own & other) >= len(own) for other in whole) for own in map(_fours, starts)]


def _fours(text: str) -> set[Words]:
    return set(runs_of_four(_WORD.findall(text.lower())))


def _is_framed(sentences: list[Words], stock: set[Words], constraint: str) -> bool:
    with_keywords = {sentence for sentence in sentences if _BLANK in sentence}
    if with_keywords and with_keywords <= stock:
        return True
    if not 3 * sum(map(stock.__contains__, sentences)) >= 2 * len(sentences) > 0:
        return False
    # Prompts that differ only in a number may get one story, with that sentence written for each.
    asked = None if with_keywords else _SENTENCE_ASKED_FOR.search(constraint)
    return not asked or stock.issuperset(sentences[int(asked[1]) - 1 :][:1])


def _blanked(answer: str, keywords: frozenset[str]) -> list[Words]:
    """Each sentence, with a blank for each keyword."""
    sentences = map(_WORD.findall, _SENTENCE_BREAK.split(answer.lower()))
    return [
        tuple([_BLANK if word in keywords else word for word in words[:_WORDS_COMPARED]])
        for words in sentences
        if words
    ]


def _stock(uses: Counter[Words], topics: Mapping[Words, set[object]], answers: int) -> set[Words]:
    """The sentences that recur, give or take a word or two."""
    fewest = max(2, _BARS[0].share * answers)
    counts = Counter(chain.from_iterable(uses.elements()))
    common = {word for word, count in counts.items() if count >= fewest} | {_BLANK}
    variants = defaultdict(list)
    for sentence in uses:
        for frame in _frames_of(sentence, common):
            variants[frame].append(sentence)
    stock = set()
    for frame, sentences in variants.items():
        if (count := sum(map(uses.__getitem__, sentences))) >= fewest:
            bar = next(bar for bar in _BARS if _weight(frame) >= bar.weight)
            spread = len(set().union(*map(topics.__getitem__, sentences)))
            if count >= bar.share * answers and spread >= bar.topics:
                stock.update(sentences)
    return stock


def _frames_of(sentence: Words, common: set[str]) -> set[Words]:
    """Each way to leave out the varied words. A word that few answers use must be one of them."""
    fixed = tuple(filter(common.__contains__, sentence))
    varied = min(_MOST_VARIED_WORDS, (len(sentence) - sentence.count(_BLANK)) // 3)
    frames = {fixed} if (spare := varied - len(sentence) + len(fixed)) >= 0 else set()
    for _ in range(spare):
        frames |= {
            frame[:place] + frame[place + 1 :]
            for frame in frames
            for place, word in enumerate(frame)
            if word not in _NEVER_VARIED
        }
    return frames


def _weight(frame: Words) -> int:
    fixed = filter(_BLANK.__ne__, frame)
    return sum(1 if word in FUNCTION_WORDS else _CONTENT_WORD_WEIGHT for word in fixed)


@lru_cache(maxsize=8192)
def _keywords(constraint: str) -> frozenset[str]:
    """Every form of each word in a constraint's JSON, so that a team's own kinds need no class."""
    return frozenset(
        form
        for text in _texts(json.loads(constraint))
        for word in _WORD.findall(text.lower())
        for form in forms(word)
    )


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [field for key, field in value.items() if key not in ("kind", "relation")]
    if isinstance(value, str):
        yield value
    for child in value if isinstance(value, list) else ():
        yield from _texts(child)
