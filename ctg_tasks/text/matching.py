"""Finding keywords and phrases, in any inflection."""

import re
from functools import lru_cache
from typing import NamedTuple

from ctg_tasks.text.characters import fold, normalised_piece
from ctg_tasks.text.inflections import forms

Span = tuple[int, int]

# Accents and vowel signs, which `\w` leaves out.
MARKS = (
    r"\u0300-\u036f\u0483-\u0489\u05b0-\u05bd\u064b-\u065f"
    r"\u0900-\u0963\u0971-\u0dff\u0e31-\u0e4e"
)
# A token is a word, or one part of a hyphenated word. Contractions, numbers, initials and
# addresses are whole, but a missing space after a full stop ("park.The") joins nothing.
_TOKEN = re.compile(
    rf"[^\W_](?:[^\W_]+|[{MARKS}]|'(?=[\dA-Za-z\xc0-\u024f])|@(?=[^\W_])"
    r"|(?<=\d),(?=\d{3})|\.(?=[^\W_])(?!(?<=[a-z]{2}\.)[A-Z]))*"
)
# What `PlainSentenceIndex` can read: ASCII letters and light punctuation, with stops only at
# the end.
_SIMPLE = re.compile(r"""[A-Za-z ,;:"'-]*[.!?"]{0,2}""")
_SEPARATORS_TO_SPACES = bytes.maketrans(b',;:"-.!?', b" " * 8)
_POSSESSIVE_OR_QUOTE = re.compile(r"(?<=[a-z])'s(?!'?[a-z])|(?<![a-z])'|'(?![a-z])")
# Ordinary punctuation at a keyword's ends need not be in the answer.
OPTIONAL_AT_ENDS = " \n\"'.,;:!?()[]-"
MAX_NORMALISED_KEYWORD = 4000
_AMOUNT = re.compile(r"(?<=[$£€])([1-9]\d{0,2}(?:,?\d{3}){0,4})(?:\.00|(\.\d\d))?(?![.,]?\w)")


class _Pattern(NamedTuple):
    """The forms of each token of a keyword, and the symbols around and between them ("C++")."""

    tokens: tuple[frozenset[str], ...]
    gaps: tuple[str, ...]
    prefix: str
    suffix: str


class TokenIndex:
    """An index from each token of an answer, folded (no case or accents), to its positions."""

    def __init__(self, answer: str) -> None:
        self._answer = answer
        self._spans: list[Span] = []
        self._folded: list[str] = []
        self._positions: dict[str, list[int]] = {}
        for position, match in enumerate(_TOKEN.finditer(answer)):
            token = fold(match[0])
            self._spans.append(match.span())
            self._folded.append(token)
            self._positions.setdefault(token.removesuffix("'s"), []).append(position)

    def find(self, keyword: str) -> list[Span]:
        """The sorted spans of every occurrence of a keyword."""
        spans: dict[int, Span] = {}
        for pattern in _patterns(keyword):
            for stem in {form.removesuffix("'s") for form in pattern.tokens[0]}:
                for first in self._positions.get(stem, ()):
                    if span := self._match(pattern, first):
                        spans.setdefault(first, span)
        return sorted(spans.values())

    def _match(self, pattern: _Pattern, first: int) -> Span | None:
        """Return the span of the keyword if it starts at the token with the index `first`."""
        last = first + len(pattern.tokens) - 1
        if last >= len(self._spans):
            return None
        for step, gap in enumerate(pattern.gaps):
            if self._folded[first + step] not in pattern.tokens[step]:
                return None
            between = self._answer[self._spans[first + step][1] : self._spans[first + step + 1][0]]
            # Spaces or a hyphen may join any two tokens, but " - " is a dash.
            is_joined = between.strip(" ") in (gap.strip(), "", "-") and between != " - "
            if between != gap and not is_joined:
                return None
        start, end = self._spans[first][0], self._spans[last][1]
        if self._folded[last] not in pattern.tokens[-1]:
            if self._folded[last].removesuffix("'s") not in pattern.tokens[-1]:
                return None
            end -= len("'s")
        has_prefix = self._answer.endswith(pattern.prefix, 0, start)
        if has_prefix and self._answer.startswith(pattern.suffix, end):
            return start - len(pattern.prefix), end + len(pattern.suffix)
        return None


class PlainSentenceIndex:
    """A faster `TokenIndex` for a plain sentence. It cuts a check from 230 µs to 145 µs.

    It replaces punctuation with spaces, which keeps the offsets, and searches for " form ".
    """

    def __init__(self, answer: str) -> None:
        self._answer = answer
        spaced = answer.lower().encode().translate(_SEPARATORS_TO_SPACES).decode()
        if "'" in spaced:
            spaced = _POSSESSIVE_OR_QUOTE.sub(lambda found: " " * len(found[0]), spaced)
        self._padded = f" {spaced} "
        self._tokens = set(spaced.split())
        self._full: TokenIndex | None = None
        self._found: dict[str, list[Span]] = {}

    def find(self, keyword: str) -> list[Span]:
        if keyword in self._found:
            return self._found[keyword].copy()
        if not (keyword.isalpha() and keyword.isascii()):
            self._full = self._full or TokenIndex(self._answer)
            return self._full.find(keyword)
        spans = []
        for form in forms(keyword).intersection(self._tokens):
            needle = f" {form} "
            start = self._padded.find(needle)
            while start >= 0:
                spans.append((start, start + len(form)))
                start = self._padded.find(needle, start + 1)
        spans.sort()
        self._found[keyword] = spans
        return spans.copy()


@lru_cache(maxsize=16)  # reading and checking ask about the same text
def index_of(answer: str) -> TokenIndex | PlainSentenceIndex:
    """The fastest index that can `find` keywords in this answer."""
    return PlainSentenceIndex(answer) if _SIMPLE.fullmatch(answer) else TokenIndex(answer)


@lru_cache(maxsize=20_000)
def _patterns(keyword: str) -> tuple[_Pattern, ...]:
    """The patterns that find a keyword: folded, and exactly as an answer would hold it.

    The two can differ: "Node.JS" is one token only when folded, and folding turns "™" into "tm".
    """
    patterns = []
    folded = fold(keyword)
    as_in_an_answer = normalised_piece(keyword, MAX_NORMALISED_KEYWORD)
    for spelling in dict.fromkeys((folded, as_in_an_answer, *_with_amounts_respelt(folded))):
        if tokens := tuple(forms(token) for token in _TOKEN.findall(spelling)):
            prefix, *gaps, suffix = _TOKEN.split(spelling)
            # "$ 5" is found with or without its space.
            tight = prefix.strip(OPTIONAL_AT_ENDS), suffix.strip(OPTIONAL_AT_ENDS)
            spaced = prefix.lstrip(OPTIONAL_AT_ENDS), suffix.rstrip(OPTIONAL_AT_ENDS)
            patterns += [_Pattern(tokens, tuple(gaps), *ends) for ends in (tight, spaced)]
    return tuple(dict.fromkeys(patterns))


def _with_amounts_respelt(keyword: str) -> list[str]:
    """The keyword with each usual way to write its money: "$1000", "$1,000" and "$1,000.00"."""
    if not (amount := _AMOUNT.search(keyword)):
        return []
    whole = int(amount[1].replace(",", ""))
    return [
        f"{keyword[: amount.start()]}{whole:{comma}}{amount[2] or cents}{keyword[amount.end() :]}"
        for comma in ("", ",")
        for cents in ("", ".00")
    ]
