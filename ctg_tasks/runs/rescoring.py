"""Scoring saved generations again, with no model."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.core.settings import Settings
from ctg_tasks.io.files import PathLike, Paths, as_paths
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.runs.judgements import Judgement, save_judgement
from ctg_tasks.runs.migrations import why_not_rescorable
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample, items_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.runs.writer import ScoredTask, save_scored, score_task
from ctg_tasks.scoring.signature import sign, split_signature
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.own.plugins import load_plugins
from ctg_tasks.tasks.suite import EVERY_TASKS_METRICS, with_readings

logger = logging.getLogger(__name__)

_DRAFT = ".unfinished"
_PROMPT_SETTINGS = (
    "seed",
    "samples",
    "templates",
    "num_fewshot",
    "reasoning_tokens",
    "chat_template",
)


def rescore(
    run: PathLike,
    output: PathLike | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    neural: bool = False,
    include_path: Paths = (),
) -> Path:
    """Score a run's responses again with today's checkers, and return the new folder.

    Args:
        run: An output folder or one results file. It is not changed.
        output: A new or empty folder. By default, one named after `run` and beside it.
        settings: `ctg_` settings that replace the run's own.
        neural: Add `pbleurt` and `perplexity` to the tasks that have `pbleu`.
        include_path: Suites of your own, to score by their reading and constraint classes.
    """
    store = load_runs(run)
    changes = dict(settings or {})
    Settings.from_metadata(changes, only_ours=True)
    target = _output_folder(Path(run), output)
    if neural and not any("pbleu" in task_run.figures for task_run in store.runs):
        raise CTGError(f"--neural applies to the ordered_commongen tasks, and {run} has none.")
    catalog = Catalog(as_paths(include_path))
    by_file: dict[Path, list[TaskRun]] = {}
    for task_run in store.runs:
        _changed_settings(task_run, changes)  # fail before anything is written
        load_task_plugins(task_run, catalog)
        by_file.setdefault(task_run.path, []).append(task_run)
    # Readers skip a hidden folder, so a killed job leaves nothing that looks complete.
    draft = target / _DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    for runs in by_file.values():
        tasks = []
        for task_run in runs:
            try:
                samples = read_samples(task_run)
            except CTGError as error:
                store.skipped.append(Code.UNUSABLE_FILE(path=task_run.samples_path, error=error))
                continue
            new_settings = _changed_settings(task_run, changes)
            scored = _rescored(task_run, samples, new_settings, neural, catalog)
            if problem := why_not_rescorable(scored.outcomes):
                path = task_run.samples_path
                store.skipped.append(Code.UNUSABLE_FILE(path=path, error=f"{path}: {problem}"))
            else:
                tasks.append(scored)
        if tasks:
            saved = load_runs(save_scored(draft, runs[0].job, tasks)).runs
            _rescore_retries(runs, saved, store.skipped)
            _keep_verdicts(runs, saved, tasks)
    if not draft.exists():
        raise CTGError("\n".join([f"{run} has no samples to score again.", *store.skipped]))
    for folder in list(draft.iterdir()):
        folder.rename(target / folder.name)
    draft.rmdir()
    for problem in store.skipped:
        logger.warning("Skipped %s", problem)
    return target


def _rescore_retries(old: list[TaskRun], new: list[TaskRun], skipped: list[Note]) -> None:
    for before, after in product(old, new):
        if before.task == after.task and before.retries_path.exists():
            try:
                Retries.of(before).rescored(after).save()
            except CTGError as error:
                skipped.append(Code.UNUSABLE_FILE(path=before.retries_path, error=error))


def _keep_verdicts(old: list[TaskRun], new: list[TaskRun], scored: list[ScoredTask]) -> None:
    """Copies the judges' verdicts on the answers that are unchanged, and makes their figures."""
    outcomes = {task.record.name: task.outcomes for task in scored}
    for before, after in product(old, new):
        for one in before.judgements if before.task == after.task else ():
            rows = outcomes[after.task]
            kept = Judgement.of(after.record, one.judge, rows, one.verdicts, one.sample_size)
            kept.date = one.date
            save_judgement(after.verdicts_path, kept)


def _output_folder(run: Path, output: PathLike | None) -> Path:
    source = run.resolve() if run.is_dir() else run.resolve().parent
    target = Path(output) if output else source.with_name(f"{source.name}-rescored")
    if target.exists() and (target.is_file() or any(p.name != _DRAFT for p in target.iterdir())):
        raise CTGError(f"{target} exists and is not empty. Give a new folder with --output.")
    return target


def _changed_settings(run: TaskRun, changes: Mapping[str, Any]) -> Settings:
    """The run's settings with the user's changes. It raises for one that needs new answers."""
    before = Settings.from_metadata(run.record.settings).to_metadata()
    settings = Settings.from_metadata(before | dict(changes))
    for name in (f"ctg_{name}" for name in _PROMPT_SETTINGS):
        if settings.to_metadata().get(name) != before.get(name):
            raise CTGError(f"{name} changes what is asked, so it needs a new run of the model.")
    return settings


def load_task_plugins(run: TaskRun, catalog: Catalog) -> list[str]:
    """Load the task's own constraint classes, and return their files' digests. Code is loaded only
    from suites that the user names, never from a path in a results file."""
    if run.task in catalog.files:
        return load_plugins(catalog.definitions(run.task)[0])
    if "plugins" in split_signature(run.record.signature):
        raise CTGError(f"{run.task} has constraint classes of its own. Add --include-path FOLDER.")
    return []


def _rescored(
    run: TaskRun, samples: Sequence[Sample], settings: Settings, neural: bool, catalog: Catalog
) -> ScoredTask:
    """Scores the samples under today's definition of the task, with the metrics it has gained."""
    task, metrics = run.record, list(run.record.figures)
    items = items_of(run, samples)
    if run.task in catalog.files:
        definition = catalog.definitions(run.task)[0]
        metrics += definition.suite.metrics or ()
        role, english = definition.role(metrics), definition.suite.english
        task = task.changed(version=definition.version, role=role, english=english)
        items = with_readings(items, definition)
    metrics += EVERY_TASKS_METRICS
    if neural and "pbleu" in metrics:
        metrics += NEURAL
    metrics = list(dict.fromkeys(metrics))
    digests = load_task_plugins(run, catalog)
    fields = split_signature(task.signature)
    scoring = settings.for_suite(task.english)
    uses_parser, readings = "parser" in fields, {item.reading for item in items}
    signature = sign(
        task.version, fields["items"], uses_parser, metrics, scoring, digests, readings
    )
    task = task.changed(signature=signature, metrics=metrics, settings=settings.to_metadata())
    completions = [sample.outcome.completion for sample in samples]
    return score_task(task, items, completions)
