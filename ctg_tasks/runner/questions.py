"""Putting chosen items to a model outside lm-eval's own loop, which asks each prompt just once."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.asking import Asker
from ctg_tasks.harness.evaluation import requests_of
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.options import Options
from ctg_tasks.scoring.judging import with_request_details
from ctg_tasks.tasks.item import Item

T = TypeVar("T")


class Questioner:
    """`lm` is a back end with its cache."""

    def __init__(self, lm: Any, options: Options, chat: bool) -> None:
        self._asker = Asker(lm, {}, is_alone=True)
        self._processes = Processes(lm.rank, lm.world_size)
        self.lm, self.options = self._asker.lm, options
        self._template = self.lm.apply_chat_template if chat else None
        if int(os.environ.get("WORLD_SIZE", "1")) > lm.world_size:
            raise CTGError(
                "--retries, --precision and --until-decided cannot run under tensor parallelism. "
                "Use one process, or a server."
            )

    def lead(self, work: Callable[[], T]) -> T:
        """Every process calls this. The first does the work, and the others help with `answers`."""
        return self._processes.run(work, self._generate)

    def requests(self, task: Any, items: list[Item]) -> list[Any]:
        if not items:
            return []
        task.ask_instead(items)
        return requests_of(task, self.options, self._template)

    def answers(self, requests: list[Any]) -> list[Any]:
        return self._processes.share(self._generate, requests)

    def _generate(self, requests: list[Any]) -> list[Any]:
        drops = getattr(self.lm, "think_end_token", None) is not None
        answers = zip(requests, self._asker(requests) if requests else (), strict=True)
        return [
            with_request_details(text, r.args[0], r.args[1]["max_gen_toks"], drops)
            for r, text in answers
        ]
