"""A sheet's cells, read and written in its XML."""

import re
from copy import deepcopy

from openpyxl.formula.translate import Translator
from openpyxl.styles.numbers import BUILTIN_FORMATS

from ctg_tasks.output.board.xlsx.package import (
    Element,
    Package,
    Place,
    UnsafeEditError,
    add_child,
    address,
    place_of,
)
from ctg_tasks.output.board.xlsx.references import Reference, references, rewrite

_THIS_ROW = re.compile(r"#This Row|\[@|\bROW\(\)", re.I)
_PERCENT_FORMAT = "10"  # built in: 0.00%
_ROW_STYLE = ("s", "customFormat", "ht", "customHeight", "outlineLevel")


class Worksheet:
    """`rows` and `cells` hold XML elements, and `formulas` each formula's text without its "=".
    `blocks` are the areas that are merged, or that one array formula fills."""

    def __init__(self, package: Package, name: str) -> None:
        self.package, self.name, self.part = package, name, package.sheets[name]
        self.root = package[self.part]
        self.tables = [package[part] for part in package.related(self.part, "table")]
        self.reindex()

    def reindex(self) -> None:
        """Read the XML again, which is needed after rows or formulas have changed."""
        self.rows = {int(row.get("r")): row for row in self.root.iterfind("{*}sheetData/{*}row")}
        self.cells = {place_of(c): c for row in self.rows.values() for c in row.iterfind("{*}c")}
        self.formulas: dict[Place, str] = {}
        # Excel stores a filled-down formula once, and gives the other cells only its index, `si`.
        shared: dict[str, Translator] = {}
        for formula in self.root.iterfind("{*}sheetData/{*}row/{*}c/{*}f"):
            cell = formula.getparent()
            text = formula.text or ""
            if formula.get("t") == "shared" and text:
                shared[formula.get("si")] = Translator(f"={text}", cell.get("r"))
            elif formula.get("si") in shared:
                text = shared[formula.get("si")].translate_formula(cell.get("r"))[1:]
            self.formulas[place_of(cell)] = text
        blocks = (*self.root.iter("{*}mergeCell"), *self.root.iterfind(".//{*}f[@ref]"))
        self.blocks = [area_of(block) for block in blocks if block.get("t") != "shared"]

    def has_content(self, place: Place) -> bool:
        return place in self.cells and bool("".join(self.cells[place].itertext()).strip())

    def has_text(self, place: Place) -> bool:
        return self.has_content(place) and self.cells[place].get("t") in ("s", "str", "inlineStr")

    def block_at(self, row: int, column: int) -> Reference | None:
        return next((block for block in self.blocks if (row, column) in block), None)

    def is_local(self, area: Reference) -> bool:
        """Whether the reference names this sheet, or no sheet."""
        return area.sheets in ([], [self.name.casefold()])

    def local_references(self, place: Place) -> list[Reference]:
        return list(filter(self.is_local, references(self.formulas.get(place, ""))))

    def slides(self, place: Place, area: Reference) -> bool:
        """Whether the range moves with its formula from row to row, as a running total's does."""
        row, column = place
        return not area.end.is_absolute and any(
            area.filled_down(step) in references(self.formulas.get((row + step, column), ""))
            for step in (-1, 1)
        )

    def reads_own_row(self, place: Place) -> bool:
        areas = self.local_references(place)
        if any(area.end.row == place[0] and not area.end.is_absolute for area in areas):
            return True
        return bool(_THIS_ROW.search(self.formulas.get(place, "")))

    def totals(self, top: int) -> set[Place]:
        """The formulas that sum up their columns, under the header in row `top`."""
        return {place for place in self.formulas if self._summarises_column(place, top)}

    def _summarises_column(self, place: Place, top: int) -> bool:
        """Whether the formula reads several cells of its own column, all above it, and is not a
        running total or a moving window."""
        row, column = place
        areas = [area for area in self.local_references(place) if column in area.columns]
        all_above = all(top < area.end.row < row for area in areas)
        reads_several = any(a.is_range for a in areas) or len({a.end.row for a in areas}) > 1
        return all_above and reads_several and not any(self.slides(place, a) for a in areas)

    def set_formulas(self, texts: dict[Place, str]) -> None:
        """Replace these formulas. Cells that shared a formula with any of them get their own."""
        elements = {place: self.cells[place].find("{*}f") for place in self.formulas}
        groups = {elements[place].get("si") for place in texts} - {None}
        for place, formula in elements.items():
            if is_shared := formula.get("si") in groups:
                for name in ("t", "si", "ref"):
                    formula.attrib.pop(name, None)
            if is_shared or place in texts:
                formula.text = self.formulas[place] = texts.get(place, self.formulas[place])

    def fill_down(self, place: Place) -> None:
        """Copy the cell's formula into the cell below, as a spreadsheet's fill-down does."""
        row, column = place
        source, target = self.cells[place], self.cell(row + 1, column)
        clear_cell(target)
        formula = add_child(target, "f")
        formula.text = rewrite(self.formulas[place], Reference.filled_down)
        if source.find("{*}f").get("t") == "array":
            formula.attrib.update({"t": "array", "ref": address(row + 1, column)})
            if "cm" in source.attrib:  # which marks a dynamic array
                target.set("cm", source.get("cm"))

    def move_down(self, place: Place) -> None:
        row, column = place
        target = self.cell(row + 1, column)
        cell = self.cells.pop(place)
        cell.set("r", target.get("r"))
        target.getparent().replace(target, cell)
        self.cells[row + 1, column] = cell

    def cell(self, row: int, column: int) -> Element:
        """Return the cell's element. A missing one is made, with its row's or column's style."""
        if row not in self.rows:
            data = self.root.find("{*}sheetData")
            position = len([number for number in self.rows if number < row])
            self.rows[row] = add_child(data, "row", r=str(row))
            data.insert(position, self.rows[row])
        if (row, column) not in self.cells:
            line = self.rows[row]
            line.attrib.pop("spans", None)  # an optional hint, which would now be wrong
            position = len([cell for cell in line.iterfind("{*}c") if place_of(cell)[1] < column])
            line.insert(position, cell := add_child(line, "c", r=address(row, column)))
            if style := line.get("s") or self._column_style(column):
                cell.set("s", style)
            self.cells[row, column] = cell
            for size in self.root.iterfind("{*}dimension"):
                end = area_of(size).end
                size.set("ref", f"A1:{address(max(row, end.row), max(column, end.column))}")
        return self.cells[row, column]

    def _column_style(self, column: int) -> str | None:
        for span in self.root.iterfind("{*}cols/{*}col[@style]"):
            if int(span.get("min")) <= column <= int(span.get("max")):
                return str(span.get("style"))
        return None

    def copy_style(self, source: Place, target: Place) -> None:
        """Copy a cell's style, unless the target has its own. A new row also takes the row's."""
        is_unstyled = target not in self.cells or self.cells[target].get("s", "0") == "0"
        if is_unstyled and source in self.cells and (style := self.cells[source].get("s")):
            is_new_row = target[0] not in self.rows
            self.cell(*target).set("s", style)
            for name, value in self.rows[source[0]].items():
                if is_new_row and name in _ROW_STYLE:
                    self.rows[target[0]].set(name, value)

    def write(self, place: Place, value: str | float) -> None:
        """Write a number or text. Text is stored inline, so it never runs as a formula."""
        block = self.block_at(*place)
        where = address(*place)
        if place in self.formulas or (block and str(block.start) != where):
            remedy = "Clear or unmerge it, or name another column"
            raise UnsafeEditError(f"{where} is a formula or is merged. {remedy}")
        clear_cell(cell := self.cell(*place))
        if not isinstance(value, str):
            add_child(cell, "v").text = f"{value:.15g}"
        elif value:
            cell.set("t", "inlineStr")
            text = add_child(add_child(cell, "is"), "t")
            text.text = escaped(value)
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")

    def formats_as_percent(self, place: Place, force: bool) -> bool:
        """Whether the cell shows its number as a percentage. With `force`, it is made to."""
        cell = self.cell(*place)
        if not (parts := self.package.related(self.package.main, "styles")):
            return False
        styles = self.package[parts[0]].find("{*}cellXfs")
        style = deepcopy(styles[int(cell.get("s", 0))])
        custom = self.package[parts[0]].iterfind("{*}numFmts/{*}numFmt")
        codes = BUILTIN_FORMATS | {int(f.get("numFmtId")): f.get("formatCode") for f in custom}
        if is_percent(codes.get(int(style.get("numFmtId", 0)), "")):
            return True
        if force:
            style.attrib.update({"numFmtId": _PERCENT_FORMAT, "applyNumberFormat": "1"})
            cell.set("s", str(_find_or_add(styles, style)))
        return force


def _find_or_add(styles: Element, style: Element) -> int:
    wanted = [dict(element.attrib) for element in style.iter()]
    for index, existing in enumerate(styles):
        if [dict(element.attrib) for element in existing.iter()] == wanted:
            return index
    styles.append(style)
    styles.set("count", str(len(styles)))
    return len(styles) - 1


def clear_cell(cell: Element) -> None:
    """Remove the cell's value, formula, type and metadata, and keep its style."""
    del cell[:]
    for name in ("t", "vm", "cm"):
        cell.attrib.pop(name, None)


def area_of(element: Element) -> Reference:
    return references(element.get("ref"))[0]


def is_percent(number_format: str) -> bool:
    """Whether the format scales by 100. A quoted or escaped "%" is only shown."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def escaped(text: str) -> str:
    """Escape what XML cannot hold, and text such as _x0041_, which would be read as A."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}_)|[\ufffe\uffff]", lambda m: f"_x{ord(m[0]):04X}_", text)
