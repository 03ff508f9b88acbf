"""Golden scores: `python -m tests.golden.record` pins them for each new task version."""

import json
import sys
from pathlib import Path
from zlib import crc32

from ctg_tasks import check
from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.scoring.judging import score_responses, summarise
from ctg_tasks.scoring.signature import CHECKERS_VERSION
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite
from tests.conftest import SMALL

PATH = Path(__file__).with_name("scores.json")
TASKS = {each.name: each for each in Catalog().definitions(Catalog().files)}
PROMPTS = 580
CHECKERS = "the checkers"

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
    suite = load_suite(TASKS[task], Settings(parser=SMALL))
    items = suite.items[:PROMPTS]
    outcomes = score_responses(
        items, list(map(response, items)), suite.settings, suite.role.headline
    )
    metrics = [name for name in suite.metrics if name not in NEURAL]
    figures = {
        key: or_null(round(value, 8))
        for name, each in summarise(task, outcomes, metrics, suite.settings).estimates.items()
        for key, value in ((name, each.value), (f"{name}_stderr", each.stderr))
    }
    return {"version": suite.definition.version, "items": suite.items_hash, **figures}


def verdicts():
    """A digest of the verdicts on the tests' own cases, and on untidy answers of many kinds."""
    paths = sorted(PATH.parents[1].glob("data/*cases.jsonl"))
    cases = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    found = [
        check(c["constraint"], c["response"], prompt=c.get("prompt", ""), parser=SMALL)
        for c in cases
    ]
    for task in ("ctg_composed", "ctg_quick_ordered", "ctg_quick_len", "ctg_quick_order"):
        items = load_suite(TASKS[task], Settings()).items
        found += (check(item.constraint, response(item), prompt=item.prompt) for item in items)
    digest = short_hash([[each.passed, round(each.score, 6), each.usable] for each in found])
    return {"version": CHECKERS_VERSION, "cases": len(found), "digest": digest}


if __name__ == "__main__":
    before = json.loads(PATH.read_text()) if PATH.exists() else {}
    now = {task: measure(task) for task in TASKS} | {CHECKERS: verdicts()}
    for task, old in before.items():
        is_same_test = old.get("cases") == now[task].get("cases")
        if is_same_test and old != now[task] and old["version"] >= now[task]["version"]:
            where = "CHECKERS_VERSION" if task == CHECKERS else "metadata.version in its YAML"
            sys.exit(f"The scores of {task} changed. Raise {where} first.")
    PATH.write_text(json.dumps(now, indent=1) + "\n")
