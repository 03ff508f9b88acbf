"""Saved runs: the leaderboard, comparisons, re-scoring and the report."""

from ctg_tasks.leaderboard.board import append_to_board
from ctg_tasks.leaderboard.comparison import Comparison, compare
from ctg_tasks.leaderboard.loading import leaderboard
from ctg_tasks.leaderboard.ranking import Leaderboard
from ctg_tasks.leaderboard.rows import Row
from ctg_tasks.leaderboard.steps import Steps, compare_steps
from ctg_tasks.leaderboard.tables import format_leaderboard
from ctg_tasks.report import report
from ctg_tasks.runs.exchange import export, score
from ctg_tasks.runs.rescoring import rescore
from ctg_tasks.runs.task_run import Figure

__all__ = [
    "Comparison",
    "Figure",
    "Leaderboard",
    "Row",
    "Steps",
    "append_to_board",
    "compare",
    "compare_steps",
    "export",
    "format_leaderboard",
    "leaderboard",
    "report",
    "rescore",
    "score",
]
