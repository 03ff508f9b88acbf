"""The checkpoints of one training run: which is best, and what fell after it."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ctg_tasks.analysis.comparison import Comparison, can_fall, check_tolerance, compare_runs
from ctg_tasks.analysis.rows import latest_runs, preference, titles_of_tasks, warnings_about
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths, as_paths
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import estimate_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import overall, overall_value, score_columns, sign_of
from ctg_tasks.scoring.trust import TrustWarning
from ctg_tasks.stats.estimate import ALPHA, Estimate
from ctg_tasks.stats.paired import Pair, clear_gaps, holm


class Course:
    """The steps that ran the last step's tasks under its conditions, and what they show.

    `ctg compare` and the report both take the best step from here.

    Attributes:
        estimates: For each task, its figure at each step.
        scores: Each step's overall score, which is made of `columns`.
        tied: The other steps that cannot be told from the `best`.
    """

    def __init__(self, runs: Iterable[TaskRun], estimate: Callable[[TaskRun], Estimate]) -> None:
        by_step: dict[int, list[TaskRun]] = {}
        for run in sorted(latest_runs(runs), key=lambda run: (run.identity.step, *preference(run))):
            by_step.setdefault(run.identity.step or 0, []).insert(0, run)  # the preferred is last
        last = {run.task: run for run in by_step[max(by_step)]}
        alike = {
            step: {
                r.task: r for r in own if r.task in last and r.conditions == last[r.task].conditions
            }
            for step, own in by_step.items()
        }
        self.runs = {step: own for step, own in alike.items() if len(own) == len(last)}
        self.left_out = [step for step in alike if step not in self.runs]
        self.columns = score_columns({task: run.record for task, run in last.items()})
        self._can_fall = [
            (task, run.deciding_metric) for task, run in last.items() if can_fall(run)
        ]
        self.estimates = {
            column: {step: estimate(own[column[0]]) for step, own in self.runs.items()}
            for column in dict.fromkeys([*self.columns, *self._can_fall])
        }
        self.scores = {
            step: overall({column: self.estimates[column][step] for column in self.columns})
            for step in self.runs
        }
        self.scored = [step for step, score in self.scores.items() if not math.isnan(score.value)]
        sign = sign_of(self.columns[0][1])
        self.best = max(self.scored or self.runs, key=lambda step: sign * self.scores[step].value)
        is_clear = clear_gaps([self.scores[step] for step in self.scored])
        of_best = is_clear[self.scored.index(self.best)] if self.scored else ()
        gaps = zip(self.scored, of_best, strict=True)
        self.tied = [step for step, is_apart in gaps if not is_apart and step != self.best]

    def headline_score(self, step: int) -> float:
        """The overall score by the papers' figures, in which junk counts."""
        runs = [self.runs[step][task] for task, _ in self.columns]
        return overall_value({(r.task, r.headline): r.figures[r.headline].value for r in runs})

    def falls_after_best(self, tolerance: float) -> dict[str, list[int]]:
        """For each task, the later steps at which it is significantly below the best step."""
        tests = {
            (task, step): Pair(by_step[self.best], later, sign_of(metric)).p_of_fall(tolerance)
            for task, metric in sorted(self._can_fall)
            for by_step in [self.estimates[task, metric]]
            for step, later in by_step.items()
            if step > self.best
        }
        falls: dict[str, list[int]] = {}
        for (task, step), p_value in zip(tests, holm([2 * p for p in tests.values()]), strict=True):
            if p_value < ALPHA:
                falls.setdefault(task, []).append(step)
        return falls


@dataclass
class Steps:
    """`scores` has each step's overall score.

    Attributes:
        best: The step with the best score.
        tied: The other steps that cannot be told from it.
        falls: For each task, the later steps at which it is significantly below the best step.
        last: The best step against the last, unless they are the same.
        doubts: For each step, why its score cannot be trusted, if it cannot.
        headlines: Each step's score by the papers' figures.
        titles: Each task's plain title.
        is_rate: The scores are shares, which a reader gets in per cent.
    """

    scores: dict[int, float]
    best: int
    tied: list[int] = field(default_factory=list)
    falls: dict[str, list[int]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    last: Comparison | None = None
    doubts: dict[int, list[TrustWarning]] = field(default_factory=dict)
    headlines: dict[int, float] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    is_rate: bool = True


def compare_steps(folder: Paths, *, tolerance: float = 0.0) -> Steps:
    """Compare the steps of one training run. A task's fall counts only beyond `tolerance`."""
    check_tolerance(tolerance)
    store = load_runs(folder)
    numbered = [run for run in store.runs if run.identity.step is not None]
    models = {(run.identity.model, run.identity.quantization) for run in numbered}
    if len(models) != 1 or len({run.identity.step for run in numbered}) < 2:
        found = ", ".join(sorted({run.identity.label for run in store.runs})[:20])
        remedy = "Give one training run's folder, or two models to compare."
        where = ", ".join(map(str, as_paths(folder)[:5]))
        raise CTGError(f"{where} does not hold several steps of one model, but {found}. {remedy}")
    course = Course(numbered, _deciding_estimate)
    best, last = ([*course.runs[step].values()] for step in (course.best, max(course.runs)))
    notes = [Code.STEP_LEFT_OUT(step=step) for step in course.left_out]
    notes += [Code.NO_SOUND_SCORE()] * all(run.lacks_sound_score for run in last)
    return Steps(
        {step: score.value for step, score in course.scores.items()},
        course.best,
        course.tied,
        course.falls_after_best(tolerance),
        store.skipped + notes,
        None if best == last else compare_runs(best, last, [], store.skipped, tolerance),
        {step: warnings_about(runs.values()) for step, runs in course.runs.items()},
        {step: course.headline_score(step) for step in course.runs},
        titles_of_tasks(last),
        all(METRICS[metric].is_rate for _, metric in course.columns),
    )


def _deciding_estimate(run: TaskRun) -> Estimate:
    outcomes = None
    with suppress(CTGError):  # without samples, its tests are unpaired
        outcomes = Outcomes(sample.outcome for sample in read_samples(run))
    return estimate_of(run, run.deciding_metric, outcomes)
