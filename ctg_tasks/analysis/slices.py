"""What a run's samples show beyond its metrics: slices, written lengths and repeated answers."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctg_tasks.constraints.base import KINDS, as_constraint
from ctg_tasks.core.wording import counted
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.diversity import groups_with_pairs
from ctg_tasks.metrics.outcomes import Outcome, Outcomes, diversity_group, numbered
from ctg_tasks.parsing.ud.labels import LABEL_NAMES
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.stats.estimate import Figure, Scale
from ctg_tasks.tasks.catalog import shipped_files
from ctg_tasks.tasks.item import SEEN, own_tags
from ctg_tasks.tasks.own.rule_columns import rule_name
from ctg_tasks.tasks.shipped.conversations import CHANGED, DISTANCE, FATE, KEPT

Key = str | int

# With fewer, a 95% interval spans most of the scale, and a percentage would mislead.
FEWEST_PROMPTS = 5
# The 21 lengths of a shipped task make seven ranges if each then has 30 prompts, and else three.
_PROMPTS_FOR_NARROW_RANGES, _MOST_SINGLE_LENGTHS = 210, 7
# In place of a kind of constraint: all the prompts of any task, of ours, or of a team's own.
_ANY_KIND, _SHIPPED, _OWN = "any task", "a shipped task", "a team's task"
_CONVERSATION = "ctg_conversation, or a task based on it"
_OWN_TAG = "tag-"
_parse_rule = lru_cache(maxsize=8192)(json.loads)
_KIND_TITLES = {  # where a kind's name is not plain enough
    "keyword_frequency": "how often a word is used",
    "length_comparison": "two sentences' lengths compared",
    "same_sentence": "two words in one sentence",
    "word_at_position": "first or last word",
    "word_in_paragraph": "word in a given paragraph",
    "word_in_sentence": "word in a given sentence",
}
_ID, _IS_CONTROL, _KEPT = map(attrgetter, ("id", "is_control", "verdict.passed"))
_CLASSES = {"N": "noun", "V": "verb"}
UNDEFINED = Figure(math.nan)
_ORDER_METRICS = (SOUND_SCORE, "coverage_with_order", "coverage_without_order", "ordered_rate")


class Case(NamedTuple):
    """An outcome with its prompt. `rule` is its constraint as plain data: a team's own kind of
    constraint may be unknown here. `place` is its index among all the run's cases."""

    rule: Mapping[str, Any]
    outcome: Outcome
    prompt: str
    place: int


class Cases:
    """Cases by prompt and sample, which is also the order of their `outcomes`."""

    def __init__(self, rows: Iterable[Case]) -> None:
        self.rows = list(rows)
        self.outcomes = Outcomes(map(attrgetter("outcome"), self.rows))
        self.places = np.array([case.place for case in self.rows], np.intp)


@dataclass(frozen=True)
class Slice:
    """The figures of the prompts that share a key, which `meaning` explains. `failures` are
    counted only if its analysis `counts_failures`."""

    meaning: str
    clusters: int
    prompts: int
    answers: int
    failures: int
    figures: Mapping[str, Figure]

    @property
    def has_too_few(self) -> bool:
        return self.prompts < FEWEST_PROMPTS


class LengthRange(int):
    """An odd number of neighbouring lengths. Its value is the middle one, for a chart."""

    first, last = 0, 0

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


