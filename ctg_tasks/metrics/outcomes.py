"""What metrics are computed from."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Reading
from ctg_tasks.stats.estimate import Estimate, Scale, mean_of


@dataclass(slots=True)
class Outcome:
    """The result of one answer to one prompt. It is plain data, since it goes between processes."""

    id: str  # the prompt's
    cluster: str  # its group of related prompts, which standard errors count as one observation
    tags: Mapping[str, str | int]
    verdict: Verdict
    answer: str
    constraint: str = "{}"  # as JSON
    completion: Completion = field(default_factory=Completion)
    cut_off: bool = False  # by the token limit; an estimate unless `completion` says so too
    degenerate: str | None = None  # how the answer is junk, if it is, such as "loop"
    sound_score: float | None = None  # its credit, or 0 for junk; None if the prompt does not count
    sample: int = 0  # which of the repeated answers to this prompt it is, counting from 0
    reading: Reading = "story"

    @property
    def key(self) -> tuple[str, int]:
        """Unique within a run of a task, and equal for the outcomes that two runs are paired by."""
        return self.id, self.sample

    @property
    def is_control(self) -> bool:
        """Whether its prompt is a baseline that does not ask for the relation that is checked."""
        return self.tags.get("arm") == "control"


class Outcomes:
    """A task's outcomes, sorted so that no figure depends on which process scored what. A duplicate
    counts once. Repeated answers to a prompt share its cluster, so never count as more prompts."""

    def __init__(self, outcomes: Iterable[Outcome], settings: Settings | None = None) -> None:
        by_sample = defaultdict[int, dict[str, Outcome]](dict)
        for outcome in outcomes:
            by_sample[outcome.sample][outcome.id] = outcome
        self.rows = [row for sample in sorted(by_sample) for row in by_sample[sample].values()]
        self.rows.sort(key=attrgetter("id"))
        self.samples_per_prompt = len(by_sample) or 1
        self.clusters = sorted({row.cluster for row in self.rows})
        self._index_of = {name: index for index, name in enumerate(self.clusters)}
        self.cluster_indexes = np.array([self._index_of[r.cluster] for r in self.rows], np.intp)
        self.settings = settings or Settings()
        # A `part` shares the columns of the whole. That takes a fifth off the report's time.
        self._all_rows = self.rows
        self._selection: NDArray[np.intp] | slice = slice(None)
        self._columns: dict[object, NDArray[Any]] = {}

    def part(self, indexes: NDArray[np.intp]) -> "Outcomes":
        """The rows at these ascending indexes of the whole. It keeps all the `clusters`."""
        part = copy(self)
        part.rows = [self._all_rows[index] for index in indexes.tolist()]
        part.cluster_indexes = self.cluster_indexes[indexes]
        part._selection = indexes  # noqa: SLF001
        return part

    def values(self, value_of: Callable[[Outcome], float | None]) -> NDArray[np.float64]:
        """Each row's value, with NaN for None."""
        if value_of not in self._columns:
            self._columns[value_of] = np.array(list(map(value_of, self._all_rows)), float)
        return self._columns[value_of][self._selection]

    def codes(self, key_of: Callable[[Outcome], Hashable]) -> NDArray[np.intp]:
        """For each row, a number that it shares with the rows that have an equal key."""
        if key_of not in self._columns:
            self._columns[key_of] = numbered(map(key_of, self._all_rows))
        return self._columns[key_of][self._selection]

    def indexes_of(self, clusters: Iterable[str]) -> list[int]:
        return [self._index_of[name] for name in clusters]

    def mean(
        self, cluster_indexes: ArrayLike, values: ArrayLike, scale: Scale, per_prompt: bool = False
    ) -> Estimate:
        """The mean of values that each belong to a cluster, and to an answer unless `per_prompt`.
        Its `size` counts a prompt once."""
        mean = mean_of(self.clusters, cluster_indexes, values, scale)
        prompts = mean.size if per_prompt else mean.size // self.samples_per_prompt
        return replace(mean, size=max(len(mean.clusters), prompts))

    @property
    def by_prompt(self) -> dict[str, list[Outcome]]:
        """Each prompt's samples, in the order of their numbers."""
        return {name: list(rows) for name, rows in groupby(self.rows, attrgetter("id"))}

    @property
    def answer_groups(self) -> dict[tuple[str, Hashable], list[str]]:
        """The usable answers for each cluster and `diversity_group`."""
        groups: dict[tuple[str, Hashable], list[str]] = {}
        for row in self.rows:
            if row.verdict.usable:
                groups.setdefault((row.cluster, diversity_group(row)), []).append(row.answer)
        return groups


def diversity_group(row: Outcome) -> Hashable:
    """Answers are compared for diversity if they share a template and a repeat number."""
    return row.tags.get("template", 0), row.sample


def numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """A number for each key. Equal keys get the same one, and the numbers have no gaps."""
    numbers = defaultdict[Hashable, int](count().__next__)
    return np.fromiter(map(numbers.__getitem__, keys), np.intp)  # runs for every word pair
