"""The leaderboard as a short table for each group, for the terminal and for Markdown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ctg_tasks.analysis.cost import spending_of
from ctg_tasks.analysis.ranking import WARNINGS, reader_for
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.core.price import shown_money
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.output import overview
from ctg_tasks.scoring.overall import FORMULA, Column, overall_value
from ctg_tasks.stats.estimate import Figure

_MOST_NOTES = 3
_RELIABILITY_LEGEND = (
    '"Always right" is the share of prompts on which every sample passed. "Unreliable" ones had '
    "both passes and failures."
)


@dataclass
class TableColumn:
    """`below` has a second line for some cells. One that `is_essential` is never left out."""

    title: str
    cells: dict[Row, str]
    below: dict[Row, str] = field(default_factory=dict)
    is_essential: bool = False

    def has_any(self, rows: Iterable[Row]) -> bool:
        return any(self.cells[row].strip(" !") != "-" for row in rows)


@dataclass
class SummaryTable:
    """One group of rows that compare, and under it the `reference` rows for its tasks. Only one
    of several groups has a `heading`."""

    heading: str
    group: Group
    reference: list[Group]
    columns: list[TableColumn]

    @property
    def parts(self) -> list[Group]:
        return [self.group, *self.reference]

    def notes_on(self, part: Group, names: Mapping[Row, str], detail: bool) -> str:
        tasks = {task for row in self.group.rows for task in row.runs}
        remarks = overview.remarks_of(part, names, detail, tasks)
        if not detail and len(remarks) > _MOST_NOTES:
            remarks[_MOST_NOTES:] = [f"--detail shows {len(remarks) - _MOST_NOTES} more."]
        return printable(" ".join(remarks))


def tables_of(board: Leaderboard, chosen: Mapping[str, str], detail: bool) -> list[SummaryTable]:
    """Each has only its own group's columns. Reference rows come where a task first does."""
    tables, seen = [], set[str]()
    for number, group in enumerate(board.groups, 1):
        new = [key for key in overview.columns_of(group, detail) if key[0] not in seen]
        seen |= {task for task, _ in new}
        reference = [
            replace(source, rows=rows)
            for source in board.reference
            if (rows := [row for row in source.rows if overview.has_any(row, new)])
        ]
        heading = f"Group {number}: {overview.scope_of(group)}" if len(board.groups) > 1 else ""
        columns = _figure_columns(board, group, reference, chosen, detail)
        tables.append(SummaryTable(heading, group, reference, columns))
    return tables


def _figure_columns(
    board: Leaderboard,
    group: Group,
    reference: list[Group],
    chosen: Mapping[str, str],
    detail: bool,
) -> list[TableColumn]:
    """The score, unless it is just one task's figure, then the `chosen` figures. If there are none,
    the tasks follow, and then reliability and cost. `detail` adds intervals and headlines."""
    rows = [row for part in (group, *reference) for row in part.rows]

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
        ranked, first = set(group.rows), found.get(group.rows[0])
        basis = first.basis if first else None
        kept = {row: f for row, f in found.items() if row in ranked or f.basis == basis}
        return column(title, {row: (Figure(f.value), f.is_rate) for row, f in kept.items()})

    columns = [chosen_column(title, name) for title, name in chosen.items() if name != WARNINGS]
    if not columns:
        titles = overview.column_titles(overview.columns_of(group, detail), group.rows)
        columns = [task_column(title, key) for key, title in titles.items()]
        columns += _reliability_and_cost(group, rows)
    if chosen or len(group.ranked_by) > 1:
        scores = {
            row: (row.score, all(map(row.is_rate, group.ranked_by)))
            for part in (group, *reference)
            if part.ranked_by == group.ranked_by
            for row in part.rows
        }
        columns.insert(0, column(overview.score_title(group), scores))
    for row in rows:
        has_warning = row.doubts and (row in group.rows or columns[0].has_any([row]))
        columns[0].cells[row] += "!" if has_warning else " "
    return columns


def _reliability_and_cost(group: Group, rows: list[Row]) -> list[TableColumn]:
    """Over the tasks that each row is ranked by. A column that no row has is left out."""
    cells: dict[str, dict[Row, str]] = {METRICS[name].title: {} for name in RELIABILITY}
    cells |= {"Tokens per answer": {}, "Cost": {}}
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


def legend_of(board: Leaderboard, tables: list[SummaryTable]) -> list[str]:
    """What a newcomer needs to read these tables, and nothing that they do not show."""
    titles = [column.title for table in tables for column in table.columns]
    lines = []
    if len(board.groups) > 1:
        lines.append("Scores compare only within a group, since the tasks or settings differ.")
    if mean := next((group for group in board.groups if len(group.ranked_by) > 1), None):
        lines.append(f"{overview.score_title(mean)} is {FORMULA} over the tasks.")
    if overview.counts_only_sound_answers(board):
        lines.append(overview.JUNK_LEGEND)
    if overview.has_ties(board.groups):
        lines.append(overview.TIE_LEGEND)
    if any(title.endswith(overview.GAIN) for title in titles):
        lines.append(overview.GAIN_LEGEND)
    if METRICS["unreliable_rate"].title in titles:
        lines.append(_RELIABILITY_LEGEND)
    if any(row.doubts for table in tables for group in table.reference for row in group.rows):
        lines.append("A reference row with a ! has many answers that are junk or cut off.")
    return lines
