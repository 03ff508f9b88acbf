"""What the page keeps of each run, and which runs may share a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.analysis.slices import (
    Breaking,
    Collapse,
    Lengths,
    Slices,
)
from ctg_tasks.core.notes import Note
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.answers import FAILED, OUTCOMES, PASSED
from ctg_tasks.output.html.answers import MENDED, RETRIED, Tally
from ctg_tasks.output.html.charts import colours_of
from ctg_tasks.output.overview import short_names
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Estimate


class Models:
    """The name and the colour that each row has all through the page."""

    def __init__(self, board: Leaderboard) -> None:
        short = short_names(board.rows)
        uses = Counter(short.values())
        # A model has several rows when its runs do not compare, and each needs its own name.
        self.names = {
            row: short[row] + f" [group {number}]" * (uses[short[row]] > 1)
            for number, group in enumerate(board.groups, 1)
            for row in group.rows
        }
        self.colours = colours_of([row.identity for row in board.rows])

    def names_of(self, series: list[Identity]) -> dict[Identity, str]:
        return {row.identity: name for row, name in short_names([*map(Row, series)]).items()}


@dataclass
class Entry:
    """One task of one row. Without samples, `tally` is None."""

    run: TaskRun
    estimates: dict[str, Estimate]
    slices: dict[str, Slices] = field(default_factory=dict)
    lengths: Lengths | None = None
    collapse: Collapse | None = None
    tally: Tally | None = None
    example: str = ""
    breaking: Breaking | None = None
    row: Row = field(init=False)
    label: str = field(init=False)
    colour: str = field(init=False)
    number: int = field(init=False)

    @property
    def score(self) -> Estimate:
        return self.estimates[self.run.deciding_metric]


@dataclass
class Block:
    """Runs of one task that compare. `variant` counts from 1, or is 0 if there is no other."""

    entries: list[Entry]
    variant: int
    first_variant: TaskRun
    task_title: str

    @property
    def run(self) -> TaskRun:
        """Stands for them all in task, signature and settings. The others may be samples of it."""
        return max((entry.run for entry in self.entries), key=lambda run: run.record.size)

    @property
    def title(self) -> str:
        return self.task_title + f", setup {self.variant}" * bool(self.variant)

    @property
    def key(self) -> str:
        return self.run.task + f"-{self.variant}" * bool(self.variant)

    @property
    def score_title(self) -> str:
        return METRICS[self.run.deciding_metric].title

    @property
    def peculiarities(self) -> list[Note]:
        """How these runs depart from the standard, or else from the first variant."""
        own, first = self.run.conditions, self.first_variant.conditions
        if own.departures or self.variant < 2:
            return list(own.departures)
        return [change] if (change := own.signature_change(first)) else []

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.run.figures))


def blocks_of(entries: list[Entry], titles: dict[str, str]) -> list[Block]:
    """In order of task, with controls after the tasks that they are a baseline for."""
    tasks: dict[str, dict[object, list[Entry]]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.run.is_control, entry.run.task)):
        # The signature adds the models behind the neural metrics to the conditions.
        setup = entry.run.conditions, entry.run.record.signature
        tasks.setdefault(entry.run.task, {}).setdefault(setup, []).append(entry)
    return [
        Block(
            alike,
            variant if len(setups) > 1 else 0,
            next(iter(setups.values()))[0].run,
            titles[task],
        )
        for task, setups in tasks.items()
        for variant, alike in enumerate(setups.values(), 1)
    ]


def failings_of(entries: list[Entry]) -> Iterator[tuple[Entry, int, int, Counter[str]]]:
    """For each model: one of its entries, its failures, its answers, and the reasons."""
    for _, group in groupby((entry for entry in entries if entry.tally), lambda e: e.row):
        own = list(group)
        counts = sum((entry.tally.counts() for entry in own if entry.tally), Counter[str]())
        outcomes = {name: counts.pop(name, 0) for name in (*OUTCOMES, RETRIED, MENDED)}
        yield own[0], outcomes[FAILED], outcomes[FAILED] + outcomes[PASSED], counts
