"""`ctg compare`."""

import json
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from ctg_tasks import results
from ctg_tasks.analysis.comparison import Comparison, Flip, MetricChange
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.cli.options import Format, TableOrJson
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.io.display import interval, number, printable
from ctg_tasks.output.terminal import console, emit, plain, say, table
from ctg_tasks.stats.estimate import ALPHA

_LEGEND = (
    "! is a regression. p is paired, clustered and corrected for the number of metrics, and * is "
    "below 0.05. Detectable is the true difference that p would find four times in five."
)


def compare(
    a: Annotated[
        Path,
        typer.Argument(help="The baseline's folder or results file; or, alone, a training run's."),
    ],
    b: Annotated[Path | None, typer.Argument(help="The other model's.")] = None,
    format: Format = TableOrJson.table,
    flips: Annotated[int, typer.Option(min=0, help="Flips to show each way, for each task.")] = 2,
    fail_on_regression: Annotated[
        bool,
        typer.Option(
            "--fail-on-regression", help="Exit with 1 if the overall score or a headline is worse."
        ),
    ] = False,
    tolerance: Annotated[float, typer.Option(help="A drop that is accepted, such as 0.02.")] = 0.0,
) -> None:
    """Test whether B really differs from A, or find the best step of one training run."""
    comparison: Comparison | None
    if b is None:
        steps = results.compare_steps(a, tolerance=tolerance)
        comparison, notes, data = steps.last, steps.notes, _steps_as_json(steps)
    else:
        comparison = results.compare(a, b, tolerance=tolerance)
        notes, data = comparison.notes, comparison.to_list()
    for note in notes + (comparison.refused if comparison else []):
        say(f"Note: {printable(note)}")
    if format is TableOrJson.json:
        for warning in comparison.warnings if comparison and b else ():
            say(f"Warning: {printable(warning)}")
        emit(json.dumps(data, indent=2, allow_nan=False) + "\n", None)
    elif b is None:
        _show_steps(steps)
    elif comparison:
        _show(comparison, flips)
    if fail_on_regression and comparison:
        _gate(comparison)


def _gate(comparison: Comparison) -> None:
    if comparison.regressed and not comparison.is_stale:
        changes = [comparison.overall] * (len(comparison.headline_pairs) > 1) + comparison.changes
        say(f"Regression in {', '.join(f'{c.task}/{c.metric}' for c in changes if c.regression)}")
        raise typer.Exit(1)
    if comparison.refused:
        raise CTGError("A regression cannot be ruled out, since not every task could be compared.")


def _steps_as_json(steps: Steps) -> list[dict[str, Any]]:
    return [
        {
            "step": step,
            "score": or_null(score),
            "best": step == steps.best,
            "tied_with_best": step in steps.tied,
            "fallen_tasks": [task for task, fallen in steps.falls.items() if step in fallen],
            "warnings": list(map(str, steps.doubts[step])),
            "format_version": TABLE_FORMAT,
        }
        for step, score in steps.scores.items()
    ]


def _show_steps(steps: Steps) -> None:
    def named(numbers: list[int]) -> str:
        return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

    lines = [f"The best is step {steps.best}, with a score of {number(steps.scores[steps.best])}."]
    tied = f"It cannot be told from {named(steps.tied)}." if steps.tied else "It beats every other."
    falls = [f"{task} fell after it, at {named(each)}." for task, each in steps.falls.items()]
    if steps.last is not None:
        falls = falls or ["No task fell significantly after it."]
    out = console()
    out.print(plain(printable("\n".join([*lines, tied, *falls]), "\n")))
    rows = (
        [str(step), number(score), ", ".join(f"{d.share:.0%} {d.kind}" for d in steps.doubts[step])]
        for step, score in steps.scores.items()
    )
    doubts = [each for own in steps.doubts.values() for each in own]
    headers = ["step", "score", "answers, in the worst task"][: 2 + bool(doubts)]
    out.print(table(headers, (row[: len(headers)] for row in rows)))
    for kind, remedy in dict.fromkeys((each.kind, each.remedy) for each in doubts):
        out.print(plain(f"! {kind.capitalize()} answers make a score doubtful. {remedy}", "yellow"))


def _show(comparison: Comparison, most_flips: int) -> None:
    out, overall = console(), comparison.overall
    out.print(plain(comparison.summary, "bold"))
    gap = f"{number(overall.difference, signed=True)} {interval(overall.low, overall.high)}"
    mark = " !" * overall.regression
    out.print(
        plain(f"Overall score: A {number(overall.a)}, B {number(overall.b)}, B - A {gap}{mark}")
    )
    out.print(plain(f"A: {printable(comparison.a.label)}\nB: {printable(comparison.b.label)}"))
    for warning in comparison.warnings:
        out.print(plain(f"! {printable(warning)}", "yellow"))
    for task, changes in groupby(comparison.changes, lambda change: change.task):
        out.print("", plain(f"\n{task}", "bold"), sep="")
        headers = ["metric", "A", "B", "B - A\n95% interval", "p", "detectable"]
        out.print(table(headers, map(_row, changes)))
        _show_flips(out, [flip for flip in comparison.flips if flip.task == task], most_flips)
    out.print(plain(f"\n{_LEGEND}", "dim"))


def _row(change: MetricChange) -> list[str]:
    mark = " !" if change.regression else " *" if change.p_value < ALPHA else ""
    p_value = "<0.001" if change.p_value < 0.001 else number(change.p_value)
    gap = f"{number(change.difference, signed=True)} {interval(change.low, change.high)}"
    figures = [number(change.a), number(change.b), gap, p_value + mark, number(change.detectable)]
    return [change.metric, *figures]


def _show_flips(out: Console, flips: list[Flip], most: int) -> None:
    for now_passes, what in ((False, "now fail"), (True, "now pass")):
        if chosen := [flip for flip in flips if flip.now_passes == now_passes]:
            out.print(plain(f"Prompts that {what}: {len(chosen):,}", "bold"))
        for flip in chosen[:most]:
            lines = (flip.prompt, f"  A: {flip.reason_a}", f"  B: {flip.reason_b}")
            out.print(plain("\n".join(f"  {printable(line)}" for line in lines)))
