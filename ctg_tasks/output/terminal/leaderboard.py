"""The leaderboard in tables that fit the terminal."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

from ctg_tasks.analysis.ranking import WARNINGS, reader_for
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.core.wording import counted
from ctg_tasks.io.display import printable
from ctg_tasks.output import overview
from ctg_tasks.output.summary_table import SummaryTable, TableColumn, legend_of, tables_of
from ctg_tasks.output.terminal import console, plain

_LEAST_NAME_WIDTH = 22
_LONGEST_NAME = 56
_LONGEST_TITLE_WORD = 40  # a suite without a title goes by its task's name, which is one word


def _title_words(column: TableColumn) -> list[str]:
    most = _LONGEST_TITLE_WORD
    words = printable(column.title).split()
    return [
        f"{set_cell_size(word, most - 1)}…" if cell_len(word) > most else word for word in words
    ]


def _width(column: TableColumn) -> int:
    """That of its widest cell. The title is wrapped between words, so only its longest counts."""
    return max(
        map(cell_len, [*_title_words(column), *column.cells.values(), *column.below.values()])
    )


def _title_lines(column: TableColumn) -> list[str]:
    title = " ".join(_title_words(column))
    return textwrap.wrap(
        title, _width(column), break_on_hyphens=False, max_lines=6, placeholder="…"
    )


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
    names = _truncated(full_names, _LONGEST_NAME)
    tables = tables_of(board, chosen, detail)
    left_out = sum(_show_group(table, full_names, detail) for table in tables)
    hints = legend_of(board, tables)
    if overview.counts_only_sound_answers(board):
        where = "After the scores comes" if detail else "--sort headline ranks by"
        hints.append(f"{where} the paper's metric, in which junk can score.")
    if detail:
        hints.append("Under each figure is its 95% confidence interval.")
    if left_out:
        hints.append(f"There is no room for {counted(left_out, 'more column')}: add --detail.")
    for hint in hints:
        out.print(plain(hint, "dim"))
    for header, name in chosen_figures.items():
        bases = {figure.basis for figure in map(reader_for(name, board.rows), board.rows) if figure}
        if len(bases) > 1:
            mixed = f"! {header} mixes figures that do not compare: {'; '.join(sorted(bases))}."
            out.print(plain(printable(mixed), "yellow"))
    for warning, *_ in overview.warnings_of(board.rows, names):
        out.print(plain(f"! {warning}", "yellow"))
    if has_verdict:
        out.print(plain("\n".join(overview.verdicts(board, names)), "bold"))


def _show_group(table: SummaryTable, all_names: Mapping[Row, str], detail: bool) -> int:
    """Print a group in as many tables as it needs. Return the number of columns left out."""
    out = console()
    names = {row: all_names[row] for part in table.parts for row in part.rows}
    if table.heading:
        out.print(plain(table.heading, "bold underline"))
    columns = list(table.columns)
    fitting, gap = _take_fitting(columns, names, out.width)
    further = [column for column in columns if detail or column.is_essential]
    left_out = len(columns) - len(further)
    short_names = _truncated(names, _LONGEST_NAME)
    parts = [(part, table.notes_on(part, short_names, detail)) for part in table.parts]
    _show_table(parts, fitting, gap)
    while further:
        fitting, gap = _take_fitting(further, names, out.width)
        filled = [p for p in table.reference if any(c.has_any(p.rows) for c in fitting[2:])]
        _show_table([(part, "") for part in (table.group, *filled)], fitting, gap)
    if detail:
        out.print(plain(f"{overview.ranked_by(table.group)}.\n", "dim"))
    return left_out


def _take_fitting(
    columns: list[TableColumn], names: Mapping[Row, str], width: int
) -> tuple[list[TableColumn], str]:
    """Remove from `columns` as many as fit beside the ranks and the names, which are shortened
    to make room. Return that table, and the spaces to put between its columns."""
    place = TableColumn("Rank", {row: row.rank_in_words for row in names})
    name_width = max(map(cell_len, ["Model", *_truncated(names, _LONGEST_NAME).values()]))
    taken = [columns.pop(0)]
    room = width - _width(place) - _width(taken[0]) - 2
    while columns and room - _width(columns[0]) - 1 >= min(name_width, _LEAST_NAME_WIDTH):
        room -= _width(columns[0]) + 1
        taken.append(columns.pop(0))
    model = TableColumn("Model", _truncated(names, max(8, min(name_width, room))))
    return [place, model, *taken], "  " if room - _width(model) > len(taken) else " "


def _show_table(groups: list[tuple[Group, str]], columns: list[TableColumn], gap: str) -> None:
    """Print the headings, and each group's rows with its notes."""
    out = console()
    widths = [_width(column) for column in columns]

    def line(cells: Sequence[str]) -> str:
        """The rank and the name are aligned left, and the figures right."""
        left = map(set_cell_size, cells[:2], widths)
        right = (" " * (n - cell_len(c)) + c for c, n in zip(cells[2:], widths[2:], strict=True))
        return gap.join([*left, *right]).rstrip()

    headings_bottom_up = [_title_lines(column)[::-1] for column in columns]
    for cells in reversed(list(zip_longest(*headings_bottom_up, fillvalue=""))):
        out.print(plain(line(cells), "bold"), no_wrap=True)
    for group, notes in groups:
        out.print(plain("─" * (sum(widths) + len(gap) * (len(widths) - 1)), "dim"))
        if group.title:
            out.print(plain(f"{group.title}:", "dim"))
        for row in group.rows:
            out.print(plain(line([column.cells[row] for column in columns])), no_wrap=True)
            if below := line([column.below.get(row, "") for column in columns]):
                out.print(plain(below, "dim"), no_wrap=True)
        if notes:
            out.print(plain(f"Note: {notes}", "yellow"))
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
