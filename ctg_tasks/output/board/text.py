"""A team's CSV file or Markdown table, edited in the style in which it was saved."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.display import for_markdown, for_spreadsheet
from ctg_tasks.io.files import encodable
from ctg_tasks.io.sheet import Sheet, column_key, lines_of, parse_sheet
from ctg_tasks.output.board.footer import model_rows
from ctg_tasks.output.board.table import Board, BoardRow, NumberText, choose_table, no_header_error

_LINE_END = re.compile(r"\r\n|\n|\r")
# 1,234 and 1.234 do not match, since they could be thousands.
_DECIMAL = re.compile(r"[+-]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,}))\s?%?")
_BAR = re.compile(r"(?<!\\)\|")


class DelimitedBoard(Board):
    """A row's `source` is its text, from which it is written back unless its cells were edited."""

    def __init__(self, path: Path, key: str, text: str, data: bytes) -> None:
        self._preface, self._data = "", data
        self._delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        header = BoardRow([])
        rows = list[BoardRow]()
        if text.strip():
            if not (sheet := parse_sheet(text, path, lambda names: column_key(key) in names)):
                raise no_header_error(path, key)
            self._preface, self._delimiter = sheet.preface, sheet.delimiter
            header, *rows = _rows_of(sheet, text, key)
        header_text = header.source or ""
        line_end = _LINE_END.search(header_text[-2:]) or _LINE_END.search(text)
        self._line_end = line_end[0] if line_end else "\n"
        self._quotes_all = bool(header_text) and header_text.count('"') >= 2 * len(header.cells)
        super().__init__(path, key, header, rows)
        self.decimal_mark = _decimal_mark(rows, self._delimiter)

    def to_bytes(self) -> bytes:
        rows = [self.header, *self.rows]
        lines = [self._line(row, is_last=row is rows[-1]) for row in rows]
        return _encode_like(self._data, self._preface + "".join(lines), self)

    def _line(self, row: BoardRow, is_last: bool) -> str:
        """Write the row anew if a saved cell has changed. Otherwise add to its original text."""
        cells = list(row.cells)
        for index, text in row.edits.items():
            cells[index] = text if isinstance(text, NumberText) else for_spreadsheet(text)
        padded = cells + [""] * (len(self.header.cells) - len(cells))
        if row.source is None or cells[: len(row.saved)] != row.saved:
            return self._join(padded) + self._line_end
        line: str = row.source.rstrip("\r\n")
        line_end: str = row.source[len(line) :] or ("" if is_last else self._line_end)
        needs_padding = self.header.edits and cells and row not in self.footer  # for new columns
        if added := (padded if needs_padding else cells)[len(row.saved) :]:
            line += self._delimiter + self._join(added)
        return line + line_end

    def _join(self, cells: list[str]) -> str:
        if cells == [""]:  # which the writer would quote
            return ""
        output = io.StringIO()
        writer = csv.writer(
            output,
            delimiter=self._delimiter,
            quoting=csv.QUOTE_ALL if self._quotes_all else csv.QUOTE_MINIMAL,
        )
        writer.writerow(cells)
        return output.getvalue().removesuffix("\r\n")


def _rows_of(sheet: Sheet, text: str, key: str) -> list[BoardRow]:
    """Return the header and the rows. Notes under the models need not be valid CSV."""
    header = BoardRow(sheet.header.cells, sheet.header.source)
    rows = list[BoardRow]()
    try:
        for row in sheet.rows:
            rows.append(BoardRow(row.cells, row.source))
    except CTGError:
        valid = len(rows)
        parsed = sheet.preface + "".join(row.source for row in (header, *rows))
        for line in lines_of(text[len(parsed) :]):
            rows.append(BoardRow([cell.strip() for cell in line.split(sheet.delimiter)], line))
        key_index = list(map(column_key, header.cells)).index(column_key(key))
        models = model_rows([row.cells for row in rows], key_index)
        if not models or models[-1] >= valid:  # the broken line is not under the models
            raise
    return [header, *rows]


