"""The leaderboard in tables that fit the terminal."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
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
    """`below` has a second line for some cells."""

    title: str
    cells: dict[Row, str]
    below: dict[Row, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        words = [min(cell_len(word), _WIDEST_HEADING) for word in printable(self.title).split()]
        return max([*words, *map(cell_len, [*self.cells.values(), *self.below.values()])])


def show_leaderboard(
    board: Leaderboard,
    chosen: Mapping[str, str] | None = None,
    detail: bool = False,
    has_verdict: bool = True,
) -> None:
    """`chosen` has headers and figures to show in place of the tasks.

    `detail` adds the intervals, every note, and further tables for the columns that do not fit.
    """
    out, whole = console(), overview.short_names(board.rows) | overview.reference_names(board)
    rows, names = list(whole), _fitted(whole, _LONGEST_NAME)
    place = _TableColumn("Place", {row: row.place for row in rows})
    columns = _figures(board, rows, chosen or {}, detail)
    columns[0].cells = {
        r: cell + ("!" if r.doubts else " ") for r, cell in columns[0].cells.items()
    }
    wanted = max(map(cell_len, ["Model", *names.values()]))
    while True:
        fitting = [columns.pop(0)]
        room = out.width - place.width - fitting[0].width - 2
        while columns and room - columns[0].width - 1 >= min(wanted, _LEAST_NAME_WIDTH):
            room -= columns[0].width + 1
            fitting.append(columns.pop(0))
        model = _TableColumn("Model", _fitted(whole, max(8, min(wanted, room))))
        gap = " " * (1 + (room - model.width >= len(fitting) + 1))
        is_last = not (detail and columns)
        notes_on = partial(_notes_on, names=names, detail=detail) if is_last else lambda group: ""
        _show_table(board, [place, model, *fitting], gap, notes_on)
        if is_last:
            break
    if overview.counts_only_sound_answers(board) and not detail:
        out.print(plain("Junk scores 0. --sort headline shows the papers' figures.", "dim"))
    if columns:
        out.print(plain(f"{len(columns)} more columns do not fit. --detail shows them all.", "dim"))
    for number, group in enumerate(board.groups if detail else (), 1):
        which = f"Group {number}: " * (len(board.groups) > 1)
        out.print(plain(f"{which}{overview.ranked_by(group)}. Intervals are 95%.", "dim"))
    for header, name in (pair for pair in (chosen or {}).items() if pair[1] != WARNINGS):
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


def _notes_on(group: Group, names: Mapping[Row, str], detail: bool) -> str:
    remarks = overview.remarks_of(group, names, in_full=detail)
    if not detail and len(remarks) > _MOST_NOTES:
        remarks[_MOST_NOTES:] = [f"{len(remarks) - _MOST_NOTES} more in --detail"]
    return printable("; ".join(remarks))


def _show_table(
    board: Leaderboard, columns: list[_TableColumn], gap: str, notes_on: Callable[[Group], str]
) -> None:
    out, widths = console(), [column.width for column in columns]

    def line(cells: Sequence[str]) -> str:
        left = map(set_cell_size, cells[:2], widths)
        right = (
            " " * (n - cell_len(cell)) + cell for cell, n in zip(cells[2:], widths[2:], strict=True)
        )
        return gap.join([*left, *right]).rstrip()

    headings = [
        textwrap.wrap(printable(column.title), width, max_lines=4, placeholder="…")[::-1]
        for column, width in zip(columns, widths, strict=True)
    ]
    for cells in reversed(list(zip_longest(*headings, fillvalue=""))):
        out.print(plain(line(cells), "bold"), no_wrap=True)
    for number, group in enumerate([*board.groups, *board.reference]):
        out.print(plain("─" * cell_len(line(["x" * width for width in widths])), "dim"))
        note = notes_on(group)
        if group.title:
            out.print(plain(f"{group.title}:", "dim"))
        elif number:
            why = note or "other tasks, or another setup of what is ranked"
            out.print(plain(f"Not comparable with the rows above: {why}.", "yellow"))
        for row in group.rows:
            out.print(plain(line([column.cells[row] for column in columns])), no_wrap=True)
            if below := line([column.below.get(row, "") for column in columns]):
                out.print(plain(below, "dim"), no_wrap=True)
        if note and (group.title or not number):
            out.print(plain(f"Note: {note}.", "yellow"))
    out.print()


def _figures(
    board: Leaderboard, rows: list[Row], chosen: Mapping[str, str], detail: bool
) -> list[_TableColumn]:
    ranked_by, groups = board.groups[0].ranked_by, [*board.groups, *board.reference]

    def column(title: str, figures: Mapping[Row, tuple[Figure | None, bool]]) -> _TableColumn:
        made = _TableColumn(title, dict.fromkeys(rows, "-"))
        for row, (figure, is_rate) in figures.items():
            if figure:
                made.cells[row] = overview.shown(figure.value, is_rate)
                made.below[row] = overview.shown_interval(figure, is_rate) * detail
        return made

    def of_task(title: str, key: Column) -> _TableColumn:
        return column(title, {row: (row.figure(key), row.is_rate(key)) for row in rows})

    def of_name(title: str, name: str) -> _TableColumn:
        read, columns_of = reader_for(name, board.rows), columns_for(name, board.rows)
        wanted, own = set(columns_of(board.rows[0])), set(board.rows)
        # A reference row's mean over other tasks would be another figure.
        found = {row: read(row) for row in rows if row in own or set(columns_of(row)) == wanted}
        return column(title, {row: (Figure(f.value), f.is_rate) for row, f in found.items() if f})

    keys = [*dict.fromkeys(key for g in board.groups for key in overview.columns_of(g, detail))]
    tasks = [of_task(title, key) for key, title in overview.titles_of(keys, rows).items()]
    tasks = [of_name(*pair) for pair in chosen.items() if pair[1] != WARNINGS] or tasks
    if len(ranked_by) == 1 and not chosen and all(g.ranked_by == ranked_by for g in board.groups):
        return tasks
    scores = {
        row: (row.score, all(map(row.is_rate, g.ranked_by))) for g in groups for row in g.rows
    }
    return [column("Score", scores), *tasks]


def _fitted(names: Mapping[Row, str], width: int) -> dict[Row, str]:
    """Long names lose their middle. Any that this makes alike begin where they differ."""

    def cut(name: str, head: int) -> str:
        if cell_len(name) <= width:
            return name
        return set_cell_size(f"{name[:head]}…{name[len(name) - (width - head - 1) :]}", width)

    alike: dict[str, set[str]] = {}
    for name in names.values():
        alike.setdefault(cut(name, width // 3), set()).add(name)
    fitted: dict[str, str] = {}
    for short, own in alike.items():
        shared = max(0, len(commonprefix(list(own))) - 3)  # noqa: RUF071  (text, not paths)
        fitted |= {
            name: cut(f"…{name[shared:]}", width // 2) if own - {name} else short for name in own
        }
    return {row: fitted[name] for row, name in names.items()}
