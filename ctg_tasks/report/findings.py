"""Each model's commonest reasons for failing."""

from collections import Counter
from dataclasses import dataclass

from ctg_tasks.report.entries import Entry

MOST_CAUSES = 3


@dataclass(frozen=True)
class Failing:
    """`failed` of a model's `judged` prompts, over all its tasks that have samples."""

    label: str
    colour: str
    failed: int
    judged: int
    causes: list[tuple[str, int]]


def failings_of(entries: list[Entry]) -> list[Failing]:
    by_row: dict[object, list[Entry]] = {}
    for entry in (entry for entry in entries if entry.failures):
        by_row.setdefault(entry.row, []).append(entry)
    found = []
    for own in by_row.values():
        failures = [entry.failures for entry in own if entry.failures]
        causes = sum((each.causes for each in failures), Counter[str]())
        counts = causes.total(), sum(each.judged for each in failures)
        found.append(Failing(own[0].label, own[0].colour, *counts, causes.most_common(MOST_CAUSES)))
    return found
