"""Intervals and paired tests. Nothing here knows of tasks."""
