"""Stored results that an edit has made wrong.

Excel calculates on opening if asked to, but LibreOffice and pandas trust whatever is stored.
"""

import re
import statistics
from collections.abc import Callable, Collection, Iterator

from ctg_tasks.output.board.xlsx.cells import Cells, Place, area_of
from ctg_tasks.output.board.xlsx.package import add_child
from ctg_tasks.output.board.xlsx.references import LAST_COLUMN, LAST_ROW, references

Area = tuple[str, range, range]
_WHOLE_COLUMNS = re.compile(r"(?<![\w.$])(\$?[A-Z]{1,3}):(\$?[A-Z]{1,3})(?![\w.(!$])")
_NAME = re.compile(r"([\w.\\]*)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])?")
_CALL = re.compile(r"(?:_xlfn\.)?([A-Z]+)(?:\.EQ)?\(([^()]*?)(?:,([01]))?\)")
_TOTALS: dict[str, Callable[[list[float]], float]] = {
    "AVERAGE": statistics.fmean,
    "COUNT": len,
    "MAX": max,
    "MEDIAN": statistics.median,
    "MIN": min,
    "SUM": sum,
}


class StoredResults:
    def __init__(self, board: Cells) -> None:
        package, self._board = board.package, board.name.casefold()
        self._sheets = {name.casefold(): Cells(package, name) for name in package.sheets}
        self._names: dict[str, str] = {}
        for own in package[package.main].iter("{*}definedName"):  # each sheet may have its own
            name = own.get("name").casefold()
            self._names[name] = f"{self._names.get(name, '')},{own.text}"

    def renew(self, changed: Collection[Place]) -> None:
        """What reads the changed cells loses its result, unless a rank or a total gives the new."""
        sheets, stale = self._sheets, []
        reads = {
            (name, place): list(self._areas(text, name, place[0]))
            for name, sheet in sheets.items()
            for place, text in sheet.formulas.items()
        }
        if reads:
            sheets[self._board].package.recalculate_on_opening()
        news = [(self._board, place) for place in changed]
        while news := [cell for cell, areas in reads.items() if _touch(areas, news)]:
            for name, place in news:
                del reads[name, place]
                stale.append((name, place))
                cell = sheets[name].cells[place]
                cell[:] = cell.findall("{*}f")
                for attribute in ("t", "vm"):
                    cell.attrib.pop(attribute, None)
        for name, place in stale * 2:  # a rank of averages needs those first
            cell = sheets[name].cells[place]
            is_open = len(cell) == 1 and cell[0].get("t") != "array"
            if is_open and (result := self._result(name, place)) is not None:
                add_child(cell, "v").text = repr(result)

    def _areas(self, text: str, home: str, row: int, seen: Collection[str] = ()) -> Iterator[Area]:
        """All that a formula may read."""
        text = re.sub(r'"[^"]*"', "", text)
        if re.search(r"\b(INDIRECT|OFFSET)\(", text):
            yield self._board, range(LAST_ROW), range(LAST_COLUMN)
        for area in references(_WHOLE_COLUMNS.sub(rf"\g<1>1:\g<2>{LAST_ROW}", text)):
            names = self._sheets if len(area.sheets) > 1 else area.sheets or [home]
            yield from ((name, area.rows, area.columns) for name in names)
        for word, inside in filter(any, _NAME.findall(text.casefold())):
            if word in self._names and word not in seen:
                yield from self._areas(self._names[word], home, row, [*seen, word])
            for name, sheet in self._sheets.items():
                for table in sheet.tables:
                    area = area_of(table)
                    if word != table.get("displayName").casefold() and (word or name != home):
                        continue
                    headers = (own.get("name").casefold() for own in table.iter("{*}tableColumn"))
                    listed = zip(area.columns, headers, strict=False)
                    columns = [at for at, own in listed if f"[{own}]" in inside] or area.columns
                    rows = range(row, row + 1) if "#this row" in inside else area.rows
                    yield name, rows, range(columns[0], columns[-1] + 1)

    def _result(self, home: str, place: Place) -> float | None:
        """Of a formula that is one plain call on cells whose values are known."""
        if not (call := _CALL.fullmatch(self._sheets[home].formulas[place])):
            return None
        given = [self._numbers(text.strip(), home) for text in call[2].split(",")]
        known = [numbers for numbers in given if numbers is not None]
        if len(known) < len(given) or not (numbers := [n for own in known for n in own]):
            return None
        if call[1] == "RANK" and len(known) == 2 and len(known[0]) == 1 and numbers[0] in known[1]:
            return 1 + sum(n < numbers[0] if call[3] == "1" else n > numbers[0] for n in known[1])
        return _TOTALS[call[1]](numbers) if call[1] in _TOTALS and not call[3] else None

    def _numbers(self, text: str, home: str) -> list[float] | None:
        areas = references(text)
        if list(map(str, areas)) != [text]:
            return None
        name = ":".join(areas[0].sheets) or home
        if (sheet := self._sheets.get(name)) is None:
            return None
        numbers, rows, columns = [], areas[0].rows, areas[0].columns
        for place in ((row, column) for row in sheet.rows if row in rows for column in columns):
            if (cell := sheet.cells.get(place)) is None:
                continue
            kind, value = cell.get("t", "n"), cell.findtext("{*}v")
            is_unknown = kind == "n" and not value and place in sheet.formulas
            if is_unknown or kind in ("e", "d") or sheet.block_at(*place):
                return None
            if kind == "n" and value:
                numbers.append(float(value))
        return numbers


def _touch(areas: list[Area], cells: list[tuple[str, Place]]) -> bool:
    return any(
        name == sheet and row in rows and column in columns
        for sheet, rows, columns in areas
        for name, (row, column) in cells
    )
