"""What a board knows of the runs behind its figures, and whether a column's figures compare.

A run's conditions are its prompts, generation settings and signature (the versions of all that
scored it). Its departures say in words how those differ from the task's standard run.
"""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from statistics import multimode
from typing import NamedTuple

from ctg_tasks.analysis.rows import Row
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.output.board.cells import bare_cell
from ctg_tasks.output.board.table import Board, BoardRow
from ctg_tasks.runs.task_run import TaskRun, scoring_of
from ctg_tasks.scoring.signature import split_signature

_RESCORE = (
    "Run `ctg rescore` on the runs of all rows, and append the new folders in one command. "
    "Clear any figure whose run is gone"
)
_RUN_ALIKE = (
    "Give every model the same tasks, prompts and settings, and append just those runs in one "
    "command. Clear any figure that is to go"
)
_SHOW_RUNS = "If those figures are from like runs, append them all in one command"


class Stamp(NamedTuple):
    """What a board keeps of a run: its time, a digest of its conditions, and its signature. All are
    empty if unknown. The time starts with a letter, or a spreadsheet would make it a date."""

    time: str
    conditions: str
    signature: str

    @classmethod
    def of(cls, run: TaskRun) -> "Stamp":
        date = time.strftime("d%Y%m%dT%H%M%S", time.gmtime(run.job.date))
        milliseconds = int(run.job.date % 1 * 1000)
        return cls(f"{date}.{milliseconds:03}", run.conditions.digest, run.record.signature)

    @classmethod
    def in_row(cls, board: Board, row: BoardRow, task: str) -> "Stamp":
        date, _, conditions = board.get(row, f"{task}/run").partition("-")
        return cls(date, conditions, bare_cell(board.get(row, f"{task}/signature")))

    @property
    def run_cell(self) -> str:
        return f"{self.time}-{self.conditions}"

    @property
    def recency(self) -> tuple[int, str]:
        """A sort key: the checkers' version, then the time, which re-scoring does not change."""
        checkers = split_signature(self.signature).get("checkers", "")
        return int(checkers) if checkers.isdigit() else 0, self.time

    def fits(self, run: TaskRun) -> bool:
        """Whether the stamp is empty, or is of a run under the same conditions."""
        return not self.time or self.conditions == run.conditions.digest

    def fits_but_for_scoring(self, run: TaskRun) -> bool:
        """Whether the run was asked the same way, though another release may have scored it."""
        scored_alike = replace(run.conditions, scoring=scoring_of(self.signature))
        same_items = _prompts_digest(self.signature) == _prompts_digest(run.record.signature)
        return self.fits(run) or (same_items and self.conditions == scored_alike.digest)


@dataclass(frozen=True)
class Setup:
    """How a figure was made. Two figures compare if their setups are equal."""

    basis: str  # the tasks and metrics that it is made of
    digests: tuple[str, ...] = ()  # of their conditions; the later fields only explain a difference
    signatures: tuple[str, ...] = field(default=(), compare=False)
    departures: str = field(default="", compare=False)

    @property
    def is_standard(self) -> bool:
        return self.departures in ("", Code.ELSEWHERE())


# The rows that have a figure in one column. The setup is None where it is unknown.
ColumnSetups = Mapping[BoardRow, Setup | None]


class ColumnCheck:
    """Columns are checked after all edits, so one command can bring a whole column up to date."""

    def __init__(self, board: Board, results: list[Row]) -> None:
        self._board = board
        # Each run's digest, ignoring a token limit that cut nothing off, as the leaderboard does.
        self._digests_by_run = {
            Stamp.of(run).run_cell: replace(run.conditions, generation=run.conditions.basis).digest
            for result in results
            for run in result.runs.values()
        }

    def setup(self, basis: str, stamps: Collection[Stamp], departures: str) -> Setup:
        digests = [self._digests_by_run.get(stamp.run_cell, stamp.conditions) for stamp in stamps]
        signatures = tuple(stamp.signature for stamp in stamps)
        for metric in (metric for metric in NEURAL if f"/{metric}" in basis):
            digests += (split_signature(signature).get(metric, "") for signature in signatures)
        return Setup(basis, tuple(digests), signatures, departures)

    def check(self, header: str, before: ColumnSetups, after: ColumnSetups) -> None:
        """Raise if a row's setup is new or changed, and is not that of the column's other rows.
        Figures of unknown origin count as standard. If an earlier release let the column become
        mixed, it accepts its commonest setup, and any standard setup that it holds."""
        known = {row: setup for row, setup in after.items() if setup}
        written = {row: setup for row, setup in known.items() if setup != before.get(row)}
        kept = {row: setup for row, setup in known.items() if row not in written}
        unknown = [row for row in after if row not in known]
        others = kept or written  # if every figure is new, they must agree among themselves
        commonest = multimode(others.values())
        for row, setup in written.items():
            if unknown and not kept and not setup.is_standard:
                why = f'it has "{setup.departures}", and the other is of unknown origin'
                raise self._error(header, row, unknown[0], why, _SHOW_RUNS)
            accepted = list(kept.values()) if setup.is_standard else commonest
            if setup != commonest[0] and not (kept and setup in accepted):
                other = next(other for other in others if others[other] == commonest[0])
                raise self._error(header, row, other, *_difference(setup, commonest[0]))

    def _error(
        self, header: str, row: BoardRow, other: BoardRow, why: str, remedy: str
    ) -> CTGError:
        board = self._board
        name, other_name = board.get(row, board.key), board.get(other, board.key)
        return CTGError(
            f'{board.path}: was left as it is. In "{header}", the figure of {name} is not '
            f"comparable with that of {other_name}: {why}. {remedy}. Or use a new board, or a new "
            "column with --column."
        )


def _difference(ours: Setup, theirs: Setup) -> tuple[str, str]:
    """Say why two figures do not compare, and what would make them."""
    if ours.basis != theirs.basis:
        return f"it is {ours.basis}, not {theirs.basis}", _RUN_ALIKE
    if not theirs.signatures:
        return "that was written by release 0.3.0 or earlier", _RESCORE
    if ours.departures != theirs.departures and not (ours.is_standard and theirs.is_standard):
        its, others = (setup.departures or "standard settings" for setup in (ours, theirs))
        return f'it has "{its}", and the other has "{others}"', _RUN_ALIKE
    for own, other in zip(ours.signatures, theirs.signatures, strict=False):
        if _prompts_digest(own) == _prompts_digest(other) and own != other:
            changed = set(own.split("|")) - set(other.split("|"))
            return f"it has another version of the scoring ({', '.join(sorted(changed))})", _RESCORE
    return "it has other prompts or generation settings", _RUN_ALIKE


def _prompts_digest(signature: str) -> str | None:
    return split_signature(signature).get("items")
