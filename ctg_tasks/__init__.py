"""Constrained text generation benchmarks for lm-evaluation-harness."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.constraints.checking import check, check_many
from ctg_tasks.constraints.kinds.changed_rule import ChangedRule
from ctg_tasks.constraints.kinds.composite import AllOf, AnyOf
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.constraints.kinds.keyword_frequency import KeywordFrequency
from ctg_tasks.constraints.kinds.keywords import Keywords
from ctg_tasks.constraints.kinds.length_comparison import LengthComparison
from ctg_tasks.constraints.kinds.ordered_keywords import OrderedKeywords
from ctg_tasks.constraints.kinds.paragraph_count import ParagraphCount
from ctg_tasks.constraints.kinds.relation import Relation
from ctg_tasks.constraints.kinds.same_sentence import SameSentence
from ctg_tasks.constraints.kinds.sentence_count import SentenceCount
from ctg_tasks.constraints.kinds.sentence_length import SentenceLength
from ctg_tasks.constraints.kinds.word_at_position import WordAtPosition
from ctg_tasks.constraints.kinds.word_count import WordCount
from ctg_tasks.constraints.kinds.word_in_paragraph import WordInParagraph
from ctg_tasks.constraints.kinds.word_in_sentence import WordInSentence
from ctg_tasks.constraints.kinds.word_order import WordOrder
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.reading import read
from ctg_tasks.extraction.response import Removal, Text

if TYPE_CHECKING:
    from ctg_tasks.runner.api import RunError, run
    from ctg_tasks.sense.api import judge

__version__ = "0.4.0"

__all__ = [
    "AllOf",
    "AnyOf",
    "CTGError",
    "ChangedRule",
    "Constraint",
    "ForbiddenWords",
    "KeywordFrequency",
    "Keywords",
    "LengthComparison",
    "OrderedKeywords",
    "ParagraphCount",
    "Relation",
    "Removal",
    "RunError",
    "SameSentence",
    "SentenceCount",
    "SentenceLength",
    "Text",
    "Verdict",
    "WordAtPosition",
    "WordCount",
    "WordInParagraph",
    "WordInSentence",
    "WordOrder",
    "check",
    "check_many",
    "judge",
    "read",
    "run",
]


def __getattr__(name: str) -> Any:
    # Late, so that checking a response loads nothing that only runs and leaderboards need.
    if name in ("run", "RunError"):
        return getattr(import_module("ctg_tasks.runner.api"), name)
    if name == "judge":
        return import_module("ctg_tasks.sense.api").judge
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# Its .pth file has not run after `%pip install` in a notebook, or `pip install --target`.
with suppress(ImportError):
    import_module("_ctg_tasks_hook")
