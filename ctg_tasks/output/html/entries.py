"""What the page keeps of each run, and which runs may share a table."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby

from tqdm import tqdm

from ctg_tasks.analysis.ranking import ranked
from ctg_tasks.analysis.rows import Leaderboard, Row, current_runs
from ctg_tasks.analysis.slices import (
    ANALYSES,
    PART,
    Breaking,
    Case,
    Cases,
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
from ctg_tasks.output.answers import FAILED, OUTCOMES, PASSED
from ctg_tasks.output.html.answers import MENDED, RETRIED, Prompts, Tally
from ctg_tasks.output.html.charts import colours_of
from ctg_tasks.output.overview import short_names
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, estimate_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.judging import sweeping_seldom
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
    score: Estimate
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


def read_entries(paths: Paths, sort: str | None) -> tuple[Leaderboard, Models, list[Entry]]:
    """Reads each samples file once, for ranking too. Damaged ones go to `board.skipped`."""
    store = load_runs(paths)
    count = len(current_runs(store.runs))
    prompts: dict[str, Prompts] = defaultdict(Prompts)
    analysed: dict[TaskRun, Entry] = {}
    progress = tqdm(total=count, desc="Analysing samples", delay=2, leave=False)

    def read(run: TaskRun) -> list[Sample]:
        progress.update()
        samples, retries = read_samples(run), None
        try:
            retries = Retries.of(run, samples) if run.retries_path.exists() else None
        except CTGError as error:
            store.skipped.append(Code.UNUSABLE_FILE(path=run.retries_path, error=error))
        analysed[run] = _analysed(run, samples, prompts[run.task], retries)
        return samples

    with progress, sweeping_seldom():
        board, entries = ranked(store, sort, read), list[Entry]()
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
            entry.number = len(entries)
            entries.append(entry)
    return board, models, entries


def _analysed(
    run: TaskRun, samples: list[Sample], prompts: Prompts, retries: Retries | None
) -> Entry:
    parsed, kinds = cache(json.loads), dict[str, list[Case]]()
    # After a checker failed, the run has no figures, and no part of it may have any.
    scored = not all(math.isnan(figure.value) for figure in run.figures.values())
    is_sample = run.record.is_sample
    try:
        for sample in samples:
            rule = parsed(sample.outcome.constraint)
            kinds.setdefault(rule["kind"], []).append(Case(rule, sample.outcome, sample.prompt))
        kinds[PART] = parts_of(kinds.get("all_of", ()))
        cases = {kind: Cases(rows) for kind, rows in kinds.items()}
        sliced = (
            (analysis.name, analysis.slices(cases[analysis.kind], scored, is_sample))
            for analysis in ANALYSES
            if analysis.kind in cases
        )
        return Entry(
            run,
            estimate_of(run, run.deciding_metric, Outcomes(sample.outcome for sample in samples)),
            {name: slices for name, slices in sliced if slices},
            lengths_of(kinds.get("sentence_length", ())) if scored else None,
            collapse_of(kinds.get("ordered_keywords", ())) if scored and not is_sample else None,
            Tally.of(run, samples, prompts, retries),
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


def failings_of(entries: list[Entry]) -> Iterator[tuple[Entry, int, int, Counter[str]]]:
    """For each model: one of its entries, its failures, its answers, and the reasons."""
    for _, group in groupby((entry for entry in entries if entry.tally), lambda e: e.row):
        own = list(group)
        counts = sum((entry.tally.counts() for entry in own if entry.tally), Counter[str]())
        outcomes = {name: counts.pop(name, 0) for name in (*OUTCOMES, RETRIED, MENDED)}
        yield own[0], outcomes[FAILED], outcomes[FAILED] + outcomes[PASSED], counts
