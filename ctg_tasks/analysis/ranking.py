"""The leaderboard: rows in groups that compare, with ranks that respect the noise."""

from collections.abc import Callable

import numpy as np
from tqdm import tqdm

from ctg_tasks.analysis.columns import SCORE, columns_for
from ctg_tasks.analysis.measuring import ReadSamples, measure
from ctg_tasks.analysis.reference import reference_groups
from ctg_tasks.analysis.rows import Column, Group, Leaderboard, Row, build_rows, superseded
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.runs.reader import Store, load_runs
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.scoring.collector import collector_paused
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import ALPHA, Estimate
from ctg_tasks.stats.paired import holm, p_values_of_pairs

ROW_ORDERS = ("step", "model")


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


@collector_paused()
def leaderboard(paths: Paths, *, sort: str | None = None, reference: bool = False) -> Leaderboard:
    """Rank the runs in lm-eval's output folders.

    Args:
        paths: Folders or results files.
        sort: A metric, a task, a group or `task/metric` to rank by, which may be another
            benchmark's from the same job; or `step` or `model`, which only order the rows.
            By default, the mean of the shared headline metrics.
        reference: Add our reference runs and the papers' published rows for the same tasks.
    """
    board = ranked(load_runs(paths), sort, read_samples)
    board.reference = reference_groups(board) if reference else []
    return board
