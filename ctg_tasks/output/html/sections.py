"""The page's tables and charts of several runs: by slice, by training step, and by retry.

A slice is a subset of a task's prompts. An entry is one run, and a block is entries that compare.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ctg_tasks.analysis.retrying import TurnFigures, turn_figures
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.analysis.slices import ANALYSES, Analysis, Key, Slice, Slices, analysis_named
from ctg_tasks.analysis.steps import TrainingCurve
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.explanations import FAILED, parser_of
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import ChartStyle, Series, answers_link, training_runs_of
from ctg_tasks.output.html.entries import Block, Entry, Models
from ctg_tasks.output.overview import column_titles, short_names, some_names
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.retries import Retries
from ctg_tasks.scoring.overall import sign_of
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
                (part, int(key), found.figures[metric])
                for part in parts or [entry]
                for key, found in part.slices.get(self.analysis.name, {}).items()
                if metric in found.figures
            ]
            if points:
                lines.append(_line(entry, self.analysis, points))
        return lines


def _line(entry: Entry, analysis: Analysis, points: list[tuple[Entry, int, Figure]]) -> Series:
    """Make a chart's line. Each point has the run that it is from, and links to its answers."""
    links = {
        x: answers_link(model=entry.label, task=source.run.task, slice=analysis.label(x))
        for source, x, _ in points
    }
    return Series(entry.label, entry.colour, {x: figure for _, x, figure in points}, links)


def length_lines(block: Block) -> list[Series]:
    """A line for each model, of the lengths that it wrote against those asked for."""
    analysis = analysis_named("requested")
    return [
        _line(entry, analysis, [(entry, *point) for point in entry.lengths.written.items()])
        for entry in block.entries
        if entry.lengths
    ]


def breakdowns(blocks: list[Block]) -> dict[str, list[Breakdown]]:
    """By the name of each analysis: all the fixed ones, then the tags of teams' own suites."""
    found: dict[str, list[Breakdown]] = {analysis.name: [] for analysis in ANALYSES}
    for block in blocks:
        of_largest: dict[str, Slices] = {}
        for entry in sorted(block.entries, key=lambda entry: -entry.run.record.size):
            for name, slices in entry.slices.items():
                of_largest.setdefault(name, slices)
        for name, slices in of_largest.items():
            found.setdefault(name, []).append(Breakdown(analysis_named(name), block, slices))
    return found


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

    def line(self, points: Mapping[int, Figure], task: str = "") -> Series:
        links = {step: answers_link(model=self.names[step], task=task) for step in points}
        return Series(self.label, self.colour, points, links, self.best)

    @property
    def best_score(self) -> str:
        is_rate = cells.is_rate(self.course.columns[0][1])
        return cells.number(self.course.scores[self.course.best].value, is_rate)

    @property
    def ties(self) -> str:
        """A sentence on the steps that cannot be told from the best."""
        tied = [f"{step:,}" for step in self.course.tied]
        if not tied:
            return "It beats every other."
        return f"It cannot be told from {'steps' if len(tied) > 1 else 'step'} {some_names(tied)}."

    @property
    def small_falls(self) -> list[str]:
        """The titles of the tasks that are lower at some later step, but only within noise."""
        course, best, small = self.course, self.course.best, []
        fallen = course.falls_after_best(0)
        for (task, metric), title in column_titles(course.gated, [*self.rows.values()]).items():
            scores = {
                n: sign_of(metric) * e.value for n, e in course.estimates[task, metric].items()
            }
            if task not in fallen and any(n > best and scores[n] < scores[best] for n in scores):
                small.append(title)
        return small

    def falls(self) -> Iterator[tuple[str, str, list[tuple[int, str, str]]]]:
        """For each task that fell after the best step, yield its title, its figure at that step,
        and each worse step with its figure and a link to the prompts that the step lost."""
        best, runs = self.course.best, self.course.runs[self.course.best]
        for task, steps in self.course.falls_after_best(0).items():
            column = task, runs[task].deciding_metric
            figures = {
                step: cells.number(estimate.value, cells.is_rate(column[1]))
                for step, estimate in self.course.estimates[column].items()
            }
            lost = {"task": task, "against": self.names[best], "outcome": FAILED}
            if runs[task].record.is_sampled:  # a task's fall seldom shows in any one prompt
                lost |= {"against": "", "together": "1"}
            later = [(n, figures[n], answers_link(model=self.names[n], **lost)) for n in steps]
            yield column_titles([column], list(self.rows.values()))[column], figures[best], later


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
        lines = [
            t.line({step: Figure.of(t.course.scores[step]) for step in t.course.scored})
            for t in trainings
            if t.group == group and len(t.course.columns) > 1
        ]
        title = f"Overall score, group {group}" if len(groups) > 1 else "Overall score"
        plots.append(TrainingPlot(title, "Score", True, None, lines))
    for block in blocks:
        metric, lines = block.run.deciding_metric, []
        runs = {entry.row: entry.run for entry in block.entries}
        for training in trainings:
            steps = {step: runs[row] for step, row in training.rows.items() if row in runs}
            if points := {step: run.figures[metric] for step, run in steps.items()}:
                lines.append(training.line(points, block.run.task))
        y_name, is_rate = METRICS[metric].title, cells.is_rate(metric)
        plots.append(TrainingPlot(block.title, y_name, is_rate, block, lines))
    return [plot for plot in plots if plot.lines]


def board_of(group: Group) -> Leaderboard:
    """A leaderboard of this group alone, for a verdict on it."""
    return Leaderboard([group], [], [])


def counts_of(row: Row, entries: list[Entry]) -> Counter[str]:
    """The number of the row's answers with each outcome, in these entries."""
    own = (entry.tally.counts() for entry in entries if entry.row is row and entry.tally)
    return sum(own, Counter[str]())


def retry_tables(entries: list[Entry]) -> Iterator[tuple[Entry, list[TurnFigures]]]:
    """Yield a table for each retried task of a job, and one for all its tasks. Each comes with an
    entry of that job, which names the model."""
    by_job: dict[Path, tuple[Entry, list[Retries]]] = {}
    for entry in entries:
        if entry.tally and entry.tally.retries:
            by_job.setdefault(entry.run.path, (entry, []))[1].append(entry.tally.retries)
    for entry, retries in by_job.values():
        for _, rows in groupby(turn_figures(retries), lambda row: row.task):
            yield entry, list(rows)
