"""What `ctg compare` found, in words that the terminal and Markdown share."""

from ctg_tasks.analysis.comparison import MetricChange
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.output.overview import correction_caveat, shown, shown_interval
from ctg_tasks.stats.estimate import Figure


def verdict_on_steps(steps: Steps) -> list[str]:
    score = shown(steps.scores[steps.best], steps.is_rate)
    lines = [f"The best is step {steps.best}, with a score of {score}."]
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
    return lines


def _steps_in_words(steps: list[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {', '.join(map(str, steps))}"


def cells_a_b_and_gap(change: MetricChange, is_rate: bool) -> list[str]:
    gap = shown(change.difference, is_rate, signed=True)
    if interval := shown_interval(Figure(change.difference, change.low, change.high), is_rate):
        gap += f" ({interval})"
    return [shown(change.a, is_rate), shown(change.b, is_rate), gap]
