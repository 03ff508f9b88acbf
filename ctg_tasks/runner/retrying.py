"""Giving wrong answers back to the model. lm-eval has no further turns, so they are asked here."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.generation import facts_of
from ctg_tasks.harness.asking import Asker
from ctg_tasks.harness.backends.answers import OUTGROWN
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.decoding import room_after
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.retries import Retries
from ctg_tasks.scoring.feedback import ARMS, asked_again
from ctg_tasks.scoring.judging import as_sent
from ctg_tasks.tasks.item import Item


class Retrying:
    """`lm` is a back end with its cache."""

    def __init__(self, lm: Any, options: Options, chat: bool, say: Callable[[str], None]) -> None:
        self._asker = Asker(lm, {}, is_alone=True)
        self._processes = Processes(lm.rank, lm.world_size)
        self._options, self._say = options, say
        self._template = self._asker.lm.apply_chat_template if chat else None
        if int(os.environ.get("WORLD_SIZE", "1")) > lm.world_size:
            raise CTGError("--retries cannot run under tensor parallelism. Leave one of them out.")

    def run(self, results: Path | None, count: int) -> None:
        """Every process calls this, and only the first has the run. Each turn is saved at once."""
        self._processes.run(partial(self._lead, results, count), self._generate)

    def _lead(self, results: Path | None, count: int) -> None:
        assert results
        tasks = load_tasks(self._options)["tasks"]
        for run in load_runs(results).runs:
            retries, task = Retries.of(run), tasks[run.task]
            first = {item.id: item for item in task.suite.items}
            for number in range(retries.count + 1, count + 1):
                for arm in ARMS:
                    items = [
                        asked_again(item, sample.response, sample.outcome.verdict, arm)
                        for sample in retries.due(arm)
                        for item in [replace(first[sample.outcome.id], messages=sample.messages)]
                    ]
                    self._say(f"{run.task}, retry {number}, {arm}: {len(items):,} prompts")
                    answers = self._answers(task, items)
                    fitting = [item for item in items if item.id in answers]
                    outgrown = [item.id for item in items if item.id not in answers]
                    retries.add(arm, fitting, [answers[item.id] for item in fitting], outgrown)
                retries.save()

    def _answers(self, task: Any, items: list[Item]) -> dict[str, str]:
        """By id, for the conversations that still fit."""
        task.ask_instead(items)
        requests = []
        for request in requests_of(task, self._options, self._template) if items else ():
            request.gives_up_at = limit = request.args[1]["max_gen_toks"]
            if (room := room_after(self._asker.lm, request.args[0])) is None or room >= limit:
                requests.append(request)
        answers = zip(requests, self._processes.share(self._generate, requests), strict=True)
        return {r.doc["id"]: a for r, a in answers if facts_of(a).reply != OUTGROWN.facts.reply}

    def _generate(self, requests: list[Any]) -> list[str]:
        drops = getattr(self._asker.lm, "think_end_token", None) is not None
        answers = zip(requests, self._asker(requests) if requests else (), strict=True)
        return [as_sent(text, r.args[0], r.args[1]["max_gen_toks"], drops) for r, text in answers]
