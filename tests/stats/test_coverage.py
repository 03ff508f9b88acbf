from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import intervals
from benchmarks.intervals import DESIGNS, TARGET, passing, simulate, task
from ctg_tasks.analysis.rows import Row
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.record import OtherFigure
from ctg_tasks.runs.samples import estimate_of, unpaired
from ctg_tasks.stats.estimate import ALPHA, Figure, Scale
from ctg_tasks.stats.paired import average, difference, significant_gaps


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.name)
def test_intervals_cover_the_truth_and_equal_models_are_rarely_told_apart(design):
    shares = simulate(design)
    assert shares.pop("false alarms") <= 0.06
    assert shares == pytest.approx(dict.fromkeys(shares, 0.95), abs=0.02)


def test_few_prompts_are_covered_at_every_rate():
    for name, cells in intervals.exact(sizes=(4, 10, 25), few=(4,)).items():
        assert [case for case, coverage, _ in cells if coverage < TARGET] == [], name


@pytest.mark.parametrize("kind", intervals.KINDS)
def test_four_tasks_that_rarely_pass_beside_one_that_often_does(kind):
    rates, random = [0.08] * 4 + [0.8], np.random.default_rng(0)
    found = [
        average([task(n, *intervals.answers(kind, r, 4, random)) for n, r in enumerate(rates)])
        for _ in range(200)
    ]
    covered = [low <= np.mean(rates) <= high for low, high in (each.interval for each in found)]
    assert np.mean(covered) >= TARGET


@pytest.mark.parametrize("has_samples", [True, False])
def test_tasks_with_no_passes_add_to_the_error_of_the_score(has_samples):
    tasks = [*(passing(n, 4, 0) for n in range(4)), task(4, [0.75, 0.75, 0.75, 1])]
    if not has_samples:
        tasks = [
            unpaired(str(n), Figure.of(each), 4, 4, Scale.RATE) for n, each in enumerate(tasks)
        ]
    score = average(tasks)
    assert (score.value, score.stderr) == pytest.approx((0.1625, 0.0125))
    assert score.interval == pytest.approx((0, 0.33), abs=0.005)


@pytest.mark.parametrize("changed", range(10))
def test_a_few_changed_prompts_get_the_verdict_of_the_exact_sign_test(changed):
    a, b = passing(0, 200, 80), passing(0, 200, 80 + changed)
    change, is_clear = difference(a, b), 2 * 0.5**changed < ALPHA
    low, high = change.estimate.interval
    assert (low > 0) == (change.p_value < ALPHA) == significant_gaps([a, b])[0, 1] == is_clear
    assert [change.p_value_against(end) for end in (low, high)] == pytest.approx([ALPHA] * 2)


def test_hundreds_of_prompts_at_ordinary_rates_get_nearly_the_plain_interval():
    a, b = (average([passing(n, 100, passes) for n in range(5)]) for passes in (30, 60))
    for estimate in (a, passing(0, 500, 150), difference(a, b).estimate):
        low, high = estimate.interval
        assert high - low == pytest.approx(2 * 1.965 * estimate.stderr, rel=0.015)


def test_a_gain_of_0_has_an_interval_without_its_samples():
    record = SimpleNamespace(clusters={"delta_lc": 50}, influence={}, size=100)
    figures = {"delta_lc": Figure(0, -0.07, 0.07, 0)}
    run = SimpleNamespace(
        figures=figures, record=record, path="run", task="ctg_relation", judgement=None
    )
    assert estimate_of(run, "delta_lc", None).interval[1] > 0.03


def test_another_benchmark_with_no_passes_has_an_interval():
    row, column = Row(Identity("m")), ("gsm8k", "exact_match")
    row.others = {column: OtherFigure(*column, 0.0, 0.0, True, 50, True, "")}
    assert (row.figure(column).low, row.figure(column).high) == pytest.approx((0, 0.089), abs=0.001)
