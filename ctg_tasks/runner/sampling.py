"""One model's answers to a growing sample of each task, and the run that they make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ctg_tasks.analysis.stopping import Precision, Reading, reach_at
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.verdict import LOOP
from ctg_tasks.extraction.generation import facts_of
from ctg_tasks.harness.patches.decoding import check_room
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.early import follows_a_draft, may_end_early
from ctg_tasks.scoring.judging import CHECKER_ERROR, score_responses
from ctg_tasks.scoring.overall import score_columns
from ctg_tasks.scoring.trust import HIGH_SHARE
from ctg_tasks.soundness.frames import begin_like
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
        self._responses: dict[str, dict[int, str]] = {name: {} for name in order}
        self._records: dict[str, SavedTask] = {}
        self._discarded = Counter[str]()  # the tokens of ended stories that were asked again

    def grow(self, questioner: Questioner, sizes: list[int]) -> list[Reading]:
        self._records = self._records or {
            name: self._prepared(questioner, name) for name in self._order
        }
        starts = map(len, self._responses.values())
        wanted: dict[str, Sequence[int]] = dict(
            zip(self._order, map(range, starts, sizes), strict=True)
        )
        rows: dict[str, list[Outcome]] = {}
        while wanted:
            self._ask(questioner, wanted)
            rows |= {name: self._scored(name) for name in wanted}
            self._whole = self._whole or any(map(_lacks_room, rows.values()))
            wanted = {name: own for name in rows if (own := self._to_finish(rows[name]))}
        return [self._reading(name, own) for name, own in rows.items()]

    def save(self, output: Path, widening: float) -> Path:
        scored = [
            score_task(record.changed(widening=widening), *self._answered(name))
            for name, record in self._records.items()
        ]
        return save_scored(output, self._job, scored)

    def _ask(self, questioner: Questioner, wanted: Mapping[str, Sequence[int]]) -> None:
        """`wanted` has places in each task's order. A story that is asked again runs whole."""
        asked, requests = [], []
        for name, numbers in wanted.items():
            items = [self._order[name][number] for number in numbers]
            own = questioner.requests(self._tasks[name], items)
            for number, item, request in zip(numbers, items, own, strict=True):
                is_new = number >= max(_ALWAYS_WHOLE, len(self._responses[name]))
                request.may_end_early = is_new and self._may_end(name, item)
                asked.append((name, number, item))
            requests += own
        for (name, number, item), answer in zip(asked, questioner.answers(requests), strict=True):
            self._discarded[name] += facts_of(self._responses[name].get(number)).tokens or 0
            self._responses[name][number] = answer
            if self._may_end(name, item) and follows_a_draft(answer, item.request):
                self._whole = True  # a story that was ended may have been a draft too

    def _to_finish(self, rows: list[Outcome]) -> list[int]:
        """The rest of an ended story may show that a passing one answers both prompts."""
        ended = {n: row.answer for n, row in enumerate(rows) if row.facts.ended_early}
        if self._whole or not ended:
            return list(ended)
        earning = [row.answer for row in rows if row.sound_score]
        return list(compress(ended, begin_like(ended.values(), earning)))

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
        return self._order[name][: len(self._responses[name])], [*self._responses[name].values()]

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
        tokens = list(map(_tokens, rows, self._responses[name].values()))
        spent = max(1, fmean(tokens) + self._discarded[name] / len(rows))
        return Reading(score, earned, spent, max(spent, _mean_if_whole(rows, tokens)))


def _lacks_room(rows: list[Outcome]) -> bool:
    """The warning about a low token limit needs figures that only whole stories give."""
    is_ending = any(row.facts.ended_early for row in rows)
    return is_ending and fmean(row.cut_off and not row.degenerate for row in rows) >= HIGH_SHARE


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
