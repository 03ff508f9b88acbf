"""Whether two models really differ: in the overall score, in each metric, and on which prompts."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from more_itertools import partition

from ctg_tasks.analysis.flips import Flip, flips_between
from ctg_tasks.analysis.gate import Gate, can_regress, significant_falls
from ctg_tasks.analysis.rows import latest_runs, preference, titles_of_tasks, warnings_about
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.core.notes import Code, Note, plainly
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.files import PathLike
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.metrics.reliability import RELIABILITY
from ctg_tasks.metrics.sense import SENSE_METRICS, SENSIBLE_SCORE
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs, with_one_judge
from ctg_tasks.runs.samples import Sample, estimate_of, read_samples
from ctg_tasks.runs.task_run import TaskRun, stamp_in
from ctg_tasks.scoring.overall import Column, overall, score_columns, sign_of
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.paired import Pair, difference, holm, significant_gaps

_OVERALL = "overall", "score"
_MOST_FILES_LISTED = 20


def check_tolerance(tolerance: float) -> None:
    if not 0 <= tolerance < 1:
        raise CTGError(f"The tolerance is a drop from 0 to 1, such as 0.02, and not {tolerance}.")


@dataclass(frozen=True)
class MetricChange:
    """B minus A. `p_value` is corrected for the number of metrics, and the 95% interval is not.

    `detectable` is the true difference that this test would find four times in five.
    `regression` means that the gate fires on this figure: the overall score, or a task's.
    """

    task: str
    metric: str
    a: float
    b: float
    difference: float
    low: float
    high: float
    p_value: float
    uncorrected_p_value: float
    detectable: float
    regression: bool


@dataclass
class Comparison:
    """What differs between model A and model B.

    Attributes:
        refused: Why some tasks could not be compared, so that a regression could hide in them.
        overall: The change in the overall score.
        verdict: "better", "worse" or "same", as a leaderboard of these two would place B.
        warnings: Why a score of A or of B cannot be trusted.
        titles: Each task's plain title.
        is_rate: The overall score is a share, which is shown in per cent.
        gated_tasks: The tasks that the gate tests one by one.
        main_metrics: The metric that each task is ranked by.
        tolerance: The fall that the gate accepts.
    """

    a: Identity
    b: Identity
    changes: list[MetricChange] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    refused: list[Note] = field(default_factory=list)
    overall: MetricChange = field(init=False)
    verdict: str = "same"
    warnings: list[Note] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    is_rate: bool = True
    gated_tasks: list[str] = field(default_factory=list)
    main_metrics: dict[str, str] = field(default_factory=dict)
    tolerance: float = 0.0

    @property
    def regressed(self) -> bool:
        return any(change.regression for change in [self.overall, *self.changes])

    @property
    def summary(self) -> str:
        """The verdict on the overall score, as one sentence."""
        change = self.overall
        if math.isnan(change.low):
            return "The overall scores cannot be compared."
        is_same = self.verdict == "same"
        gap = max(-change.low, change.high) if is_same else abs(change.difference)
        size = f"{100 * gap:.1f} points" if self.is_rate else f"{gap:.3f}"
        # A leaderboard scores each run on all its own prompts, which is another question.
        is_partial = any(note.code is Code.SOME_SHARED for note in self.notes)
        scope = ", on the prompts that both ran" if is_partial else ""
        if is_same:
            return f"A and B are too close to tell apart: any difference is under {size}{scope}."
        return f"B is {self.verdict} than A, by {size}{scope}."

    def gate(self) -> Gate:
        a, b = self.a, self.b
        # A shell lists checkpoint-1000 before checkpoint-500.
        if a.model == b.model and a.step is not None and b.step is not None and b.step < a.step:
            raise CTGError("The gate tests B against A, and B is the earlier step. Swap them.")
        fallen = [self.titles[change.task] for change in self.changes if change.regression]
        is_only_task = len(self.gated_tasks) == len(fallen) == 1
        overall_fell = self.overall.regression and not is_only_task
        return Gate.of(overall_fell, fallen, self.refused, self.tolerance, self.is_rate)

    def to_list(self) -> list[dict[str, Any]]:
        """The changes as JSON values. A task's flips go with its first metric.

        With several tasks, the overall score comes last.
        """
        flips: dict[str, list[dict[str, Any]]] = {}
        for flip in self.flips:
            flips.setdefault(flip.task, []).append(asdict(flip))
        changes = [*self.changes, self.overall] if len(self.gated_tasks) > 1 else self.changes
        return [
            {name: or_null(v) if isinstance(v, float) else v for name, v in asdict(change).items()}
            | {"flips": flips.pop(change.task, []), "format_version": TABLE_FORMAT}
            for change in changes
        ]


def compare(a: PathLike, b: PathLike, *, tolerance: float = 0.0) -> Comparison:
    """Compare two models, each given as its output folder or one results file.

    A drop counts as a regression only if it is significantly larger than `tolerance`.
    """
    check_tolerance(tolerance)
    (runs_a, skipped_a), (runs_b, skipped_b) = runs_of_one_model(a), runs_of_one_model(b)
    result = Comparison(runs_a[0].identity, runs_b[0].identity, notes=skipped_a + skipped_b)
    result.tolerance = tolerance
    matched = _matched_runs(runs_a, runs_b, result)
    under_one_judge = with_one_judge([run for pair in matched for run in pair])
    matched = list(zip(under_one_judge[::2], under_one_judge[1::2], strict=True))
    pairs: dict[Column, Pair] = {}
    for run_a, run_b in matched:
        pairs |= _compare_task(run_a, run_b, result)
    if has_newer_skipped_file(runs_b, skipped_b) and Code.STALE() not in result.refused:
        result.refused.insert(0, Code.STALE())
    if not pairs:
        raise CTGError("\n".join(["No task can be compared.", *result.refused, *result.notes]))
    for side, runs in zip("AB", zip(*matched, strict=True), strict=True):
        result.warnings += [Code.UNTRUSTED(side=side, warning=w) for w in warnings_about(runs)]
    if any(run.lacks_sound_score for run, _ in matched):
        result.notes.append(Code.NO_SOUND_SCORE())
    measured = [run for run, _ in matched if (run.task, run.deciding_metric) in pairs]
    _test_tasks(result, measured, pairs, tolerance)
    _test_overall_score(result, measured, pairs, tolerance)
    _test_sensible_score(result, measured, pairs)
    return result


def runs_of_one_model(path: PathLike) -> tuple[list[TaskRun], list[Note]]:
    """The model's latest runs, newest first, and the files that were skipped."""
    store = load_runs(path)
    if (models := len({run.identity for run in store.runs})) > 1:
        files: dict[str, list[str]] = {}
        for run in store.runs:
            files.setdefault(f"{run.path}\n    {run.identity.label}", []).append(run.task)
        choices = [f"  {file}: {', '.join(tasks)}" for file, tasks in files.items()]
        if len(choices) > _MOST_FILES_LISTED:
            choices[_MOST_FILES_LISTED:] = [f"  and {len(choices) - _MOST_FILES_LISTED} more"]
        problem = f"{path} holds {models} models. Give one's folder or results file:"
        raise CTGError("\n".join([problem, *choices]))
    return sorted(latest_runs(store.runs), key=lambda run: run.recency, reverse=True), store.skipped


