"""The page's tables of retries."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from ctg_tasks.analysis.retrying import TurnFigures, turn_figures
from ctg_tasks.output.html.entries import Entry


def retried_of(entries: list[Entry]) -> Iterator[tuple[Entry, list[TurnFigures]]]:
    """A table for each task of a model, and one for all its tasks."""
    retried = [(e, e.tally.retries) for e in entries if e.tally and e.tally.retries]
    for path in dict.fromkeys(entry.run.path for entry, _ in retried):
        own = [(entry, retries) for entry, retries in retried if entry.run.path == path]
        for _, figures in groupby(turn_figures([pair[1] for pair in own]), attrgetter("task")):
            yield own[0][0], list(figures)
