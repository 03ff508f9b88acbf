"""A table in an .xlsx workbook. Other sheets, formats and formulas stay as they are."""

import io
import re
import warnings
from collections import Counter
from copy import copy
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import cell_text, column_key, find_tables, open_workbook
from ctg_tasks.output.board.table import (
    FOOTER,
    Board,
    BoardRow,
    Number,
    choose_table,
    no_header,
    number_in,
)

# Parts of a workbook that hold a team's work, of which openpyxl may not carry every one over.
_WORK = re.compile(
    r"xl/(charts/chart|media|pivotTables|slicers|threadedComments|queryTables|ctrlProps"
    r"|embeddings|richData|timelines|metadata|connections|model)"
)


class WorkbookBoard(Board):
    """A row's `source` is its number. A formula's cell has its last saved result."""

    def __init__(self, path: Path, key: str, wanted: list[str], data: bytes) -> None:
        from openpyxl import Workbook

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self._book: Any = open_workbook(data, path, rich_text=True) if data else Workbook()
        losses = (str(warning.message) for warning in caught)
        self._data = data
        self._losses = [loss for loss in losses if re.search("removed|lost|dropped", loss)]
        tops = find_tables(self._book, lambda columns: column_key(key) in columns)
        headers = {n: [cell_text(c.value) for c in self._book[n][top]] for n, top in tops.items()}
        name = choose_table(headers, wanted, path)
        if name is None and any(any(row) for sheet in self._book for row in sheet.values):
            raise no_header(path, key)
        self._sheet: Any = self._book[name] if name else self._book.active
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            shown: Any = open_workbook(data, path, data_only=True)[name] if name else self._sheet
        top = tops[name] if name else 1
        lines = enumerate(shown.iter_rows(min_row=top), top)
        header, *rows = [BoardRow(_texts(row), at) for at, row in lines] or [BoardRow([], top)]
        header.cells += [""] * (max(len(r.cells) for r in [header, *rows]) - len(header.cells))
        super().__init__(path, key, header, rows)

    def add_row(self) -> BoardRow:
        """The first free row under the last model's. Inserting one would break formulas."""

        def typed(row: BoardRow) -> list[Any]:
            cells = (c for c in self._sheet[row.source] if c.data_type != "f")
            return [*(cell.value for cell in cells if cell.value is not None), *row.edits]

        entries = [at for at, row in enumerate(self.rows) if self._is_entry(row)]
        figures = [at for at in entries if any(map(number_in, self.rows[at].cells))]
        below = self.rows[max(figures or entries, default=0) :]
        free = (row for row in below if not (typed(row) or self.get(row, self.key)))
        if (row := next(free, None)) is None:
            self.rows.append(row := BoardRow([], self.header.source + len(self.rows) + 1))
        return row

    def to_bytes(self) -> bytes:
        sheet, top = self._sheet, self.header.source
        for row in (self.header, *self.rows):
            is_new = self.index_of(self.key) in row.edits and row is not self.header
            if is_new and row.source > top + 1:
                self._continue(row.source)
            for at, text in row.edits.items():
                cell = sheet.cell(row.source, at + 1)
                if row is self.header and at and not cell.has_style:
                    cell._style = copy(sheet.cell(top, at)._style)
                self._write(cell, text, is_new)
        self._book.calculation.fullCalcOnLoad = True
        self._book.save(saved := io.BytesIO())
        if self._data and (lost := [*self._losses, *_work(self._data) - _work(saved.getvalue())]):
            raise CTGError(
                f"{self.path}: saving it would lose a part ({lost[0]}). Append to a CSV file or a "
                "plainer workbook, and link this one to that."
            )
        return saved.getvalue()

    def _write(self, cell: Any, text: str, is_new: bool) -> None:
        if _is_merged(cell) or (cell.data_type == "f" and not is_new):
            remedy = "Clear or unmerge it, or name another column."
            raise CTGError(f"{self.path}: {cell.coordinate} is a formula or is merged. {remedy}")
        if not isinstance(text, Number):
            is_whole = text.isascii() and text.isdigit() and text == str(int(text[:12]))
            cell.value = int(text) if is_whole else text or None
            cell.data_type = "s" if isinstance(cell.value, str) else "n"  # never a formula
            return
        if text.endswith("%") and not _is_percent(cell):
            cell.number_format = "0.0%"
        cell.value = text.fraction if _is_percent(cell) else number_in(text)[0]  # type: ignore[index]

    def _continue(self, row: int) -> None:
        """As a spreadsheet extends a table: the formats, the row's own formulas and the range."""
        from openpyxl.formula.translate import Translator

        is_entry = self._is_entry(self.rows[row - self.header.source - 2])
        for above in self._sheet[row - 1] if is_entry else ():
            cell = self._sheet.cell(row, above.column)
            if not cell.has_style:
                cell._style = copy(above._style)
            formula = above.value if above.data_type == "f" and isinstance(above.value, str) else ""
            rows = {int(digits) for digits in re.findall(r"(?<=[A-Z])\d+\b(?!\()", formula)}
            if cell.value is None and (rows == {row - 1} or "#This Row" in formula):
                moved = Translator(formula, above.coordinate).translate_formula(cell.coordinate)
                cell.value = moved
        tables = [table for table in self._sheet.tables.values() if not table.totalsRowCount]
        for area in (*tables, *(table.autoFilter for table in tables), self._sheet.auto_filter):
            if area is not None and area.ref:
                area.ref = re.sub(rf"(?<=[A-Z$]){row - 1}$", str(row), area.ref)

    def _is_entry(self, row: BoardRow) -> bool:
        name = self.get(row, self.key)
        is_merged = _is_merged(self._sheet.cell(row.source, self.index_of(self.key) + 1))
        return is_merged or bool(name and not FOOTER.match(name))


def _is_merged(cell: Any) -> bool:
    return type(cell).__name__ == "MergedCell"


def _texts(row: tuple[Any, ...]) -> list[str]:
    texts = [
        f"{100 * cell.value:.10g}%"
        if isinstance(cell.value, int | float) and _is_percent(cell)
        else cell_text(cell.value)
        for cell in row
    ]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _is_percent(cell: Any) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)


def _work(data: bytes) -> Counter[str]:
    names = (name for name in ZipFile(io.BytesIO(data)).namelist() if "_rels" not in name)
    return Counter(found[1] for name in names if (found := _WORK.match(name)))