@lru_cache(maxsize=1024)
def _range_around(length: int, width: int) -> Key:
    """Ranges are laid out so that one starts at 10, as the shipped tasks' lengths do."""
    first = length - (length - 10) % width
    found = LengthRange(first + width // 2)
    found.first, found.last = max(1, first), first + width - 1
    return found if width > 1 else length


Slices = dict[Key, Slice]
Places = NDArray[np.intp]
# For each key: a case that stands for the slice, its outcomes, and the places of their cases.
Split = dict[Key, tuple[Case, Outcomes, Places]]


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
        counts_failures: Its tables say how many answers failed, and when they are too few to say.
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
    counts_failures: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.explain is None

    @property
    def is_by_rule(self) -> bool:
        return isinstance(self, RuleAnalysis)

    def label(self, key: Key) -> str:
        return f"{self.title}: {key}"

    def split(self, cases: Cases) -> Split:
        keys = list(map(self.key_of, cases.rows))
        codes, found = numbered(keys), Split()
        order = np.argsort(codes, kind="stable")
        for own in np.split(order, np.cumsum(np.bincount(codes)))[:-1]:
            if (key := keys[own[0]]) is not None:
                found[key] = cases.rows[own[0]], cases.outcomes.part(own), cases.places[own]
        return found


def _example_rule(_: Key, case: Case) -> str:
    """The case's rule in words, or nothing for a team's own kind that is not loaded."""
    return as_constraint(case.rule).as_rules()[:300] if case.rule["kind"] in KINDS else ""


@dataclass(frozen=True)
class RuleAnalysis(Analysis):
    """Slices by the rules that make up a prompt's constraint, so a prompt may be in several.

    In a slice, an answer passes if it kept all its rules with that key, whatever else it broke.
    """

    metrics: tuple[str, ...] = ("csr",)
    explain: Callable[[Key, Case], str] | None = _example_rule
    counts_failures: bool = True

    def split(self, cases: Cases) -> Split:
        groups: dict[Key, dict[int, Case]] = {}
        for part in (part for case in cases.rows for part in _rules_in(case)):
            group = groups.setdefault(str(self.key_of(part)), {})
            if part.place not in group or not part.outcome.verdict.passed:
                group[part.place] = part
        own = {key: Cases(group.values()) for key, group in groups.items()}
        return {key: (one.rows[0], one.outcomes, one.places) for key, one in own.items()}


def _rules_in(case: Case) -> Iterator[Case]:
    """A case for each part of an `all_of`, with that part's verdict, or else the case itself."""
    if case.rule["kind"] != "all_of":
        yield case
        return
    for rule, verdict in zip(case.rule["parts"], case.outcome.verdict.parts, strict=False):
        yield from _rules_in(Case(rule, replace(case.outcome, verdict=verdict), *case[2:]))


def _by_tag(
    tag: str, title: str, explain: Callable[[Key, Case], str], most_words: float = math.inf
) -> Analysis:
    """An analysis of ordered keywords by one of the prompts' tags."""

    def key_of(case: Case) -> Key | None:
        return case.outcome.tags.get(tag) if len(case.rule["words"]) <= most_words else None

    metrics = (*_ORDER_METRICS, "diverse_rate")
    return Analysis(tag, title, "ordered_keywords", key_of, metrics, "keyword sets", explain)


def _classes_in_order(pattern: Key, _: Case) -> str:
    return ", ".join(_CLASSES.get(letter, letter) for letter in str(pattern))


def _class_counts(composition: Key, _: Case) -> str:
    counts = ((str(composition).count(letter), name) for letter, name in _CLASSES.items())
    return " and ".join(counted(count, name) for count, name in counts if count)


def _template_text(_: Key, case: Case) -> str:
    return " ".join(case.prompt.replace(", ".join(case.rule["words"]), "…").split())[:300]


def _kind_of(case: Case) -> str:
    kind = str(case.rule["kind"])
    return _KIND_TITLES.get(kind, kind.replace("_", " "))


def _score_by(name: str, title: str, kind: str, key_of: Callable[[Case], Key | None]) -> Analysis:
    """An analysis of the score by a tag whose values need no explaining."""
    return Analysis(
        name, title, kind, key_of, (SOUND_SCORE,), explain=lambda *_: "", fewest_slices=2,
        counts_failures=True,
    )  # fmt: skip


def _by_own_tag(tag: str) -> Analysis:
    def key_of(case: Case) -> Key:
        return own_tags(case.outcome.tags).get(tag, "(blank)")

    return _score_by(_OWN_TAG + tag, tag, _ANY_KIND, key_of)


def _tag(name: str, fates: tuple[str, ...] = (KEPT, CHANGED)) -> Callable[[Case], Key | None]:
    """Gives a conversation's tag. After a rule was withdrawn, any answer is right."""
    return lambda case: case.outcome.tags[name] if case.outcome.tags[FATE] in fates else None


def _fate(case: Case) -> Key | None:
    return {KEPT: "left unchanged", CHANGED: "changed"}.get(str(case.outcome.tags[FATE]))


_NEAR_MISSES = ("csr_pm1", "csr_pm2", "csr_pm3")
_NEAR = (SOUND_SCORE, "csr", *_NEAR_MISSES)
_RELATION_METRICS = (SOUND_SCORE, "lc", "delta_lc", "uc", "delta_uc", "wc", "delta_wc")
ANALYSES = (
    Analysis(
        "position", "Sentence number", "word_in_sentence", lambda case: case.rule["sentence"],
        (*_NEAR, "csr_only"), of_whole_stories=(*_NEAR_MISSES, "csr_only"),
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
    _by_tag("pattern", "Nouns and verbs, in order", _classes_in_order, most_words=4),
    _by_tag("composition", "Nouns and verbs", _class_counts, most_words=4),
    _by_tag("template", "Wording", _template_text),
    Analysis(
        "concepts", "Keywords", "ordered_keywords", lambda case: len(case.rule["words"]),
        _ORDER_METRICS, "keyword sets", fewest_slices=2,
    ),
    Analysis(
        "constraints", "Constraints", "all_of", lambda case: len(case.rule["parts"]),
        (SOUND_SCORE, "csr", "parts_passed"),
    ),
    RuleAnalysis("kinds", "Kind of constraint", _SHIPPED, _kind_of, fewest_slices=2),
    RuleAnalysis("rules", "Rule", _OWN, lambda case: rule_name(case.rule)),
    Analysis("distance", "Turns in between", _CONVERSATION, _tag(DISTANCE), (SOUND_SCORE,)),
    Analysis(
        "changed", "Turns in between, for a changed rule", _CONVERSATION,
        _tag(DISTANCE, (CHANGED,)), ("old_rule_rate",),
    ),
    _score_by("standing", "Standing rule", _CONVERSATION, _tag("rule")),
    _score_by("given", "Rule given in", _CONVERSATION, _tag("given_in")),
    _score_by("fate", "The rule was", _CONVERSATION, _fate),
)  # fmt: skip


def analysis_named(name: str) -> Analysis:
    fixed = (analysis for analysis in ANALYSES if analysis.name == name)
    return next(fixed, None) or _by_own_tag(name.removeprefix(_OWN_TAG))


def is_own_tag(name: str) -> bool:
    """Whether the analysis of this name slices by a column of a team's own suite."""
    return name.startswith(_OWN_TAG)


class SlicedRun:
    """A run's samples, in all the slices that apply to them.

    Attributes:
        slices: By the name of each analysis.
        samples: By prompt and sample. An answer's place is its index here.
        members: For each slice's label, the places of its answers.
        broken: For each rule's label, the places of the answers that broke it.
    """

    def __init__(self, run: TaskRun, samples: Sequence[Sample]) -> None:
        self.run = run
        self.samples = sorted(samples, key=attrgetter("outcome.id", "outcome.sample"))
        self.whole = Cases(
            Case(_parse_rule(sample.outcome.constraint), sample.outcome, sample.prompt, place)
            for place, sample in enumerate(self.samples)
        )
        self.is_conversation = "score_at_0" in run.figures
        # A conversation's prompts differ by their distance, which slices by kind would mix.
        self.kinds = {case.rule["kind"] for case in self.whole.rows if not self.is_conversation}
        self._cases = dict.fromkeys(self._scopes(), self.whole)
        self.slices: dict[str, Slices] = {}
        self.members: dict[str, Places] = {}
        self.broken: dict[str, Places] = {}
        self.length_key = self._length_key()
        for analysis in (*ANALYSES, *map(_by_own_tag, self._grouping_tags())):
            if analysis.name == "requested":
                analysis = replace(analysis, key_of=self.length_key)
            split = analysis.split(self.cases(analysis.kind))
            if len(split) >= analysis.fewest_slices:
                for key in sorted(split, key=lambda key: (isinstance(key, str), key)):
                    self._add(analysis, key, *split[key])

    def cases(self, kind: str) -> Cases:
        """The cases of one kind of constraint."""
        if kind not in self._cases:
            rows = self.whole.rows if kind in self.kinds else ()
            self._cases[kind] = Cases(case for case in rows if case.rule["kind"] == kind)
        return self._cases[kind]

    def _length_key(self) -> Callable[[Case], Key]:
        """Groups the lengths asked for, since a line through a few prompts of each only zigzags.
        The width goes by the whole task's size, so that a part of it has the same groups."""
        lengths = {case.rule["words"] for case in self.cases("sentence_length").rows}
        width = 3 if self.run.record.total >= _PROMPTS_FOR_NARROW_RANGES else 7
        if len(lengths) <= _MOST_SINGLE_LENGTHS and self.run.task not in shipped_files():
            width = 1
        return lambda case: _range_around(case.rule["words"], width)

    def _scopes(self) -> Iterator[str]:
        """Each `kind` of an analysis that takes all this run's cases."""
        yield _ANY_KIND
        if self.is_conversation:
            yield _CONVERSATION
            return
        if len(self.kinds) == 1:
            yield from self.kinds
        if self.run.task not in shipped_files():
            yield _OWN
        elif len(self.kinds) > 1 or "all_of" in self.kinds:
            yield _SHIPPED

    def _grouping_tags(self) -> list[str]:
        """A team's tags, but for those such as notes, whose values are nearly all different."""
        values = defaultdict[str, list[str]](list)
        for row in self.whole.outcomes.rows if self.run.task not in shipped_files() else ():
            for tag, value in own_tags(row.tags).items() if row.sample == 0 else ():
                values[tag].append(str(value))
        return [tag for tag, own in values.items() if len(set(own)) <= max(10, len(own) / 2)]

    def _add(
        self, analysis: Analysis, key: Key, example: Case, part: Outcomes, places: Places
    ) -> None:
        run, label, whole = self.run, analysis.label(key), self.whole.outcomes
        is_asked = whole.values(_IS_CONTROL)[places] == 0
        self.members[label] = asked = places[is_asked]
        failed = asked[:0]
        if analysis.is_by_rule:
            failed = self.broken[label] = places[is_asked & (part.values(_KEPT) == 0)]
        elif analysis.counts_failures:
            failed = asked[whole.values(run.failed)[asked] == 1]
        prompts = np.unique(whole.codes(_ID)[asked])
        left_out = set(analysis.of_whole_stories if SEEN in example.outcome.tags else ())
        if run.lacks_sound_score:
            left_out.add(SOUND_SCORE)
        figures = {
            name: Figure.of(METRICS[name].compute(part)) if is_scored(run) else UNDEFINED
            for name in analysis.metrics
            if run.record.shows(name) and name not in left_out
        }
        meaning = analysis.explain(key, example) if analysis.explain else ""
        clusters = len(np.unique(part.cluster_indexes))
        found = Slice(meaning, clusters, len(prompts), len(asked), len(failed), figures)
        self.slices.setdefault(analysis.name, {})[key] = found


def is_scored(run: TaskRun) -> bool:
    """After a checker failed, the run has no figures, and no part of it may have any."""
    return not all(math.isnan(figure.value) for figure in run.figures.values())


class Breaking(NamedTuple):
    """The kinds that are broken most in prompts of up to `size` constraints, each with how often it
    was broken and how often asked for. Kinds with too few prompts to say are left out."""

    size: int
    kinds: Sequence[tuple[str, int, int]]


def first_to_break(cases: Sequence[Case]) -> Breaking | None:
    """The three kinds of constraint that a model breaks most often, if there are several kinds.

    Prompts count up to the size at which most answers first fail: beyond it, nearly all breaks.
    An unusable answer breaks every kind, and is left out.
    """
    passes: dict[int, list[bool]] = {}
    for case in cases:
        passes.setdefault(len(case.rule["parts"]), []).append(case.outcome.verdict.succeeded)
    failing_sizes = (size for size, passed in passes.items() if fmean(passed) < 0.5)
    largest = min(failing_sizes, default=max(passes, default=0))
    by_kind = defaultdict[str, list[Outcome]](list)
    for case in cases:
        if len(case.rule["parts"]) <= largest and case.outcome.verdict.usable:
            for part in _rules_in(case):
                by_kind[_kind_of(part)].append(part.outcome)
    broken = {kind: sum(not row.verdict.passed for row in rows) for kind, rows in by_kind.items()}
    if len(broken) < 2 or not any(broken.values()):
        return None
    counts = [
        (kind, broken[kind], len(rows))
        for kind, rows in by_kind.items()
        if broken[kind] and len({row.id for row in rows}) >= FEWEST_PROMPTS
    ]
    return Breaking(largest, sorted(counts, key=lambda count: -count[1] / count[2])[:3])


@dataclass(frozen=True)
class Lengths:
    """The sentence lengths that a model wrote, in the `answers` that have the sentence.

    For each range of requested lengths, `excess` has the median of the words written less those
    asked for, with the quartiles as its interval.
    """

    excess: Mapping[Key, Figure]
    answers: int
    all_answers: int
    pearson: Figure


def lengths_of(sliced: SlicedRun) -> Lengths | None:
    cases, excess = sliced.cases("sentence_length"), dict[Key, list[int]]()
    if not cases.rows:
        return None
    for case in cases.rows:
        if (length := case.outcome.verdict.measured["length"]) is not None:
            excess.setdefault(sliced.length_key(case), []).append(length - case.rule["words"])
    return Lengths(
        {key: Figure(*np.percentile(own, [50, 25, 75]).tolist()) for key, own in excess.items()},
        sum(map(len, excess.values())),
        len(cases.rows),
        Figure.of(METRICS["pearson"].compute(cases.outcomes)),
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
        len(set(cluster_indexes)),
    )


def _are_permutations(cases: Cases) -> bool:
    """Whether each group has different orders of one set of words, and some group has several.

    A team's suite may cluster by something else, or ask for one order twice.
    """
    groups = defaultdict[object, list[str]](list)
    for row in cases.outcomes.rows:
        groups[row.cluster, diversity_group(row)].append(row.constraint)
    return len(groups) < len(cases.rows) and all(
        map(_are_orders_of_one_set, set(map(tuple, groups.values())))
    )


def _are_orders_of_one_set(rules: Sequence[str]) -> bool:
    orders = {tuple(_parse_rule(rule)["words"]) for rule in rules}
    return len(orders) == len(rules) and len(set(map(frozenset, orders))) == 1
