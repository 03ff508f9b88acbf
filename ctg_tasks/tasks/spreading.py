"""An order of a task's items in which every start is a balanced sample of the whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from ctg_tasks.core.chance import Chance
from ctg_tasks.tasks.item import Item

# The multiples of each spread evenly from 0 to 1, and do not follow those of the other.
_GOLDEN, _SILVER = (5**0.5 - 1) / 2, 2**0.5 - 1


def spread(items: Sequence[Item], seed: int) -> list[Item]:
    """Clusters take turns in proportion to their sizes, and so do the values of the first tag,
    such as templates or positions. No item is likelier to come early than another."""
    chance = Chance("spread", seed)
    by_tags = sorted(chance.shuffled(items), key=lambda item: list(map(str, item.tags.values())))
    start, clusters = chance.below(2**32) / 2**32, _grouped(by_tags, lambda item: item.cluster)
    for number, own in enumerate(clusters):  # so that they do not all begin with the same tags
        turn = int((start + number * _SILVER) % 1 * len(own))
        places = sorted(range(len(own)), key=lambda at: at * _GOLDEN % 1)
        own[:] = [own[(at + turn) % len(own)] for at in places]
    order = _in_turns(clusters, chance)
    return _in_turns(_grouped(order, lambda item: next(iter(item.tags.values()), "")), chance)


def _grouped(items: list[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _in_turns(groups: list[list[Item]], chance: Chance) -> list[Item]:
    start = chance.below(2**32) / 2**32
    placed = (
        ((rank + (start + number * _GOLDEN) % 1) / len(own), item)
        for number, own in enumerate(groups)
        for rank, item in enumerate(own)
    )
    return [item for _, item in sorted(placed, key=lambda pair: pair[0])]
