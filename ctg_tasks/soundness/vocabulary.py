"""What the rules for English need to know of a word."""

import re
from functools import lru_cache

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.sentence_cues import SENTENCE_STARTERS

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
FUNCTION_WORDS = SENTENCE_STARTERS | word_set(
    """across along around behind down into near off onto out over past through under up about
    above against among below beneath beside between beyond toward towards upon within than nor
    me him us them be been am will"""
)


@lru_cache(maxsize=50_000)
def is_unknown(word: str) -> bool:
    """Whether the dictionary lacks a word in lower case."""
    stem = word.partition("'")[0]
    return stem.isalpha() and stem not in FUNCTION_WORDS and not lexicon.lemmas(stem)
