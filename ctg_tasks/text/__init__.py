"""Reading a response: its answer, words, sentences and keywords."""

from ctg_tasks.text.characters import fold
from ctg_tasks.text.inflections import dictionary_forms, forms
from ctg_tasks.text.lexicon import reader_versions
from ctg_tasks.text.reading import UNUSABLE_FLAGS, read
from ctg_tasks.text.response import Text
from ctg_tasks.text.sentences import Segment
from ctg_tasks.text.words import Word, answer_words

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
