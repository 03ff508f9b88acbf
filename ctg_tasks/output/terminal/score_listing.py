"""`ctg show`: a task's score by rule and by tag, and its judge's figures, as a table or as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from ctg_tasks.analysis.slices import Slice, SlicedRun, analysis_named
from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.io.display import printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.sense import SENSE_METRICS
from ctg_tasks.output.overview import shown, shown_interval
from ctg_tasks.output.tables import figure_fields
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Figure

_LEGEND = "Brackets are 95% confidence intervals."
_OF_RULES = "A rule's figure is the share of answers that kept it, whatever else they broke."


class _Score(NamedTuple):
    """A run's figure on one `slice` of its prompts, or on them all."""

    title: str
    metric: str
    figure: Figure
    prompts: int
    slice: Slice | None = None
    where: dict[str, str] = {}  # noqa: RUF012  (never changed)


def _scores(run: TaskRun) -> Iterator[_Score]:
    for metric in (run.deciding_metric, *SENSE_METRICS):
        if metric in run.figures:
            title = METRICS[metric].title if metric in SENSE_METRICS else "Score"
            yield _Score(title, metric, run.figures[metric], run.record.size)
    for name, slices in SlicedRun(run, read_samples(run)).slices.items():
        if (analysis := analysis_named(name)).counts_failures:
            for key, one in slices.items():
                where = {"rule": str(key)}
                if not analysis.is_by_rule:
                    where = {"tag": analysis.title, "value": str(key)}
                for metric, figure in one.figures.items():
                    yield _Score(analysis.label(key), metric, figure, one.prompts, one, where)


def _cell(score: _Score | None) -> str:
    if score is None:
        return "-"
    if (one := score.slice) and one.has_too_few and score.figure.value >= 0:  # and not NaN
        return f"{one.answers - one.failures} of {one.answers} passed: too few to say"
    is_rate = METRICS[score.metric].is_rate
    interval = shown_interval(score.figure, is_rate)
    return f"{shown(score.figure.value, is_rate)} ({interval})".removesuffix(" ()")


def show_scores(tasks: Sequence[Sequence[TaskRun]], names: Sequence[str]) -> None:
    """Print a table for each task, with a column for each of its runs."""
    out, has_rules = console(), False
    for runs in tasks:
        by_run = [{(s.title, *s.where): s for s in _scores(run)} for run in runs]
        lines = {key: score for own in by_run for key, score in own.items()}
        has_rules |= any("rule" in line.where for line in lines.values())
        rows = (
            [printable(line.title), f"{line.prompts:,}", *(_cell(own.get(key)) for own in by_run)]
            for key, line in lines.items()
        )
        out.print("", table([printable(runs[0].record.role.title), "Prompts", *names], rows))
        for name, run in zip(names, runs, strict=True):
            if judged := run.judgement:
                out.print(plain(printable(f"{name}: {judged.counts}, by {judged.judge.summary}.")))
    if tasks:
        out.print(plain(f"{_LEGEND} {_OF_RULES}" if has_rules else _LEGEND, "dim"))


def scores_as_json(tasks: Sequence[Sequence[TaskRun]]) -> list[dict[str, Any]]:
    return [
        {
            **asdict(run.identity),
            "task": run.task,
            **score.where,
            "metric": score.metric,
            "prompts": score.prompts,
            "score": figure_fields(score.figure),
            **(_judge_fields(run) if score.metric in SENSE_METRICS else {}),
            "format_version": TABLE_FORMAT,
        }
        for runs in tasks
        for run in runs
        for score in _scores(run)
    ]


def _judge_fields(run: TaskRun) -> dict[str, Any]:
    assert run.judgement is not None
    judge = run.judgement.judge
    rates = {
        "sensible_rejected": judge.error_rate(True),
        "senseless_accepted": judge.error_rate(False),
    }
    return {"judge": {"name": judge.label, **rates}}