def _decimal_mark(rows: list[BoardRow], delimiter: str) -> str:
    """The mark that most numbers have. In a tie, semicolons imply the comma, as in Excel."""
    numbers = (_DECIMAL.fullmatch(cell.strip()) for row in rows for cell in row.cells)
    counts = Counter(found[1] or found[2] for found in numbers if found)
    if counts[","] == counts["."]:
        return "," if delimiter == ";" else "."
    return "," if counts[","] > counts["."] else "."


class MarkdownBoard(Board):
    """A row's `source` is its line's index. Its cells are what a reader sees, without markup."""

    def __init__(self, path: Path, key: str, wanted: list[str], text: str, data: bytes) -> None:
        self._lines, self._data = list(lines_of(text)), data
        tables = {}
        for table in _markdown_tables(text):
            if column_key(key) in map(column_key, table[0].cells):
                # Prose right under a table is a row to Markdown, but not to its author.
                with_bars = takewhile(lambda row: _BAR.search(self._lines[row.source]), table)
                tables[f"the table at line {table[0].source + 1}"] = list(with_bars)
        name = choose_table({name: table[0].cells for name, table in tables.items()}, wanted, path)
        if name is None and text.strip():
            raise no_header_error(path, key)
        header, *rows = tables[name] if name else [BoardRow([])]
        super().__init__(path, key, header, rows)

    def to_bytes(self) -> bytes:
        top = self.header.source or 0
        columns = len(self.header.cells)
        header, rule = ("", "") if self.header.source is None else self._lines[top : top + 2]
        line_end = header[len(header.rstrip("\r\n")) :] or "\n"
        margin = header.removesuffix(header.lstrip(" \t>"))
        old_columns = len(_raw_cells(header))
        blank_cells = [" " * len(cell) for cell in _raw_cells(header)] + [" "] * columns

        def edited(line: str, edits: dict[int, str], is_footer: bool = False) -> str:
            cells = _raw_cells(line)
            needs_new_cells = columns > max(len(cells), old_columns) and not is_footer
            if line and not edits and not needs_new_cells:
                return line.rstrip("\r\n") + line_end
            cells += blank_cells[len(cells) : columns]
            for index, text in edits.items():
                escaped = text if isinstance(text, NumberText) else for_markdown(text)
                cells[index] = f" {escaped} ".ljust(len(cells[index]))
            return f"{margin}|{'|'.join(cells)}|{line_end}"

        new_rule_cells = dict.fromkeys(range(old_columns, columns), "---")
        table = [edited(header, self.header.edits), edited(rule, new_rule_cells)]
        for row in self.rows:
            line = "" if row.source is None else self._lines[row.source]
            table.append(edited(line, row.edits, row in self.footer))
        end = top + 2 + len([row for row in self.rows if row.source is not None])
        whole_text = "".join(self._lines[:top] + table + self._lines[end:])
        return _encode_like(self._data, whole_text, self)


def _raw_cells(line: str) -> list[str]:
    """Split a table's line into cells that keep their markup and spaces."""
    cells = _BAR.split(line.lstrip(" \t>").rstrip())
    if not cells[0]:  # the bars at the two ends are optional
        del cells[0]
    return cells if cells and cells[-1] else cells[:-1]


def _markdown_tables(text: str) -> list[list[BoardRow]]:
    """Return each table's rows, its header first."""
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
            visible = (t for t in token.children or () if t.type in ("text", "code_inline"))
            cells.append("".join(child.content for child in visible))
        elif token.type == "tr_close":
            tables[-1].append(BoardRow(cells or [], line))
            cells = None
    return tables


def _encode_like(original: bytes, text: str, board: Board) -> bytes:
    """Encode the board's text as the original file was, with any byte-order mark."""
    encoding = json.detect_encoding(original)
    if original.startswith(codecs.BOM_UTF16_BE):  # Python would write this machine's order
        text, encoding = f"\ufeff{text}", "utf-16-be"
    edits = "".join(cell for row in (board.header, *board.rows) for cell in row.edits.values())
    has_undecoded_bytes = encodable(text) != text
    if has_undecoded_bytes and not edits.isascii():
        problem = "is not UTF-8, so only ASCII can be added to it"
        raise CTGError(f"{board.path}: {problem}. Save it as UTF-8.")
    return text.encode(encoding, "surrogateescape")
