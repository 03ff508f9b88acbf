"""Reliability and cost beside the score, Markdown, and the lines that end a gate and a job."""

import csv
import json
import logging
import random
import re

import pytest
from markdown_it import MarkdownIt

from ctg_tasks import CTGError, results
from ctg_tasks.core.completion import Completion, Usage
from tests.scripted import FILLER, obeying, obeys_sometimes, save_run

pytestmark = pytest.mark.without_soundness

TASKS = "ctg_quick_len,ctg_quick_order"
HOSTILE = "<b>x|y*z*@team"


def using(tokens, script):
    return lambda rule, doc: Completion(script(rule, doc), None, "stop", Usage(tokens, 10))


def by_chance(rate, seed):
    chance = random.Random(seed)
    return using(5, lambda rule, doc: obeying(rule) if chance.random() < rate else FILLER)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, share, tokens in (("wordy", 0.8, 1200), (HOSTILE, 0.72, 30), ("weak", 0.3, 30)):
        save_run(folder / str(share), using(tokens, obeys_sometimes(share)), TASKS, name)
    return folder


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled")
    for seed, samples in ((1, 2), (2, 3)):
        options = {"metadata": {"ctg_samples": samples}, "torch_random_seed": seed}
        save_run(folder / str(seed), by_chance(0.7, seed), TASKS, "model", **options)
    return folder


def rendered(markdown):
    """The rows of its tables, and its last paragraph."""
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    rows = [re.findall(r"<t[hd][^>]*>(.*)</t", row) for row in html.split("<tr>")[1:]]
    return rows, re.findall(r"<p>(.*)</p>", html)[-1]


def test_markdown_is_the_terminals_table_and_verdict(ctg, runs):
    terminal = ctg("leaderboard", runs).out
    rows, verdict = rendered(ctg("leaderboard", runs, "--format", "md").out)
    assert rows[0] == [
        "Rank",
        "Model",
        "Score",
        "Sentence length",
        "Word order",
        "Tokens per answer",
    ]
    assert [row[1] for row in rows[1:]] == ["wordy", "&lt;b&gt;x|y*z*@team", "weak"]
    assert [row[-1] for row in rows[1:]] == ["1,200", "30", "30"]
    assert re.search(" +".join(rows[1]), terminal)
    assert verdict.startswith("<strong>wordy is ahead of &lt;b&gt;x|y*z*@team by")
    assert "ctg_quick_len sound_score" in ctg("leaderboard", runs, "--format", "md", "--detail").out


def test_tokens_are_shown_even_where_the_tasks_fill_the_terminal(ctg, runs, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert re.search(r"wordy +1,200", ctg("leaderboard", runs).out)


def test_cost_reaches_json_and_a_board(ctg, runs, tmp_path):
    first = json.loads(ctg("leaderboard", runs, "--format", "json", "--price", "2,10").out)[0]
    answers = sum(task["prompts"] for task in first["tasks"].values())
    money = answers * (10 * 2 + 1200 * 10) / 1e6
    assert (first["cost"]["tokens"], first["cost"]["money"]) == (
        1200 * answers,
        pytest.approx(money),
    )
    board = tmp_path / "board.csv"
    columns = ["--column", "Tokens=tokens_per_answer", "--column", "Euro=money"]
    assert "Add --price" in ctg("leaderboard", runs, "--append", board, *columns).err
    assert ctg("leaderboard", runs, "--append", board, *columns, "--price", "2,10").status == 0
    row = next(csv.DictReader(board.open()))
    assert (float(row["Tokens"]), float(row["Euro"])) == pytest.approx((1200, money), abs=1e-4)


def test_a_comparison_in_markdown(ctg, runs):
    rows, verdict = rendered(ctg("compare", runs / "0.8", runs / "0.3", "--format", "md").out)
    titles = ["Overall score", "Sentence length (a regression)", "Word order (a regression)"]
    assert [row[0] for row in rows[1:]] == titles
    assert verdict.startswith("<strong>B is worse than A, by")
    detail = ctg("compare", runs / "0.8", runs / "0.3", "--format", "md", "--detail").out
    assert "Sentence length: cut off" in detail


@pytest.mark.parametrize("format", ["table", "md"])
@pytest.mark.parametrize(
    ("b", "tolerance", "status", "line"),
    [
        ("0.3", 0, 1, "Gate failed: the overall score, Sentence length and Word order fell beyond"),
        ("0.3", 0.6, 0, "is shown to have fallen by more than the tolerance of 60 points."),
        ("0.8", 0, 0, "Gate passed: neither the overall score nor a task fell beyond noise."),
    ],
)
def test_the_gate_ends_with_its_result_and_why(ctg, runs, format, b, tolerance, status, line):
    options = ["--fail-on-regression", "--tolerance", tolerance, "--format", format]
    done = ctg("compare", runs / "0.8", runs / b, *options)
    assert (done.status, line in done.out.splitlines()[-1]) == (status, True)


def test_runs_with_two_seeds_compare_and_neither_displaces_the_other(ctg, sampled):
    board = results.leaderboard(sampled)
    assert (len(board.groups), board.superseded) == (1, [])
    assert sorted(row.identity.label for row in board.rows) == ["model (seed 1)", "model (seed 2)"]
    assert [row.place for row in board.rows] == ["1–2", "1–2"]
    comparison = results.compare(sampled / "1", sampled / "2")
    assert (comparison.verdict, comparison.flips, comparison.refused) == ("same", [], [])
    shown = " ".join(ctg("leaderboard", sampled / "2").out.split())
    assert "3 samples of each prompt, at temperature 1.0" in shown
    assert "Unreliable" in shown


def test_a_board_keeps_reliability_over_other_numbers_of_samples_apart(sampled, tmp_path):
    board = results.leaderboard(sampled)
    results.append_to_board(board, tmp_path / "all.csv")
    rows = {row["revision"]: row for row in csv.DictReader((tmp_path / "all.csv").open())}
    filled = [bool(rows["seed 1"][f"ctg_quick_len/pass_all_{k}"]) for k in (2, 3)]
    assert filled == [True, False]
    with pytest.raises(CTGError, match="3 samples"):
        results.append_to_board(board, tmp_path / "own.csv", columns={"Always": "pass_all"})


def test_a_job_of_lm_eval_ends_with_the_leaderboards_score(ctg, tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        save_run(tmp_path, obeys_sometimes(0.5), TASKS)
    (line,) = (text for text in caplog.messages if text.startswith("ctg-tasks:"))
    score = re.search(
        r"scripted scores (.*?\))", " ".join(ctg("leaderboard", tmp_path).out.split())
    )[1]
    assert f"is {score}, the mean sound_score of 2 tasks. Next: ctg leaderboard {tmp_path}" in line
