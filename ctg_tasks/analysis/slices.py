"""What a run's samples show beyond its metrics: slices, written lengths and repeated answers."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ctg_tasks.constraints.base import KINDS, as_constraint
from ctg_tasks.core.wording import counted
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.diversity import groups_with_pairs
from ctg_tasks.metrics.outcomes import Outcome, Outcomes, numbered, template_of
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from ctg_tasks.stats.estimate import Figure, Scale, mean_of
from ctg_tasks.tasks.item import SEEN

Key = str | int

_CLASSES = {"N": "noun", "V": "verb"}
UNDEFINED = Figure(math.nan)
_IS_CONTROL = attrgetter("is_control")
_ORDER_METRICS = ("coverage_with_order", "coverage_without_order", "ordered_rate")


class Case(NamedTuple):
    """`rule` is the constraint as plain data, since its kind may be unknown here."""

    rule: Mapping[str, Any]
    outcome: Outcome
    prompt: str


@dataclass(frozen=True)
class Slice:
    """`meaning` explains its key. `prompts` leaves out a relation's controls."""

    meaning: str
    clusters: int
    prompts: int
    figures: Mapping[str, Figure]


Slices = dict[Key, Slice]


@dataclass(frozen=True)
class Analysis:
    """Slices the prompts of one `kind` by `key_of`, which gives None for those to leave out.

    `title` says what a key is. `unit` is what the task's clusters are called, or empty if each
    prompt is its own. Keys that are no numbers have a function to `explain` them.
    """

    name: str
    title: str
    kind: str
    key_of: Callable[[Case], Key | None]
    metrics: tuple[str, ...]
    unit: str = ""
    explain: Callable[[Key, Case], str] | None = None
    fewest_slices: int = 1
    of_whole_stories: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.explain is None

    def label(self, key: Key) -> str:
        return f"{self.title}: {key}"

    def slices(self, cases: "Cases", scored: bool, shows: Callable[[str], bool]) -> Slices:
        """`cases` are all of its kind. `shows` says which metrics they are enough for."""
        parts: dict[Key | None, list[int]] = {}
        for at, key in enumerate(map(self.key_of, cases.rows)):
            parts.setdefault(key, []).append(at)
        keys = sorted((k for k in parts if k is not None), key=lambda k: (isinstance(k, str), k))
        if len(keys) < self.fewest_slices:
            return {}
        is_opening = SEEN in cases.rows[0].outcome.tags
        metrics = [
            name
            for name in self.metrics
            if not (is_opening and name in self.of_whole_stories)
            and shows(name)
            and not (name == SOUND_SCORE and all(c.outcome.sound_score is None for c in cases.rows))
        ]
        return {key: self._measure(key, cases, parts[key], metrics, scored) for key in keys}

    def _measure(
        self, key: Key, cases: "Cases", part: list[int], metrics: list[str], scored: bool
    ) -> Slice:
        own = cases.outcomes.part(np.array(part))
        figures = {
            name: Figure.of(METRICS[name].compute(own)) if scored else UNDEFINED for name in metrics
        }
        meaning = self.explain(key, cases.rows[part[0]]) if self.explain else ""
        prompts = len(part) - int(own.values(_IS_CONTROL).sum())
        return Slice(meaning, len(np.unique(own.cluster_numbers)), prompts, figures)


class Cases:
    """Those of one kind, in the order of their `outcomes`."""

    def __init__(self, rows: Iterable[Case]) -> None:
        self.rows = sorted(rows, key=attrgetter("outcome.id"))
        self.outcomes = Outcomes(case.outcome for case in self.rows)


def _by_tag(
    tag: str, title: str, explain: Callable[[Key, Case], str], most_words: float = math.inf
) -> Analysis:
    def key_of(case: Case) -> Key | None:
        return case.outcome.tags.get(tag) if len(case.rule["words"]) <= most_words else None

    metrics = (*_ORDER_METRICS, "diverse_rate")
    return Analysis(tag, title, "ordered_keywords", key_of, metrics, "sets", explain)


