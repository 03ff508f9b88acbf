"""From the runs' samples to the page's entries, on several cores if there are many."""

import math
import textwrap
from collections import defaultdict

from ctg_tasks.analysis import slices
from ctg_tasks.analysis.ranking import ranked, sorting_columns
from ctg_tasks.analysis.rows import Leaderboard, build_rows
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import HELD
from ctg_tasks.output.html import charts
from ctg_tasks.output.html.answer_data import PromptIndex, Tally
from ctg_tasks.output.html.entries import Entry, Models
from ctg_tasks.output.html.reliability import curves_of
from ctg_tasks.output.html.workers import parallel_map, worker_count
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, estimate_of, estimates_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.judging import reduced_garbage_collection
from ctg_tasks.stats.estimate import Estimate


def read_entries(paths: Paths, sort: str | None) -> tuple[Leaderboard, Models, list[Entry]]:
    """Rank and analyse the runs, reading each samples file once for both. A damaged file is named
    in the leaderboard's `skipped`, and its run is shown without samples."""
    store = load_runs(paths)
    rows = build_rows(store.runs)
    sorting_columns(sort, rows)  # raises for a wrong `sort`, before the long work
    runs = [run for row in rows for run in row.runs.values() if run.samples_path.exists()]
    analysed = _analyse_in_parallel(runs, store.skipped)

    def estimates(run: TaskRun, metrics: list[str]) -> dict[str, Estimate]:
        if isinstance(entry := analysed[run], CTGError):
            raise entry
        is_known = all(metric in entry.estimates for metric in metrics)
        return entry.estimates if is_known else estimates_of(run, metrics)

    board = ranked(store, sort, estimates)
    entries = list[Entry]()
    models = Models(board)
    for row in board.rows:
        for run in row.runs.values():
            if isinstance(entry := analysed.get(run), CTGError):
                why = Code.UNUSABLE_FILE(path=run.samples_path, error=entry)
                if why not in board.skipped:  # ranking has noted the files that it needed
                    board.skipped.append(why)
                    row.remark(Code.UNREADABLE_SAMPLES(), [run.task])
            if not isinstance(entry, Entry):
                metric = run.deciding_metric
                entry = Entry(run, {metric: estimate_of(run, metric, None)})
            entry.row, entry.number = row, len(entries)
            entry.label, entry.colour = models.names[row], models.colours[row.identity]
            entry.is_ranked = run.task in dict(board.groups[models.groups[row] - 1].ranked_by)
            entries.append(entry)
        ladders = [e for e in entries[-len(row.runs) :] if HELD in e.run.record.influence]
        for entry in ladders:
            entry.ladders = ladders
    return board, models, entries


def _analyse_in_parallel(
    runs: list[TaskRun], skipped: list[Note]
) -> dict[TaskRun, Entry | CTGError]:
    """Give each worker a batch of one task's runs, so that it indexes their prompts only once."""
    workers = worker_count(runs)
    by_task = defaultdict[str, list[TaskRun]](list)
    for run in runs:
        by_task[run.task].append(run)
    batches = []
    for task_runs in sorted(by_task.values(), key=lambda runs: -runs[0].record.size):
        size = math.ceil(len(task_runs) / workers)
        batches += [task_runs[start : start + size] for start in range(0, len(task_runs), size)]
    results = parallel_map(_analyse_batch, [(b,) for b in batches], workers, "Analysing samples")
    charts.vega_lite_script()  # takes seconds the first time, so cache it while the workers run
    indexes, analysed = defaultdict[str, PromptIndex](PromptIndex), {}
    for batch, (entries, notes) in zip(batches, results, strict=True):
        skipped += notes
        for run, entry in zip(batch, entries, strict=True):
            analysed[run] = entry
            if isinstance(entry, Entry) and entry.tally:
                entry.run = run  # a worker sends back a copy, and runs are compared by identity
                entry.tally.renumber(indexes[run.task])
    return analysed


@reduced_garbage_collection(1_000_000)  # all of a run's samples
def _analyse_batch(runs: list[TaskRun]) -> tuple[list[Entry | CTGError], list[Note]]:
    """Return each run's entry or error, and notes on the files of retries that were skipped."""
    prompts = PromptIndex()
    entries = list[Entry | CTGError]()
    skipped = list[Note]()
    for run in runs:
        try:
            entries.append(_analyse_run(run, prompts, skipped))
        except CTGError as error:
            entries.append(error)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            entries.append(CTGError(f"{run.samples_path}: is damaged ({error!r:.80})."))
    return entries, skipped


def _analyse_run(run: TaskRun, prompts: PromptIndex, skipped: list[Note]) -> Entry:
    samples = read_samples(run)
    try:
        retries = Retries.of(run, samples) if run.retries_path.exists() else None
    except CTGError as error:
        retries = None
        skipped.append(Code.UNUSABLE_FILE(path=run.retries_path, error=error))
    sliced = slices.SlicedRun(run, samples)
    outcomes = sliced.whole.outcomes
    estimates = {m: estimate_of(run, m, outcomes) for m in {run.deciding_metric, run.headline}}
    tally = Tally(sliced, prompts, retries)
    entry = Entry(run, estimates, sliced.slices, tally=tally, example=_example(samples[0]))
    if slices.is_scored(run):
        entry.lengths = slices.lengths_of(sliced)
        entry.breaking = slices.first_to_break(sliced.cases("all_of").rows)
        if not run.record.is_sample:
            entry.collapse = slices.collapse_of(sliced.cases("ordered_keywords"))
        if run.record.samples > 1:
            entry.curves = curves_of(run, outcomes)
    return entry


def _example(sample: Sample) -> str:
    return textwrap.shorten(sample.prompt[:1000], 240, placeholder=" …")
