"""A team's CSV file or Markdown table, edited in the style in which it was saved."""

import csv
import io
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from ctg_tasks.io.display import for_markdown, for_spreadsheet
from ctg_tasks.io.sheet import column_key, lines_of, parse_sheet
from ctg_tasks.output.board.table import Board, BoardRow, Number, choose_table, no_header

_LINE_END = re.compile(r"\r\n|\n|\r")


class DelimitedBoard(Board):
    """A row's `source` is its text, from which it is written back unless its cells were edited."""

    def __init__(self, path: Path, key: str, body: str, data: bytes) -> None:
        self._preface, self._data = "", data
        self._delimiter, header, rows = "\t" if path.suffix.lower() == ".tsv" else ",", None, []
        if body.strip():
            if not (sheet := parse_sheet(body, path, lambda names: column_key(key) in names)):
                raise no_header(path, key)
            self._preface, self._delimiter = sheet.preface, sheet.delimiter
            header, *rows = (BoardRow(r.cells, r.source) for r in (sheet.header, *sheet.rows))
        line_end = _LINE_END.search(header.source[-2:] if header else "") or _LINE_END.search(body)
        self._line_end = line_end[0] if line_end else "\n"
        super().__init__(path, key, header or BoardRow([]), rows)
        self.decimal_mark = _decimal_mark(rows, self._delimiter)

    def to_bytes(self) -> bytes:
        rows = [self.header, *self.rows]
        lines = [self._line(row, is_last=row is rows[-1]) for row in rows]
        return self.encoded(self._preface + "".join(lines), self._data)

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


_BAR = re.compile(r"(?<!\\)\|")


class MarkdownBoard(Board):
    """A row's `source` is its line's index. Its cells are what a reader sees, without markup."""

    def __init__(self, path: Path, key: str, wanted: list[str], body: str, data: bytes) -> None:
        self._lines, self._data = list(lines_of(body)), data
        tables = {
            # Prose right under a table is a row to Markdown, but not to its author.
            f"the table at line {t[0].source + 1}": [*takewhile(self._has_bars, t)]
            for t in _tables(body)
            if column_key(key) in map(column_key, t[0].cells)
        }
        name = choose_table({name: found[0].cells for name, found in tables.items()}, wanted, path)
        if name is None and body.strip():
            raise no_header(path, key)
        header, *rows = tables[name] if name else [BoardRow([])]
        super().__init__(path, key, header, rows)

    def _has_bars(self, row: BoardRow) -> bool:
        return bool(_BAR.search(self._lines[row.source]))

    def to_bytes(self) -> bytes:
        top, width = self.header.source, len(self.header.cells)
        first, rule = ("", "") if top is None else self._lines[top : top + 2]
        ending = first[len(first.rstrip("\r\n")) :] or "\n"
        margin = re.match(r"[ \t>]*", first)[0]  # type: ignore[index]
        widths = [len(cell) for cell in _cells(first)]

        def line(source: str, edits: dict[int, str]) -> str:
            cells = _cells(source)
            if source and not edits and (len(cells) >= width or width == len(widths)):
                return source.rstrip("\r\n") + ending
            cells += [" " * size for size in [*widths, *[1] * width][len(cells) : width]]
            for at, text in edits.items():
                shown = text if isinstance(text, Number) else for_markdown(text)
                cells[at] = f" {shown} ".ljust(len(cells[at]))
            return f"{margin}|{'|'.join(cells)}|{ending}"

        new = dict.fromkeys(range(len(widths), width), "---")
        lines = [line(first, self.header.edits), line(rule, new)]
        lines += (
            line("" if r.source is None else self._lines[r.source], r.edits) for r in self.rows
        )
        start = top or 0
        end = start + 2 + sum(row.source is not None for row in self.rows)
        text = "".join([*self._lines[:start], *lines, *self._lines[end:]])
        return self.encoded(text, self._data)


def _cells(line: str) -> list[str]:
    cells = _BAR.split(line.lstrip(" \t>").rstrip())
    return cells[not cells[0] : len(cells) - (not cells[-1])]


def _tables(text: str) -> list[list[BoardRow]]:
    from markdown_it import MarkdownIt

    tables: list[list[BoardRow]] = []
    cells: list[str] | None = None
    line = 0
    for token in MarkdownIt().enable("table").parse(text):
        if token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            cells, line = [], token.map[0]  # type: ignore[index]
        elif token.type == "inline" and cells is not None:
            cells.append("".join(map(_shown, token.children or ())))
        elif token.type == "tr_close":
            tables[-1].append(BoardRow(cells or [], line))
            cells = None
    return tables


def _shown(token: Any) -> str:
    return str(token.content) if token.type in ("text", "code_inline") else ""
