"""The leaderboard as one short table with its notes, for the terminal and for Markdown."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ctg_tasks.analysis.cost import spending_of
from ctg_tasks.analysis.ranking import WARNINGS, reader_for
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.core.price import shown_money
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.output import overview
from ctg_tasks.scoring.overall import Column, overall_value
from ctg_tasks.stats.estimate import Figure

_MOST_NOTES = 3


@dataclass
class TableColumn:
    """`below` has a second line for some cells. One that `is_essential` is never left out."""

    title: str
    cells: dict[Row, str]
    below: dict[Row, str] = field(default_factory=dict)
    is_essential: bool = False


def figure_columns(
    board: Leaderboard, rows: list[Row], chosen: Mapping[str, str], detail: bool
) -> list[TableColumn]:
    """The score, unless it is just one task's figure, then the `chosen` figures. If there are none,
    the tasks follow, and then reliability and cost. `detail` adds intervals and headlines."""

    def column(title: str, figures: Mapping[Row, tuple[Figure | None, bool]]) -> TableColumn:
        """Each figure comes with whether it is a rate."""
        made = TableColumn(title, dict.fromkeys(rows, "-"))
        for row, (figure, is_rate) in figures.items():
            if figure:
                made.cells[row] = overview.shown(figure.value, is_rate)
                made.below[row] = overview.shown_interval(figure, is_rate) if detail else ""
        return made

    def task_column(title: str, key: Column) -> TableColumn:
        return column(title, {row: (row.figure(key), row.is_rate(key)) for row in rows})

    def chosen_column(title: str, name: str) -> TableColumn:
        read = reader_for(name, board.rows)
        found = {row: figure for row in rows if (figure := read(row))}
        # A reference row's mean over other tasks would be another figure.
        ranked, first = set(board.rows), found.get(board.rows[0])
        basis = first.basis if first else None
        kept = {row: f for row, f in found.items() if row in ranked or f.basis == basis}
        return column(title, {row: (Figure(f.value), f.is_rate) for row, f in kept.items()})

    keys = [*dict.fromkeys(key for g in board.groups for key in overview.columns_of(g, detail))]
    columns = [chosen_column(title, name) for title, name in chosen.items() if name != WARNINGS]
    if not columns:
        titles = overview.column_titles(keys, rows)
        columns = [task_column(title, key) for key, title in titles.items()]
        columns += _reliability_and_cost(board, rows)
    ranked_by = board.groups[0].ranked_by
    if chosen or len(ranked_by) != 1 or any(g.ranked_by != ranked_by for g in board.groups):
        scores = {
            row: (row.score, all(map(row.is_rate, group.ranked_by)))
            for group in (*board.groups, *board.reference)
            for row in group.rows
        }
        columns.insert(0, column("Score", scores))
    for row in rows:
        columns[0].cells[row] += "!" if row.doubts else " "  # its score has a warning
    return columns


def _reliability_and_cost(board: Leaderboard, rows: list[Row]) -> list[TableColumn]:
    """Over the tasks that each row is ranked by. A column that no row has is left out."""
    cells: dict[str, dict[Row, str]] = {METRICS[name].title: {} for name in RELIABILITY}
    cells |= {"Tokens per answer": {}, "Cost": {}}
    for group in board.groups:
        for row in group.rows:
            runs = [row.runs[task] for task, _ in group.ranked_by if task in row.runs]
            for name in RELIABILITY:
                if runs and all(name in run.figures for run in runs):
                    value = overall_value({(r.task, name): r.figures[name].value for r in runs})
                    cells[METRICS[name].title][row] = overview.shown(value)
            spent = spending_of(run.record for run in runs or row.runs.values())
            if spent.tokens_per_answer is not None:
                cells["Tokens per answer"][row] = f"{spent.tokens_per_answer:,.0f}"
            if spent.money is not None:
                cells["Cost"][row] = shown_money(spent.money)
    blank = dict.fromkeys(rows, "-")
    return [
        TableColumn(title, blank | own, is_essential=True) for title, own in cells.items() if own
    ]


def notes_on(group: Group, names: Mapping[Row, str], detail: bool) -> str:
    remarks = overview.remarks_of(group, names, in_full=detail)
    if not detail and len(remarks) > _MOST_NOTES:
        remarks[_MOST_NOTES:] = [f"--detail shows {len(remarks) - _MOST_NOTES} more."]
    return printable(" ".join(remarks))


def why_apart(notes: str) -> str:
    return f"Not comparable with the rows above. {notes or 'Its tasks or settings differ.'}"
