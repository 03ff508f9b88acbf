"""Finding a word or phrase exactly as it is spelt, in any language."""

import re
from functools import lru_cache
from typing import Literal

from ctg_tasks.text.characters import normalised_piece
from ctg_tasks.text.matching import MARKS, MAX_NORMALISED_KEYWORD, Span
from ctg_tasks.text.words import UNSPACED_LETTER

Match = Literal["inflected", "exact", "exact_case"]

_LETTER = rf"(?:(?!{UNSPACED_LETTER.pattern})[^\W_]|[{MARKS}])"
# A word may be part of "l'eau", "Acme's" or "Acme-made", but not of "can't", "2.50" or an address.
_START = rf"(?<!{_LETTER})(?<!\w@)(?!(?<=\d[.,])\d)"
_END = rf"(?!{_LETTER}|'t\b|@\w|(?-i:\.[a-z])|(?<=\d)[.,]\d)"


def find_exactly(keyword: str, answer: str, with_case: bool) -> list[Span]:
    """The sorted spans of a keyword in the spelling given, with its accents."""
    return [found.span() for found in _pattern(keyword, with_case).finditer(answer) if found[0]]


@lru_cache(maxsize=20_000)
def _pattern(keyword: str, with_case: bool) -> re.Pattern[str]:
    spelling = normalised_piece(keyword, MAX_NORMALISED_KEYWORD).strip()
    first, last = (
        re.fullmatch(_LETTER, edge) and not UNSPACED_LETTER.match(edge)
        for edge in (spelling[:1], spelling[-1:])
    )
    words = " +".join(map(re.escape, spelling.split()))
    pattern = (_START if first else "") + words + (_END if last else "")
    return re.compile(pattern, 0 if with_case else re.IGNORECASE)
