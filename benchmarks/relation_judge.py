"""The relation verdicts on real responses: `python -m benchmarks.relation_judge [PARSER...]`.

`relation_labels.jsonl` has three models' responses to `ctg_relation_builtin` that hold both words.
Each was model-labelled before its verdict was seen: the relation `holds`, is `absent`, or the
response is `talk` about the task.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from ctg_tasks import Relation, check_many

LINES = Path(__file__).with_name("relation_labels.jsonl").read_text("utf-8").splitlines()
ROWS = [*map(json.loads, LINES)]


def verdicts(parser):
    rules = [Relation(head=r["head"], relation=r["relation"], tail=r["tail"]) for r in ROWS]
    prompts = [
        rule.prompt() if row["arm"] == "named" else rule.control_prompt()
        for rule, row in zip(rules, ROWS, strict=True)
    ]
    return check_many(rules, [row["response"] for row in ROWS], prompts=prompts, parser=parser)


def passes(parser):
    """How many responses of each label pass."""
    return Counter(row["label"] for row, ok in zip(ROWS, verdicts(parser), strict=True) if ok)


if __name__ == "__main__":
    labels = Counter(row["label"] for row in ROWS)
    for parser in sys.argv[1:] or ["en_core_web_sm"]:
        passed = passes(parser)
        counts = ", ".join(f"{name} {passed[name]} of {count}" for name, count in labels.items())
        precision, recall = passed["holds"] / passed.total(), passed["holds"] / labels["holds"]
        print(f"{parser}: precision {precision:.3f}, recall {recall:.3f}. Passed: {counts}")
