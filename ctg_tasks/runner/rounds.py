"""`--precision`, `--until-decided` and `--max-cost`: models answer the same prompts, in rounds."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ctg_tasks.analysis.cost import most_tokens_in
from ctg_tasks.analysis.ranking import leaderboard
from ctg_tasks.analysis.stopping import (
    Decision,
    Ending,
    Goal,
    Precision,
    Readings,
    Round,
    equal_sizes,
    in_rounds,
)
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.price import shown_money
from ctg_tasks.output.overview import short_labels
from ctg_tasks.output.terminal import say
from ctg_tasks.output.terminal.rounds import progress, scores, verdict
from ctg_tasks.runner.budget import Budget
from ctg_tasks.runner.model import LoadedModel
from ctg_tasks.runner.partial_run import (
    PartialRun,
    check_all_count,
    check_reachable,
    fewest_for_a_score,
    in_order_of_asking,
)
from ctg_tasks.runner.runner import Runner
from ctg_tasks.tasks.item import as_completion


class Rounds:
    """Runs `models` until a goal is met or a budget is spent. One local model is in memory at a
    time."""

    def __init__(
        self, runner: Runner, models: list[str], goal: Goal | None, budget: Budget | None
    ) -> None:
        self._runner, self._goal, self._budget = runner, goal, budget
        self._in_turn = models  # those among whom the budget is being shared
        self._order = {name: in_order_of_asking(task) for name, task in runner.tasks.items()}
        self._totals = [len(items) for items in self._order.values()]
        if budget:
            self._check_can_start(budget)
        if goal:
            check_all_count(runner.tasks)
        else:
            for name, task in runner.tasks.items():
                self._order[name] += in_order_of_asking(task, controls=True)
        if isinstance(goal, Precision):
            check_reachable(goal, self._order)
        self._in_memory = ExitStack()
        self._loaded: dict[str, LoadedModel] = {}
        self._runs: dict[str, PartialRun] = {}
        self._fingerprints: dict[str, str] = {}
        self._last_rounds: list[Round] = []

    def _check_can_start(self, budget: Budget) -> None:
        least = len(self._in_turn) * sum(
            task.suite.samples
            * budget.price.of(most_tokens_in(as_completion(item)), task.limits.of(item.tags))
            for task, order in zip(self._runner.tasks.values(), self._order.values(), strict=True)
            for item in order[: fewest_for_a_score(order)]
        )
        if budget.total < least:
            raise CTGError(
                f"--max-cost {budget.total:g} is too small for a score: the first prompts of "
                f"these tasks can cost {shown_money(least)}. Raise it, or choose fewer tasks."
            )

    def run(self, names: list[str]) -> None:
        """Runs one model, or several against each other, and saves each as it leaves."""
        self._runs, self._fingerprints = {}, {}
        if not isinstance(self._goal, Decision):
            self._start_share(names[0])
        try:
            if self._goal:
                self._run_to(self._goal, names)
            else:
                self._run_on_budget(names[0])
        finally:
            self._unload()

    def _run_to(self, goal: Goal, names: list[str]) -> None:
        for now in in_rounds(goal, names, self._totals, self._ask):
            if now.ending is Ending.FAILED:  # the cache keeps the answers for another try
                return
            say(progress(now, short_labels(names)))
            if isinstance(goal, Decision):
                self._in_turn = [name for name in now.scores if name not in now.dropped]
            for name in now.scores if now.ending else now.dropped:
                self._save(name, now.widening)
            if now.ending:
                self._last_rounds.append(now)
                self._finish(is_cut_short=now.ending is Ending.OUT_OF_BUDGET)

    def _run_on_budget(self, name: str) -> None:
        model, budget = self._load(name), self._budget
        assert budget

        def spend() -> bool:
            with_controls = [len(items) for items in self._order.values()]
            # Each round would be a batch of its own.
            rounds = [] if self._runner.engine.batch_api else equal_sizes(self._totals)
            for sizes in (*rounds, with_controls):
                run = self._run_of(model)
                if not budget.lacked and sizes != run.sizes:
                    run.grow(model, sizes, budget)
                    say(f"{sum(run.sizes):,} prompts. {budget.summary}")
            return bool(budget.lacked)

        is_cut_short = model.on_first_process(spend)
        model.check_unchanged()
        self._save(name, widening=1)
        self._finish(is_cut_short)

    def _save(self, name: str, widening: float) -> None:
        if run := self._runs.pop(name, None):  # only the first process has it
            self._runner.results[name] = run.save(self._runner.output, widening)

    def _finish(self, is_cut_short: bool) -> None:
        self._runner.is_cut_short |= is_cut_short
        for name, model in self._loaded.items():
            self._runner.finish_model(model, self._runner.results.get(name))

    def conclusions(self, names: list[str]) -> list[str]:
        """What each call of `run` found, in words. `names` are all the models that took part."""
        labels = short_labels(names)
        if self._goal:
            found = [verdict(last, self._goal, labels) for last in self._last_rounds]
        else:
            found = [_score_of(labels[name], path) for name, path in self._runner.results.items()]
        if self._budget:
            advice = " The same command with a larger --max-cost pays only for the rest."
            found.append(self._budget.summary + (advice if self._runner.is_cut_short else ""))
        return found

    def _start_share(self, name: str) -> None:
        if self._budget:
            self._budget.start_share(len(self._in_turn) - self._in_turn.index(name))

    def _ask(self, name: str, sizes: list[int]) -> Readings | None:
        """A model's scores once each task has so many prompts. None if it fails."""
        if isinstance(self._goal, Decision):
            self._start_share(name)
        with self._runner.noting_failure(name):
            model = self._load(name)
            readings = model.on_first_process(partial(self._grow, model, sizes))
            model.check_unchanged()
            return readings
        return None

    def _grow(self, model: LoadedModel, sizes: list[int]) -> Readings:
        run = self._run_of(model)
        run.grow(model, sizes, self._budget)
        return run.readings()

    def _run_of(self, model: LoadedModel) -> PartialRun:
        if model.name not in self._runs:
            backend = self._runner.engine.backend.name
            self._runs[model.name] = PartialRun(model, backend, self._order)
        return self._runs[model.name]

    def _load(self, name: str) -> LoadedModel:
        if name not in self._loaded:
            if not self._runner.engine.backend.is_server:
                self._unload()
            loading = self._runner.load(name, is_first_time=name not in self._fingerprints)
            model = self._in_memory.enter_context(loading)
            if self._fingerprints.setdefault(name, model.fingerprint) != model.fingerprint:
                raise CTGError("its files changed between two rounds: it is still being written.")
            model.check_can_ask_items()
            self._loaded[name] = model
        return self._loaded[name]

    def _unload(self) -> None:
        self._loaded.clear()
        self._in_memory.close()


def _score_of(label: str, results: Path) -> str:
    (row,) = leaderboard(results).rows
    records = [run.record for run in row.runs.values()]
    size, total = sum(task.size for task in records), sum(task.total for task in records)
    found = scores(label, row.score) if row.score else f"{label} has no overall score."
    return f"{found} It answered {size:,} of {total:,} prompts."
