"""The report: one self-contained HTML page about saved runs."""

from ctg_tasks.report.page import report

__all__ = ["report"]
