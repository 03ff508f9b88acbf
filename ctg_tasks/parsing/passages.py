"""Cutting an answer into the short, tidy passages that the parser is shown.

spaCy's tokenizer is quadratic in the length of a run without spaces, and its parser in the
length of a sentence. The limits here are far above what a real word or sentence needs.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctg_tasks.text.endings import unwrap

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
_LOST_APOSTROPHE = re.compile(
    r"(?i:it|that|there|what|he|she)(?=s (?:a|an|the|not|so|too|just|really|like"
    r"|my|your|been|going|because|what|why|how|no|ok|called)\b)"
)
_UNENCODABLE = re.compile("[\ud800-\udfff]")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*$")
# The English pipelines were trained on straight quotes. Each swap keeps the length.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Run(NamedTuple):
    """A run of characters without spaces, `answer[start:end]`, and what the parser is `shown`."""

    shown: str
    start: int
    end: int


class Passage(NamedTuple):
    """Runs joined by single spaces. `text[i]` came from `answer[starts[i]:ends[i]]`."""

    text: str
    starts: list[int]
    ends: list[int]


def passages(answer: str) -> Iterator[Passage]:
    """Yield a passage for each line. A long line is cut, at sentence ends where it has any."""
    readable = unwrap(_UNENCODABLE.sub("\ufffd", answer).translate(_STRAIGHT_QUOTES))
    for line in _LINE.finditer(readable):
        runs: list[Run] = []
        characters = 0
        for run in _runs(readable, *line.span()):
            runs.append(run)
            characters += len(run.shown)
            fullness = max(len(runs) / MAX_PASSAGE_RUNS, characters / MAX_PASSAGE_CHARACTERS)
            if fullness >= 1 or (fullness >= 0.5 and _SENTENCE_END.search(run.shown)):
                yield _join(runs)
                runs, characters = [], 0
        if runs:
            yield _join(runs)


def _runs(answer: str, start: int, end: int) -> Iterator[Run]:
    """Split a line at white space and where a space is missing, and shorten overlong runs."""
    for run in _RUN.finditer(answer, start, end):
        if pronoun := _LOST_APOSTROPHE.match(answer, run.start(), end):
            yield Run(pronoun[0], *pronoun.span())
            yield Run("s", pronoun.end(), run.end())
        elif len(run[0]) > MAX_RUN or _MANY_MARKS.search(run[0]):
            # Cut only where letters meet marks, so that no part of a word becomes a token.
            for piece in _WORD_OR_MARKS.finditer(answer, *run.span()):
                limit = MAX_RUN if piece[0].isalnum() else MAX_MARKS_IN_A_ROW
                yield Run(piece[0] if len(piece[0]) <= limit else piece[0][0], *piece.span())
        else:
            parts = [run[0]] if "://" in run[0] else _HIDDEN_GAP.split(run[0])
            offset = run.start()
            for part in filter(None, parts):
                yield Run(part, offset, offset + len(part))
                offset += len(part)


def _join(runs: list[Run]) -> Passage:
    """Join runs. The last character of a shortened run stands for all the rest of it."""
    starts: list[int] = []
    ends: list[int] = []
    for shown, start, end in runs:
        offsets = range(start, start + len(shown))
        starts += [*offsets, end]  # the last entry of each is for the space after the run
        ends += [*offsets[1:], end, end]
    return Passage(" ".join(run.shown for run in runs), starts, ends)
