"""Answers that fill in a frame, which only shows when many prompts are seen together."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ctg_tasks.text.inflections import forms

_BLANK = "_"
_WORD = re.compile(r"\w+")
_SENTENCE_BREAK = re.compile(r"[.!?]\"? |\n+")
_SENTENCE_ASKED_FOR = re.compile(r'"sentence": (\d+)')
_MOST_VARIED_WORDS = 2
_NEVER_VARIED = (_BLANK, "the", "a", "and")
_WORDS_COMPARED = 30

Words = tuple[str, ...]


class _Reuse(NamedTuple):
    """The share of a task's answers that have a wording, and the sets of keywords among them."""

    share: float
    topics: int

    def reaches(self, other: "_Reuse") -> bool:
        return self.share >= other.share and self.topics >= other.topics


# Honest answers share "The _ _ a _" or a stock opening by chance, so it takes much to prove a
# frame. Less will do where most of a task's answers are so made, as with many frames in turn.
_PROVEN, _SUSPECT = _Reuse(0.1, 4), _Reuse(0.01, 3)


class PromptAndAnswer(NamedTuple):
    """`id` names the prompt, `constraint` is JSON, and `answer` is empty if it was not usable."""

    id: str
    constraint: str
    answer: str


def in_frames(rows: Sequence[PromptAndAnswer]) -> list[bool]:
    """For each answer, whether its sentences also answer other keywords: two in three of them, or
    all that hold a keyword."""
    answers = [_blanked(row.answer, _keywords(row.constraint)) for row in rows]
    wordings = _reused_wordings(rows, answers)

    def framed_at(least: _Reuse) -> list[bool]:
        stock = {sentence for reuse, own in wordings if reuse.reaches(least) for sentence in own}
        pairs = zip(rows, answers, strict=True)
        return [_is_framed(sentences, stock, row.constraint) for row, sentences in pairs]

    suspects = framed_at(_SUSPECT)
    is_most = sum(suspects) > len(rows) / 2
    return suspects if is_most or not any(suspects) else framed_at(_PROVEN)


def _is_framed(sentences: list[Words], stock: set[Words], constraint: str) -> bool:
    with_keywords = {sentence for sentence in sentences if _BLANK in sentence}
    if with_keywords and with_keywords <= stock:
        return True
    if not sentences or 3 * sum(map(stock.__contains__, sentences)) < 2 * len(sentences):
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


def _reused_wordings(
    rows: Sequence[PromptAndAnswer], answers: list[list[Words]]
) -> list[tuple[_Reuse, list[Words]]]:
    """Each group of sentences that recur, give or take a word or two, after how much they do."""
    topics: dict[Words, set[object]] = defaultdict(set)
    for row, sentences in zip(rows, answers, strict=True):
        # Prompts with the same keywords count once: ignoring their order is a different fault.
        topic = _keywords(row.constraint) if _BLANK in chain(*sentences) else row.id
        for sentence in sentences:
            topics[sentence].add(topic)
    uses = Counter(chain.from_iterable(map(set, answers)))
    fewest = max(_SUSPECT.topics, _SUSPECT.share * len(rows))
    word_counts = Counter(chain.from_iterable(uses.elements()))
    common = {word for word, count in word_counts.items() if count >= fewest} | {_BLANK}
    variants = defaultdict(list)
    for sentence in uses:
        for frame in _frames_of(sentence, common):
            variants[frame].append(sentence)
    wordings = []
    for sentences in variants.values():
        if (count := sum(map(uses.__getitem__, sentences))) >= fewest:
            spread = len(set().union(*map(topics.__getitem__, sentences)))
            wordings.append((_Reuse(count / len(rows), spread), sentences))
    return wordings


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
