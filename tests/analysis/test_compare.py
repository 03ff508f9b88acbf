import json

import pytest
from scipy import stats

from benchmarks import gate
from ctg_tasks.results import compare, compare_steps, leaderboard
from tests.scripted import obeys, obeys_sometimes, save_run

pytestmark = pytest.mark.without_soundness

TASK = "ctg_order"


def cluster_means(folder):
    passes = {}
    for line in next(folder.glob("samples_*")).read_text().splitlines():
        row = json.loads(line)
        passes.setdefault(row["doc"]["cluster"], []).append(row["ctg_verdict"]["passed"])
    return [sum(passes[name]) / 2 for name in sorted(passes)]


def test_differences_p_values_flips_and_the_exit_status(ctg, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    save_run(tmp_path, obeys_sometimes(0.7), TASK, "a")
    save_run(tmp_path, obeys_sometimes(0.6), TASK, "b")
    entries = json.loads(ctg("compare", a, b, "--format", "json").out)
    csr, expected = entries[0], stats.ttest_rel(cluster_means(b), cluster_means(a))
    assert [entry["metric"] for entry in entries] == [
        "csr",
        "csr_any",
        "avg_sentences",
        "sound_score",
        "invalid_rate",
        "cut_off_rate",
        "degenerate_rate",
    ]
    low, high = expected.confidence_interval()  # which lacks the pseudo-observations
    assert low - 0.001 < csr["low"] < low < high < csr["high"] < high + 0.001
    assert expected.pvalue < csr["uncorrected_p_value"] < 10 * expected.pvalue
    assert csr["p_value"] == pytest.approx(7 * csr["uncorrected_p_value"], rel=1e-6, abs=0)
    assert csr["difference"] == pytest.approx(-len(csr["flips"]) / 500)
    assert 0.03 < csr["detectable"] < 0.07
    assert "first occurs before" in csr["flips"][0]["reason_a"]
    assert "are missing" in ctg("compare", a, b).out
    statuses = [
        ctg("compare", *two, "--fail-on-regression").status for two in ((a, b), (b, a), (a, a))
    ]
    assert statuses == [1, 0, 0]
    assert ctg("compare", a, b).status == 0
    assert "holds 2 models" in ctg("compare", tmp_path, a).err


def test_a_trial_is_compared_on_the_prompts_that_both_ran(tmp_path):
    save_run(tmp_path, obeys_sometimes(0.5), TASK, "a")
    save_run(tmp_path, obeys_sometimes(0.5), TASK, "b", limit=40)
    result = compare(tmp_path / "a", tmp_path / "b")
    assert {change.difference for change in result.changes} == {0}
    assert "the 40 prompts that both ran" in result.notes[0]


def test_other_signatures_are_refused_and_never_pass_as_no_regression(ctg, tmp_path):
    save_run(tmp_path, obeys, "ctg_quick_order,ctg_quick_len", "a")
    save_run(tmp_path, obeys, "ctg_quick_order,ctg_quick_len", "b", metadata={"ctg_seed": 1})
    done = ctg("compare", tmp_path / "a", tmp_path / "b", "--fail-on-regression")
    assert done.status == 2
    assert "ctg_quick_order: not compared" in done.err
    assert "Sentence length" in done.out


def test_without_samples_the_test_is_unpaired_and_says_so(tmp_path):
    save_run(tmp_path, obeys_sometimes(0.9), TASK, "a")
    save_run(tmp_path, obeys_sometimes(0.3), TASK, "b", samples=False)
    result = compare(tmp_path / "a", tmp_path / "b")
    assert result.regressed
    assert "only larger gaps can be found" in result.notes[0]


def test_a_total_collapse_is_a_regression(tmp_path):
    for name, lost in (("a", None), ("b", "ordered_keywords")):

        def script(rule, doc, lost=lost):
            return "" if rule["kind"] == lost else obeys(rule, doc)

        save_run(tmp_path, script, "ctg_quick", name)
    assert compare(tmp_path / "a", tmp_path / "b").regressed


def test_a_gate_that_cannot_know_does_not_pass(ctg, tmp_path):
    save_run(tmp_path, obeys, "ctg_quick_order,ctg_quick_len", "a")
    save_run(tmp_path, obeys, "ctg_quick_order", "b")
    gate = ("compare", tmp_path / "a", tmp_path / "b", "--fail-on-regression")
    done = ctg(*gate)
    assert (done.status, "ctg_quick_len: not compared: B did not run it" in done.err) == (2, True)
    with_a_new_task = (gate[0], gate[2], gate[1], gate[3])
    assert ctg(*with_a_new_task).status == 0
    (tmp_path / "b" / "results_2026-01-01T00-00-00.json").write_text('{"results": {"ctg_quick_len')
    assert ctg(*with_a_new_task).status == 2
    save_run(tmp_path, obeys, "ctg_quick_order", "c", limit=2)
    assert ctg("compare", tmp_path / "a", tmp_path / "c", "--fail-on-regression").status == 2


def test_a_folder_of_two_models_lists_each_file_with_its_tasks(ctg, tmp_path):
    for task in ("ctg_quick_order", "ctg_quick_len"):
        save_run(tmp_path, obeys, task, "a", limit=4)
    save_run(tmp_path, obeys, "ctg_quick_order", "a", {"load_in_4bit": True}, limit=4)
    said = ctg("compare", tmp_path / "a", tmp_path / "a").err
    assert all(str(path) in said for path in tmp_path.rglob("results_*"))
    assert "a (4bit): ctg_quick_order" in said


def test_the_overall_score_leads_and_catches_a_drop_that_no_task_shows(ctg, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    save_run(tmp_path, obeys_sometimes(0.5, "a"), "ctg_quick", "a")
    save_run(tmp_path, obeys_sometimes(0.4, "b"), "ctg_quick", "b")
    result, ranked = compare(a, b), leaderboard(tmp_path).rows
    assert [result.overall.a, result.overall.b] == pytest.approx([r.score.value for r in ranked])
    assert result.regressed
    assert not any(change.regression for change in result.changes)
    done = ctg("compare", a, b, "--fail-on-regression")
    assert (done.status, "Gate failed: the overall score" in done.out) == (1, True)
    assert done.out.startswith(
        f"B is worse than A, by {-100 * result.overall.difference:.1f} points."
    )
    assert json.loads(ctg("compare", a, b, "--format", "json").out)[-1]["regression"]
    assert compare(b, a).summary.startswith("B is better than A")
    assert (
        compare(a, a).summary
        == "A and B are too close to tell apart: any difference is under 1.2 points."
    )
    accepted = ctg("compare", a, b, "--fail-on-regression", "--tolerance", 0.1)
    assert (accepted.status, accepted.out.startswith("B is worse")) == (0, True)
    assert "such as 0.02" in ctg("compare", a, b, "--tolerance", 5).err


def test_the_gate_meets_its_targets_in_simulation():
    assert gate.share_fired(0.5, 0.4, trials=1000) >= 0.85
    assert gate.share_fired(0.5, 0.5, trials=1000) <= 0.05


@pytest.mark.parametrize("damage", ["results cut short", "results missing", "samples cut short"])
@pytest.mark.parametrize("share", [0.9, 0.1])
def test_a_damaged_newest_run_is_never_answered_with_an_older_one(ctg, tmp_path, damage, share):
    save_run(tmp_path, obeys_sometimes(0.9), "ctg_quick_order", "a")
    for _ in range(2):
        save_run(tmp_path, obeys_sometimes(share), "ctg_quick_order", "b")
    older, newest = sorted((tmp_path / "b").glob(f"{damage.split()[0]}_*"))
    whole = newest.read_bytes()
    newest.unlink() if "missing" in damage else newest.write_bytes(whole[:500])
    command = ("compare", tmp_path / "a", tmp_path / "b", "--fail-on-regression")
    done = ctg(*command)
    assert (done.status, "newest run is damaged" in done.err) == (2, True)
    newest.write_bytes(whole)
    older.write_bytes(b"{")
    assert ctg(*command).status == (share < 0.9)


def test_one_training_folder_names_the_best_step_and_what_fell(ctg, tmp_path):
    def forgets_lengths(rule, doc):
        return "" if rule["kind"] == "sentence_length" else obeys_sometimes(0.8)(rule, doc)

    scripts = [obeys_sometimes(0.1), obeys_sometimes(0.798), obeys_sometimes(0.8)]
    scripts.append(forgets_lengths)
    for step, script in zip((0, 100, 200, 300), scripts, strict=True):
        save_run(tmp_path, script, "ctg_quick", f"out/checkpoint-{step}")
    save_run(tmp_path, obeys, "ctg_quick", "out/checkpoint-50", limit=4)
    steps = compare_steps(tmp_path)
    assert (steps.best, steps.tied, steps.falls) == (200, [100], {"ctg_quick_len": [300]})
    assert "Step 50 is left out" in steps.notes[0]
    done = ctg("compare", tmp_path, "--fail-on-regression")
    assert done.status == 1
    assert done.out.splitlines()[1] == "Its lead over step 100 is within noise."
    before, after = (steps.task_scores["ctg_quick_len"][0][step] for step in (200, 300))
    fall = f'"Sentence length" fell beyond noise, from {before:.1%} to {after:.1%} at step 300.'
    assert f"After it, {fall}" in " ".join(done.out.split())
    entries = json.loads(ctg("compare", tmp_path, "--format", "json").out)
    assert [entry["step"] for entry in entries if entry["best"]] == [200]
    save_run(tmp_path, obeys, "ctg_quick_order", "other/checkpoint-1")
    assert "one training run's folder" in ctg("compare", tmp_path).err
