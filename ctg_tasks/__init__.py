"""Constrained text generation benchmarks for lm-evaluation-harness."""

from contextlib import suppress
from importlib import import_module

from ctg_tasks.constraints import (
    AllOf,
    AnyOf,
    Constraint,
    ForbiddenWords,
    KeywordFrequency,
    Keywords,
    OrderedKeywords,
    ParagraphCount,
    Relation,
    SentenceCount,
    SentenceLength,
    Verdict,
    WordAtPosition,
    WordCount,
    WordInSentence,
    WordOrder,
    check,
    check_many,
)
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction import Removal, Text, read

__version__ = "0.2.0"

__all__ = [
    "AllOf",
    "AnyOf",
    "CTGError",
    "Constraint",
    "ForbiddenWords",
    "KeywordFrequency",
    "Keywords",
    "OrderedKeywords",
    "ParagraphCount",
    "Relation",
    "Removal",
    "SentenceCount",
    "SentenceLength",
    "Text",
    "Verdict",
    "WordAtPosition",
    "WordCount",
    "WordInSentence",
    "WordOrder",
    "check",
    "check_many",
    "read",
]

# Its .pth file has not run after `%pip install` in a notebook, or `pip install --target`.
with suppress(ImportError):
    import_module("_ctg_tasks_hook")
