"""From what a model generated to its answer."""

from ctg_tasks.extraction.reading import UNUSABLE_FLAGS, read
from ctg_tasks.extraction.removals import Removal
from ctg_tasks.extraction.response import Text

__all__ = ["UNUSABLE_FLAGS", "Removal", "Text", "read"]
