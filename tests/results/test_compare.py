import json

import pytest
from scipy import stats

from ctg_tasks.results import compare
from tests.scripted import obeys, obeys_sometimes, save_run

TASK = "ctg_order"


def cluster_means(folder):
    passes = {}
    for line in next(folder.glob("samples_*")).read_text().splitlines():
        row = json.loads(line)
        passes.setdefault(row["doc"]["cluster"], []).append(row["csr"]["passed"])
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
        "invalid_rate",
        "cut_off_rate",
        "degenerate_rate",
    ]
    assert (csr["low"], csr["high"]) == pytest.approx(expected.confidence_interval())
    assert csr["p_value"] == pytest.approx(6 * expected.pvalue, rel=1e-6, abs=0)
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
    assert "ctg_quick_len" in done.out


def test_without_samples_the_test_is_unpaired_and_says_so(tmp_path):
    save_run(tmp_path, obeys_sometimes(0.9), TASK, "a")
    save_run(tmp_path, obeys_sometimes(0.3), TASK, "b", samples=False)
    result = compare(tmp_path / "a", tmp_path / "b")
    assert result.regressed
    assert "unpaired" in result.notes[0]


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
