"""Where a pass rate crosses one half."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.ladder import CLUSTERS, COUNTS, CURVES, NUMBERS, PROMPTS_A_RUNG, simulate
from ctg_tasks.stats.crossing import half_point
from ctg_tasks.tasks.shipped.stacks import RUNGS


@pytest.mark.parametrize("curve", CURVES)
def test_the_interval_covers_whatever_the_shape_and_six_is_told_from_eight(curve):
    coverage, by_score, _ = simulate(CURVES[curve], 100)
    assert 0.925 <= coverage <= 0.985
    assert by_score >= 0.8


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.integers(0, PROMPTS_A_RUNG), min_size=len(RUNGS), max_size=len(RUNGS)))
def test_any_results_give_a_value_on_the_ladder_within_its_interval(passes):
    passed = NUMBERS // len(RUNGS) < np.tile(passes, PROMPTS_A_RUNG)
    fit = half_point(CLUSTERS, NUMBERS, COUNTS, passed)
    assert 0 <= fit.interval[0] <= fit.value <= fit.interval[1] <= 24
    assert (fit.value in (0, 24)) == np.isnan(fit.stderr)
    assert not 0 < fit.value < 1


@pytest.mark.parametrize(("last", "following"), list(zip((0, *RUNGS), (*RUNGS, 24), strict=True)))
def test_a_cliff_lies_between_its_two_rungs(last, following):
    fit = half_point(CLUSTERS, NUMBERS, COUNTS, last >= COUNTS)
    assert last <= fit.value <= following
    if last:  # it may be anywhere between them
        assert fit.interval[0] <= last
        assert following <= fit.interval[1] + 1e-9


def test_counts_at_which_all_pass_are_below_the_interval():
    counts = np.tile((32, 48, 64, 96), 48)
    fit = half_point(CLUSTERS[:192], NUMBERS[:192], counts, counts < 96)
    assert 48 < fit.interval[0] < fit.value < fit.interval[1]
