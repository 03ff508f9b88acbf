"""An answer's characters, words, sentences and keyword matches."""

from typing import TYPE_CHECKING, Any

from ctg_tasks.text.characters import fold
from ctg_tasks.text.inflections import dictionary_forms, forms
from ctg_tasks.text.lexicon import reader_versions
from ctg_tasks.text.sentences import Segment
from ctg_tasks.text.words import Word, answer_words

if TYPE_CHECKING:
    from ctg_tasks.extraction import UNUSABLE_FLAGS, Text, read

__all__ = [
    "UNUSABLE_FLAGS",
    "Segment",
    "Text",
    "Word",
    "answer_words",
    "dictionary_forms",
    "fold",
    "forms",
    "read",
    "reader_versions",
]


def __getattr__(name: str) -> Any:
    # These were released here. Late, because extraction imports this package.
    if name in ("UNUSABLE_FLAGS", "Text", "read"):
        from ctg_tasks import extraction

        return getattr(extraction, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
