"""Saved runs: the leaderboard, comparisons, re-scoring and the report."""

from ctg_tasks.analysis.comparison import Comparison, compare
from ctg_tasks.analysis.ranking import leaderboard
from ctg_tasks.analysis.retrying import retries
from ctg_tasks.analysis.rows import Leaderboard, Row
from ctg_tasks.analysis.steps import Steps, compare_steps
from ctg_tasks.output.board import append_to_board
from ctg_tasks.output.html import report
from ctg_tasks.output.tables import format_leaderboard
from ctg_tasks.runs.exchange import export, score
from ctg_tasks.runs.rescoring import rescore
from ctg_tasks.stats.estimate import Figure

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
    "retries",
    "score",
]
