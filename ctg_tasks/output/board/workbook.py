"""A table in an .xlsx workbook. Only our cells change, and the ranges that must take them in."""

import io
import re
from pathlib import Path
from typing import Any

from openpyxl import Workbook

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import for_spreadsheet
from ctg_tasks.io.sheet import (
    cell_text,
    column_key,
    find_tables,
    open_workbook,
    readable_workbook,
)
from ctg_tasks.output.board.table import (
    FOOTER,
    Board,
    BoardRow,
    Number,
    choose_table,
    no_header,
    number_in,
)
from ctg_tasks.output.board.xlsx.cells import Cells, Place, area_of, is_percent
from ctg_tasks.output.board.xlsx.layout import Layout
from ctg_tasks.output.board.xlsx.package import Package, UnsafeEditError, address
from ctg_tasks.output.board.xlsx.stale import StoredResults

_LINK = re.compile(r'HYPERLINK\("(?:[^"]|"")*", *"((?:[^"]|"")*)"\)', re.I)


class WorkbookBoard(Board):
    """A row's `source` is its number, or None if it is new. A formula gives its stored result."""

    def __init__(self, path: Path, key: str, wanted: list[str], data: bytes) -> None:
        data = data or _empty_workbook()
        with readable_workbook(path):
            name, top, lines = _read(open_workbook(data, data_only=True), path, key, wanted)
            self._sheet = Cells(Package(data), name)
            keys = list(map(column_key, lines[0]))
            self._key_column = keys.index(column_key(key)) + 1 if keys else 1
            self._layout = Layout(self._sheet, top, self._key_column)
            summaries = self._layout.summary_rows()
        width = max(map(len, lines))
        if self._layout.table is not None:  # notes beside a table are no part of it
            known = (at for at, own in enumerate(keys, 1) if own in map(column_key, wanted))
            width = max([area_of(self._layout.table).end.column, *known])
            width += [*keys[width:], ""].index("")
        header, *rows = (
            BoardRow(self._with_name(at, cells)[:width], at)
            for at, cells in enumerate(lines, top)
            if at == top or at not in summaries
        )
        header.cells += [""] * (width - len(header.cells))
        super().__init__(path, key, header, rows)
        # Among the models, a row such as "Ensemble" may be made of others, and end nothing.
        names = {at: "".join(own[self._key_column - 1 :][:1]) for at, own in enumerate(lines, top)}
        self._models = {row.source for row in rows if self._is_model(row)}
        self._totals = {
            at for at in summaries if FOOTER.match(names.get(at, "")) or at + 1 not in self._models
        }

    def _with_name(self, row: int, cells: list[str]) -> list[str]:
        """Programs that do not calculate store nothing or 0 as a link's result."""
        at = self._key_column - 1
        if link := _LINK.fullmatch(self._sheet.formulas.get((row, at + 1), "")):
            return [*(cells + [""] * at)[:at], link[1].replace('""', '"'), *cells[at + 1 :]]
        return cells

    def to_bytes(self) -> bytes:
        package = self._sheet.package
        try:
            if package.related("", "origin"):
                raise UnsafeEditError("A change would void its digital signature. Remove that")
            with readable_workbook(self.path):
                changed = self._edit()
                StoredResults(self._sheet).renew(changed)
                return package.to_bytes()
        except UnsafeEditError as error:
            raise CTGError(
                f"{self.path}: was left as it is. {error}, or paste this in yourself:\n"
                + "\n".join(map(_to_paste, [self.header, *(r for r in self.rows if r.edits)]))
            ) from None

    def _edit(self) -> list[Place]:
        """Returns the cells that have changed."""
        first, last = self._models_rows()
        if any(row.source is None for row in self.rows):
            self._check_row_has_one_place(last)
        changed = [(self.header.source, at + 1) for at in self.header.edits]
        for at, name in self.header.edits.items():
            self._layout.add_column(at + 1, name, last)
        # Rows that the file has come first, since a new one may move them.
        for row in sorted(self.rows, key=lambda row: row.source is None):
            if row.source is None:
                ours = [at + 1 for at in row.edits]
                is_inserted = self._layout.add_row(first, last, self._named_columns(), ours)
                changed = [(at + (is_inserted and at > last), column) for at, column in changed]
                last += 1
                changed += ((last, column) for column in range(1, len(self.header.cells) + 1))
            for at, text in row.edits.items():
                self._write(row.source or last, at + 1, text)
                changed.append((row.source or last, at + 1))
        return changed

    def _write(self, row: int, column: int, text: str) -> None:
        value: str | float = text
        if isinstance(text, Number) and (shown := number_in(text)):
            is_rate = self._sheet.shows_percent(row, column, make_it=text.endswith("%"))
            value = text.fraction if is_rate else shown[0]
        elif text.isascii() and text.isdigit() and text == str(int(text[:12])):
            value = int(text)
        self._sheet.write(row, column, value)

    def _models_rows(self) -> tuple[int, int]:
        """The first and the last. A name alone may be a heading or a note, unless in a table."""
        body, formulas = self._layout.body, {row for row, _ in self._sheet.formulas}
        rows = [row for row in self.rows if row.source in body] if body else self._above_totals()
        models = {row.source: row for row in rows if row.source in self._models}
        figures = [at for at, row in models.items() if any(map(number_in, row.cells))]
        first = min(figures or models, default=self.header.source + 1)
        last = max(models if body else figures, default=min(models, default=first - 1))
        while (row := models.get(last + 1)) and (
            not figures or row.source in formulas or sum(map(bool, row.cells)) > 1
        ):
            last += 1
        return first, last

    def _above_totals(self) -> list[BoardRow]:
        """Or above the header of another list."""
        rows: list[BoardRow] = []
        for row in (row for row in self.rows if row.source):
            is_header = sum(map(bool, row.cells)) > 1 and not any(map(number_in, row.cells))
            is_below = any(own < row.source for own in self._totals) or (
                is_header and rows and not any(rows[-1].cells)
            )
            if is_below and any(own.source in self._models for own in rows):
                break
            rows.append(row)
        return rows

    def _is_model(self, row: BoardRow) -> bool:
        block = self._sheet.block_at(row.source, self._key_column)
        if block and block.start.row < row.source:
            return bool(block.start.row > self.header.source)
        name = self.get(row, self.key)
        is_banner = block and len(block.columns) > 1 and sum(map(bool, row.saved)) == 1
        return bool(name and not FOOTER.match(name) and not is_banner)

    def _named_columns(self) -> range:
        if self._layout.table is not None:
            return range(area_of(self._layout.table).start.column, len(self.header.cells) + 1)
        named = [at for at, name in enumerate(self.header.cells, 1) if name]
        return range(named[0], named[-1] + 1)

    def _check_row_has_one_place(self, last: int) -> None:
        later = min((row for row in self._models if row > last), default=None)
        if later and not self._layout.body and any(row > later for row in self._totals):
            remedy = "Write the model's name in a row of the right one"
            raise UnsafeEditError(f"It has several groups with their own totals. {remedy}")
        for (row, column), cell in self._sheet.cells.items():
            is_name = column == self._key_column and row > self.header.source
            is_unknown = cell.findtext("{*}v") in (None, "", "0") and cell.get("t") != "str"
            formula = self._sheet.formulas.get((row, column)) if is_name and is_unknown else None
            if formula and not _LINK.fullmatch(formula):
                raise UnsafeEditError(
                    f"The formula in {address(row, column)} has no stored result, and may name "
                    "this model. Open and save the file in a spreadsheet"
                )


def _read(book: Any, path: Path, key: str, wanted: list[str]) -> tuple[str, int, list[list[str]]]:
    """The board's sheet, the number of its header row, and the cells from there down."""
    tops = find_tables(book, lambda columns: column_key(key) in columns)
    headers = {n: _texts(next(book[n].iter_rows(min_row=top))) for n, top in tops.items()}
    if name := choose_table(headers, wanted, path):
        return name, tops[name], list(map(_texts, book[name].iter_rows(min_row=tops[name])))
    if any(any(row) for sheet in book.worksheets for row in sheet.values):
        raise no_header(path, key)
    return book.active.title, 1, [[]]


def _texts(row: tuple[Any, ...]) -> list[str]:
    texts = [
        f"{100 * cell.value:.10g}%"
        if isinstance(cell.value, int | float) and is_percent(cell.number_format)
        else cell_text(cell.value)
        for cell in row
    ]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _to_paste(row: BoardRow) -> str:
    return "\t".join(c if isinstance(c, Number) else for_spreadsheet(c) for c in row.cells).rstrip()


def _empty_workbook() -> bytes:
    Workbook().save(saved := io.BytesIO())
    return saved.getvalue()
