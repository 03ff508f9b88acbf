"""What `ctg compare` found, in words that the terminal and Markdown share."""

from ctg_tasks.analysis.comparison import MetricChange
from ctg_tasks.analysis.gate import how_far
from ctg_tasks.analysis.steps import Steps
from ctg_tasks.core.wording import listed
from ctg_tasks.output.overview import correction_caveat, shown, shown_interval
from ctg_tasks.stats.estimate import Figure


def verdict_on_steps(steps: Steps) -> list[str]:
    score = shown(steps.scores[steps.best], steps.is_rate)
    lines = [f"The best is step {steps.best}, with a score of {score}.", ties_of_step(steps.tied)]
    if steps.beaten_alone:
        beaten = _steps_in_words(steps.beaten_alone)
        lines.append(correction_caveat(f"{len(steps.scores)} steps", beaten))
    limit = how_far(steps.tolerance, steps.is_rate)
    for task, later in steps.falls.items():
        lines.append(_fall(steps, task, later, f"fell {limit}"))
    if not steps.falls and steps.best < max(steps.scores):
        lines.append(f"No task is shown to have fallen after it {limit}.")
    within = "within noise or the tolerance" if steps.tolerance else "within noise"
    for task, later in steps.small_falls.items():
        lines.append(_fall(steps, task, later, f"dipped {within}"))
    return lines


def ties_of_step(tied: list[int]) -> str:
    """A sentence on whether the best step's lead is beyond noise."""
    if not tied:
        return "It beats every other."
    return f"Its lead over {_steps_in_words(tied)} is within noise."


def _fall(steps: Steps, task: str, later: list[int], how: str) -> str:
    """A sentence on a task's fall. Of several `later` steps, it gives the figure of the worst."""
    scores, is_rate = steps.task_scores[task]
    before = scores[steps.best]
    worst = max(later, key=lambda step: abs(scores[step] - before))
    fall = f"from {shown(before, is_rate)} to {shown(scores[worst], is_rate)} at step {worst}"
    others = [step for step in later if step != worst]
    also = f", and also at {_steps_in_words(others)}" if others else ""
    return f'After it, "{steps.titles[task]}" {how}, {fall}{also}.'


def _steps_in_words(steps: list[int]) -> str:
    return f"{'steps' if len(steps) > 1 else 'step'} {listed(steps, most=len(steps))}"


def cells_a_b_and_gap(change: MetricChange, is_rate: bool, interval_name: str = "") -> list[str]:
    gap = shown(change.difference, is_rate, signed=True)
    if interval := shown_interval(Figure(change.difference, change.low, change.high), is_rate):
        gap += f" ({interval_name}{interval})"
    return [shown(change.a, is_rate), shown(change.b, is_rate), gap]
