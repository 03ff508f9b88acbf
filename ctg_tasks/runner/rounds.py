"""`--precision` and `--until-decided`: models take turns on the same prompts, in rounds."""

from contextlib import ExitStack
from functools import partial

from ctg_tasks.analysis.stopping import Ending, Goal, Precision, Readings, Round, in_rounds
from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.overview import short_labels
from ctg_tasks.output.terminal import say
from ctg_tasks.output.terminal.rounds import progress, verdict
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runner.partial_run import PartialRun, check_reachable, in_order_of_asking
from ctg_tasks.runner.runner import Runner


class Rounds:
    """Runs models until a goal is met. One local model is in memory at a time."""

    def __init__(self, runner: Runner, goal: Goal) -> None:
        self._runner, self._goal = runner, goal
        self._order = in_order_of_asking(runner.tasks)
        if isinstance(goal, Precision):
            check_reachable(goal, self._order)
        self._in_memory = ExitStack()
        self._loaded: dict[str, LoadedModel] = {}
        self._runs: dict[str, PartialRun] = {}
        self._fingerprints: dict[str, str] = {}
        self._last_rounds: list[Round] = []

    def run(self, names: list[str]) -> None:
        """Runs these models against each other, and saves each as it leaves."""
        totals = [len(items) for items in self._order.values()]
        self._runs, self._fingerprints = {}, {}
        try:
            for now in in_rounds(self._goal, names, totals, self._ask):
                if now.ending is Ending.FAILED:  # the cache keeps the answers for another try
                    return
                say(progress(now, short_labels(names)))
                for name in now.scores if now.ending else now.dropped:
                    if run := self._runs.pop(name, None):  # only the first process has it
                        self._runner.results[name] = run.save(self._runner.output, now.widening)
                if now.ending:
                    self._last_rounds.append(now)
                    for name, model in self._loaded.items():
                        self._runner.finish_model(model, self._runner.results.get(name))
        finally:
            self._unload()

    def conclusions(self, names: list[str]) -> list[str]:
        """What each call of `run` found, in words. `names` are all the models that took part."""
        return [verdict(last, self._goal, short_labels(names)) for last in self._last_rounds]

    def _ask(self, name: str, sizes: list[int]) -> Readings | None:
        """A model's scores once each task has so many answers. None if it fails."""
        with self._runner.noting_failure(name):
            model = self._load(name)
            model.check_can_ask_items()
            readings = model.on_first_process(partial(self._grow, model, sizes))
            model.check_unchanged()
            return readings
        return None

    def _grow(self, model: LoadedModel, sizes: list[int]) -> Readings:
        if model.name not in self._runs:
            backend = self._runner.engine.backend.name
            self._runs[model.name] = PartialRun(model, backend, self._order)
        return self._runs[model.name].grow(model, sizes)

    def _load(self, name: str) -> LoadedModel:
        if name not in self._loaded:
            if not self._runner.engine.backend.is_server:
                self._unload()
            loading = self._runner.load(name, is_first_time=name not in self._fingerprints)
            model = self._in_memory.enter_context(loading)
            if self._fingerprints.setdefault(name, model.fingerprint) != model.fingerprint:
                raise CTGError("its files changed between two rounds: it is still being written.")
            self._loaded[name] = model
        return self._loaded[name]

    def _unload(self) -> None:
        self._loaded.clear()
        self._in_memory.close()
