"""Makes the reference rows that ship with the package. Finished work under OUT is not repeated.

    python -m benchmarks.reference OUT [models] [papers] [ladder] [trivial] [write]

`write` replaces the rows that OUT/runs has runs for.
"""

import json
import sys
from dataclasses import astuple
from pathlib import Path

from benchmarks.gaming import STORY, STRATEGIES
from ctg_tasks import results
from ctg_tasks.analysis.reference import MEASURED
from ctg_tasks.cli import app
from ctg_tasks.core.settings import Settings
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite

MODELS = (
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google/flan-t5-small",
    "google/flan-t5-base",
    "distilbert/distilgpt2",
    "HuggingFaceTB/SmolLM2-135M",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
)
# Whole, these tasks take hours of one core.
PRECISIONS = {"ordered_commongen,ctg_structural": 0.03, "ctg_lexical": 0.05}
PLAYED = "ordered_commongen,ctg_structural,ctg_lexical,ctg_checkpoint,ctg_quick"
BEST, FIXED = "Best trick per task", "One fixed story"
AUDITION = 240
KEPT = {"signature", "size", "total", "chat_template", "sample_of"}


def run(*arguments):
    assert not app(["run", *map(str, arguments)], standalone_mode=False)


def models(out):
    options = ["--tasks", "ctg_checkpoint", "--device", "cpu", "-o", out / "runs"]
    run(*MODELS, *options, "--batch-size", 32)


def papers(out):
    for tasks, precision in PRECISIONS.items():
        options = ["--tasks", tasks, "--precision", precision, "--batch-size", 32]
        run(MODELS[0], *options, "-o", out / "runs")


def ladder(out):
    options = ["--tasks", "ctg_ladder", "--precision", 0.15, "--batch-size", 32]
    run(MODELS[-1], *options, "-o", out / "runs")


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
            play(task, items, strategy, out / "runs", model=name, partial=True)


def rounded(figure):
    return [round(each, 6) for each in astuple(figure)]


def write(out):
    """Figures, intervals and signatures, and no text of a prompt or an answer."""
    tasks = {each["model"]: each["tasks"] for each in json.loads(MEASURED.read_text("utf-8"))}
    for row in results.leaderboard(out / "runs").rows:
        for task, each in row.runs.items():
            defined = {name: f for name, f in each.figures.items() if f.low == f.low}
            tasks.setdefault(row.identity.model, {})[task] = {
                **each.record.model_dump(include=KEPT),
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
    parts = {each.__name__: each for each in (models, papers, ladder, trivial, write)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
