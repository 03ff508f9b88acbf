"""The figures of other benchmarks that ran in the same lm-eval job."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ctg_tasks.tasks.catalog import shipped_files

KEPT_BENCHMARKS = "ctg_other_benchmarks"


@dataclass(frozen=True)
class OtherFigure:
    """`metric` ends in any filter, as in "exact_match,strict-match". `setup` must be equal for
    two figures to compare."""

    task: str
    metric: str
    value: float
    stderr: float | None
    higher_is_better: bool
    size: int
    is_trial: bool
    setup: str

    @property
    def is_rate(self) -> bool:
        return 0 <= self.value <= 1 and not re.search("bleu|rouge|chrf|bits|^ter", self.metric)


Others = Mapping[tuple[str, str], OtherFigure]


def other_figures(results: Mapping[str, Any], ours: Collection[str]) -> Others:
    found: list[OtherFigure] = []
    # These are another program's entries, and an odd one must not cost us our own.
    with suppress(LookupError, TypeError, AttributeError):
        found += (OtherFigure(**each) for each in results.get(KEPT_BENCHMARKS, ()))
        for task, scores in results["results"].items():
            if task not in ours and task not in shipped_files():
                found += _figures(task, scores, results)
    return {(each.task, each.metric): each for each in found}


def _figures(task: str, scores: Mapping[str, Any], results: Mapping[str, Any]) -> list[OtherFigure]:
    version, shots, sizes, directions = (
        (results.get(part) or {}).get(task)
        for part in ("versions", "n-shot", "n-samples", "higher_is_better")
    )
    size = sizes["effective"] if sizes else scores.get("sample_len", 0)
    is_trial = size < sizes["original"] if sizes else bool(results["config"].get("limit"))
    setup = f"version {version}, {shots or 0} shots, {size} prompts"
    figures = []
    for key, value in scores.items():
        name, _, chosen = key.partition(",")
        if chosen and not name.endswith("_stderr") and _is_number(value):
            error = scores.get(f"{name}_stderr,{chosen}")
            is_better = (directions or {}).get(name) is not False
            about = error if _is_number(error) else None, is_better, size, is_trial, setup
            figures.append(OtherFigure(task, key.removesuffix(",none"), value, *about))
    return figures


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and value == value
