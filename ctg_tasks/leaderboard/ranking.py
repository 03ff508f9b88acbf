"""The leaderboard: rows in groups that compare, with ranks that respect the noise."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from ctg_tasks.leaderboard.columns import SCORE, columns_for
from ctg_tasks.leaderboard.measuring import ReadSamples, measure
from ctg_tasks.leaderboard.rows import Column, Row, build_rows, superseded
from ctg_tasks.metrics.all_pairs import p_values_of_pairs
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.metrics.estimate import ALPHA, Estimate
from ctg_tasks.metrics.paired import holm
from ctg_tasks.runs.store import Store
from ctg_tasks.scoring.signature import split_signature

ROW_ORDERS = ("step", "model")


@dataclass
class Group:
    """Rows that compare. Their score is the mean of the `ranked_by` columns.

    Attributes:
        standing: The rows that have a score, the best first.
        close_to_first: Those of them that cannot be told from the best.
        title: Only for reference rows: where they come from.
    """

    ranked_by: list[Column]
    rows: list[Row] = field(default_factory=list)
    standing: list[Row] = field(default_factory=list)
    close_to_first: list[Row] = field(default_factory=list)
    title: str = ""


@dataclass
class Leaderboard:
    """`skipped` names each file that could not be used, with the reason. `superseded` names each
    whose scores gave way to other scores of a newer run of the same name. `reference`
    has rows to hold the scores against, which are not among `rows`."""

    groups: list[Group]
    skipped: list[str]
    superseded: list[str]
    reference: list[Group] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [row for group in self.groups for row in group.rows]


def ranked(store: Store, sort: str | None, read: ReadSamples) -> Leaderboard:
    rows = build_rows(store.runs)
    columns_of = columns_for(SCORE if sort in (None, *ROW_ORDERS) else str(sort), rows)
    board = Leaderboard(_groups(rows, columns_of), store.skipped, superseded(store.runs))
    with tqdm(total=len(rows), desc="Reading samples", delay=2, leave=False) as progress:
        for group in board.groups:
            scores = {}
            for row in group.rows:
                if (score := measure(row, group.ranked_by, board.skipped, read)) is not None:
                    scores[row] = score
                progress.update()
            _rank(group, scores)
            if sort in ROW_ORDERS:
                group.rows.sort(key=lambda row: row.identity.sort_key)
    return board


def _basis(row: Row, column: Column) -> object:
    if column in row.others:
        return row.others[column].setup
    run, metric = row.runs[column[0]], column[1]
    return run.conditions, split_signature(run.signature).get(metric) if metric in NEURAL else None


def _groups(rows: list[Row], columns_of: Callable[[Row], list[Column]]) -> list[Group]:
    """A row joins the first group that it shares a column with, and nowhere disagrees with."""
    groups: list[tuple[Group, dict[Column, object]]] = []
    for row in sorted(rows, key=lambda row: (_oddness(row), -len(row.runs), row.identity.sort_key)):
        own = {column: _basis(row, column) for column in columns_of(row)}
        for group, known in groups:
            shared = [column for column in group.ranked_by if column in own]
            agrees = all(known.get(column, basis) == basis for column, basis in own.items())
            if agrees and (shared or not (own or known)):
                group.ranked_by = shared
                group.rows.append(row)
                known.update(own)
                break
        else:
            groups.append((Group(list(own), [row]), own))
    return sorted((group for group, _ in groups), key=lambda group: not group.ranked_by)


def _oddness(row: Row) -> tuple[bool, bool]:
    return not all(run.complete for run in row.runs.values()), bool(row.notes)


def _rank(group: Group, scores: dict[Row, Estimate]) -> None:
    if not scores:
        return
    sign = -1 if all(map(next(iter(scores)).is_higher_better, group.ranked_by)) else 1
    group.standing = standing = sorted(scores, key=lambda row: sign * scores[row].value)
    better, worse = np.triu_indices(count := len(standing), 1)
    is_clear = np.asarray(holm(p_values_of_pairs([scores[row] for row in standing]))) < ALPHA
    wins, losses = (np.bincount(each[is_clear], minlength=count) for each in (better, worse))
    for row, won, lost in zip(standing, wins.tolist(), losses.tolist(), strict=True):
        row.rank, row.worst_rank = 1 + lost, count - won
    group.close_to_first = [
        r for r, clear in zip(standing[1:], is_clear, strict=False) if not clear
    ]
    group.rows = standing + [row for row in group.rows if row not in scores]
