"""Whether one run is ahead of another is decided once, so every output says the same."""

import json
import math
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ctg_tasks import results
from ctg_tasks.analysis.stopping import Decision, Reading, in_rounds
from ctg_tasks.output.overview import short_names, verdicts
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.stats.paired import significant_gaps
from tests.scripted import FILLER, obeying

pytestmark = pytest.mark.without_soundness

TASKS = "ctg_quick_len", "ctg_quick_order"
CAVEAT = "at once needs a stricter test. One to one, it beats"


def save_step(folder, step, changes, tasks=TASKS):
    """Of each task it passes the first 30 prompts, but for so many `lost`, and `gained` more."""
    rows = []
    for task, (lost, gained) in zip(tasks, changes, strict=True):
        for index, row in enumerate(results.export(task)):
            passes = lost <= index < 30 + gained
            response = obeying(json.loads(row["constraint"])) if passes else FILLER
            rows.append({"id": row["id"], "response": response})
    results.score(tasks, rows, folder, model=f"m/checkpoint-{step}")
    return folder / f"m__checkpoint-{step}"


def report_text(folder):
    results.report(folder, page := folder / "report.html")
    return " ".join(re.sub(r"(?s)<script.*?</script>|<[^>]*>", "", page.read_text("utf-8")).split())


# Around 2 standard errors, where two tests would differ.
CHANGES = st.tuples(*[st.tuples(st.integers(0, 9), st.integers(0, 4))] * len(TASKS))


@settings(
    derandomize=True,
    deadline=None,
    max_examples=12,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(changes=CHANGES, has_samples=st.booleans())
@example(changes=((6, 2), (6, 1)), has_samples=True)  # p is 0.054
@example(changes=((3, 1), (8, 1)), has_samples=True)  # p is 0.0497
def test_every_output_gives_two_runs_the_same_verdict(tmp_path_factory, changes, has_samples):
    folder = tmp_path_factory.mktemp("pair")
    a, b = save_step(folder, 1, [(0, 0)] * 2), save_step(folder, 2, changes)
    for path in () if has_samples else b.glob("samples_*"):
        path.unlink()
    board, steps = results.leaderboard(folder), results.compare_steps(folder)
    comparison, page = results.compare(a, b), report_text(folder)
    expected = "same" if board.rows[0].tied_with else "better" if steps.best == 2 else "worse"
    is_clear = expected != "same"
    assert comparison.verdict == expected
    assert comparison.overall.regression == (expected == "worse")
    assert (comparison.overall.p_value < 0.05) == is_clear
    assert (comparison.overall.low > 0 or comparison.overall.high < 0) == is_clear
    assert (not steps.tied) == is_clear
    assert ("which is beyond noise" in page) == ("It beats every other" in page) == is_clear
    if steps.best == 1:
        assert steps.gate() == comparison.gate()
        assert set(steps.falls) == {c.task for c in comparison.changes if c.regression}


def test_a_table_says_when_only_its_other_rows_make_a_pair_tie(ctg, tmp_path):
    best = save_step(tmp_path, 1, [(0, 0)] * 2)
    for step in (2, 3, 4):
        last = save_step(tmp_path, step, [(6, 0), (5, 0)])
    assert results.compare(best, last).verdict == "worse"
    board = results.leaderboard(tmp_path)
    (words,) = verdicts(board, short_names(board.rows))
    assert "which is within noise" in words
    assert f"Comparing 4 models {CAVEAT} m (step 2), m (step 3) and m" in words
    page = report_text(tmp_path)  # which gives each pair one verdict
    assert ("which is within noise" in page, CAVEAT in page) == (True, False)
    done = ctg("compare", tmp_path, "--fail-on-regression")
    assert f"4 steps {CAVEAT} steps 2, 3 and 4. No task is" in " ".join(done.out.split())
    assert (done.status, "Gate passed" in done.out) == (0, True)


@pytest.mark.parametrize(("lost", "fell"), [(5, False), (20, True)])
def test_the_only_task_fell_exactly_if_the_best_step_beats_the_last(tmp_path, lost, fell):
    for step, changes in enumerate([(1, 0), (2, 0), (3, 0), (0, 0), (lost, 0)]):
        save_step(tmp_path, step, [changes], TASKS[:1])
    steps = results.compare_steps(tmp_path)
    assert (steps.best, 4 not in steps.tied) == (3, fell)
    assert steps.falls == ({TASKS[0]: [4]} if fell else {})
    status, message = steps.gate()
    assert (status, message.startswith("Gate failed: Sentence length fell")) == (fell, fell)


def test_a_damaged_newest_step_never_passes_the_gate(ctg, tmp_path):
    for step in (1, 2, 3):
        newest = save_step(tmp_path, step, [(0, step)] * 2)
    assert ctg("compare", tmp_path, "--fail-on-regression").status == 0
    next(newest.glob("results_*")).write_text("{")
    assert ctg("compare", tmp_path, "--fail-on-regression").status == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(lost=st.integers(0, 16), gained=st.integers(0, 4))
@example(lost=4, gained=0)
def test_rounds_save_runs_that_a_table_gives_their_verdict(lost, gained):
    prompts = np.arange(64)
    earned = {"a": 1.0 * (prompts < 30), "b": 1.0 * ((lost <= prompts) & (prompts < 30 + gained))}
    names = [f"{number:02}" for number in prompts]
    scores = {model: mean_of(names, prompts, own, Scale.RATE) for model, own in earned.items()}

    def ask(model, sizes):
        return [Reading(scores[model], earned[model], 1)]

    (last,) = in_rounds(Decision(), ["a", "b"], [64], ask)
    saved = [score.widened(last.widening) for score in scores.values()]
    (lead,) = last.leads.values()
    assert not math.isnan(lead.low)
    assert bool(last.dropped) == significant_gaps(saved)[0, 1] == (lead.low > 0)
