"""What metrics are computed from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict

Column = TypeVar("Column", bound=NDArray[Any])


@dataclass(slots=True)
class Outcome:
    """One prompt's result. It holds plain data only, since it travels between processes.

    `constraint` is JSON. `cut_off` is an estimate unless `completion` has it, and `degenerate`
    names the kind of emptiness that the response has. `sound_score` is None for a prompt that
    does not count in it.
    """

    id: str
    cluster: str
    tags: Mapping[str, str | int]
    verdict: Verdict
    answer: str
    constraint: str = "{}"
    completion: Completion = field(default_factory=Completion)
    cut_off: bool = False
    degenerate: str | None = None
    sound_score: float | None = None

    @property
    def is_control(self) -> bool:
        """Its prompt leaves out the relation, so it cannot fail to give it."""
        return self.tags.get("arm") == "control"


class Outcomes:
    """A task's results in order of id, so that no figure depends on who scored what."""

    def __init__(self, outcomes: Iterable[Outcome], settings: Settings | None = None) -> None:
        by_id = {outcome.id: outcome for outcome in outcomes}
        self.rows = [by_id[name] for name in sorted(by_id)]
        self.clusters = sorted({row.cluster for row in self.rows})
        self.number_of = {name: number for number, name in enumerate(self.clusters)}
        self.settings = settings or Settings()
        self._columns: dict[object, Any] = {}

    def values(self, value: Callable[[Outcome], float | None]) -> NDArray[np.float64]:
        """Each row's, with NaN for None. They are worked out once, for all of its parts too."""
        return self._column(value, lambda rows: np.array([*map(value, rows)], float))

    def codes(self, key: Callable[[Outcome], Hashable]) -> NDArray[np.intp]:
        """For each row, a number that it shares with the rows that have its key."""
        return self._column(key, lambda rows: numbered(map(key, rows)))

    @property
    def cluster_numbers(self) -> NDArray[np.intp]:
        number_of = self.number_of
        return self._column(
            "cluster", lambda rows: np.array([number_of[row.cluster] for row in rows], np.intp)
        )

    def part(self, places: NDArray[np.intp]) -> "Outcomes":
        """The rows at these rising places. It keeps all the `clusters`."""
        return _Part(self, places)

    def _column(self, name: object, make: Callable[[list[Outcome]], Column]) -> Column:
        if name not in self._columns:
            self._columns[name] = make(self.rows)
        return cast(Column, self._columns[name])

    @cached_property
    def answer_groups(self) -> dict[tuple[int, str | int], list[str]]:
        """The usable answers for each cluster number and template."""
        groups: dict[tuple[int, str | int], list[str]] = {}
        for row in self.rows:
            if row.verdict.usable:
                key = (self.number_of[row.cluster], template_of(row))
                groups.setdefault(key, []).append(row.answer)
        return groups


class _Part(Outcomes):
    def __init__(self, whole: Outcomes, places: NDArray[np.intp]) -> None:
        self.clusters, self.number_of = whole.clusters, whole.number_of
        self.settings, self._whole, self._places = whole.settings, whole, places

    @cached_property
    def rows(self) -> list[Outcome]:  # type: ignore[override]
        return [self._whole.rows[place] for place in self._places.tolist()]

    def _column(self, name: object, make: Callable[[list[Outcome]], Column]) -> Column:
        return cast(Column, self._whole._column(name, make)[self._places])  # noqa: SLF001


def template_of(row: Outcome) -> str | int:
    return row.tags.get("template", 0)


def numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """Equal keys get one number, and the numbers have no gaps."""
    numbers = defaultdict[Hashable, int](count().__next__)
    return np.fromiter(map(numbers.__getitem__, keys), np.intp)