def has_newer_skipped_file(runs: Sequence[TaskRun], skipped: list[Note]) -> bool:
    """Whether a run as new as these could not be read, so that these may be out of date."""
    newest = max(run.stamp for run in runs)
    return any(stamp_in(path) >= newest for path in _files_of_runs(skipped))


def _files_of_runs(skipped: list[Note]) -> list[Path]:
    """The skipped files that have a time in their name, as lm-eval's have."""
    paths = (note.values["path"] for note in skipped if note.code is not Code.UNUSABLE_VERDICTS)
    return [path for path in paths if re.match(r"\d{4}-\d\d-\d\dT", stamp_in(path))]


def _matched_runs(
    runs_a: list[TaskRun], runs_b: list[TaskRun], result: Comparison
) -> list[tuple[TaskRun, TaskRun]]:
    """For each task, the most alike runs of A and B. A task that has none gets a note."""
    has_skipped_results = any(path.suffix == ".json" for path in _files_of_runs(result.notes))
    matched = []
    for task in sorted({run.task for run in runs_a + runs_b}):
        of_a, of_b = ([run for run in runs if run.task == task] for runs in (runs_a, runs_b))
        if of_a and of_b:
            a, b = min(product(of_a, of_b), key=lambda pair: _mismatch(*pair))
            if change := b.conditions.signature_change(a.conditions):
                result.refused.append(Code.NOT_ALIKE(task=task, change=change))
            else:
                matched.append((a, b))
            continue
        note = Code.NOT_RUN(task=task, side="B" if of_a else "A")
        if has_skipped_results:
            note = Code.MAYBE_SKIPPED(task=task)
        # A new task cannot have regressed, but one that B failed to finish may have.
        is_new = not of_a and not has_skipped_results
        is_harmless = is_new or any(run.is_control for run in of_a + of_b)
        (result.notes if is_harmless else result.refused).append(note)
    return matched


