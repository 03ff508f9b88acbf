"""Giving wrong answers back to the model. lm-eval has no further turns, so they are asked here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.backends.answers import OUTGROWN
from ctg_tasks.harness.evaluation import load_tasks
from ctg_tasks.harness.patches.decoding import room_after
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.scoring.feedback import ARMS, asked_again
from ctg_tasks.tasks.item import Item


def retry(
    questioner: Questioner, results: Path | None, count: int, say: Callable[[str], None]
) -> None:
    """Every process calls this, and only the first has the run. Each turn is saved at once."""
    questioner.lead(partial(_retry, questioner, results, count, say))


def _retry(
    questioner: Questioner, results: Path | None, count: int, say: Callable[[str], None]
) -> None:
    assert results
    tasks = load_tasks(questioner.options)["tasks"]
    for run in load_runs(results).runs:
        retries, task = Retries.of(run), tasks[run.task]
        first = {item.id: item for item in task.suite.items}
        for number in range(retries.count + 1, count + 1):
            for arm in ARMS:
                items = [
                    asked_again(item, sample.outcome.completion, sample.outcome.verdict, arm)
                    for sample in retries.due(arm)
                    for item in [replace(first[sample.outcome.id], messages=sample.messages)]
                ]
                say(f"{run.task}, retry {number}, {arm}: {len(items):,} prompts")
                answers = _answers(questioner, task, items)
                fitting = [item for item in items if item.id in answers]
                outgrown = [item.id for item in items if item.id not in answers]
                retries.add(arm, fitting, [answers[item.id] for item in fitting], outgrown)
            retries.save()


def _answers(questioner: Questioner, task: Any, items: list[Item]) -> dict[str, Completion]:
    """By id, for the conversations that still fit."""
    requests = []
    for request in questioner.requests(task, items):
        request.gives_up_at = limit = request.args[1]["max_gen_toks"]
        if (room := room_after(questioner.lm, request.args[0])) is None or room >= limit:
            requests.append(request)
    answers = zip(requests, questioner.answers(requests), strict=True)
    return {r.doc["id"]: a for r, a in answers if a.finish_reason != OUTGROWN.finish_reason}
