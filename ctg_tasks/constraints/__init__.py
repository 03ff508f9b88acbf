"""One class for each kind of constraint, with its fields, its wording and its check."""

from ctg_tasks.constraints.base import Constraint, as_constraint
from ctg_tasks.constraints.checking import check, check_many
from ctg_tasks.constraints.composite import AllOf, AnyOf
from ctg_tasks.constraints.counts import (
    KeywordFrequency,
    ParagraphCount,
    SentenceCount,
    SentenceLength,
    WordCount,
)
from ctg_tasks.constraints.keywords import ForbiddenWords, Keywords
from ctg_tasks.constraints.order import OrderedKeywords, WordOrder
from ctg_tasks.constraints.position import WordAtPosition, WordInSentence
from ctg_tasks.constraints.relation import Relation
from ctg_tasks.core.verdict import Verdict

__all__ = [
    "AllOf",
    "AnyOf",
    "Constraint",
    "ForbiddenWords",
    "KeywordFrequency",
    "Keywords",
    "OrderedKeywords",
    "ParagraphCount",
    "Relation",
    "SentenceCount",
    "SentenceLength",
    "Verdict",
    "WordAtPosition",
    "WordCount",
    "WordInSentence",
    "WordOrder",
    "as_constraint",
    "check",
    "check_many",
]
