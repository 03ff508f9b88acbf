"""A team's CSV file, edited in the style in which it was saved."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from ctg_tasks.errors import CTGError
from ctg_tasks.files.display import number
from ctg_tasks.files.plain import decode, read_bytes
from ctg_tasks.files.sheet import SheetRow, column_key, parse_sheet

MAX_MEGABYTES = 100
_LINE_END = re.compile(r"\r\n|\n|\r")


@dataclass
class BoardRow:
    """Unless one of its own cells was edited, a row is written back from its `saved` source."""

    cells: list[str]
    saved: SheetRow | None = None


@dataclass
class BoardFile:
    path: Path
    header: BoardRow = field(default_factory=lambda: BoardRow([]))
    rows: list[BoardRow] = field(default_factory=list)
    preface: str = ""
    delimiter: str = ","
    decimal_mark: str = "."
    line_end: str = "\n"
    encoding: str = "utf-8"
    mark: bytes = b""

    def __post_init__(self) -> None:
        self._index = {column_key(name): index for index, name in enumerate(self.header.cells)}

    @classmethod
    def open(cls, path: Path) -> "BoardFile":
        text, encoding, mark = decode(
            read_bytes(path, MAX_MEGABYTES) if path.exists() else b"", path
        )
        if not text.strip():
            delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
            return cls(path, delimiter=delimiter, encoding=encoding, mark=mark)
        sheet = parse_sheet(text, path, lambda columns: "model" in columns)
        if sheet is None:
            raise CTGError(f'{path}: no header row has a "model" column. Add or rename one.')
        line_end = _LINE_END.search(sheet.header.source[-2:]) or _LINE_END.search(text)
        return cls(
            path,
            BoardRow(list(sheet.header.cells), sheet.header),
            [BoardRow(list(row.cells), row) for row in sheet.rows],
            sheet.preface,
            sheet.delimiter,
            _decimal_mark(sheet.rows, sheet.delimiter),
            line_end[0] if line_end else "\n",
            encoding,
            mark,
        )

    def has(self, column: str) -> bool:
        return column_key(column) in self._index

    def get(self, row: BoardRow, column: str) -> str:
        index = self._index.get(column_key(column), len(row.cells))
        return row.cells[index].strip() if index < len(row.cells) else ""

    def set(self, row: BoardRow, column: str, value: str) -> None:
        index = self._index.setdefault(column_key(column), len(self.header.cells))
        if index == len(self.header.cells):
            self.header.cells.append(column)
        if self.get(row, column) != value:
            row.cells += [""] * (index + 1 - len(row.cells))
            row.cells[index] = value

    def number(self, value: float) -> str:
        return number(value, digits=4).replace(".", self.decimal_mark)

    def add_row(self) -> BoardRow:
        """A new row after the last one that has content."""
        filled = (number for number, row in enumerate(self.rows, 1) if "".join(row.cells).strip())
        self.rows.insert(max(filled, default=0), row := BoardRow([]))
        return row

    def to_bytes(self) -> bytes:
        rows = [self.header, *self.rows]
        lines = [self._line(row, is_last=row is rows[-1]) for row in rows]
        try:
            return self.mark + (self.preface + "".join(lines)).encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            problem = f"its encoding, {self.encoding}, cannot hold {character!r}"
            raise CTGError(f"{self.path}: {problem}. Save it as CSV UTF-8.") from None

    def _line(self, row: BoardRow, is_last: bool) -> str:
        saved, header = row.saved, self.header.saved
        widened = header is None or len(self.header.cells) > len(header.cells)
        padded = row.cells + [""] * (len(self.header.cells) - len(row.cells))
        if saved is None or row.cells[: len(saved.cells)] != saved.cells:
            return self._joined(padded) + self.line_end
        body = saved.source.rstrip("\r\n")
        ending = saved.source[len(body) :] or ("" if is_last else self.line_end)
        added = (padded if widened and row.cells else row.cells)[len(saved.cells) :]
        return body + (self.delimiter + self._joined(added) if added else "") + ending

    def _joined(self, cells: list[str]) -> str:
        header, output = self.header.saved, io.StringIO()
        if header is not None and header.source.count('"') >= 2 * len(header.cells):
            writer = csv.writer(output, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
        else:
            writer = csv.writer(output, delimiter=self.delimiter)
        writer.writerow(cells)
        return "" if cells == [""] else output.getvalue().removesuffix("\r\n")


def _decimal_mark(rows: list[SheetRow], delimiter: str) -> str:
    """By vote of the numbers. Without any, semicolons imply the comma, as in Excel."""
    votes = {",": 0, ".": 0}
    for cell in (cell.strip() for row in rows for cell in row.cells):
        # 1,234 and 1.234 could be thousands, and have no vote.
        if found := re.fullmatch(r"[+-]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))\s?%?", cell):
            votes[found[1] or found[2]] += 1
    if votes[","] == votes["."]:
        return "," if delimiter == ";" else "."
    return max(votes, key=lambda mark: votes[mark])
