"""What `ctg check` and `ctg compare` found, in the terminal."""

from itertools import groupby

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctg_tasks.analysis.comparison import Comparison, Flip, MetricChange
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.core.verdict import FAULTS, Verdict
from ctg_tasks.extraction import response
from ctg_tasks.io.display import interval, number, printable
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import ALPHA

_MOST_SHOWN = 5000
_MOST_REMOVALS = 12
_EXCERPT = 70


def _headline(verdict: Verdict) -> Text:
    word = plain("PASS", "bold green") if verdict.passed else plain("FAIL", "bold red")
    return word + plain(f"  score {verdict.score:.2f}  {verdict.reason}")


def show_verdict(out: Console, place: str, reading: response.Text, verdict: Verdict) -> None:
    flags = f"  [{', '.join(sorted(verdict.flags))}]" if verdict.flags else ""
    if place:
        out.print(plain(place, "dim"), soft_wrap=True)
    out.print(_headline(verdict) + plain(flags, "yellow"), soft_wrap=True)
    if verdict.fault and verdict.usable:
        unsound = f" ({verdict.fault}): {FAULTS[verdict.fault]}, so its sound score is 0"
        out.print(plain("UNSOUND", "bold red") + plain(unsound), soft_wrap=True)
    for part in verdict.parts:
        out.print(Padding.indent(_headline(part), 2))
    out.print(plain("  ") + _highlighted(reading.raw, verdict, out.is_terminal), soft_wrap=True)
    for removal in reading.removed[:_MOST_REMOVALS]:
        excerpt = " ".join(removal.text.split())
        excerpt = excerpt if len(excerpt) <= _EXCERPT else f"{excerpt[:_EXCERPT]}..."
        line = f'  removed ({removal.step}): "{excerpt}", as {removal.reason}'
        out.print(plain(line, "dim"), soft_wrap=True)
    if (more := len(reading.removed) - _MOST_REMOVALS) > 0:
        out.print(plain(f"  and {more:,} more, which --format json lists", "dim"))


def _highlighted(raw: str, verdict: Verdict, in_colour: bool) -> Text:
    """In a pipe, where there is no colour, double brackets mark the deciding words."""
    shown, position = Text(), 0
    for start, end in verdict.spans:
        start = max(start, position)
        if start < end <= _MOST_SHOWN:
            words = raw[start:end]
            shown += plain(raw[position:start])
            shown += plain(words if in_colour else f"[[{words}]]", "reverse")
            position = end
    cut = f" ... ({len(raw):,} characters)" if len(raw) > _MOST_SHOWN else ""
    return shown + plain(raw[position:_MOST_SHOWN] + cut)


_LEGEND = (
    "! is a regression. p is paired, clustered and corrected for the number of metrics, and * is "
    "below 0.05. Detectable is the true difference that p would find four times in five."
)


def show_steps(steps: Steps) -> None:
    def named(numbers: list[int]) -> str:
        return f"step{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

    lines = [f"The best is step {steps.best}, with a score of {number(steps.scores[steps.best])}."]
    tied = f"It cannot be told from {named(steps.tied)}." if steps.tied else "It beats every other."
    falls = [f"{task} fell after it, at {named(fallen)}." for task, fallen in steps.falls.items()]
    if steps.last is not None:
        falls = falls or ["No task fell significantly after it."]
    out = console()
    out.print(plain(printable("\n".join([*lines, tied, *falls]), "\n")))
    rows = (
        [
            *(str(step), number(score), number(steps.headlines[step])),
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
