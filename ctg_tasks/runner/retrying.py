"""Giving wrong answers back to the model. lm-eval has no further turns, so they are asked here."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.evaluation import load_tasks
from ctg_tasks.harness.request import OUTGROWN
from ctg_tasks.output.terminal import say
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.scoring.feedback import ARMS, FEEDBACK, asked_again
from ctg_tasks.tasks.item import Item


def retry(model: LoadedModel, results: Path | None, turns: int) -> None:
    """Adds further turns to a saved run. Every process calls this, and the first has `results`."""

    def retry_each_task() -> None:
        assert results
        tasks = load_tasks(model.options)["tasks"]
        for run in load_runs(results).runs:
            _retry_task(model, tasks[run.task], Retries.of(run), turns)

    if turns:
        model.on_first_process(retry_each_task)


def _retry_task(model: LoadedModel, task: Any, retries: Retries, turns: int) -> None:
    """Asks the turns that are still missing, and saves each at once."""
    originals = {item.id: item for item in task.suite.items}
    for turn in range(retries.count + 1, turns + 1):
        for arm in ARMS:
            items = []
            for sample in retries.due(arm):
                wrong = sample.outcome
                conversation = replace(originals[wrong.id], messages=sample.messages)
                items.append(asked_again(conversation, wrong.completion, wrong.verdict, arm))
            way = "with" if arm == FEEDBACK else "without"
            say(f"{task.task_name}, retry {turn}, {way} feedback: {len(items):,} prompts")
            completions = _complete_those_that_fit(model, task, items)
            fitting = [item for item in items if item.id in completions]
            outgrown = [item.id for item in items if item.id not in completions]
            retries.add(arm, fitting, [completions[item.id] for item in fitting], outgrown)
        retries.save()


def _complete_those_that_fit(
    model: LoadedModel, task: Any, items: list[Item]
) -> dict[str, Completion]:
    """Completions by id. A conversation that has outgrown the model's context gets none."""
    requests = []
    for request in model.requests(task, items):
        request.gives_up_at = request.token_limit
        room = model.completer.abilities.room_after(request.prompt)
        if room is None or room >= request.token_limit:
            requests.append(request)
    return {
        request.doc["id"]: completion
        for request, completion in zip(requests, model.complete(requests), strict=True)
        if completion.finish_reason != OUTGROWN
    }
