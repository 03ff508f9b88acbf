"""The checkpoints of one training run: which is best, and what fell after it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ctg_tasks.analysis.comparison import check_tolerance, has_newer_skipped_file
from ctg_tasks.analysis.gate import Gate, can_regress, significant_falls
from ctg_tasks.analysis.rows import latest_runs, preference, titles_of_tasks, warnings_about
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.io.files import Paths, as_paths
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import estimate_of, estimates_of
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import overall, overall_value, score_columns, sign_of
from ctg_tasks.scoring.trust import TrustWarning
from ctg_tasks.stats.estimate import ROUNDING_ERROR, Estimate
from ctg_tasks.stats.paired import Pair, significant_gaps


class TrainingCurve:
    """A training run's scores, at the steps that ran the last step's tasks under its conditions.

    `ctg compare` and the report both take the best step from here.

    Attributes:
        runs: For each of those steps, its run of each task. The other steps are `left_out`.
        gated: The task and metric of each figure whose fall is a regression.
        estimates: For each task and metric, its figure at each step.
        scores: Each step's overall score, which is made of `columns`.
        scored: The steps whose score is defined.
        tied: The other steps that cannot be told from the `best`. The report replaces them by
            those of its table, which may have further models to correct for.
    """

    def __init__(self, runs: Iterable[TaskRun], estimate: Callable[[TaskRun], Estimate]) -> None:
        by_step: dict[int, list[TaskRun]] = {}
        for run in sorted(latest_runs(runs), key=lambda run: (run.identity.step, *preference(run))):
            by_step.setdefault(run.identity.step or 0, []).insert(0, run)  # the preferred is last
        last = {run.task: run for run in by_step[max(by_step)]}
        wanted = {(run.task, run.conditions) for run in last.values()}
        alike = {
            step: {run.task: run for run in own if (run.task, run.conditions) in wanted}
            for step, own in by_step.items()
        }
        self.runs = {step: own for step, own in alike.items() if len(own) == len(last)}
        self.left_out = [step for step in alike if step not in self.runs]
        self.columns = score_columns({task: run.record for task, run in last.items()})
        self.gated = sorted((r.task, r.deciding_metric) for r in last.values() if can_regress(r))
        self.is_one_task = len(self.gated) == 1 and self.gated == self.columns
        self.estimates = {
            (task, metric): {step: estimate(own[task]) for step, own in self.runs.items()}
            for task, metric in dict.fromkeys([*self.columns, *self.gated])
        }
        self.scores = {
            step: overall({column: self.estimates[column][step] for column in self.columns})
            for step in self.runs
        }
        self.scored = [step for step, score in self.scores.items() if not math.isnan(score.value)]
        sign = sign_of(self.columns[0][1])
        self.best = max(self.scored or self.runs, key=lambda step: sign * self.scores[step].value)
        not_tied = [self.best, *self.worse_than_best(self.scored)]
        self.tied = [step for step in self.scored if step not in not_tied]

    def worse_than_best(self, steps: list[int], tolerance: float = 0.0) -> list[int]:
        """Those of the steps that the best one beats, corrected for all the pairs among them."""
        steps = [self.best, *(step for step in steps if step != self.best)]
        is_worse = significant_gaps([self.scores[step] for step in steps], tolerance)[0]
        return [step for index, step in enumerate(steps) if is_worse[index]]

    def headline_score(self, step: int) -> float:
        """The overall score by the papers' figures, in which junk counts."""
        runs = [self.runs[step][task] for task, _ in self.columns]
        return overall_value({(r.task, r.headline): r.figures[r.headline].value for r in runs})

    def falls_after_best(self, tolerance: float) -> dict[str, list[int]]:
        """For each task, the later steps at which it is significantly below the best step."""
        if self.is_one_task:  # whose figure is the overall score, and must get the same verdict
            worse = self.worse_than_best(self.scored, tolerance)
            later = [step for step in worse if step > self.best and step not in self.tied]
            return {self.gated[0][0]: later} if later else {}
        pairs = {}
        for task, metric in self.gated:
            by_step = self.estimates[task, metric]
            for step in by_step:
                if step > self.best:
                    pairs[task, step] = Pair(by_step[self.best], by_step[step], sign_of(metric))
        falls: dict[str, list[int]] = {}
        for task, step in significant_falls(pairs, tolerance):
            falls.setdefault(task, []).append(step)
        return falls

    def small_falls_after_best(self, tolerance: float) -> dict[str, list[int]]:
        """For each task, the later steps at which it is below the best step, but not significantly
        by more than `tolerance`."""
        significant, falls = self.falls_after_best(tolerance), dict[str, list[int]]()
        for task, metric in self.gated:
            by_step = self.estimates[task, metric]
            for step, estimate in by_step.items():
                fall = sign_of(metric) * (by_step[self.best].value - estimate.value)
                is_significant = step in significant.get(task, ())
                if step > self.best and fall > ROUNDING_ERROR and not is_significant:
                    falls.setdefault(task, []).append(step)
        return falls


