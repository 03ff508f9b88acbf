"""`--precision` and `--until-decided`: models take turns on the same prompts, in rounds."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from ctg_tasks.analysis.stopping import Ending, Goal, Precision, Readings, Round, in_rounds
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.evaluation import described, load_tasks
from ctg_tasks.runner.questions import Questioner
from ctg_tasks.runner.retrying import retry
from ctg_tasks.runner.runner import Loaded, Runner
from ctg_tasks.runner.sampling import Sampled, in_order_of_asking, outlook
from ctg_tasks.runs.record import SavedRun
from ctg_tasks.runs.writer import as_plain_json


class Rounds:
    """One local model is in memory at a time. `show` gets each round."""

    def __init__(self, runner: Runner, goal: Goal, show: Callable[[Round], None]) -> None:
        self._runner, self._goal, self._show = runner, goal, show
        self._order = in_order_of_asking(runner.tasks)
        if isinstance(goal, Precision) and (doubt := outlook(goal, self._order)):
            runner.say(doubt)
        self._memory = ExitStack()
        self._loaded: dict[str, Loaded] = {}
        self._samples: dict[str, Sampled] = {}
        self._weights: dict[str, str] = {}
        self.endings: list[Round] = []

    def run(self, models: list[str]) -> None:
        totals = list(map(len, self._order.values()))
        self._samples, self._weights = {}, {}
        try:
            for now in in_rounds(self._goal, models, totals, self._ask):
                if now.ending is Ending.FAILED:  # the cache keeps the answers for another try
                    return
                self._show(now)
                for model in now.scores if now.ending else now.dropped:
                    if sample := self._samples.pop(model, None):  # only the first process has it
                        self._runner.results[model] = sample.save(self._runner.output, now.widening)
                if now.ending:
                    self.endings.append(now)
                    self._finish()
        finally:
            self._unload()

    def _finish(self) -> None:
        runner = self._runner
        for model, loaded in self._loaded.items():
            if runner.retries:
                questioner = Questioner(loaded.lm, runner.options, loaded.chat)
                retry(questioner, runner.results.get(model), runner.retries, runner.say)
            if not loaded.is_identified and runner.failures.keys().isdisjoint(self._weights):
                loaded.lm.answers.forget()  # the name may stand for other weights next time

    def _ask(self, model: str, sizes: list[int]) -> Readings | None:
        with self._runner.noting_failure(model):
            loaded = self._load(model)
            questioner = Questioner(loaded.lm, self._runner.options, loaded.chat)
            readings = questioner.lead(partial(self._grow, loaded, questioner, sizes))
            loaded.check_unchanged()
            return readings
        return None

    def _grow(self, loaded: Loaded, questioner: Questioner, sizes: list[int]) -> Readings:
        if loaded.name not in self._samples:
            options, backend = self._runner.options, self._runner.engine.backend.name
            about = described(loaded.lm, options, backend, loaded.args, loaded.chat)
            job = SavedRun.model_validate(as_plain_json(about))
            tasks = load_tasks(options, loaded.args)["tasks"]
            self._samples[loaded.name] = Sampled(tasks, self._order, job)
        return self._samples[loaded.name].grow(questioner, sizes)

    def _load(self, model: str) -> Loaded:
        if model not in self._loaded:
            if not self._runner.engine.backend.is_server:
                self._unload()
            loaded = self._memory.enter_context(
                self._runner.loaded(model, is_new=model not in self._weights)
            )
            if self._weights.setdefault(model, loaded.weights) != loaded.weights:
                raise CTGError("its files changed between two rounds: it is still being written.")
            self._loaded[model] = loaded
        return self._loaded[model]

    def _unload(self) -> None:
        self._loaded.clear()
        self._memory.close()
