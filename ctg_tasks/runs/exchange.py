"""Prompts out and responses in, for generation that happens elsewhere."""

import logging
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.wording import listed_words
from ctg_tasks.io.files import PathLike, Paths, as_paths
from ctg_tasks.io.records import Record, read_records, records_of
from ctg_tasks.runs.record import JobConfig, SavedRun, SavedTask
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.judging import with_request_details
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.scoring.trust import diagnose
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import Catalog, is_shipped, shipped_files
from ctg_tasks.tasks.item import Item, as_completion, as_messages, completion_stops, repeated
from ctg_tasks.tasks.own.rows import response_of, text_of
from ctg_tasks.tasks.suite import Suite, load_suite

logger = logging.getLogger(__name__)

EXPORT_FORMAT = 1


def export(
    tasks: str | Iterable[str],
    *,
    limit: int | None = None,
    settings: Mapping[str, Any] | None = None,
    include_path: Paths = (),
) -> list[dict[str, Any]]:
    """The prompts of tasks or groups, as JSON values. `limit` keeps the first of each task.

    With the setting `ctg_samples`, a prompt has a row for each `sample` number.
    """
    given = Settings.from_metadata(settings or {}, only_ours=True)
    rows: list[dict[str, Any]] = []
    for definition in Catalog(as_paths(include_path)).definitions(tasks):
        # A mistake in a team's suite must show before anyone generates. Ours need no parser yet.
        is_ours = is_shipped(definition)
        suite = load_suite(definition, given) if is_ours else prepare(definition, given)[0]
        has_turns = any(len(item.conversation) > 1 for item in suite.items)
        for item, doc in zip(suite.items, suite.docs[:limit], strict=False):
            tokens = suite.limits.of(item.tags)
            row: dict[str, Any] = {"task": suite.name, **doc, "max_new_tokens": tokens}
            if has_turns:  # then every row has `messages`, which hold the context
                row.pop("context", None)
                row["prompt"] = as_completion(item)
                row["stop"] = completion_stops(item)
                row["messages"] = as_messages(item)
            numbers = [{"sample": n} for n in range(suite.samples)] if suite.samples > 1 else [{}]
            rows += ({**row, **number, "format_version": EXPORT_FORMAT} for number in numbers)
    return rows


def score(
    tasks: str | Iterable[str],
    file: PathLike | Iterable[Mapping[str, Any]],
    output: PathLike | None = None,
    *,
    model: str | None = None,
    partial: bool = False,
    settings: Mapping[str, Any] | None = None,
    include_path: Paths = (),
) -> dict[str, dict[str, Figure]]:
    """Score `id` and `response` rows, and return the figures by task and metric.

    Args:
        tasks: What was exported.
        file: A file of rows, or the rows as dicts. Missing, repeated or unknown ids raise an
            error that lists them. A `sample` column numbers several responses to one id.
        output: A folder to save the run in, for the leaderboard.
        model: The run's name. By default, the file's path without its suffix. Rows in memory
            need one in order to be saved.
        partial: Accept missing ids. The run then counts as a trial, like one with `--limit`.
        settings: The `ctg_` settings of the export.
        include_path: Suites of your own.
    """
    given = Settings.from_metadata(settings or {}, only_ours=True)
    definitions = Catalog(as_paths(include_path)).definitions(tasks)
    benchmarks = [prepare(definition, given) for definition in definitions]
    if isinstance(file, str | os.PathLike):
        source = str(file)
        name = model or str(Path(file).with_suffix(""))
        expected = 'the columns "id" and "response"'
        records = read_records(Path(file), {"id", "response"}.issubset, expected)
    elif model or output is None:
        source = "The list of rows"
        name = model or ""
        records = records_of(file)
    else:
        raise CTGError("A saved run needs a name. Add model=NAME.")
    responses = _match_ids(records, [suite for suite, _ in benchmarks], source, partial)
    del records  # a large file's rows take as much memory as their scoring
    scored = []
    for suite, signature in benchmarks:
        if by_key := responses[suite.name]:
            saved = SavedTask.before_running(suite, signature).changed(generated_elsewhere=True)
            items = repeated(suite.items, 1 + max(sample for _, sample in by_key))
            items = [item for item in items if item.key in by_key]
            scored.append(score_task(saved, items, [by_key[item.key] for item in items]))
    for task, *_, outcomes in scored:
        if warning := diagnose(task.name, outcomes, model, None, None):
            logger.warning(warning)
    if output is not None:
        config = JobConfig(model="external", model_args={"model": name})
        job = SavedRun(model_name=name, date=time.time(), config=config)
        save_scored(Path(output), job, scored)
    return {task.name: task.figures for task, *_ in scored}


