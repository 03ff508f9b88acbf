"""The gate of `ctg compare --fail-on-regression`: what is a regression, and the exit status."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

from ctg_tasks.core.notes import Code, Note
from ctg_tasks.core.wording import listed
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import ALPHA
from ctg_tasks.stats.paired import Pair, significant_leads

Key = TypeVar("Key")

# The two-sided level that several tasks share. Only a fall fires the gate, so they add at most 1%
# of false alarms to the overall score's 2.5%. benchmarks/gate.py measures 2.8% in all.
_TASKS_ALPHA = 0.02


def can_regress(run: TaskRun) -> bool:
    """A control task cannot, nor a task whose figure is neither better high nor better low."""
    return not run.is_control and METRICS[run.deciding_metric].higher_is_better is not None


def significant_falls(pairs: Mapping[Key, Pair], tolerance: float) -> list[Key]:
    """The pairs that got worse by more than `tolerance`, corrected for the number of pairs."""
    if not pairs:
        return []
    figures = []
    for before, after, sign in pairs.values():
        figures += [before, after] if sign > 0 else [after, before]
    indexes = [(index, index + 1) for index in range(0, len(figures), 2)]
    # A single figure is the overall score, which a leaderboard tests at the usual level.
    alpha = ALPHA if len(pairs) == 1 else _TASKS_ALPHA
    return list(compress(pairs, significant_leads(figures, indexes, tolerance, alpha)))


def how_far(tolerance: float, is_rate: bool) -> str:
    """How far a figure must fall to be a regression, in words."""
    size = f"{100 * tolerance:g} points" if is_rate else f"{tolerance:g}"
    return f"by more than the tolerance of {size}" if tolerance else "beyond noise"


class Gate(NamedTuple):
    """The exit status is 0 if the gate passes, 1 for a regression, and 2 if it cannot know."""

    exit_status: int
    message: str

    @classmethod
    def of(
        cls,
        overall_fell: bool,
        fallen_titles: Sequence[str],
        refused: list[Note],
        tolerance: float,
        is_rate: bool,
    ) -> "Gate":
        """`refused` says why some tasks could not be compared."""
        fallen = ["the overall score", *fallen_titles] if overall_fell else fallen_titles
        limit = how_far(tolerance, is_rate)
        # If B's newest run cannot be read, then what fell is an older run.
        if fallen and not any(note.code is Code.STALE for note in refused):
            return cls(1, f"Gate failed: {listed(fallen, most=len(fallen))} fell {limit}.")
        if refused:
            return cls(2, f"Gate failed: a regression cannot be ruled out. {refused[0]}")
        shown = "is shown to have fallen" if tolerance else "fell"
        return cls(0, f"Gate passed: neither the overall score nor a task {shown} {limit}.")
