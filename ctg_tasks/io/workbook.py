"""Tables in .xlsx workbooks."""

import io
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_bytes
from ctg_tasks.io.sheet import HEADER_WITHIN, IsHeader, find_header


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def open_workbook(data: bytes, path: Path, **options: bool) -> Any:
    from openpyxl import load_workbook

    try:
        return load_workbook(io.BytesIO(data), **options)
    except Exception as error:  # from zipfile, an XML parser or openpyxl itself
        cause = f"{type(error).__name__}: {error}"
        raise CTGError(f"{path}: is no readable workbook ({cause:.80}). Save it again.") from None


def cell_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unescape(str(value))


def find_tables(book: Any, is_header: IsHeader) -> dict[str, int]:
    """The names of the sheets with such a header, and that row's number."""
    found = {}
    for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
        top = islice(sheet.iter_rows(min_row=1, values_only=True), HEADER_WITHIN)
        index = find_header((list(map(cell_text, row)) for row in top), is_header)
        if index is not None:
            found[sheet.title] = index + 1
    return found


def read_table(path: Path, is_header: IsHeader, megabytes: int) -> Iterator[tuple[str, list[str]]]:
    """The header, then each row, with its place. A formula gives its last saved result."""
    data = read_bytes(path, megabytes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about features that saving would lose
        books = [open_workbook(data, path, read_only=True, data_only=n) for n in (True, False)]
    for sheet in (sheet for book in books for sheet in book.worksheets):
        sheet.reset_dimensions()  # some programs save a wrong size
    if not (tables := find_tables(books[0], is_header)):
        return
    if len(tables) > 1 and books[0].active.title not in tables:
        remedy = "Open the right one, and save the file."
        raise CTGError(f"{path}: the sheets {', '.join(tables)} all have the columns. {remedy}")
    name = books[0].active.title if len(tables) > 1 else next(iter(tables))
    first = tables[name]
    rows = zip(*(book[name].iter_rows(min_row=first) for book in books), strict=True)
    for number, (results, written) in enumerate(rows, first):
        where = f'{path}, sheet "{name}", row {number}'
        for result, cell in zip(results, written, strict=True):
            has_no_result = result.value is None and result.data_type == "n"
            if (cell.data_type == "f" and has_no_result) or result.data_type == "e":
                remedy = "Open and save the file in a spreadsheet, or make the cell text."
                raise CTGError(
                    f"{where}: {cell.value!r:.60} is an error or has no result. {remedy}"
                )
        yield where, [cell_text(cell.value) for cell in results]
