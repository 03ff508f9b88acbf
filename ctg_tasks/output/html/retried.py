"""The page's retries: each model's tables, and a seeded sample of its conversations."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ctg_tasks.analysis.retrying import TurnFigures, turn_figures
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code
from ctg_tasks.output.html.entries import Entry
from ctg_tasks.output.html.failures import lot_of, shortened
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample

MOST_IN_ALL, MOST_PER_RUN = 300, 30


class Exchange(NamedTuple):
    request: str
    response: str
    verdict: str
    succeeded: bool


class Retried(NamedTuple):
    """One task of one model, or all its tasks. Each conversation has its exchanges in each arm."""

    entry: Entry
    figures: list[TurnFigures]
    conversations: list[dict[str, list[Exchange]]]


def retried_of(board: Leaderboard, entries: list[Entry]) -> Iterator[Retried]:
    entries = [entry for entry in entries if entry.run.retries_path.exists()]
    quota = max(1, min(MOST_PER_RUN, MOST_IN_ALL // max(1, len(entries))))
    for path in dict.fromkeys(entry.run.path for entry in entries):
        own = [entry for entry in entries if entry.run.path == path]
        try:
            tasks = {entry.run.task: Retries.of(entry.run) for entry in own}
        except CTGError as error:
            board.skipped.append(Code.UNUSABLE_FILE(path=path, error=error))
            continue
        for task, figures in groupby(turn_figures(list(tasks.values())), attrgetter("task")):
            shown = _conversations(tasks[task], quota) if task in tasks else []
            yield Retried(own[0], list(figures), shown)


def _conversations(task: Retries, quota: int) -> list[dict[str, list[Exchange]]]:
    turns = {arm: [turn.answers for _, turn in task.history(arm)] for arm in task.arms}
    asked = {name for own in turns.values() for answers in own[1:] for name in answers}
    return [
        {
            arm: [_exchange(answers[name]) for answers in own if name in answers]
            for arm, own in turns.items()
        }
        for name in sorted(asked, key=lambda name: (lot_of(task.first[name]), name))[:quota]
    ]


def _exchange(sample: Sample) -> Exchange:
    verdict = sample.outcome.verdict
    request, response = map(shortened, (sample.messages[-1].content, sample.response))
    return Exchange(request, response, shortened(verdict.explanation), verdict.succeeded)
