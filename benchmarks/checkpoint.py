"""What `ctg_checkpoint` costs, and how well it ranks real models. About two hours on one core.

    python examples/finetune.py OUT
    python -m benchmarks.checkpoint OUT [cost] [shots] [ranks]

Finished runs are kept under OUT, and are not made again.
"""

import json
import random
import sys
import time
from itertools import combinations
from pathlib import Path
from statistics import median

from scipy.stats import spearmanr
from tabulate import tabulate

from ctg_tasks import results
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.stats.paired import difference
from tests.scripted import save_run

BASE, INSTRUCT = "HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-135M-Instruct"
OTHERS = ("google/flan-t5-small", "google/flan-t5-base", INSTRUCT)
# Each task's size, and how many of its prompts are in the fresh sample.
FULL = {
    "ctg_insen": (500, 30),
    "ctg_order": (500, 30),
    "ctg_len": (210, 20),
    "ctg_lexical": (1497, 60),
    "ordered_commongen": (27_648, 100),
}
FRESH = {
    "metadata": {"ctg_seed": 1},
    "samples_of": {
        task: sorted(random.Random(0).sample(range(size), drawn))
        for task, (size, drawn) in FULL.items()
    },
}


def row_of(folder):
    (row,) = results.leaderboard(folder).rows
    return row


def measured(folder, model, tasks, **options):
    """The run's leaderboard row, and its CPU time without loading the model."""
    folder = folder / Path(model).name
    if not (note := folder / ".seconds").exists():
        lm = CtgHFLM(model, dtype="float32", device="cpu", batch_size=32)
        start, chat = time.process_time(), bool(lm.tokenizer.chat_template)
        options |= {"apply_chat_template": chat, "fewshot_as_multiturn": chat}
        save_run(folder, lm, tasks, model, **options)
        note.write_text(json.dumps(time.process_time() - start))
    return row_of(folder), json.loads(note.read_text())


def fresh(out, model):
    return measured(out / "fresh", model, ",".join(FULL), **FRESH)[0]


def cost(out):
    rows = []
    for group in ("ctg_checkpoint", "ctg_quick"):
        row, seconds = measured(out / group, INSTRUCT, group)
        tokens = sum(run.record.tokens for run in row.runs.values())
        rows.append([group, seconds, tokens, row.score.stderr, seconds * row.score.stderr**2])
    print(tabulate(rows, ["group", "CPU seconds", "tokens", "error", "time x variance"]))
    runs = fresh(out, INSTRUCT).runs
    whole = sum(
        runs[task].record.tokens * size / drawn
        for task, (size, drawn) in FULL.items()
        if task != "ctg_lexical"
    )
    print(f"Time x variance, against ctg_quick: {rows[0][-1] / rows[1][-1]:.3f}")
    print(f"Tokens, against about {whole:,.0f} for the whole tasks: {rows[0][2] / whole:.3f}")


def shots(out):
    rows = []
    for model in (BASE, INSTRUCT):
        for count in (0, 3):
            folder = out / f"shots-{count}"
            row, _ = measured(folder, model, "ctg_checkpoint", num_fewshot=count, limit=48)
            rows.append(
                [model, count, *(run.figures[run.headline].value for run in row.runs.values())]
            )
            rows[-1] += [row.score.value, row.score.low, row.score.high]
    print(tabulate(rows, ["model", "shots", *row.runs, "score", "low", "high"], floatfmt=".2f"))


def ranks(out):
    steps = sorted(int(path.name.removeprefix("step-")) for path in out.glob("ctg/step-*"))
    short = {name: measured(out / "ctg_checkpoint", name, "ctg_checkpoint")[0] for name in OTHERS}
    for step in reversed(steps):
        name = str(out / f"checkpoint-{step}") if step else INSTRUCT
        short[name] = row_of(out / "ctg" / f"step-{step}")
    scores = [(name, row.score.value, fresh(out, name).score.value) for name, row in short.items()]
    print(tabulate(scores, ["model", "ctg_checkpoint", "fresh sample"], floatfmt=".3f"))
    print(f"Rank correlation: {spearmanr([each[1:] for each in scores]).statistic:.3f}")
    print(tabulate(separations(short.values()), ["task", "metric", "median |t|", "told apart"]))


def separations(rows):
    """How well the pass rate and partial credit tell each pair of models apart."""
    for task in next(iter(rows)).runs:
        outcomes = [Outcomes(each.outcome for each in read_samples(row.runs[task])) for row in rows]
        for metric in ("csr", "partial_credit"):
            estimates = map(METRICS[metric].compute, outcomes)
            tests = [difference(*pair) for pair in combinations(estimates, 2)]
            t = median(abs(each.estimate.value) / (each.estimate.stderr or 1) for each in tests)
            yield task, metric, t, f"{sum(each.p_value < 0.05 for each in tests)} of {len(tests)}"


if __name__ == "__main__":
    for part in sys.argv[2:] or ("cost", "shots", "ranks"):
        {"cost": cost, "shots": shots, "ranks": ranks}[part](Path(sys.argv[1]))
