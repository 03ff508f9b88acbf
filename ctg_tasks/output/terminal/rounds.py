"""A run in rounds, in words: the interval as it narrows, and the verdict."""

from collections.abc import Mapping

from ctg_tasks.analysis.stopping import Ending, Goal, Precision, Round, margin_of_error
from ctg_tasks.output.overview import shown, shown_points, some_names
from ctg_tasks.stats.estimate import ROUNDING_ERROR, Figure


def progress(now: Round, names: Mapping[str, str]) -> str:
    """Word one round's line: the score so far, or the leader's least certain lead."""
    (leader, score), *others = now.scores.items()
    state = f"{shown(score.value)} ± {shown_points(now.precision)}"
    if others:
        closest = min(now.leads, key=lambda model: now.leads[model].low)
        lead = now.leads[closest]
        size = f"{shown_points(lead.value)} ± {shown_points(margin_of_error(lead))} points"
        state = f"{names[leader]} leads {names[closest]} by {size}"
        if lead.value < ROUNDING_ERROR:
            state = f"{names[leader]} is level with {names[closest]}, at {size}"
    if now.dropped and not now.ending:
        dropped = ", ".join(names[model] for model in now.dropped)
        state += f". Behind beyond noise, so not asked again: {dropped}"
    return f"Round {now.number}, {sum(now.sizes):,} prompts: {state}."


def verdict(last: Round, goal: Goal, names: Mapping[str, str]) -> str:
    """Word what the last round showed, and what it cost. `names` has every model that took part."""
    (leader, score), *others = last.scores.items()
    if isinstance(goal, Precision):
        found = scores(names[leader], score)
        if last.ending is not Ending.PRECISE:
            lacking = "budget" if last.ending is Ending.OUT_OF_BUDGET else "prompts"
            found += f" The {lacking} ran out before ±{shown_points(goal.points)} points."
    elif len(names) == 2:
        found = _verdict_on_two(last, names[leader], names[others[0][0]], goal.tolerance)
    elif last.ending is Ending.DECIDED:
        margin = (
            f", or within {shown_points(goal.tolerance)} points of it" if goal.tolerance else ""
        )
        found = f"{names[leader]} is the best{margin}."
    else:
        close = some_names([names[model] for model, _ in others if model not in last.dropped])
        found = f"{_why_undecided(last)} {names[leader]} leads, but {close} may be better."
    return f"{found} That took {last.tokens:,.0f} tokens, about {last.share:.0%} of the full cost."


def scores(name: str, score: Figure) -> str:
    return f"{name} scores {shown(score.value)} ({_interval(score, '%')})."


def _why_undecided(last: Round) -> str:
    if last.ending is Ending.OUT_OF_BUDGET:
        return "The budget ran out before a decision."
    return "These tasks have too few prompts to decide."


def _verdict_on_two(last: Round, first: str, second: str, tolerance: float) -> str:
    (lead,) = last.leads.values()
    size = f"{shown_points(lead.value)} points ({_interval(lead)})"
    if last.dropped:
        return f"{first} is better than {second}, by {size}."
    if last.ending is Ending.DECIDED:
        most = shown_points(tolerance)
        return f"Any difference between {first} and {second} is under {most} points."
    if lead.value < ROUNDING_ERROR:
        return f"{_why_undecided(last)} {first} and {second} are level ({_interval(lead)})."
    return f"{_why_undecided(last)} {first} leads {second} by {size}, which is within noise."


def _interval(figure: Figure, unit: str = "") -> str:
    low, high = shown_points(figure.low), shown_points(figure.high)
    return f"95% confidence interval {low}{unit} to {high}{unit}"