def _mismatch(a: TaskRun, b: TaskRun) -> tuple[Any, ...]:
    """A sort key that is lowest for the two runs that compare best."""
    return (
        a.conditions.scoring != b.conditions.scoring,
        a.conditions.generation != b.conditions.generation,
        -min(a.record.size, b.record.size),
        a.conditions.prompts != b.conditions.prompts,
        preference(a),
        preference(b),
    )


def _compare_task(a: TaskRun, b: TaskRun, result: Comparison) -> dict[Column, Pair]:
    """Both runs' figures for each metric. Adds the task's flips and notes to `result`."""
    task, same_prompts = a.task, a.record.prompts == b.record.prompts
    if a.conditions.generation != b.conditions.generation:
        departures = (map(plainly, run.conditions.departures) for run in (a, b))
        of_a, of_b = ("; ".join(own) or "standard settings" for own in departures)
        result.notes.append(Code.OTHER_CONDITIONS(task=task, a=of_a, b=of_b))
    if a.unkeyed_cache and a.unkeyed_cache == b.unkeyed_cache and a.identity != b.identity:
        result.notes.append(Code.ONE_CACHE(task=task))
    samples_a, samples_b = _samples_by_key(a, result.notes), _samples_by_key(b, result.notes)
    if not samples_b and b.samples_path.exists() and Code.STALE() not in result.refused:
        result.refused.append(Code.STALE())
    shared = [(sample, samples_b[key]) for key, sample in samples_a.items() if key in samples_b]
    is_sampled = a.record.is_sampled or b.record.is_sampled
    result.flips += flips_between(b, samples_a.values(), samples_b.values(), is_sampled)
    if is_sampled and Code.CHANCE_FLIPS() not in result.notes:
        result.notes.append(Code.CHANCE_FLIPS())
    kept: Sequence[Collection[Sample]]
    if same_prompts:  # as on a leaderboard, even if one run has more samples of each
        kept = [samples_a.values(), samples_b.values()]
    elif shared:
        kept = list(zip(*shared, strict=True))
        count = len({sample.outcome.id for sample, _ in shared})
        result.notes.append(Code.SOME_SHARED(task=task, count=count))
    else:
        result.refused.append(Code.NONE_SHARED(task=task))
        return {}
    outcomes_a, outcomes_b = (Outcomes(s.outcome for s in side) if side else None for side in kept)
    models_a, models_b = split_signature(a.record.signature), split_signature(b.record.signature)
    pairs = {}
    has_one_judge = a.judge_label == b.judge_label
    if not has_one_judge:
        result.notes.append(Code.OTHER_JUDGES(task=task))
    for metric in a.figures if has_one_judge else a.record.figures:
        if not (metric in b.figures and a.record.shows(metric) and b.record.shows(metric)):
            continue
        if metric in NEURAL and not (same_prompts and models_a[metric] == models_b[metric]):
            result.notes.append(Code.METRIC_LEFT_OUT(task=task, metric=metric))
        elif metric in RELIABILITY and a.record.samples != b.record.samples:
            if outcomes_a and outcomes_b:
                fewer, compute = min(a.record.samples, b.record.samples), RELIABILITY[metric]
                pairs[task, metric] = Pair(compute(outcomes_a, fewer), compute(outcomes_b, fewer))
                if (note := Code.FEWER_SAMPLES(task=task, count=fewer)) not in result.notes:
                    result.notes.append(note)
        else:
            before, after = estimate_of(a, metric, outcomes_a), estimate_of(b, metric, outcomes_b)
            pairs[task, metric] = Pair(before, after, sign_of(metric))
    return pairs


