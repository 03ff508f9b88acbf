"""`ctg_tasks.judge`, which the command `ctg judge` calls."""

import math
import os
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from more_itertools import flatten, interleave_evenly

from ctg_tasks.analysis.cost import Forecast
from ctg_tasks.analysis.ranking import ranked
from ctg_tasks.analysis.rows import Leaderboard, Row, build_rows
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code
from ctg_tasks.core.price import Price, shown_money
from ctg_tasks.io.downloads import cache_folder
from ctg_tasks.io.files import Paths, as_paths
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.metrics.sense import SENSIBLE_SCORE, sample_to_judge
from ctg_tasks.output.terminal import say
from ctg_tasks.runner.api import check_budget
from ctg_tasks.runs.judgements import (
    Judge,
    Judgement,
    SenseVerdict,
    read_judgements,
    save_judgement,
)
from ctg_tasks.runs.reader import Store, load_runs, with_one_judge
from ctg_tasks.runs.rescoring import load_task_plugins
from ctg_tasks.runs.samples import estimates_of, items_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.sense.rubric import Opinion, Question
from ctg_tasks.stats.estimate import ROUNDING_ERROR, Z_95
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import JUDGED

if TYPE_CHECKING:
    from ctg_tasks.sense.model import JudgeModel

DEFAULT_PRECISION = 0.03


@dataclass
class JudgeResult:
    """What `judge` did.

    Attributes:
        judge: Its name and examination. None after a dry run.
        leaderboard: The runs by `sensible_score`, with each one's verdicts in `run.judgement`.
        skipped: Each file or task that could not be judged, with the reason.
        forecast: After a dry run, the cost of the `answers` that have no verdict yet.
        spending: What the judge's replies cost, in words.
    """

    judge: Judge | None = None
    leaderboard: Leaderboard | None = None
    skipped: list[str] = field(default_factory=list)
    answers: int = 0
    forecast: Forecast | None = None
    spending: str = ""


class _Sample:
    """The answers of one task that the judge is to read, with any verdicts that it has given."""

    def __init__(self, run: TaskRun, size: int, label: str, refresh: bool) -> None:
        self.run = run
        earlier = (one for one in run.judgements if one.judge.label == label and not refresh)
        self.earlier = next(earlier, None)
        self.size = max(size, self.earlier.sample_size if self.earlier else 0)
        samples = {sample.outcome.key: sample for sample in read_samples(run)}
        rows = sample_to_judge((sample.outcome for sample in samples.values()), self.size)
        items = items_of(run, (samples[row.key] for row in rows))
        self.questions = [
            (row, Question.about(row.answer, item.request, is_opening=JUDGED in row.tags))
            for row, item in zip(rows, items, strict=True)
        ]
        self.due = self.to_ask()
        self.is_done = bool(self.earlier) and not self.due and run.judge_label == label

    def to_ask(self, again: Container[Question] = ()) -> list[Question]:
        return [q for row, q in self.questions if q in again or not self._has_read(row)]

    def _has_read(self, row: Outcome) -> bool:
        return bool(self.earlier and self.earlier.verdict_on(row))

    def save(self, judge: Judge, opinions: Mapping[Question, Opinion]) -> None:
        verdicts = list(self.earlier.verdicts) if self.earlier else []
        for row, question in self.questions:
            if question in opinions and not self._has_read(row):
                verdicts.append(SenseVerdict.on(row, *opinions[question]))
        outcomes = (sample.outcome for sample in read_samples(self.run))
        judgement = Judgement.of(self.run.record, judge, outcomes, verdicts, self.size)
        save_judgement(self.run.verdicts_path, judgement)


