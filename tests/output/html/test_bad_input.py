"""Damaged files, awkward text, secrets, and what writing the page must leave alone."""

import json
import subprocess
import sys

import pytest

from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.html import workers
from ctg_tasks.results import report
from tests.output.html.models import copy_as, edit_results, patchy, save_suite
from tests.output.html.pages import DASH, chart, rows, values
from tests.scripted import save_run

pytestmark = pytest.mark.without_soundness

MARKUP = "_$\\frac{$ </script><!--<script><img src=x class=planted>\"'&amp;{{ 7*7 }}"
AWKWARD, AS_SHOWN = f"{MARKUP}\x00\ud800\u202e", MARKUP + r"\x00\ud800\u202e"


def test_names_and_responses_stay_text(show, tmp_path):
    rules = [{"kind": "word_in_sentence", "word": "cat", "sentence": k} for k in (1, 2)]
    source, task = tmp_path / ".one", "<b class=planted>$x_$"
    source.mkdir()
    save_suite(source, [{"constraint": rule, "response": "Hi."} for rule in rules])
    (path,) = source.rglob("samples_*")
    sample, second = map(json.loads, path.read_bytes().splitlines())
    sample["doc"]["prompt"] = sample["resps"][0][0] = sample["ctg_verdict"]["reason"] = AWKWARD
    sample["ctg_verdict"]["flags"] = [AWKWARD]
    path.unlink()
    path.with_name(path.name.replace("ours", task)).write_text(
        f"{json.dumps(sample)}\n{json.dumps(second)}"
    )

    def rename(results):
        for part in ("configs", "results", "n-samples"):
            results[part][task] = results[part].pop("ours")
        results["configs"][task]["generation_kwargs"]["until"] = AWKWARD
        results["configs"][task]["metadata"]["ctg"]["role"]["title"] = AWKWARD

    edit_results(source, rename)
    for step in (1, 2):
        copy_as(source, tmp_path / str(step), f"{AWKWARD}/checkpoint-{step}")
    (tmp_path / "<i class=planted>.json").write_text("{")
    page = show()
    assert page.locator(".planted").count() == 0
    assert rows(page, "#leaderboard")[0][2] == AS_SHOWN
    assert page.inner_text("#leaderboard .name small") == AS_SHOWN
    assert f'answer was ended at "{AS_SHOWN}"' in page.inner_text(".notes")
    short = AS_SHOWN.rpartition("/")[2]
    assert page.inner_text("#training .legend bdi") == short
    assert page.locator("#position .legend bdi").first.inner_text() == f"{short} (step 1)"
    mark = chart(page, "#training").locator(".values_marks path").first
    mark.scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # scrolling hides the box
    mark.hover(force=True)
    assert page.get_by_role("tooltip").inner_text().startswith(short)
    assert page.locator(".planted").count() == 0
    assert "<i class=planted>.json" in page.inner_text("#skipped")
    page.select_option("#answer-task", task)
    page.select_option("#answer-model", f"{short} (step 2)")
    page.fill("#answer-text", "</script>")  # which is in the task's title, and so on both cards
    card = page.locator(".card", has_not_text="2nd sentence")
    for part in (".prompt", ".reason", ".task"):
        assert card.locator(part).text_content() == AS_SHOWN
    assert card.locator(".response").text_content() == AS_SHOWN.replace(r"\ud800", "\ufffd")


def test_the_policy_lets_no_other_script_run(browser, two_models):
    page = browser.new_page(offline=True)
    page.goto(two_models.as_uri())
    page.evaluate(
        """() => document.body.append(
            Object.assign(document.createElement('script'), {text: 'document.title = "ran"'}))"""
    )
    assert page.title() != "ran"
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'; img-src data:;")
    assert page.get_attribute("meta[name=ctg-format-version]", "content") == "1"
    page.close()


def test_secrets_appear_nowhere(tmp_path):
    secrets = {"api_key": "sk-hush-1", "token": "hf_hush_2"}
    save_run(tmp_path, patchy, "ctg_quick_insen", model_args=secrets, limit=10)
    # As 0.2.0 let lm-eval save them.
    (path,) = tmp_path.rglob("results_*")
    saved = json.loads(path.read_text("utf-8"))
    saved["config"]["model_args"] |= secrets
    path.write_text(json.dumps(saved))
    report(tmp_path, tmp_path / "report.html")
    assert "hush" not in (tmp_path / "report.html").read_text("utf-8")


