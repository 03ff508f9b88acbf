"""The leaderboard as JSON, CSV, Markdown and LaTeX."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from tabulate import tabulate

from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.io import display
from ctg_tasks.output.overview import columns_of
from ctg_tasks.stats.estimate import Figure

RANK_LEGEND = (
    "Brackets are 95% intervals. A rank is 1 plus the number of rows that are significantly "
    "better, so rows of one rank cannot be told apart."
)


@dataclass(frozen=True)
class Grid:
    """One group, laid out for reading: each row's figures under `headers`."""

    caption: str
    headers: list[str]
    rows: list[Row]
    labels: list[str]
    figures: list[list[Figure | None]]

    @property
    def ranks(self) -> list[str]:
        return [str(row.rank or "-") for row in self.rows]

    @property
    def notes(self) -> list[str]:
        """Each distinct note once, with the rows that it is about."""
        about: dict[str, list[str]] = {}
        for row, label in zip(self.rows, self.labels, strict=True):
            for note in row.notes + list(map(str, row.doubts)):
                about.setdefault(note, []).append(label)
        return [
            f"{'All rows' if len(labels) == len(self.rows) > 1 else '; '.join(labels)}: {note}"
            for note, labels in about.items()
        ]


def grids(board: Leaderboard) -> list[Grid]:
    return [_grid(group, number, len(board.groups)) for number, group in _numbered(board)]


def _numbered(board: Leaderboard) -> list[tuple[int | None, Group]]:
    return [*enumerate(board.groups, 1), *((None, group) for group in board.reference)]


def _source(group: Group) -> dict[str, str]:
    return {"reference": group.title} if group.title else {}


def _grid(group: Group, number: int | None, groups: int) -> Grid:
    names = ", ".join(f"{task}/{metric}" for task, metric in group.ranked_by)
    mean = len(group.ranked_by) > 1
    caption = f"Ranked by {'the mean of ' if mean else ''}{names}" if names else "Not ranked"
    if groups > 1:
        caption = f"Group {number} of {groups}, not comparable with the others. {caption}"
    columns = columns_of(group)
    headers = ["score"] * mean + [f"{task} {metric}" for task, metric in columns]
    figures = [[row.score] * mean + [*map(row.figure, columns)] for row in group.rows]
    labels = [row.identity.label for row in group.rows]
    uses = Counter(labels)
    labels = [
        f"{label} {row.identity.chat_template}".strip() if uses[label] > 1 else label
        for label, row in zip(labels, group.rows, strict=True)
    ]
    return Grid(group.title or caption, headers, group.rows, labels, figures)


def cell(figure: Figure | None, separator: str = " ") -> str:
    if figure is None:
        return "-"
    parts = [display.number(figure.value), display.interval(figure.low, figure.high)]
    return separator.join(filter(None, parts))


def figure_fields(figure: Figure | None) -> dict[str, float | None]:
    return {name: or_null(value) for name, value in vars(figure or Figure(float("nan"))).items()}


def _as_json(board: Leaderboard) -> str:
    rows = [
        {
            "format_version": TABLE_FORMAT,
            "group": number,
            "rank": row.rank,
            **asdict(row.identity),
            "score": figure_fields(row.score),
            "ranked_by": [f"{task}/{metric}" for task, metric in group.ranked_by],
            "tasks": {
                task: {
                    "signature": run.signature,
                    "prompts": run.prompts,
                    "metrics": {name: figure_fields(each) for name, each in run.figures.items()},
                    **({"gain": figure_fields(row.gains[task])} if task in row.gains else {}),
                }
                for task, run in row.runs.items()
            },
            "notes": row.notes,
            "worst_rank": row.worst_rank,
            "warnings": list(map(str, row.doubts)),
            **_source(group),
        }
        for number, group in _numbered(board)
        for row in group.rows
    ]
    return json.dumps(rows, indent=2, allow_nan=False) + "\n"


def interval_cells(name: str, figure: Figure | None) -> dict[str, float | None]:
    fields = figure_fields(figure)
    return {name: fields["value"], f"{name}_low": fields["low"], f"{name}_high": fields["high"]}


def _as_csv(board: Leaderboard) -> str:
    records = []
    for number, group in _numbered(board):
        for row in group.rows:
            record: dict[str, Any] = {"group": number, "rank": row.rank, **asdict(row.identity)}
            record |= interval_cells("score", row.score)
            record |= {
                "notes": "; ".join([*row.notes, *map(str, row.doubts)]),
                "format_version": TABLE_FORMAT,
            }
            for task, run in row.runs.items():
                gain = {"gain": row.gains[task]} if task in row.gains else {}
                for name, figure in {**run.figures, **gain}.items():
                    record |= interval_cells(f"{task}/{name}", figure)
                record[f"{task}/signature"] = run.signature
            records.append(record | _source(group))
    columns = list(dict.fromkeys(name for record in records for name in record))
    lines: list[list[Any]] = [columns, *([each.get(name) for name in columns] for each in records)]
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [display.for_spreadsheet(value) if isinstance(value, str) else value for value in values]
        for values in lines
    )
    return output.getvalue()


def _tabulated(grid: Grid, escape: Callable[[str], str], style: str) -> str:
    rows = [
        [rank, escape(label), *map(cell, figures)]
        for rank, label, figures in zip(grid.ranks, grid.labels, grid.figures, strict=True)
    ]
    headers = ["rank", "model", *map(escape, grid.headers)]
    return tabulate(rows, headers, style, disable_numparse=True)


def _as_markdown(board: Leaderboard) -> str:
    escape = display.for_markdown
    blocks = [f"<!-- ctg-tasks leaderboard, format_version {TABLE_FORMAT} -->"]
    for grid in grids(board):
        notes = "\n".join(f"- Note: {escape(note)}" for note in grid.notes)
        blocks += [escape(grid.caption), _tabulated(grid, escape, "github"), notes]
    return "\n\n".join(filter(None, [*blocks, RANK_LEGEND])) + "\n"


def _as_latex(board: Leaderboard) -> str:
    escape = display.for_latex
    blocks = [f"% ctg-tasks leaderboard, format_version {TABLE_FORMAT}"]
    for grid in grids(board):
        blocks += [escape(grid.caption), _tabulated(grid, escape, "latex_raw")]
        blocks += map(escape, grid.notes)
    return "\n\n".join([*blocks, escape(RANK_LEGEND)]) + "\n"


_WRITERS = {"json": _as_json, "csv": _as_csv, "md": _as_markdown, "latex": _as_latex}


def format_leaderboard(board: Leaderboard, format: str) -> str:
    """The leaderboard as `json`, `csv`, `md` or `latex`."""
    if format not in _WRITERS:
        raise CTGError(f'"{format}" is not a format. {suggest(format, _WRITERS)}')
    return _WRITERS[format](board)
