"""Saved runs: the leaderboard, comparisons, re-scoring and the report."""

from ctg_tasks.results.board import append_to_board
from ctg_tasks.results.comparison import compare
from ctg_tasks.results.exchange import export, score
from ctg_tasks.results.html_report import report
from ctg_tasks.results.ranking import leaderboard
from ctg_tasks.results.rescoring import rescore
from ctg_tasks.results.steps import compare_steps
from ctg_tasks.results.tables import format_leaderboard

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
