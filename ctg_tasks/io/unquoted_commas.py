"""Refusing a CSV row in which an unquoted comma has put part of an answer into the next column.

A row with more cells than the header is refused in parsing. These checks are for rows that still
fit, because later columns were left empty. Otherwise half an answer would be scored.
"""

import math
import re
from collections.abc import Iterator

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import Sheet, SheetRow, column_key

_LISTS = ("must", "must_any", "banned")
_BESIDE_LISTS = ("system", "prompt", *_LISTS)
_SENTENCE_END = re.compile(r"""[.!?…。]['"”’)]*\s*$""")
# A comma in prose can follow "U.S.", "Jr." or a quotation, but no other full stop.
_END_THAT_NO_COMMA_FOLLOWS = re.compile(r"(?:\b(?!etc\.)[a-z]{3,}|\w{5})[.!?]\s*$")
_THOUSANDS_IN_PROSE = re.compile(r"\d,\d{3}(?:,\d{3})*(?:[.,]? +[^\W\d]|[.!?]$)")


def checked_rows(sheet: Sheet, name: object) -> Iterator[SheetRow]:
    """Yield the sheet's rows, and raise if a prompt, list or response seems to have been split."""
    columns, delimiter = list(map(column_key, sheet.header.cells)), sheet.delimiter

    def error(row: SheetRow, column: int) -> CTGError:
        return CTGError(
            f'{name}, line {row.line}: the "{columns[column]}" seems to go on after {delimiter!r} '
            f"with {row.cells[column + 1]!r:.40}. Put quotes around all of it, or, if that is "
            "another cell, around each of the two."
        )

    def without_split_lists(rows: Iterator[SheetRow]) -> Iterator[SheetRow]:
        """Among lists of words, any cell could pass for its neighbour's."""
        texts = [index for index, name in enumerate(columns[:-1]) if name in _BESIDE_LISTS]
        for row in rows:
            raw = _raw_cells(row, delimiter)
            for index in texts:
                if index + 1 < len(raw) and _continues_in_next_cell(sheet, raw, index):
                    raise error(row, index)
            yield row

    has_lists = delimiter in ",;" and not set(_LISTS).isdisjoint(columns)
    rows = without_split_lists(sheet.rows) if has_lists else sheet.rows
    if "response" not in columns[:-1]:
        yield from rows
        return
    response = columns.index("response")
    texts = [index for index in range(response + 1) if columns[index] in ("prompt", "response")]
    suspects: list[tuple[SheetRow, int]] = []
    fewest_cells = math.inf
    for row in rows:
        if (later_text := "".join(row.cells[response + 1 :])).strip():
            raw = _raw_cells(row, delimiter)
            if delimiter in ",;" and _continues_in_next_cell(sheet, raw, response):
                raise error(row, response)
            unended = [index for index in texts if _may_continue(raw[index], row.cells[index])]
            has_extra_text = len(row.cells) > len(columns) or _SENTENCE_END.search(later_text)
            if unended and has_extra_text and not _is_quoted(raw[unended[0] + 1]):
                suspects.append((row, unended[0]))
        if "".join(row.cells[response:]).strip():
            fewest_cells = min(fewest_cells, len(row.cells))
        yield row
    # A program gives every row the same number of cells, so an extra cell comes from the text.
    widest = max(suspects, key=lambda suspect: len(suspect[0].cells), default=None)
    if widest and len(widest[0].cells) > fewest_cells:
        raise error(*widest)


def _raw_cells(row: SheetRow, delimiter: str) -> list[str]:
    """Split the row's source into cells that keep their quotes and leading spaces."""
    mark = re.escape(delimiter)
    return re.findall(rf'( *"(?:[^"]|"")*"|[^{mark}]*){mark}', row.source.rstrip("\n") + delimiter)


def _is_quoted(raw_cell: str) -> bool:
    return raw_cell.lstrip(" ").startswith('"')


def _may_continue(raw_cell: str, text: str) -> bool:
    return not _is_quoted(raw_cell) and not _END_THAT_NO_COMMA_FOLLOWS.search(text)


def _continues_in_next_cell(sheet: Sheet, raw_cells: list[str], index: int) -> bool:
    """Whether the cell at `index` and the cells after it read as one piece of prose."""
    delimiter, (text, *later) = sheet.delimiter, raw_cells[index:]
    rest = delimiter.join(later).rstrip(f" {delimiter}")
    if not text.strip() or not later[0].strip() or _END_THAT_NO_COMMA_FOLLOWS.search(text):
        return False
    if not later[0].startswith(" "):
        return bool(_THOUSANDS_IN_PROSE.match(f"{text[-1]}{delimiter}{rest}"))
    if _is_quoted(text):  # it may be speech: "Run", she said.
        is_whole_cell = delimiter in text or _is_quoted(later[0]) or _SENTENCE_END.search(text)
        return not is_whole_cell and bool(_SENTENCE_END.search(rest))
    # The space after the comma shows prose, unless this file puts one after every delimiter.
    row_is_spaced = index > 0 and all(cell.startswith(" ") for cell in raw_cells[1 : index + 1])
    if row_is_spaced or f"{delimiter} " in sheet.header.source:
        return any(_SENTENCE_END.search(cell) for cell in later)
    return True
