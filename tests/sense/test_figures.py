"""The judge's sample, and the figures that are estimated from it."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.sense_intervals import Design, coverage
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.metrics.sense import sample_to_judge, sense_rate, sensible_score


def rows_of(credits, samples=1):
    verdict = Verdict(True, 1.0, "")
    return [
        Outcome(f"p{n}", f"c{n}", {}, verdict, "", sound_score=credit, sample=sample)
        for n, credit in enumerate(credits)
        for sample in range(samples)
    ]


ANSWERS = st.tuples(st.sampled_from([None, 0.0, 0.3, 1.0]), st.sampled_from([None, True, False]))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(ANSWERS, max_size=20))
def test_sensible_score_is_at_most_sound_score_and_equals_it_if_all_is_sensible(answers):
    answers = [(1.0, True), (0.0, None), *answers]
    rows = rows_of(credit for credit, _ in answers)
    said = {r.key: s for r, (c, s) in zip(rows, answers, strict=True) if c and s is not None}
    outcomes = Outcomes(rows)
    sound = METRICS["sound_score"].compute(outcomes)
    score = sensible_score(outcomes, said)
    assert score.interval[0] <= score.value <= sound.value
    assert sensible_score(outcomes, dict.fromkeys(said, True)).value == sound.value
    assert sense_rate(outcomes, said).value == pytest.approx(sum(said.values()) / len(said))


def test_with_every_answer_judged_it_is_sound_score_with_the_senseless_as_0():
    rows = rows_of([1.0, 0.5, 0.0, 1.0, 1.0, 0.25] * 5)
    said = {row.key: n % 4 > 0 for n, row in enumerate(rows) if row.sound_score}
    zeroed = [replace(row, sound_score=row.sound_score * said.get(row.key, 0)) for row in rows]
    expected = METRICS["sound_score"].compute(Outcomes(zeroed))
    found = sensible_score(Outcomes(rows), said)
    assert (found.value, *found.interval) == pytest.approx((expected.value, *expected.interval))


def test_a_sample_with_nothing_senseless_still_widens_the_interval():
    rows = rows_of([1.0] * 2000)
    said = {row.key: True for row in sample_to_judge(rows, 100)}
    assert 0.95 < sensible_score(Outcomes(rows), said).interval[0] < 0.97


def test_the_sample_is_the_same_for_each_model_and_grows_by_adding():
    def ids(rows, size):
        return [row.key for row in sample_to_judge(rows, size)]

    strong, weak = rows_of([1.0] * 400), rows_of([1.0, 0.0] * 200)
    assert ids(strong[::-1], 100) == ids(strong, 200)[:100] != [r.key for r in strong[:100]]
    assert ids(weak, 100) == [key for key in ids(strong, 100) if int(key[0][1:]) % 2 == 0]
    assert len(ids(rows_of([1.0] * 12 + [0.0] * 900), 50)) == 10
    # Every prompt comes once before any comes twice.
    assert [n for _, n in ids(rows_of([1.0] * 30, samples=8), 40)] == [0] * 30 + [1] * 10


def test_the_intervals_cover_what_a_judge_of_known_error_would_find():
    found = coverage(Design(1, 50, 3, 50, passes=0.8, sensible=0.8, judges_error=0.1), 300)
    assert min(found[name] for name in ("sensible_score", "sense_rate", "difference")) > 0.925
    assert found["margin"] < 0.17