def _in_turn(pattern: Key, _: Case) -> str:
    return ", ".join(_CLASSES.get(letter, letter) for letter in str(pattern))


def _counted(composition: Key, _: Case) -> str:
    counts = ((str(composition).count(letter), name) for letter, name in _CLASSES.items())
    return " and ".join(counted(count, name) for count, name in counts if count)


def _wording(_: Key, case: Case) -> str:
    return " ".join(case.prompt.replace(", ".join(case.rule["words"]), "…").split())[:300]


def _kind_of(case: Case) -> str:
    return str(case.rule["kind"]).replace("_", " ")


def _an_example(_: Key, case: Case) -> str:
    """A team's own kind may be unknown here."""
    return as_constraint(case.rule).as_rules()[:300] if case.rule["kind"] in KINDS else ""


_NEAR = ("csr", "csr_pm1", "csr_pm2", "csr_pm3")
_RELATION_METRICS = ("lc", "delta_lc", "uc", "delta_uc", "wc", "delta_wc")
_ANALYSES = (
    Analysis(
        "position", "Sentence number", "word_in_sentence", lambda case: case.rule["sentence"],
        (*_NEAR, "csr_only"), "words", of_whole_stories=(*_NEAR[1:], "csr_only"),
    ),
    Analysis(
        "requested", "Words asked for", "sentence_length", lambda case: case.rule["words"], _NEAR
    ),
    Analysis(
        "sentence", "Sentence number", "sentence_length", lambda case: case.rule["sentence"],
        (*_NEAR, "sentence_missing_rate"),
    ),
    Analysis(
        "relation", "Relation", "relation", lambda case: case.rule["relation"], _RELATION_METRICS,
        explain=lambda label, _: LABEL_NAMES.get(str(label), ""),
    ),
    # Longer sets have hundreds of patterns, each resting on a set or two.
    _by_tag("pattern", "Word classes, as listed", _in_turn, most_words=4),
    _by_tag("composition", "Word classes", _counted, most_words=4),
    _by_tag("template", "Template", _wording),
    Analysis(
        "concepts", "Keywords", "ordered_keywords", lambda case: len(case.rule["words"]),
        _ORDER_METRICS, "sets", fewest_slices=2,
    ),
    Analysis(
        "constraints", "Constraints", "all_of", lambda case: len(case.rule["parts"]),
        (SOUND_SCORE, "csr", "parts_passed"),
    ),
)  # fmt: skip
PART = "a part"
ANALYSES = [
    *(replace(one, metrics=(*dict.fromkeys([SOUND_SCORE, *one.metrics]),)) for one in _ANALYSES),
    Analysis("kinds", "Kind", PART, _kind_of, ("csr",), explain=_an_example, fewest_slices=2),
]


def slices_with(rule: Mapping[str, Any], outcome: Outcome, prompt: str) -> tuple[str, ...]:
    """The labels of the slices that a prompt is in."""
    parts = rule["parts"] if rule["kind"] == "all_of" else ()
    cases = [(rule["kind"], rule), *((PART, part) for part in parts)]
    keys = (
        (analysis, analysis.key_of(Case(own, outcome, prompt)))
        for kind, own in cases
        for analysis in ANALYSES
        if analysis.kind == kind
    )
    return tuple(sorted({analysis.label(key) for analysis, key in keys if key is not None}))


def parts_of(cases: Iterable[Case]) -> list[Case]:
    """Each part as if it were a prompt. An unusable answer breaks all alike, and is left out."""
    return [
        Case(rule, replace(case.outcome, id=f"{case.outcome.id}/{at}", verdict=part), case.prompt)
        for case in cases
        if case.outcome.verdict.usable
        for at, (rule, part) in enumerate(
            zip(case.rule["parts"], case.outcome.verdict.parts, strict=False)
        )
    ]


