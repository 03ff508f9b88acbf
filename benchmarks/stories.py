"""Answer extraction on real stories, against model-labelled judgements of it.

`story_labels.json` holds no text. For each story that was read it has a hash of the words of
each extraction that was judged, so an extraction that changes counts as unread, never as right.
"""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.validation import records
from ctg_tasks.extraction.reading import read
from ctg_tasks.text.words import answer_words

LABELS = Path(__file__).with_name("story_labels.json")
UNSEEN_LABELS = Path(__file__).with_name("response_labels.json")


def stories(folder: Path) -> dict[str, dict[str, Any]]:
    found = records(folder / "longform" / "ifeval_stories.jsonl")
    return {f"{story['model']}:{story['id']}": story for story in found}


def sample(names: list[str], start: int, stop: int) -> list[str]:
    """The same ranks of each model's stories, in an order fixed by a hash of their names."""
    by_model: dict[str, list[str]] = {}
    for name in sorted(names, key=_digest):
        by_model.setdefault(name.rpartition(":")[0], []).append(name)
    return [name for ranked in by_model.values() for name in ranked[start:stop]]


def fingerprint(story: dict[str, Any]) -> str:
    answer = read(story["output"], prompt=story["prompt"]).answer
    return _digest(" ".join(answer_words(answer)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def tally(folder: Path) -> dict[str, tuple[Counter[str], Counter[str]]]:
    """For each sample, the verdicts when it was first read and the verdicts now."""
    every = stories(folder)
    tallies = {}
    for part, labels in json.loads(LABELS.read_text(encoding="utf-8")).items():
        first = Counter(next(iter(judged.values())) for judged in labels.values())
        now = Counter(
            judged.get(fingerprint(every[name]), "unread") for name, judged in labels.items()
        )
        tallies[part] = first, now
    return tallies


def unseen_responses(folder: Path) -> Counter[str]:
    """The verdicts on a seeded sample of `unlabelled.jsonl`, whose ids count its lines from 0."""
    rows = records(folder / "extraction" / "unlabelled.jsonl")
    verdicts: Counter[str] = Counter()
    for number, judged in json.loads(UNSEEN_LABELS.read_text(encoding="utf-8")).items():
        verdicts[judged.get(response_fingerprint(rows[int(number)]), "unread")] += 1
    return verdicts


def response_fingerprint(row: dict[str, Any]) -> str:
    options = {name: row[name] for name in ("prompt", "one_sentence", "keywords")}
    return _digest(" ".join(answer_words(read(row["response"], **options).answer)))


def report(folder: Path) -> None:
    print("Unseen responses (model-labelled):", dict(unseen_responses(folder)))
    for part, (first, now) in tally(folder).items():
        print(
            f"Stories, {part} sample of {now.total()} (model-labelled): {first['right']} right "
            f"when first read, {now['right']} now; changed since they were read: {now['unread']}"
        )
