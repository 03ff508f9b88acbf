"""Updating the stored results of the formulas that an edit affects.

Excel calculates on opening if asked to, but LibreOffice and pandas trust whatever is stored.
"""

import re
import statistics
from collections.abc import Callable, Collection, Iterator

from ctg_tasks.output.board.xlsx.package import Place, add_child
from ctg_tasks.output.board.xlsx.references import LAST_COLUMN, LAST_ROW, references
from ctg_tasks.output.board.xlsx.worksheet import Worksheet, area_of

Area = tuple[str, range, range]  # a sheet's case-folded name, rows and columns
_WHOLE_COLUMNS = re.compile(r"(?<![\w.$])(\$?[A-Z]{1,3}):(\$?[A-Z]{1,3})(?![\w.(!$])")
# A word, which may be a defined name or a table, and any [[column]] after it.
_NAME = re.compile(r"([\w.\\]*)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])?")
# A function, its arguments, and the order that RANK may have as its last.
_CALL = re.compile(r"(?:_xlfn\.)?([A-Z]+)(?:\.EQ)?\(([^()]*?)(?:,([01]))?\)")
_AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "AVERAGE": statistics.fmean,
    "COUNT": len,
    "MAX": max,
    "MEDIAN": statistics.median,
    "MIN": min,
    "SUM": sum,
}


class StoredResults:
    """In its methods, `home` is the case-folded name of the sheet that holds the formula."""

    def __init__(self, board: Worksheet) -> None:
        self._package, self._board = board.package, board.name.casefold()
        self._sheets = {n.casefold(): Worksheet(board.package, n) for n in board.package.sheets}
        self._definitions: dict[str, list[str]] = {}  # each sheet may define a name its own way
        for defined in board.package.workbook.iter("{*}definedName"):
            name = defined.get("name").casefold()
            self._definitions.setdefault(name, []).append(defined.text or "")

    def update(self, changed: Collection[Place]) -> None:
        """Remove the result of each formula that depends on the board's changed cells. Store a new
        result where the formula is a plain rank or aggregate."""
        if any(sheet.formulas for sheet in self._sheets.values()):
            self._package.recalculate_on_opening()
        stale = {(n, place): self._sheets[n].cells[place] for n, place in self._dependents(changed)}
        for cell in stale.values():
            cell[:] = cell.findall("{*}f")
            for attribute in ("t", "vm"):
                cell.attrib.pop(attribute, None)
        for _ in range(2):  # a rank of averages needs the averages first
            for (home, place), cell in stale.items():
                needs_result = cell.find("{*}v") is None and cell.find("{*}f").get("t") != "array"
                if needs_result and (result := self._calculate(home, place)) is not None:
                    add_child(cell, "v").text = repr(result)

    def _dependents(self, changed: Collection[Place]) -> Iterator[tuple[str, Place]]:
        """Yield the formulas that read the changed cells, then those that read these, and so on."""
        inputs = {
            (name, place): list(self._inputs(formula, name, place[0]))
            for name, sheet in self._sheets.items()
            for place, formula in sheet.formulas.items()
        }
        affected = [(self._board, place) for place in changed]
        while affected := [cell for cell, areas in inputs.items() if _overlap(areas, affected)]:
            for cell in affected:
                del inputs[cell]
                yield cell

    def _inputs(
        self, formula: str, home: str, row: int, expanded: Collection[str] = ()
    ) -> Iterator[Area]:
        """Yield every area that a formula in this row may read. `expanded` holds the defined names
        that led here, since names may refer to each other in a circle."""
        formula = re.sub(r'"[^"]*"', "", formula)
        if re.search(r"\b(INDIRECT|OFFSET)\(", formula):  # these may read any cell
            yield self._board, range(LAST_ROW), range(LAST_COLUMN)
        for area in references(_WHOLE_COLUMNS.sub(rf"\g<1>1:\g<2>{LAST_ROW}", formula)):
            names = self._sheets if len(area.sheets) > 1 else area.sheets or [home]
            yield from ((name, area.rows, area.columns) for name in names)
        for word, brackets in filter(any, _NAME.findall(formula.casefold())):
            if word in self._definitions and word not in expanded:
                definitions = ",".join(self._definitions[word])
                yield from self._inputs(definitions, home, row, [*expanded, word])
            yield from self._table_inputs(word, brackets, home, row)

    def _table_inputs(self, word: str, brackets: str, home: str, row: int) -> Iterator[Area]:
        """Yield what a reference such as Models[CTG] reads. Without a table's name, it may mean
        any table of its own sheet."""
        for name, sheet in self._sheets.items():
            for table in sheet.tables:
                if word == table.get("displayName").casefold() or (not word and name == home):
                    area = area_of(table)
                    headers = (c.get("name").casefold() for c in table.iter("{*}tableColumn"))
                    numbered = zip(area.columns, headers, strict=False)
                    named = [column for column, header in numbered if f"[{header}]" in brackets]
                    columns = range(named[0], named[-1] + 1) if named else area.columns
                    rows = range(row, row + 1) if "#this row" in brackets else area.rows
                    yield name, rows, columns

    def _calculate(self, home: str, place: Place) -> float | None:
        """Return None unless the formula is one plain call on cells whose values are known."""
        if not (call := _CALL.fullmatch(self._sheets[home].formulas[place])):
            return None
        function, argument_text, order = call.groups()
        arguments = []
        for text in argument_text.split(","):
            if (numbers := self._numbers_in(text.strip(), home)) is None:
                return None
            arguments.append(numbers)
        if function == "RANK" and len(arguments) == 2 and len(arguments[0]) == 1:
            (value,) = arguments[0]
            ranked = sorted(arguments[1], reverse=order != "1")
            return ranked.index(value) + 1 if value in ranked else None
        values = [number for numbers in arguments for number in numbers]
        if function in _AGGREGATES and values and not order:
            return _AGGREGATES[function](values)
        return None

    def _numbers_in(self, argument: str, home: str) -> list[float] | None:
        """Return None unless the argument is one reference, to cells whose values are known."""
        areas = references(argument)
        if list(map(str, areas)) != [argument]:
            return None
        if (sheet := self._sheets.get(":".join(areas[0].sheets) or home)) is None:
            return None
        numbers, rows, columns = [], areas[0].rows, areas[0].columns
        for place in ((row, column) for row in sheet.rows if row in rows for column in columns):
            if (cell := sheet.cells.get(place)) is None:
                continue
            cell_type = cell.get("t", "n")
            value = cell.findtext("{*}v")
            lacks_result = cell_type == "n" and not value and place in sheet.formulas
            if lacks_result or cell_type in ("e", "d") or sheet.block_at(*place):  # error or date
                return None
            if cell_type == "n" and value:
                numbers.append(float(value))
        return numbers


def _overlap(areas: list[Area], cells: list[tuple[str, Place]]) -> bool:
    return any(
        name == sheet and row in rows and column in columns
        for sheet, rows, columns in areas
        for name, (row, column) in cells
    )
