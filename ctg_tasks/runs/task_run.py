"""One task of a saved run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ctg_tasks.runs.conditions import Conditions
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.others import OtherFigure
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.roles import Role


@dataclass(frozen=True, eq=False)
class TaskRun:
    """One task of one results file.

    Attributes:
        weights: The model's name as it was typed.
        base: The model under an adapter.
        others: The figures of the job's other benchmarks, by task and metric.
    """

    task: str
    identity: Identity
    conditions: Conditions
    signature: str
    figures: Mapping[str, Figure]
    prompts: int
    complete: bool
    date: float
    path: Path
    record: Mapping[str, Any] = field(repr=False)
    role: Role
    cache: str = ""
    origin: str = ""
    weights: str = ""
    base: str = ""
    others: Mapping[tuple[str, str], OtherFigure] = field(default_factory=dict, repr=False)

    @property
    def headline(self) -> str:
        return self.role.headline

    @property
    def value(self) -> float:
        return self.figures[self.headline].value

    @property
    def is_control(self) -> bool:
        return bool(self.role.control_of)

    @property
    def is_bare(self) -> bool:
        """Its prompts are known to have had no chat template and no examples."""
        record = self.record
        return not any(map(record.get, ("chat_template", "examples", "generated_elsewhere")))

    @property
    def departures(self) -> list[str]:
        """Without a trial's size, which differs from task to task."""
        short = [each.partition(": ")[0] for each in self.conditions.departures]
        return short + ["generated elsewhere"] * bool(self.record.get("generated_elsewhere"))

    @cached_property
    def stamp(self) -> str:
        return self.path.stem.rpartition("_")[2]

    @property
    def recency(self) -> tuple[float, str]:
        """A re-scored copy keeps the date of its generations, and has a later stamp."""
        return self.date, self.stamp

    @property
    def samples_path(self) -> Path:
        return self.path.with_name(f"samples_{self.task}_{self.stamp}.jsonl")