def _match_ids(
    records: list[Record], suites: list[Suite], path: str, partial: bool
) -> dict[str, dict[tuple[str, int], Completion]]:
    """Each task's responses by id and sample. Raises for ids that are missing or do not fit."""
    prompts = {suite.name: {item.id: item for item in suite.items} for suite in suites}
    found: dict[str, dict[str, dict[str, Completion]]] = {name: {} for name in prompts}
    faults: dict[str, list[str]] = {}
    for record in records:
        name, task, prompt = (text_of(record, column) for column in ("id", "task", "prompt"))
        label = str(record.fields.get("sample", "")).strip()
        if not name:
            raise CTGError(f'{record.where}: has no "id". Keep the one that `ctg export` gave.')
        response = with_request_details(response_of(record), prompt)
        owners = [owner for owner, known in prompts.items() if name in known]
        if len(owners) > 1:
            owners = [owner for owner in owners if owner == task] or owners
        if not owners:
            fault = "unknown"
        elif len(owners) > 1:
            fault = 'in several tasks, with no "task" column to tell which'
        elif task != owners[0] and task in shipped_files():
            fault = f"from the task {task}"
        elif prompt and not _is_prompt_of(prompt, prompts[owners[0]][name]):
            fault = "given with another prompt, so from another task or other settings"
        elif label in found[owners[0]].setdefault(name, {}):
            fault = "repeated"
        else:
            found[owners[0]][name][label] = response
            continue
        faults.setdefault(fault, []).append(name)
    responses, missing, incomplete = {}, list[str](), list[str]()
    for suite in suites:
        own = found[suite.name]
        samples = max([suite.samples, *map(len, own.values())])
        missing += [name for name in prompts[suite.name] if name not in own]
        incomplete += [name for name, by_label in own.items() if len(by_label) < samples]
        # A prompt that lacks samples is left out whole, so that all the others count alike.
        responses[suite.name] = {
            (name, number): by_label[label]
            for name, by_label in own.items()
            if len(by_label) == samples
            for number, label in enumerate(sorted(by_label, key=lambda text: (len(text), text)))
        }
    lacking = {"missing": missing, "missing some samples": incomplete}
    if faults or ((missing or incomplete) and not (partial and any(responses.values()))):
        problems = [_describe(fault, ids) for fault, ids in (faults | lacking).items() if ids]
        remedy = (
            "Name the tasks and settings of the export, and give each of its ids once, or once "
            'for each number in a "sample" column.'
            if faults
            else "Add them, or use --partial to score without them."
        )
        raise CTGError("\n".join([f"{path} was not scored.", *problems, remedy]))
    for fault, ids in lacking.items():
        if ids:
            logger.warning("%s: %s", path, _describe(f"{fault}, and are left out", ids))
    return responses


def _is_prompt_of(sent: str, item: Item) -> bool:
    """Whether `sent` is the item's prompt. It may have a chat template, but no other examples."""
    sent = " ".join(sent.split())
    parts = [item.prompt, *(example.answer for example in item.examples)]
    if sent != " ".join(item.prompt.split()):  # the request alone says nothing of what preceded it
        parts += [turn.content for turn in item.context]
    ours = " ".join(as_completion(item).split())
    # A few-shot prompt begins with "Task: ", and has an " Answer: " for each example.
    has_more_shots = sent.startswith("Task: ") and sent.count(" Answer: ") > ours.count(" Answer: ")
    return all(" ".join(part.split()) in sent for part in parts) and not has_more_shots


def _describe(fault: str, ids: list[str]) -> str:
    return f"{len(ids)} {'id is' if len(ids) == 1 else 'ids are'} {fault}: {listed_words(ids)}"
