"""Answers that fill in one frame, which only shows when many prompts are seen together."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ctg_tasks.text.inflections import forms

_FEWEST_PROMPTS = 4
_SMALLEST_SHARE = 0.05
_OPENING_WORDS = 4
_WORD = re.compile(r"\w+")
_SENTENCE_BREAK = re.compile(r"[.!?]\"? |\n+")


class Answered(NamedTuple):
    """`constraint` is JSON, and `answer` is empty if it was not usable."""

    id: str
    constraint: str
    answer: str


def framed(rows: Sequence[Answered]) -> set[str]:
    """The ids of answers in which two sentences in three also answer many other keywords."""
    frames = {row.id: _frames(row) for row in rows}
    # Prompts with the same keywords count once: ignoring their order is a different fault.
    groups = {row.id: _keywords(row.constraint) or row.id for row in rows}
    uses = {(frame, groups[name]) for name, own in frames.items() for frame in own}
    many = max(_FEWEST_PROMPTS, _SMALLEST_SHARE * len(set(groups.values())))
    stock = {frame for frame, count in Counter(frame for frame, _ in uses).items() if count >= many}
    shares = ((name, sum(map(stock.__contains__, own)), len(own)) for name, own in frames.items())
    return {name for name, reused, size in shares if 3 * reused >= 2 * size > 0}


def _frames(row: Answered) -> list[str]:
    """Each sentence with a blank for each keyword. With none, its opening stands for it."""
    keywords = _keywords(row.constraint)
    sentences = map(_WORD.findall, _SENTENCE_BREAK.split(row.answer.lower()))
    return [
        " ".join(
            ["_" if word in keywords else word for word in words]
            if keywords
            else words[:_OPENING_WORDS]
        )
        for words in sentences
        if words
    ]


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
