"""A team's CSV file, edited in the style in which it was saved."""

import csv
import io
import re
from pathlib import Path

from ctg_tasks.io.display import for_spreadsheet
from ctg_tasks.io.sheet import column_key, parse_sheet
from ctg_tasks.output.board.table import Board, BoardRow, Number, no_header

_LINE_END = re.compile(r"\r\n|\n|\r")


class DelimitedBoard(Board):
    """A row's `source` is its text, from which it is written back unless its cells were edited."""

    def __init__(self, path: Path, key: str, text: str, encoding: str) -> None:
        body = text.removeprefix("\ufeff")
        self._preface, self._encoding = text[: len(text) - len(body)], encoding
        self._delimiter, header, rows = "\t" if path.suffix.lower() == ".tsv" else ",", None, []
        if body.strip():
            if not (sheet := parse_sheet(body, path, lambda names: column_key(key) in names)):
                raise no_header(path, key)
            self._preface, self._delimiter = self._preface + sheet.preface, sheet.delimiter
            header, *rows = (BoardRow(r.cells, r.source) for r in (sheet.header, *sheet.rows))
        line_end = _LINE_END.search(header.source[-2:] if header else "") or _LINE_END.search(body)
        self._line_end = line_end[0] if line_end else "\n"
        super().__init__(path, key, header or BoardRow([]), rows)
        self.decimal_mark = _decimal_mark(rows, self._delimiter)

    def to_bytes(self) -> bytes:
        rows = [self.header, *self.rows]
        lines = [self._line(row, is_last=row is rows[-1]) for row in rows]
        return self.encoded(self._preface + "".join(lines), self._encoding)

    def _line(self, row: BoardRow, is_last: bool) -> str:
        cells, kept = list(row.cells), len(row.saved)
        for at, text in row.edits.items():
            cells[at] = text if isinstance(text, Number) else for_spreadsheet(text)
        padded = cells + [""] * (len(self.header.cells) - len(cells))
        if row.source is None or cells[:kept] != row.saved:
            return self._joined(padded) + self._line_end
        body: str = row.source.rstrip("\r\n")
        ending: str = row.source[len(body) :] or ("" if is_last else self._line_end)
        added = (padded if self.header.edits and cells else cells)[kept:]
        return body + (self._delimiter + self._joined(added) if added else "") + ending

    def _joined(self, cells: list[str]) -> str:
        header, output = self.header, io.StringIO()
        if header.source and header.source.count('"') >= 2 * len(header.saved):
            writer = csv.writer(output, delimiter=self._delimiter, quoting=csv.QUOTE_ALL)
        else:
            writer = csv.writer(output, delimiter=self._delimiter)
        writer.writerow(cells)
        return "" if cells == [""] else output.getvalue().removesuffix("\r\n")


def _decimal_mark(rows: list[BoardRow], delimiter: str) -> str:
    """By vote of the numbers. Without any, semicolons imply the comma, as in Excel."""
    votes = {",": 0, ".": 0}
    for cell in (cell.strip() for row in rows for cell in row.cells):
        # 1,234 and 1.234 could be thousands, and have no vote.
        if found := re.fullmatch(r"[+-]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))\s?%?", cell):
            votes[found[1] or found[2]] += 1
    if votes[","] == votes["."]:
        return "," if delimiter == ";" else "."
    return max(votes, key=lambda mark: votes[mark])
