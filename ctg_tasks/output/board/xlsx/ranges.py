"""Every place where a workbook names cells, brought up to date for a new row."""

import re
from collections.abc import Callable
from copy import deepcopy

from ctg_tasks.output.board.xlsx.cells import Cells, Place, area_of
from ctg_tasks.output.board.xlsx.package import Element, UnsafeEditError, address, tag_of
from ctg_tasks.output.board.xlsx.references import NewRow, Reference, references, rewrite

_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
_FORMULA_ATTRIBUTES = {"cfvo": "val", "hyperlink": "location", "sp": "textlink"}
# What a row takes over from the one above it.
_LOOKS = ("conditionalFormatting", "dataValidation", "ignoredError", "protectedRange")
_LISTS = ("table", "autoFilter", "sortState", "sortCondition")
_SOLID = {"mergeCell": "merged cells", "f": "array formula", "table": "table", "location": "pivot"}
_CHARTS = ("chart", "chartEx")
Joins = Callable[[Reference], bool]


class RangeUpdate:
    """Nothing is saved before all is done, so any step may refuse."""

    def __init__(self, board: Cells, new: NewRow) -> None:
        self._board, self._new, self._package = board, new, board.package
        self._tabs = [name.casefold() for name in board.package.sheets]
        # A free row may have validation of its own, and a cell can have only one.
        self._validated = {
            column
            for rule in board.root.iter("{*}dataValidation")
            for area in references(rule.get("sqref") or rule.findtext("{*}sqref") or "")
            if new.last + 1 in area.rows and not new.is_inserted
            for column in area.columns
        }

    def apply(self) -> None:
        package, board = self._package, self._board
        for name, part in package.sheets.items():
            sheet = board if name == board.name else Cells(package, name)
            self._cell_formulas(sheet)
            drawings = package.related(part, "drawing")
            for root in (sheet.root, *sheet.tables, *(package[own] for own in drawings)):
                self._other_formulas(root, name)
            for chart in (chart for own in drawings for chart in package.related(own, *_CHARTS)):
                self._chart(package[chart], name)
            for control in package.related(part, "ctrlProp"):
                for key, text in package[control].items():
                    if key.startswith("fmla") and self._formula(text, name, "a control") != text:
                        raise UnsafeEditError(f"A form control reads {text}. Let it use a name")
        for own in package[package.main].iter("{*}definedName"):
            own.text = self._formula(own.text or "", "", f"the name {own.get('name')}")
        for cache in package.related(package.main, "pivotCacheDefinition"):
            for source in package[cache].iterfind(".//{*}worksheetSource[@ref]"):
                if not any(key.endswith("}id") for key in source.attrib):  # not another file's
                    text = self._formula(source.get("ref"), source.get("sheet", ""), "a pivot")
                    source.set("ref", text)
        self._areas()
        if self._new.is_inserted:
            self._move_rows()

    def _is_board(self, area: Reference, home: str) -> bool:
        names, own = area.sheets or [home.casefold()], self._board.name.casefold()
        tabs = [self._tabs.index(name) for name in names if name in self._tabs]
        return len(tabs) == len(names) and min(tabs) <= self._tabs.index(own) <= max(tabs)

    def _formula(self, text: str, home: str, where: str, joins: Joins | None = None) -> str:
        """`home` is the sheet that a reference without a name means."""
        new, joins = self._new, joins or self._new.completes
        sizes: dict[int, set[int]] = {}

        def refuse(problem: str) -> UnsafeEditError:
            remedy = "Let it use whole columns, or the columns of an Excel table"
            return UnsafeEditError(f"In {where}, {text:.80} {problem}. {remedy}")

        def change(area: Reference) -> Reference:
            after = area
            if self._is_board(area, home):
                grows = joins(area)
                after = new.applied(area, grows)
                if after != area and len(area.sheets) > 1:
                    raise refuse("spans several sheets, of which only one gets a row")
                if grows and len(area.rows) == 1 < len(area.columns):
                    raise refuse("could mean the one model or all models")
            if len(area.rows) > 1:
                sizes.setdefault(len(area.rows), set()).add(len(after.rows))
            return after

        changed = rewrite(text, change)
        if any(len(after) > 1 for after in sizes.values()):
            raise refuse("pairs ranges of which only one would grow")
        for written in re.findall(r'"([^"]*)"', text) if "INDIRECT(" in text.upper() else ():
            for area in references(written.removeprefix("!")):
                may_be_ours = not area.sheets or self._is_board(area, home)
                if may_be_ours and new.applied(area, new.completes(area)) != area:
                    raise refuse("names its cells in text")
        return changed

    def _cell_formulas(self, sheet: Cells) -> None:
        changes = {}
        for place, text in sheet.formulas.items():
            where, cell = f"{sheet.name}!{address(*place)}", sheet.cells[place]
            after = self._formula(text, sheet.name, where, self._joins_at(sheet, place))
            formula, is_moved = cell.find("{*}f"), self._new.moved(place[0]) != place[0]
            if formula.get("t") == "dataTable" and sheet is self._board and self._new.is_inserted:
                raise UnsafeEditError(f"{where} is a what-if table. Move it to another sheet")
            # Only a dynamic array, which has `cm`, finds its new size by itself.
            is_fixed = formula.get("t") == "array" and "cm" not in cell.attrib
            if is_fixed and len(area_of(formula).rows) > 1 and _heights(after) != _heights(text):
                remedy = "Give each of its cells a formula"
                raise UnsafeEditError(f"The array formula in {where} has a fixed size. {remedy}")
            if after != text or (sheet is self._board and is_moved and "si" in formula.attrib):
                changes[place] = after
        sheet.set_formulas(changes)

    def _joins_at(self, sheet: Cells, place: Place) -> Joins:
        new, (row, column) = self._new, place
        is_home = sheet is self._board
        is_a_models = is_home and new.first <= row <= new.last and column in new.columns

        def joins(area: Reference) -> bool:
            if not (area.is_range and new.follows(area)):
                return False
            if area.end.is_pinned:
                # The new row gets this formula too, so it must be among what that ranks.
                return new.completes(area) or (is_a_models and len(area.rows) > 1)
            # A running total or a window ends here only because of where its formula stands.
            is_own = (
                is_a_models and row == new.last and (area.start.is_pinned or area.rows[0] == row)
            )
            return new.completes(area) and not (is_own or sheet.slides(place, area))

        return joins

    def _other_formulas(self, root: Element, home: str) -> None:
        """Those of conditional formats, validation, sparklines, tables, links and shapes."""
        where = f'a rule or table of "{home}"'

        def joins(area: Reference) -> bool:  # without $, it slides with each cell of the rule
            return self._new.completes(area) and area.end.is_pinned

        for own in root.iter(*(f"{{*}}{tag}" for tag in (*_FORMULAS, *_FORMULA_ATTRIBUTES))):
            parent, key = tag_of(own.getparent()), _FORMULA_ATTRIBUTES.get(tag_of(own))
            is_elsewhere = any(name.endswith("}id") for name in own.attrib)
            if key and own.get(key) and not is_elsewhere:
                own.set(key, self._formula(own.get(key), home, where, joins))
            elif own.text and parent != "c":
                is_still = parent == "sparkline" or tag_of(own) == "totalsRowFormula"
                rule = self._is_column if is_still else joins
                own.text = self._formula(own.text, home, where, rule)

    def _is_column(self, area: Reference) -> bool:
        return self._new.completes(area) and (len(area.rows) > 1 or len(area.columns) == 1)

    def _chart(self, root: Element, home: str) -> None:
        new, where = self._new, f'a chart of "{home}"'
        by_row: dict[Element, dict[int, Element]] = {}
        for series in root.iter("{*}ser"):
            sources = (f for f in series.iter("{*}f") if tag_of(f.getparent()) != "tx")
            texts = [f.text or "" for f in sources if tag_of(f.getparent().getparent()) != "tx"]
            areas = [area for text in texts for area in references(text)]
            # Its labels and values must stay as long as each other.
            self._formula(",".join(texts), home, where, self._is_column)
            for area in areas:
                if self._is_board(area, home) and len(area.rows) == 1:
                    by_row.setdefault(series.getparent(), {})[area.end.row] = series
        for own in root.iter("{*}f", "{*}sqref"):
            is_name = any(tag_of(above) == "tx" for above in own.iterancestors())

            def joins(area: Reference, is_name: bool = is_name) -> bool:
                is_only = area.start.row == new.first and len(area.columns) == 1
                return not is_name and (self._is_column(area) or (is_only and new.follows(area)))

            own.text = own.text and self._formula(own.text, home, where, joins)
        for rows in by_row.values():
            if new.first < new.last and set(range(new.first, new.last + 1)) <= set(rows):
                self._add_series(root, rows[new.last])

    def _add_series(self, chart: Element, above: Element) -> None:
        """For a chart that has one for each model. Without a colour, it gets the next one."""
        series = self._repeated(above)
        for own in list(series.iter("{*}spPr", "{*}extLst", "{*}numCache", "{*}strCache")):
            own.getparent().remove(own)
        for tag in ("idx", "order"):
            taken = (int(own.get("val")) for own in chart.iterfind(f".//{{*}}ser/{{*}}{tag}"))
            series.find(f"{{*}}{tag}").set("val", str(max(taken) + 1))

    def _repeated(self, above: Element) -> Element:
        """A copy for the new row of what the last model has."""
        last = self._new.last
        above.addnext(element := deepcopy(above))
        for own in element.iter("{*}f", "{*}sqref"):
            own.text = rewrite(
                own.text, lambda a: a.over(last + 1, last + 1) if [*a.rows] == [last] else a
            )
        return element

    def _areas(self) -> None:
        """What the board's own sheet lays over its cells."""
        board, new, package = self._board, self._new, self._package
        pivots = [package[part] for part in package.related(board.part, "pivotTable")]
        sparklines = {own.findtext("{*}sqref"): own for own in board.root.iter("{*}sparkline")}
        for root in (board.root, *board.tables, *pivots):
            is_ours = root is board.root or (root in board.tables and self._is_our_table(root))
            for own in root.iter("{*}*"):
                if tag_of(own) == "sqref":
                    own.text = self._area(own.text, tag_of(own.getparent()), is_ours)
                for key in {"ref", "sqref"} & set(own.attrib):
                    if tag_of(own) != "selection" and own.get("t") != "shared":
                        own.set(key, self._area(own.get(key), tag_of(own), is_ours))
        for column in new.columns:
            is_missing = new.is_inserted or address(new.last + 1, column) not in sparklines
            if is_missing and (above := sparklines.get(address(new.last, column))) is not None:
                source = references(above.findtext("{*}f") or "")
                if [[*area.rows] for area in source] == [[new.last]]:
                    self._repeated(above)

    def _is_our_table(self, table: Element) -> bool:
        area = area_of(table)
        return area.start.row <= self._new.first and set(area.columns) <= set(self._new.columns)

    def _area(self, text: str, tag: str, is_ours: bool) -> str:
        new = self._new

        def change(area: Reference) -> Reference:
            is_list = tag in _LISTS and area.start.row <= new.first
            is_look = tag in _LOOKS and new.first <= new.last
            if tag == "dataValidation" and any(own in area.columns for own in self._validated):
                is_look = False
            after = new.applied(area, is_ours and new.follows(area) and (is_list or is_look))
            is_cut = len(after.rows) != len(area.rows) and not (is_ours and tag == "table")
            if tag in _SOLID and is_cut:
                remedy = "Move that to another sheet"
                raise UnsafeEditError(f"The new row would cut the {_SOLID[tag]} {area}. {remedy}")
            return after

        return rewrite(text, change)

    def _move_rows(self) -> None:
        board, last, package = self._board, self._new.last, self._package
        for part in package.related(board.part, "comments"):
            for note in package[part].iter("{*}comment"):
                if area_of(note).end.row > last:
                    remedy = "Remove it, or put it above the new row"
                    raise UnsafeEditError(f"The comment in {note.get('ref')} must move. {remedy}")
        if any(int(own.text) >= last for own in board.root.iterfind(".//{*}from/{*}row")):
            raise UnsafeEditError("A control under the board must move. Put it above the new row")
        for (row, column), cell in board.cells.items():
            if row > last:
                cell.set("r", address(row + 1, column))
        for number, line in board.rows.items():
            line.set("r", str(self._new.moved(number)))
        for page_end in board.root.iterfind("{*}rowBreaks/{*}brk"):
            page_end.set("id", str(self._new.moved(int(page_end.get("id", 0)) + 1) - 1))
        for part in package.related(board.part, "drawing"):
            for start in package[part].iterfind(".//{*}from/{*}row"):  # these count from 0
                anchor = start.getparent().getparent()
                if int(start.text) >= last and anchor.get("editAs") != "absolute":
                    for corner in anchor.iterfind("{*}*/{*}row"):
                        corner.text = str(int(corner.text) + 1)


def _heights(formula: str) -> list[int]:
    return [len(area.rows) for area in references(formula)]
