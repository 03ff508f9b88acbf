"""What `ctg compare` found, in the terminal."""

from functools import partial
from itertools import groupby

from rich.console import Console

from ctg_tasks.analysis.comparison import Comparison, Flip, MetricChange
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.overview import shown, shown_interval
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import ALPHA, Figure

_LEGEND = (
    "↓ is a regression. p is paired, clustered and corrected for the number of metrics, and * is "
    "below 0.05. Detectable is the true difference that p would find four times in five. "
    "`ctg show A B --flipped` has the answers that changed."
)


def show_steps(steps: Steps) -> None:
    def named(numbers: list[int]) -> str:
        return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

    show = partial(shown, is_rate=steps.is_rate)
    lines = [f"The best is step {steps.best}, with a score of {show(steps.scores[steps.best])}."]
    tied = f"It cannot be told from {named(steps.tied)}." if steps.tied else "It beats every other."
    falls = [f"{steps.titles[t]} fell after it, at {named(at)}." for t, at in steps.falls.items()]
    if steps.last is not None:
        falls = falls or ["No task fell significantly after it."]
    out = console()
    out.print(plain(printable("\n".join([*lines, tied, *falls]), "\n")))
    rows = (
        [
            *(str(step), show(score), show(steps.headlines[step])),
            ", ".join(f"{doubt.share:.0%} {doubt.kind}" for doubt in steps.doubts[step]),
        ]
        for step, score in steps.scores.items()
    )
    doubts = [doubt for own in steps.doubts.values() for doubt in own]
    headers = ["step", "score", "with junk", "answers, in the worst task"][: 3 + bool(doubts)]
    out.print(table(headers, (row[: len(headers)] for row in rows)))
    for kind, remedy in dict.fromkeys((doubt.kind, doubt.remedy) for doubt in doubts):
        out.print(plain(f"! {kind.capitalize()} answers make a score doubtful. {remedy}", "yellow"))


def show_comparison(comparison: Comparison, most_flips: int) -> None:
    out, overall = console(), comparison.overall
    out.print(plain(comparison.summary, "bold"))
    a, b, gap = _figures(overall, comparison.is_rate)
    out.print(plain(f"Overall score: A {a}, B {b}, B - A {gap}{' ↓' * overall.regression}"))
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
    mark = " ↓" if change.regression else " *" if change.p_value < ALPHA else ""
    p_value = "<0.001" if change.p_value < 0.001 else number(change.p_value)
    metric = METRICS[change.metric]
    detectable = shown(change.detectable, metric.is_rate)
    return [metric.title, *_figures(change, metric.is_rate), p_value + mark, detectable]


def _figures(change: MetricChange, is_rate: bool) -> list[str]:
    bounds = shown_interval(Figure(change.difference, change.low, change.high), is_rate)
    gap = shown(change.difference, is_rate, signed=True) + f" ({bounds})" * bool(bounds)
    return [shown(change.a, is_rate), shown(change.b, is_rate), gap]


def _show_flips(out: Console, flips: list[Flip], most: int) -> None:
    for now_passes, what in ((False, "now fail"), (True, "now pass")):
        if chosen := [flip for flip in flips if flip.now_passes == now_passes]:
            out.print(plain(f"Prompts that {what}: {len(chosen):,}", "bold"))
        for flip in chosen[:most]:
            lines = (
                " ".join(flip.prompt.split()),
                f"  A: {flip.reason_a}",
                f"  B: {flip.reason_b}",
            )
            out.print(plain("\n".join(f"  {printable(line)}" for line in lines)))
