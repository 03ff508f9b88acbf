"""What `ctg compare` found, in the terminal. A flip is a prompt that only one run passed."""

from functools import partial
from itertools import groupby

from rich.console import Console

from ctg_tasks.analysis.comparison import Comparison, MetricChange
from ctg_tasks.analysis.flips import Flip
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.core.notes import Code
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.changes import cells_a_b_and_gap, verdict_on_steps
from ctg_tasks.output.overview import JUNK_LEGEND, shown
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import ALPHA

_HEADERS = (
    "Metric",
    "A",
    "B",
    "B - A (95%\nconfidence interval)",
    "p",
    "Smallest gap\nit can find",
)
_LEGEND = (
    "↓ marks a regression, and * any other difference beyond noise (p below 0.05). p compares A "
    "and B on the same prompts, and allows for the number of metrics tested. A true difference "
    'under the "smallest gap it can find" may well be missed. `ctg show A B --flipped` has the '
    "answers that changed."
)


def show_steps(steps: Steps) -> None:
    out = console()
    show = partial(shown, is_rate=steps.is_rate)
    out.print(plain("\n".join(map(printable, verdict_on_steps(steps)))))
    headers = ["Step", "Score", "The paper's metric"]
    rows = [[str(step), show(n), show(steps.headlines[step])] for step, n in steps.scores.items()]
    if doubts := [doubt for own in steps.doubts.values() for doubt in own]:
        headers.append("Answers in the worst task")
        for row, own in zip(rows, steps.doubts.values(), strict=True):
            row.append(", ".join(f"{doubt.share:.0%} {doubt.label}" for doubt in own))
    out.print(table(headers, rows))
    if not any(note.code is Code.NO_SOUND_SCORE for note in steps.notes):
        out.print(plain(f"{JUNK_LEGEND} In the paper's metric they can score.", "dim"))
    for problem, remedy in dict.fromkeys((doubt.in_general, doubt.remedy) for doubt in doubts):
        out.print(plain(f"! {problem}, which makes a score doubtful. {remedy}", "yellow"))


def show_comparison(comparison: Comparison, most_flips: int) -> None:
    out, overall = console(), comparison.overall
    out.print(plain(comparison.summary, "bold"))
    a, b, gap = cells_a_b_and_gap(overall, comparison.is_rate, "95% confidence interval ")
    mark = " ↓" if overall.regression else ""
    out.print(plain(f"Overall score: A {a}, B {b}, B - A {gap}{mark}"))
    out.print(plain(f"A: {printable(comparison.a.label)}\nB: {printable(comparison.b.label)}"))
    for warning in comparison.warnings:
        out.print(plain(f"! {printable(warning)}", "yellow"))
    for task, changes in groupby(comparison.changes, lambda change: change.task):
        out.print("", plain(f"\n{printable(comparison.titles[task])}", "bold"), sep="")
        main_first = sorted(changes, key=lambda c: c.metric != comparison.main_metrics[c.task])
        out.print(table(_HEADERS, map(_row, main_first)))
        _show_flips(out, [flip for flip in comparison.flips if flip.task == task], most_flips)
    metrics = dict.fromkeys(change.metric for change in comparison.changes)
    meanings = [f"{METRICS[name].title}: {METRICS[name].meaning}" for name in metrics]
    out.print(plain("\n".join(["", *meanings, "", _LEGEND]), "dim"))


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
    for now_passes, what in (
        (False, "right for A, wrong for B"),
        (True, "wrong for A, right for B"),
    ):
        if chosen := [flip for flip in flips if flip.now_passes == now_passes]:
            out.print(plain(f"Prompts that are {what}: {len(chosen):,}", "bold"))
        for flip in chosen[:most]:
            prompt = " ".join(flip.prompt.split())
            lines = prompt, f"  A: {flip.reason_a}", f"  B: {flip.reason_b}"
            out.print(plain("\n".join(f"  {printable(line)}" for line in lines)))
