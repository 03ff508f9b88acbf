"""Every place where a workbook names cells, brought up to date for a new row.

A reference moves down if its cells do. It also grows by the new row if it held all the models.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from functools import partial

from ctg_tasks.output.board.xlsx.package import Element, Place, UnsafeEditError, address, tag_of
from ctg_tasks.output.board.xlsx.references import NewRow, Reference, references, rewrite
from ctg_tasks.output.board.xlsx.worksheet import Worksheet, area_of

_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
_FORMULA_ATTRIBUTES = {"cfvo": "val", "hyperlink": "location", "sp": "textlink"}
# Rules that the new row takes over from the row above it.
_RULES = ("conditionalFormatting", "dataValidation", "ignoredError", "protectedRange")
_LISTS = ("table", "autoFilter", "sortState", "sortCondition")
# What no row may be inserted into, with its name for messages.
_UNCUTTABLE = {
    "mergeCell": "merged cells",
    "f": "array formula",
    "table": "table",
    "location": "pivot",
}
ShouldGrow = Callable[[Reference], bool]


class RangeUpdate:
    """Updates a workbook's references in memory, so any step may still refuse. In its methods,
    `home` is the sheet that a reference without a sheet's name means."""

    def __init__(self, board: Worksheet, new: NewRow) -> None:
        self._board, self._new, self._package = board, new, board.package
        self._tabs = [name.casefold() for name in board.package.sheets]
        # A free row may have validation of its own, and a cell can have only one.
        self._validated_columns: set[int] = set()
        for rule in board.root.iter("{*}dataValidation"):
            for area in references(rule.get("sqref") or rule.findtext("{*}sqref") or ""):
                if new.last + 1 in area.rows and not new.is_inserted:
                    self._validated_columns.update(area.columns)

    def apply(self) -> None:
        package, board = self._package, self._board
        for name in package.sheets:
            self._update_sheet(board if name == board.name else Worksheet(package, name))
        for defined in package.workbook.iter("{*}definedName"):
            defined.text = self._updated(defined.text or "", "", f"the name {defined.get('name')}")
        for cache in package.related(package.main, "pivotCacheDefinition"):
            for source in package[cache].iterfind(".//{*}worksheetSource[@ref]"):
                if not _is_in_other_file(source):
                    area = self._updated(source.get("ref"), source.get("sheet", ""), "a pivot")
                    source.set("ref", area)
        self._update_overlays()
        if self._new.is_inserted:
            self._move_rows_down()

    def _update_sheet(self, sheet: Worksheet) -> None:
        package, home = self._package, sheet.name
        self._update_cell_formulas(sheet)
        drawings = package.related(sheet.part, "drawing")
        for root in (sheet.root, *sheet.tables, *(package[part] for part in drawings)):
            self._update_other_formulas(root, home)
        for drawing in drawings:
            for chart in package.related(drawing, "chart", "chartEx"):
                self._update_chart(package[chart], home)
        for control in package.related(sheet.part, "ctrlProp"):
            for key, text in package[control].items():
                if key.startswith("fmla") and self._updated(text, home, "a control") != text:
                    raise UnsafeEditError(f"A form control reads {text}. Let it use a name")

    def _is_on_board(self, area: Reference, home: str) -> bool:
        """Whether the reference reads the board's sheet, alone or in a span such as Jan:Mar!B2."""
        names = area.sheets or [home.casefold()]
        if not all(name in self._tabs for name in names):
            return False
        tabs = [self._tabs.index(name) for name in names]
        return min(tabs) <= self._tabs.index(self._board.name.casefold()) <= max(tabs)

    def _updated(
        self, formula: str, home: str, where: str, should_grow: ShouldGrow | None = None
    ) -> str:
        """Return the formula with its references updated. `where` names its place in errors."""
        new = self._new
        should_grow = should_grow or self._new.held_all_models
        new_heights: dict[int, set[int]] = {}  # by old height

        def error(problem: str) -> UnsafeEditError:
            remedy = "Let it use whole columns, or the columns of an Excel table"
            return UnsafeEditError(f"In {where}, {formula:.80} {problem}. {remedy}")

        def update(area: Reference) -> Reference:
            after = area
            if self._is_on_board(area, home):
                grows = should_grow(area)
                after = new.updated(area, grows)
                if after != area and len(area.sheets) > 1:
                    raise error("spans several sheets, of which only one gets a row")
                if grows and len(area.rows) == 1 and len(area.columns) > 1:
                    raise error("could mean the one model or all models")
            if len(area.rows) > 1:
                new_heights.setdefault(len(area.rows), set()).add(len(after.rows))
            return after

        updated = rewrite(formula, update)
        if any(len(heights) > 1 for heights in new_heights.values()):
            raise error("pairs ranges of which only one would grow")
        if "INDIRECT(" in formula.upper():
            for string in re.findall(r'"([^"]*)"', formula):
                for area in references(string.removeprefix("!")):
                    may_be_board = not area.sheets or self._is_on_board(area, home)
                    if may_be_board and new.updated(area, new.held_all_models(area)) != area:
                        raise error("names its cells in text")
        return updated

    def _update_cell_formulas(self, sheet: Worksheet) -> None:
        changes = {}
        rows_move = sheet is self._board and self._new.is_inserted
        for place, text in sheet.formulas.items():
            where, cell = f"{sheet.name}!{address(*place)}", sheet.cells[place]
            should_grow = partial(self._grows_in_cell, sheet, place)
            after = self._updated(text, sheet.name, where, should_grow)
            element = cell.find("{*}f")
            if element.get("t") == "dataTable" and rows_move:
                raise UnsafeEditError(f"{where} is a what-if table. Move it to another sheet")
            # Only a dynamic array, which has `cm`, finds its new size by itself.
            is_fixed = element.get("t") == "array" and "cm" not in cell.attrib
            if is_fixed and len(area_of(element).rows) > 1 and _heights(after) != _heights(text):
                remedy = "Give each of its cells a formula"
                raise UnsafeEditError(f"The array formula in {where} has a fixed size. {remedy}")
            # A shared formula is stored relative to its cell, so one that moves needs its own text.
            is_shared_and_moves = "si" in element.attrib and rows_move and place[0] > self._new.last
            if after != text or is_shared_and_moves:
                changes[place] = after
        sheet.set_formulas(changes)

    def _grows_in_cell(self, sheet: Worksheet, place: Place, area: Reference) -> bool:
        """Whether a range in the formula at `place` should take in the new row."""
        new, (row, column) = self._new, place
        if not (area.is_range and new.is_right_below(area)):
            return False
        in_model = sheet is self._board and new.first <= row <= new.last and column in new.columns
        if area.end.is_absolute:
            # The new row gets a model's formula too, so it must be among what that formula ranks.
            return new.held_all_models(area) or (in_model and len(area.rows) > 1)
        # A running total, or a sum along a row, ends here only because its formula stands here.
        in_last_model = in_model and row == new.last
        ends_at_formula = in_last_model and (area.start.is_absolute or area.start.row == row)
        return new.held_all_models(area) and not ends_at_formula and not sheet.slides(place, area)

    def _grows_in_rule(self, area: Reference) -> bool:
        """In a rule, only a range that ends in $ grows: any other slides with each cell."""
        return self._new.held_all_models(area) and area.end.is_absolute

    def _grows_as_column(self, area: Reference) -> bool:
        """Whether the range runs down all the models, and not along the row of the only model."""
        return self._new.held_all_models(area) and (len(area.rows) > 1 or len(area.columns) == 1)

    def _grows_in_chart(self, area: Reference) -> bool:
        """A chart's column of all models grows, even if it is the only model's single cell."""
        is_only_model = area.start.row == self._new.first and len(area.columns) == 1
        return self._grows_as_column(area) or (is_only_model and self._new.is_right_below(area))

    def _update_other_formulas(self, root: Element, home: str) -> None:
        """Update conditional formats, validation, sparklines, tables, links and shapes."""
        where = f'a rule or table of "{home}"'
        for element in root.iter(*(f"{{*}}{tag}" for tag in (*_FORMULAS, *_FORMULA_ATTRIBUTES))):
            tag, parent = tag_of(element), tag_of(element.getparent())
            key = _FORMULA_ATTRIBUTES.get(tag)
            if key and element.get(key) and not _is_in_other_file(element):
                element.set(key, self._updated(element.get(key), home, where, self._grows_in_rule))
            elif element.text and parent != "c":
                is_for_one_cell = parent == "sparkline" or tag == "totalsRowFormula"
                should_grow = self._grows_as_column if is_for_one_cell else self._grows_in_rule
                element.text = self._updated(element.text, home, where, should_grow)

    def _update_chart(self, chart: Element, home: str) -> None:
        """Update the chart's ranges. A plot with a series for each model gets a further series."""
        new, where = self._new, f'a chart of "{home}"'
        series_by_plot: dict[Element, dict[int, Element]] = {}
        for series in chart.iter("{*}ser"):
            sources = ",".join(f.text or "" for f in series.iter("{*}f") if not _is_title(f))
            # This only checks that its labels and its values stay equally long.
            self._updated(sources, home, where, self._grows_as_column)
            for area in references(sources):
                if self._is_on_board(area, home) and len(area.rows) == 1:
                    series_by_plot.setdefault(series.getparent(), {})[area.end.row] = series
        for element in chart.iter("{*}f", "{*}sqref"):
            should_grow = (lambda area: False) if _is_title(element) else self._grows_in_chart
            element.text = element.text and self._updated(element.text, home, where, should_grow)
        models = range(new.first, new.last + 1)
        for series_by_row in series_by_plot.values():
            if len(models) > 1 and all(row in series_by_row for row in models):
                self._add_series(chart, series_by_row[new.last])

    def _add_series(self, chart: Element, last_series: Element) -> None:
        """Copy the last series without its cached values and colour, so it gets the next colour."""
        series = self._copy_for_new_row(last_series)
        for element in list(series.iter("{*}spPr", "{*}extLst", "{*}numCache", "{*}strCache")):
            element.getparent().remove(element)
        for tag in ("idx", "order"):
            taken = (int(other.get("val")) for other in chart.iterfind(f".//{{*}}ser/{{*}}{tag}"))
            series.find(f"{{*}}{tag}").set("val", str(max(taken) + 1))

    def _copy_for_new_row(self, original: Element) -> Element:
        """Add a copy of the last model's series or sparkline, which reads the new row instead."""
        last = self._new.last

        def to_new_row(area: Reference) -> Reference:
            return area.with_rows(last + 1, last + 1) if area.is_only_row(last) else area

        original.addnext(copy := deepcopy(original))
        for element in copy.iter("{*}f", "{*}sqref"):
            element.text = rewrite(element.text, to_new_row)
        return copy

    def _update_overlays(self) -> None:
        """Update the areas of what lies over the board's sheet: tables, filters, merged cells,
        rules and pivots. If the last model has a sparkline, the new row gets one too."""
        board, new, package = self._board, self._new, self._package
        pivots = [package[part] for part in package.related(board.part, "pivotTable")]
        sparklines = {line.findtext("{*}sqref"): line for line in board.root.iter("{*}sparkline")}
        for root in (board.root, *board.tables, *pivots):
            may_grow = root is board.root or (root in board.tables and self._holds_board(root))
            for element in root.iter("{*}*"):
                tag = tag_of(element)
                if tag == "sqref":
                    update = partial(self._updated_overlay, tag_of(element.getparent()), may_grow)
                    element.text = rewrite(element.text, update)
                for key in {"ref", "sqref"} & set(element.attrib):
                    if tag != "selection" and element.get("t") != "shared":
                        update = partial(self._updated_overlay, tag, may_grow)
                        element.set(key, rewrite(element.get(key), update))
        for column in new.columns:
            above = sparklines.get(address(new.last, column))
            is_missing = new.is_inserted or address(new.last + 1, column) not in sparklines
            if is_missing and above is not None:
                sources = references(above.findtext("{*}f") or "")
                if len(sources) == 1 and sources[0].is_only_row(new.last):
                    self._copy_for_new_row(above)

    def _holds_board(self, table: Element) -> bool:
        area = area_of(table)
        return area.start.row <= self._new.first and set(area.columns) <= set(self._new.columns)

    def _updated_overlay(self, tag: str, may_grow: bool, area: Reference) -> Reference:
        new = self._new
        is_list = tag in _LISTS and area.start.row <= new.first
        is_rule = tag in _RULES and new.first <= new.last
        if tag == "dataValidation" and not self._validated_columns.isdisjoint(area.columns):
            is_rule = False
        after = new.updated(area, may_grow and new.is_right_below(area) and (is_list or is_rule))
        is_board_table = may_grow and tag == "table"
        if tag in _UNCUTTABLE and len(after.rows) != len(area.rows) and not is_board_table:
            remedy = "Move that to another sheet"
            raise UnsafeEditError(f"The new row would cut the {_UNCUTTABLE[tag]} {area}. {remedy}")
        return after

    def _move_rows_down(self) -> None:
        """Move the cells, page breaks and drawings under the last model down by one row."""
        board, last, package = self._board, self._new.last, self._package
        staying = self._new.staying_columns
        for part in package.related(board.part, "comments"):
            for note in package[part].iter("{*}comment"):
                if area_of(note).end.row > last and area_of(note).end.column not in staying:
                    remedy = "Remove it, or put it above the new row"
                    raise UnsafeEditError(f"The comment in {note.get('ref')} must move. {remedy}")
        # The anchors of controls and drawings count rows and columns from 0.
        if any(int(start.text) >= last for start in board.root.iterfind(".//{*}from/{*}row")):
            raise UnsafeEditError("A control under the board must move. Put it above the new row")
        if staying:
            for row, column in sorted(board.cells, reverse=True):
                if row > last and column not in staying:
                    board.move_down((row, column))
        else:
            self._move_whole_rows_down()
        for part in package.related(board.part, "drawing"):
            for start in package[part].iterfind(".//{*}from/{*}row"):
                anchor = start.getparent().getparent()
                column = int(start.getparent().findtext("{*}col")) + 1
                moves = int(start.text) >= last and column not in staying
                if moves and anchor.get("editAs") != "absolute":
                    for corner in anchor.iterfind("{*}*/{*}row"):
                        corner.text = str(int(corner.text) + 1)

    def _move_whole_rows_down(self) -> None:
        board, last = self._board, self._new.last
        for (row, column), cell in board.cells.items():
            if row > last:
                cell.set("r", address(row + 1, column))
        for row, element in board.rows.items():
            element.set("r", str(self._new.moved(row)))
        for page_break in board.root.iterfind("{*}rowBreaks/{*}brk"):
            if (row_above := int(page_break.get("id", 0))) >= last:
                page_break.set("id", str(row_above + 1))


def _is_in_other_file(element: Element) -> bool:
    return any(name.endswith("}id") for name in element.attrib)


def _is_title(chart_formula: Element) -> bool:
    """Whether it names a series, an axis or the chart."""
    return any(tag_of(ancestor) == "tx" for ancestor in chart_formula.iterancestors())


def _heights(formula: str) -> list[int]:
    return [len(area.rows) for area in references(formula)]
