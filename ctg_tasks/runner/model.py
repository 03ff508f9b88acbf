"""A loaded model, which can also be asked chosen items outside lm-eval's own loop."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.cache import LMWithOwnCache
from ctg_tasks.harness.completer import Completer
from ctg_tasks.harness.evaluation import requests_of
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.processes import Processes
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.tasks.item import Item

T = TypeVar("T")


@dataclass
class LoadedModel:
    """A model in memory, or a server's.

    Attributes:
        lm: Its back end, with its cache.
        fingerprint: The digest of its files when it was loaded.
        is_identified: Other weights under this name would be noticed.
        check_unchanged: Raises if its files have changed since.
    """

    name: str
    lm: LMWithOwnCache
    options: Options
    fingerprint: str
    is_identified: bool
    check_unchanged: Callable[[], None]

    @cached_property
    def completer(self) -> Completer:
        return Completer(self.lm, {}, only_our_tasks=True)

    @property
    def processes(self) -> Processes:
        return Processes(self.lm.rank, self.lm.world_size)

    def check_can_ask_items(self) -> None:
        if int(os.environ.get("WORLD_SIZE", "1")) > self.lm.world_size:
            raise CTGError(
                "--retries, --precision, --until-decided and --max-cost cannot run under tensor "
                "parallelism. Use one process, or a server."
            )

    def on_first_process(self, work: Callable[[], T]) -> T:
        """Every process calls this. The first does the work, and the others help to `complete`."""
        return self.processes.run(work, self.completer.complete)

    def requests(self, task: Any, items: list[Item]) -> list[OurRequest]:
        if not items:
            return []
        task.replace_items(items)
        return requests_of(task, self.options, self.completer.lm)

    def complete(self, requests: list[OurRequest]) -> list[Completion]:
        return self.processes.share(self.completer.complete, requests)
