from collections import Counter

import numpy as np
import pytest

from benchmarks import stopping
from benchmarks.intervals import passing
from ctg_tasks.analysis.stopping import Decision, Ending, Reading, in_rounds
from ctg_tasks.constraints.kinds.keywords import Keywords
from ctg_tasks.core.settings import Settings
from ctg_tasks.stats.sequential import neyman_sizes, pocock_boundary
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import item_of
from ctg_tasks.tasks.spreading import spread
from ctg_tasks.tasks.suite import load_suite


@pytest.mark.parametrize(("looks", "published"), [(1, 1.960), (2, 2.178)])
def test_the_boundary_is_pococks(looks, published):
    assert pocock_boundary(looks, 2, 0.05) == pytest.approx(published, abs=0.001)


def test_chance_crosses_the_boundary_one_time_in_twenty():
    sizes = (4 / 3) ** np.arange(14)
    steps = np.random.default_rng(0).normal(0, np.diff(sizes, prepend=0) ** 0.5, (40_000, 14))
    largest = abs(steps.cumsum(1) / sizes**0.5).max(1)
    assert np.mean(largest > pocock_boundary(14, 4 / 3, 0.05)) == pytest.approx(0.05, abs=0.004)


def test_tokens_go_where_they_narrow_the_interval_most():
    spreads, costs, least, most = np.array([[2, 1, 1], [1, 1, 100], [1, 1, 1], [999, 999, 999]])
    assert neyman_sizes(spreads, costs, least, most, 1299) == [200, 100, 10]
    assert neyman_sizes(spreads, costs, least, most, 10**6) == [999] * 3


@pytest.mark.parametrize(
    ("task", "size", "tag"),
    [
        ("ordered_commongen", 192, "template"),
        ("ctg_insen", 100, "sentence"),
        ("ctg_ladder", 90, "constraints"),
        ("ctg_len", 60, "sentence"),
    ],
)
def test_every_start_is_balanced(task, size, tag, upstream):
    items = load_suite(Catalog().definitions(task)[0], Settings()).items
    order = spread(items, 0)
    assert sorted(item.id for item in order) == sorted(item.id for item in items)
    assert order[:size] != spread(items, 1)[:size]
    for facet, slack in ((lambda item: item.cluster, 2), (lambda item: item.tags[tag], 1)):
        whole, start = Counter(map(facet, items)), Counter(map(facet, order[:size]))
        assert max(abs(start[v] - count * size / len(items)) for v, count in whole.items()) <= slack


def test_no_item_is_favoured_where_clusters_differ_in_size():
    clusters = ["large"] * 20 + ["small"] * 3 + [""] * 17
    items = [
        item_of(Keywords(words=("cat",)), f"Prompt {n}", cluster, {"level": n % 3 // 2})
        for n, cluster in enumerate(clusters)
    ]
    early = Counter(item.id for seed in range(600) for item in spread(items, seed)[:10])
    assert all(abs(early[item.id] / 600 - 1 / 4) < 0.07 for item in items)


def test_intervals_and_tests_hold_although_each_round_is_looked_at(upstream):
    coverage, share = stopping.precision(stopping.WEAK, 0.05, 150)
    assert coverage >= 0.92
    assert share < 0.1
    found, reversed_, _, share = stopping.decision(stopping.WEAK, 0.1, 30)
    assert (found, reversed_) == (1, 0)
    assert share < 0.06


def test_prompts_that_cannot_decide_are_not_asked(upstream, monkeypatch):
    def rounds():
        rates = {"A": stopping.MIDDLING, "B": np.add(stopping.MIDDLING, 0.03)}
        return stopping.simulate(Decision(), rates, 20)

    curtailed = rounds()
    monkeypatch.setattr(Decision, "_may_settle", lambda *_: True)
    whole = rounds()
    # Giving up loses a decision that only luck would have brought, in about one run of fifty.
    changed = [a.dropped for a, b in zip(curtailed, whole, strict=True) if a.dropped != b.dropped]
    assert changed in ([], [[]])
    assert stopping.share(curtailed) < 0.6 * stopping.share(whole)


def test_equal_answers_are_not_given_up_while_more_of_them_could_show_a_tie():
    def ask(model, sizes):
        earned = 1.0 * (np.arange(sizes[0]) < 30)
        return [Reading(passing(0, sizes[0], 30), earned, 1)]

    *_, last = in_rounds(Decision(), ["a", "b"], [400], ask)
    assert last.ending is Ending.DECIDED
