"""What the page keeps of each run, and which runs may share a table."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.analysis.slices import Breaking, Collapse, Lengths, Slices
from ctg_tasks.core.notes import Note
from ctg_tasks.output.explanations import FAILED, OUTCOMES, PASSED
from ctg_tasks.output.html.answer_data import MENDED, RETRIED, Tally
from ctg_tasks.output.html.charts import colours_of
from ctg_tasks.output.overview import short_names
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Estimate


class Models:
    """The name and the colour that each row has all through the page."""

    def __init__(self, board: Leaderboard) -> None:
        short = short_names(board.rows)
        uses = Counter(short.values())
        # A model has several rows when its runs do not compare, and each needs its own name.
        self.names = {
            row: f"{short[row]} [group {number}]" if uses[short[row]] > 1 else short[row]
            for number, group in enumerate(board.groups, 1)
            for row in group.rows
        }
        self.colours = colours_of([row.identity for row in board.rows])


@dataclass
class Entry:
    """What the page shows of one task of one row. Without samples, `tally` is None. The last five
    fields are set after ranking. `number` is the entry's index among all entries, and `ladders`
    are the row's entries, the short ladder first, if this is one of two that were joined."""

    run: TaskRun
    estimates: dict[str, Estimate]
    slices: dict[str, Slices] = field(default_factory=dict)
    lengths: Lengths | None = None
    collapse: Collapse | None = None
    tally: Tally | None = None
    example: str = ""
    breaking: Breaking | None = None
    curves: dict[str, dict[int, Estimate]] = field(default_factory=dict)  # pass^k and pass@k, by k
    row: Row = field(init=False)
    label: str = field(init=False)
    colour: str = field(init=False)
    number: int = field(init=False)
    ladders: list["Entry"] = field(init=False, default_factory=list, repr=False, compare=False)


@dataclass
class Block:
    """Runs of one task that compare. `variant` counts the task's blocks, or is 0 if it has one."""

    entries: list[Entry]
    variant: int
    first_variant: TaskRun
    task_title: str

    @property
    def run(self) -> TaskRun:
        """The largest run, which stands for them all. The others may have fewer prompts."""
        return max((entry.run for entry in self.entries), key=lambda run: run.record.size)

    @property
    def title(self) -> str:
        return f"{self.task_title}, setup {self.variant}" if self.variant else self.task_title

    @property
    def key(self) -> str:
        return f"{self.run.task}-{self.variant}" if self.variant else self.run.task

    @property
    def peculiarities(self) -> list[Note]:
        """How these runs depart from the standard, or else from the first variant."""
        conditions = self.run.conditions
        change = conditions.signature_change(self.first_variant.conditions)
        return list(conditions.departures) or ([change] if change else [])

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.entries for name in entry.run.figures))


def blocks_of(entries: list[Entry], titles: dict[str, str]) -> list[Block]:
    """Group the entries into blocks, in order of task, with the control tasks last."""
    tasks: dict[str, dict[object, list[Entry]]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.run.is_control, entry.run.task)):
        # The signature adds the models behind the neural metrics to the conditions.
        setup = entry.run.conditions, entry.run.record.signature
        tasks.setdefault(entry.run.task, {}).setdefault(setup, []).append(entry)
    blocks = []
    for task, setups in tasks.items():
        first_variant = next(iter(setups.values()))[0].run
        for number, members in enumerate(setups.values(), 1):
            variant = number if len(setups) > 1 else 0
            blocks.append(Block(members, variant, first_variant, titles[task]))
    return blocks


class Failings(NamedTuple):
    """One model's failures over all its tasks. `entry` is one of those, which names the model."""

    entry: Entry
    failed: int
    answers: int
    prompts: int
    reasons: Counter[str]


def failures_by_model(entries: list[Entry]) -> Iterator[Failings]:
    for _, group in groupby((entry for entry in entries if entry.tally), lambda entry: entry.row):
        of_model = list(group)
        tallies = [entry.tally for entry in of_model if entry.tally]
        counts = sum((tally.counts() for tally in tallies), Counter[str]())
        outcomes = {name: counts.pop(name, 0) for name in (*OUTCOMES, RETRIED, MENDED)}
        prompts = sum(len(set(tally.prompt_numbers.tolist())) for tally in tallies)
        answers = outcomes[FAILED] + outcomes[PASSED]
        yield Failings(of_model[0], outcomes[FAILED], answers, prompts, counts)
