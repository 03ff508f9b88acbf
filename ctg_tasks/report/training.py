"""Scores against training step."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ctg_tasks.leaderboard.ranking import Leaderboard
from ctg_tasks.report.charts import Chart, Line, line_charts
from ctg_tasks.report.entries import Block
from ctg_tasks.report.slices import UNDEFINED
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.task_run import Figure

# "stage1-step1000-tokens5B" is a checkpoint of "stage1".
_PROGRESS = re.compile(r"[-_/]?(?:(?:global_)?step[-_]?\d+|tokens[-_]?[\d.]+[KMBT]?)")


@dataclass(frozen=True)
class TrainingPlot:
    """Checkpoints that all compare: one group's score, or the headline of one `block`."""

    title: str
    metric: str
    block: Block | None
    lines: list[Line]

    @property
    def charts(self) -> list[Chart]:
        return line_charts(self.lines, "training step", self.metric, apart=False)


def training_plots(board: Leaderboard, blocks: list[Block]) -> list[TrainingPlot]:
    """Nothing, unless some model was scored at two steps."""
    series = _series_of({row.identity for row in board.rows if row.identity.step is not None})
    if len(set(series.values())) == len(series):
        return []
    names = sorted(set(series.values()), key=lambda identity: identity.sort_key)
    uses = Counter(name.label for name in names)

    def lines(figures: Iterable[tuple[Identity, Figure]]) -> list[Line]:
        points: dict[Identity, dict[int, Figure]] = {}
        for identity, figure in figures:
            if identity.step is not None:
                points.setdefault(series[identity], {})[identity.step] = figure
        return [
            Line(number, _label(name, uses[name.label] > 1), points[name])
            for number, name in enumerate(names)
            if name in points
        ]

    plots = []
    for number, group in enumerate(board.groups, 1):
        if len(group.ranked_by) > 1:
            title = "score" if len(board.groups) == 1 else f"score, group {number}"
            scores = lines((row.identity, row.score or UNDEFINED) for row in group.rows)
            plots.append(TrainingPlot(title, "score", None, scores))
    for block in blocks:
        metric, runs = block.run.headline, [entry.run for entry in block.entries]
        headlines = lines((run.identity, run.figures.get(metric, UNDEFINED)) for run in runs)
        plots.append(TrainingPlot(block.title, metric, block, headlines))
    return [plot for plot in plots if plot.lines]


def _series_of(checkpoints: set[Identity]) -> dict[Identity, Identity]:
    """Each checkpoint's training run: its identity without the step."""
    series = {
        each: replace(each, step=None, revision=_PROGRESS.sub("", each.revision).strip("-_/"))
        for each in checkpoints
    }
    # Two revisions at one step are different runs, which only their whole names tell apart.
    places = Counter((name, each.step) for each, name in series.items())
    forked = {name for (name, _), count in places.items() if count > 1}
    return {
        each: replace(each, step=None) if name in forked else name for each, name in series.items()
    }


def _label(name: Identity, ambiguous: bool) -> str:
    return f"{name.label} {name.chat_template}".strip() if ambiguous else name.label
