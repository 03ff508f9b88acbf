"""A sheet's cells, read and written in its XML."""

import re
from copy import deepcopy

from openpyxl.formula.translate import Translator
from openpyxl.styles.numbers import BUILTIN_FORMATS

from ctg_tasks.output.board.xlsx.package import (
    Element,
    Package,
    UnsafeEditError,
    add_child,
    address,
    place_of,
)
from ctg_tasks.output.board.xlsx.references import Reference, references

Place = tuple[int, int]
_PERCENT_FORMAT = "10"  # built in: 0.00%
_ROW_LOOKS = ("s", "customFormat", "ht", "customHeight", "outlineLevel")


class Cells:
    """Rows and columns count from 1."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name, self.part = package, name, package.sheets[name]
        self.root = package[self.part]
        self.tables = [package[part] for part in package.related(self.part, "table")]
        self.index()

    def index(self) -> None:
        """Needed again after rows or formulas have changed."""
        self.rows = {int(row.get("r")): row for row in self.root.iterfind("{*}sheetData/{*}row")}
        self.cells = {place_of(c): c for row in self.rows.values() for c in row.iterfind("{*}c")}
        self.formulas: dict[Place, str] = {}
        shared: dict[str, Translator] = {}
        for formula in self.root.iterfind("{*}sheetData/{*}row/{*}c/{*}f"):
            cell, text = formula.getparent(), formula.text or ""
            if formula.get("t") == "shared" and text:
                shared[formula.get("si")] = Translator(f"={text}", cell.get("r"))
            elif formula.get("si") in shared:
                text = shared[formula.get("si")].translate_formula(cell.get("r"))[1:]
            self.formulas[place_of(cell)] = text
        # Merged cells, and those that one formula fills.
        blocks = (*self.root.iter("{*}mergeCell"), *self.root.iterfind(".//{*}f[@ref]"))
        self.blocks = [area_of(block) for block in blocks if block.get("t") != "shared"]

    def holds(self, place: Place) -> bool:
        return place in self.cells and bool("".join(self.cells[place].itertext()).strip())

    def block_at(self, row: int, column: int) -> Reference | None:
        return next((a for a in self.blocks if row in a.rows and column in a.columns), None)

    def own_references(self, place: Place) -> list[Reference]:
        """Those by which the cell's formula reads this sheet."""
        found = references(self.formulas.get(place, ""))
        return [area for area in found if area.sheets in ([], [self.name.casefold()])]

    def slides(self, place: Place, area: Reference) -> bool:
        """Whether the range moves with its formula from row to row, as a running total's does."""
        row, column = place
        return not area.end.is_pinned and any(
            area.filled(down) in references(self.formulas.get((row + down, column), ""))
            for down in (-1, 1)
        )

    def set_formulas(self, texts: dict[Place, str]) -> None:
        """Cells that shared one formula with any of these each get their own."""
        elements = {place: self.cells[place].find("{*}f") for place in self.formulas}
        groups = {elements[place].get("si") for place in texts} - {None}
        for place, formula in elements.items():
            if is_shared := formula.get("si") in groups:
                for name in ("t", "si", "ref"):
                    formula.attrib.pop(name, None)
            if is_shared or place in texts:
                formula.text = self.formulas[place] = texts.get(place, self.formulas[place])

    def cell(self, row: int, column: int) -> Element:
        """It is made if the file has none, with the look that its row or column gives it."""
        if row not in self.rows:
            data = self.root.find("{*}sheetData")
            data.insert(sum(own < row for own in self.rows), new := add_child(data, "row"))
            new.set("r", str(row))
            self.rows[row] = new
        if (row, column) not in self.cells:
            line = self.rows[row]
            line.attrib.pop("spans", None)
            before = sum(place_of(own)[1] < column for own in line.iterfind("{*}c"))
            line.insert(before, cell := add_child(line, "c", r=address(row, column)))
            styles = [line.get("s")] + [
                own.get("style")
                for own in self.root.iterfind("{*}cols/{*}col")
                if int(own.get("min")) <= column <= int(own.get("max"))
            ]
            if style := next(filter(None, styles), None):
                cell.set("s", style)
            self.cells[row, column] = cell
            for size in self.root.iterfind("{*}dimension"):
                bottom, right = max(row, area_of(size).end.row), area_of(size).end.column
                size.set("ref", f"A1:{address(bottom, max(column, right))}")
        return self.cells[row, column]

    def copy_look(self, source: Place, target: Place) -> None:
        is_plain = target not in self.cells or self.cells[target].get("s", "0") == "0"
        if is_plain and source in self.cells and (style := self.cells[source].get("s")):
            is_new_row = target[0] not in self.rows
            self.cell(*target).set("s", style)
            looks = self.rows[source[0]].items() if is_new_row else ()
            self.rows[target[0]].attrib.update({k: v for k, v in looks if k in _ROW_LOOKS})

    def write(self, row: int, column: int, value: str | float) -> None:
        """Text goes into the cell itself, so it is never a formula, and no other part changes."""
        block, where = self.block_at(row, column), address(row, column)
        if (row, column) in self.formulas or (block and str(block.start) != where):
            remedy = "Clear or unmerge it, or name another column"
            raise UnsafeEditError(f"{where} is a formula or is merged. {remedy}")
        cell = self.cell(row, column)
        del cell[:]
        for name in ("t", "vm", "cm"):
            cell.attrib.pop(name, None)
        if not isinstance(value, str):
            add_child(cell, "v").text = f"{value:.15g}"
        elif value:
            cell.set("t", "inlineStr")
            text = add_child(add_child(cell, "is"), "t")
            text.text = escaped(value)
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")

    def shows_percent(self, row: int, column: int, make_it: bool) -> bool:
        cell = self.cell(row, column)
        for part in self.package.related(self.package.main, "styles"):
            looks = self.package[part].find("{*}cellXfs")
            look = deepcopy(looks[int(cell.get("s", 0))])
            custom = self.package[part].iterfind("{*}numFmts/{*}numFmt")
            codes = BUILTIN_FORMATS | {int(f.get("numFmtId")): f.get("formatCode") for f in custom}
            if is_percent(codes.get(int(look.get("numFmtId", 0)), "")):
                return True
            if make_it:
                look.attrib.update({"numFmtId": _PERCENT_FORMAT, "applyNumberFormat": "1"})
                known = [[dict(own.attrib) for own in xf.iter()] for xf in (*looks, look)]
                cell.set("s", str(at := known.index(known[-1])))
                if at == len(looks):
                    looks.append(look)
                    looks.set("count", str(len(looks)))
                return True
        return False


def area_of(element: Element) -> Reference:
    return references(element.get("ref"))[0]


def is_percent(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def escaped(text: str) -> str:
    """The format reads _x0041_ as A, and XML cannot hold every character."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)|[\ufffe\uffff]", lambda m: f"_x{ord(m[0]):04X}_", text)
