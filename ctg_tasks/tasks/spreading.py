"""An order of a task's items in which every prefix is a balanced sample of the whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item

# The fractional parts of the multiples of an irrational number spread evenly from 0 to 1. Two
# such numbers give two sequences that are independent of each other.
_GOLDEN_RATIO, _SILVER_RATIO = (5**0.5 - 1) / 2, 2**0.5 - 1


def spread(items: Sequence[Item], seed: int) -> list[Item]:
    """Shuffle items so that every prefix is a stratified sample.

    Clusters (items sampled together) take turns in proportion to their sizes, and so do the values
    of the first tag, such as templates. No item is likelier to come early than another.
    """
    chance = Chance("spread", seed)
    by_tags = sorted(chance.shuffled(items), key=lambda item: list(map(str, item.tags.values())))
    offset, clusters = _random_fraction(chance), []
    for number, cluster in enumerate(_grouped(by_tags, lambda item: item.cluster)):
        # Scatter each cluster's tags, and rotate it so that clusters begin with different tags.
        scattered = sorted(range(len(cluster)), key=lambda index: index * _GOLDEN_RATIO % 1)
        shift = int((offset + number * _SILVER_RATIO) % 1 * len(cluster))
        clusters.append([cluster[(index + shift) % len(cluster)] for index in scattered])
    order = _interleave(clusters, chance)
    return _interleave(_grouped(order, lambda item: next(iter(item.tags.values()), "")), chance)


def _random_fraction(chance: Chance) -> float:
    return chance.below(2**32) / 2**32


def _grouped(items: list[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _interleave(groups: list[list[Item]], chance: Chance) -> list[Item]:
    """Merge groups by spacing each one's items evenly from 0 to 1, at a phase of its own."""
    offset, placed = _random_fraction(chance), []
    for number, group in enumerate(groups):
        phase = (offset + number * _GOLDEN_RATIO) % 1
        placed += [((rank + phase) / len(group), item) for rank, item in enumerate(group)]
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]
