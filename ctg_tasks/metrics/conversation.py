"""Whether a rule lasts through a conversation. Each request is paired with itself at distance 0."""

from collections.abc import Callable
from statistics import fmean

from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.stats.estimate import Estimate, Scale, from_sums
from ctg_tasks.tasks.shipped.conversations import DISTANCE, FATE, REQUEST


def score_at(distance: int) -> Callable[[Outcome], float | None]:
    return lambda row: row.sound_score if row.tags.get(DISTANCE) == distance else None


def follows_old_rule(fate: str) -> Callable[[Outcome], float | None]:
    """A response that holds no answer is left out: it would keep any ban."""

    def follows(row: Outcome) -> float | None:
        counts = row.tags.get(FATE) == fate and row.verdict.usable
        return row.verdict.measured["old_rule"] if counts else None

    return follows


def retention(outcomes: Outcomes, distance: int) -> Estimate:
    """Of the passes at distance 0, the share whose request passes at `distance` too.

    With several samples, each at the one distance is paired with each at the other.
    """
    pairs = [(cluster, near, far) for cluster, near, far in _pairs(outcomes, distance) if near]
    indexes = outcomes.indexes_of(cluster for cluster, _, _ in pairs)
    columns = [near * far for _, near, far in pairs], [near for _, near, _ in pairs]
    return from_sums(
        outcomes.clusters, indexes, columns, lambda _, lasting, passes: lasting / passes, Scale.RATE
    )


def loss(outcomes: Outcomes, distance: int) -> Estimate:
    """The score at distance 0 minus that at `distance`."""
    pairs = _pairs(outcomes, distance)
    indexes = outcomes.indexes_of(cluster for cluster, _, _ in pairs)
    losses = [near - far for _, near, far in pairs]
    return outcomes.mean(indexes, losses, Scale.RATE_DIFFERENCE, per_prompt=True)


def _pairs(outcomes: Outcomes, distance: int) -> list[tuple[str, float, float]]:
    """For each request that was asked at both 0 and `distance`, its cluster and its two scores."""
    scores = {}
    for rows in outcomes.by_prompt.values():
        first = rows[0]
        if first.sound_score is not None:
            key = first.cluster, first.tags.get(REQUEST), first.tags.get(DISTANCE)
            scores[key] = fmean(row.sound_score or 0 for row in rows)
    return [
        (cluster, scores[cluster, request, 0], far)
        for (cluster, request, own_distance), far in scores.items()
        if own_distance == distance and (cluster, request, 0) in scores
    ]
