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
from ctg_tasks.metrics.outcomes import Outcome, Outcomes, diversity_group
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from ctg_tasks.stats.estimate import Figure, Scale
from ctg_tasks.tasks.item import SEEN

Key = str | int

_CLASSES = {"N": "noun", "V": "verb"}
UNDEFINED = Figure(math.nan)
_ORDER_METRICS = (SOUND_SCORE, "coverage_with_order", "coverage_without_order", "ordered_rate")


class Case(NamedTuple):
    """An outcome with its prompt. `rule` is its constraint as plain data: a team's own kind of
    constraint may be unknown here."""

    rule: Mapping[str, Any]
    outcome: Outcome
    prompt: str


class Cases:
    """A run's cases of one kind of constraint, in the same order as their `outcomes`."""

    def __init__(self, rows: Iterable[Case]) -> None:
        self.rows = sorted(rows, key=attrgetter("outcome.id", "outcome.sample"))
        self.outcomes = Outcomes(case.outcome for case in self.rows)


@dataclass(frozen=True)
class Slice:
    """The figures of the prompts that share a key, which `meaning` explains."""

    meaning: str
    clusters: int
    prompts: int
    figures: Mapping[str, Figure]


Slices = dict[Key, Slice]


@dataclass(frozen=True)
class Analysis:
    """One way to slice the prompts of one `kind` of constraint.

    Attributes:
        title: What a key is, such as "Sentence number".
        key_of: Gives a case's slice, or None to leave it out.
        unit: What the task's clusters are called, or empty if each prompt is its own.
        explain: Gives the meaning of a key, where keys are no numbers.
        fewest_slices: With fewer, the analysis is left out.
        of_whole_stories: The metrics to leave out if only a story's opening was judged.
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

    def slices(self, cases: Cases, scored: bool, shows: Callable[[str], bool]) -> Slices:
        """The slices, with the metrics that the run `shows`. All are NaN unless `scored`."""
        indexes: dict[Key, list[int]] = {}
        for index, key in enumerate(map(self.key_of, cases.rows)):
            if key is not None:
                indexes.setdefault(key, []).append(index)
        if len(indexes) < self.fewest_slices:
            return {}
        left_out = set(self.of_whole_stories if SEEN in cases.rows[0].outcome.tags else ())
        if all(case.outcome.sound_score is None for case in cases.rows):
            left_out.add(SOUND_SCORE)
        metrics = [name for name in self.metrics if shows(name) and name not in left_out]
        slices = {}
        for key in sorted(indexes, key=lambda key: (isinstance(key, str), key)):
            part = cases.outcomes.part(np.array(indexes[key]))
            slices[key] = Slice(
                self.explain(key, cases.rows[indexes[key][0]]) if self.explain else "",
                len(np.unique(part.cluster_indexes)),
                int(part.values(_counts_as_a_prompt).sum()),
                {m: Figure.of(METRICS[m].compute(part)) if scored else UNDEFINED for m in metrics},
            )
        return slices


def _counts_as_a_prompt(outcome: Outcome) -> bool:
    return outcome.sample == 0 and not outcome.is_control


def _by_tag(
    tag: str, title: str, explain: Callable[[Key, Case], str], most_words: float = math.inf
) -> Analysis:
    """An analysis of ordered keywords by one of the prompts' tags."""

    def key_of(case: Case) -> Key | None:
        return case.outcome.tags.get(tag) if len(case.rule["words"]) <= most_words else None

    metrics = (*_ORDER_METRICS, "diverse_rate")
    return Analysis(tag, title, "ordered_keywords", key_of, metrics, "sets", explain)


def _classes_in_order(pattern: Key, _: Case) -> str:
    return ", ".join(_CLASSES.get(letter, letter) for letter in str(pattern))


def _class_counts(composition: Key, _: Case) -> str:
    counts = ((str(composition).count(letter), name) for letter, name in _CLASSES.items())
    return " and ".join(counted(count, name) for count, name in counts if count)


def _template_text(_: Key, case: Case) -> str:
    return " ".join(case.prompt.replace(", ".join(case.rule["words"]), "…").split())[:300]


def _kind_of(case: Case) -> str:
    return str(case.rule["kind"]).replace("_", " ")


def _example_rule(_: Key, case: Case) -> str:
    """The case's rule in words, or nothing for a team's own kind that is not loaded."""
    return as_constraint(case.rule).as_rules()[:300] if case.rule["kind"] in KINDS else ""


