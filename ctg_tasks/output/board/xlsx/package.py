"""The parts of a workbook's zip. One that is not changed keeps its bytes."""

import io
import posixpath
from collections.abc import Iterator
from copy import copy
from typing import Any, TypeAlias
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, get_column_letter

from ctg_tasks.core.errors import CTGError

Element: TypeAlias = Any
Place = tuple[int, int]  # a row and a column, both counted from 1
# What the schema puts after calcPr.
_AFTER_CALCULATION = (
    "oleSize customWorkbookViews pivotCaches smartTagPr smartTagTypes webPublishing "
    "fileRecoveryPr webPublishObjects extLst"
)


class UnsafeEditError(CTGError):
    """Why the workbook could not be changed rightly, and what would allow it."""


class Package:
    """A part is named by its path in the zip, and `package[part]` is its XML, which may be edited.
    `main` is the workbook's own part. `sheets` has each sheet's part by name, in tab order."""

    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(io.BytesIO(data))
        self._names = {name.lower(): name for name in self._zip.namelist()}
        self._parsed: dict[str, tuple[Element, bytes]] = {}  # with how it was at first
        self._dropped: set[str] = set()
        (self.main,) = self.related("", "officeDocument")
        self.workbook = self[self.main]
        parts = {link.get("Id"): part for link, part in self._links(self.main)}
        self.sheets: dict[str, str] = {
            sheet.get("name"): parts[link]
            for sheet in self.workbook.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in parts
        }

    def __getitem__(self, part: str) -> Element:
        if part not in self._parsed:
            root = etree.fromstring(self._zip.read(part), etree.XMLParser(resolve_entities=False))
            _number_cells(root)
            self._parsed[part] = root, _serialised(root)
        return self._parsed[part][0]

    def related(self, part: str, *kinds: str) -> list[str]:
        """The parts of these kinds that a part links to. An empty `part` stands for the zip."""
        return [to for link, to in self._links(part) if link.get("Type").split("/")[-1] in kinds]

    def recalculate_on_opening(self) -> None:
        book, later_tags = self.workbook, _AFTER_CALCULATION.split()
        if (settings := book.find("{*}calcPr")) is None:
            later = [index for index, child in enumerate(book) if tag_of(child) in later_tags]
            book.insert(min(later, default=len(book)), settings := add_child(book, "calcPr"))
        if settings.get("fullCalcOnLoad") not in ("1", "true"):
            settings.set("fullCalcOnLoad", "1")

    def drop_calculation_order(self) -> None:
        """Excel takes a wrong list of formula cells for damage, but rebuilds a missing one."""
        for link, part in list(self._links(self.main)):
            if link.get("Type").endswith("/calcChain"):
                self._dropped.add(part)
                types = self["[Content_Types].xml"]
                for entry in (link, *(t for t in types if t.get("PartName") == f"/{part}")):
                    entry.getparent().remove(entry)

    def to_bytes(self) -> bytes:
        now = {part: _serialised(root) for part, (root, _) in self._parsed.items()}
        changed = {part: data for part, data in now.items() if data != self._parsed[part][1]}
        with ZipFile(saved := io.BytesIO(), "w") as archive:
            archive.comment = self._zip.comment
            for entry in self._zip.infolist():
                if entry.filename not in self._dropped:
                    data = changed.get(entry.filename) or self._zip.read(entry)
                    archive.writestr(copy(entry), data)
        return saved.getvalue()

    def _links(self, part: str) -> Iterator[tuple[Element, str]]:
        """Yield each of the part's relationships within this file, with the part it leads to."""
        folder, name = posixpath.split(part)
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        for link in self[listing].iter("{*}Relationship") if listing else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target"))))
            if link.get("TargetMode") != "External" and target[1:].lower() in self._names:
                yield link, self._names[target[1:].lower()]


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def add_child(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


def place_of(cell: Element) -> Place:
    return coordinate_to_tuple(cell.get("r"))


def _number_cells(root: Element) -> None:
    """Give every row and cell its address. A file may leave it out if it is the next one."""
    number = 0
    for row in root.iterfind("{*}sheetData/{*}row"):
        row.set("r", str(number := int(row.get("r", number + 1))))
        before = None
        for cell in row.iterfind("{*}c"):
            if "r" not in cell.attrib:
                cell.set("r", address(number, 1 if before is None else place_of(before)[1] + 1))
            before = cell


def _serialised(root: Element) -> bytes:
    return bytes(etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True))
