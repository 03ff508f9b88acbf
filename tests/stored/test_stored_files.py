"""Files as earlier versions wrote them. They are never edited."""

import csv
import json
import math
import pickle
import shutil
from pathlib import Path

import pytest

from ctg_tasks import results
from ctg_tasks.runs.samples import read_samples
from tests.models import saved_responses, saved_results
from tests.scripted import obeying

FORMAT_1 = Path(__file__).with_name("format_1")


def test_a_run_opens_whole(tmp_path):
    board = results.leaderboard(FORMAT_1 / "runs")
    (row,) = board.rows
    assert (board.skipped, row.identity.step, row.score.value) == ([], 7, 0.875)
    again = results.rescore(FORMAT_1 / "runs", tmp_path / "again")
    assert saved_responses(again) == saved_responses(FORMAT_1 / "runs")
    figures = saved_results(again)["results"]["ours"]
    assert (figures["csr,none"], figures["sound_score,none"]) == (0.875, 0)  # it is one frame
    assert (figures["cut_off_rate,none"], "degenerate_rate,none" in figures) == (0, True)


def test_a_board_knows_its_run(tmp_path):
    path = shutil.copy(FORMAT_1 / "board.csv", tmp_path)
    (before,) = csv.DictReader(Path(path).read_text().splitlines())
    results.append_to_board(results.leaderboard(FORMAT_1 / "runs"), path)
    (after,) = csv.DictReader(Path(path).read_text().splitlines())
    score = {"ctg_headline_score": "0.8750", "ctg_headline_score_of": "ours/csr"}
    assert after == before | score | {"ctg_format_version": "2"}


def test_a_suite_gives_the_same_items():
    ids = [row["id"] for row in results.export(str(FORMAT_1 / "ours.yaml"))]
    assert (len(ids), ids[:8]) == (20, list(saved_responses(FORMAT_1 / "runs")))


RELEASE_0_2 = Path(__file__).with_name("release_0_2")


def test_a_run_of_0_2_has_every_figure_that_it_stored():
    stored = saved_results(RELEASE_0_2 / "runs")["results"]
    board = results.leaderboard(RELEASE_0_2 / "runs")
    figures = {
        (task, f"{name},none"): figure.value
        for task, run in board.rows[0].runs.items()
        for name, figure in run.figures.items()
    }
    assert (board.skipped, len(figures)) == ([], 24)
    assert figures == {(task, name): stored[task][name] for task, name in figures}


def test_its_verdicts_gain_the_causes_that_they_get_today(tmp_path):
    def causes(folder):
        runs = results.leaderboard(folder).rows[0].runs.values()
        outcomes = (sample.outcome for run in runs for sample in read_samples(run))
        return {
            (r.id, r.verdict.reason): (r.verdict.cause, r.completion.token_limit) for r in outcomes
        }

    migrated = causes(RELEASE_0_2 / "runs")
    today = causes(results.rescore(RELEASE_0_2 / "runs", tmp_path / "again"))
    read_alike = migrated.keys() & today.keys()
    assert len(read_alike) >= 23
    assert all(migrated[verdict] == today[verdict] for verdict in read_alike)
    assert len({cause for cause, _ in migrated.values()}) >= 8


@pytest.mark.parametrize(
    ("name", "columns"), [("board.csv", None), ("team.csv", {"CTG": "score", "Notes": "warnings"})]
)
def test_a_board_of_0_2_keeps_its_row_and_figures(tmp_path, name, columns):
    path = Path(shutil.copy(RELEASE_0_2 / name, tmp_path))
    (before,) = csv.DictReader(path.read_text("utf-8").splitlines())
    results.append_to_board(results.leaderboard(RELEASE_0_2 / "runs"), path, columns=columns)
    (after,) = csv.DictReader(path.read_text("utf-8").replace("ctg: ", "").splitlines())
    if not columns:
        assert after.pop("ctg_format_version") > before.pop("ctg_format_version")
        after |= {f"ctg_score{end}": after.pop(f"ctg_headline_score{end}") for end in ("", "_of")}
    warning = "Notes" if columns else "ctg_warnings"  # its words are today's
    assert before.pop(warning).startswith("50% of the answers in Sentence length are degenerate")
    assert after.pop(warning).startswith('50% of the answers in "Sentence length" are repetitive')
    assert after == before


def test_the_prompts_of_0_2_can_be_scored():
    rows = [json.loads(line) for line in (RELEASE_0_2 / "prompts.jsonl").read_bytes().splitlines()]
    answered = [row | {"response": obeying(json.loads(row["constraint"]))} for row in rows]
    scores = results.score("ctg_checkpoint", answered, partial=True)
    assert scores["ctg_checkpoint_insen"]["csr"].value == 1


def test_a_cached_answer_of_0_2_keeps_its_facts():
    answer = pickle.loads((RELEASE_0_2 / "cached_answer.pickle").read_bytes()).upgraded()
    assert (answer.text, answer.usage.completion_tokens, answer.finish_reason) == ("Hi.", 2, "stop")


RELEASE_0_3 = Path(__file__).with_name("release_0_3")


def test_a_run_of_0_3_whose_stories_were_ended_early_opens_and_is_scored_again(ctg, tmp_path):
    def known(folder):
        (row,) = results.leaderboard(folder).rows
        run = row.runs["places"]
        assert run.record.ended_early == 10
        return {name: f.value for name, f in run.figures.items() if not math.isnan(f.value)}

    runs = RELEASE_0_3 / "runs"
    assert known(runs).keys() == {"sound_score", "csr", "invalid_rate"}
    assert known(runs)["csr"] == known(results.rescore(runs, tmp_path / "again"))["csr"] == 2 / 16
    assert "ended early" in ctg("show", runs, "--format", "json").out


def test_ended_stories_that_could_pass_now_cost_no_other_run_its_new_score(tmp_path, caplog):
    for folder in (RELEASE_0_3, FORMAT_1):
        shutil.copytree(folder / "runs", tmp_path / "runs", dirs_exist_ok=True)
    again = results.rescore(tmp_path / "runs", settings={"ctg_cleanup": False})
    assert [list(row.runs) for row in results.leaderboard(again).rows] == [["ours"]]
    assert "ended early as failed could pass now" in caplog.text


def test_a_board_of_0_3_keeps_its_row(tmp_path):
    path = Path(shutil.copy(RELEASE_0_3 / "board.csv", tmp_path))
    results.append_to_board(results.leaderboard(RELEASE_0_3 / "runs"), path)
    assert path.read_bytes() == (RELEASE_0_3 / "board.csv").read_bytes()


@pytest.mark.parametrize("name", ["release_0_3_retries", "format_2"])
def test_a_run_with_retries_opens_and_is_scored_again(name, tmp_path):
    stored = Path(__file__).with_name(name) / "runs"
    for folder in (stored, results.rescore(stored, tmp_path / "again")):
        (row,) = results.leaderboard(folder).rows
        outcomes = [sample.outcome for sample in read_samples(row.runs["pairs"])]
        assert [outcome.sound_score for outcome in outcomes] == [1, 1, 0, 0]
        assert [outcome.verdict.cause for outcome in outcomes[1:3]] == ["", "missing_word"]
        assert [turn.score.value for turn in results.retries(folder)] == [0.5, 0.75, 0.5]
