"""One model's answers to a growing sample of each task, and the run that they make."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ctg_tasks.analysis.stopping import Precision, Reading, reach_at
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.verdict import LOOP
from ctg_tasks.harness.patches.decoding import check_room
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.early import follows_a_draft, may_end_early
from ctg_tasks.scoring.judging import CHECKER_ERROR, score_responses
from ctg_tasks.scoring.overall import score_columns
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.spreading import spread

_CHARACTERS_A_TOKEN = 4
_ALWAYS_WHOLE = 4  # of each task's stories, to see whether the model writes drafts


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
    """`tasks` were loaded for this model, and `job` describes it. Unless they must be `whole`,
    stories may be ended once they can earn nothing."""

    def __init__(
        self, tasks: Mapping[str, Any], order: Mapping[str, list[Item]], job: SavedRun, whole: bool
    ) -> None:
        self._tasks, self._order, self._job, self._whole = tasks, order, job, whole
        self._responses: dict[str, list[str]] = {name: [] for name in order}
        self._records: dict[str, SavedTask] = {}

    def grow(self, questioner: Questioner, sizes: list[int]) -> list[Reading]:
        self._records = self._records or {
            name: self._prepared(questioner, name) for name in self._order
        }
        asked = [
            pair
            for name, size in zip(self._order, sizes, strict=True)
            for pair in self._further(questioner, name, size)
        ]
        answers = questioner.answers([request for _, request in asked])
        for (item, request), answer in zip(asked, answers, strict=True):
            self._responses[request.task_name].append(answer)
            if self._may_end(request.task_name, item) and follows_a_draft(answer, item.request):
                # A story that was ended may have been a draft too. The cache has all the others.
                self._whole, self._responses = True, {name: [] for name in self._order}
                return self.grow(questioner, sizes)
        return [self._reading(name) for name in self._order]

    def save(self, output: Path, widening: float) -> Path:
        scored = [
            score_task(record.changed(widening=widening), *self._answered(name))
            for name, record in self._records.items()
        ]
        return save_scored(output, self._job, scored)

    def _further(self, questioner: Questioner, name: str, size: int) -> Iterator[tuple[Item, Any]]:
        new = self._order[name][(start := len(self._responses[name])) : size]
        pairs = zip(new, questioner.requests(self._tasks[name], new), strict=True)
        for number, (item, request) in enumerate(pairs, start):
            request.may_end_early = number >= _ALWAYS_WHOLE and self._may_end(name, item)
            yield item, request

    def _may_end(self, name: str, item: Item) -> bool:
        task = self._records[name]
        return not self._whole and may_end_early(item, task.scoring_settings, task.role.headline)

    def _prepared(self, questioner: Questioner, name: str) -> SavedTask:
        """Finds now what could go wrong in a later round."""
        task = self._tasks[name]
        task.load_scorers()
        whole = short_hash(sorted(item.id for item in task.suite.items))
        longest = nlargest(20, self._order[name], key=lambda item: len(item.prompt))
        check_room(questioner.lm, questioner.requests(task, longest))
        record: SavedTask = task.record_as_asked()
        return record.changed(sample_of=whole)

    def _answered(self, name: str) -> tuple[list[Item], list[str]]:
        return self._order[name][: len(self._responses[name])], self._responses[name]

    def _reading(self, name: str) -> Reading:
        """Every answer is scored anew, since a frame may only show among more of them."""
        record, (items, responses) = self._records[name], self._answered(name)
        rows = score_responses(items, responses, record.scoring_settings, record.role.headline)
        for row in (row for row in rows if CHECKER_ERROR in row.verdict.flags):
            raise CTGError(f"{name} cannot be scored: on {row.id}, {row.verdict.reason}.")
        score = METRICS[SOUND_SCORE].compute(Outcomes(rows))
        if score.stderr != score.stderr:
            raise CTGError(f"{name} has no interval after {len(rows)} prompts. Run all of it.")
        earned = np.array([row.sound_score or 0.0 for row in rows])
        tokens = list(map(_tokens, rows, responses))
        spent = max(1, fmean(tokens))
        return Reading(score, earned, spent, max(spent, _mean_if_whole(rows, tokens)))


def _tokens(row: Outcome, response: str) -> float:
    return len(response) / _CHARACTERS_A_TOKEN if row.facts.tokens is None else row.facts.tokens


def _mean_if_whole(rows: list[Outcome], tokens: list[float]) -> float:
    """A loop would have run to the limit, and other ended stories as long as the rest."""
    known = [
        row.facts.limit or count if row.facts.ended_early else count
        for row, count in zip(rows, tokens, strict=True)
        if not row.facts.ended_early or row.degenerate == LOOP
    ]
    return fmean(known or tokens)
