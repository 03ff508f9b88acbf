"""The one writer of runs, in lm-eval's layout. lm-eval's own only warns when it fails."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from more_itertools import unique_everseen

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.json_values import or_null
from ctg_tasks.io.files import write_atomically
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE, Mean
from ctg_tasks.metrics.outcomes import Outcome, numbered
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.runs.identity import known_model_args, public_settings
from ctg_tasks.runs.migrations import VERDICT
from ctg_tasks.runs.record import RUN_FORMAT, SavedRun, SavedTask
from ctg_tasks.scoring.judging import (
    CHECKER_ERROR,
    score_responses,
    summarise,
    with_request_details,
)
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import Item, docs_of, key_in

Samples = Mapping[str, Iterable[Mapping[str, Any]]]
# The verdict in words, for loggers' tables. W&B refuses a column of whole verdicts, which vary.
_REASON = "ctg_reason"


def folder_name(model: str) -> str:
    """As lm-eval names a model's folder, but never hidden or too long."""
    return re.sub(r"[\"<>:/|\\?*\[\]\x00-\x1f]+", "__", model).lstrip(".")[-150:] or "model"


def write_run(folder: Path, results: Mapping[str, Any], samples: Samples) -> Path:
    """Writes a run and returns its results file. That comes last, so no partial run is left."""
    stamp = datetime.now().isoformat(timespec="microseconds").replace(":", "-")
    for task, rows in samples.items():
        # To keep its processes in step, lm-eval may ask for one answer twice.
        distinct = unique_everseen(rows, key=lambda row: key_in(row["doc"]))
        write_rows(folder / f"samples_{task}_{stamp}.jsonl", map(_as_logged, distinct))
    summary = as_plain_json(results)
    summary["config"]["model_args"] = known_model_args(summary["config"]["model_args"])
    for config in summary["configs"].values():
        config["generation_kwargs"] = public_settings(config["generation_kwargs"])
        record = config["metadata"]["ctg"]
        record["default_generation"] = public_settings(record["default_generation"])
    path = folder / f"results_{stamp}.json"
    write_atomically(path, json.dumps(summary, indent=2).encode())
    return path


def write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_atomically(path, (f"{_as_json(row)}\n".encode() for row in rows))


