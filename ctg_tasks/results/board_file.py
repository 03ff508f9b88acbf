"""A team's CSV file, edited in the style in which it was saved."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import decode, read_bytes
from ctg_tasks.files.sheet import SheetRow, column_key, parse_sheet

MAX_MEGABYTES = 100
_LINE_END = re.compile(r"\r\n|\n|\r")


@dataclass
class BoardRow:
    """A row that was not edited is written back from its `saved` source, byte for byte."""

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
        width, saved_header = len(self.header.cells), self.header.saved
        if row.saved is not None and row.cells == row.saved.cells:
            source = row.saved.source
            body = source.rstrip("\r\n")
            if row.cells and saved_header is not None and width > len(saved_header.cells):
                body += self.delimiter * (width - len(row.cells))
            ending = source[len(source.rstrip("\r\n")) :]
            return body + (ending or ("" if is_last else self.line_end))
        output = io.StringIO()
        names = saved_header.cells if saved_header else []
        all_quoted = saved_header and names and saved_header.source.count('"') >= 2 * len(names)
        quoting = csv.QUOTE_ALL if all_quoted else csv.QUOTE_MINIMAL
        writer = csv.writer(output, delimiter=self.delimiter, quoting=quoting)  # type: ignore[arg-type]
        writer.writerow(row.cells + [""] * (width - len(row.cells)))
        return output.getvalue().removesuffix("\r\n") + self.line_end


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
