"""A run's metrics on parts of its prompts, chosen by constraint kind and tags."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runs.task_run import Figure

Key = str | int

UNDEFINED = Figure(math.nan)
_ORDER_METRICS = ("coverage_with_order", "coverage_without_order", "ordered_rate")


class Case(NamedTuple):
    """`rule` is the constraint as plain data, since its kind may be unknown here."""

    rule: Mapping[str, Any]
    outcome: Outcome


@dataclass(frozen=True)
class Slice:
    clusters: int
    prompts: int
    figures: Mapping[str, Figure]


Slices = dict[Key, Slice]


@dataclass(frozen=True)
class Analysis:
    """Slices the prompts of one `kind` by `key_of`, which gives None for those to leave out.

    `unit` is what the task's clusters are called, or empty if each prompt is its own.
    """

    name: str
    kind: str
    key_of: Callable[[Case], Key | None]
    metrics: tuple[str, ...]
    unit: str
    fewest_slices: int = 1

    def slices(self, cases: Sequence[Case], scored: bool) -> Slices:
        parts: dict[Key, list[Outcome]] = {}
        for case in cases:
            if case.rule["kind"] == self.kind and (key := self.key_of(case)) is not None:
                parts.setdefault(key, []).append(case.outcome)
        if len(parts) < self.fewest_slices:
            return {}
        keys = sorted(parts, key=lambda key: (isinstance(key, str), key))
        return {key: self._measure(Outcomes(parts[key]), scored) for key in keys}

    def _measure(self, outcomes: Outcomes, scored: bool) -> Slice:
        if scored:
            figures = figures_of(outcomes, self.metrics)
        else:
            figures = dict.fromkeys(self.metrics, UNDEFINED)
        return Slice(len(outcomes.clusters), len(outcomes.rows), figures)


def figures_of(outcomes: Outcomes, metrics: Sequence[str]) -> dict[str, Figure]:
    return {name: Figure.of(METRICS[name].compute(outcomes)) for name in metrics}


def _field(name: str) -> Callable[[Case], Key | None]:
    return lambda case: case.rule[name]


def _size_of(name: str) -> Callable[[Case], Key | None]:
    return lambda case: len(case.rule[name])


def _by_tag(tag: str, most_words: float = math.inf) -> Analysis:
    def key_of(case: Case) -> Key | None:
        return case.outcome.tags.get(tag) if len(case.rule["words"]) <= most_words else None

    return Analysis(tag, "ordered_keywords", key_of, (*_ORDER_METRICS, "diverse_rate"), "sets")


ANALYSES = (
    Analysis(
        "position",
        "word_in_sentence",
        _field("sentence"),
        ("csr", "csr_pm1", "csr_pm2", "csr_pm3", "csr_only"),
        "words",
    ),
    Analysis(
        "relation",
        "relation",
        _field("relation"),
        ("lc", "delta_lc", "uc", "delta_uc", "wc", "delta_wc"),
        "triplets",
    ),
    # Longer sets have hundreds of patterns, each resting on a set or two.
    _by_tag("pattern", most_words=4),
    _by_tag("composition", most_words=4),
    _by_tag("template"),
    Analysis(
        "concepts", "ordered_keywords", _size_of("words"), _ORDER_METRICS, "sets", fewest_slices=2
    ),
    Analysis("constraints", "all_of", _size_of("parts"), ("csr", "parts_passed"), ""),
)
