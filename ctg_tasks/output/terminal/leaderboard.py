"""The leaderboard in tables that fit the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from ctg_tasks.analysis.ranking import WARNINGS, columns_for, reader_for
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.io.display import printable
from ctg_tasks.output import overview
from ctg_tasks.output.terminal import console, plain
from ctg_tasks.scoring.overall import Column
from ctg_tasks.stats.estimate import Figure

_LEAST_NAME_WIDTH = 22
_LONGEST_NAME = 56
_WIDEST_HEADING = 12
_MOST_NOTES = 3


@dataclass
class _TableColumn:
    title: str
    cells: dict[Row, str]
    below: dict[Row, str] = field(default_factory=dict)  # a second line for some cells

    @property
    def width(self) -> int:
        """That of its widest cell. The title is wrapped, so only its longest word counts."""
        words = [min(cell_len(word), _WIDEST_HEADING) for word in printable(self.title).split()]
        return max([*words, *map(cell_len, [*self.cells.values(), *self.below.values()])])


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
    columns = _figure_columns(board, rows, chosen, detail)
    for row in rows:
        columns[0].cells[row] += "!" if row.doubts else " "  # its score has a warning
    table, gap = _take_fitting(columns, full_names, out.width)
    while detail and columns:
        _show_table(board, table, gap, notes={})
        table, gap = _take_fitting(columns, full_names, out.width)
    groups = enumerate([*board.groups, *board.reference])
    _show_table(board, table, gap, {n: _notes_on(group, names, detail) for n, group in groups})
    if overview.counts_only_sound_answers(board) and not detail:
        out.print(plain("Junk scores 0. --sort headline shows the papers' figures.", "dim"))
    if columns:
        out.print(plain(f"{len(columns)} more columns do not fit. --detail shows them all.", "dim"))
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
    columns: list[_TableColumn], names: Mapping[Row, str], width: int
) -> tuple[list[_TableColumn], str]:
    """Remove from `columns` as many as fit beside the places and the names, which are shortened
    to make room. Return that table, and the spaces to put between its columns."""
    place = _TableColumn("Place", {row: row.place for row in names})
    name_width = max(map(cell_len, ["Model", *_truncated(names, _LONGEST_NAME).values()]))
    taken = [columns.pop(0)]
    room = width - place.width - taken[0].width - 2
    while columns and room - columns[0].width - 1 >= min(name_width, _LEAST_NAME_WIDTH):
        room -= columns[0].width + 1
        taken.append(columns.pop(0))
    model = _TableColumn("Model", _truncated(names, max(8, min(name_width, room))))
    return [place, model, *taken], "  " if room - model.width > len(taken) else " "


def _notes_on(group: Group, names: Mapping[Row, str], detail: bool) -> str:
    remarks = overview.remarks_of(group, names, in_full=detail)
    if not detail and len(remarks) > _MOST_NOTES:
        remarks[_MOST_NOTES:] = [f"{len(remarks) - _MOST_NOTES} more in --detail"]
    return printable("; ".join(remarks))


def _show_table(
    board: Leaderboard, columns: list[_TableColumn], gap: str, notes: Mapping[int, str]
) -> None:
    """Print the headings and each group's rows. `notes` has the groups' notes by their index."""
    out = console()
    widths = [column.width for column in columns]

    def line(cells: Sequence[str]) -> str:
        """The place and the name are aligned left, and the figures right."""
        left = map(set_cell_size, cells[:2], widths)
        right = (" " * (n - cell_len(c)) + c for c, n in zip(cells[2:], widths[2:], strict=True))
        return gap.join([*left, *right]).rstrip()

    headings_bottom_up = [
        textwrap.wrap(printable(column.title), column.width, max_lines=4, placeholder="…")[::-1]
        for column in columns
    ]
    for cells in reversed(list(zip_longest(*headings_bottom_up, fillvalue=""))):
        out.print(plain(line(cells), "bold"), no_wrap=True)
    for index, group in enumerate([*board.groups, *board.reference]):
        out.print(plain("─" * (sum(widths) + len(gap) * (len(widths) - 1)), "dim"))
        note = notes.get(index)
        is_apart = index > 0 and not group.title
        if is_apart:
            why = note or "other tasks, or another setup of what is ranked"
            out.print(plain(f"Not comparable with the rows above: {why}.", "yellow"))
        if group.title:
            out.print(plain(f"{group.title}:", "dim"))
        for row in group.rows:
            out.print(plain(line([column.cells[row] for column in columns])), no_wrap=True)
            if below := line([column.below.get(row, "") for column in columns]):
                out.print(plain(below, "dim"), no_wrap=True)
        if note and not is_apart:
            out.print(plain(f"Note: {note}.", "yellow"))
    out.print()


def _figure_columns(
    board: Leaderboard, rows: list[Row], chosen: Mapping[str, str], detail: bool
) -> list[_TableColumn]:
    """The score, unless it is just one task's figure, then the `chosen` figures or the tasks."""

    def column(title: str, figures: Mapping[Row, tuple[Figure | None, bool]]) -> _TableColumn:
        """Each figure comes with whether it is a rate."""
        made = _TableColumn(title, dict.fromkeys(rows, "-"))
        for row, (figure, is_rate) in figures.items():
            if figure:
                made.cells[row] = overview.shown(figure.value, is_rate)
                made.below[row] = overview.shown_interval(figure, is_rate) if detail else ""
        return made

    def task_column(title: str, key: Column) -> _TableColumn:
        return column(title, {row: (row.figure(key), row.is_rate(key)) for row in rows})

    def chosen_column(title: str, name: str) -> _TableColumn:
        read = reader_for(name, board.rows)
        columns_of = columns_for(name, board.rows)
        wanted, ranked = set(columns_of(board.rows[0])), set(board.rows)
        # A reference row's mean over other tasks would be another figure.
        found = {row: read(row) for row in rows if row in ranked or set(columns_of(row)) == wanted}
        return column(title, {row: (Figure(f.value), f.is_rate) for row, f in found.items() if f})

    keys = [*dict.fromkeys(key for g in board.groups for key in overview.columns_of(g, detail))]
    columns = [chosen_column(title, name) for title, name in chosen.items() if name != WARNINGS]
    if not columns:
        columns = [
            task_column(title, key) for key, title in overview.column_titles(keys, rows).items()
        ]
    ranked_by = board.groups[0].ranked_by
    if len(ranked_by) == 1 and not chosen and all(g.ranked_by == ranked_by for g in board.groups):
        return columns
    scores = {
        row: (row.score, all(map(row.is_rate, group.ranked_by)))
        for group in (*board.groups, *board.reference)
        for row in group.rows
    }
    return [column("Score", scores), *columns]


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
