"""Responses that are scored outside lm-eval, made into a run as it would make one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctg_tasks.core.json_values import or_null
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.writer import Payloads, folder_name, write_run
from ctg_tasks.scoring.judging import as_sent, score_responses
from ctg_tasks.scoring.summary import RUN_FORMAT, Summary, summarise
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import Item, docs_of


@dataclass(frozen=True)
class ScoredTask:
    """`config` is the task's entry in the results file, and `total` the size of the whole task."""

    name: str
    config: dict[str, Any]
    total: int
    items: Sequence[Item]
    responses: Sequence[str]
    outcomes: Sequence[Outcome]
    summary: Summary

    @property
    def figures(self) -> dict[str, Figure]:
        return {name: Figure.of(each) for name, each in self.summary.estimates.items()}


def score_task(
    name: str,
    config: dict[str, Any],
    total: int,
    items: Sequence[Item],
    responses: Sequence[str],
    settings: Settings,
) -> ScoredTask:
    record = config["metadata"]["ctg"]
    limit = config["generation_kwargs"]["max_gen_toks"] + settings.reasoning_tokens
    responses = [as_sent(response, None, limit, False) for response in responses]
    outcomes = score_responses(items, responses, settings)
    summary = summarise(name, outcomes, record["metrics"], settings)
    record.update(summary.record())
    return ScoredTask(name, config, total, items, responses, outcomes, summary)


def save_scored(output: Path, header: Mapping[str, Any], tasks: Sequence[ScoredTask]) -> Path:
    """Returns the results file."""
    scores = {task.name: _scores(task.name, task.figures) for task in tasks}
    results = {
        "ctg_format_version": RUN_FORMAT,
        "results": scores | _group_scores({task.name: task.figures for task in tasks}),
        "configs": {task.name: task.config for task in tasks},
        "versions": {task.name: task.config["metadata"]["version"] for task in tasks},
        "higher_is_better": {
            task.name: {name: METRICS[name].higher_is_better for name in task.summary.estimates}
            for task in tasks
        },
        "n-samples": {
            task.name: {"original": task.total, "effective": len(task.items)} for task in tasks
        },
        **header,
    }
    samples = {task.name: _samples(task) for task in tasks}
    return write_run(output / folder_name(header["model_name"]), results, samples)


def _scores(name: str, figures: Mapping[str, Figure]) -> dict[str, Any]:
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
        if figures.keys() >= set(members := [each.name for each in catalog.definitions(name)]):
            means = {}
            for metric in (entry["metric"] for entry in file.data["aggregate_metric_list"]):
                parts = [figures[member][metric] for member in members]
                error = math.sqrt(sum(part.stderr**2 for part in parts)) / len(parts)
                means[metric] = Figure(sum(part.value for part in parts) / len(parts), stderr=error)
            groups[name] = _scores(name, means)
    return groups


def _samples(task: ScoredTask) -> Iterator[dict[str, Any]]:
    headline = task.config["metadata"]["ctg"]["role"]["headline"]
    payloads = Payloads(list(task.summary.estimates), headline)
    return (
        {
            "doc_id": number,
            "doc": doc,
            "resps": [[response]],
            "filtered_resps": [outcome.answer],
            "filter": "none",
            "metrics": payloads.keys,
            **payloads.of(outcome, response),
        }
        for number, (doc, response, outcome) in enumerate(
            zip(docs_of(task.items), task.responses, task.outcomes, strict=True)
        )
    )
