"""Whether two models really differ, and whether the gate fires."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from ctg_tasks.analysis.rows import latest_runs, preference, titles_of_tasks, warnings_about
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.core.wording import Worded
from ctg_tasks.io.files import PathLike
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import Sample, estimate_of, read_samples
from ctg_tasks.runs.task_run import TaskRun, stamp_in
from ctg_tasks.scoring.overall import overall, score_columns, sign_of
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import Pair, difference, holm

# The chances of a false alarm, which add up to under 5%. Most goes to the overall score, since a
# bad checkpoint is usually a little worse at everything.
OVERALL_ALPHA = 0.03
HEADLINES_ALPHA = 0.01


def check_tolerance(tolerance: float) -> None:
    if not (math.isfinite(tolerance) and 0 <= tolerance < 1):
        raise CTGError(f"The tolerance is a drop from 0 to 1, such as 0.02, and not {tolerance}.")


def can_fall(run: TaskRun) -> bool:
    return not run.is_control and METRICS[run.deciding_metric].higher_is_better is not None


def overall_fell(overall: Pair, tolerance: float) -> bool:
    return overall.p_of_fall(tolerance) < OVERALL_ALPHA


def fallen_tasks(headlines: Mapping[str, Pair], tolerance: float) -> set[str]:
    level = HEADLINES_ALPHA / len(headlines) if len(headlines) > 1 else OVERALL_ALPHA
    return {task for task, pair in headlines.items() if pair.p_of_fall(tolerance) < level}


OVERALL = "overall"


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


@dataclass(frozen=True)
class Flip:
    """A prompt that one model passed with a sound answer, and the other did not."""

    task: str
    id: str
    prompt: str
    now_passes: bool
    reason_a: str
    reason_b: str


@dataclass
class Comparison:
    """`refused` lists where a regression could be hiding, with the reasons.

    Attributes:
        overall: The change in the overall score.
        verdict: "better", "worse" or "same": what the test of that change alone finds.
        warnings: Why a score of A or of B cannot be trusted.
        titles: Each task's plain title.
        is_rate: The overall score is a share, which a reader gets in per cent.
        is_stale: B's newest run could not be read, so this is about an older one.
    """

    a: Identity
    b: Identity
    changes: list[MetricChange] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    refused: list[Note] = field(default_factory=list)
    overall: MetricChange = field(init=False)
    verdict: str = "same"
    is_stale: bool = False
    warnings: list[Note] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    is_rate: bool = True
    headline_pairs: dict[str, Pair] = field(default_factory=dict, repr=False, compare=False)

    @property
    def regressed(self) -> bool:
        return any(change.regression for change in [self.overall, *self.changes])

    @property
    def summary(self) -> str:
        """The verdict on the overall score, as one sentence."""
        overall = self.overall
        if math.isnan(overall.low):
            return "The overall scores cannot be compared."
        is_same = self.verdict == "same"
        gap = max(-overall.low, overall.high) if is_same else abs(overall.difference)
        size = f"{100 * gap:.1f} points" if self.is_rate else f"{gap:.3f}"
        if is_same:
            return f"There is no difference larger than {size}."
        return f"B is {self.verdict} than A, by {size}."

    def to_list(self) -> list[dict[str, Any]]:
        """The changes as JSON values. A task's flips go with its first metric.

        With several tasks, the overall score comes last.
        """
        entries, flips = [], self.flips
        for change in self.changes + [self.overall] * (len(self.headline_pairs) > 1):
            entry = {
                k: or_null(v) if isinstance(v, float) else v for k, v in asdict(change).items()
            }
            entry["flips"] = [asdict(flip) for flip in flips if flip.task == change.task]
            flips = [flip for flip in flips if flip.task != change.task]
            entries.append({**entry, "format_version": TABLE_FORMAT})
        return entries


def compare(a: PathLike, b: PathLike, *, tolerance: float = 0.0) -> Comparison:
    """Compare two models, each given as its output folder or one results file.

    A drop counts as a regression only if it is significantly larger than `tolerance`.
    """
    check_tolerance(tolerance)
    (runs_a, skipped_a), (runs_b, skipped_b) = runs_of_one_model(a), runs_of_one_model(b)
    return compare_runs(runs_a, runs_b, skipped_a, skipped_b, tolerance)


def compare_runs(
    runs_a: list[TaskRun],
    runs_b: list[TaskRun],
    skipped_a: list[Note],
    skipped_b: list[Note],
    tolerance: float,
) -> Comparison:
    result = Comparison(runs_a[0].identity, runs_b[0].identity, notes=skipped_a + skipped_b)
    newest = max(run.stamp for run in runs_b)
    if any(stamp_in(path) >= newest for path in _files_of_runs(skipped_b)):
        _refuse_as_stale(result)
    measured: list[tuple[TaskRun, str, Estimate, Estimate]] = []
    compared: list[tuple[TaskRun, TaskRun]] = []
    for task in sorted({run.task for run in runs_a + runs_b}):
        pairs = list(product(*([r for r in runs if r.task == task] for runs in (runs_a, runs_b))))
        if not pairs:
            lacking = "B" if any(run.task == task for run in runs_a) else "A"
            lost = any(path.suffix == ".json" for path in _files_of_runs(skipped_a + skipped_b))
            note = Code.MAYBE_SKIPPED(task=task) if lost else Code.NOT_RUN(task=task, side=lacking)
            # A new task cannot have regressed, but one that B failed to finish may have.
            is_control = any(run.is_control for run in runs_a + runs_b if run.task == task)
            unsafe = (lost or lacking == "B") and not is_control
            (result.refused if unsafe else result.notes).append(note)
            continue
        one, other = min(pairs, key=_mismatch)
        if change := other.conditions.signature_change(one.conditions):
            result.refused.append(Code.NOT_ALIKE(task=task, change=change))
        else:
            compared.append((one, other))
            measured += [(one, *entry) for entry in _measure(one, other, result)]
    if not measured:
        raise CTGError("\n".join(["No task can be compared.", *result.refused, *result.notes]))
    for side, runs in zip("AB", zip(*compared, strict=True), strict=True):
        result.warnings += [Code.UNTRUSTED(side=side, warning=w) for w in warnings_about(runs)]
    result.notes += [Code.NO_SOUND_SCORE()] * any(run.lacks_sound_score for run, _ in compared)
    _decide(result, measured, tolerance)
    return result


def _decide(
    result: Comparison, measured: list[tuple[TaskRun, str, Estimate, Estimate]], tolerance: float
) -> None:
    pairs = {
        (run.task, metric): Pair(before, after, sign_of(metric))
        for run, metric, before, after in measured
    }
    runs = {run.task: run for run, *_ in measured}
    result.headline_pairs = headlines = {
        task: pairs[task, run.deciding_metric] for task, run in runs.items() if can_fall(run)
    }
    for task, pair in headlines.items():
        if math.isnan(pair.p_of_fall()):
            result.refused.append(Code.NOT_TESTED(task=task, metric=runs[task].deciding_metric))
    fallen = {(task, runs[task].deciding_metric) for task in fallen_tasks(headlines, tolerance)}
    p_values = holm([difference(pair.before, pair.after).p_value for pair in pairs.values()])
    made = max(1, sum(or_null(p_value) is not None for p_value in p_values))
    for (column, pair), p_value in zip(pairs.items(), p_values, strict=True):
        result.changes.append(_change(column, pair, column in fallen, p_value, made))
    columns = score_columns({task: run.record for task, run in runs.items()})
    result.titles = titles_of_tasks(runs.values())
    result.is_rate = all(METRICS[metric].is_rate for _, metric in columns)
    score = Pair(
        overall({column: pairs[column].before for column in columns}),
        overall({column: pairs[column].after for column in columns}),
        pairs[columns[0]].sign,
    )
    fell = bool(headlines) and overall_fell(score, tolerance)
    result.overall = _change((OVERALL, "score"), score, fell)
    if min(score.p_of_fall(), score.p_of_rise()) < OVERALL_ALPHA:
        result.verdict = "better" if score.p_of_rise() < OVERALL_ALPHA else "worse"


def _change(
    column: tuple[str, str], pair: Pair, fell: bool, corrected: float | None = None, tests: int = 1
) -> MetricChange:
    test = difference(pair.before, pair.after)
    p_values = test.p_value if corrected is None else corrected, test.p_value
    values = pair.before.value, pair.after.value
    gap = math.nan if any(isinstance(value, Worded) for value in values) else test.estimate.value
    figures = *values, gap, *test.estimate.interval
    return MetricChange(*column, *figures, *p_values, test.detectable(tests), fell)


def _files_of_runs(skipped: list[Note]) -> list[Path]:
    """Those that are named as lm-eval names a run's, with a time."""
    paths = (note.values["path"] for note in skipped)
    return [path for path in paths if re.match(r"\d{4}-\d\d-\d\dT", stamp_in(path))]


