"""Files as earlier versions wrote them. They are never edited."""

import csv
import shutil
from pathlib import Path

from ctg_tasks import results
from tests.models import saved_responses, saved_results

FORMAT_1 = Path(__file__).with_name("format_1")


def test_a_run_opens_whole(tmp_path):
    board = results.leaderboard(FORMAT_1 / "runs")
    (row,) = board.rows
    assert (board.skipped, row.identity.step, row.score.value) == ([], 7, 0.875)
    again = results.rescore(FORMAT_1 / "runs", tmp_path / "again")
    assert saved_responses(again) == saved_responses(FORMAT_1 / "runs")
    assert results.leaderboard(again).rows[0].score.value == 0.875
    figures = saved_results(again)["results"]["ours"]
    assert (figures["cut_off_rate,none"], "degenerate_rate,none" in figures) == (0, True)


def test_a_board_knows_its_run(tmp_path):
    path = shutil.copy(FORMAT_1 / "board.csv", tmp_path)
    (before,) = csv.DictReader(Path(path).read_text().splitlines())
    results.append_to_board(results.leaderboard(FORMAT_1 / "runs"), path)
    (after,) = csv.DictReader(Path(path).read_text().splitlines())
    assert after == before | {"ctg_score": "0.8750", "ctg_score_of": "ours/csr"}


def test_a_suite_gives_the_same_items():
    ids = [row["id"] for row in results.export(str(FORMAT_1 / "ours.yaml"))]
    assert (len(ids), ids[:8]) == (20, list(saved_responses(FORMAT_1 / "runs")))
