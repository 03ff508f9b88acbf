"""Saved runs: the leaderboard, comparisons, re-scoring and the report."""

from ctg_tasks.leaderboard.board import append_to_board
from ctg_tasks.leaderboard.comparison import compare
from ctg_tasks.leaderboard.ranking import leaderboard
from ctg_tasks.leaderboard.steps import compare_steps
from ctg_tasks.leaderboard.tables import format_leaderboard
from ctg_tasks.report import report
from ctg_tasks.runs.exchange import export, score
from ctg_tasks.runs.rescoring import rescore

__all__ = [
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
