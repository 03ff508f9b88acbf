"""Seeded draws and balanced orders, which are the same on every Python version and platform."""

import hashlib
from collections.abc import Iterator, Sequence
from math import lcm
from typing import TypeVar

T = TypeVar("T")


class Chance:
    """A seeded generator: SHA-256 in counter mode, since `random.sample` may change its output."""

    def __init__(self, *seed: int | str) -> None:
        self._seed = "/".join(map(str, seed))
        self._draws = 0

    def below(self, bound: int) -> int:
        """Draw a whole number from 0 to `bound - 1`."""
        self._draws += 1
        digest = hashlib.sha256(f"{self._seed}#{self._draws}".encode()).digest()
        return int.from_bytes(digest, "big") % bound

    def between(self, low: int, high: int) -> int:
        """Draw a whole number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def choice(self, values: Sequence[T]) -> T:
        return values[self.below(len(values))]

    def sample(self, values: Sequence[T], size: int) -> list[T]:
        """Draw `size` values from different positions, in random order."""
        # Fisher-Yates that records only its swaps, so a long list is never copied.
        moved: dict[int, int] = {}
        drawn = []
        for position in range(size):
            other = position + self.below(len(values) - position)
            drawn.append(values[moved.get(other, other)])
            moved[other] = moved.get(position, position)
        return drawn

    def shuffled(self, values: Sequence[T]) -> list[T]:
        return self.sample(values, len(values))

    def in_rounds(self, values: Sequence[T]) -> Iterator[T]:
        """Yield every value once in random order, then again in a new order, without end."""
        while True:
            left = list(values)
            while left:
                index = self.below(len(left))
                left[index], left[-1] = left[-1], left[index]
                yield left.pop()


def rotation(sizes: Sequence[int]) -> list[tuple[int, ...]]:
    """Every combination of indices below `sizes`, in an order in which they all change often.

    For sizes 2 and 2, that is (0, 0), (1, 1), (0, 1), (1, 0).
    """
    combinations: list[tuple[int, ...]] = [()]
    for size in sizes:
        earlier = len(combinations)
        # Stepping both in lockstep repeats after `period` steps, so the new index then skips one.
        period = lcm(earlier, size)
        combinations = [
            (*combinations[step % earlier], (step + step // period) % size)
            for step in range(earlier * size)
        ]
    return combinations
