"""`leaderboard`: from output folders to ranked rows."""

from ctg_tasks.leaderboard.ranking import Leaderboard, ranked
from ctg_tasks.leaderboard.reference import reference_groups
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.store import Paths, load_runs
from ctg_tasks.scoring.collector import collector_paused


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
