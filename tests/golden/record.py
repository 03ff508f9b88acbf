"""Golden scores: `python -m tests.golden.record` pins them for each new task version."""

import json
import sys
from pathlib import Path
from zlib import crc32

from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.scoring.summary import or_null, summarise
from ctg_tasks.suites.catalog import Catalog
from ctg_tasks.suites.settings import Settings
from ctg_tasks.suites.suite import load_suite

PATH = Path(__file__).with_name("scores.json")
TASKS = {each.name: each for each in Catalog().definitions(Catalog().files)}
PROMPTS = 580

WRAPPINGS = [
    *["{}"] * 5,
    "Sure! Here is what you asked for:\n\n{}",
    "<think>Let me plan.</think>\n**A Long Day**\n\n{}\n\nThe End",
    "{}\r\n\r\n(Note: I hope that this helps.)",
    '1. {}\n2. "Look out!" said Dr. Lee at 6 a.m. that day.',
    "I'm sorry, but I can't write that.",
    "<think>{}",
    "",
]


def response(item):
    """A fixed, untidy response that sometimes obeys."""
    dice = crc32(item.id.encode())
    fields = item.constraint.to_dict()
    words = list(item.constraint.keywords) or [fields.get(k, "bell") for k in ("tail", "head")]
    words = [words, words[::-1], words[1:], [f"{word}s" for word in words]][dice % 4]
    sentences = [f"We saw the {' '.join(words)} there{' again' * (dice // 7 % 24)}."]
    if not item.constraint.one_sentence:
        sentences[:0] = ["It was a well-lit room... wasn't it?"] * (dice // 5 % 10)
    return WRAPPINGS[dice // 3 % len(WRAPPINGS)].format(" ".join(sentences))


def measure(task):
    suite = load_suite(TASKS[task], Settings())
    items = suite.items[:PROMPTS]
    outcomes = score_responses(items, list(map(response, items)), suite.settings)
    metrics = [name for name in suite.metrics if name not in NEURAL]
    figures = {
        key: or_null(round(value, 8))
        for name, each in summarise(task, outcomes, metrics, suite.settings).estimates.items()
        for key, value in ((name, each.value), (f"{name}_stderr", each.stderr))
    }
    return {"version": suite.definition.version, "items": suite.items_hash, **figures}


if __name__ == "__main__":
    before = json.loads(PATH.read_text()) if PATH.exists() else {}
    now = {task: measure(task) for task in TASKS}
    for task, old in before.items():
        if old != now[task] and old["version"] >= now[task]["version"]:
            sys.exit(f"The scores of {task} changed. Raise metadata.version in its YAML first.")
    PATH.write_text(json.dumps(now, indent=1) + "\n")