def _as_logged(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """The row with its request's arguments in lm-eval's layout, and without their secrets."""
    arguments = {
        f"gen_args_{number}": {"arg_0": prompt, "arg_1": public_settings(settings)}
        for number, (prompt, settings) in enumerate(row.get("arguments", ()))
    }
    return {**row, "arguments": arguments} if arguments else row


def as_plain_json(value: object) -> Any:
    """A deep copy that holds only JSON's own types, with None for NaN."""
    return json.loads(_as_json(value), parse_constant=lambda _: None)


def _as_json(value: object) -> str:
    """A number of numpy's or torch's becomes Python's, and any other unknown type its text."""
    return json.dumps(value, default=lambda odd: odd.item() if hasattr(odd, "item") else str(odd))


def answer_metrics(metrics: Iterable[str]) -> dict[str, Mean]:
    """The metrics that are a mean of one number for each answer. The score comes first, since
    some readers take the first for the answer's result."""
    names = sorted(metrics, key=lambda name: name != SOUND_SCORE)
    return {name: mean for name in names if isinstance(mean := METRICS[name].compute, Mean)}


def metric_list(metrics: Iterable[str]) -> list[dict[str, str]]:
    """For a task's config. Loggers make a column of each, so every row must have these keys."""
    means = [{"metric": name, "aggregation": "mean"} for name in answer_metrics(metrics)]
    return [*means, {"metric": _REASON}]


def answer_fields(outcome: Outcome, metrics: Mapping[str, Mean]) -> dict[str, Any]:
    """What a row says of its answer: each metric's number or None, and the verdict."""
    verdict = outcome.verdict.to_dict()
    verdict |= {"generation": _generation_fields(outcome), SOUND_SCORE: outcome.sound_score}
    numbers = {name: _number(mean, outcome) for name, mean in metrics.items()}
    return {**numbers, _REASON: outcome.verdict.explanation, VERDICT: verdict}


def names_with_numbers(fields: Mapping[str, Any]) -> list[str]:
    """A row's `metrics`."""
    return [name for name, value in fields.items() if isinstance(value, float)]


def _number(mean: Mean, outcome: Outcome) -> float | None:
    if CHECKER_ERROR in outcome.verdict.flags:
        return None
    try:
        value = mean.value(outcome)
        return None if value is None else or_null(float(value))
    except Exception:  # raising would lose the generations, and `summarise` logs the cause
        return None


def _generation_fields(outcome: Outcome) -> dict[str, Any]:
    """What a samples file keeps of a completion, beside its text."""
    completion = outcome.completion
    fields: dict[str, Any] = {
        "tokens": completion.usage.completion_tokens,
        "limit": completion.token_limit,
        "cut_off": outcome.cut_off,
        "estimated": completion.cut_off is None,
        "in_reasoning": bool(completion.starts_in_reasoning),
        "degenerate": outcome.degenerate,
        "tries": msgspec.to_builtins(list(completion.usages)),
    }
    if completion.ended_early:
        fields["ended_early"] = True
    if completion.request:
        fields["server"] = {
            "finish_reason": completion.finish_reason,
            "refused": completion.refused,
            "prompt_tokens": completion.usage.prompt_tokens,
            "reasoning_tokens": completion.usage.reasoning_tokens,
            "reasoning": completion.reasoning,
            "sent": completion.request.sent,
            "rejected": completion.request.rejected,
        }
    return fields


class ScoredTask(NamedTuple):
    record: SavedTask
    items: Sequence[Item]
    outcomes: Sequence[Outcome]


def score_task(
    task: SavedTask, items: Sequence[Item], completions: Sequence[Completion]
) -> ScoredTask:
    """Scores one completion for each item."""
    settings, limits = task.scoring_settings, task.limits
    if settings.english:
        load_english_test()  # now, so that a missing model is a clear error and no flagged verdict
    completions = [
        with_request_details(completion, token_limit=completion.token_limit or limits.of(item.tags))
        for item, completion in zip(items, completions, strict=True)
    ]
    if any(item.sample for item in items):
        task = task.changed(metrics=list(dict.fromkeys([*task.metrics, *RELIABILITY])))
    outcomes = score_responses(items, completions, settings, task.role.headline)
    summary = summarise(task.name, outcomes, task.metrics, settings)
    return ScoredTask(task.with_scores(summary), items, outcomes)


def save_scored(output: Path, job: SavedRun, scored: Sequence[ScoredTask]) -> Path:
    """Saves the tasks as one run in the model's folder, and returns its results file."""
    figures = {task.record.name: task.record.figures for task in scored}
    results: dict[str, Any] = defaultdict(dict, ctg_format_version=RUN_FORMAT)
    for task, *_ in scored:
        config = {
            "output_type": "generate_until",
            "metric_list": metric_list(filter(task.shows, task.metrics)),
            "generation_kwargs": task.generation,
            "metadata": task.to_metadata(),
        }
        directions = {metric: METRICS[metric].higher_is_better for metric in task.metrics}
        results["results"][task.name] = _scores(task.name, task.figures)
        results["configs"][task.name] = {"task": task.name, **config}
        results["versions"][task.name] = task.version
        results["higher_is_better"][task.name] = directions
        results["n-samples"][task.name] = {"original": task.total, "effective": task.size}
    results["results"] |= _group_scores(figures)
    results |= job.model_dump(by_alias=True, exclude_unset=True)
    samples = {task.record.name: map(_with_request, sample_rows(task)) for task in scored}
    return write_run(output / folder_name(job.model_name or job.identity.model), results, samples)


def _with_request(row: dict[str, Any]) -> dict[str, Any]:
    """Other tools look here for what was asked. It lacks any template, examples or context."""
    return row | {"target": row["doc"]["constraint"], "arguments": [(row["doc"]["prompt"], {})]}


def _scores(name: str, figures: Mapping[str, Figure]) -> dict[str, Any]:
    """A task's or a group's entry in lm-eval's `results`."""
    scores: dict[str, Any] = {"name": name, "alias": name}
    for metric, figure in figures.items():
        scores[f"{metric},none"] = or_null(figure.value)
        scores[f"{metric}_stderr,none"] = or_null(figure.stderr)
    return scores


def _group_scores(figures: Mapping[str, Mapping[str, Figure]]) -> dict[str, Any]:
    """The unweighted means of the shipped groups whose tasks are all here, as lm-eval has them."""
    catalog, groups = Catalog(), {}
    for name, file in catalog.files.items():
        if "aggregate_metric_list" not in file.data:
            continue
        members = [task.name for task in catalog.definitions(name)]
        if all(member in figures for member in members):
            means = {}
            for metric in (entry["metric"] for entry in file.data["aggregate_metric_list"]):
                parts = [figures[member][metric] for member in members]
                error = math.sqrt(sum(part.stderr**2 for part in parts)) / len(parts)
                means[metric] = Figure(sum(part.value for part in parts) / len(parts), stderr=error)
            groups[name] = _scores(name, means)
    return groups


def sample_rows(task: ScoredTask) -> Iterator[dict[str, Any]]:
    metrics = answer_metrics(filter(task.record.shows, task.record.metrics))
    numbers = numbered(item.id for item in task.items).tolist()
    for number, doc, outcome in zip(numbers, docs_of(task.items), task.outcomes, strict=True):
        fields = answer_fields(outcome, metrics)
        yield {
            "doc_id": number,
            "doc": doc,
            "resps": [[outcome.completion.text]],
            "filtered_resps": [outcome.answer],
            "filter": "none",
            "metrics": names_with_numbers(fields),
            **fields,
        }