def _refuse_as_stale(result: Comparison) -> None:
    if not result.is_stale:
        result.refused.append(Code.STALE())
    result.is_stale = True


def runs_of_one_model(path: PathLike) -> tuple[list[TaskRun], list[Note]]:
    store = load_runs(path)
    if (models := len({run.identity for run in store.runs})) > 1:
        files: dict[str, list[str]] = {}
        for run in store.runs:
            files.setdefault(f"{run.path}\n    {run.identity.label}", []).append(run.task)
        choices = [f"  {file}: {', '.join(tasks)}" for file, tasks in files.items()]
        more = [f"  and {len(choices) - 20} more"] if len(choices) > 20 else []
        problem = f"{path} holds {models} models. Give one's folder or results file:"
        raise CTGError("\n".join([problem, *choices[:20], *more]))
    return sorted(latest_runs(store.runs), key=lambda run: run.recency, reverse=True), store.skipped


def _mismatch(pair: tuple[TaskRun, ...]) -> tuple[Any, ...]:
    one, other = (run.conditions for run in pair)
    return (
        one.scoring != other.scoring,
        one.generation != other.generation,
        -min(run.record.size for run in pair),
        one.prompts != other.prompts,
        *map(preference, pair),
    )


def _samples(run: TaskRun, notes: list[Note]) -> dict[str, Sample] | None:
    try:
        return {sample.outcome.id: sample for sample in read_samples(run)}
    except CTGError as error:
        notes.append(Code.UNPAIRED(task=run.task, error=error))
        return None