@dataclass
class Steps:
    """What `compare_steps` found.

    Attributes:
        scores: Each step's overall score, and `headlines` the same by the papers' figures.
        best: The step with the best score.
        tied: The other steps that cannot be told from it.
        beaten_alone: The tied steps that it beats if only that one pair is tested.
        falls: For each task, the later steps at which it is significantly below the best step.
        small_falls: The same, where it is lower but not significantly so.
        task_scores: Each of those tasks' figure at each step, and whether that is a share.
        last_fell: The last step's score over several tasks is significantly below the best's.
        refused: Why a regression in the last step could go unseen.
        doubts: For each step, why its score cannot be trusted, if it cannot.
        titles: Each task's plain title.
        is_rate: The scores are shares, which are shown in per cent.
        tolerance: The fall that is accepted.
    """

    scores: dict[int, float]
    headlines: dict[int, float]
    best: int
    tied: list[int]
    beaten_alone: list[int]
    falls: dict[str, list[int]]
    small_falls: dict[str, list[int]]
    task_scores: dict[str, tuple[dict[int, float], bool]]
    last_fell: bool
    notes: list[Note]
    refused: list[Note]
    doubts: dict[int, list[TrustWarning]]
    titles: dict[str, str]
    is_rate: bool
    tolerance: float

    def gate(self) -> Gate:
        """Tests the last step against the best."""
        last = max(self.scores)
        fallen = [self.titles[task] for task, steps in self.falls.items() if last in steps]
        return Gate.of(self.last_fell, fallen, self.refused, self.tolerance, self.is_rate)


def compare_steps(folder: Paths, *, tolerance: float = 0.0) -> Steps:
    """Compare the steps of one training run. A fall counts only beyond `tolerance`."""
    check_tolerance(tolerance)
    store = load_runs(folder)
    numbered = [run for run in store.runs if run.identity.step is not None]
    models = {(run.identity.model, run.identity.quantization) for run in numbered}
    if len(models) != 1 or len({run.identity.step for run in numbered}) < 2:
        found = ", ".join(sorted({run.identity.label for run in store.runs})[:20])
        remedy = "Give one training run's folder, or two models to compare."
        where = ", ".join(map(str, as_paths(folder)[:5]))
        raise CTGError(f"{where} does not hold several steps of one model, but {found}. {remedy}")
    damaged: list[TaskRun] = []

    def deciding_estimate(run: TaskRun) -> Estimate:
        try:
            return estimates_of(run, [run.deciding_metric])[run.deciding_metric]
        except CTGError:  # without samples, its tests are unpaired
            if run.samples_path.exists():
                damaged.append(run)
            return estimate_of(run, run.deciding_metric, None)

    course = TrainingCurve(numbered, deciding_estimate)
    last = max(course.runs)
    last_runs = list(course.runs[last].values())
    notes = store.skipped + [Code.STEP_LEFT_OUT(step=step) for step in course.left_out]
    if all(run.lacks_sound_score for run in last_runs):
        notes.append(Code.NO_SOUND_SCORE())
    refused = _untested_tasks(course, last)
    if has_newer_skipped_file(last_runs, store.skipped) or set(damaged) & set(last_runs):
        refused.append(Code.STALE())
    last_fell = last in course.worse_than_best(course.scored, tolerance)
    return Steps(
        scores={step: score.value for step, score in course.scores.items()},
        headlines={step: course.headline_score(step) for step in course.runs},
        best=course.best,
        tied=course.tied,
        beaten_alone=[step for step in course.tied if course.worse_than_best([step])],
        falls=course.falls_after_best(tolerance),
        small_falls=course.small_falls_after_best(tolerance),
        task_scores={
            task: (
                {step: figure.value for step, figure in course.estimates[task, metric].items()},
                METRICS[metric].is_rate,
            )
            for task, metric in course.gated
        },
        last_fell=last_fell and bool(course.gated) and not course.is_one_task,
        notes=notes,
        refused=refused,
        doubts={step: warnings_about(runs.values()) for step, runs in course.runs.items()},
        titles=titles_of_tasks(last_runs),
        is_rate=all(METRICS[metric].is_rate for _, metric in course.columns),
        tolerance=tolerance,
    )


def _untested_tasks(course: TrainingCurve, last: int) -> list[Note]:
    """A note for each task whose figure has no standard error at the best or the last step."""
    notes = []
    for task, metric in course.gated:
        by_step = course.estimates[task, metric]
        if last != course.best and math.isnan(by_step[course.best].stderr + by_step[last].stderr):
            notes.append(Code.NOT_TESTED(task=task, metric=metric))
    return notes
