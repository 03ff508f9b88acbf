"""pass^k and pass@k against their definitions, and what chance does to sampled runs."""

from itertools import combinations
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from benchmarks.samples import DESIGNS, FIGURES, Design, outcomes_of, simulate
from ctg_tasks.metrics.reliability import pass_all, pass_any, unreliable_rate
from ctg_tasks.stats.flips import _tail, changed_prompts

RESULTS = st.integers(1, 6).flatmap(
    lambda k: st.lists(st.lists(st.booleans(), min_size=k, max_size=k), min_size=1, max_size=6)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(RESULTS)
def test_each_smaller_k_is_the_mean_over_every_choice_of_k_samples(results):
    outcomes = outcomes_of(np.array(results), Design(0, 1, 0, 0, 0))
    for k in range(1, len(results[0]) + 1):
        choices = [choice for own in results for choice in combinations(own, k)]
        always, once = fmean(map(all, choices)), fmean(map(any, choices))
        found = [figure(outcomes, k).value for figure in (pass_all, pass_any, unreliable_rate)]
        assert found == pytest.approx([always, once, once - always])
    assert pass_all(outcomes).value == pytest.approx(always)
    assert pass_all(outcomes).size == len(results)


@pytest.mark.parametrize("design", [DESIGNS[0], DESIGNS[3]])
def test_intervals_cover_and_one_model_is_not_told_from_itself(design):
    found = simulate(design, 400)  # whose own error is about 0.01
    assert min(found[name] for name in (*FIGURES, "difference")) >= 0.925
    assert max(found["called different"], found["any prompt lost"]) <= 0.07


@settings(derandomize=True, max_examples=50, deadline=None)
@given(*[st.integers(0, 6)] * 4)
def test_a_prompts_p_value_is_fishers(a, wrong_a, b, wrong_b):
    expected = fisher_exact([[a, wrong_a], [b, wrong_b]], "greater").pvalue
    assert _tail(a + b, a + wrong_a, b + wrong_b)[a] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("pairs", "samples", "is_sampled", "changed"),
    [
        ([(1, 0), (0, 1), (1, 1)], 1, False, [0, 1]),
        ([(1, 0), (0, 1), (1, 1)], 1, True, []),
        ([(4, 0), (4, 3), (4, 4), (0, 0), (0, 4)], 4, True, [0, 4]),
        # Among fifty tosses of a coin, chance gives one such prompt about every other time.
        ([(4, 0), *[(2, 2)] * 50], 4, True, []),
        ([*[(4, 0)] * 25, *[(2, 2)] * 50], 4, True, list(range(25))),
        ([(16, 4), *[(8, 8)] * 50], 16, True, [0]),
    ],
)
def test_which_prompts_have_changed(pairs, samples, is_sampled, changed):
    right_a, right_b = zip(*pairs, strict=True)
    found = changed_prompts(right_a, samples, right_b, samples, is_sampled)
    assert np.flatnonzero(found).tolist() == changed
