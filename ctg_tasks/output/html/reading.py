"""From the runs' samples to the page's entries, on several cores if there are many."""

import json
import math
from collections import defaultdict
from functools import lru_cache

from ctg_tasks.analysis.ranking import ranked, sorting_columns
from ctg_tasks.analysis.rows import Leaderboard, Row, build_rows
from ctg_tasks.analysis.slices import (
    ANALYSES,
    PART,
    Case,
    Cases,
    collapse_of,
    first_to_break,
    lengths_of,
    parts_of,
)
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.output.html import charts
from ctg_tasks.output.html.answers import Prompts, Tally
from ctg_tasks.output.html.entries import Entry, Models
from ctg_tasks.output.html.workers import shared_out, workers_for
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, estimate_of, estimates_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.judging import sweeping_seldom
from ctg_tasks.stats.estimate import Estimate

_parsed = lru_cache(maxsize=8192)(json.loads)


def read_entries(paths: Paths, sort: str | None) -> tuple[Leaderboard, Models, list[Entry]]:
    """Reads each samples file once, for ranking too. Damaged ones go to `board.skipped`."""
    store = load_runs(paths)
    rows = build_rows(store.runs)
    sorting_columns(sort, rows)  # for its error, before the long work
    runs = [run for row in rows for run in row.runs.values() if run.samples_path.exists()]
    found = _read(runs, store.skipped)

    def estimates(run: TaskRun, metrics: list[str]) -> dict[str, Estimate]:
        if isinstance(entry := found[run], CTGError):
            raise entry
        is_known = entry.estimates.keys() >= {*metrics}
        return entry.estimates if is_known else estimates_of(run, metrics)

    board, entries = ranked(store, sort, estimates), list[Entry]()
    models = Models(board)
    for row, run in [(owner, run) for owner in board.rows for run in owner.runs.values()]:
        if isinstance(entry := found.get(run), CTGError):
            _skip(board, row, run, Code.UNUSABLE_FILE(path=run.samples_path, error=entry))
        if not isinstance(entry, Entry):
            entry = Entry(run, {run.deciding_metric: estimate_of(run, run.deciding_metric, None)})
        entry.row, entry.label = row, models.names[row]
        entry.colour = models.colours[row.identity]
        entry.number = len(entries)
        entries.append(entry)
    return board, models, entries


def _read(runs: list[TaskRun], skipped: list[Note]) -> dict[TaskRun, Entry | CTGError]:
    workers, by_task = workers_for(runs), defaultdict[str, list[TaskRun]](list)
    for run in runs:
        by_task[run.task].append(run)
    parts = [
        own[start : start + size]
        for own in sorted(by_task.values(), key=lambda own: -own[0].record.size)
        for size in [math.ceil(len(own) / workers)]
        for start in range(0, len(own), size)
    ]
    prompts, found = defaultdict[str, Prompts](Prompts), dict[TaskRun, Entry | CTGError]()
    results = shared_out(_entries, parts, workers, "Analysing samples")
    charts.library()  # takes seconds the first time, which the workers need not wait for
    for part, (entries, notes) in zip(parts, results, strict=True):
        skipped += notes
        found.update(zip(part, entries, strict=True))
        for run, entry in zip(part, entries, strict=True):
            if isinstance(entry, Entry) and entry.tally:
                entry.run, entry.tally = run, entry.tally.among(prompts[run.task])
    return found


@sweeping_seldom(1_000_000)  # all of a run's samples
def _entries(runs: list[TaskRun]) -> tuple[list[Entry | CTGError], list[Note]]:
    """Of some runs of one task, and what was skipped beside them."""
    prompts, entries, skipped = Prompts(), list[Entry | CTGError](), list[Note]()
    for run in runs:
        try:
            entries.append(_analysed(run, read_samples(run), prompts, skipped))
        except CTGError as error:
            entries.append(error)
    return entries, skipped


def _analysed(run: TaskRun, samples: list[Sample], prompts: Prompts, skipped: list[Note]) -> Entry:
    try:
        retries = Retries.of(run, samples) if run.retries_path.exists() else None
    except CTGError as error:
        retries = None
        skipped.append(Code.UNUSABLE_FILE(path=run.retries_path, error=error))
    kinds = defaultdict[str, list[Case]](list)
    # After a checker failed, the run has no figures, and no part of it may have any.
    scored = not all(math.isnan(figure.value) for figure in run.figures.values())
    is_sample = run.record.is_sample
    try:
        for sample in samples:
            rule = _parsed(sample.outcome.constraint)
            kinds[rule["kind"]].append(Case(rule, sample.outcome, sample.prompt))
        cases, none = {kind: Cases(rows) for kind, rows in kinds.items()}, Cases(())
        only = next(iter(cases.values())).outcomes if len(cases) == 1 else None
        outcomes = only or Outcomes(sample.outcome for sample in samples)
        if parts := parts_of(kinds["all_of"]):
            cases[PART] = Cases(parts)
        sliced = (
            (analysis.name, analysis.slices(cases[analysis.kind], scored, run.record.shows))
            for analysis in ANALYSES
            if analysis.kind in cases
        )
        ranked_by = {run.deciding_metric, run.headline}
        return Entry(
            run,
            {name: estimate_of(run, name, outcomes) for name in ranked_by},
            {name: slices for name, slices in sliced if slices},
            lengths_of(cases.get("sentence_length", none)) if scored else None,
            collapse_of(cases.get("ordered_keywords", none)) if scored and not is_sample else None,
            Tally.of(run, samples, prompts, retries),
            samples[0].prompt[:300],
            first_to_break(kinds["all_of"]) if scored else None,
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CTGError(f"{run.samples_path}: is damaged ({error!r:.80}).") from error


def _skip(board: Leaderboard, row: Row, run: TaskRun, why: Note) -> None:
    """Ranking has already met, and noted, the damaged files of the tasks that it ranks by."""
    if why not in board.skipped:
        board.skipped.append(why)
        row.remark(Code.UNREADABLE_SAMPLES(), [run.task])
