"""Reading a board's cells as people and spreadsheets write them."""

import re
from typing import NamedTuple
from unicodedata import normalize

from ctg_tasks.io.display import printable

_NUMBER = re.compile(r"([+-]?\d*(?:[.,](\d+))?(?:[eE][+-]?\d+)?)(?![\w/:-])")


class CellNumber(NamedTuple):
    value: float
    decimals: int


def number_in(cell: str) -> CellNumber | None:
    """Read the number that a cell begins with, as in "**71,5** (n=3)"."""
    found = _NUMBER.match(normalize("NFKC", cell).lstrip("'*~≈ "))
    if not found or not re.match(r"[+-]?[.,]?\d", found[1]):
        return None
    return CellNumber(float(found[1].replace(",", ".")), len(found[2] or ""))


def bare_cell(cell: str) -> str:
    """Undo what a spreadsheet may add to a cell: a leading apostrophe, or 1,000.00 for 1000."""
    cell = printable(normalize("NFKC", cell).strip().lstrip("'"))
    whole = re.sub(r"[.,]00?$", "", cell)
    digits = re.sub(r"[,.' ]", "", whole)
    is_whole_number = digits.isdigit() and (digits == whole or len(digits) > 3)  # not 1.25
    return digits if is_whole_number else cell


def count_filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
