"""Finding an answer whose unquoted comma has put the rest of it into the next column."""

import math
import re
from collections.abc import Iterator

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import Sheet, SheetRow, column_key

_ENDED = re.compile(r"""[.!?…。]['"”’)]*\s*$""")
# A comma in prose can follow "U.S.", "Jr." or a quotation, but no other full stop.
_SURELY_ENDED = re.compile(r"(?:\b(?!etc\.)[a-z]{3,}|\w{5})[.!?]\s*$")
_THOUSANDS = re.compile(r"\d,\d{3}(?:,\d{3})*(?:[.,]? +[^\W\d]|[.!?]$)")


def whole_rows(sheet: Sheet, name: object) -> Iterator[SheetRow]:
    """The sheet's rows. One with too many cells is refused in reading, but a short one has room."""
    columns, delimiter = list(map(column_key, sheet.header.cells)), sheet.delimiter
    if "response" not in columns[:-1]:
        yield from sheet.rows
        return

    def refusal(row: SheetRow, column: int) -> CTGError:
        return CTGError(
            f'{name}, line {row.line}: the "{columns[column]}" seems to go on after {delimiter!r} '
            f"with {row.cells[column + 1]!r:.40}. Put quotes around all of it, or, if that is "
            "another cell, around each of the two."
        )

    at, narrowest = columns.index("response"), math.inf
    texts = [own for own in range(at + 1) if columns[own] in ("prompt", "response")]
    widest: tuple[SheetRow, int] | None = None
    is_spaced = f"{delimiter} " in sheet.header.source
    for row in sheet.rows:
        if "".join(row.cells[at + 1 :]).strip():
            written = _as_written(row, delimiter)
            has_spaces = is_spaced or (at > 0 and all(c[:1] == " " for c in written[1 : at + 1]))
            if delimiter in ",;" and _reads_on(written[at:], delimiter, has_spaces):
                raise refusal(row, at)
            bare = (own for own in texts if not _is_quoted(written[own]))
            unended = [own for own in bare if not _SURELY_ENDED.search(row.cells[own])]
            is_wider = widest is None or len(row.cells) > len(widest[0].cells)
            is_prose = len(row.cells) > len(columns) or _ENDED.search("".join(row.cells[at + 1 :]))
            if unended and is_wider and is_prose and not _is_quoted(written[unended[0] + 1]):
                widest = row, unended[0]
        if "".join(row.cells[at:]).strip():
            narrowest = min(narrowest, len(row.cells))
        yield row
    # A program gives every row as many cells, so a further one comes from the text.
    if widest and len(widest[0].cells) > narrowest:
        raise refusal(*widest)


def _as_written(row: SheetRow, delimiter: str) -> list[str]:
    mark = re.escape(delimiter)
    return re.findall(rf'( *"(?:[^"]|"")*"|[^{mark}]*){mark}', row.source.rstrip("\n") + delimiter)


def _is_quoted(cell: str) -> bool:
    return cell.lstrip(" ").startswith('"')


def _reads_on(cells: list[str], delimiter: str, has_spaces: bool) -> bool:
    """`cells` begin with the response. `has_spaces` says that one follows every delimiter."""
    text, after, rest = cells[0], cells[1], delimiter.join(cells[1:]).rstrip(f" {delimiter}")
    if not (text.strip() and after.strip()) or _SURELY_ENDED.search(text):
        return False
    if not after.startswith(" "):
        return bool(_THOUSANDS.match(f"{text[-1]}{delimiter}{rest}"))
    if _is_quoted(text):  # it may be speech: "Run", she said.
        is_whole = delimiter in text or _is_quoted(after) or _ENDED.search(text)
        return not is_whole and bool(_ENDED.search(rest))
    return not has_spaces or any(_ENDED.search(cell) for cell in cells[1:])
