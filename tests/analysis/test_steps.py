"""`ctg compare` and the report choose the same best step."""

import json
import re

import pytest

from ctg_tasks import results
from tests.scripted import obeying, obeys, obeys_sometimes, save_run

REFUSAL = "I can't make a sentence with these words."
REFUSALS = """\
task: refusals
class: !function ctg_tasks.harness.SuiteTask
suite:
  based_on: ctg_lexical_builtin
  metrics: [rejection_rate]
"""


def best_in_report(folder):
    results.report(folder, page := folder.parent / "report.html")
    return int(re.search(r"best training step of \S+ is (\d+)", page.read_text("utf-8"))[1])


def test_where_less_is_better_the_best_step_has_the_least(tmp_path):
    (suite := tmp_path / "refusals.yaml").write_text(REFUSALS)
    for step, refused in {1: 40, 2: 5, 3: 80}.items():
        rows = [
            {"id": row["id"], "response": REFUSAL if at < refused else "Rain fell."}
            for at, row in enumerate(results.export(str(suite)))
        ]
        results.score(str(suite), rows, tmp_path / "runs", model=f"m/checkpoint-{step}")
    steps = results.compare_steps(tmp_path / "runs")
    assert steps.scores == pytest.approx({1: 0.4, 2: 0.05, 3: 0.8})
    assert (steps.best, steps.tied, steps.falls) == (2, [], {"refusals": [3]})
    assert best_in_report(tmp_path / "runs") == 2


def test_a_step_that_lacks_a_task_is_not_the_best_in_either(tmp_path):
    both, folder = "ctg_quick_len,ctg_quick_order", tmp_path / "runs"
    save_run(folder, obeys, "ctg_quick_len", "m/checkpoint-1")
    save_run(folder, obeys_sometimes(0.7), both, "m/checkpoint-2")
    save_run(folder, obeys_sometimes(0.2), both, "m/checkpoint-3")
    assert results.compare_steps(folder).best == best_in_report(folder) == 2


@pytest.mark.without_soundness
def test_a_training_run_may_come_as_the_shell_lists_its_folders(ctg, tmp_path):
    for step, share in {5: 0.2, 10: 0.9, 15: 0.5}.items():
        save_run(tmp_path, obeys_sometimes(share), "ctg_quick_len", f"sft/checkpoint-{step}")
    done = ctg("compare", *sorted(tmp_path.glob("sft*")))
    assert (done.status, done.out.startswith("The best is step 10")) == (0, True)
    later, _, earlier = sorted(tmp_path.glob("sft*"))
    assert "B is the earlier step" in ctg("compare", later, earlier, "--fail-on-regression").err


@pytest.mark.without_soundness
def test_a_lead_has_one_verdict_in_the_table_the_comparison_and_the_report(tmp_path):
    """The lead is clear among four tests, which is how steps were once corrected, but not among
    all ten pairs."""
    prompts = results.export("ctg_quick_len")
    for step, right in {1: 49, 2: 49, 3: 49, 4: 49, 5: 56}.items():
        rows = [
            {"id": row["id"], "response": obeying(json.loads(row["constraint"]), late=at >= right)}
            for at, row in enumerate(prompts)
        ]
        results.score("ctg_quick_len", rows, tmp_path / "runs", model=f"m/checkpoint-{step}")
    first, *others = results.leaderboard(tmp_path / "runs").rows
    assert (first.identity.step, first.tied_with) == (5, others)
    assert results.compare_steps(tmp_path / "runs").tied == [1, 2, 3, 4]
    results.report(tmp_path / "runs", page := tmp_path / "report.html")
    assert "beats every other" not in page.read_text("utf-8")
