"""How often the orders of one concept set get the same sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ctg_tasks.metrics.diversity import groups_with_pairs
from ctg_tasks.metrics.estimate import Scale, mean_of
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.report.slices import Case
from ctg_tasks.runs.task_run import Figure


@dataclass(frozen=True)
class Collapse:
    """Means over groups: the usable answers to one set and template, if there are two or more.

    Attributes:
        one_sentence: The share of groups whose answers are all the same.
        shared: The share of a group's answers that another of its orders also got.
        sentences: The number of different answers in a group.
        answers: The number of answers in a group.
    """

    one_sentence: Figure
    shared: Figure
    sentences: Figure
    answers: Figure
    groups: int
    sets: int


def collapse_of(ordered: Sequence[Case]) -> Collapse | None:
    if not _are_permutations(ordered):
        return None
    outcomes = Outcomes(case.outcome for case in ordered)
    numbers, groups = groups_with_pairs(outcomes)
    repeats = [list(Counter(answers).values()) for answers in groups]

    def mean(values: list[float], scale: Scale) -> Figure:
        return Figure.of(mean_of(outcomes.clusters, numbers, values, scale))

    return Collapse(
        mean([len(counts) == 1 for counts in repeats], Scale.RATE),
        mean([1 - counts.count(1) / sum(counts) for counts in repeats], Scale.RATE),
        mean([len(counts) for counts in repeats], Scale.POSITIVE),
        mean([sum(counts) for counts in repeats], Scale.POSITIVE),
        len(groups),
        len(set(numbers)),
    )


def _are_permutations(cases: Sequence[Case]) -> bool:
    """A team's suite may cluster by something else, or ask for one order twice."""
    orders = {
        (case.outcome.cluster, case.outcome.tags.get("template"), tuple(case.rule["words"]))
        for case in cases
    }
    groups = {(cluster, template) for cluster, template, _ in orders}
    sets = {(cluster, template, frozenset(words)) for cluster, template, words in orders}
    return len(sets) == len(groups) < len(orders) == len(cases)
