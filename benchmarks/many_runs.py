"""The leaderboard and the report as a folder grows, on copies of scripted models' runs.

python -m benchmarks.many_runs SCRATCH_FOLDER [leaderboard] [report]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ctg_tasks.tasks.catalog import Catalog
from tests.scripted import obeys_sometimes, save_run

# Ten sentences of ordinary length, so that stories cost what real ones do.
STORY = " ".join(
    f"On day {n} the {'very ' * n}old keeper walked down to the sea." for n in range(10)
)
OBEYED = ("keywords", "ordered_keywords", "word_order", "word_in_sentence", "sentence_length")
QUICKLY = {"ctg_parser": "en_core_web_sm", "ctg_english": False}


def copies(source: Path, target: Path, count: int) -> None:
    """Of each of the source's models in turn, each under a name of its own."""
    models = sorted(source.iterdir())
    for number in range(count):
        (folder := target / str(number)).mkdir(parents=True)
        model = models[number % len(models)]
        for path in model.iterdir():
            if path.suffix == ".json":
                (folder / path.name).write_text(path.read_text().replace(model.name, f"m{number}"))
            else:
                os.link(path, folder / path.name)


def timed(*arguments: object) -> tuple[float, float]:
    """The seconds that a `ctg` command takes, and its largest process's megabytes."""
    command = [sys.executable, "-m", "ctg_tasks", *map(str, arguments)]
    start = time.perf_counter()
    job = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(job.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def scripted(folder: Path, tasks: str, shares: list[float]) -> Path:
    for number, share in enumerate(shares):
        obeys = obeys_sometimes(share, str(number))

        def script(rule, doc, obeys=obeys):
            if rule["kind"] == "relation":
                return "The old keeper walked down to the sea."
            if rule["kind"] not in OBEYED:
                return STORY
            return obeys(rule, doc) + f" {STORY}" * ("keywords" not in rule["kind"])

        if not (folder / f"stub{number}").exists():
            save_run(folder, script, tasks, f"stub{number}", metadata=QUICKLY)
    return folder


def leaderboard(root: Path) -> None:
    for tasks, shares, counts in (
        ("ordered_commongen", [0.5], [100]),
        ("ctg_quick", [n / 10 for n in range(1, 8)], [300, 1000]),
    ):
        source = scripted(root / tasks, tasks, shares)
        for count in counts:
            with tempfile.TemporaryDirectory(dir=root) as folder:
                os.environ["CTG_CACHE_DIR"] = f"{folder}/.cache"
                copies(source, Path(folder), count)
                (first, size), (second, _) = (timed("leaderboard", folder) for _ in range(2))
            again = f"again {second:.1f} s ({second / first:.2f} of that)"
            print(
                f"A leaderboard of {count} runs of {tasks}: {first:.1f} s, {size:.0f} MB; {again}"
            )


def report(root: Path) -> None:
    every = [each.name for each in Catalog().definitions(Catalog().files)]
    for name, tasks in (
        ("usual", "ordered_commongen,ctg_structural"),
        ("all", ",".join(name for name in every if not name.endswith("_full"))),
    ):
        source = scripted(root / name, tasks, [0.5])
        with tempfile.TemporaryDirectory(dir=root) as folder:
            copies(source, Path(folder), 10)
            seconds, size = timed("report", folder, "-o", page := Path(folder, "report.html"))
            written = f"a page of {page.stat().st_size / 1e6:.1f} MB"
        print(f"A report on 10 runs of {name} tasks: {seconds:.0f} s, {size:.0f} MB, {written}")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("leaderboard", "report"):
        {"leaderboard": leaderboard, "report": report}[part](Path(sys.argv[1]))
