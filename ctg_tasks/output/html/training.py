"""Scores against training step: the best step, and the largest real fall."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from ctg_tasks.analysis.rows import Column, Leaderboard, Row
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import Series, line_chart, series_of
from ctg_tasks.output.html.entries import Block, Entry, Models
from ctg_tasks.output.overview import some_names, titles_of
from ctg_tasks.runs.identity import Identity
from ctg_tasks.stats.estimate import ALPHA, Estimate, Figure
from ctg_tasks.stats.paired import average, difference, holm, p_values_of_pairs


@dataclass(frozen=True)
class Course:
    """The checkpoints of one training run that compare, by step."""

    label: str
    colour: str
    group: int
    rows: dict[int, Row]
    headlines: dict[Column, dict[int, Estimate]]

    @property
    def scores(self) -> dict[int, Estimate]:
        means = {n: average([each[n] for each in self.headlines.values()]) for n in self.rows}
        return {step: mean for step, mean in means.items() if mean.value == mean.value}

    @property
    def best(self) -> int | None:
        scores, sign = self.scores, self._sign(next(iter(self.headlines)))
        return max(scores, key=lambda n: sign * scores[n].value) if len(scores) > 1 else None

    def _sign(self, column: Column) -> int:
        return 1 if next(iter(self.rows.values())).is_higher_better(column) else -1

    def findings(self) -> Iterator[str]:
        if (best := self.best) is None:
            return
        scores = self.scores
        top, is_rate = scores.pop(best), all(cells.is_rate(name) for _, name in self.headlines)
        p_values = holm([difference(each, top).p_value for each in scores.values()])
        tied = [f"{step:,}" for step, p in zip(scores, p_values, strict=True) if not p < ALPHA]
        steps = f"step{'s' * (len(tied) > 1)}"
        against = (
            f"It cannot be told from {steps} {some_names(tied)}" if tied else "It beats every other"
        )
        score = cells.number(top.value, is_rate)
        yield f"The best step of {self.label} is {best:,}, with {score}. {against}."
        yield self._largest_fall()

    def _largest_fall(self) -> str:
        falls = [
            (self._sign(column) * (by_step[a].value - by_step[b].value), column, a, b)
            for column, by_step in self.headlines.items()
            for a, b in combinations(by_step, 2)
        ]
        p_values = [
            p for each in self.headlines.values() for p in p_values_of_pairs([*each.values()])
        ]
        real = [f for f, p in zip(falls, holm(p_values), strict=True) if p < ALPHA and f[0] > 0]
        if not real:
            return f"No task of {self.label} fell by more than noise."
        _, column, first, later = max(real)
        title = titles_of(list(self.headlines), list(self.rows.values()))[column]
        before, after = (
            cells.number(self.headlines[column][n].value, cells.is_rate(column[1]))
            for n in (first, later)
        )
        return (
            f"Its largest real fall is in {title}: from {before} at step {first:,} to {after} at "
            f"step {later:,}."
        )


@dataclass(frozen=True)
class TrainingPlot:
    """Checkpoints that all compare: one group's score, or the headline of one `block`."""

    title: str
    y_name: str
    is_rate: bool
    block: Block | None
    lines: list[Series]

    @property
    def chart(self) -> str:
        return line_chart(self.lines, "Training step", self.y_name, self.is_rate)


def courses_of(board: Leaderboard, entries: list[Entry], models: Models) -> list[Course]:
    """Nothing, unless some model was scored at two steps."""
    series = series_of([row.identity for row in board.rows if row.identity.step is not None])
    if len(set(series.values())) == len(series):
        return []
    estimates = {entry.run: entry.headline for entry in entries}
    labels, courses = models.names_of(list(dict.fromkeys(series.values()))), []
    for number, group in enumerate(board.groups, 1):
        members: dict[Identity, dict[int, Row]] = {}
        for row in sorted(group.rows, key=lambda row: row.identity.sort_key):
            if row.identity.step is not None:
                members.setdefault(series[row.identity], {})[row.identity.step] = row
        for name, rows in members.items():
            first, *others = rows.values()
            headlines = {
                (task, metric): {n: estimates[row.runs[task]] for n, row in rows.items()}
                for task, metric in first.headlines
                if all(task in row.runs for row in others)
                and len({row.runs[task].conditions for row in rows.values()}) == 1
            }
            if headlines:
                courses.append(Course(labels[name], models.colours[name], number, rows, headlines))
    return courses


def training_plots(courses: list[Course], blocks: list[Block]) -> list[TrainingPlot]:
    plots, groups = [], sorted({course.group for course in courses})
    best = [course.best for course in courses]
    for group in groups:
        lines = [
            Series(c.label, c.colour, {n: Figure.of(each) for n, each in c.scores.items()}, step)
            for c, step in zip(courses, best, strict=True)
            if c.group == group and len(c.headlines) > 1
        ]
        title = "Overall score" + f", group {group}" * (len(groups) > 1)
        plots.append(TrainingPlot(title, "Score", True, None, lines))
    for block in blocks:
        runs, metric, lines = (
            {entry.row: entry.run for entry in block.entries},
            block.run.headline,
            [],
        )
        for course, step in zip(courses, best, strict=True):
            points = {n: runs[r].figures[metric] for n, r in course.rows.items() if r in runs}
            lines += [Series(course.label, course.colour, points, step)] * bool(points)
        plots.append(TrainingPlot(block.title, block.headline, cells.is_rate(metric), block, lines))
    return [plot for plot in plots if plot.lines]
