"""The leaderboard as one table that fits the terminal, with a line for each model."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from ctg_tasks.analysis.columns import WARNINGS, columns_for, reader_for
from ctg_tasks.analysis.rows import Column, Leaderboard, Row
from ctg_tasks.io.display import printable
from ctg_tasks.output import overview
from ctg_tasks.output.terminal import console, plain
from ctg_tasks.stats.estimate import Figure

_LEAST_NAME_WIDTH = 22
_LONGEST_NAME = 56
_WIDEST_HEADING = 12
_MOST_NOTES = 3


@dataclass
class _Column:
    title: str
    cells: dict[Row, str]

    def __post_init__(self) -> None:
        self.title = printable(self.title)
        words = [min(cell_len(word), _WIDEST_HEADING) for word in self.title.split()]
        self.width = max([*words, *map(cell_len, self.cells.values())])


def show_leaderboard(board: Leaderboard, chosen: Mapping[str, str] | None = None) -> None:
    """`chosen` has headers and figures to show in place of the tasks."""
    out, groups = console(), [*board.groups, *board.reference]
    whole = overview.short_names(board.rows) | overview.reference_names(board)
    rows = list(whole)
    names = _fitted(whole, _LONGEST_NAME)
    place = _Column("Place", {row: row.place for row in rows})
    first, *others = _figures(board, rows, chosen or {})
    first.cells = {row: cell + ("!" if row.doubts else " ") for row, cell in first.cells.items()}
    first.width = max(first.width, *map(len, first.cells.values()))
    wanted = max(map(cell_len, ["Model", *names.values()]))
    room, columns = out.width - place.width - first.width - 2, [first]
    for column in others:
        if room - column.width - 1 < min(wanted, _LEAST_NAME_WIDTH):
            break
        columns.append(column)
        room -= column.width + 1
    model = _Column("Model", _fitted(whole, max(8, min(wanted, room))))
    gap = " " * (1 + (room - model.width >= len(columns) + 1))

    def line(cells: Sequence[str]) -> str:
        left = map(set_cell_size, cells[:2], (place.width, model.width))
        right = (" " * (c.width - cell_len(t)) + t for t, c in zip(cells[2:], columns, strict=True))
        return gap.join([*left, *right]).rstrip()

    every = [place, model, *columns]
    headings = [
        textwrap.wrap(each.title, each.width, max_lines=4, placeholder="…")[::-1] for each in every
    ]
    for cells in reversed(list(zip_longest(*headings, fillvalue=""))):
        out.print(plain(line(cells), "bold"), no_wrap=True)
    for number, group in enumerate(groups):
        out.print(plain("─" * cell_len(line(["x" * each.width for each in every])), "dim"))
        remarks = overview.remarks_of(group, names)
        more = [f"{len(remarks) - _MOST_NOTES} more in --detail"] * (len(remarks) > _MOST_NOTES)
        note = printable("; ".join(remarks[:_MOST_NOTES] + more))
        if group.title:
            out.print(plain(f"{group.title}:", "dim"))
        elif number:
            why = note or "other tasks, or another setup of what is ranked"
            out.print(plain(f"Not comparable with the rows above: {why}.", "yellow"))
        for row in group.rows:
            out.print(plain(line([each.cells[row] for each in every])), no_wrap=True)
        if note and (group.title or not number):
            out.print(plain(f"Note: {note}.", "yellow"))
    out.print()
    if hidden := len(others) + 1 - len(columns):
        out.print(plain(f"{hidden} more columns do not fit. --detail shows them all.", "dim"))
    for header, name in (each for each in (chosen or {}).items() if each[1] != WARNINGS):
        bases = {each.basis for each in map(reader_for(name, rows), board.rows) if each}
        if len(bases) > 1:
            mixed = f"! {header} mixes figures that do not compare: {'; '.join(sorted(bases))}."
            out.print(plain(printable(mixed), "yellow"))
    if any(row.doubts for group in board.reference for row in group.rows):
        out.print(plain("! on a reference row: many answers are degenerate or unusable.", "dim"))
    for warning in overview.warnings_of(board.rows, names):
        out.print(plain(f"! {warning}", "yellow"))
    out.print(plain(overview.verdict(board, names), "bold"))


def _figures(board: Leaderboard, rows: list[Row], chosen: Mapping[str, str]) -> list[_Column]:
    ranked_by, groups = board.groups[0].ranked_by, [*board.groups, *board.reference]
    are_rates = {row: all(map(row.is_rate, g.ranked_by)) for g in groups for row in g.rows}

    def column(title: str, cell_of: Callable[[Row], str]) -> _Column:
        return _Column(title, {row: cell_of(row) for row in rows})

    def cell(figure: Figure | None, is_rate: bool) -> str:
        return overview.shown(figure.value if figure else None, is_rate)

    def of_task(title: str, key: Column) -> _Column:
        return column(title, lambda row: cell(row.figure(key), row.is_rate(key)))

    def of_name(title: str, name: str) -> _Column:
        read, columns_of = reader_for(name, board.rows), columns_for(name, board.rows)
        wanted, own = set(columns_of(board.rows[0])), set(board.rows)
        # A reference row's mean over other tasks would be another figure.
        found = {row: read(row) for row in rows if row in own or set(columns_of(row)) == wanted}
        return column(title, lambda r: overview.shown(*(found.get(r) or (None, True))[:2]))

    keys = list(dict.fromkeys(key for group in board.groups for key in overview.columns_of(group)))
    tasks = [of_task(title, key) for key, title in overview.titles_of(keys, rows).items()]
    tasks = [of_name(*each) for each in chosen.items() if each[1] != WARNINGS] or tasks
    if len(ranked_by) == 1 and not chosen and all(g.ranked_by == ranked_by for g in board.groups):
        return tasks
    return [column("Score", lambda row: cell(row.score, are_rates[row])), *tasks]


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
