"""Each figure against an independent computation."""

import math
import random
from itertools import pairwise, permutations
from statistics import fmean

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ctg_tasks import Verdict
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.diversity import Tokenizer, pairwise_bleu
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.stats.paired import difference, holm

PIECES = [
    *[
        "a",
        "b",
        "c",
        "the",
        "The",
        "dog",
        "3.5",
        "1,000",
        "4-",
        ".",
        ",",
        "...",
        "!",
        "it's",
        "&amp;",
        "<skipped>",
        "é",
        "(x)",
        "-",
    ],
    "\n",
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from([*PIECES, *[" "] * 15])).map("".join), min_size=2, max_size=4)
)
def test_pairwise_bleu_is_sacrebleus(sentences):
    group = list(map(Tokenizer(), sentences))
    _, ours, _ = pairwise_bleu([group[1:], group, group[::-1]])
    theirs = [[sacrebleu.sentence_bleu(h, [r]).score for r in sentences] for h in sentences]
    assert ours == pytest.approx(np.array(theirs), abs=1e-9)


def outcome(name, cluster, answer="", flags=(), tags=None, passed=True, **measured):
    verdict = Verdict(passed, float(passed), "", measured, flags=frozenset(flags))
    return Outcome(str(name), str(cluster), tags or {}, verdict, answer)


def compute(metric, rows):
    return METRICS[metric].compute(Outcomes(rows))


@pytest.fixture(scope="module")
def answers():
    rng = random.Random(0)
    return [
        outcome(
            number,
            rng.randrange(7),
            " ".join(rng.choices("abcde", k=rng.randint(1, 5))),
            ["refusal"] if number % 9 == 0 else [],
            {"template": rng.randrange(3)},
        )
        for number in range(120)
    ]


def grouped(rows, key):
    groups = {}
    for row in rows:
        if not row.verdict.flags:
            groups.setdefault(key(row), []).append(row.answer)
    return groups.values()


def plain_pbleu(rows):
    return fmean(
        fmean(sacrebleu.sentence_bleu(a, [b]).score for a, b in permutations(group, 2))
        for group in grouped(rows, lambda row: (row.cluster, row.tags["template"]))
        if len(group) > 1
    )


def plain_distinct_2(rows):
    groups = grouped(rows, lambda row: row.tags["template"])
    bigrams = [[pair for answer in group for pair in pairwise(answer.split())] for group in groups]
    return fmean(len(set(each)) / len(each) for each in bigrams)


def plain_diverse_rate(rows):
    return fmean(len(set(each)) / len(each) for each in grouped(rows, lambda r: r.tags["template"]))


@pytest.mark.parametrize("plain", [plain_pbleu, plain_distinct_2, plain_diverse_rate])
def test_diversity_and_its_jackknife(answers, plain):
    estimate = compute(plain.__name__.removeprefix("plain_"), answers)
    left_out = [plain([row for row in answers if row.cluster != str(c)]) for c in range(7)]
    assert estimate.value == pytest.approx(plain(answers), abs=1e-9)
    assert estimate.stderr == pytest.approx(math.sqrt(6 * np.var(left_out)), abs=1e-9)


def test_order_and_repeats_of_rows_change_nothing(answers):
    for metric in ("pbleu", "distinct_2", "invalid_rate"):
        one, other = compute(metric, answers), compute(metric, [*answers[::-1], answers[3]])
        assert (one.value, one.stderr) == (other.value, other.stderr)


def test_pearson_is_scipys_over_the_sentences_that_exist():
    requested, produced = [10, 12, 15, 20, 30, 11], [8, 14, 9, 18, 21, None]
    rows = [outcome(x, x, requested=x, length=y) for x, y in zip(requested, produced, strict=True)]
    expected = stats.pearsonr(requested[:5], produced[:5]).statistic
    assert compute("pearson", rows).value == pytest.approx(expected)
    assert compute("sentence_missing_rate", rows).value == pytest.approx(1 / 6)
    assert math.isnan(
        compute("pearson", [outcome(x, x, requested=x, length=4) for x in (1, 2)]).value
    )


def test_deltas_use_complete_pairs_and_rates_the_named_arm():
    arms = [(1, "named", True), (1, "control", False), (2, "named", False), (2, "control", False)]
    rows = [
        outcome((cluster, arm), cluster, tags={"arm": arm}, lc=lc)
        for cluster, arm, lc in [*arms, (3, "named", True)]
    ]
    assert compute("lc", rows).value == pytest.approx(2 / 3)
    assert compute("delta_lc", rows).value == 0.5


@pytest.mark.parametrize("metric", ["ordered_rate", "pbleu", "distinct_2", "diverse_rate"])
def test_an_undefined_figure_is_nan_and_not_zero(metric):
    rows = [outcome(n, n, flags=["empty"], passed=False, covered=False) for n in range(3)]
    assert math.isnan(compute(metric, rows).value)


def estimate(table, scale=Scale.RATE):
    numbers = np.repeat(np.arange(len(table)), table.shape[1])
    return mean_of([str(n) for n in range(len(table))], numbers, table.ravel(), scale)


def test_errors_and_tests_are_scipys_on_cluster_means():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 30, 8)) + rng.normal(size=(30, 1))
    one, other = estimate(a, Scale.ANY), estimate(b, Scale.ANY)
    assert one.stderr == pytest.approx(stats.sem(a.mean(axis=1)))
    assert one.interval == pytest.approx(stats.ttest_1samp(a.mean(axis=1), 0).confidence_interval())
    ours, theirs = difference(one, other), stats.ttest_rel(b.mean(axis=1), a.mean(axis=1))
    assert ours.p_value == pytest.approx(theirs.pvalue)
    assert ours.estimate.interval == pytest.approx(theirs.confidence_interval())
    power = stats.nct.sf(stats.t.ppf(0.975, 29), 29, ours.detectable() / ours.estimate.stderr)
    assert power == pytest.approx(0.8, abs=0.01)


def test_many_independent_prompts_get_nearly_wilsons_interval():
    table = (np.arange(2000) < 300).reshape(-1, 1)
    wilson = stats.binomtest(300, 2000).proportion_ci(method="wilson")
    assert estimate(table).interval == pytest.approx(wilson, abs=1e-4)


def test_a_rate_of_0_or_1_has_an_interval_and_one_cluster_has_none():
    never, always = estimate(np.zeros((50, 4))), estimate(np.ones((50, 4)))
    assert never.interval == pytest.approx((0, 0.089), abs=0.001)
    assert always.interval == pytest.approx((0.911, 1), abs=0.001)
    nearly = estimate((np.arange(200) > 0).reshape(50, 4))
    assert 0 < difference(never, always).p_value < difference(never, nearly).p_value < 1e-30
    assert difference(estimate(np.zeros((2, 1))), estimate(np.ones((2, 1)))).p_value > 0.25
    assert difference(never, never).p_value == 1
    assert difference(never, never).estimate.interval == pytest.approx((-0.067, 0.067), abs=0.001)
    alone = estimate(np.array([[0, 1, 1]]))
    assert all(map(math.isnan, (alone.stderr, *alone.interval)))


def test_holm():
    corrected = holm([0.01, math.nan, 0.04, 0.03])
    assert corrected == pytest.approx([0.03, math.nan, 0.06, 0.06], nan_ok=True)