PART = "a part"  # the kind of the cases that `parts_of` gives
_NEAR_MISSES = ("csr_pm1", "csr_pm2", "csr_pm3")
_NEAR = (SOUND_SCORE, "csr", *_NEAR_MISSES)
_RELATION_METRICS = (SOUND_SCORE, "lc", "delta_lc", "uc", "delta_uc", "wc", "delta_wc")
ANALYSES = (
    Analysis(
        "position", "Sentence number", "word_in_sentence", lambda case: case.rule["sentence"],
        (*_NEAR, "csr_only"), "words", of_whole_stories=(*_NEAR_MISSES, "csr_only"),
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
    _by_tag("pattern", "Word classes, as listed", _classes_in_order, most_words=4),
    _by_tag("composition", "Word classes", _class_counts, most_words=4),
    _by_tag("template", "Template", _template_text),
    Analysis(
        "concepts", "Keywords", "ordered_keywords", lambda case: len(case.rule["words"]),
        _ORDER_METRICS, "sets", fewest_slices=2,
    ),
    Analysis(
        "constraints", "Constraints", "all_of", lambda case: len(case.rule["parts"]),
        (SOUND_SCORE, "csr", "parts_passed"),
    ),
    Analysis("kinds", "Kind", PART, _kind_of, ("csr",), explain=_example_rule, fewest_slices=2),
)  # fmt: skip


def slices_with(rule: Mapping[str, Any], outcome: Outcome, prompt: str) -> tuple[str, ...]:
    """The labels of the slices that a prompt is in."""
    rules_by_kind = {rule["kind"]: [rule], PART: rule["parts"] if rule["kind"] == "all_of" else []}
    labels = set()
    for analysis in ANALYSES:
        for own in rules_by_kind.get(analysis.kind, ()):
            if (key := analysis.key_of(Case(own, outcome, prompt))) is not None:
                labels.add(analysis.label(key))
    return tuple(sorted(labels))


def parts_of(cases: Iterable[Case]) -> list[Case]:
    """A case for each part of each `all_of`. An unusable answer breaks all, and is left out."""
    parts = []
    for rule, outcome, prompt in cases:
        verdicts = outcome.verdict.parts if outcome.verdict.usable else ()
        for index, (part, verdict) in enumerate(zip(rule["parts"], verdicts, strict=False)):
            own = replace(outcome, id=f"{outcome.id}/{index}", verdict=verdict)
            parts.append(Case(part, own, prompt))
    return parts


class Breaking(NamedTuple):
    """The kinds that are broken most, with their shares, in prompts of up to `size` constraints."""

    size: int
    kinds: Sequence[tuple[str, float]]


def first_to_break(cases: Sequence[Case]) -> Breaking | None:
    """The three kinds of constraint that a model breaks most often, if there are several kinds.

    Prompts count up to the size at which most answers first fail: beyond it, nearly all breaks.
    """
    passes: dict[int, list[bool]] = {}
    for case in cases:
        passes.setdefault(len(case.rule["parts"]), []).append(case.outcome.verdict.succeeded)
    failing_sizes = (size for size, passed in passes.items() if fmean(passed) < 0.5)
    largest = min(failing_sizes, default=max(passes, default=0))
    broken: dict[str, list[bool]] = {}
    for part in parts_of(case for case in cases if len(case.rule["parts"]) <= largest):
        broken.setdefault(_kind_of(part), []).append(not part.outcome.verdict.passed)
    shares = Counter({kind: fmean(own) for kind, own in broken.items() if any(own)})
    return Breaking(largest, shares.most_common(3)) if shares and len(broken) > 1 else None


@dataclass(frozen=True)
class Lengths:
    """The sentence lengths that a model wrote, in the `answers` that have the sentence.

    For each requested length, `written` has the median, with the quartiles as its interval.
    """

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
        len({row.id for row in outcomes.rows}),
        Figure.of(METRICS["pearson"].compute(outcomes)),
    )


@dataclass(frozen=True)
class Collapse:
    """How often a model gives one answer to different orders of the same concepts.

    Each figure is a mean over groups: the two or more usable answers to one set and template.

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
    cluster_indexes, groups = groups_with_pairs(outcomes)
    repeats = [list(Counter(answers).values()) for answers in groups]

    def mean(values: list[float], scale: Scale) -> Figure:
        return Figure.of(outcomes.mean(cluster_indexes, values, scale))

    return Collapse(
        mean([len(counts) == 1 for counts in repeats], Scale.RATE),
        mean([1 - counts.count(1) / sum(counts) for counts in repeats], Scale.RATE),
        mean([len(counts) for counts in repeats], Scale.POSITIVE),
        mean([sum(counts) for counts in repeats], Scale.POSITIVE),
        len(groups),
        len(set(cluster_indexes)),
    )


def _are_permutations(cases: Cases) -> bool:
    """Whether each group has different orders of one set of words, and some group has several.

    A team's suite may cluster by something else, or ask for one order twice.
    """
    groups: dict[object, list[tuple[str, ...]]] = {}
    for rule, outcome, _ in cases.rows:
        key = outcome.cluster, diversity_group(outcome)
        groups.setdefault(key, []).append(tuple(rule["words"]))
    return len(groups) < len(cases.rows) and all(
        len(set(orders)) == len(orders) and len(set(map(frozenset, orders))) == 1
        for orders in groups.values()
    )
