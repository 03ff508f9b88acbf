"""One model's answers to a growing sample of each task, and the run that they make."""

from collections.abc import Mapping
from heapq import nlargest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ctg_tasks.analysis.stopping import Precision, Reading, reach_at
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.patches.decoding import check_room
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.judging import CHECKER_ERROR, score_responses
from ctg_tasks.scoring.overall import score_columns
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.spreading import spread

_CHARACTERS_A_TOKEN = 4


def in_order_of_asking(tasks: Mapping[str, Any]) -> dict[str, list[Item]]:
    """Each task's prompts that count in the overall score."""
    counted = score_columns({name: task.suite for name, task in tasks.items()})
    for name in (name for name in tasks if (name, SOUND_SCORE) not in counted):
        raise CTGError(
            f"{name} has no sound_score that counts in the overall score, so nothing tells when to "
            "stop. Run it by itself, without --precision and --until-decided."
        )
    return {
        name: spread([i for i in task.suite.items if not i.is_control], task.suite.settings.seed)
        for name, task in tasks.items()
    }


def outlook(goal: Precision, order: Mapping[str, list[Item]]) -> str | None:
    """Raises if no model can reach the precision, and says so if only some can."""
    clusters = [[item.cluster for item in items] for items in order.values()]
    best, worst = min(reach_at(n / 200, clusters) for n in range(10)), reach_at(0.5, clusters)
    if not best <= goal.points:
        limit = f"±{best:.3f} at best" if best == best else "no interval"
        raise CTGError(
            f"All the prompts of these tasks give {limit}, so ±{goal.points} cannot be reached. "
            "Ask for less, or add tasks."
        )
    about = f"all of them give about ±{100 * worst:.1f} points to a model that scores 50%"
    return f"The prompts may run out first: {about}." if worst > goal.points else None


class Sampled:
    """`tasks` were loaded for this model, and `job` describes it."""

    def __init__(
        self, tasks: Mapping[str, Any], order: Mapping[str, list[Item]], job: SavedRun
    ) -> None:
        self._tasks, self._order, self._job = tasks, order, job
        self._responses: dict[str, list[Completion]] = {name: [] for name in order}
        self._records: dict[str, SavedTask] = {}

    def grow(self, questioner: Questioner, sizes: list[int]) -> list[Reading]:
        """Asks each task's next prompts, up to its size, and scores all its answers."""
        self._records = self._records or {
            name: self._prepared(questioner, name) for name in self._order
        }
        names, requests = [], []
        for (name, order), size in zip(self._order.items(), sizes, strict=True):
            items = order[len(self._responses[name]) : size]
            names += [name] * len(items)
            requests += questioner.requests(self._tasks[name], items)
        for name, answer in zip(names, questioner.answers(requests), strict=True):
            self._responses[name].append(answer)
        return [self._reading(name, self._scored(name)) for name in self._order]

    def save(self, output: Path, widening: float) -> Path:
        scored = [
            score_task(record.changed(widening=widening), *self._answered(name))
            for name, record in self._records.items()
        ]
        return save_scored(output, self._job, scored)

    def _prepared(self, questioner: Questioner, name: str) -> SavedTask:
        """Finds now what could go wrong in a later round."""
        task = self._tasks[name]
        task.load_scorers()
        whole = short_hash(sorted(item.id for item in task.suite.items))
        longest = nlargest(20, self._order[name], key=lambda item: len(item.prompt))
        check_room(questioner.lm, questioner.requests(task, longest))
        record: SavedTask = task.record_as_asked()
        return record.changed(sample_of=whole)

    def _answered(self, name: str) -> tuple[list[Item], list[Completion]]:
        return self._order[name][: len(self._responses[name])], self._responses[name]

    def _scored(self, name: str) -> list[Outcome]:
        """Every answer is scored anew, since a frame may only show among more of them."""
        record = self._records[name]
        rows = score_responses(*self._answered(name), record.scoring_settings, record.role.headline)
        for row in (row for row in rows if CHECKER_ERROR in row.verdict.flags):
            raise CTGError(f"{name} cannot be scored: on {row.id}, {row.verdict.reason}.")
        return rows

    def _reading(self, name: str, rows: list[Outcome]) -> Reading:
        score = METRICS[SOUND_SCORE].compute(Outcomes(rows))
        if score.stderr != score.stderr:
            raise CTGError(f"{name} has no interval after {len(rows)} prompts. Run all of it.")
        earned = np.array([row.sound_score or 0.0 for row in rows])
        return Reading(score, earned, max(1, fmean(map(_tokens, self._responses[name]))))


def _tokens(completion: Completion) -> float:
    count = completion.usage.completion_tokens
    return len(completion.text) / _CHARACTERS_A_TOKEN if count is None else count
