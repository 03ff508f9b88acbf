"""The leaderboard as JSON, CSV, Markdown and LaTeX."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from tabulate import tabulate

from ctg_tasks.analysis.ranking import cost_fields
from ctg_tasks.analysis.rows import Group, Leaderboard
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.io import display
from ctg_tasks.output.markdown import leaderboard_as_markdown
from ctg_tasks.output.overview import columns_of, ranked_by, remarks_on
from ctg_tasks.stats.estimate import Figure

RANK_LEGEND = (
    "Brackets are 95% confidence intervals. A rank is 1 plus the number of models that are "
    "significantly better, so models of one rank are too close to tell apart."
)


def _numbered_groups(board: Leaderboard) -> list[tuple[int | None, Group]]:
    """Groups of reference rows come last, and have no number."""
    return [*enumerate(board.groups, 1), *((None, group) for group in board.reference)]


def _reference_field(group: Group) -> dict[str, str]:
    return {"reference": group.title} if group.title else {}


def cell(figure: Figure | None) -> str:
    """Such as "0.500 [0.400, 0.600]"."""
    if figure is None:
        return "-"
    parts = [display.number(figure.value), display.interval(figure.low, figure.high)]
    return " ".join(filter(None, parts))


def figure_fields(figure: Figure | None) -> dict[str, float | None]:
    """The figure's value, interval and standard error for JSON, each None if undefined."""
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
                    "signature": run.record.signature,
                    "prompts": run.record.size,
                    "samples": run.record.samples,
                    "metrics": {
                        name: figure_fields(figure) for name, figure in run.figures.items()
                    },
                    **({"gain": figure_fields(row.gains[task])} if task in row.gains else {}),
                }
                for task, run in row.runs.items()
            },
            "cost": cost_fields(row.runs.values()),
            "notes": row.notes,
            "worst_rank": row.worst_rank,
            "warnings": list(map(str, row.doubts)),
            **_reference_field(group),
        }
        for number, group in _numbered_groups(board)
        for row in group.rows
    ]
    return json.dumps(rows, indent=2, allow_nan=False) + "\n"


def interval_cells(name: str, figure: Figure | None) -> dict[str, float | None]:
    fields = figure_fields(figure)
    return {name: fields["value"], f"{name}_low": fields["low"], f"{name}_high": fields["high"]}


def _as_csv(board: Leaderboard) -> str:
    records = []
    for number, group in _numbered_groups(board):
        for row in group.rows:
            record: dict[str, Any] = {"group": number, "rank": row.rank, **asdict(row.identity)}
            record |= interval_cells("score", row.score)
            record["notes"] = "; ".join([*row.notes, *map(str, row.doubts)])
            record["format_version"] = TABLE_FORMAT
            for task, run in row.runs.items():
                for name, figure in run.figures.items():
                    record |= interval_cells(f"{task}/{name}", figure)
                if task in row.gains:
                    record |= interval_cells(f"{task}/gain", row.gains[task])
                record[f"{task}/signature"] = run.record.signature
            record |= cost_fields(row.runs.values())
            records.append(record | _reference_field(group))
    columns = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.writer(output := io.StringIO(), lineterminator="\n")
    writer.writerow(map(display.for_spreadsheet, columns))
    for record in records:
        values = map(record.get, columns)
        writer.writerow(display.for_spreadsheet(v) if isinstance(v, str) else v for v in values)
    return output.getvalue()


def _typeset(board: Leaderboard, escape: Callable[[str], str], style: str) -> Iterator[list[str]]:
    """For each group, yield its caption, its table in tabulate's `style`, and then each distinct
    note with the rows that it is about."""
    for number, group in _numbered_groups(board):
        apart = f"Group {number} of {len(board.groups)}, not comparable with the others. "
        caption = group.title or (apart if len(board.groups) > 1 else "") + ranked_by(group)
        columns = columns_of(group, with_headlines=True)
        label_counts = Counter(row.identity.label for row in group.rows)
        lines = []
        labels_by_note: dict[str, list[str]] = {}
        for row in group.rows:
            label = row.identity.label
            if label_counts[label] > 1:
                label = f"{label} {row.identity.chat_template}".strip()
            line = {"rank": str(row.rank or "-"), "model": escape(label)}
            if len(group.ranked_by) > 1:
                line["score"] = cell(row.score)
            lines.append(line | {escape(" ".join(c)): cell(row.figure(c)) for c in columns})
            for note in [*remarks_on(row), *map(str, row.doubts)]:
                labels_by_note.setdefault(note, []).append(label)
        notes = (
            f"{'All rows' if len(labels) == len(lines) > 1 else '; '.join(labels)}: {note}"
            for note, labels in labels_by_note.items()
        )
        table = tabulate(lines, "keys", style, disable_numparse=True)
        yield [escape(caption), table, *map(escape, notes)]


def _as_markdown(board: Leaderboard) -> str:
    blocks = [f"<!-- ctg-tasks leaderboard, format_version {TABLE_FORMAT} -->"]
    for caption, table, *notes in _typeset(board, display.for_markdown, "github"):
        blocks += [caption, table, "\n".join(f"- Note: {note}" for note in notes)]
    return "\n\n".join(filter(None, [*blocks, RANK_LEGEND])) + "\n"


def _as_latex(board: Leaderboard) -> str:
    groups = map("\n\n".join, _typeset(board, display.for_latex, "latex_raw"))
    version = f"% ctg-tasks leaderboard, format_version {TABLE_FORMAT}"
    return "\n\n".join([version, *groups, display.for_latex(RANK_LEGEND)]) + "\n"


_WRITERS = {"json": _as_json, "csv": _as_csv, "md": _as_markdown, "latex": _as_latex}


def format_leaderboard(board: Leaderboard, format: str, detail: bool = False) -> str:
    """The leaderboard as `json`, `csv`, `md` or `latex`. Without `detail`, `md` is the terminal's
    table and verdict."""
    if format == "md" and not detail:
        return leaderboard_as_markdown(board)
    if format not in _WRITERS:
        raise CTGError(f'"{format}" is not a format. {suggest(format, _WRITERS)}')
    return _WRITERS[format](board)


def steps_as_json(steps: Steps) -> list[dict[str, Any]]:
    return [
        {
            "step": step,
            "score": or_null(score),
            "headline_score": or_null(steps.headlines[step]),
            "best": step == steps.best,
            "tied_with_best": step in steps.tied,
            "fallen_tasks": [task for task, fallen in steps.falls.items() if step in fallen],
            "warnings": list(map(str, steps.doubts[step])),
            "format_version": TABLE_FORMAT,
        }
        for step, score in steps.scores.items()
    ]