def _measure(a: TaskRun, b: TaskRun, result: Comparison) -> list[tuple[str, Estimate, Estimate]]:
    task, same_prompts = a.task, a.record.prompts == b.record.prompts
    if a.conditions.generation != b.conditions.generation:
        one, other = (", ".join(run.conditions.departures) or "standard" for run in (a, b))
        result.notes.append(Code.OTHER_CONDITIONS(task=task, a=one, b=other))
    if (cache := a.unkeyed_cache) and cache == b.unkeyed_cache and a.identity != b.identity:
        result.notes.append(Code.ONE_CACHE(task=task))
    samples_a, samples_b = _samples(a, result.notes), _samples(b, result.notes)
    if samples_b is None and b.samples_path.exists():
        _refuse_as_stale(result)
    outcomes: list[Outcomes | None] = [None, None]
    shared: list[str] = []
    if samples_a is not None and samples_b is not None:
        shared = [name for name in samples_a if name in samples_b]
        outcomes = [
            Outcomes(samples[name].outcome for name in shared) for samples in (samples_a, samples_b)
        ]
        result.flips += _flips(b, [(samples_a[name], samples_b[name]) for name in shared])
    if not same_prompts:
        if not shared:
            result.refused.append(Code.NONE_SHARED(task=task))
            return []
        result.notes.append(Code.SOME_SHARED(task=task, count=len(shared)))
    models_a, models_b = split_signature(a.record.signature), split_signature(b.record.signature)
    measured = []
    for metric in (metric for metric in a.figures if metric in b.figures):
        if not (a.record.shows(metric) and b.record.shows(metric)):
            continue
        if metric in NEURAL and not (same_prompts and models_a[metric] == models_b[metric]):
            result.notes.append(Code.METRIC_LEFT_OUT(task=task, metric=metric))
        else:
            before, after = estimate_of(a, metric, outcomes[0]), estimate_of(b, metric, outcomes[1])
            measured.append((metric, before, after))
    return measured


def _flips(run: TaskRun, pairs: list[tuple[Sample, Sample]]) -> list[Flip]:
    flips = []
    for a, b in pairs:
        if run.flipped(a.outcome, b.outcome):
            reasons = a.outcome.verdict.explanation, b.outcome.verdict.explanation
            flips.append(Flip(run.task, a.outcome.id, a.prompt, run.failed(a.outcome), *reasons))
    return flips
