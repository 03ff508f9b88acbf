"""The references in a formula, and what a new row makes of them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from openpyxl.utils import column_index_from_string, get_column_letter

LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
_NAME = r"""[^\s'"!()\[\],;:+\-*/^&=<>{}%@#$]+"""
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
    """`letters` is the column as written, and empty for a whole row. `is_pinned` is the row's $."""

    letters: str
    is_pinned: bool
    row: int

    @classmethod
    def of(cls, text: str) -> "Corner":
        head = text.rstrip("0123456789")
        return cls(head.removesuffix("$"), head.endswith("$"), int(text[len(head) :]))

    @property
    def column(self) -> int:
        return column_index_from_string(self.letters.lstrip("$")) if self.letters else 0

    def __str__(self) -> str:
        return f"{self.letters}{'$' * self.is_pinned}{self.row}"


@dataclass(frozen=True)
class Reference:
    prefix: str
    start: Corner
    end: Corner
    is_range: bool

    @property
    def sheets(self) -> list[str]:
        """None, one, or the first and last of several."""
        name = re.sub("^'(.*)'$", r"\1", self.prefix[:-1]).replace("''", "'")
        return name.casefold().split(":") if name else []

    @property
    def rows(self) -> range:
        return range(self.start.row, self.end.row + 1)

    @property
    def columns(self) -> range:
        return range(self.start.column or 1, (self.end.column or LAST_COLUMN) + 1)

    def over(self, top: int, bottom: int) -> "Reference":
        start, end = replace(self.start, row=top), replace(self.end, row=min(bottom, LAST_ROW))
        return Reference(self.prefix, start, end, self.is_range or top != bottom)

    def filled(self, down: int) -> "Reference":
        """As it reads when its formula is copied so many rows down."""
        return self.over(*(own.row + down * (not own.is_pinned) for own in (self.start, self.end)))

    def widened(self) -> "Reference":
        letters = "$" * ("$" in self.end.letters) + get_column_letter(self.end.column + 1)
        return replace(self, end=replace(self.end, letters=letters), is_range=True)

    def __str__(self) -> str:
        return f"{self.prefix}{self.start}" + f":{self.end}" * self.is_range


def rewrite(formula: str, change: Callable[[Reference], Reference]) -> str:
    """All else stays as it is, as do whole columns, which no new row affects."""

    def rewritten(found: re.Match[str]) -> str:
        if not found["start"]:
            return found[0]
        start, end = Corner.of(found["start"]), Corner.of(found["end"] or found["start"])
        old = Reference(found["prefix"] or "", start, end, bool(found["end"]))
        is_name = start.column > LAST_COLUMN or start.row > LAST_ROW
        return found[0] if is_name or (new := change(old)) == old else str(new)

    return _TOKEN.sub(rewritten, formula)


def references(formula: str) -> list[Reference]:
    found: list[Reference] = []

    def note(reference: Reference) -> Reference:
        found.append(reference)
        return reference

    rewrite(formula, note)
    return found


@dataclass(frozen=True)
class NewRow:
    """A row under the models in rows `first` to `last`. If `is_inserted`, those below move down."""

    first: int
    last: int
    columns: Collection[int]
    is_inserted: bool

    def moved(self, row: int) -> int:
        return row + (self.is_inserted and row > self.last)

    def follows(self, area: Reference) -> bool:
        """Whether it comes right under the area."""
        is_beside = not any(column in area.columns for column in self.columns)
        return area.end.row == self.last and not is_beside

    def completes(self, area: Reference) -> bool:
        """Whether the area holds all the models. One that holds only some was chosen so."""
        return self.follows(area) and area.is_range and area.start.row <= self.first <= self.last

    def applied(self, area: Reference, joins: bool) -> Reference:
        return area.over(self.moved(area.start.row), self.moved(area.end.row) + joins)
