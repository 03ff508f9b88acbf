"""Whether two models really differ."""

import math
import re
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

from ctg_tasks.analysis.gate import OVERALL_ALPHA, Pair, check_tolerance, fallen_tasks, overall_fell
from ctg_tasks.analysis.rows import doubts_of, preference
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT, or_null
from ctg_tasks.io.files import PathLike
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import Sample, estimate_of, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.overall import score_columns
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import Estimate
from ctg_tasks.stats.paired import average, difference, holm

OVERALL = "overall"
_STAMP = re.compile(r"_(\d{4}-\d\d-\d\dT[\d.-]*\d)\.jsonl?\b")


@dataclass(frozen=True)
class MetricChange:
    """B minus A. `p_value` is corrected for the number of metrics, and the 95% interval is not.

    `detectable` is the true difference that this test would find four times in five.
    `regression` means that the gate fires on this figure: the overall score, or a headline.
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
    """A prompt that one model passed and the other failed."""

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
        overall: The change in the mean of the tasks' headline metrics.
        verdict: "better", "worse" or "same": what the test of that mean alone finds.
        warnings: Why a score of A or of B cannot be trusted.
        is_stale: B's newest run could not be read, so this is about an older one.
    """

    a: Identity
    b: Identity
    changes: list[MetricChange] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    overall: MetricChange = field(init=False)
    verdict: str = "same"
    is_stale: bool = False
    warnings: list[str] = field(default_factory=list)
    overall_pair: Pair = field(init=False, repr=False, compare=False)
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
        if self.verdict == "same":
            return f"There is no difference larger than {max(-overall.low, overall.high):.3f}."
        return f"B is {self.verdict} than A, by {abs(overall.difference):.3f}."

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
    (runs_a, skipped_a), (runs_b, skipped_b) = _one_model(a), _one_model(b)
    return compare_runs(runs_a, runs_b, skipped_a, skipped_b, tolerance)


def compare_runs(
    runs_a: list[TaskRun],
    runs_b: list[TaskRun],
    skipped_a: list[str],
    skipped_b: list[str],
    tolerance: float,
) -> Comparison:
    result = Comparison(runs_a[0].identity, runs_b[0].identity, notes=skipped_a + skipped_b)
    newest = max(run.stamp for run in runs_b)
    if any((stamp := _STAMP.search(problem)) and stamp[1] >= newest for problem in skipped_b):
        _refuse_as_stale(result)
    measured: list[tuple[TaskRun, str, Estimate, Estimate]] = []
    compared: list[tuple[TaskRun, TaskRun]] = []
    for task in sorted({run.task for run in runs_a + runs_b}):
        pairs = list(product(*([r for r in runs if r.task == task] for runs in (runs_a, runs_b))))
        if not pairs:
            lacking = "B" if any(run.task == task for run in runs_a) else "A"
            lost = any("results_" in problem for problem in skipped_a + skipped_b)
            problem = "it may be in a skipped file" if lost else f"{lacking} did not run it"
            # A new task cannot have regressed, but one that B failed to finish may have.
            is_control = any(run.is_control for run in runs_a + runs_b if run.task == task)
            unsafe = (lost or lacking == "B") and not is_control
            (result.refused if unsafe else result.notes).append(f"{task}: not compared: {problem}.")
            continue
        one, other = min(pairs, key=_mismatch)
        if change := other.conditions.signature_change(one.conditions):
            remedy = "Use the same settings, or `ctg rescore` both."
            result.refused.append(f"{task}: not compared, since B has {change}. {remedy}")
        else:
            compared.append((one, other))
            measured += [(one, *entry) for entry in _measure(one, other, result)]
    if not measured:
        raise CTGError("\n".join(["No task can be compared.", *result.refused, *result.notes]))
    for side, runs in zip("AB", zip(*compared, strict=True), strict=True):
        result.warnings += [f"{side}: {doubt}" for doubt in doubts_of(runs)]
    _decide(result, measured, tolerance)
    return result


def _decide(
    result: Comparison, measured: list[tuple[TaskRun, str, Estimate, Estimate]], tolerance: float
) -> None:
    pairs = {
        (run.task, metric): Pair(
            before, after, -1 if METRICS[metric].higher_is_better is False else 1
        )
        for run, metric, before, after in measured
    }
    runs = {run.task: run for run, *_ in measured}
    result.headline_pairs = headlines = {
        task: pairs[task, run.headline]
        for task, run in runs.items()
        if not run.is_control and METRICS[run.headline].higher_is_better is not None
    }
    for task, pair in headlines.items():
        if math.isnan(pair.p_of_fall()):
            problem = "is undefined in one of the runs, or rests on one cluster"
            result.refused.append(f"{task}: not tested, since {runs[task].headline} {problem}.")
    fallen = {(task, runs[task].headline) for task in fallen_tasks(headlines, tolerance)}
    p_values = holm([difference(pair.before, pair.after).p_value for pair in pairs.values()])
    made = max(1, sum(or_null(p_value) is not None for p_value in p_values))
    for (column, pair), p_value in zip(pairs.items(), p_values, strict=True):
        result.changes.append(_change(column, pair, column in fallen, p_value, made))
    scored = [pairs[each] for each in score_columns({t: run.role for t, run in runs.items()})]
    means = (average([getattr(pair, side) for pair in scored]) for side in ("before", "after"))
    result.overall_pair = overall = Pair(next(means), next(means), scored[0].sign)
    fell = bool(headlines) and overall_fell(overall, tolerance)
    result.overall = _change((OVERALL, "score"), overall, fell)
    if min(overall.p_of_fall(), overall.p_of_rise()) < OVERALL_ALPHA:
        result.verdict = "better" if overall.p_of_rise() < OVERALL_ALPHA else "worse"


