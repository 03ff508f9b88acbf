"""The page's curves of pass^k and pass@k."""

from dataclasses import dataclass

from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.output.html.charts import Series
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
        links = {most: first.link(metric)} if self.block else {}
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
