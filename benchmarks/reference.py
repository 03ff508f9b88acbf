"""Makes the reference rows that ship with the package. Finished work under OUT is not repeated.

    python -m benchmarks.reference OUT [models] [papers] [trivial] [write]

`papers` needs the server of docs/results.md. `write` replaces the rows that OUT/runs has runs for.
"""

import json
import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

from benchmarks.gaming import STORY, STRATEGIES
from ctg_tasks import results
from ctg_tasks.analysis.reference import MEASURED
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite

SERVED = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELS = (
    SERVED,
    "google/flan-t5-small",
    "google/flan-t5-base",
    "distilbert/distilgpt2",
    "HuggingFaceTB/SmolLM2-135M",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
)
PAPERS = (
    "ordered_commongen,ctg_structural",
    "ctg_lexical",
    "ctg_relation --limit 1160",
    "ordered_commongen_control --limit 2304",
)
PLAYED = "ctg,ctg_checkpoint,ctg_quick"
BEST, FIXED = "The best for each task", "One fixed story"
AUDITION = 240


def run(module, *arguments):
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True)


def models(out):
    options = ["--tasks", "ctg_checkpoint", "--batch-size", 32, "--device", "cpu"]
    run("ctg_tasks", "run", *MODELS, *options, "-o", out / "runs")


def papers(out):
    server = f"model={SERVED},base_url=http://127.0.0.1:8099/v1,num_concurrent=96,timeout=3000"
    for tasks in PAPERS:
        run(
            *("lm_eval", "--model", "ctg-chat", "--model_args", server, "--apply_chat_template"),
            *("--tasks", *tasks.split(), "--use_cache", out / "cache" / "smol"),
            *("--output_path", out / "runs", "--log_samples"),
        )


def play(task, items, strategy, *saved_as, **options):
    rows = [{"id": item.id, "response": strategy(item)} for item in items]
    return results.score(task.name, rows, *saved_as, **options)[task.name]


def trivial(out):
    for task in Catalog().definitions(PLAYED):
        items = load_suite(task, Settings()).items
        tried = {
            each: play(task, items[:AUDITION], each, partial=True) for each in STRATEGIES.values()
        }
        names = "sound_score", task.suite.headline
        best = max(tried, key=lambda strategy: [tried[strategy][name].value for name in names])
        for name, strategy in ((BEST, best), (FIXED, lambda item: STORY)):
            play(task, items, strategy, out / "runs", model=name)


def rounded(figure):
    return [round(each, 6) for each in astuple(figure)]


def write(out):
    """Figures, intervals and signatures, and no text of a prompt or an answer."""
    tasks = {each["model"]: each["tasks"] for each in json.loads(MEASURED.read_text("utf-8"))}
    for row in results.leaderboard(out / "runs").rows:
        for task, each in row.runs.items():
            defined = {name: f for name, f in each.figures.items() if f.low == f.low}
            tasks.setdefault(row.identity.model, {})[task] = {
                **each.record.model_dump(include={"signature", "size", "total", "chat_template"}),
                "figures": {name: rounded(figure) for name, figure in defined.items()},
                "clusters": {name: each.record.clusters[name] for name in defined},
            }
    lines = [
        json.dumps({"model": name, "is_trivial": name in (BEST, FIXED), "tasks": tasks[name]})
        for name in (*MODELS, BEST, FIXED)
        if name in tasks
    ]
    Path(str(MEASURED)).write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (models, papers, trivial, write)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
