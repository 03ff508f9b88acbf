"""The leaderboard in tables that fit the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from ctg_tasks.analysis.ranking import WARNINGS, reader_for
from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.io.display import printable
from ctg_tasks.output import overview
from ctg_tasks.output.summary_table import TableColumn, figure_columns, notes_on, why_apart
from ctg_tasks.output.terminal import console, plain

_LEAST_NAME_WIDTH = 22
_LONGEST_NAME = 56
_WIDEST_HEADING = 12


def _width(column: TableColumn) -> int:
    """That of its widest cell. The title is wrapped, so only its longest word counts."""
    words = [min(cell_len(word), _WIDEST_HEADING) for word in printable(column.title).split()]
    return max([*words, *map(cell_len, [*column.cells.values(), *column.below.values()])])


def show_leaderboard(
    board: Leaderboard,
    chosen: Mapping[str, str] | None = None,
    detail: bool = False,
    has_verdict: bool = True,
) -> None:
    """Print the tables, notes and verdict. `chosen` has headers and figures to show in place of the
    tasks. `detail` adds intervals, every note, and more tables for the columns that do not fit."""
    out = console()
    chosen = chosen or {}
    chosen_figures = {header: name for header, name in chosen.items() if name != WARNINGS}
    full_names = overview.short_names(board.rows) | overview.reference_names(board)
    rows = list(full_names)
    names = _truncated(full_names, _LONGEST_NAME)
    columns = figure_columns(board, rows, chosen, detail)
    table, gap = _take_fitting(columns, full_names, out.width)
    left_out = [] if detail else [column for column in columns if not column.is_essential]
    columns = [column for column in columns if detail or column.is_essential]
    while columns:
        _show_table(board, table, gap, notes={})
        table, gap = _take_fitting(columns, full_names, out.width)
    groups = enumerate([*board.groups, *board.reference])
    _show_table(board, table, gap, {n: notes_on(group, names, detail) for n, group in groups})
    if overview.counts_only_sound_answers(board) and not detail:
        out.print(plain("Junk scores 0. --sort headline shows the papers' figures.", "dim"))
    if left_out:
        out.print(
            plain(f"{len(left_out)} more columns do not fit. --detail shows them all.", "dim")
        )
    if detail:
        for number, group in enumerate(board.groups, 1):
            which = f"Group {number}: " if len(board.groups) > 1 else ""
            out.print(plain(f"{which}{overview.ranked_by(group)}. Intervals are 95%.", "dim"))
    for header, name in chosen_figures.items():
        bases = {figure.basis for figure in map(reader_for(name, rows), board.rows) if figure}
        if len(bases) > 1:
            mixed = f"! {header} mixes figures that do not compare: {'; '.join(sorted(bases))}."
            out.print(plain(printable(mixed), "yellow"))
    if any(row.doubts for group in board.reference for row in group.rows):
        out.print(plain("! on a reference row: many answers are degenerate or unusable.", "dim"))
    for warning, *_ in overview.warnings_of(board.rows, names):
        out.print(plain(f"! {warning}", "yellow"))
    if has_verdict:
        out.print(plain(overview.verdict(board, names), "bold"))


def _take_fitting(
    columns: list[TableColumn], names: Mapping[Row, str], width: int
) -> tuple[list[TableColumn], str]:
    """Remove from `columns` as many as fit beside the places and the names, which are shortened
    to make room. Return that table, and the spaces to put between its columns."""
    place = TableColumn("Place", {row: row.place for row in names})
    name_width = max(map(cell_len, ["Model", *_truncated(names, _LONGEST_NAME).values()]))
    taken = [columns.pop(0)]
    room = width - _width(place) - _width(taken[0]) - 2
    while columns and room - _width(columns[0]) - 1 >= min(name_width, _LEAST_NAME_WIDTH):
        room -= _width(columns[0]) + 1
        taken.append(columns.pop(0))
    model = TableColumn("Model", _truncated(names, max(8, min(name_width, room))))
    return [place, model, *taken], "  " if room - _width(model) > len(taken) else " "


def _show_table(
    board: Leaderboard, columns: list[TableColumn], gap: str, notes: Mapping[int, str]
) -> None:
    """Print the headings and each group's rows. `notes` has the groups' notes by their index."""
    out = console()
    widths = [_width(column) for column in columns]

    def line(cells: Sequence[str]) -> str:
        """The place and the name are aligned left, and the figures right."""
        left = map(set_cell_size, cells[:2], widths)
        right = (" " * (n - cell_len(c)) + c for c, n in zip(cells[2:], widths[2:], strict=True))
        return gap.join([*left, *right]).rstrip()

    headings_bottom_up = [
        textwrap.wrap(printable(column.title), _width(column), max_lines=4, placeholder="…")[::-1]
        for column in columns
    ]
    for cells in reversed(list(zip_longest(*headings_bottom_up, fillvalue=""))):
        out.print(plain(line(cells), "bold"), no_wrap=True)
    for index, group in enumerate([*board.groups, *board.reference]):
        out.print(plain("─" * (sum(widths) + len(gap) * (len(widths) - 1)), "dim"))
        note = notes.get(index)
        is_apart = index > 0 and not group.title
        if is_apart:
            out.print(plain(why_apart(note or ""), "yellow"))
        if group.title:
            out.print(plain(f"{group.title}:", "dim"))
        for row in group.rows:
            out.print(plain(line([column.cells[row] for column in columns])), no_wrap=True)
            if below := line([column.below.get(row, "") for column in columns]):
                out.print(plain(below, "dim"), no_wrap=True)
        if note and not is_apart:
            out.print(plain(f"Note: {note}", "yellow"))
    out.print()


def _truncated(names: Mapping[Row, str], width: int) -> dict[Row, str]:
    """Cut the middle out of long names. Names that this makes equal lose their shared start."""

    def cut(name: str, head: int) -> str:
        if cell_len(name) <= width:
            return name
        return set_cell_size(f"{name[:head]}…{name[len(name) - (width - head - 1) :]}", width)

    short = {name: cut(name, width // 3) for name in names.values()}
    clashes: dict[str, list[str]] = {}
    for name, shortened in short.items():
        clashes.setdefault(shortened, []).append(name)
    for clashing in (group for group in clashes.values() if len(group) > 1):
        start = max(0, len(commonprefix(clashing)) - 3)  # noqa: RUF071  (text, not paths)
        short |= {name: cut(f"…{name[start:]}", width // 2) for name in clashing}
    return {row: short[name] for row, name in names.items()}
