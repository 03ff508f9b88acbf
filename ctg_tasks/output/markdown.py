"""Results to paste into a chat or a pull request: a table, and the verdict in words."""

from collections.abc import Iterable, Sequence
from functools import partial

from tabulate import tabulate

from ctg_tasks.analysis.comparison import Comparison
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.io.display import for_markdown
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output import changes, overview
from ctg_tasks.output.summary_table import legend_of, tables_of


def leaderboard_as_markdown(board: Leaderboard) -> str:
    """The terminal's table, as one for each group of rows that compare."""
    names = overview.short_names(board.rows) | overview.reference_names(board)
    tables = tables_of(board, {}, detail=False)
    blocks = []
    for table in tables:
        for group in table.parts:
            if heading := f"{group.title}:" if group.title else table.heading:
                blocks.append(for_markdown(heading))
            filled = [c for c in table.columns if c.has_any(group.rows)]
            lines = [
                [row.rank_in_words, names[row], *(c.cells[row] for c in filled)]
                for row in group.rows
            ]
            headers = ["Rank", "Model", *(column.title for column in filled)]
            blocks.append(_table(headers, lines, text_columns=2))
            if notes := table.notes_on(group, names, detail=False):
                blocks.append(for_markdown(f"Note: {notes}"))
    if legend := legend_of(board, tables):
        blocks.append(for_markdown(" ".join(legend)))
    blocks += (f"! {for_markdown(text)}" for text, *_ in overview.warnings_of(board.rows, names))
    return _document([*blocks, *map(_bold, overview.verdicts(board, names))])


def comparison_as_markdown(comparison: Comparison, detail: bool) -> str:
    """A line for each task's main figure, or with `detail` for every metric."""
    lines = [["Overall score", *changes.cells_a_b_and_gap(comparison.overall, comparison.is_rate)]]
    for change in comparison.changes:
        metric, title = METRICS[change.metric], comparison.titles[change.task]
        if detail or change.metric == comparison.main_metrics.get(change.task):
            name = f"{title}: {metric.title.lower()}" if detail else title
            name += " (a regression)" if change.regression else ""
            lines.append([name, *changes.cells_a_b_and_gap(change, metric.is_rate)])
    labels = {"A": comparison.a.label, "B": comparison.b.label}
    blocks = ["\n".join(f"- {side}: {for_markdown(label)}" for side, label in labels.items())]
    blocks.append(_table(["Task", "A", "B", "B - A (95% confidence interval)"], lines))
    blocks += (f"! {for_markdown(warning)}" for warning in comparison.warnings)
    blocks += (f"Note: {for_markdown(note)}" for note in comparison.notes + comparison.refused)
    return _document([*blocks, _bold(comparison.summary)])


def steps_as_markdown(steps: Steps) -> str:
    show = partial(overview.shown, is_rate=steps.is_rate)
    blocks = [_table(["Step", "Score"], ([str(n), show(s)] for n, s in steps.scores.items()))]
    for step, doubts in steps.doubts.items():
        blocks += (f"! Step {step}: {for_markdown(str(doubt))}" for doubt in doubts)
    blocks += (f"Note: {for_markdown(note)}" for note in steps.notes + steps.refused)
    return _document([*blocks, _bold(" ".join(changes.verdict_on_steps(steps)))])


def _table(headers: Sequence[str], lines: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    cells = [list(map(for_markdown, line)) for line in lines]
    sides = ["left"] * text_columns + ["right"] * (len(headers) - text_columns)
    titles = list(map(for_markdown, headers))
    return tabulate(cells, titles, "pipe", disable_numparse=True, colalign=sides)


def _bold(text: str) -> str:
    return f"**{for_markdown(text)}**"


def _document(blocks: Iterable[str]) -> str:
    return "\n\n".join(blocks) + "\n"
