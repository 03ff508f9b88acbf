"""`ctg compare`."""

import json
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ctg_tasks import results
from ctg_tasks.cli.options import Format, TableOrJson
from ctg_tasks.cli.output import console, emit, plain, say, table
from ctg_tasks.errors import CTGError
from ctg_tasks.files.display import interval, number, printable
from ctg_tasks.metrics.estimate import ALPHA
from ctg_tasks.results.comparison import Comparison, Flip, MetricChange

_LEGEND = (
    "p is paired, clustered and corrected for the number of metrics; * is below 0.05, and ! is a "
    "regression. Detectable is the true difference that would be found four times in five."
)


def compare(
    a: Annotated[Path, typer.Argument(help="The baseline's output folder or results file.")],
    b: Annotated[Path, typer.Argument(help="The other model's.")],
    format: Format = TableOrJson.table,
    flips: Annotated[int, typer.Option(min=0, help="Flips to show each way, for each task.")] = 2,
    fail_on_regression: Annotated[
        bool,
        typer.Option("--fail-on-regression", help="Exit with 1 if a headline metric is worse."),
    ] = False,
) -> None:
    """Test whether B really differs from A, and show the prompts that flipped."""
    comparison = results.compare(a, b)
    for note in comparison.notes + comparison.refused:
        say(f"Note: {printable(note)}")
    if format is TableOrJson.json:
        emit(json.dumps(comparison.to_list(), indent=2, allow_nan=False) + "\n", None)
    else:
        _show(comparison, flips)
    if fail_on_regression and comparison.regressed:
        worse = [f"{each.task}/{each.metric}" for each in comparison.changes if each.regression]
        say(f"Regression in {', '.join(worse)}")
        raise typer.Exit(1)
    if fail_on_regression and comparison.refused:
        raise CTGError("A regression cannot be ruled out, since not every task could be compared.")


def _show(comparison: Comparison, most_flips: int) -> None:
    out = console()
    out.print(plain(f"A: {printable(comparison.a.label)}\nB: {printable(comparison.b.label)}"))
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
