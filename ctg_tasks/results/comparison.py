"""Whether two models really differ."""

import math
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

from ctg_tasks.errors import CTGError
from ctg_tasks.metrics.catalog import METRICS, NEURAL, is_control
from ctg_tasks.metrics.estimate import ALPHA, Estimate
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.metrics.paired import difference, holm
from ctg_tasks.results.identity import Identity
from ctg_tasks.results.rows import preference
from ctg_tasks.results.runs import PathLike, TaskRun, load_runs
from ctg_tasks.results.samples import Sample, estimate_of, read_samples
from ctg_tasks.results.tables import TABLE_FORMAT
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.scoring.summary import or_null


@dataclass(frozen=True)
class MetricChange:
    """B minus A. `p_value` is corrected for the number of metrics, and the 95% interval is not.

    `detectable` is the true difference that this test would find four times in five.
    `regression` means that a headline metric is significantly worse.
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
    """`refused` lists the tasks in which a regression could be hiding, with the reasons."""

    a: Identity
    b: Identity
    changes: list[MetricChange] = field(default_factory=list)
    flips: list[Flip] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)

    @property
    def regressed(self) -> bool:
        return any(change.regression for change in self.changes)

    def to_list(self) -> list[dict[str, Any]]:
        """The changes as JSON values. A task's flips go with its first metric."""
        entries, flips = [], self.flips
        for change in self.changes:
            entry = {
                k: or_null(v) if isinstance(v, float) else v for k, v in asdict(change).items()
            }
            entry["flips"] = [asdict(flip) for flip in flips if flip.task == change.task]
            flips = [flip for flip in flips if flip.task != change.task]
            entries.append({**entry, "format_version": TABLE_FORMAT})
        return entries


def compare(a: PathLike, b: PathLike) -> Comparison:
    """Compare two models, each given as its output folder or one results file."""
    (runs_a, skipped_a), (runs_b, skipped_b) = _one_model(a), _one_model(b)
    result = Comparison(runs_a[0].identity, runs_b[0].identity, notes=skipped_a + skipped_b)
    measured: list[tuple[TaskRun, str, Estimate, Estimate]] = []
    for task in sorted({run.task for run in runs_a + runs_b}):
        pairs = list(product(*([r for r in runs if r.task == task] for runs in (runs_a, runs_b))))
        if not pairs:
            lacking = "B" if any(run.task == task for run in runs_a) else "A"
            lost = any("results_" in problem for problem in skipped_a + skipped_b)
            problem = "it may be in a skipped file" if lost else f"{lacking} did not run it"
            # A new task cannot have regressed, but one that B failed to finish may have.
            unsafe = (lost or lacking == "B") and not is_control(task)
            (result.refused if unsafe else result.notes).append(f"{task}: not compared: {problem}.")
            continue
        one, other = min(pairs, key=_mismatch)
        if change := other.conditions.signature_change(one.conditions):
            remedy = "Use the same settings, or `ctg rescore` both."
            result.refused.append(f"{task}: not compared, since B has {change}. {remedy}")
        else:
            measured += [(one, *entry) for entry in _measure(one, other, result)]
    if not measured:
        raise CTGError("\n".join(["No task can be compared.", *result.refused, *result.notes]))
    tests = [difference(before, after) for _, _, before, after in measured]
    corrected = holm([test.p_value for test in tests])
    made = max(1, sum(or_null(p_value) is not None for p_value in corrected))
    for (run, metric, before, after), test, p_value in zip(measured, tests, corrected, strict=True):
        gap = test.estimate.value
        worse = {True: gap < 0, False: gap > 0, None: False}[METRICS[metric].higher_is_better]
        decides = metric == run.headline and not run.is_control
        if decides and math.isnan(p_value):
            problem = "is undefined in one of the runs, or rests on one cluster"
            result.refused.append(f"{run.task}: not tested, since {metric} {problem}.")
        regression = decides and worse and p_value < ALPHA
        figures = (before.value, after.value, gap, *test.estimate.interval, p_value, test.p_value)
        change_ = MetricChange(run.task, metric, *figures, test.detectable(made), regression)
        result.changes.append(change_)
    return result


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
