"""What metrics are computed from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.generation import Facts, Generation


@dataclass(slots=True)
class Outcome:
    """One prompt's result. It holds plain data only, since it travels between processes.

    `constraint` is JSON. `cut_off` is an estimate unless `facts` has it, and `degenerate` names
    the kind of emptiness that the response has. `sound_score` is None for a prompt that does
    not count in it.
    """

    id: str
    cluster: str
    tags: Mapping[str, str | int]
    verdict: Verdict
    answer: str
    constraint: str = "{}"
    facts: Facts = Generation.facts
    cut_off: bool = False
    degenerate: str | None = None
    sound_score: float | None = None

    @property
    def is_control(self) -> bool:
        """Its prompt leaves out the relation, so it cannot fail to give it."""
        return self.tags.get("arm") == "control"

    def generation(self) -> dict[str, Any]:
        """What the samples file keeps of how it was generated."""
        return {
            "tokens": self.facts.tokens,
            "limit": self.facts.limit,
            "cut_off": self.cut_off,
            "estimated": self.facts.cut_off is None,
            "in_reasoning": bool(self.facts.in_reasoning),
            "degenerate": self.degenerate,
            **({"ended_early": True} if self.facts.ended_early else {}),
            **({"server": self.facts.reply._asdict()} if self.facts.reply else {}),
        }


class Outcomes:
    """A task's results in order of id, so that no figure depends on who scored what."""

    def __init__(self, outcomes: Iterable[Outcome], settings: Settings | None = None) -> None:
        by_id = {outcome.id: outcome for outcome in outcomes}
        self.rows = [by_id[name] for name in sorted(by_id)]
        self.clusters = sorted({row.cluster for row in self.rows})
        self.number_of = {name: number for number, name in enumerate(self.clusters)}
        self.settings = settings or Settings()

    @cached_property
    def cluster_numbers(self) -> NDArray[np.intp]:
        return np.array([self.number_of[row.cluster] for row in self.rows], dtype=np.intp)

    @cached_property
    def answer_groups(self) -> dict[tuple[int, str | int], list[str]]:
        """The usable answers for each cluster number and template."""
        groups: dict[tuple[int, str | int], list[str]] = {}
        for row in self.rows:
            if row.verdict.usable:
                key = (self.number_of[row.cluster], row.tags.get("template", 0))
                groups.setdefault(key, []).append(row.answer)
        return groups
