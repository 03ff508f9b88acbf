"""Words: runs between spaces, dashes or ellipses that hold a letter or a digit."""

import re
import unicodedata
from string import punctuation
from typing import NamedTuple

# "home.Then" has lost a space, as "example.com" and "U.S" have not.
LOST_SPACE = re.compile(r"[.!?](?<=[a-z]{2}.)(?=\"?(?:[A-Z][a-z]|[AI] [a-z]|I'))")
_WORD = re.compile(
    r"[^\W_](?:[^\s.!?。\-\u2012-\u2015\u2026\u2e3a\u2e3b]+|-(?!-)"
    rf"|(?!{LOST_SPACE.pattern})(?:[!?]|\.(?!\.)))*"
)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# Thai, Japanese and Chinese have no spaces between words, and Korean none before a particle.
UNSPACED_LETTER = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class Word(NamedTuple):
    """A word without its outer punctuation, and where it stands in the answer."""

    text: str
    start: int
    end: int


def split_words(answer: str) -> list[Word]:
    words = []
    for match in _WORD.finditer(answer):
        text = _trim(match[0])
        words.append(Word(text, match.start(), match.start() + len(text)))
    return words


def answer_words(answer: str) -> list[str]:
    """The case-folded words of an answer."""
    is_plain = answer.isascii() and answer.isprintable()
    # Where only spaces separate words, `str.split` is much faster than the pattern.
    if is_plain and "--" not in answer and ".." not in answer and not LOST_SPACE.search(answer):
        return [word for run in answer.lower().split() if (word := run.strip(punctuation))]
    return [_trim(run).casefold() for run in _WORD.findall(answer)]


def has_word(text: str) -> bool:
    return LETTER_OR_DIGIT.search(text) is not None


def _trim(run: str) -> str:
    """Strip trailing punctuation from a run that starts with a letter or a digit."""
    end = len(run)
    # A closing vowel sign, as in Devanagari, is part of the word though it is no letter.
    while not run[end - 1].isalnum() and unicodedata.category(run[end - 1])[0] != "M":
        end -= 1
    return run[:end]