class Breaking(NamedTuple):
    """The kinds that are broken most, with their shares, in prompts of up to `size` constraints."""

    size: int
    kinds: Sequence[tuple[str, float]]


def first_to_break(cases: Sequence[Case]) -> Breaking | None:
    """Up to the size at which most answers first fail: beyond it, nearly everything breaks."""
    sizes: dict[int, list[bool]] = {}
    for case in cases:
        sizes.setdefault(len(case.rule["parts"]), []).append(case.outcome.verdict.succeeded)
    failing = (size for size, passed in sizes.items() if fmean(passed) < 0.5)
    top = min(failing, default=max(sizes, default=0))
    broken: dict[str, list[bool]] = {}
    for part in parts_of(case for case in cases if len(case.rule["parts"]) <= top):
        broken.setdefault(_kind_of(part), []).append(not part.outcome.verdict.passed)
    shares = Counter({kind: fmean(own) for kind, own in broken.items() if any(own)})
    return Breaking(top, shares.most_common(3)) if shares and len(broken) > 1 else None


@dataclass(frozen=True)
class Lengths:
    """`written` has the median and the quartiles for each requested length, over the `answers`
    that have the sentence."""

    written: Mapping[int, Figure]
    answers: int
    prompts: int
    pearson: Figure


def lengths_of(cases: Cases) -> Lengths | None:
    outcomes, lengths = cases.outcomes, dict[int, list[int]]()
    if not outcomes.rows:
        return None
    for measured in (row.verdict.measured for row in outcomes.rows):
        if measured["length"] is not None:
            lengths.setdefault(measured["requested"], []).append(measured["length"])
    return Lengths(
        {n: Figure(*np.percentile(lengths[n], [50, 25, 75]).tolist()) for n in sorted(lengths)},
        sum(map(len, lengths.values())),
        len(outcomes.rows),
        Figure.of(METRICS["pearson"].compute(outcomes)),
    )


@dataclass(frozen=True)
class Collapse:
    """Means over groups: the usable answers to one set and template, if there are two or more.

    Attributes:
        one_sentence: The share of groups whose answers are all the same.
        shared: The share of a group's answers that another of its orders also got.
        sentences: The number of different answers in a group.
        answers: The number of answers in a group.
    """

    one_sentence: Figure
    shared: Figure
    sentences: Figure
    answers: Figure
    groups: int
    sets: int


def collapse_of(ordered: Cases) -> Collapse | None:
    if not _are_permutations(ordered):
        return None
    outcomes = ordered.outcomes
    numbers, groups = groups_with_pairs(outcomes)
    repeats = [list(Counter(answers).values()) for answers in groups]

    def mean(values: list[float], scale: Scale) -> Figure:
        return Figure.of(mean_of(outcomes.clusters, numbers, values, scale))

    return Collapse(
        mean([len(counts) == 1 for counts in repeats], Scale.RATE),
        mean([1 - counts.count(1) / sum(counts) for counts in repeats], Scale.RATE),
        mean([len(counts) for counts in repeats], Scale.POSITIVE),
        mean([sum(counts) for counts in repeats], Scale.POSITIVE),
        len(groups),
        len(set(numbers)),
    )


def _are_permutations(cases: Cases) -> bool:
    """A team's suite may cluster by something else, or ask for one order twice."""
    outcomes = cases.outcomes
    groups = outcomes.cluster_numbers + len(outcomes.clusters) * outcomes.codes(template_of)
    orders = numbered(tuple(case.rule["words"]) for case in cases.rows)
    examples = np.unique(orders, return_index=True)[1].tolist()
    sets = numbered(frozenset(cases.rows[at].rule["words"]) for at in examples)[orders]

    def count(within: Any) -> int:
        return len(np.unique(groups * len(groups) + within))

    return count(sets) == count(0) < count(orders) == len(groups)
