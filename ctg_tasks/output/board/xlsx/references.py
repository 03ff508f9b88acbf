"""The references in a formula, and what a new row makes of them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from openpyxl.utils import column_index_from_string, get_column_letter

from ctg_tasks.output.board.xlsx.package import UnsafeEditError

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_NAME = r"""[^\s'"!()\[\],;:+\-*/^&=<>{}%@#$]+"""
# A reference, or else a string, a quoted name or a table's [column], which may look like one.
# openpyxl's tokenizer does not give a formula back as it was, and leaves B2:INDEX( in one piece.
_TOKEN = re.compile(
    rf"""
    "(?:[^"]|"")*"
    | (?<![\w.$\\?])
      (?P<prefix>(?:'(?:[^']|'')+'|(?:\[\d+\])?{_NAME}(?::{_NAME})?)!)?
      (?P<start>\$?[A-Z]{{1,3}}\$?\d+|\$?\d+(?=:\$?\d))
      (?::(?P=prefix)?(?P<end>(?:\$?[A-Z]{{1,3}})?\$?\d+))?
      (?![\w.(\[!?])
    | '(?:[^']|'')+'
    | \[(?:'.|[^\[\]'])*\]
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Corner:
    """`letters` is the column as written, or "" for a whole row. `is_absolute` is the row's $."""

    letters: str
    is_absolute: bool
    row: int

    @classmethod
    def of(cls, text: str) -> "Corner":
        head = text.rstrip("0123456789")
        return cls(head.removesuffix("$"), head.endswith("$"), int(text[len(head) :]))

    @property
    def column(self) -> int:
        return column_index_from_string(self.letters.lstrip("$")) if self.letters else 0

    def __str__(self) -> str:
        return f"{self.letters}{'$' if self.is_absolute else ''}{self.row}"


@dataclass(frozen=True)
class Reference:
    """A cell or a range. `prefix` is its sheet as written, such as `Board!`, or empty."""

    prefix: str
    start: Corner
    end: Corner
    is_range: bool

    @property
    def sheets(self) -> list[str]:
        """The sheets that it names, case-folded: none, one, or the first and last of a span."""
        name = re.sub("^'(.*)'$", r"\1", self.prefix[:-1]).replace("''", "'")
        return name.casefold().split(":") if name else []

    @property
    def rows(self) -> range:
        return range(self.start.row, self.end.row + 1)

    @property
    def columns(self) -> range:
        return range(self.start.column or 1, (self.end.column or LAST_COLUMN) + 1)

    @property
    def is_relative(self) -> bool:
        """Whether its rows change when its formula is filled down."""
        return self != self.filled_down()

    def __contains__(self, place: tuple[int, int]) -> bool:
        return place[0] in self.rows and place[1] in self.columns

    def is_only_row(self, row: int) -> bool:
        return self.start.row == self.end.row == row

    def with_rows(self, top: int, bottom: int) -> "Reference":
        start, end = replace(self.start, row=top), replace(self.end, row=min(bottom, LAST_ROW))
        return Reference(self.prefix, start, end, self.is_range or top != bottom)

    def filled_down(self, rows: int = 1) -> "Reference":
        """The reference after its formula is copied so many rows down: only $ keeps a row."""
        top, bottom = (c.row if c.is_absolute else c.row + rows for c in (self.start, self.end))
        return self.with_rows(top, bottom)

    def widened(self) -> "Reference":
        dollar = "$" if "$" in self.end.letters else ""
        end = replace(self.end, letters=dollar + get_column_letter(self.end.column + 1))
        return replace(self, end=end, is_range=True)

    def __str__(self) -> str:
        return self.prefix + (f"{self.start}:{self.end}" if self.is_range else str(self.start))


def references(formula: str) -> list[Reference]:
    """List the formula's references, but for whole columns (B:B), which no new row affects."""
    return [found for found in map(_reference_in, _TOKEN.finditer(formula)) if found]


def rewrite(formula: str, change: Callable[[Reference], Reference]) -> str:
    """Apply `change` to each of the formula's `references`. All else keeps its spelling."""

    def rewritten(token: re.Match[str]) -> str:
        old = _reference_in(token)
        return str(new) if old and (new := change(old)) != old else token[0]

    return _TOKEN.sub(rewritten, formula)


def _reference_in(token: re.Match[str]) -> Reference | None:
    if not token["start"]:
        return None
    start, end = Corner.of(token["start"]), Corner.of(token["end"] or token["start"])
    if start.column > LAST_COLUMN or start.row > LAST_ROW:  # a name, such as XYZ1
        return None
    return Reference(token["prefix"] or "", start, end, is_range=bool(token["end"]))


@dataclass(frozen=True)
class NewRow:
    """A row under the models in rows `first` to `last`. If `is_inserted`, the cells below move
    down, except those in `staying_columns`."""

    first: int
    last: int
    columns: Collection[int]
    is_inserted: bool
    staying_columns: Collection[int] = ()

    def moved(self, row: int) -> int:
        """Return the number that an existing row has afterwards."""
        return row + 1 if self.is_inserted and row > self.last else row

    def is_right_below(self, area: Reference) -> bool:
        return area.end.row == self.last and any(column in area.columns for column in self.columns)

    def held_all_models(self, area: Reference) -> bool:
        """Whether the range ends at the last model and holds them all. A range that holds only
        some of them was chosen so, and must not grow."""
        holds_first = area.start.row <= self.first <= self.last
        return area.is_range and holds_first and self.is_right_below(area)

    def updated(self, area: Reference, grows: bool) -> Reference:
        """Move the area with its rows, and if it `grows`, add the new row at its bottom."""
        staying = [column for column in self.staying_columns if column in area.columns]
        if len(staying) == len(area.columns):
            return area
        if staying and area.start.row > self.last:
            raise UnsafeEditError(
                f"{area} lies under both the board and the table beside it, and only the board's "
                "part would move. Move that table to another sheet"
            )
        top, bottom = self.moved(area.start.row), self.moved(area.end.row)
        return area.with_rows(top, bottom + 1 if grows else bottom)
