"""Words: runs between spaces, dashes or ellipses that hold a letter or a digit."""

import re
import unicodedata
from typing import NamedTuple

# "home.Then" has lost a space, as "example.com" and "U.S" have not.
LOST_SPACE = re.compile(r"[.!?](?<=[a-z]{2}.)(?=\"?(?:[A-Z][a-z]|[AI] [a-z]|I'))")
_WORD = re.compile(
    r"[^\W_](?:[^\s.!?。\-\u2012-\u2015\u2026\u2e3a\u2e3b]+|-(?!-)"
    rf"|(?!{LOST_SPACE.pattern})(?:[!?]|\.(?!\.)))*"
)
_ASCII_PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class Word(NamedTuple):
    """A word without its outer punctuation, and where it stands in the answer."""

    text: str
    start: int
    end: int


def split_words(answer: str) -> list[Word]:
    """Every word of an answer, in order."""
    words = []
    for match in _WORD.finditer(answer):
        text = _trim(match[0])
        words.append(Word(text, match.start(), match.start() + len(text)))
    return words


def answer_words(answer: str) -> list[str]:
    """The case-folded words of an answer."""
    only_spaces_part_words = "--" not in answer and ".." not in answer and answer.isascii()
    if only_spaces_part_words and answer.isprintable() and not LOST_SPACE.search(answer):
        return [word for run in answer.lower().split() if (word := run.strip(_ASCII_PUNCTUATION))]
    return [_trim(run).casefold() for run in _WORD.findall(answer)]


def has_word(text: str) -> bool:
    """Whether there is a letter or a digit anywhere."""
    return LETTER_OR_DIGIT.search(text) is not None


def _trim(run: str) -> str:
    end = len(run)
    # A closing vowel sign, as in Devanagari, is part of the word though it is no letter.
    while not run[end - 1].isalnum() and unicodedata.category(run[end - 1])[0] != "M":
        end -= 1
    return run[:end]
