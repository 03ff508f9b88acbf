"""The page's tables and charts of several runs: by slice of the prompts, and by training step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.analysis.slices import ANALYSES, Analysis, Slices
from ctg_tasks.analysis.steps import Course
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import Series, line_chart, series_of
from ctg_tasks.output.html.entries import Block, Entry, Models
from ctg_tasks.output.html.failures import parser_of
from ctg_tasks.output.overview import some_names, titles_of
from ctg_tasks.runs.identity import Identity
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.shipped.relations import ceilings

# A team's tag may have a value for every prompt. Universal Dependencies has fewer labels.
MOST_SLICES = 70


@dataclass(frozen=True)
class Breakdown:
    """One analysis of one block. Its runs had the same prompts, so share the `slices`."""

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

    def lines(self, metric: str) -> list[Series]:
        if not self.analysis.is_numeric or len(self.slices) < 2:
            return []
        return [
            Series(
                entry.label, entry.colour, {int(k): v.figures[metric] for k, v in slices.items()}
            )
            for entry in self.block.entries
            if (slices := entry.slices.get(self.analysis.name))
        ]

    def chart(self, metric: str) -> str:
        return line_chart(self.lines(metric), self.analysis.title, METRICS[metric].title, True)


def breakdowns(blocks: list[Block]) -> dict[str, list[Breakdown]]:
    """For each analysis, the blocks that it applies to."""
    found: dict[str, list[Breakdown]] = {analysis.name: [] for analysis in ANALYSES}
    for analysis in ANALYSES:
        for block in blocks:
            sliced = (entry.slices.get(analysis.name) for entry in block.entries)
            if slices := next(filter(None, sliced), None):
                found[analysis.name].append(Breakdown(analysis, block, slices))
    return found


@dataclass(frozen=True)
class TrainingRun:
    """The checkpoints of one training run in one group of the leaderboard, by step."""

    label: str
    colour: str
    group: int
    rows: dict[int, Row]
    course: Course

    @property
    def best(self) -> int | None:
        return self.course.best if len(self.course.scored) > 1 else None

    def findings(self) -> Iterator[str]:
        course, tied = self.course, [f"{step:,}" for step in self.course.tied]
        score = cells.number(course.scores[course.best].value, cells.is_rate(course.columns[0][1]))
        steps = f"step{'s' * (len(tied) > 1)} {some_names(tied)}" if tied else ""
        yield f"The best step of {self.label} is {course.best:,}, with {score}."
        yield f"It cannot be told from {steps}." if tied else "It beats every other."
        if (fall := course.largest_fall()) is None:
            yield f"No task of {self.label} fell by more than noise."
            return
        title = titles_of([fall.column], list(self.rows.values()))[fall.column]
        before, after = (
            cells.number(course.estimates[fall.column][step].value, cells.is_rate(fall.column[1]))
            for step in (fall.first, fall.later)
        )
        yield (
            f"Its largest real fall is in {title}: from {before} at step {fall.first:,} to {after} "
            f"at step {fall.later:,}."
        )


@dataclass(frozen=True)
class TrainingPlot:
    """Checkpoints that all compare: one group's score, or the score of one `block`."""

    title: str
    y_name: str
    is_rate: bool
    block: Block | None
    lines: list[Series]

    @property
    def chart(self) -> str:
        return line_chart(self.lines, "Training step", self.y_name, self.is_rate)


def courses_of(board: Leaderboard, entries: list[Entry], models: Models) -> list[TrainingRun]:
    """Nothing, unless some model was scored at two steps."""
    series = series_of([row.identity for row in board.rows if row.identity.step is not None])
    if len(set(series.values())) == len(series):
        return []
    estimates = {entry.run: entry.score for entry in entries}
    labels, courses = models.names_of(list(dict.fromkeys(series.values()))), []
    for number, group in enumerate(board.groups, 1):
        members: dict[Identity, dict[int, Row]] = {}
        for row in sorted(group.rows, key=lambda row: row.identity.sort_key):
            if row.identity.step is not None:
                members.setdefault(series[row.identity], {})[row.identity.step] = row
        for name, rows in members.items():
            runs = (run for row in rows.values() for run in row.runs.values())
            course = Course(runs, estimates.__getitem__)
            courses.append(TrainingRun(labels[name], models.colours[name], number, rows, course))
    return courses


def training_plots(courses: list[TrainingRun], blocks: list[Block]) -> list[TrainingPlot]:
    plots, groups = [], sorted({course.group for course in courses})
    for group in groups:
        lines = [
            Series(
                c.label,
                c.colour,
                {n: Figure.of(c.course.scores[n]) for n in c.course.scored},
                c.best,
            )
            for c in courses
            if c.group == group and len(c.course.columns) > 1
        ]
        title = "Overall score" + f", group {group}" * (len(groups) > 1)
        plots.append(TrainingPlot(title, "Score", True, None, lines))
    for block in blocks:
        runs = {entry.row: entry.run for entry in block.entries}
        metric, lines = block.run.deciding_metric, []
        for course in courses:
            points = {n: runs[r].figures[metric] for n, r in course.rows.items() if r in runs}
            lines += [Series(course.label, course.colour, points, course.best)] * bool(points)
        plots.append(
            TrainingPlot(block.title, block.score_title, cells.is_rate(metric), block, lines)
        )
    return [plot for plot in plots if plot.lines]
