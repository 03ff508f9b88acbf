"""The shipped reference rows, and how they stand beside a team's own."""

import csv
import io
import json
import re

import pytest

from ctg_tasks import results
from ctg_tasks.analysis.reference import MEASURED
from ctg_tasks.core.settings import Settings
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.tasks.catalog import Catalog
from tests.scripted import obeys, obeys_sometimes, save_run

pytestmark = pytest.mark.without_soundness

RECORDS = json.loads(MEASURED.read_text())
CHECKPOINT = [each.name for each in Catalog().definitions("ctg_checkpoint")]


def section_of(page):
    return page.read_text().partition('id="reference"')[2][:20_000]


def test_every_signature_is_still_todays(upstream):
    saved = {(t, each["signature"]) for record in RECORDS for t, each in record["tasks"].items()}
    tasks = Catalog().definitions(sorted({task for task, _ in saved}))
    today = {(task.name, prepare(task, Settings())[1]) for task in tasks}
    assert saved == today, "Make the rows again: python -m benchmarks.reference OUT"


def test_six_real_models_have_run_all_of_ctg_checkpoint():
    real = [record["tasks"] for record in RECORDS if not record["is_trivial"]]
    assert len(real) >= 6
    assert all(tasks[name]["size"] == tasks[name]["total"] for tasks in real for name in CHECKPOINT)
    assert {tasks[CHECKPOINT[0]]["chat_template"] for tasks in real} == {True, False}


def test_no_model_that_mostly_repeats_itself_is_above_one_that_writes():
    def mean(record, metric):
        return sum(record["tasks"][task]["figures"][metric][0] for task in CHECKPOINT) / 5

    ranked = sorted(RECORDS, key=lambda record: -mean(record, "sound_score"))
    assert {record["model"].endswith("Instruct") for record in ranked[:2]} == {True}
    assert all(mean(record, "sound_score") <= 0.05 for record in ranked if record["is_trivial"])


def test_they_change_nothing_about_the_teams_rows(ctg, tmp_path):
    runs = tmp_path / "runs"
    for name, share in (("good", 0.9), ("poor", 0.01)):
        save_run(runs, obeys_sometimes(share), "ctg_checkpoint", name)
    plain = ctg("leaderboard", runs, "--append", tmp_path / "plain.csv").out.splitlines()
    shown = ctg("leaderboard", runs, "--reference", "--append", tmp_path / "with.csv").out
    assert (tmp_path / "plain.csv").read_text() == (tmp_path / "with.csv").read_text()
    assert shown.splitlines()[-1] == plain[-1]
    assert max(map(len, shown.splitlines())) <= 80
    assert "Note:" not in shown

    tasks = next(r for r in RECORDS if r["model"].endswith("360M-Instruct"))["tasks"]
    mean = sum(tasks[task]["figures"]["sound_score"][0] for task in CHECKPOINT) / 5
    assert re.search(rf"^- +SmolLM2-360M-Instruct +{100 * mean:.1f}%", shown, re.M)
    assert re.search(r"^- +Best trick per task +[\d.]+%!", shown, re.M)


@pytest.fixture(scope="module")
def stories(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stories")
    save_run(folder, obeys, "ctg_len,ctg_order", "ours")
    return folder


def test_published_rows_name_their_source_and_have_no_score_or_rank(ctg, stories):
    rows = json.loads(ctg("leaderboard", stories, "--reference", "--format", "json").out)
    (gpt,) = [row for row in rows if row["model"] == "GPT-4"]
    assert "arXiv 2310.16343" in gpt["reference"]
    assert (gpt["rank"], gpt["group"], gpt["score"]["value"]) == (None, None, None)
    found = {task: each["metrics"]["csr"]["value"] for task, each in gpt["tasks"].items()}
    assert found == {"ctg_len": 0.12, "ctg_order": 0.8}
    assert [row["model"] for row in rows if "reference" not in row] == ["ours"]
    assert "GPT-4o" not in {row["model"] for row in rows}


def test_every_format_shows_them(ctg, stories, tmp_path):
    for options in (["--detail"], ["--format", "md"], ["--format", "latex"], []):
        assert "Published in arXiv" in ctg("leaderboard", stories, "--reference", *options).out
    text = ctg("leaderboard", stories, "--reference", "--format", "csv").out
    sources = {row["model"]: row["reference"] for row in csv.DictReader(io.StringIO(text))}
    assert (sources["ours"], sources["ChatGPT"][:9]) == ("", "Published")
    results.report(stories, tmp_path / "page.html")
    assert all(name in section_of(tmp_path / "page.html") for name in ("Vicuna-13B", "fixed story"))


def test_the_report_has_the_real_models_that_ran_the_same_tasks(tmp_path):
    save_run(tmp_path / "runs", obeys, "ctg_checkpoint", "ours")
    results.report(tmp_path / "runs", tmp_path / "page.html")
    section = section_of(tmp_path / "page.html")
    assert all(each["model"].split("/")[-1] in section for each in RECORDS)


def test_a_chosen_column_is_the_same_figure_or_a_dash(ctg, stories):
    columns = ["--column", "R=ctg_len/pearson", "--column", "Near=csr_pm1"]
    out = ctg("leaderboard", stories, "--reference", *columns).out
    assert re.search(r"^- +GPT-4 +- +0\.70 +-$", out, re.M), out


def test_other_settings_and_the_doubtful_row_are_marked(ctg, tmp_path, upstream):
    save_run(
        tmp_path, obeys, "ordered_commongen", "ours", limit=48, metadata={"ctg_cleanup": False}
    )
    out = " ".join(ctg("leaderboard", tmp_path, "--reference").out.split())
    assert "The other runs have another version of the prompts or the scoring." in out
    detail = " ".join(ctg("leaderboard", tmp_path, "--reference", "--detail").out.split())
    assert "other runs differ in whether talk and reasoning are checked" in detail
    assert "GPT-4o: unconfirmed" in out


def test_a_trial_is_told_that_the_rows_had_other_prompts(ctg, tmp_path):
    save_run(tmp_path, obeys, "ctg_quick_len", "ours", limit=5)
    done = ctg("leaderboard", tmp_path, "--reference")
    assert "ranked models had other prompts or settings" in done.out
    assert "No reference model has run these tasks" in done.err
