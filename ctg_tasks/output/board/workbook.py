"""A table in an .xlsx workbook. Only our cells change, and the ranges that must take them in."""

import io
import re
from pathlib import Path
from typing import Any

from openpyxl import Workbook

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import for_spreadsheet
from ctg_tasks.io.sheet import column_key
from ctg_tasks.io.workbook import cell_text, damage_as_error, find_header_rows, open_workbook
from ctg_tasks.output.board.cells import count_filled, number_in
from ctg_tasks.output.board.footer import is_footer_label, model_rows
from ctg_tasks.output.board.table import Board, BoardRow, NumberText, choose_table, no_header_error
from ctg_tasks.output.board.xlsx.layout import Layout
from ctg_tasks.output.board.xlsx.neighbours import neighbouring_columns
from ctg_tasks.output.board.xlsx.package import Package, Place, UnsafeEditError, address
from ctg_tasks.output.board.xlsx.references import LAST_ROW
from ctg_tasks.output.board.xlsx.stored_results import StoredResults
from ctg_tasks.output.board.xlsx.worksheet import Worksheet, area_of, is_percent

_LINK = re.compile(r'HYPERLINK\("(?:[^"]|"")*", *"((?:[^"]|"")*)"\)', re.I)
# Text to store as a number, such as a step. A leading zero or a long digest must stay text.
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,11}")


class WorkbookBoard(Board):
    """A row's `source` is its number in the sheet. A formula's cell holds its stored result."""

    def __init__(self, path: Path, key: str, wanted: list[str], data: bytes) -> None:
        data = data or _empty_workbook()
        with damage_as_error(path):
            name, lines = _read_table(open_workbook(data, data_only=True), path, key, wanted)
            self._sheet = Worksheet(Package(data), name)
            top = min(lines)
            keys = list(map(column_key, lines[top]))
            self._key_column = keys.index(column_key(key)) + 1 if keys else 1
            self._layout = Layout(self._sheet, top, self._key_column)
            self._layout.neighbours = self._find_neighbours(lines, [key, *wanted])
            summaries = self._layout.summary_rows() - {top}
        for cells in lines.values():
            cells[:] = ("" if n in self._layout.neighbours else c for n, c in enumerate(cells, 1))
        width = max(map(len, lines.values()))
        if width in self._layout.neighbours:
            width += 1  # so that a new column does not join that table
        if self._layout.table is not None:
            keys = list(map(column_key, lines[top]))
            width = _width_without_notes(area_of(self._layout.table).end.column, keys, wanted)
        header, *rows = (
            BoardRow(self._with_link_text(number, cells)[:width], number)
            for number, cells in lines.items()
            if number not in summaries
        )
        header.cells += [""] * (width - len(header.cells))
        super().__init__(path, key, header, rows)
        self._model_rows = {row.source for row in rows if self._is_model(row)}
        # A summary with a model under it, such as "Ensemble", does not end the list of models.
        self._total_rows = {
            number
            for number in summaries
            if is_footer_label(self._name_in(lines.get(number, [])))
            or number + 1 not in self._model_rows
        }

    def _find_neighbours(self, lines: dict[int, list[str]], headers: list[str]) -> set[int]:
        """Return the columns of other tables beside the board. The board's height is judged by
        the unbroken run of headers around the key."""
        top, key_index = self._layout.top, self._key_column - 1
        header, *rows = lines.values()
        gaps = [index for index, name in enumerate(header) if not name]
        start = max((index + 1 for index in gaps if index < key_index), default=0)
        end = min((index for index in gaps if index > key_index), default=len(header))
        models = model_rows([cells[start:end] for cells in rows], key_index - start)
        keys = set(map(column_key, headers))
        own = [column for column, name in enumerate(header, 1) if column_key(name) in keys]
        return neighbouring_columns(self._sheet, range(top, top + max(models, default=0) + 2), own)

    def _name_in(self, cells: list[str]) -> str:
        return cells[self._key_column - 1] if len(cells) >= self._key_column else ""

    def _with_link_text(self, row: int, cells: list[str]) -> list[str]:
        """Take a model's name from its HYPERLINK formula, for which programs that do not calculate
        store nothing or 0 as the result."""
        if link := _LINK.fullmatch(self._sheet.formulas.get((row, self._key_column), "")):
            cells = cells + [""] * (self._key_column - len(cells))
            cells[self._key_column - 1] = link[1].replace('""', '"')
        return cells

    def _is_model(self, row: BoardRow) -> bool:
        block = self._sheet.block_at(row.source, self._key_column)
        if block and block.start.row < row.source:  # its name is merged with the cell above
            return bool(block.start.row > self.header.source)
        name = self.get(row, self.key)
        is_banner = block and len(block.columns) > 1 and count_filled(row.saved) == 1
        return bool(name and not is_footer_label(name) and not is_banner)

    def to_bytes(self) -> bytes:
        package = self._sheet.package
        try:
            if package.related("", "origin"):
                raise UnsafeEditError("A change would void its digital signature. Remove that")
            with damage_as_error(self.path):
                changed = self._apply_edits()
                StoredResults(self._sheet).update(changed)
                return package.to_bytes()
        except UnsafeEditError as error:
            edited = [self.header, *(row for row in self.rows if row.edits)]
            raise CTGError(
                f"{self.path}: was left as it is. {error}, or paste this in yourself:\n"
                + "\n".join(map(_tab_separated, edited))
            ) from None

    def _apply_edits(self) -> list[Place]:
        """Write the new columns, cells and rows into the sheet, and return the changed cells."""
        first, last = self._first_and_last_model()
        new_rows = [row for row in self.rows if row.source is None]
        if new_rows:
            self._check_one_list_of_models(last)
            self._check_names_have_results()
        changed = []
        for index, name in self.header.edits.items():
            self._layout.add_column(index + 1, name, last)
            changed.append((self.header.source, index + 1))
        # Existing rows come first, since a new row may move them.
        for row in (row for row in self.rows if row.source is not None):
            changed += self._write_edits(row, row.source)
        for row in new_rows:
            filled = [index + 1 for index in row.edits]
            new_row = self._layout.add_row(first, last, self._named_columns(), filled)
            changed = [(new_row.moved(number), column) for number, column in changed]
            last += 1
            self._write_edits(row, last)
            changed += ((last, column) for column in new_row.columns)
        return changed

    def _write_edits(self, row: BoardRow, number: int) -> list[Place]:
        """Write the row's changed cells into the sheet's row `number`, with numbers as numbers."""
        for index, text in row.edits.items():
            place = number, index + 1
            if isinstance(text, NumberText) and (shown := number_in(text)):
                in_percent = self._sheet.formats_as_percent(place, force=text.endswith("%"))
                self._sheet.write(place, text.fraction if in_percent else shown.value)
            else:
                self._sheet.write(place, int(text) if _WHOLE_NUMBER.fullmatch(text) else text)
        return [(number, index + 1) for index in row.edits]

    def _first_and_last_model(self) -> tuple[int, int]:
        """Return their row numbers. With no model, the last is the row above the first."""
        saved = {row.source: row for row in self.rows if row.source}
        if body := self._layout.table_body:
            models = [number for number in body if number in self._model_rows]
        else:
            start = min(self._model_rows, default=0)
            end = min((total for total in self._total_rows if total > start), default=LAST_ROW)
            listed = [row for number, row in saved.items() if number < end]
            found = model_rows(list(map(self._with_merged_name, listed)), self._key_column - 1)
            models = [listed[i].source for i in found if listed[i].source in self._model_rows]
        with_figures = [number for number in models if any(map(number_in, saved[number].cells))]
        first = min(with_figures or models, default=self.header.source + 1)
        return first, max(models, default=first - 1)

    def _with_merged_name(self, row: BoardRow) -> list[str]:
        """The row's cells, with a stand-in for a model's name that is merged with the one above."""
        cells = row.cells + [""] * self._key_column
        if row.source in self._model_rows and not self._name_in(cells):
            cells[self._key_column - 1] = "-"
        return cells

    def _named_columns(self) -> set[int]:
        """The columns from the board's first header to its last."""
        named = [column for column, name in enumerate(self.header.cells, 1) if name]
        if self._layout.table is not None:
            named = [area_of(self._layout.table).start.column, len(self.header.cells)]
        return set(range(named[0], named[-1] + 1)) - self._layout.neighbours

    def _check_one_list_of_models(self, last: int) -> None:
        totals = sorted(total for total in self._total_rows if total > last)
        has_later_group = totals and any(totals[0] < row < totals[-1] for row in self._model_rows)
        if has_later_group and not self._layout.table_body:
            remedy = "Write the model's name in a row of the right one"
            raise UnsafeEditError(f"It has several groups with their own totals. {remedy}")

    def _check_names_have_results(self) -> None:
        for (row, column), formula in self._sheet.formulas.items():
            cell = self._sheet.cells[row, column]
            is_name = column == self._key_column and row > self.header.source
            lacks_result = cell.findtext("{*}v") in (None, "", "0") and cell.get("t") != "str"
            if is_name and lacks_result and formula and not _LINK.fullmatch(formula):
                raise UnsafeEditError(
                    f"The formula in {address(row, column)} has no stored result, and may name "
                    "this model. Open and save the file in a spreadsheet"
                )