def _change(
    column: tuple[str, str], pair: Pair, fell: bool, corrected: float | None = None, tests: int = 1
) -> MetricChange:
    test = difference(pair.before, pair.after)
    p_values = test.p_value if corrected is None else corrected, test.p_value
    figures = pair.before.value, pair.after.value, test.estimate.value, *test.estimate.interval
    return MetricChange(*column, *figures, *p_values, test.detectable(tests), fell)


def _refuse_as_stale(result: Comparison) -> None:
    if not result.is_stale:
        result.refused.append(
            "B's newest run is damaged or unfinished. Run it again, or remove it."
        )
    result.is_stale = True


def _one_model(path: PathLike) -> tuple[list[TaskRun], list[str]]:
    store = load_runs(path)
    if (models := len({run.identity for run in store.runs})) > 1:
        files: dict[str, list[str]] = {}
        for run in store.runs:
            files.setdefault(f"{run.path}\n    {run.identity.label}", []).append(run.task)
        choices = [f"  {file}: {', '.join(tasks)}" for file, tasks in files.items()]
        more = [f"  and {len(choices) - 20} more"] if len(choices) > 20 else []
        problem = f"{path} holds {models} models. Give one's folder or results file:"
        raise CTGError("\n".join([problem, *choices[:20], *more]))
    return sorted(store.runs, key=lambda run: run.recency, reverse=True), store.skipped


def _mismatch(pair: tuple[TaskRun, ...]) -> tuple[Any, ...]:
    one, other = (run.conditions for run in pair)
    return (
        one.scoring != other.scoring,
        one.generation != other.generation,
        -min(run.prompts for run in pair),
        one.prompts != other.prompts,
        *map(preference, pair),
    )


def _samples(run: TaskRun, notes: list[str]) -> dict[str, Sample] | None:
    try:
        return {sample.outcome.id: sample for sample in read_samples(run)}
    except CTGError as error:
        notes.append(f"{run.task}: tests are unpaired and flips unknown. {error}")
        return None


def _measure(a: TaskRun, b: TaskRun, result: Comparison) -> list[tuple[str, Estimate, Estimate]]:
    task, same_prompts = a.task, a.conditions.prompts == b.conditions.prompts
    if a.conditions.generation != b.conditions.generation:
        one, other = (", ".join(run.conditions.departures) or "standard" for run in (a, b))
        result.notes.append(f"{task}: generated under other conditions (A: {one}; B: {other}).")
    if a.cache and a.cache == b.cache and a.identity != b.identity:
        result.notes.append(f"{task}: both used one --use_cache path, so may share answers.")
    samples_a, samples_b = _samples(a, result.notes), _samples(b, result.notes)
    if samples_b is None and b.samples_path.exists():
        _refuse_as_stale(result)
    outcomes: list[Outcomes | None] = [None, None]
    shared: list[str] = []
    if samples_a is not None and samples_b is not None:
        shared = [name for name in samples_a if name in samples_b]
        outcomes = [
            Outcomes(each[name].outcome for name in shared) for each in (samples_a, samples_b)
        ]
        result.flips += _flips(task, [(samples_a[name], samples_b[name]) for name in shared])
    if not same_prompts:
        if not shared:
            result.refused.append(f"{task}: not compared, since no prompt is known to be shared.")
            return []
        result.notes.append(f"{task}: compared on the {len(shared)} prompts that both ran.")
    models_a, models_b = split_signature(a.signature), split_signature(b.signature)
    measured = []
    for metric in (metric for metric in a.figures if metric in b.figures):
        if metric in NEURAL and not (same_prompts and models_a[metric] == models_b[metric]):
            result.notes.append(f"{task}: {metric} is left out, since its model or prompts differ.")
        else:
            before, after = estimate_of(a, metric, outcomes[0]), estimate_of(b, metric, outcomes[1])
            measured.append((metric, before, after))
    return measured


def _flips(task: str, pairs: list[tuple[Sample, Sample]]) -> list[Flip]:
    return [
        Flip(task, a.outcome.id, a.prompt, after.passed, before.reason, after.reason)
        for a, b in pairs
        if (before := a.outcome.verdict).passed != (after := b.outcome.verdict).passed
        and a.outcome.tags.get("arm") != "control"
    ]
