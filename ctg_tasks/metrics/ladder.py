"""How many constraints a model holds, from its answers to either ladder or to both."""

from dataclasses import replace
from statistics import fmean

from ctg_tasks.core.wording import worded
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.stats.crossing import half_point
from ctg_tasks.stats.estimate import Estimate, Scale, undefined
from ctg_tasks.tasks.shipped.stacks import LONG_RUNGS, RUNGS, SIZE

# A model that fails the long ladder's first rung may hold 30 or none, so no count can stand for it.
_UNDER_THE_LONG_LADDER = -1.0
OFF_THE_LADDER = {
    0.0: f"under {RUNGS[0]}",
    RUNGS[-1]: f"over {RUNGS[-1]}",
    _UNDER_THE_LONG_LADDER: f"under {LONG_RUNGS[0]}",
    LONG_RUNGS[-1]: f"over {LONG_RUNGS[-1]}",
}


def constraints_held(outcomes: Outcomes) -> Estimate:
    """The number at which half of the answers are right. It needs every rung of a ladder."""
    rungs = {row.tags.get(SIZE) for row in outcomes.rows}
    if rungs == {*RUNGS}:
        return _fit(outcomes)
    if rungs == {*LONG_RUNGS}:
        return _fit(outcomes, under=_UNDER_THE_LONG_LADDER)
    if rungs != {*RUNGS, *LONG_RUNGS}:
        return undefined(Scale.POSITIVE)
    short = _fit(Outcomes(row for row in outcomes.rows if row.tags[SIZE] in RUNGS))
    if short.interval[1] < RUNGS[-1]:  # rungs far above it would only bend the curve
        return short
    # A longer story may be harder in itself. Without the step, intervals then miss half the time.
    return _fit(outcomes, step=(RUNGS[-1], LONG_RUNGS[0]))


def _fit(outcomes: Outcomes, under: float = 0.0, step: tuple[int, int] | None = None) -> Estimate:
    """`under` stands for any number below the lowest rung."""
    # The fit takes its observations to be independent, so a prompt's samples are averaged first.
    prompts = outcomes.by_prompt.values()
    indexes = outcomes.indexes_of(rows[0].cluster for rows in prompts)
    rungs = [rows[0].tags[SIZE] for rows in prompts]
    rates = [fmean(row.verdict.succeeded for row in rows) for rows in prompts]
    held = half_point(outcomes.clusters, indexes, rungs, rates, step)
    value, low, high = (number or under for number in (held.value, *held.interval))
    return replace(held, value=worded(value, OFF_THE_LADDER), bounds=(low, high))
