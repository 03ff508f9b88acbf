import pytest

from benchmarks.intervals import DESIGNS, simulate


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.name)
def test_intervals_cover_the_truth_and_equal_models_are_rarely_told_apart(design):
    shares = simulate(design)
    assert shares.pop("false alarms") <= 0.06
    assert shares == pytest.approx(dict.fromkeys(shares, 0.95), abs=0.02)
