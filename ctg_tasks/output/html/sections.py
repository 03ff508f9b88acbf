"""The page's tables and charts of several runs: by slice, by training step, and by retry.

A slice is a subset of a task's prompts. An entry is one run, and a block is entries that compare.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from ctg_tasks.analysis.retrying import ALL_TASKS, TurnFigures, turn_figures
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.analysis.slices import Analysis, Key, Slice, Slices, analysis_named
from ctg_tasks.analysis.steps import TrainingCurve
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.explanations import parser_of
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import ChartStyle, Series, training_runs_of
from ctg_tasks.output.html.entries import Block, Entry, Models
from ctg_tasks.output.overview import has_any, short_names
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.retries import Retries
from ctg_tasks.scoring.overall import Column
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.shipped.relations import ceilings

# Enough for all Universal Dependencies labels, but not for a tag that differs for every prompt.
MOST_SLICES = 70


@dataclass(frozen=True)
class Breakdown:
    """One analysis of one block. `slices` are those of its largest run."""

    analysis: Analysis
    block: Block
    slices: Slices

    @property
    def fits(self) -> bool:
        return len(self.slices) <= MOST_SLICES

    @property
    def parser(self) -> str:
        return parser_of(self.block.run)

    @property
    def ceilings(self) -> Mapping[str, float]:
        return ceilings(self.parser) if self.analysis.name == "relation" else {}

    @property
    def metrics(self) -> list[str]:
        return list(next(iter(self.slices.values())).figures)

    @property
    def chart_style(self) -> ChartStyle:
        return (
            "growing" if self.analysis.name in ("constraints", "distance", "changed") else "lines"
        )

    def title_of(self, metric: str) -> str:
        """The metric's title, with what tells it from its neighbours on a row of buttons."""
        unit = "sentence" if self.analysis.name == "position" else "word"
        endings = {"csr": ", junk allowed", "csr_pm1": f" {unit}"}
        endings |= dict.fromkeys(("csr_pm2", "csr_pm3"), f" {unit}s")
        return METRICS[metric].title + endings.get(metric, "")

    def slice(self, entry: Entry, key: Key) -> Slice | None:
        return entry.slices.get(self.analysis.name, {}).get(key)

    def figure(self, entry: Entry, key: Key, metric: str) -> Figure | None:
        return found.figures.get(metric) if (found := self.slice(entry, key)) else None

    def lines(self, metric: str) -> list[Series]:
        """A line for each model that has the metric. Only slices by a number make a chart."""
        if not self.analysis.is_numeric or len(self.slices) < 2:
            return []
        lines = []
        for entry in self.block.entries:
            parts = entry.ladders if self.analysis.name == "constraints" else []
            points = [
                (part, key, found.figures[metric])
                for part in parts or [entry]
                for key, found in part.slices.get(self.analysis.name, {}).items()
                if metric in found.figures
            ]
            if points:
                lines.append(_line(entry, self.analysis, points, metric))
        return lines


def _line(
    entry: Entry, analysis: Analysis, points: list[tuple[Entry, Key, Figure]], metric: str = ""
) -> Series:
    """Make a chart's line. Each point has the run that it is from, and links to its answers."""
    links = {x: source.link(metric, analysis.label(x)) for source, x, _ in points}
    return Series(entry.label, entry.colour, {x: figure for _, x, figure in points}, links)


def length_lines(block: Block) -> list[Series]:
    """A line for each model, of how far it was from the lengths asked for."""
    analysis = analysis_named("requested")
    return [
        _line(entry, analysis, [(entry, *point) for point in entry.lengths.excess.items()])
        for entry in block.entries
        if entry.lengths
    ]


def breakdowns_of(block: Block) -> dict[str, Breakdown]:
    """By the name of each analysis that applies, among them the tags of a team's own suite."""
    of_largest: dict[str, Slices] = {}
    for entry in sorted(block.entries, key=lambda entry: -entry.run.record.size):
        for name, slices in entry.slices.items():
            of_largest.setdefault(name, slices)
    return {name: Breakdown(analysis_named(name), block, own) for name, own in of_largest.items()}


@dataclass(frozen=True)
class TrainingRun:
    """The checkpoints of one training run in one group of the leaderboard, by step."""

    label: str
    colour: str
    group: int
    rows: dict[int, Row]
    names: dict[int, str]
    course: TrainingCurve

    @property
    def best(self) -> int | None:
        """The best step, or None unless at least two steps have a score."""
        return self.course.best if len(self.course.scored) > 1 else None

    def line(self, points: Mapping[int, Figure], links: Mapping[int, str]) -> Series:
        return Series(self.label, self.colour, points, links, self.best)

    @property
    def overall_line(self) -> Series:
        points = {step: Figure.of(self.course.scores[step]) for step in self.course.scored}
        return self.line(points, {})  # a mean over tasks counts no answers


