"""Other tables that stand beside a board in its sheet, and must not get its new rows."""

from collections.abc import Collection
from itertools import count, groupby, takewhile

from ctg_tasks.output.board.xlsx.package import UnsafeEditError, address
from ctg_tasks.output.board.xlsx.references import LAST_ROW
from ctg_tasks.output.board.xlsx.worksheet import Worksheet, area_of


def neighbouring_columns(sheet: Worksheet, rows: range, own: Collection[int]) -> set[int]:
    """Return the columns of the other tables in `rows`, which are the board's header and models.

    Empty columns and the edges of Excel tables divide the sheet into blocks. A block is the
    board's if it has one of the `own` columns, or if nothing shows that it has rows of its own.
    """
    tables = [
        a for a in map(area_of, sheet.tables) if a.start.row < rows.stop and a.end.row >= rows[0]
    ]
    in_tables = {column: area for area in tables for column in area.columns}
    used = {place[1] for place in sheet.cells if place[0] in rows and sheet.has_content(place)}
    used.update(in_tables)
    runs = groupby(range(1, max(used, default=0) + 1), lambda c: (c in used, in_tables.get(c)))
    blocks = [list(columns) for (is_used, _), columns in runs if is_used]
    ours = {column for block in blocks if set(block) & set(own) for column in block}
    return {
        column
        for block in blocks
        if block[0] not in ours
        and (block[0] in in_tables or _has_own_rows(sheet, block, ours, rows))
        for column in block
    }


def _has_own_rows(sheet: Worksheet, block: list[int], ours: set[int], rows: range) -> bool:
    """Whether the block is a table of its own: its first column is all labels, or it has entries
    or totals in rows where the board's columns, `ours`, have none."""

    def is_filled(row: int, columns: Collection[int]) -> bool:
        return any(sheet.has_content((row, column)) for column in columns)

    start = next(row for row in rows if is_filled(row, block))
    first_cells = [
        (row, block[0]) for row in takewhile(lambda r: is_filled(r, block), count(start))
    ]
    if len(block) > 1 and len(first_cells) > 1 and all(map(sheet.has_text, first_cells)):
        return True
    totals = sheet.totals(rows.start)
    our_totals = {row for row, column in totals if column in ours}
    for row, column in first_cells:
        if any((row, other) in totals for other in block):
            is_apart = row not in our_totals
        else:
            is_entry = sheet.has_content((row, column)) and not sheet.reads_own_row((row, column))
            is_apart = is_entry and (row in our_totals or not is_filled(row, ours))
        if is_apart:
            return True
    return False


def staying_columns(sheet: Worksheet, neighbours: set[int], top: int, last: int) -> set[int]:
    """Return the columns that must not move for a row under `last`. If no neighbour goes on below
    that row, there are none, and whole rows move."""
    tables = list(map(area_of, sheet.tables))
    below = {place for place in sheet.cells if place[0] > last and sheet.has_content(place)}
    loose = {place for place in below if not any(place in table for table in tables)}
    spanning = sorted(
        (row, column)
        for row, column in loose
        if (row, column + 1) in loose and (column in neighbours) != (column + 1 in neighbours)
    )
    end = spanning[0][0] if spanning else LAST_ROW
    if not any(row < end and column in neighbours for row, column in below):
        return set()
    if spanning:
        raise UnsafeEditError(
            f"The cells around {address(*spanning[0])} lie under both the board and the table "
            "beside it, and only the board's part would move. Move that table to another sheet"
        )
    totals = sheet.totals(top) & below
    our_totals = {row for row, column in totals if column not in neighbours}
    for row, column in sorted(totals):
        has_label = any(sheet.has_text((row, other)) for other in neighbours)
        if column in neighbours and row in our_totals and not has_label:
            raise UnsafeEditError(
                f"The total in {address(row, column)} may be the board's or another table's. Give "
                "it a label if it is another's, and else remove the empty column between them"
            )
    return neighbours