def judge(
    runs: Paths = (),
    *,
    model: str,
    base_url: str | None = None,
    backend: str | None = None,
    model_args: Mapping[str, Any] | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    batch_size: int | None = None,
    precision: float = DEFAULT_PRECISION,
    dry_run: bool = False,
    price: str | tuple[float, float] | None = None,
    max_cost: float | None = None,
    refresh: bool = False,
    include_path: Paths = (),
) -> JudgeResult:
    """Examine a model, have it judge whether saved answers make sense, and save its verdicts.

    The arguments are the options of `ctg judge`. With no `runs`, it is only examined.

    Raises:
        CTGError: An argument is invalid, or the judge failed its examination.
    """
    # Late, so that the other commands load neither torch nor lm-eval.
    from ctg_tasks.runner.budget import Budget
    from ctg_tasks.sense.forecast import forecast_for
    from ctg_tasks.sense.model import JudgeModel

    if not 0 <= precision < 0.5:
        raise CTGError(f"The precision is a margin such as 0.03, or 0 for all. Not {precision}.")
    prices = None if price is None else Price.parse(price)
    if max_cost is not None:
        check_budget(max_cost, prices, {})
    paths = as_paths(runs)
    store = load_runs(paths) if paths else Store([], [])
    caches = cache_folder() / "judges"
    asked = JudgeModel(model, caches, base_url, backend, model_args, gen_kwargs, batch_size)
    asked.budget = Budget(max_cost, prices) if max_cost and prices else None
    result = JudgeResult(skipped=list(store.skipped))
    catalog = Catalog(as_paths(include_path))
    samples = _samples(build_rows(store.runs), precision, asked.label, refresh, catalog, result)
    if paths and not samples:
        raise CTGError("\n".join(["There is nothing to judge.", *result.skipped]))
    has_work = not paths or not all(sample.is_done for sample in flatten(samples.values()))
    if dry_run:
        due = [question for sample in flatten(samples.values()) for question in sample.due]
        result.answers = len(due)
        result.forecast = forecast_for(asked, due, prices, refresh, with_examination=has_work)
        return result
    if has_work:
        result.judge = _ask_and_save(asked, samples, refresh)
        result.spending = _spending(asked, prices)
    if paths:
        judged = with_one_judge(load_runs(paths).runs, asked.label)
        result.leaderboard = ranked(Store(judged, []), SENSIBLE_SCORE, estimates_of)
        judges = (run.judgement for run in judged if run.judge_label == asked.label)
        result.judge = result.judge or next(filter(None, judges)).judge
    return result


def _samples(
    rows: list[Row],
    precision: float,
    label: str,
    refresh: bool,
    catalog: Catalog,
    result: JudgeResult,
) -> dict[Row, list[_Sample]]:
    """Each model's samples. A task that cannot be judged is added to `result.skipped`."""
    # Control tasks count in no score, unless a model has run nothing else.
    tasks = {row: [t for t, run in row.runs.items() if not run.is_control] for row in rows}
    tasks = {row: names or list(row.runs) for row, names in tasks.items()}
    # Enough even at a rate of one half. A model's tasks share it equally, as they do its score.
    total = (Z_95 * 0.5 / max(precision, ROUNDING_ERROR)) ** 2
    sizes: dict[str, float] = {}
    for names in tasks.values():
        sizes |= {name: max(sizes.get(name, 0), total / len(names)) for name in names}
    samples: dict[Row, list[_Sample]] = {}
    for row, names in tasks.items():
        for run in (row.runs[name] for name in names):
            try:
                _check_can_be_judged(run, catalog)
                size = math.ceil(min(sizes[run.task], run.record.answer_count))
                samples[row] = [*samples.get(row, ()), _Sample(run, size, label, refresh)]
            except CTGError as error:
                result.skipped.append(Code.UNUSABLE_FILE(path=run.path, error=error))
    return samples


def _check_can_be_judged(run: TaskRun, catalog: Catalog) -> None:
    if run.lacks_sound_score:
        raise CTGError(f"{run.path}: {run.task} has no sound_score. Run `ctg rescore` first.")
    if not os.access(run.path.parent, os.W_OK):
        raise CTGError(f"{run.path.parent}: is read-only, so no verdict can be saved. Copy it.")
    read_judgements(run.verdicts_path)  # a file that we cannot read must not be replaced
    load_task_plugins(run, catalog)


def _ask_and_save(asked: "JudgeModel", samples: dict[Row, list[_Sample]], refresh: bool) -> Judge:
    if refresh:
        asked.forget()
    # A budget also counts what was paid for earlier, so that a repeated command stays within it.
    every = [question for s in flatten(samples.values()) for _, question in s.questions]
    paid_for = asked.cached_replies(every) if asked.budget else {}
    with asked.load() as model:
        say(f"Examining {asked.name}.")
        examined = asked.examine(model)
        if refresh:  # if this is stopped, no old verdict may be left to be ranked with the new
            for sample in flatten(samples.values()):
                sample.save(examined, {})
        for number, (row, own) in enumerate(samples.items()):
            if asked.budget:
                asked.budget.start_share(len(samples) - number)
            count = sum(len(sample.due) for sample in own)
            say(f"[{number + 1}/{len(samples)}] {row.identity.label}: {count:,} answers to judge")
            # A budget may end anywhere, so the tasks take turns.
            questions = interleave_evenly([sample.to_ask(paid_for) for sample in own])
            opinions = asked.ask(model, questions)
            for sample in own:
                if not sample.is_done:
                    sample.save(examined, opinions)
    return examined


def _spending(asked: "JudgeModel", price: Price | None) -> str:
    if asked.budget:
        return asked.budget.summary
    money = f" That cost {shown_money(price.of(asked.sent, asked.generated))}." if price else ""
    tokens = f"The judge wrote {asked.generated:,} tokens and read {asked.sent:,}, cached or new."
    return tokens + money if asked.generated else ""
