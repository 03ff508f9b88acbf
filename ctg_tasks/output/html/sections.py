"""The page's tables and charts of several runs: by slice of the prompts, and by training step."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.analysis.slices import ANALYSES, Analysis, Key, Slices
from ctg_tasks.analysis.steps import Course
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.answers import FAILED, parser_of
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import Series, answers_link, line_chart, series_of
from ctg_tasks.output.html.entries import Block, Entry, Models
from ctg_tasks.output.overview import some_names, titles_of
from ctg_tasks.runs.identity import Identity
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.shipped.relations import ceilings

# A team's tag may have a value for every prompt. Universal Dependencies has fewer labels.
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

    def figure(self, entry: Entry, key: Key, metric: str) -> Figure | None:
        own = entry.slices.get(self.analysis.name, {})
        return own[key].figures.get(metric) if key in own else None

    def lines(self, metric: str) -> list[Series]:
        if not self.analysis.is_numeric or len(self.slices) < 2:
            return []
        return [
            _by_slice(entry, self.analysis, {int(k): v.figures[metric] for k, v in slices.items()})
            for entry in self.block.entries
            if (slices := entry.slices.get(self.analysis.name))
            and metric in next(iter(slices.values())).figures
        ]

    def chart(self, metric: str) -> str:
        return line_chart(self.lines(metric), self.analysis.title, METRICS[metric].title, True)


def _by_slice(entry: Entry, analysis: Analysis, points: Mapping[int, Figure]) -> Series:
    own = {"model": entry.label, "task": entry.run.task}
    links = {x: answers_link(**own, slice=analysis.label(x)) for x in points}
    return Series(entry.label, entry.colour, points, links)


def length_lines(block: Block) -> list[Series]:
    (analysis,) = (one for one in ANALYSES if one.name == "requested")
    return [_by_slice(e, analysis, e.lengths.written) for e in block.entries if e.lengths]


def breakdowns(blocks: list[Block]) -> dict[str, list[Breakdown]]:
    """For each analysis, the blocks that it applies to."""
    found: dict[str, list[Breakdown]] = {analysis.name: [] for analysis in ANALYSES}
    for analysis in ANALYSES:
        for block in blocks:
            by_size = sorted(block.entries, key=lambda entry: -entry.run.record.size)
            sliced = (entry.slices.get(analysis.name) for entry in by_size)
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
    names: dict[int, str]
    course: Course

    @property
    def best(self) -> int | None:
        return self.course.best if len(self.course.scored) > 1 else None

    def line(self, points: Mapping[int, Figure], task: str = "") -> Series:
        links = {step: answers_link(model=self.names[step], task=task) for step in points}
        return Series(self.label, self.colour, points, links, self.best)

    @property
    def score(self) -> str:
        is_rate = cells.is_rate(self.course.columns[0][1])
        return cells.number(self.course.scores[self.course.best].value, is_rate)

    @property
    def ties(self) -> str:
        tied = [f"{step:,}" for step in self.course.tied]
        if not tied:
            return "It beats every other."
        return f"It cannot be told from step{'s' * (len(tied) > 1)} {some_names(tied)}."

    def falls(self) -> Iterator[tuple[str, str, list[tuple[int, str, str]]]]:
        """Each task that fell after the best step: its title, its figure at that step, and each
        step below it with its figure and a link to the prompts that it lost."""
        best, runs = self.course.best, self.course.runs[self.course.best]
        for task, steps in self.course.falls_after_best(0).items():
            column = task, runs[task].deciding_metric
            figures = {
                step: cells.number(estimate.value, cells.is_rate(column[1]))
                for step, estimate in self.course.estimates[column].items()
            }
            lost = {"task": task, "against": self.names[best], "outcome": FAILED}
            later = [(n, figures[n], answers_link(model=self.names[n], **lost)) for n in steps]
            yield titles_of([column], list(self.rows.values()))[column], figures[best], later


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
            if set(course.columns) == set(group.ranked_by) and rows[course.best].rank:
                # The page's table may hold other models too, and a pair gets one verdict.
                tied = rows[course.best].tied_with
                course.tied = [step for step, row in rows.items() if row in tied]
            names, colour = {n: models.names[row] for n, row in rows.items()}, models.colours[name]
            courses.append(TrainingRun(labels[name], colour, number, rows, names, course))
    return courses


def training_plots(courses: list[TrainingRun], blocks: list[Block]) -> list[TrainingPlot]:
    plots, groups = [], sorted({course.group for course in courses})
    for group in groups:
        lines = [
            c.line({step: Figure.of(c.course.scores[step]) for step in c.course.scored})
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
            lines += [course.line(points, block.run.task)] * bool(points)
        plots.append(
            TrainingPlot(block.title, block.score_title, cells.is_rate(metric), block, lines)
        )
    return [plot for plot in plots if plot.lines]
