"""One task of a saved run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctg_tasks.metrics.catalog import headline_of, is_control
from ctg_tasks.metrics.estimate import Estimate
from ctg_tasks.runs.conditions import Conditions
from ctg_tasks.runs.identity import Identity


@dataclass(frozen=True)
class Figure:
    """A value with its 95% interval and standard error. NaN means undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    stderr: float = math.nan

    @classmethod
    def of(cls, estimate: Estimate) -> "Figure":
        return cls(estimate.value, *estimate.interval, estimate.stderr)


@dataclass(frozen=True, eq=False)
class TaskRun:
    """One task of one results file. `base` is the model under an adapter."""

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
    cache: str
    origin: str
    base: str

    @property
    def headline(self) -> str:
        return headline_of(self.figures)

    @property
    def value(self) -> float:
        return self.figures[self.headline].value

    @property
    def is_control(self) -> bool:
        return is_control(self.task)

    @property
    def stamp(self) -> str:
        return self.path.stem.rpartition("_")[2]

    @property
    def recency(self) -> tuple[float, str]:
        """A re-scored copy keeps the date of its generations, and has a later stamp."""
        return self.date, self.stamp

    @property
    def samples_path(self) -> Path:
        return self.path.with_name(f"samples_{self.task}_{self.stamp}.jsonl")
