"""Every metric by name: its plain words, what it is computed from, and which way is better."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ctg_tasks.core.wording import counted, worded
from ctg_tasks.metrics import conversation, diversity, ladder, reliability
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.metrics.sense import SENSE_RATE, SENSIBLE_SCORE, sense_rate, sensible_score
from ctg_tasks.stats.estimate import ROUNDING_ERROR, Estimate, Figure, Scale, from_sums
from ctg_tasks.tasks.shipped.conversations import CHANGED, DISTANCES, WITHDRAWN
from ctg_tasks.tasks.shipped.stacks import LONG_RUNGS, RUNGS, SIZE

# Both measured parsers reject more than two in five correct sentences with these.
UNTRUSTED_RELATIONS = ("appos", "list", "parataxis")
SOUND_SCORE, HELD = "sound_score", "constraints_held"
# Each of these has its model in the signature, and cannot be computed again without that model.
NEURAL = ("pbleurt", "perplexity")

Compute = Callable[[Outcomes], Estimate]


@dataclass(frozen=True)
class Metric:
    """One figure that a task can report.

    Attributes:
        needs: A measurement that each verdict must have for the metric to make sense.
        needs_groups: It compares the answers within a cluster, so a sample of the task lacks it.
        words: What tables show in place of certain values, such as "over 24".
    """

    title: str
    meaning: str
    compute: Compute
    needs: str | None = None
    higher_is_better: bool | None = True
    is_rate: bool = True
    is_difference: bool = False
    needs_groups: bool = False
    words: Mapping[float, str] = field(default_factory=dict)

    @property
    def scale(self) -> Scale:
        """Its range, as far as that is known without the samples."""
        if self.is_difference:
            return Scale.RATE_DIFFERENCE
        return Scale.RATE if self.is_rate else Scale.ANY

    def worded(self, figure: Figure) -> Figure:
        value, low, high = (worded(n, self.words) for n in (figure.value, figure.low, figure.high))
        return Figure(value, low, high, figure.stderr)


@dataclass(frozen=True)
class Mean:
    """The mean of `value` over the outcomes. Those for which it gives None do not count."""

    value: Callable[[Outcome], float | None]
    scale: Scale = Scale.RATE

    def __call__(self, outcomes: Outcomes) -> Estimate:
        values = outcomes.values(self.value)
        is_counted = ~np.isnan(values)
        return outcomes.mean(outcomes.cluster_indexes[is_counted], values[is_counted], self.scale)


def _measured(name: str, scale: Scale = Scale.RATE) -> tuple[Compute, str]:
    """A metric's `compute` and `needs`, for the mean of one of the verdicts' measurements."""
    return Mean(lambda row: row.verdict.measured[name], scale), name


def _within(tolerance: int) -> Compute:
    def near(row: Outcome) -> bool:
        distance = row.verdict.measured["distance"]
        return distance is not None and distance <= tolerance

    return Mean(near)


def _passed_where(tag: str, wanted: int) -> Compute:
    return Mean(lambda row: row.verdict.passed if row.tags.get(tag) == wanted else None)


def _named_arm(name: str) -> Compute:
    """The mean of a measurement over the prompts that name the relation."""
    return Mean(lambda row: None if row.is_control else row.verdict.measured[name])


def _trusted_lc(row: Outcome) -> float | None:
    is_trusted = json.loads(row.constraint).get("relation") not in UNTRUSTED_RELATIONS
    return row.verdict.measured["lc"] if is_trusted and not row.is_control else None


def _under_all_templates(outcomes: Outcomes) -> Estimate:
    """The share of orders that pass in every template. It needs several, and all of them asked."""
    passes: dict[tuple[str, str, int], list[bool]] = {}
    for row in outcomes.rows:
        passes.setdefault((row.cluster, row.constraint, row.sample), []).append(row.verdict.passed)
    templates = len({row.tags.get("template") for row in outcomes.rows})
    whole = {key: all(passed) for key, passed in passes.items() if len(passed) == templates > 1}
    indexes = outcomes.indexes_of(cluster for cluster, *_ in whole)
    return outcomes.mean(indexes, list(whole.values()), Scale.RATE)


def _delta(name: str) -> Compute:
    """The prompt that names the relation minus its control, where a cluster has both."""

    def compute(outcomes: Outcomes) -> Estimate:
        controls = {(r.cluster, r.sample): r.verdict for r in outcomes.rows if r.is_control}
        clusters, changes = [], []
        for row in outcomes.rows:
            control = controls.get((row.cluster, row.sample))
            if row.tags.get("arm") == "named" and control is not None:
                clusters.append(row.cluster)
                changes.append(row.verdict.measured[name] - control.measured[name])
        return outcomes.mean(outcomes.indexes_of(clusters), changes, Scale.RATE_DIFFERENCE)

    return compute


def _pearson(outcomes: Outcomes) -> Estimate:
    """The correlation of written with requested length, over the answers that have the sentence."""
    rows = [row for row in outcomes.rows if row.verdict.measured["length"] is not None]
    x = np.array([row.verdict.measured["requested"] for row in rows], dtype=float)
    y = np.array([row.verdict.measured["length"] for row in rows], dtype=float)

    def correlation(n: Any, x: Any, y: Any, xx: Any, yy: Any, xy: Any) -> Any:
        """From sums, so that the jackknife can leave each cluster out by subtracting."""
        spread = (n * xx - x * x) * (n * yy - y * y)
        return np.where(spread > ROUNDING_ERROR, (n * xy - x * y) / np.sqrt(spread), np.nan).clip(
            -1, 1
        )

    indexes = outcomes.indexes_of(row.cluster for row in rows)
    columns = [x, y, x * x, y * y, x * y]
    return from_sums(outcomes.clusters, indexes, columns, correlation, Scale.CORRELATION)


def _perplexity(outcomes: Outcomes) -> Estimate:
    from ctg_tasks.metrics.neural_models import load_language_model  # late: it imports torch

    rows = [row for row in outcomes.rows if row.verdict.usable]
    model = load_language_model(outcomes.settings.perplexity_model)
    scores = model.score((row.answer,) for row in rows)
    indexes = outcomes.indexes_of(row.cluster for row in rows)
    return outcomes.mean(indexes, [scores[row.answer,] for row in rows], Scale.POSITIVE)


_PASSED = Mean(lambda row: row.verdict.passed)
_lower_is_better = partial(Metric, higher_is_better=False)
_RELATION = {
    "wc": ("Words used", "the two words are used"),
    "uc": ("Any relation", "either word depends on the other"),
    "lc": ("Right relation", "one word depends on the other by the relation asked for"),
}

METRICS: dict[str, Metric] = {
    SOUND_SCORE: Metric(
        "Score",
        "The paper's metric, but junk counts as 0: no answer, a repetitive one, or not English.",
        Mean(lambda row: row.sound_score),
    ),
    "pass_all": Metric(
        "Always right", "The share of prompts whose answers are all right (pass^k).",
        reliability.pass_all,
    ),
    "pass_any": Metric(
        "Right at least once", "The share of prompts with at least one right answer (pass@k).",
        reliability.pass_any,
    ),
    "unreliable_rate": Metric(
        "Unreliable", "The share of prompts that get both right and wrong answers.",
        reliability.unreliable_rate, higher_is_better=None,  # always wrong is no better
    ),
    SENSIBLE_SCORE: Metric(
        "Sensible score", "The score, but answers that a judge finds senseless count as 0.",
        sensible_score, "a judge",
    ),
    SENSE_RATE: Metric(
        "Makes sense", "Of the answers that scored, the share that a judge finds sensible.",
        sense_rate, "a judge",
    ),
    "csr": Metric(
        "Success", "The share of answers that keep the constraint, even if they are junk.", _PASSED
    ),
    "partial_credit": Metric(
        "Partial credit", "Like success, but a near miss earns a part of the credit.",
        Mean(lambda row: row.verdict.score),
    ),
    "invalid_rate": _lower_is_better(
        "No answer",
        "The response is empty, a refusal, a copy of the prompt, or reasoning that never ends.",
        Mean(lambda row: not row.verdict.usable),
    ),
    "cut_off_rate": _lower_is_better(
        "Cut off", "Answers that the token limit ended.", Mean(lambda row: row.cut_off)
    ),
    "degenerate_rate": _lower_is_better(
        "Repetitive",
        "A loop, a bare list of words, filler, or one wording reused for many prompts.",
        Mean(lambda row: bool(row.degenerate)),
    ),
    "rejection_rate": _lower_is_better(
        "Refused", "The share of answers that are refusals.",
        Mean(lambda row: "refusal" in row.verdict.flags),
    ),
    "coverage": Metric(
        "Keywords used", "The mean share of the keywords that an answer uses.",
        *_measured("coverage"),
    ),
    "all_covered": Metric(
        "All keywords", "The share of answers that use every keyword.", _PASSED, "coverage"
    ),
    **{
        f"csr_pm{n}": Metric(
            f"Within {n}", f"Success, if the place or the length may be wrong by up to {n}.",
            _within(n), "distance",
        )
        for n in (1, 2, 3)
    },
    "csr_only": Metric(
        "In no other sentence", "The word is in the right sentence, and in no other.",
        *_measured("only"),
    ),
    "csr_any": Metric(
        "Any mention in order", "Some mention of the first word comes before the second word.",
        *_measured("any_order"),
    ),
    "avg_sentences": Metric(
        "Sentences", "The mean number of sentences in an answer.",
        *_measured("sentences", Scale.POSITIVE), higher_is_better=None, is_rate=False,
    ),
    "pearson": Metric(
        "Correlation", "How closely the length written follows the length asked for, from -1 to 1.",
        _pearson, "requested", is_rate=False,
    ),
    "sentence_missing_rate": _lower_is_better(
        "Sentence missing", "The story ends before the sentence that the prompt is about.",
        Mean(lambda row: row.verdict.measured["length"] is None), "length",
    ),
    **{
        name: Metric(title, f"How often {what}.", _named_arm(name), name)
        for name, (title, what) in _RELATION.items()
    },
    "lc_trusted": Metric(
        "Right relation, if reliable",
        "The right relation, leaving out the relations that the parser often misses.",
        Mean(_trusted_lc), "lc",
    ),
    **{
        f"delta_{name}": Metric(
            f"{title}, gain", f"How much more often {what}, if the prompt names the relation.",
            _delta(name), name, is_difference=True,
        )
        for name, (title, what) in _RELATION.items()
    },
    "coverage_without_order": Metric(
        "All used", "Every keyword is used, in any order.", *_measured("covered")
    ),
    "coverage_with_order": Metric(
        "All in order", "Every keyword is used, in the given order.", _PASSED, "covered"
    ),
    "ordered_rate": Metric(
        "In order, if all used", "Of the answers that use every keyword, the share in order.",
        Mean(lambda row: row.verdict.passed if row.verdict.measured["covered"] else None),
        "covered",
    ),
    "first_mention_order": Metric(
        "First mentions in order", "The keywords are in order, counting only each one's first use.",
        *_measured("first_mention"),
    ),
    "all_templates_rate": Metric(
        "In every wording", "The keywords are in order, however the prompt is worded.",
        _under_all_templates, "covered", needs_groups=True,
    ),
    "pbleu": _lower_is_better(
        "Likeness (BLEU)", "How alike the answers for the same keywords are, from 0 to 100.",
        diversity.pbleu, is_rate=False, needs_groups=True,
    ),
    "distinct_2": Metric(
        "Distinct word pairs",
        "In the answers for the same keywords, the share of word pairs that are distinct.",
        diversity.distinct_2, needs_groups=True,
    ),
    "diverse_rate": Metric(
        "Distinct answers", "Of the answers for the same keywords, the share that are distinct.",
        diversity.diverse_rate, needs_groups=True,
    ),
    "pbleurt": _lower_is_better(
        "Likeness (BLEURT)", "How alike the answers for the same keywords are in meaning.",
        diversity.pbleurt, is_rate=False, needs_groups=True,
    ),
    "perplexity": _lower_is_better(
        "Perplexity", "How surprising a language model finds the text.",
        _perplexity, is_rate=False,
    ),
    "parts_passed": Metric(
        "Constraints kept", "The mean share of a prompt's constraints that the answer keeps.",
        *_measured("parts_passed"),
    ),
    **{
        f"csr_{n}": Metric(
            f"Success with {n}", f"Success on prompts with {counted(n, 'constraint')}.",
            _passed_where(SIZE, n),
        )
        for n in RUNGS + LONG_RUNGS
    },
    HELD: Metric(
        "Constraints kept at once",
        "How many constraints the model can keep at once, half of the time.",
        ladder.constraints_held, "parts_passed", is_rate=False, words=ladder.OFF_THE_LADDER,
    ),
    "rule_kept": Metric(
        "Rule kept", "The share of stories that keep the rule in force, where there is one.",
        Mean(lambda row: None if row.is_control else row.verdict.passed),
    ),
    **{
        f"score_at_{n}": Metric(
            f"After {n} turns", f"The score when {n} turns about other things follow the rule.",
            Mean(conversation.score_at(n)),
        )
        for n in DISTANCES
    },
    **{
        f"retention_{n}": Metric(
            f"Lasts {n} turns",
            f"Of what passes right after the rule, the share that passes {n} turns later.",
            partial(conversation.retention, distance=n),
        )
        for n in DISTANCES[1:]
    },
    "loss_32": _lower_is_better(
        "Lost in 32 turns",
        "How much lower a request scores 32 turns after the rule than right after it.",
        partial(conversation.loss, distance=32), is_difference=True,
    ),
    "old_rule_rate": _lower_is_better(
        "Old rule followed", "How often a story follows the old rule after it was changed.",
        Mean(conversation.follows_old_rule(CHANGED)),
    ),
    "withdrawn_rule_rate": _lower_is_better(
        "Withdrawn rule followed", "How often a story follows a rule after it was withdrawn.",
        Mean(conversation.follows_old_rule(WITHDRAWN)),
    ),
    **{
        f"coverage_with_order_{n}": Metric(
            f"{n} in order", f"Success with {n} keywords.", _passed_where("concepts", n)
        )
        for n in (5, 6, 7, 8)
    },
}  # fmt: skip


def credit_for(headline: str) -> Mean | None:
    """The headline's `Mean`, whose `value` is what one answer earns. None if it is no such mean."""
    metric = METRICS["csr" if headline == SOUND_SCORE else headline]
    return metric.compute if metric.higher_is_better and isinstance(metric.compute, Mean) else None
