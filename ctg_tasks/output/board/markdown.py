"""A table in a Markdown file. Everything around it stays as it is."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from ctg_tasks.io.display import for_markdown
from ctg_tasks.io.sheet import column_key, lines_of
from ctg_tasks.output.board.table import Board, BoardRow, Number, choose_table, no_header

_BAR = re.compile(r"(?<!\\)\|")


class MarkdownBoard(Board):
    """A row's `source` is its line's index. Its cells are what a reader sees, without markup."""

    def __init__(self, path: Path, key: str, wanted: list[str], text: str, encoding: str) -> None:
        body = text.removeprefix("\ufeff")
        self._mark, self._encoding = text[: len(text) - len(body)], encoding
        self._lines = list(lines_of(body))
        tables = {
            # Prose right under a table is a row to Markdown, but not to its author.
            f"the table at line {t[0].source + 1}": [*takewhile(self._has_bars, t)]
            for t in _tables(body)
            if column_key(key) in map(column_key, t[0].cells)
        }
        name = choose_table({name: each[0].cells for name, each in tables.items()}, wanted, path)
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
        text = "".join([self._mark, *self._lines[:start], *lines, *self._lines[end:]])
        return self.encoded(text, self._encoding)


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
