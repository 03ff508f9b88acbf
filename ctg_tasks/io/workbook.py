"""Reading a table from an .xlsx workbook. openpyxl is imported late, since that is slow."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_bytes
from ctg_tasks.io.sheet import HEADER_WITHIN, IsHeader, column_key

# In a number format: spacing, quotes, and the brackets and locale around a currency's sign.
_PADDING = re.compile(r'[_*].|["\\]|\[\$|(?:-\w+)*\]')
_AMOUNT_FORMAT = re.compile(r"([$£€¥₹])? ?#*(,)?#*0(?:\.(0+))?( ?[%$£€¥₹])?")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def open_workbook(data: bytes, data_only: bool) -> Any:
    """With `data_only`, a formula's cell gives its stored result in place of the formula."""
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=data_only, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs save a wrong size
    return book


@contextmanager
def damage_as_error(path: Path) -> Iterator[None]:
    """Turn whatever zipfile, an XML parser or openpyxl raises into an error that names the file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about what openpyxl would lose in saving
            yield
    except CTGError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise CTGError(f"{path}: is no readable workbook ({cause:.80}). Save it again.") from None


def cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unescape(str(value))


def find_header_rows(book: Any, is_header: IsHeader) -> dict[str, int]:
    """Map each visible sheet that has a header to that row's number. Of several such rows, the
    fullest counts, since a title may hold a column's name too."""
    found = {}
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        named_columns = {}
        for number, row in enumerate(islice(sheet.values, HEADER_WITHIN), 1):
            if is_header(keys := [column_key(cell_text(value)) for value in row]):
                named_columns[number] = len([key for key in keys if key])
        if named_columns:
            found[sheet.title] = max(named_columns, key=lambda number: named_columns[number])
    return found


def workbook_rows(
    path: Path, is_header: IsHeader, megabytes: int
) -> Iterator[tuple[str, list[str]]]:
    """Yield the header and then each row, as its place for messages and its cells. A formula
    gives its stored result. Of several sheets with the header, the active one is read."""
    data = read_bytes(path, megabytes)
    with damage_as_error(path):
        results, formulas = open_workbook(data, True), open_workbook(data, False)
    if not (header_rows := find_header_rows(results, is_header)):
        return
    name = results.active.title if len(header_rows) > 1 else next(iter(header_rows))
    if name not in header_rows:
        problem = f"the sheets {', '.join(header_rows)} all have the columns"
        raise CTGError(f"{path}: {problem}. Open the right one, and save the file.")
    top = header_rows[name]
    rows = zip(results[name].iter_rows(top), formulas[name].iter_rows(top), strict=True)
    for number, (result_row, formula_row) in enumerate(rows, top):
        where = f'{path}, sheet "{name}", row {number}'
        for result, cell in zip(result_row, formula_row, strict=True):
            lacks_result = cell.data_type == "f" and (result.value, result.data_type) == (None, "n")
            if lacks_result or result.data_type == "e":  # f: formula, n: number, e: error
                problem = f"{cell.value!r:.60} is an error or has no result"
                remedy = "Open and save the file in a spreadsheet, or make the cell text."
                raise CTGError(f"{where}: {problem}. {remedy}")
        yield where, list(map(_as_shown, result_row))


def _as_shown(cell: Any) -> str:
    """A spreadsheet stores a typed 20% or $9.90 as 0.2 or 9.9, and the rest in its format."""
    is_number = type(cell.value) in (int, float)
    found = _AMOUNT_FORMAT.match(_PADDING.sub("", cell.number_format)) if is_number else None
    before, comma, decimals, after = found.groups("") if found else ("",) * 4
    if not (before or after):
        return cell_text(cell.value)
    number = cell.value * (100 if "%" in after else 1)
    return f"{before}{number:{comma}.{len(decimals)}f}{after}"
