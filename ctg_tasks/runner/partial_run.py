"""One model's answers to a growing share of each task, and the run that they make."""

import math
from collections.abc import Mapping
from heapq import nlargest
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from more_itertools import chunked, flatten, interleave_longest, split_into

from ctg_tasks.analysis.stopping import Precision, Reading, margin_of_error_at
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.price import shown_money
from ctg_tasks.harness.evaluation import describe_job, load_tasks
from ctg_tasks.harness.request import check_they_fit, size_of
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.output.terminal import say
from ctg_tasks.runner.budget import NOTHING, UNPAID, Budget
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runs.record import SavedRun, SavedTask, total_known
from ctg_tasks.runs.writer import as_plain_json, save_scored, score_task
from ctg_tasks.scoring.judging import CHECKER_ERROR, score_responses
from ctg_tasks.scoring.overall import score_columns
from ctg_tasks.tasks.item import Item, as_completion, repeated
from ctg_tasks.tasks.spreading import spread

_CHARACTERS_A_TOKEN = 4
_LOW_SCORES = [step / 200 for step in range(10)]  # where intervals are narrowest


def in_order_of_asking(task: Any, controls: bool = False) -> list[Item]:
    """Its prompts that count in the score, or else its controls. Any start is a fair sample."""
    items = [item for item in task.suite.items if item.is_control == controls]
    return spread(items, task.suite.settings.seed)


def fewest_for_a_score(order: list[Item]) -> int:
    """How many prompts it takes to have two clusters, and so an interval."""
    return next((n for n, item in enumerate(order, 1) if item.cluster != order[0].cluster), 1)


def check_all_count(tasks: Mapping[str, Any]) -> None:
    counted = score_columns({name: task.suite for name, task in tasks.items()})
    for name in tasks:
        if (name, SOUND_SCORE) not in counted:
            raise CTGError(
                f"{name} has no sound_score that counts in the overall score, so nothing tells "
                "when to stop. Run it by itself, without --precision and --until-decided."
            )


def check_reachable(goal: Precision, order: Mapping[str, list[Item]]) -> None:
    """Raises if no model can reach the precision, and says so if only some can."""
    clusters = [[item.cluster for item in items] for items in order.values()]
    best = min(margin_of_error_at(score, clusters) for score in _LOW_SCORES)
    if math.isnan(best) or best > goal.points:
        limit = "no confidence interval" if math.isnan(best) else f"±{best:.3f} at best"
        raise CTGError(
            f"All the prompts of these tasks give {limit}, so ±{goal.points} cannot be reached. "
            "Ask for less, or add tasks."
        )
    if (worst := margin_of_error_at(0.5, clusters)) > goal.points:
        say(
            f"The prompts may run out first: all of them give about ±{100 * worst:.1f} points to "
            "a model that scores 50%."
        )


class PartialRun:
    """It holds no reference to the model, which may leave memory between two rounds."""

    def __init__(self, model: LoadedModel, backend: str, order: Mapping[str, list[Item]]) -> None:
        lm, options = model.lm, model.options
        job = describe_job(lm.lm, options, backend, lm.model_args)
        self._job = SavedRun.model_validate(as_plain_json(job))
        self._tasks, self._order = load_tasks(options, lm.model_args)["tasks"], order
        self._completions: dict[str, list[Completion]] = {name: [] for name in order}
        self._records = {name: self._prepare(model, name) for name in order}

    def _prepare(self, model: LoadedModel, name: str) -> SavedTask:
        """Finds now what could go wrong in a later round, and returns the task's record."""
        task = self._tasks[name]
        task.load_scorers()
        all_prompts = short_hash(sorted(item.id for item in task.suite.items))
        longest = nlargest(20, self._order[name], key=lambda item: size_of(as_completion(item)))
        check_they_fit(model.requests(task, longest), model.completer.abilities)
        record: SavedTask = task.record_as_asked()
        return record.changed(sample_of=all_prompts)

    @property
    def sizes(self) -> list[int]:
        """How many of each task's prompts have their answers."""
        return [len(own) // self._samples(name) for name, own in self._completions.items()]

    def _samples(self, name: str) -> int:
        return int(self._tasks[name].suite.samples)

    def grow(self, model: LoadedModel, sizes: list[int], budget: Budget | None) -> None:
        """Asks each task's next prompts, up to its size or as far as the budget goes."""
        tasks = [
            list(chunked(model.requests(self._tasks[name], order[start:end]), self._samples(name)))
            for (name, order), start, end in zip(
                self._order.items(), self.sizes, sizes, strict=True
            )
        ]
        # A budget may end anywhere, so under it the tasks take turns. Controls count in no score.
        prompts = list(interleave_longest(*tasks) if budget else flatten(tasks))
        controls = {item.id for item in flatten(self._order.values()) if item.is_control}
        prompts.sort(key=lambda samples: samples[0].doc["id"] in controls)
        requests = list(flatten(prompts))
        completions = budget.complete(model, requests) if budget else model.complete(requests)
        is_over = False
        for samples, own in zip(prompts, split_into(completions, map(len, prompts)), strict=True):
            kept = self._completions[samples[0].task_name]
            # Later answers that were cheap enough to be paid for would be no fair sample.
            is_over = is_over or any(answer.finish_reason == UNPAID for answer in own)
            if not is_over:
                kept += own
            elif kept and (
                paid := [use for answer in own for use in answer.usages if use != NOTHING]
            ):
                kept[-1] = kept[-1].replace(discarded=(*kept[-1].discarded, *paid))
        if budget and is_over:
            self._check_has_a_score(budget)

    def _check_has_a_score(self, budget: Budget) -> None:
        for (name, order), size in zip(self._order.items(), self.sizes, strict=True):
            if size < fewest_for_a_score(order):
                raise CTGError(
                    f"the budget ran out before {name} had enough answers for a score. The next "
                    f"request could cost {shown_money(budget.lacked)}. With a larger --max-cost, "
                    "the answers so far are not paid for again."
                )

    def readings(self) -> list[Reading]:
        return [self._reading(name) for name in self._order]

    def save(self, output: Path, widening: float) -> Path:
        scored = [
            score_task(record.changed(widening=widening), *self._answered(name))
            for name, record in self._records.items()
        ]
        return save_scored(output, self._job, scored)

    def _answered(self, name: str) -> tuple[list[Item], list[Completion]]:
        completions, samples = self._completions[name], self._samples(name)
        return repeated(self._order[name][: len(completions) // samples], samples), completions

    def _reading(self, name: str) -> Reading:
        """A task's score so far. All is scored anew, since a frame may only show among more."""
        record, (items, completions) = self._records[name], self._answered(name)
        rows = score_responses(items, completions, record.scoring_settings, record.role.headline)
        if failed := [row for row in rows if CHECKER_ERROR in row.verdict.flags]:
            raise CTGError(
                f"{name} cannot be scored: on {failed[0].id}, {failed[0].verdict.reason}."
            )
        score = METRICS[SOUND_SCORE].compute(Outcomes(rows))
        samples = self._samples(name)
        earned = np.reshape([row.sound_score or 0.0 for row in rows], (-1, samples)).mean(axis=1)
        if math.isnan(score.stderr):
            problem = f"{name} has no confidence interval after {len(earned)} prompts."
            raise CTGError(f"{problem} Run all of it.")
        return Reading(score, earned, samples * max(1, fmean(map(_token_count, completions))))


def _token_count(completion: Completion) -> float:
    count = total_known([usage.completion_tokens for usage in completion.usages])
    return len(completion.text) / _CHARACTERS_A_TOKEN if count is None else count
