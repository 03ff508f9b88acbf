"""The page's curves of pass^k and pass@k, and its finding on each model's reliability."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.charts import Series, answers_link
from ctg_tasks.output.html.entries import Block, Entry
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import overall
from ctg_tasks.stats.estimate import Estimate, Figure


def curves_of(run: TaskRun, outcomes: Outcomes) -> dict[str, dict[int, Estimate]]:
    """Each metric of reliability, for every k up to the run's."""
    sizes = range(1, run.record.samples + 1)
    return {
        metric: {k: compute(outcomes, k).widened(run.record.widening) for k in sizes}
        for metric, compute in RELIABILITY.items()
    }


@dataclass(frozen=True)
class Curves:
    """The sampled models of one block, or of one group's overall score. Each model has an entry
    for each task."""

    key: str
    title: str
    block: Block | None
    models: list[list[Entry]]

    def lines(self, metric: str) -> list[Series]:
        return [self._line(entries, metric) for entries in self.models]

    def ends(self, metrics: list[str]) -> list[list[Series]]:
        """For each model, its line of each metric, whose last points make a row of a table."""
        return [[self._line(entries, metric) for metric in metrics] for entries in self.models]

    def _line(self, entries: list[Entry], metric: str) -> Series:
        first, most = entries[0], min(entry.run.record.samples for entry in entries)
        points = {
            k: Figure.of(overall({(e.run.task, metric): e.curves[metric][k] for e in entries}))
            for k in range(1, most + 1)
        }
        # Only a task's own k counts whole prompts. The other points are means.
        filters = {"model": first.label, "task": first.run.task if self.block else ""}
        links = dict.fromkeys(points, answers_link(**filters))
        if self.block:
            links[most] = answers_link(**filters, **cells.filters_behind(metric))
        return Series(first.label, first.colour, points, links)


def all_curves(board: Leaderboard, entries: list[Entry], blocks: list[Block]) -> list[Curves]:
    """The curves of each group's overall score, if that has several tasks, and of each block."""
    found = []
    sampled = {(entry.row, entry.run.task): entry for entry in entries if entry.curves}
    for number, group in enumerate(board.groups, 1):
        wanted = ([(row, task) for task, _ in group.ranked_by] for row in group.rows)
        whole = (keys for keys in wanted if len(keys) > 1 and all(key in sampled for key in keys))
        title = f"Mean of the tasks, group {number}" if board.groups[1:] else "Mean of the tasks"
        models = [[sampled[key] for key in keys] for keys in whole]
        found.append(Curves(f"group{number}", title, None, models))
    for block in blocks:
        models = [[entry] for entry in block.entries if entry.curves]
        found.append(Curves(block.key, block.title, block, models))
    return [curves for curves in found if curves.models]


class Reliability(NamedTuple):
    """How many of a model's prompts are right always, never, or only sometimes.

    Attributes:
        entry: One of its entries, which names the model.
        samples: How often a prompt was asked, which may differ between tasks.
        identical: The titles of the tasks in which its samples were nearly all identical.
    """

    entry: Entry
    samples: list[int]
    prompts: Counter[str]
    identical: list[str]


def reliability_by_model(entries: list[Entry]) -> Iterator[Reliability]:
    for _, group in groupby((entry for entry in entries if entry.curves), lambda entry: entry.row):
        own = list(group)
        records = [entry.run.record for entry in own]
        yield Reliability(
            own[0],
            sorted({record.samples for record in records}),
            sum((entry.tally.reliability() for entry in own if entry.tally), Counter[str]()),
            [record.role.title for record in records if record.has_identical_samples],
        )
