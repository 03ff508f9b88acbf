"""How well replies are read: `python -m benchmarks.replies [FOLDER] [--show]`.

It gives the agreement with the labels in replies.yaml. Then, for each model's real responses, it
gives how many are called junk, and the agreement with M-IFEval's verdicts on words and counts.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from tabulate import tabulate

from benchmarks.m_ifeval import rule_for
from benchmarks.validation import folder_and_show, records
from ctg_tasks import Verdict, check, check_many

LABELLED = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
ANY_TEXT = {"kind": "word_count", "at_least": 1}


def misjudged(name: str) -> Iterator[tuple[dict[str, Any], Verdict]]:
    """The replies of one labelled set on which the verdict differs from the label."""
    rows = LABELLED[name]
    rules = [{"kind": "all_of", "parts": row["rules"]} for row in rows]
    replies, prompts = [row["reply"] for row in rows], [row["ask"] for row in rows]
    verdicts = check_many(rules, replies, prompts=prompts, reading="reply")
    for row, verdict in zip(rows, verdicts, strict=True):
        if verdict.succeeded != row["right"]:
            yield row, verdict


def real_responses(folder: Path) -> dict[str, list[dict[str, Any]]]:
    by_writer = defaultdict(list)
    for row in records(folder / "strong" / "m_ifeval.jsonl.gz"):
        if row["response"]:
            by_writer[f"{row['model']}, {row['language']}"].append(row)
    for path in sorted((folder / "refusals").glob("*.jsonl")):
        by_writer[path.stem] = [{**row, "response": row["output"]} for row in records(path)]
    return by_writer


def junk_among(rows: list[dict[str, Any]], show: bool) -> str:
    responses, prompts = [row["response"] for row in rows], [row["prompt"] for row in rows]
    verdicts = check_many([ANY_TEXT] * len(rows), responses, prompts=prompts, reading="reply")
    junk = [(v.fault, text) for v, text in zip(verdicts, responses, strict=True) if v.fault]
    for fault, text in junk if show else ():
        print(f"{fault}: {text!r:.700}")
    return f"{len(junk)} of {len(rows)}"


def agreement(rows: list[dict[str, Any]], instructions: tuple[str, ...], show: bool) -> str:
    """M-IFEval knows no inflections, so words are matched exactly here."""
    agreed = []
    for row in (row for row in rows if "followed" in row):
        asked = zip(row["instructions"], row["arguments"], row["followed"], strict=True)
        for instruction, given, followed in asked:
            if instruction.rpartition(":")[2] in instructions:
                rule = rule_for(instruction, given, match="exact")
                verdict = check(rule, row["response"], prompt=row["prompt"], reading="reply")
                agreed.append(verdict.passed == followed)
                if show and not agreed[-1]:
                    print(f"{row['id']} {rule}: {verdict.reason}\n    {row['response']!r:.700}")
    return f"{sum(agreed)} of {len(agreed)}" if agreed else ""


def report(folder: Path, show: bool) -> None:
    for name, rows in LABELLED.items():
        wrong = list(misjudged(name))
        print(f"{name}: {len(rows) - len(wrong)} of {len(rows)} verdicts agree with the labels")
        for row, verdict in wrong:
            print(f"    {verdict.explanation}: {row['reply']!r}")
    kinds = {
        "Bans": ("forbidden_words",),
        "Keywords": ("existence", "frequency"),
        "Counts": ("number_words", "number_sentences"),
    }
    table = [
        [writer, junk_among(rows, show), *(agreement(rows, kind, show) for kind in kinds.values())]
        for writer, rows in real_responses(folder).items()
    ]
    print(tabulate(table, ["Writer", "Called junk", *kinds], "github"))


if __name__ == "__main__":
    report(*folder_and_show(__doc__))
