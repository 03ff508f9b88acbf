"""Cutting any string into short passages that spaCy reads safely and in linear time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctg_tasks.text.endings import unwrap

# spaCy's tokenizer is quadratic in the length of a run without spaces, and its parser in the
# length of a sentence. Both limits are far above what a real word or sentence needs.
MAX_RUN = 120
MAX_MARKS_IN_A_ROW = 8
MAX_PASSAGE_RUNS = 200
MAX_PASSAGE_CHARACTERS = 1500

_LINE = re.compile(r"[^\n]+")
_RUN = re.compile(r"\S+")
_WORD_OR_MARKS = re.compile(r"[^\W_]+|[\W_]+")
_MANY_MARKS = re.compile(rf"[\W_]{{{MAX_MARKS_IN_A_ROW + 1}}}")
# Where a missing space hides a word from spaCy: body(African, said"no, well- and 20mins.
_HIDDEN_GAP = re.compile(
    r"""(?<=[\w.][("<)])(?=[\w("<])|(?<=[\w.])(?=[("<)][\w("<.,])|(?<=[^\W\d]{2})(?=-$)"""
    r"|(?<=^-)(?=[^\W\d])|(?<=^--)(?=\w)|(?<=\d)(?=(?i:k|am|pm|[a-z]{3,})\W*$)"
)
# Before these words, "its" and "thats" have lost an apostrophe, and hide a verb.
_RUN_TOGETHER = re.compile(
    r"(?i:it|that|there|what|he|she)(?=s (?:a|an|the|not|so|too|just|really|like"
    r"|my|your|been|going|because|what|why|how|no|ok|called)\b)"
)
_UNENCODABLE = re.compile("[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*$")
# The English pipelines were trained on straight quotes. Each swap keeps the length.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Run(NamedTuple):
    """The stretch `start:end` of the source, and what the parser is shown in its place."""

    shown: str
    start: int
    end: int


class Passage(NamedTuple):
    """Runs joined by single spaces. `starts[i]:ends[i]` is the source of `text[i]`."""

    text: str
    starts: tuple[int, ...]
    ends: tuple[int, ...]


def passages(source: str) -> Iterator[Passage]:
    """An ordinary line is one passage; a long one is cut at sentence ends where it has any."""
    readable = unwrap(_UNENCODABLE.sub("\ufffd", source).translate(_STRAIGHT_QUOTES))
    for line in _LINE.finditer(readable):
        yield from _group(_runs(readable, *line.span()))


def _group(runs: Iterator[Run]) -> Iterator[Passage]:
    held: list[Run] = []
    size = 0
    for run in runs:
        held.append(run)
        size += len(run.shown)
        fullness = max(len(held) / MAX_PASSAGE_RUNS, size / MAX_PASSAGE_CHARACTERS)
        if fullness >= 1 or (fullness >= 0.5 and _SENTENCE_END.search(run.shown)):
            yield _join(held)
            held, size = [], 0
    if held:
        yield _join(held)


def _runs(source: str, start: int, end: int) -> Iterator[Run]:
    for run in _RUN.finditer(source, start, end):
        if pronoun := _RUN_TOGETHER.match(source, run.start(), end):
            yield Run(pronoun[0], *pronoun.span())
            yield Run("s", pronoun.end(), run.end())
            continue
        if len(run[0]) <= MAX_RUN and not _MANY_MARKS.search(run[0]):
            at = run.start()
            for part in [run[0]] if "://" in run[0] else filter(None, _HIDDEN_GAP.split(run[0])):
                yield Run(part, at, at + len(part))
                at += len(part)
            continue
        # Cut only where letters meet marks, so that no part of a word becomes a token.
        for part in _WORD_OR_MARKS.finditer(source, *run.span()):
            limit = MAX_RUN if part[0].isalnum() else MAX_MARKS_IN_A_ROW
            yield Run(part[0] if len(part[0]) <= limit else part[0][0], *part.span())


def _join(runs: list[Run]) -> Passage:
    starts: list[int] = []
    ends: list[int] = []
    for shown, start, end in runs:
        last = start + len(shown) - 1
        starts += [*range(start, last + 1), end]
        ends += [*range(start + 1, last + 1), end, end]
    return Passage(" ".join(run.shown for run in runs), tuple(starts), tuple(ends))
