"""Where a board lies in its sheet, and how it gets a further row or column."""

import re
from collections.abc import Collection
from copy import deepcopy

from ctg_tasks.output.board.xlsx.cells import Cells, Place, area_of, escaped
from ctg_tasks.output.board.xlsx.package import Element, UnsafeEditError, add_child, address
from ctg_tasks.output.board.xlsx.ranges import RangeUpdate
from ctg_tasks.output.board.xlsx.references import NewRow, Reference, references, rewrite

_READS_ITS_ROW = re.compile(r"#This Row|\[@|\bROW\(\)", re.I)


class Layout:
    """`top` is the header's row, and `table` the Excel table that has the `key` column, if any."""

    def __init__(self, sheet: Cells, top: int, key: int) -> None:
        self.sheet, self.top = sheet, top
        tables = (t for t in sheet.tables if top in area_of(t).rows and key in area_of(t).columns)
        self.table: Element = next(tables, None)

    @property
    def body(self) -> range:
        """The table's rows without its header and totals."""
        if self.table is None:
            return range(0)
        totals = int(self.table.get("totalsRowCount", 0))
        return range(self.top + 1, area_of(self.table).end.row + 1 - totals)

    def summary_rows(self) -> set[int]:
        """The table's totals, and rows with a formula over the rows above it in its column."""
        found = {*area_of(self.table).rows[1:]} - {*self.body} if self.body else set()
        for row, column in self.sheet.formulas:
            areas = [a for a in self.sheet.own_references((row, column)) if column in a.columns]
            above = [a for a in areas if self.top < a.end.row < row]
            is_sum = any(a.is_range for a in above) or len({a.end.row for a in above}) > 1
            slides = any(self.sheet.slides((row, column), a) for a in above)
            if is_sum and above == areas and not slides and row not in self.body:
                found.add(row)
        return found

    def add_column(self, column: int, name: str, bottom: int) -> None:
        sheet, table = self.sheet, self.table
        if table is not None:
            self._check_table_is_typed()
            area = area_of(table)
            is_taken = any(
                sheet.holds((r, column)) or sheet.block_at(r, column) for r in area.rows
            ) or any(column in a.columns and {*a.rows} & {*area.rows} for a in self._other_tables())
            if is_taken or column != area.end.column + 1:
                raise UnsafeEditError(
                    f'The cells right of the table {area} are in use, so "{name}" cannot join it. '
                    "Insert a column with that header into the table"
                )
            listed = table.find("{*}tableColumns")
            number = max(int(own.get("id")) for own in listed) + 1
            add_child(listed, "tableColumn", id=str(number), name=escaped(name))
            listed.set("count", str(len(listed)))
        sheet.copy_look((self.top, column - 1), (self.top, column))
        sheet.write(self.top, column, name)

        def widened(area: Reference) -> Reference:
            is_board = self.top in area.rows and area.end.row >= bottom
            is_here = area.sheets in ([], [sheet.name.casefold()])
            return (
                area.widened() if is_here and is_board and area.end.column == column - 1 else area
            )

        for root in (sheet.root, *([] if table is None else [table])):
            for own in root.iter("{*}table", "{*}autoFilter"):
                own.set("ref", rewrite(own.get("ref", ""), widened))
        for own in sheet.package[sheet.package.main].iter("{*}definedName"):
            if own.get("name") in ("_xlnm._FilterDatabase", "_xlnm.Print_Area"):
                own.text = rewrite(own.text or "", widened)

    def add_row(self, first: int, last: int, named: range, ours: Collection[int]) -> bool:
        """Give row `last + 1` the looks and formulas above it, and say whether rows moved down."""
        sheet, row = self.sheet, last + 1
        self._check_table_is_typed()
        is_model = first <= last
        above = [column for at, column in sheet.formulas if at == last and is_model]
        continued = [column for column in above if self._is_continued((last, column), named)]
        columns = {*named, *continued}
        for column in columns:
            block = sheet.block_at(last, column)
            if block and len(block.rows) > 1 and (block.start.row, column) in sheet.formulas:
                remedy = "Give each row its own formula"
                raise UnsafeEditError(f"One array formula fills {block}. {remedy}")
        is_inserted = not self._is_free(row, columns)
        RangeUpdate(sheet, NewRow(first, last, columns, is_inserted)).apply()
        sheet.package.drop_calculation_order()
        sheet.index()
        for column in sorted(columns) if is_model else ():
            sheet.copy_look((last, column), (row, column))
        for column in continued:
            if column not in ours and not sheet.holds((row, column)):
                self._continue((last, column))
        for column, formula in self._table_formulas().items():
            if column not in ours and not sheet.holds((row, column)):
                add_child(sheet.cell(row, column), "f").text = formula
        sheet.index()
        return is_inserted

    def _is_free(self, row: int, columns: Collection[int]) -> bool:
        """It may have formulas that wait for a model. A gap above totals or notes is kept."""

        def is_taken(place: Place) -> bool:
            is_waiting = self._reads_its_row(place) and place[0] not in summaries
            block = self.sheet.block_at(*place)
            is_joined = block and block.is_range
            return bool(is_joined or (self.sheet.holds(place) and not is_waiting))

        summaries = self.summary_rows()
        is_prepared = row in self.body or any(self.sheet.holds((row, own)) for own in columns)
        rows = [row] if is_prepared else [row, row + 1]
        if row in summaries or (is_prepared and self.body and row not in self.body):
            return False
        return not any(is_taken((at, column)) for at in rows for column in columns)

    def _reads_its_row(self, place: Place) -> bool:
        areas = self.sheet.own_references(place)
        is_own = any(a.end.row == place[0] and not a.end.is_pinned for a in areas)
        return is_own or bool(_READS_ITS_ROW.search(self.sheet.formulas.get(place, "")))

    def _is_continued(self, place: Place, named: range) -> bool:
        """Not =713/1000 or =Raw!B7, which would give the new model another one's figure."""
        row, column = place
        earlier = [area.filled(1) for area in self.sheet.own_references((row - 1, column))]
        is_chain = earlier == self.sheet.own_references(place) and any(
            area != area.filled(1) for area in earlier
        )
        is_in_board = column in named or (row - 1, column) in self.sheet.formulas
        return is_chain or (is_in_board and self._reads_its_row(place))

    def _continue(self, above: Place) -> None:
        """Copies a formula one row down as a spreadsheet's fill-down does: only $ keeps a row."""
        sheet, (row, column) = self.sheet, above
        cell, source = sheet.cell(row + 1, column), sheet.cells[above]
        del cell[:]
        cell.attrib.pop("t", None)
        cell.append(formula := deepcopy(source.find("{*}f")))
        is_array = formula.get("t") == "array"
        formula.attrib.clear()
        formula.text = rewrite(sheet.formulas[above], lambda area: area.filled(1))
        if is_array:
            formula.attrib.update({"t": "array", "ref": address(row + 1, column)})
            cell.attrib.update({key: value for key, value in source.items() if key == "cm"})

    def _table_formulas(self) -> dict[int, str]:
        """For a column whose last cell was typed over. With A1 references, their row is unknown."""
        if self.table is None:
            return {}
        listed = enumerate(self.table.find("{*}tableColumns"), area_of(self.table).start.column)
        texts = {at: own.findtext("{*}calculatedColumnFormula") for at, own in listed}
        return {
            at: text
            for at, text in texts.items()
            if text and all(area == area.filled(1) for area in references(text))
        }

    def _other_tables(self) -> list[Reference]:
        return [area_of(table) for table in self.sheet.tables if table is not self.table]

    def _check_table_is_typed(self) -> None:
        if self.table is not None and self.table.get("tableType", "worksheet") != "worksheet":
            raise UnsafeEditError("A query fills the table. Append to the query's source")
