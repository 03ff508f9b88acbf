"""What the page keeps of each run, and which runs may share a table."""

import json
import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

from tqdm import tqdm

from ctg_tasks.errors import CTGError
from ctg_tasks.leaderboard.ranking import Leaderboard
from ctg_tasks.leaderboard.rows import Row
from ctg_tasks.leaderboard.tables import grids
from ctg_tasks.report.collapse import Collapse, collapse_of
from ctg_tasks.report.failures import Failures, quota_for, sample_failures
from ctg_tasks.report.lengths import Lengths, lengths_of
from ctg_tasks.report.slices import ANALYSES, Case, Slices
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.task_run import TaskRun


@dataclass
class Entry:
    """One task of the leaderboard's row `number`. Without samples, `failures` is None."""

    number: int
    label: str
    run: TaskRun
    slices: dict[str, Slices] = field(default_factory=dict)
    lengths: Lengths | None = None
    collapse: Collapse | None = None
    failures: Failures | None = None


@dataclass
class Block:
    """Runs of one task that compare. `variant` counts from 1, or is 0 if there is no other."""

    entries: list[Entry]
    variant: int
    first_variant: TaskRun

    @property
    def run(self) -> TaskRun:
        """Stands for them all in task, signature, prompts and settings."""
        return self.entries[0].run

    @property
    def title(self) -> str:
        return f"{self.run.task}, setup {self.variant}" if self.variant else self.run.task

    @property
    def peculiarities(self) -> list[str]:
        """How these runs depart from the standard, or else from the first variant."""
        own, first = self.run.conditions, self.first_variant.conditions
        if own.departures or self.variant < 2:
            return list(own.departures)
        return [change] if (change := own.signature_change(first)) else []

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.entries for name in each.run.figures))


def read_entries(board: Leaderboard) -> list[Entry]:
    """Reads one samples file at a time, and adds those that are damaged to `board.skipped`."""
    rows = board.rows
    entries = [
        Entry(number, label, run)
        for number, (row, label) in enumerate(zip(rows, _labels(board), strict=True))
        for run in row.runs.values()
    ]
    quota = quota_for(len(entries))
    for entry in tqdm(entries, desc="Analysing samples", delay=2, leave=False):
        if entry.run.samples_path.exists():
            try:
                _analyse(entry, quota)
            except CTGError as error:
                _skip(board, rows[entry.number], entry.run, str(error))
    return entries


def _labels(board: Leaderboard) -> list[str]:
    """A model has several rows when its runs do not compare, and each needs its own name."""
    named = [(label, group) for group, grid in enumerate(grids(board), 1) for label in grid.labels]
    uses = Counter(label for label, _ in named)
    return [label if uses[label] == 1 else f"{label} [group {group}]" for label, group in named]


def _analyse(entry: Entry, quota: int) -> None:
    run, parsed = entry.run, cache(json.loads)
    samples = read_samples(run)
    try:
        cases = [Case(parsed(sample.constraint), sample.outcome) for sample in samples]
        # After a checker failed, the run has no figures, and no part of it may have any.
        scored = not all(math.isnan(figure.value) for figure in run.figures.values())
        slices = {each.name: found for each in ANALYSES if (found := each.slices(cases, scored))}
        lengths, collapse = (lengths_of(cases), collapse_of(cases)) if scored else (None, None)
        failures = sample_failures(run, samples, quota)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CTGError(f"{run.samples_path}: is damaged ({error!r:.80}).") from error
    entry.slices, entry.lengths, entry.collapse = slices, lengths, collapse
    entry.failures = failures


def _skip(board: Leaderboard, row: Row, run: TaskRun, why: str) -> None:
    """Ranking has already met, and noted, the damaged files of the tasks that it ranks by."""
    if why not in board.skipped:
        board.skipped.append(why)
        row.note({"unreadable samples, so no analyses or failures": [run.task]})


def blocks_of(entries: list[Entry]) -> list[Block]:
    """In order of task, with controls after the tasks that they are a baseline for."""
    tasks: dict[str, dict[object, list[Entry]]] = {}
    for entry in sorted(entries, key=lambda entry: (entry.run.is_control, entry.run.task)):
        # The signature adds the models behind the neural metrics to the conditions.
        setup = entry.run.conditions, entry.run.signature
        tasks.setdefault(entry.run.task, {}).setdefault(setup, []).append(entry)
    return [
        Block(alike, variant if len(setups) > 1 else 0, next(iter(setups.values()))[0].run)
        for setups in tasks.values()
        for variant, alike in enumerate(setups.values(), 1)
    ]
