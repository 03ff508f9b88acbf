"""Where a board lies in its sheet, and how it gets a further row or column."""

from collections.abc import Collection

from ctg_tasks.output.board.xlsx.neighbours import staying_columns
from ctg_tasks.output.board.xlsx.package import Element, Place, UnsafeEditError, add_child
from ctg_tasks.output.board.xlsx.range_update import RangeUpdate
from ctg_tasks.output.board.xlsx.references import NewRow, Reference, references, rewrite
from ctg_tasks.output.board.xlsx.worksheet import Worksheet, area_of, escaped


class Layout:
    """`top` is the header's row. `table` is the Excel table that holds the board, or None.
    `neighbours` are the columns of other tables that stand beside the board."""

    def __init__(self, sheet: Worksheet, top: int, key_column: int) -> None:
        self.sheet, self.top = sheet, top
        tables = (table for table in sheet.tables if (top, key_column) in area_of(table))
        self.table: Element = next(tables, None)
        self.neighbours: set[int] = set()

    @property
    def table_body(self) -> range:
        """The Excel table's rows without its header and totals. It is empty without a table."""
        if self.table is None:
            return range(0)
        totals = int(self.table.get("totalsRowCount", 0))
        return range(self.top + 1, area_of(self.table).end.row + 1 - totals)

    def summary_rows(self) -> set[int]:
        """The table's row of totals, and any other row with a formula that sums up its column."""
        rows = {row for row, column in self.sheet.totals(self.top) if column not in self.neighbours}
        if self.table_body:
            rows.update(area_of(self.table).rows[1:])
        return rows - set(self.table_body)

    def add_column(self, column: int, name: str, last_model: int) -> None:
        """Write a new header, and widen the table, the filter and the print area to hold it."""
        sheet = self.sheet
        if self.table is not None:
            self._add_table_column(column, name)
        sheet.copy_style((self.top, column - 1), (self.top, column))
        sheet.write((self.top, column), name)

        def widen(area: Reference) -> Reference:
            spans_board = self.top in area.rows and area.end.row >= last_model
            grows = spans_board and area.end.column == column - 1 and sheet.is_local(area)
            return area.widened() if grows else area

        for root in [sheet.root] if self.table is None else [sheet.root, self.table]:
            for element in root.iter("{*}table", "{*}autoFilter"):
                element.set("ref", rewrite(element.get("ref", ""), widen))
        for defined in sheet.package.workbook.iter("{*}definedName"):
            if defined.get("name") in ("_xlnm._FilterDatabase", "_xlnm.Print_Area"):
                defined.text = rewrite(defined.text or "", widen)

    def _add_table_column(self, column: int, name: str) -> None:
        self._check_no_query_fills_table()
        sheet, area = self.sheet, area_of(self.table)
        other_tables = [area_of(table) for table in sheet.tables if table is not self.table]
        is_taken = any(
            sheet.has_content((row, column))
            or sheet.block_at(row, column)
            or any((row, column) in other for other in other_tables)
            for row in area.rows
        )
        if is_taken or column != area.end.column + 1:
            raise UnsafeEditError(
                f'The cells right of the table {area} are in use, so "{name}" cannot join it. '
                "Insert a column with that header into the table"
            )
        columns = self.table.find("{*}tableColumns")
        new_id = max(int(existing.get("id")) for existing in columns) + 1
        add_child(columns, "tableColumn", id=str(new_id), name=escaped(name))
        columns.set("count", str(len(columns)))

    def add_row(self, first: int, last: int, named: set[int], filled: Collection[int]) -> NewRow:
        """Prepare a row under the models in rows `first` to `last`, with the last one's styles
        and formulas. `named` are the board's columns. The caller writes to those in `filled`."""
        sheet = self.sheet
        row = last + 1
        has_models = first <= last
        self._check_no_query_fills_table()
        own_formulas = (place for place in sheet.formulas if place[1] not in self.neighbours)
        formulas_above = [place for place in own_formulas if place[0] == last and has_models]
        to_fill_down = [place[1] for place in formulas_above if self._fills_down(place, named)]
        columns = {*named, *to_fill_down}
        for column in columns:
            block = sheet.block_at(last, column)
            if block and len(block.rows) > 1 and (block.start.row, column) in sheet.formulas:
                remedy = "Give each row its own formula"
                raise UnsafeEditError(f"One array formula fills {block}. {remedy}")
        is_inserted = not self._is_free(row, columns)
        staying = staying_columns(sheet, self.neighbours, self.top, last) if is_inserted else ()
        new_row = NewRow(first, last, columns, is_inserted, staying)
        RangeUpdate(sheet, new_row).apply()
        sheet.package.drop_calculation_order()
        sheet.reindex()
        if has_models:
            for column in sorted(columns):
                sheet.copy_style((last, column), (row, column))
        for column in to_fill_down:
            if column not in filled and not sheet.has_content((row, column)):
                sheet.fill_down((last, column))
        for column, formula in self._calculated_columns().items():
            if column not in filled and not sheet.has_content((row, column)):
                add_child(sheet.cell(row, column), "f").text = formula
        sheet.reindex()
        return new_row

    def _is_free(self, row: int, columns: Collection[int]) -> bool:
        """Whether a model can take this row, so that none need be inserted. It may hold formulas
        that wait for a model. An empty row above totals or notes is kept as a gap."""
        summaries, body = self.summary_rows(), self.table_body

        def is_taken(place: Place) -> bool:
            block = self.sheet.block_at(*place)
            if block and block.is_range:
                return True
            waits_for_model = self.sheet.reads_own_row(place) and place[0] not in summaries
            return self.sheet.has_content(place) and not waits_for_model

        has_content = any(self.sheet.has_content((row, column)) for column in columns)
        if row in summaries or (has_content and body and row not in body):
            return False
        rows = [row] if has_content or row in body else [row, row + 1]
        return not any(is_taken((number, column)) for number in rows for column in columns)

    def _fills_down(self, place: Place, named: set[int]) -> bool:
        """Whether the formula is its column's rule: it reads its own row, or follows from the one
        above, as =D3+1 from =D2+1. A copy of =713/1000 or =Raw!B7 would be a wrong figure."""
        row, column = place
        above = self.sheet.local_references((row - 1, column))
        filled = [area.filled_down() for area in above]
        if filled == self.sheet.local_references(place) and any(a.is_relative for a in filled):
            return True
        is_in_board = column in named or (row - 1, column) in self.sheet.formulas
        return is_in_board and self.sheet.reads_own_row(place)

    def _calculated_columns(self) -> dict[int, str]:
        """The formulas that the Excel table defines for its columns. One with a relative reference
        is left out, since the file does not say which row it was written for."""
        if self.table is None:
            return {}
        columns = enumerate(self.table.find("{*}tableColumns"), area_of(self.table).start.column)
        return {
            column: formula
            for column, element in columns
            if (formula := element.findtext("{*}calculatedColumnFormula"))
            and not any(area.is_relative for area in references(formula))
        }

    def _check_no_query_fills_table(self) -> None:
        if self.table is not None and self.table.get("tableType", "worksheet") != "worksheet":
            raise UnsafeEditError("A query fills the table. Append to the query's source")