@dataclass(frozen=True)
class TrainingPlot:
    """Checkpoints that all compare: one group's score, or the score of one `block`."""

    title: str
    y_name: str
    is_rate: bool
    block: Block | None
    lines: list[Series]


def training_runs(board: Leaderboard, entries: list[Entry], models: Models) -> list[TrainingRun]:
    """Group the checkpoints into training runs. There are none unless some run has two steps."""
    run_of = training_runs_of([row.identity for row in board.rows if row.identity.step is not None])
    if len(set(run_of.values())) == len(run_of):
        return []
    estimates = {entry.run: entry.estimates[entry.run.deciding_metric] for entry in entries}
    short = short_names([Row(identity) for identity in dict.fromkeys(run_of.values())])
    labels = {row.identity: name for row, name in short.items()}
    found = []
    for number, group in enumerate(board.groups, 1):
        checkpoints: dict[Identity, dict[int, Row]] = {}
        for row in sorted(group.rows, key=lambda row: row.identity.sort_key):
            if row.identity.step is not None:
                checkpoints.setdefault(run_of[row.identity], {})[row.identity.step] = row
        for identity, rows in checkpoints.items():
            runs = (run for row in rows.values() for run in row.runs.values())
            course = TrainingCurve(runs, lambda run: estimates[run])
            best = rows[course.best]
            if set(course.columns) == set(group.ranked_by) and best.rank:
                # Use the table's ties, which allow for its other models, so that the two agree.
                course.tied = [step for step, row in rows.items() if row in best.tied_with]
            names = {step: models.names[row] for step, row in rows.items()}
            colour = models.colours[identity]
            found.append(TrainingRun(labels[identity], colour, number, rows, names, course))
    return found


def training_plots(trainings: list[TrainingRun], blocks: list[Block]) -> list[TrainingPlot]:
    """A plot of each group's overall score, if that has several tasks, and one of each block."""
    plots = []
    groups = sorted({training.group for training in trainings})
    for group in groups:
        own = (training for training in trainings if training.group == group)
        lines = [training.overall_line for training in own if len(training.course.columns) > 1]
        title = f"Overall score, group {group}" if len(groups) > 1 else "Overall score"
        plots.append(TrainingPlot(title, "Score", True, None, lines))
    for block in blocks:
        metric, lines = block.run.deciding_metric, []
        entries = {entry.row: entry for entry in block.entries}
        for training in trainings:
            steps = {step: entries[row] for step, row in training.rows.items() if row in entries}
            if points := {step: entry.run.figures[metric] for step, entry in steps.items()}:
                links = {step: entry.link(metric) for step, entry in steps.items()}
                lines.append(training.line(points, links))
        y_name, is_rate = METRICS[metric].title, cells.is_rate(metric)
        plots.append(TrainingPlot(block.title, y_name, is_rate, block, lines))
    return [plot for plot in plots if plot.lines]


def with_figures(groups: list[Group], columns: list[Column]) -> list[Group]:
    """The groups with only their rows that have a figure in one of the columns."""
    kept = (replace(g, rows=[row for row in g.rows if has_any(row, columns)]) for g in groups)
    return [group for group in kept if group.rows]


def retried_jobs(entries: list[Entry]) -> Iterator[tuple[Entry, list[TurnFigures]]]:
    """Yield each job's figures, of each retried task and of all together. They come with an entry
    of that job, which names the model."""
    by_job: dict[Path, tuple[Entry, list[Retries]]] = {}
    for entry in entries:
        if entry.tally and entry.tally.retries:
            by_job.setdefault(entry.run.path, (entry, []))[1].append(entry.tally.retries)
    for entry, retries in by_job.values():
        yield entry, list(turn_figures(retries))


def retry_tables(
    jobs: list[tuple[Entry, list[TurnFigures]]],
) -> dict[str, list[tuple[Entry, list[TurnFigures]]]]:
    """For each task, each job's table. That of all the tasks together comes first."""
    tables = defaultdict[str, list[tuple[Entry, list[TurnFigures]]]](list)
    for entry, figures in jobs:
        for task, rows in groupby(figures, lambda row: row.task):
            tables[task].append((entry, list(rows)))
    return dict(sorted(tables.items(), key=lambda pair: pair[0] != ALL_TASKS))
