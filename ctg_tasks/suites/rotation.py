"""An order of items that makes `--limit` useful."""

from collections.abc import Sequence
from math import lcm


def rotation(sizes: Sequence[int]) -> list[tuple[int, ...]]:
    """Every combination of indices, ordered so that each index changes at every step."""
    combinations: list[tuple[int, ...]] = [()]
    for size in sizes:
        earlier = len(combinations)
        # Counting both together repeats after their common multiple; the shift starts a new round.
        period = lcm(earlier, size)
        combinations = [
            (*combinations[step % earlier], (step + step // period) % size)
            for step in range(earlier * size)
        ]
    return combinations
