"""What the page keeps of each run, and which runs may share a table."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter

from tqdm import tqdm

from ctg_tasks.analysis.ranking import ranked
from ctg_tasks.analysis.rows import Leaderboard, Row, current_runs
from ctg_tasks.analysis.slices import (
    ANALYSES,
    PART,
    Breaking,
    Case,
    Collapse,
    Lengths,
    Slices,
    collapse_of,
    first_to_break,
    lengths_of,
    parts_of,
)
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.output.html.charts import colours_of
from ctg_tasks.output.html.failures import MOST_IN_ALL, MOST_PER_RUN, Failures, sample_failures
from ctg_tasks.output.overview import short_names
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import Sample, estimate_of, read_samples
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
    """One task of one row. Without samples, `failures` is None."""

    run: TaskRun
    score: Estimate
    slices: dict[str, Slices] = field(default_factory=dict)
    lengths: Lengths | None = None
    collapse: Collapse | None = None
    failures: Failures | None = None
    example: str = ""
    breaking: Breaking | None = None
    row: Row = field(init=False)
    label: str = field(init=False)
    colour: str = field(init=False)


@dataclass
class Block:
    """Runs of one task that compare. `variant` counts from 1, or is 0 if there is no other."""

    entries: list[Entry]
    variant: int
    first_variant: TaskRun
    task_title: str

    @property
    def run(self) -> TaskRun:
        """Stands for them all in task, signature, prompts and settings."""
        return self.entries[0].run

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


def read_entries(paths: Paths, sort: str | None) -> tuple[Leaderboard, Models, list[Entry]]:
    """Reads each samples file once, for ranking too. Damaged ones go to `board.skipped`."""
    store = load_runs(paths)
    count = len(current_runs(store.runs))
    quota = max(1, min(MOST_PER_RUN, MOST_IN_ALL // count))
    analysed: dict[TaskRun, Entry] = {}
    progress = tqdm(total=count, desc="Analysing samples", delay=2, leave=False)

    def read(run: TaskRun) -> list[Sample]:
        progress.update()
        analysed[run] = _analysed(run, samples := read_samples(run), quota)
        return samples

    with progress:
        board, entries = ranked(store, sort, read), []
        models = Models(board)
        for row, run in [(owner, run) for owner in board.rows for run in owner.runs.values()]:
            try:
                if run not in analysed and run.samples_path.exists():
                    read(run)
            except CTGError as error:
                _skip(board, row, run, Code.UNUSABLE_FILE(path=run.samples_path, error=error))
            entry = analysed.get(run) or Entry(run, estimate_of(run, run.deciding_metric, None))
            entry.row, entry.label = row, models.names[row]
            entry.colour = models.colours[row.identity]
            entries.append(entry)
    return board, models, entries


def _analysed(run: TaskRun, samples: list[Sample], quota: int) -> Entry:
    parsed, kinds = cache(json.loads), dict[str, list[Case]]()
    # After a checker failed, the run has no figures, and no part of it may have any.
    scored = not all(math.isnan(figure.value) for figure in run.figures.values())
    try:
        # Sorted once here, so that each slice finds its prompts in order.
        for sample in sorted(samples, key=attrgetter("outcome.id")):
            rule = parsed(sample.outcome.constraint)
            kinds.setdefault(rule["kind"], []).append(Case(rule, sample.outcome, sample.prompt))
        kinds[PART] = parts_of(kinds.get("all_of", ()))
        sliced = (
            (analysis.name, analysis.slices(kinds.get(analysis.kind, ()), scored))
            for analysis in ANALYSES
        )
        return Entry(
            run,
            estimate_of(run, run.deciding_metric, Outcomes(sample.outcome for sample in samples)),
            {name: slices for name, slices in sliced if slices},
            lengths_of(kinds.get("sentence_length", ())) if scored else None,
            collapse_of(kinds.get("ordered_keywords", ())) if scored else None,
            sample_failures(run, samples, quota),
            samples[0].prompt[:300],
            first_to_break(kinds.get("all_of", ())) if scored else None,
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CTGError(f"{run.samples_path}: is damaged ({error!r:.80}).") from error


def _skip(board: Leaderboard, row: Row, run: TaskRun, why: Note) -> None:
    """Ranking has already met, and noted, the damaged files of the tasks that it ranks by."""
    if why not in board.skipped:
        board.skipped.append(why)
        row.remark(Code.UNREADABLE_SAMPLES(), [run.task])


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


def failings_of(entries: list[Entry]) -> Iterator[tuple[Entry, Counter[str], int]]:
    """For each model: one of its entries, its causes of failure, and the prompts judged."""
    for _, group in groupby((entry for entry in entries if entry.failures), lambda e: e.row):
        own = list(group)
        failures = [entry.failures for entry in own if entry.failures]
        causes = sum((sampled.causes for sampled in failures), Counter[str]())
        yield own[0], causes, sum(sampled.judged for sampled in failures)
