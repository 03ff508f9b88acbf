"""The checkpoints of one training run: which is best, and what fell after it."""

from dataclasses import dataclass, field
from statistics import fmean

from ctg_tasks.analysis.comparison import Comparison, compare_runs
from ctg_tasks.analysis.gate import check_tolerance
from ctg_tasks.analysis.rows import doubts_of, preference
from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import PathLike
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import TrustWarning, score_columns
from ctg_tasks.stats.estimate import ALPHA
from ctg_tasks.stats.paired import holm


@dataclass
class Steps:
    """`scores` has each step's overall score.

    Attributes:
        best: The step with the highest score.
        tied: The other steps that cannot be told from it.
        falls: For each task, the later steps at which it is significantly below the best step.
        last: The best step against the last, unless they are the same.
        doubts: For each step, why its score cannot be trusted, if it cannot.
    """

    scores: dict[int, float]
    best: int
    tied: list[int] = field(default_factory=list)
    falls: dict[str, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    last: Comparison | None = None
    doubts: dict[int, list[TrustWarning]] = field(default_factory=dict)


def compare_steps(folder: PathLike, *, tolerance: float = 0.0) -> Steps:
    """Compare the steps of one training run. A task's fall counts only beyond `tolerance`."""
    check_tolerance(tolerance)
    store = load_runs(folder)
    return steps_of(store.runs, folder, store.skipped, tolerance)


def steps_of(
    every_run: list[TaskRun], folder: PathLike, skipped: list[str], tolerance: float
) -> Steps:
    by_step, left_out = _by_step(every_run, folder)
    columns = score_columns({task: run.role for task, run in by_step[max(by_step)].items()})
    scores = {
        step: fmean(runs[task].figures[metric].value for task, metric in columns)
        for step, runs in by_step.items()
    }
    # An undefined score is never the best.
    best = max(scores, key=lambda step: (scores[step] == scores[step], scores[step]))
    result = Steps(scores, best, notes=skipped + left_out)
    result.doubts = {step: doubts_of(runs.values()) for step, runs in by_step.items()}
    against = {
        step: compare_runs([*by_step[best].values()], [*runs.values()], [], skipped, tolerance)
        for step, runs in by_step.items()
        if step != best
    }
    # Two-sided, since the best was chosen by these same scores.
    p_values = holm([2 * each.overall_pair.p_of_fall() for each in against.values()])
    result.tied = [step for step, p in zip(against, p_values, strict=True) if not p < ALPHA]
    later = {
        (task, step): 2 * pair.p_of_fall(tolerance)
        for step, each in against.items()
        for task, pair in each.headline_pairs.items()
        if step > best
    }
    for (task, step), p_value in zip(later, holm(list(later.values())), strict=True):
        if p_value < ALPHA:
            result.falls.setdefault(task, []).append(step)
    result.last = against.get(max(by_step))
    return result


def _by_step(
    runs: list[TaskRun], folder: PathLike
) -> tuple[dict[int, dict[str, TaskRun]], list[str]]:
    """The steps that ran the last step's tasks under its conditions, and notes on the others."""
    numbered = [run for run in runs if run.identity.step is not None]
    models = {(run.identity.model, run.identity.quantization) for run in numbered}
    if len(models) != 1 or len({run.identity.step for run in numbered}) < 2:
        found = ", ".join(sorted({run.identity.label for run in runs})[:20])
        remedy = "Give one training run's folder, or two models to compare."
        raise CTGError(f"{folder} does not hold several steps of one model, but {found}. {remedy}")
    every: dict[int, list[TaskRun]] = {}
    for run in sorted(numbered, key=lambda run: (run.identity.step, *preference(run))):
        every.setdefault(run.identity.step or 0, []).append(run)
    wanted = {run.task: run.conditions for run in reversed(every[max(every)])}
    by_step, notes = {}, []
    for step, own in every.items():
        alike = {run.task: run for run in reversed(own) if run.conditions == wanted.get(run.task)}
        if alike.keys() == wanted.keys():
            by_step[step] = alike
        else:
            notes.append(f"Step {step} is left out: it did not run the last step's tasks alike.")
    return by_step, notes
