"""Which of the papers' findings hold on saved runs: `python -m benchmarks.findings RUNS...`."""

import sys

from tabulate import tabulate

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.stats.paired import difference


def estimate(metric, rows):
    return METRICS[metric].compute(Outcomes(rows))


def contrast(metric, rows, is_chosen):
    """The chosen prompts' figure minus the others'."""
    others, chosen = ([row for row in rows if is_chosen(row.tags) == side] for side in (0, 1))
    return difference(estimate(metric, others), estimate(metric, chosen)).estimate


def is_verb_only(tags):
    return tags["composition"] == "VVVV"


def findings(of):
    """`of` has one model's outcomes by task."""
    if rows := of.get("ctg_insen"):
        late = contrast("csr", rows, lambda tags: tags["sentence"] > 5)
        yield "csr of sentences 6-10 minus 1-5", late
    for task in ("ctg_insen", "ctg_checkpoint_insen"):
        if rows := of.get(task):
            later = contrast("csr", rows, lambda tags: tags["sentence"] > 1)
            yield f"{task}: csr of later sentences minus the first", later
    for task in ("ctg_len", "ctg_checkpoint_len"):
        if rows := of.get(task):
            yield f"{task}: pearson", estimate("pearson", rows)
    if rows := of.get("ctg_relation"):
        yield "delta_lc", estimate("delta_lc", rows)
    if control := of.get("ordered_commongen_control"):
        shared = of["ordered_commongen"][: len(control)]
        pair = (estimate("coverage_with_order", rows) for rows in (control, shared))
        yield "gain over the control", difference(*pair).estimate
    for task in ("ordered_commongen", "ctg_checkpoint_ordered"):
        if rows := of.get(task):
            verbs = contrast("coverage_without_order", rows, is_verb_only)
            yield f"{task}: all four covered, verb-only sets minus the others", verbs


if __name__ == "__main__":
    by_model = {}
    for run in sorted(load_runs(sys.argv[1:]).runs, key=lambda run: run.record.size):
        outcomes = [sample.outcome for sample in read_samples(run)]
        by_model.setdefault(run.identity.model, {})[run.task] = outcomes
    table = [
        [model, name, figure.value, *figure.interval]
        for model, outcomes in by_model.items()
        for name, figure in findings(outcomes)
    ]
    print(tabulate(table, ["model", "figure", "value", "low", "high"], floatfmt=".3f"))