def test_missing_and_truncated_samples_give_dashes(visit, tmp_path):
    tasks = "ctg_quick_insen,ctg_quick_len"
    save_run(tmp_path / "whole", patchy, tasks, model="whole", limit=20)
    save_run(tmp_path / "bare", patchy, tasks, model="bare", limit=20, samples=False)
    copy_as(tmp_path / "whole", tmp_path / "cut", "cut")
    damaged = sorted((tmp_path / "cut").rglob("samples_*"))
    for path in damaged:
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:10]))
    # Ranking reads the samples of one task, so only the report meets the other file.
    board = report(tmp_path, tmp_path / "report.html", sort="ctg_quick_insen")
    assert [why.partition(": is truncated")[0] for why in board.skipped] == list(map(str, damaged))
    page = visit(tmp_path / "report.html")
    assert page.locator("#skipped li").count() == 2
    assert [row[2] for row in rows(page, "#leaderboard")[1:]] == ["30.0%"] * 3
    table = values(page, "#position")
    assert table["whole"]["1"] == "100.0%"
    assert table["bare"] == table["cut"] == {"1": f"{DASH} no saved answers"}
    assert page.locator("#produced .chart").count() == 1
    assert page.inner_text("#answer-count").endswith("which are not counted: 4.")


def test_a_store_with_no_samples_at_all(show, tmp_path):
    save_run(tmp_path, patchy, "ctg_quick_insen", limit=10, samples=False)
    page = show()
    assert page.locator("nav a").all_inner_texts() == [
        "Findings",
        "Leaderboard",
        "Cost",
        "All metrics",
        "Answers",
    ]
    assert "--log_samples" in page.inner_text(".notes")
    assert (
        page.inner_text("#answer-count") == "Runs without saved answers, which are not counted: 1."
    )


def test_a_damaged_constraint_skips_only_its_file(tmp_path):
    save_run(tmp_path, patchy, "ctg_quick_insen", limit=10)
    (path,) = tmp_path.rglob("samples_*")
    path.write_bytes(path.read_bytes().replace(b'\\"kind\\"', b'\\"kin\\"'))
    (why,) = report(tmp_path, tmp_path / "report.html").skipped
    assert why.startswith(f"{path}: is damaged")


def test_the_page_never_replaces_a_saved_run(two_models):
    results = next(two_models.parent.rglob("results_*"))
    before = results.read_bytes()
    with pytest.raises(CTGError, match="could replace a saved run"):
        report(two_models.parent, results)
    assert results.read_bytes() == before
    with pytest.raises(CTGError, match="is a folder"):
        report(two_models.parent, two_models.parent)


def test_the_same_runs_give_the_same_page(two_models, tmp_path):
    report(two_models.parent, tmp_path / "new" / "again.html")
    assert (tmp_path / "new" / "again.html").read_bytes() == two_models.read_bytes()


def test_the_commands_start_without_the_libraries_for_pages_and_workbooks():
    program = "import sys, ctg_tasks.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"vl_convert", "jinja2", "openpyxl", "torch", "lm_eval"} & set(loaded)


def test_several_cores_write_the_same_page(tmp_path, monkeypatch):
    for model, limit in (("a", 9), ("b", 30), ("c", 20)):
        save_run(tmp_path, patchy, "ctg_quick_len,ctg_quick_ordered", model=model, limit=limit)
    next(tmp_path.glob("b/samples_ctg_quick_len*")).write_text("{")
    alone = report(tmp_path, tmp_path / "alone.html")
    monkeypatch.setattr(workers, "ANSWERS_A_WORKER", 40)
    monkeypatch.setattr(workers, "cpu_count", lambda: 2)
    cores, real = [], workers.Parallel
    monkeypatch.setattr(workers, "Parallel", lambda n, **how: cores.append(n) or real(n, **how))
    assert report(tmp_path, tmp_path / "shared.html").skipped == alone.skipped != []
    assert cores == [2, 2]  # to read the samples, and to mark the answers
    assert (tmp_path / "shared.html").read_text() == (tmp_path / "alone.html").read_text()
