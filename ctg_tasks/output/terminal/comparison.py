"""What `ctg compare` found, in the terminal. A flip is a prompt that only one run passed."""

from functools import partial
from itertools import groupby

from rich.console import Console

from ctg_tasks.analysis.comparison import Comparison, Flip, MetricChange
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.overview import correction_caveat, shown, shown_interval
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import ALPHA, Figure

_LEGEND = (
    "↓ is a regression. p is paired, clustered and corrected for the number of metrics, and * is "
    "below 0.05. Detectable is the true difference that p would find four times in five. "
    "`ctg show A B --flipped` has the answers that changed."
)


def show_steps(steps: Steps) -> None:
    out = console()
    show = partial(shown, is_rate=steps.is_rate)
    lines = [f"The best is step {steps.best}, with a score of {show(steps.scores[steps.best])}."]
    if steps.tied:
        lines.append(f"It cannot be told from {_steps_in_words(steps.tied)}.")
    else:
        lines.append("It beats every other.")
    if steps.beaten_alone:
        beaten = _steps_in_words(steps.beaten_alone)
        lines.append(correction_caveat(f"{len(steps.scores)} steps", beaten))
    for task, fallen in steps.falls.items():
        lines.append(f"{steps.titles[task]} fell after it, at {_steps_in_words(fallen)}.")
    if not steps.falls and steps.best < max(steps.scores):
        lines.append("No task fell significantly after it.")
    out.print(plain(printable("\n".join(lines), "\n")))
    headers = ["step", "score", "with junk"]
    rows = [[str(step), show(n), show(steps.headlines[step])] for step, n in steps.scores.items()]
    if doubts := [doubt for own in steps.doubts.values() for doubt in own]:
        headers.append("answers, in the worst task")
        for row, own in zip(rows, steps.doubts.values(), strict=True):
            row.append(", ".join(f"{doubt.share:.0%} {doubt.kind}" for doubt in own))
    out.print(table(headers, rows))
    for kind, remedy in dict.fromkeys((doubt.kind, doubt.remedy) for doubt in doubts):
        out.print(plain(f"! {kind.capitalize()} answers make a score doubtful. {remedy}", "yellow"))


def _steps_in_words(steps: list[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {', '.join(map(str, steps))}"


def show_comparison(comparison: Comparison, most_flips: int) -> None:
    out, overall = console(), comparison.overall
    out.print(plain(comparison.summary, "bold"))
    a, b, gap = _cells_a_b_and_gap(overall, comparison.is_rate)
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
    return [metric.title, *_cells_a_b_and_gap(change, metric.is_rate), p_value, detectable]


def _cells_a_b_and_gap(change: MetricChange, is_rate: bool) -> list[str]:
    gap = shown(change.difference, is_rate, signed=True)
    if interval := shown_interval(Figure(change.difference, change.low, change.high), is_rate):
        gap += f" ({interval})"
    return [shown(change.a, is_rate), shown(change.b, is_rate), gap]


def _show_flips(out: Console, flips: list[Flip], most: int) -> None:
    for now_passes, what in ((False, "now fail"), (True, "now pass")):
        if chosen := [flip for flip in flips if flip.now_passes == now_passes]:
            out.print(plain(f"Prompts that {what}: {len(chosen):,}", "bold"))
        for flip in chosen[:most]:
            prompt = " ".join(flip.prompt.split())
            lines = prompt, f"  A: {flip.reason_a}", f"  B: {flip.reason_b}"
            out.print(plain("\n".join(f"  {printable(line)}" for line in lines)))