def _samples_by_key(run: TaskRun, notes: list[Note]) -> dict[tuple[str, int], Sample]:
    """Empty, with a note, if the samples file is missing or damaged."""
    try:
        return {sample.outcome.key: sample for sample in read_samples(run)}
    except CTGError as error:
        notes.append(Code.UNPAIRED(task=run.task, error=error))
        return {}


def _test_tasks(
    result: Comparison, runs: list[TaskRun], pairs: dict[Column, Pair], tolerance: float
) -> None:
    """Adds the change in every metric to `result`, and marks the tasks that regressed."""
    differences = {column: difference(pair.before, pair.after) for column, pair in pairs.items()}
    gated = [(run.task, run.deciding_metric) for run in runs if can_regress(run)]
    result.titles, result.gated_tasks = titles_of_tasks(runs), [task for task, _ in gated]
    result.main_metrics = {run.task: run.deciding_metric for run in runs}
    for task, metric in gated:
        if math.isnan(differences[task, metric].p_value):
            result.refused.append(Code.NOT_TESTED(task=task, metric=metric))
    fallen = significant_falls({column: pairs[column] for column in gated}, tolerance)
    changes = {}
    # A judge's figures are corrected among themselves, so that they move no other p-value.
    for family in partition(lambda column: column[1] in SENSE_METRICS, pairs):
        columns = list(family)
        corrected = holm([differences[column].p_value for column in columns]).tolist()
        tests = max(1, sum(not math.isnan(p_value) for p_value in corrected))
        for column, p_value in zip(columns, corrected, strict=True):
            changes[column] = _change(column, pairs[column], column in fallen, p_value, tests)
    result.changes += [changes[column] for column in pairs]


def _test_overall_score(
    result: Comparison, runs: list[TaskRun], pairs: dict[Column, Pair], tolerance: float
) -> None:
    """Sets the `overall` change and the `verdict` of `result`."""
    columns = score_columns({run.task: run.record for run in runs})
    result.is_rate = all(METRICS[metric].is_rate for _, metric in columns)
    before = overall({column: pairs[column].before for column in columns})
    after = overall({column: pairs[column].after for column in columns})
    score = Pair(before, after, pairs[columns[0]].sign)
    if significant_gaps([before, after])[0, 1]:
        result.verdict = "better" if score.sign * (after.value - before.value) > 0 else "worse"
    fell = bool(result.gated_tasks and significant_falls({_OVERALL: score}, tolerance))
    result.overall = _change(_OVERALL, score, fell)


def _test_sensible_score(
    result: Comparison, runs: list[TaskRun], pairs: dict[Column, Pair]
) -> None:
    """Names the judge, and adds the change in the mean `sensible_score` of several tasks."""
    judged = {r.task: r.judgement for r in runs if (r.task, SENSIBLE_SCORE) in pairs}
    judges = {judgement.judge.label: judgement.judge for judgement in judged.values() if judgement}
    result.notes += [Code.ONE_JUDGE(judge=judge.summary) for judge in judges.values()]
    if len(judged) > 1:
        columns = [(task, SENSIBLE_SCORE) for task in judged]
        before = overall({column: pairs[column].before for column in columns})
        after = overall({column: pairs[column].after for column in columns})
        result.titles.setdefault(_OVERALL[0], "Overall sensible score")
        result.main_metrics.setdefault(_OVERALL[0], SENSIBLE_SCORE)
        result.changes.append(_change((_OVERALL[0], SENSIBLE_SCORE), Pair(before, after), False))


def _change(
    column: Column, pair: Pair, fell: bool, corrected_p: float | None = None, tests: int = 1
) -> MetricChange:
    change, a, b = difference(pair.before, pair.after), pair.before.value, pair.after.value
    # A figure such as "over 24" is only a bound, so it gives no difference.
    gap = math.nan if isinstance(a, Worded) or isinstance(b, Worded) else change.estimate.value
    p_values = change.p_value if corrected_p is None else corrected_p, change.p_value
    interval = change.estimate.interval
    return MetricChange(*column, a, b, gap, *interval, *p_values, change.detectable(tests), fell)