def _read_table(
    book: Any, path: Path, key: str, wanted: list[str]
) -> tuple[str, dict[int, list[str]]]:
    """Return the name of the board's sheet, and its rows by number from the header down."""
    tops = find_header_rows(book, lambda columns: column_key(key) in columns)
    headers = {name: _texts(next(book[name].iter_rows(top))) for name, top in tops.items()}
    if name := choose_table(headers, wanted, path):
        return name, dict(enumerate(map(_texts, book[name].iter_rows(tops[name])), tops[name]))
    if any(any(row) for sheet in book.worksheets for row in sheet.values):
        raise no_header_error(path, key)
    return book.active.title, {1: []}


def _texts(row: tuple[Any, ...]) -> list[str]:
    """The row's cells as text, with percentages as they are shown, up to the last filled cell."""
    texts = [
        f"{100 * cell.value:.10g}%"
        if isinstance(cell.value, int | float) and is_percent(cell.number_format)
        else cell_text(cell.value)
        for cell in row
    ]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _width_without_notes(table_end: int, keys: list[str], wanted: list[str]) -> int:
    """Right of an Excel table and of the wanted columns, an empty header ends the board."""
    wanted_columns = (n for n, key in enumerate(keys, 1) if key in map(column_key, wanted))
    width = max([table_end, *wanted_columns])
    while width < len(keys) and keys[width]:
        width += 1
    return width


def _tab_separated(row: BoardRow) -> str:
    cells = (cell if isinstance(cell, NumberText) else for_spreadsheet(cell) for cell in row.cells)
    return "\t".join(cells).rstrip()


def _empty_workbook() -> bytes:
    Workbook().save(saved := io.BytesIO())
    return saved.getvalue()
