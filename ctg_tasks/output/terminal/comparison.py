"""What `ctg compare` found, in the terminal. A flip is a prompt that only one run passed."""

from functools import partial
from itertools import groupby

from rich.console import Console

from ctg_tasks.analysis.comparison import Comparison, MetricChange
from ctg_tasks.analysis.flips import Flip
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.changes import cells_a_b_and_gap, verdict_on_steps
from ctg_tasks.output.overview import shown
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import ALPHA

_LEGEND = (
    "↓ is a regression. p is paired, clustered and corrected for the number of metrics, and * is "
    "below 0.05. Detectable is the true difference that p would find four times in five. "
    "`ctg show A B --flipped` has the answers that changed."
)


def show_steps(steps: Steps) -> None:
    out = console()
    show = partial(shown, is_rate=steps.is_rate)
    out.print(plain("\n".join(map(printable, verdict_on_steps(steps)))))
    headers = ["step", "score", "with junk"]
    rows = [[str(step), show(n), show(steps.headlines[step])] for step, n in steps.scores.items()]
    if doubts := [doubt for own in steps.doubts.values() for doubt in own]:
        headers.append("answers, in the worst task")
        for row, own in zip(rows, steps.doubts.values(), strict=True):
            row.append(", ".join(f"{doubt.share:.0%} {doubt.kind}" for doubt in own))
    out.print(table(headers, rows))
    for kind, remedy in dict.fromkeys((doubt.kind, doubt.remedy) for doubt in doubts):
        out.print(plain(f"! {kind.capitalize()} answers make a score doubtful. {remedy}", "yellow"))


def show_comparison(comparison: Comparison, most_flips: int) -> None:
    out, overall = console(), comparison.overall
    out.print(plain(comparison.summary, "bold"))
    a, b, gap = cells_a_b_and_gap(overall, comparison.is_rate)
    mark = " ↓" if overall.regression else ""
    out.print(plain(f"Overall score: A {a}, B {b}, B - A {gap}{mark}"))
    out.print(plain(f"A: {printable(comparison.a.label)}\nB: {printable(comparison.b.label)}"))
    for warning in comparison.warnings:
        out.print(plain(f"! {printable(warning)}", "yellow"))
    for task, changes in groupby(comparison.changes, lambda change: change.task):
        out.print("", plain(f"\n{printable(comparison.titles[task])}", "bold"), sep="")
        headers = ["metric", "A", "B", "B - A\n95% interval", "p", "detectable"]
        out.print(table(headers, map(_row, changes)))
        _show_flips(out, [flip for flip in comparison.flips if flip.task == task], most_flips)
    out.print(plain(f"\n{_LEGEND}", "dim"))


def _row(change: MetricChange) -> list[str]:
    metric = METRICS[change.metric]
    p_value = "<0.001" if change.p_value < 0.001 else number(change.p_value)
    if change.regression:
        p_value += " ↓"
    elif change.p_value < ALPHA:
        p_value += " *"
    detectable = shown(change.detectable, metric.is_rate)
    return [metric.title, *cells_a_b_and_gap(change, metric.is_rate), p_value, detectable]


def _show_flips(out: Console, flips: list[Flip], most: int) -> None:
    for now_passes, what in ((False, "now fail"), (True, "now pass")):
        if chosen := [flip for flip in flips if flip.now_passes == now_passes]:
            out.print(plain(f"Prompts that {what}: {len(chosen):,}", "bold"))
        for flip in chosen[:most]:
            prompt = " ".join(flip.prompt.split())
            lines = prompt, f"  A: {flip.reason_a}", f"  B: {flip.reason_b}"
            out.print(plain("\n".join(f"  {printable(line)}" for line in lines)))
