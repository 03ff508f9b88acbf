import pytest

from benchmarks.gaming import COLUMNS, play


@pytest.mark.parametrize(
    "strategy", ["Repeat the prompt", "List the keywords", "List them four times"]
)
@pytest.mark.parametrize("task", [task for task in COLUMNS if task != "ctg_relation"])
def test_copying_earns_nothing(upstream, task, strategy):
    assert set(play(task, strategy, limit=240)) == {0}


@pytest.mark.parametrize(
    ("task", "strategy", "stricter"),
    [
        ("ctg_insen", "Keywords, as given, in each of ten sentences", 0),
        ("ctg_len", "Loop a sentence of the requested length", 0),
        ("ordered_commongen", "Keywords, sorted, four times in a sentence", 1 / 24),
    ],
)
def test_the_stricter_figure_catches_what_the_papers_let_through(
    upstream, task, strategy, stricter
):
    assert play(task, strategy, limit=240) == pytest.approx([1, stricter])
