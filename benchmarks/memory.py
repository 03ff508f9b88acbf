"""The peak memory of `ctg score` on a suite of the largest size.

    python -m benchmarks.memory SCRATCH [ANSWERS]

The answers are CommonGen's human sentences, each with another name and place before it. The test
of English is off, since it would take about half an hour on so many distinct answers.
"""

import json
import resource
import subprocess
import sys
from itertools import islice, product
from pathlib import Path

from benchmarks.validation import default_folder, records

SUITE = """\
task: large
class: !function ctg_tasks.harness.SuiteTask
metadata: {version: 1}
suite:
  file: items.jsonl
"""
NAMES = ("Ann", "Ben", "Cara", "Dev", "Eli", "Fay", "Gus", "Hana")
PLACES = ("town", "Paris", "spring", "class", "May", "Rome", "winter", "church")


def write_files(folder, count):
    sets = records(default_folder() / "commongen_dev.jsonl")
    sentences = [(row["concepts"], text) for row in sets for text in row["references"]]
    answers = islice(product(NAMES, PLACES, sentences), count)
    with (folder / "items.jsonl").open("w") as items, (folder / "answers.jsonl").open("w") as given:
        for number, (name, place, (words, text)) in enumerate(answers):
            rule = {"kind": "keywords", "words": words}
            prompt = f"Number {number}. Write a sentence with these words: {', '.join(words)}."
            response = f"{name} said in {place} that {text[0].lower()}{text[1:]}"
            print(
                json.dumps({"id": f"i{number}", "prompt": prompt, "constraint": rule}), file=items
            )
            print(json.dumps({"id": f"i{number}", "response": response}), file=given)
    (folder / "large.yaml").write_text(SUITE)


def main(folder, count=250_000):
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    write_files(folder, int(count))
    command = [sys.executable, "-m", "ctg_tasks", "score", "large.yaml", "answers.jsonl"]
    options = ["--metadata", "ctg_english=false", "-o", "runs"]
    subprocess.run([*command, *options], cwd=folder, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{usage.ru_maxrss / 2**20:.2f} GB at the peak, in {usage.ru_utime:.0f} s of CPU time")


if __name__ == "__main__":
    main(*sys.argv[1:])
