"""Several answers to one prompt take the same path as one."""

import json
import math
from dataclasses import astuple, replace
from functools import cache

import pytest

from ctg_tasks import CTGError, results
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.shipped.stacks import RUNGS, SIZE
from tests.metrics.test_figures import outcome
from tests.scripted import FILLER, obeying

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_len"  # 70 prompts


@cache
def prepared(task):
    return prepare(Catalog().definitions(task)[0], Settings())


def scored(passes, task=TASK):
    """Sample n passes the first `passes[n]` prompts."""
    suite, signature = prepared(task)
    rows = [
        (
            replace(item, sample=sample),
            Completion(obeying(item.constraint.to_dict()) if index < count else FILLER),
        )
        for index, item in enumerate(suite.items[:96])
        for sample, count in enumerate(passes)
    ]
    return score_task(SavedTask.before_running(suite, signature), *zip(*rows, strict=True))


def saved(folder, name, passes):
    job = SavedRun(config={"model_args": {"model": name}})
    return load_runs(save_scored(folder, job, [scored(passes)])).runs[0]


def test_both_samples_are_scored_saved_read_and_scored_again(tmp_path):
    first = saved(tmp_path / "runs", "m", [40, 16])
    for run in (first, *load_runs(results.rescore(tmp_path / "runs")).runs):
        outcomes = Outcomes(sample.outcome for sample in read_samples(run))
        assert [row.sample for row in outcomes.rows] == [0, 1] * 70
        assert METRICS["csr"].compute(outcomes).value == run.figures["csr"].value == 56 / 140
        assert (run.record.size, run.record.is_trial) == (70, False)
    (row,) = results.leaderboard(tmp_path / "runs").rows
    assert (row.score.value, row.notes) == (
        56 / 140,
        ["2 samples of each prompt, at the server's default temperature"],
    )
    with pytest.raises(CTGError, match="several answers"):
        Retries.of(first)


def test_a_file_that_lost_a_second_sample_is_damaged(tmp_path):
    run = saved(tmp_path, "m", [40, 16])
    run.samples_path.write_bytes(b"".join(run.samples_path.read_bytes().splitlines(True)[:-1]))
    with pytest.raises(CTGError, match="139 of 140"):
        read_samples(run)


def test_the_files_of_one_sample_have_no_sample_number(tmp_path):
    run = saved(tmp_path, "m", [40])
    assert not any(
        "sample" in json.loads(row)["doc"] for row in run.samples_path.read_text().splitlines()
    )
    assert (run.record.samples, "pass_all" in run.figures) == (1, False)


def test_a_prompt_is_listed_as_lost_only_beyond_chance(tmp_path):
    a, b = saved(tmp_path, "a", [40, 40, 40, 20]), saved(tmp_path, "b", [17, 17, 17, 17])
    comparison = results.compare(a.path, b.path)
    assert comparison.overall.difference == pytest.approx((68 - 140) / 280)
    assert [flip.now_passes for flip in comparison.flips] == [False] * 3  # and not the 3 of 4
    assert comparison.flips[0].reason_a.startswith("4 of 4 right; ")
    assert comparison.flips[0].reason_b.startswith("0 of 4 right; ")


def test_reliability_is_compared_over_the_samples_that_both_runs_have(tmp_path):
    a, b = saved(tmp_path, "a", [70, 35]), saved(tmp_path, "b", [70, 70, 0, 0])
    changes = {change.metric: change for change in results.compare(a.path, b.path).changes}
    assert (changes["pass_all"].a, changes["pass_all"].b) == pytest.approx((1 / 2, 1 / 6))
    assert len(results.leaderboard(tmp_path).groups) == 1
    assert len(results.leaderboard(tmp_path, sort="pass_all").groups) == 2


@pytest.mark.parametrize("task", [TASK, "ordered_commongen_builtin"])
@pytest.mark.parametrize("passes", [0, 40])
def test_repeating_every_answer_changes_no_figure_or_interval(task, passes):
    once, thrice = (scored([passes] * count, task).record.figures for count in (1, 3))
    assert not math.isnan(once["sound_score"].low)
    for name, figure in once.items():
        assert astuple(thrice[name]) == pytest.approx(astuple(figure), nan_ok=True), name


LADDER = [
    outcome((size, n), (size, n), tags={SIZE: size}, passed=n >= size)
    for size in RUNGS
    for n in range(12)
]
ALIKE_CLUSTERS = [outcome(n, n // 2, passed=n % 2 == 0) for n in range(20)]
ARMS = [
    outcome((n, arm), n, tags={"arm": arm}, lc=n % period == 0)
    for n in range(20)
    for arm, period in (("named", 2), ("control", 5))
]


@pytest.mark.parametrize(
    ("metric", "rows"), [("constraints_held", LADDER), ("csr", ALIKE_CLUSTERS), ("delta_lc", ARMS)]
)
def test_nor_does_it_where_the_interval_is_not_the_plain_jackknife(metric, rows):
    repeated = rows + [replace(row, sample=1) for row in rows]
    once, twice = (Figure.of(METRICS[metric].compute(Outcomes(own))) for own in (rows, repeated))
    assert once.low < once.value < once.high
    assert astuple(twice) == pytest.approx(astuple(once))
