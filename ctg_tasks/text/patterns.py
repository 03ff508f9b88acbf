"""Patterns for numbers, and helpers to write regular expressions and word sets."""

import re

CARDINAL = r"(?:\d{1,4}|one|two|three|four|five|six|seven|eight|nine|ten)"
ORDINAL = (
    r"(?:\d{1,3}(?:st|nd|rd|th)|(?:[a-z]{3,5}ty-)?(?:first|second|third|(?:four|fif|six|seven|eigh"
    r"|nin|ten|eleven|twelf|[a-z]{3,5}(?:teen|tie))th))"
)
NUMBER = re.compile(rf"\b(?:{ORDINAL}|\d+)\b")


def any_of(*alternatives: str) -> str:
    """Join patterns into a group that matches any one of them."""
    return f"(?:{'|'.join(alternatives)})"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
