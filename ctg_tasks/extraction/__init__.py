"""From what a model generated to its answer."""

from ctg_tasks.extraction.reading import read
from ctg_tasks.extraction.response import Removal, Text

__all__ = ["Removal", "Text", "read"]
