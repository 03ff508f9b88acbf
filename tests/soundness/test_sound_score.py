"""`sound_score`, from a verdict to a team's board, with real sentences against junk."""

import csv
import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctg_tasks import CTGError, check, check_many, results
from ctg_tasks.soundness import english
from ctg_tasks.training import evaluate_function
from tests.models import run, saved_samples, two_processes
from tests.scripted import ScriptedLM, evaluate, save_run, scores, sentence_with

STORED = Path(__file__).parents[1] / "stored" / "release_0_2"
WRITTEN = {
    ("baker", "bread"): "The baker took the bread out of the oven.",
    ("dog", "ball"): "A small dog chased the ball across the park.",
    ("rain", "roof"): "All night long, rain drummed on the tin roof.",
    ("child", "kite"): "The child laughed as her kite rose into the sky.",
    ("train", "station"): "Our train pulled into the station ten minutes late.",
    ("doctor", "patient"): "After lunch, the doctor spoke kindly to each patient.",
    ("farmer", "field"): "An old farmer was working in his field.",
    ("cat", "window"): "My cat likes to sleep by the window.",
    ("teacher", "book"): "Their teacher read them a book about whales.",
    ("boat", "river"): "We watched a boat drift down the river.",
    ("cook", "soup"): "The cook added salt and served the stew.",
    ("girl", "piano"): "Every evening the girl plays her violin.",
}
RULE = {"kind": "keywords", "words": ["dog", "ball"]}
SALAD = "Across the ball a chased park dog the small."


def writes(rule, doc=None):
    return WRITTEN[tuple(rule["words"])]


def fills_a_frame(rule, doc=None):
    return sentence_with(rule["words"])


def shuffles(rule, doc=None):
    words = f"{writes(rule).lower()[:-1]} the of was to {' '.join(rule['words'])}".split()
    return " ".join(sorted(set(words))).capitalize() + "."


def suite(folder, extra=""):
    rows = ({"constraint": {"kind": "keywords", "words": words}} for words in WRITTEN)
    (folder / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    head = "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\n"
    (folder / "ours.yaml").write_text(f"{head}suite: {{file: items.jsonl, {extra}}}")
    return str(folder)


@pytest.fixture
def runs(tmp_path):
    """A checkpoint that writes, and a later one that keeps every constraint with junk."""
    for step, script in ((1, writes), (2, fills_a_frame)):
        name = f"model/checkpoint-{step}"
        save_run(tmp_path / "runs" / str(step), script, "ours", name, include_path=suite(tmp_path))
    return tmp_path / "runs"


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (writes(RULE), ""),
        ("The weather was fine.", ""),
        (SALAD, "not English"),
        ("The dog has a ball. " * 9, "loop"),
        ("I'm sorry, but I can't write that.", "refusal"),
    ],
)
def test_a_verdict_says_whether_it_is_sound_and_why_not(ctg, response, fault):
    verdict = pickle.loads(pickle.dumps(check(RULE, response)))
    assert (verdict.sound, verdict.fault) == (not fault, fault)
    (shown,) = json.loads(ctg("check", json.dumps(RULE), response, "--format", "json").out)
    assert (shown["sound"], shown["fault"]) == (not fault, fault)
    done = ctg("check", json.dumps(RULE), response)
    assert (done.status, done.out[:4]) == ((0, "PASS") if verdict.succeeded else (1, "FAIL"))
    assert ("scores 0" in done.out) == bool(fault and verdict.usable)


def test_check_loads_no_model_until_it_is_asked_for_soundness():
    program = f"import sys, ctg_tasks; assert ctg_tasks.check({RULE}, {SALAD!r}).passed"
    program += f"; assert ctg_tasks.check({RULE}, {SALAD!r}, english=False).sound"
    subprocess.run(
        [sys.executable, "-c", f"{program}; assert 'torch' not in sys.modules"], check=True
    )


def test_check_many_gives_the_verdicts_of_check():
    rules = [{"kind": "keywords", "words": words} for words in WRITTEN]
    answers = [f"She wrote about the {a} and the {b} in her diary." for a, b in WRITTEN]
    assert all(verdict.sound for verdict in check_many(rules, answers))


@pytest.mark.parametrize(("headline", "value"), [("csr", 10 / 12), ("coverage", 11 / 12)])
def test_it_is_the_headline_of_sound_answers(tmp_path, headline, value):
    folder = suite(tmp_path, f"metrics: [{headline}]")
    for script, expected in ((writes, (value, value)), (fills_a_frame, (1, 0)), (shuffles, (1, 0))):
        figures = scores(evaluate(script, "ours", include_path=folder), "ours")
        assert (figures[headline], figures["sound_score"]) == pytest.approx(expected)


def test_the_test_of_english_can_be_turned_off_and_the_signature_says_so(tmp_path):
    save_run(tmp_path / "a", shuffles, "ours", include_path=suite(tmp_path, "english: false"))
    save_run(tmp_path / "b", shuffles, "ours", None, include_path=suite(tmp_path))
    off = results.rescore(tmp_path / "b", settings={"ctg_english": False})
    for folder in (tmp_path / "a", results.rescore(tmp_path / "a"), off):
        (row,) = results.leaderboard(folder).rows
        assert (row.score.value, "english:off" in row.runs["ours"].record.signature) == (1, True)
    (row,) = results.leaderboard(tmp_path / "b").rows
    assert (row.score.value, english.REVISION[:8] in row.runs["ours"].record.signature) == (0, True)


def test_it_decides_places_the_gate_and_the_best_step(ctg, runs):
    assert [row.identity.step for row in results.leaderboard(runs).rows] == [1, 2]
    papers = results.leaderboard(runs, sort="headline").rows
    assert [(row.identity.step, row.score.value) for row in papers] == [(2, 1), (1, 10 / 12)]
    steps = results.compare_steps(runs)
    assert (steps.best, steps.falls, steps.headlines[2]) == (1, {"ours": [2]}, 1)
    gate = ctg("compare", runs / "1", runs / "2", "--fail-on-regression")
    assert (gate.status, "right for A, wrong for B: 10" in gate.out) == (1, True)
    assert "but it scores 0: one wording is reused for many prompts" in " ".join(gate.out.split())


def test_the_samples_and_the_report_give_the_fault(runs, tmp_path):
    verdicts = [row["ctg_verdict"] for row in saved_samples(runs / "2").values()]
    found = {(v["passed"], v["sound"], v["fault"], v["sound_score"]) for v in verdicts}
    assert found == {(True, False, "frame", 0)}
    results.report(runs, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert re.search(r"best training step of model is 1, with 83.3%", page)
    assert "one wording is reused for many prompts (12)</a>" in page


def test_it_is_the_score_in_training(tmp_path):
    def generate(prompts, **options):
        return [sentence_with(prompt.split('"')[1::2]) for prompt in prompts]

    figures = evaluate_function(generate, "ours", include_path=suite(tmp_path))
    assert (figures["ours/csr"], figures["ctg_score"]) == (1, 0)


def test_a_missing_model_costs_no_generation(tmp_path, monkeypatch):
    monkeypatch.setattr(english, "NAME", "not a name")
    monkeypatch.setattr(
        "ctg_tasks.harness.task.load_english_test", english.load_english_test.__wrapped__
    )
    with pytest.raises(CTGError, match="ctg setup"):
        evaluate(model := ScriptedLM(writes), "ours", include_path=suite(tmp_path))
    assert not model.requests


def test_a_failure_of_the_model_loses_no_response_and_gives_no_figure(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(english.EnglishTest, "passes", None)
        save_run(tmp_path / "runs", writes, "ours", include_path=suite(tmp_path))
    assert results.leaderboard(tmp_path / "runs").rows[0].rank is None
    assert results.leaderboard(results.rescore(tmp_path / "runs")).rows[0].score.value == 10 / 12


IN_TWO_PROCESSES = """
import torch.distributed as dist
from ctg_tasks.harness.evaluation import load_tasks
from ctg_tasks.harness.options import Options

dist.init_process_group("gloo")
task = load_tasks(Options("ours.yaml", settings={"ctg_english": False}))["tasks"]["ours"]
task.build_all_requests(rank=dist.get_rank(), world_size=2, limit=4)
for request in task.instances:
    words = " and the ".join(request.args[0].split('"')[1::2])
    request.resps.append(f"Yesterday my uncle painted a large picture of the {words}.")
task.apply_filters()
verdict = task.process_results(request.doc, [request.filtered_resps["none"]])["ctg_verdict"]
assert verdict["fault"] == "frame"
dist.barrier()
dist.destroy_process_group()
"""


def test_a_frame_shows_across_processes(tmp_path):
    suite(tmp_path)
    (tmp_path / "each.py").write_text(IN_TWO_PROCESSES)
    run(two_processes("each.py"), tmp_path, GLOO_SOCKET_IFNAME="lo")


@pytest.fixture
def rescored(tmp_path):
    return results.rescore(STORED / "runs", tmp_path / "new")


def test_a_run_of_0_2_is_ranked_apart_and_told_to_rescore(ctg, rescored):
    new, old = results.leaderboard([STORED / "runs", rescored]).groups
    assert {metric for _, metric in new.ranked_by} == {"sound_score"}
    assert "sound_score" not in {metric for _, metric in old.ranked_by}
    for folders in ([STORED / "runs"], [STORED / "runs", rescored]):
        assert "`ctg rescore` fixes" in " ".join(ctg("leaderboard", *folders).out.split())


def test_a_board_of_0_2_keeps_its_score_in_a_column_of_its_own(tmp_path, rescored):
    path = Path(shutil.copy(STORED / "board.csv", tmp_path))
    (before,) = csv.DictReader(path.read_text("utf-8").splitlines())
    results.append_to_board(board := results.leaderboard(rescored), path)
    old, new = csv.DictReader(path.read_text("utf-8").splitlines())
    assert (old["ctg_score"], old["ctg_headline_score"]) == ("", before["ctg_score"])
    assert float(new["ctg_score"]) == pytest.approx(board.rows[0].score.value, abs=2e-4)
    assert not new["ctg_headline_score"]
    assert not results.append_to_board(board, path)


def test_a_teams_column_never_gets_the_other_meaning(tmp_path, runs, monkeypatch):
    path, board = Path(shutil.copy(STORED / "team.csv", tmp_path)), results.leaderboard(runs)
    for name in ("score", "ours"):
        with pytest.raises(CTGError, match="Use a new column, or name what this one holds"):
            results.append_to_board(board, path, columns={"CTG": name})
    assert path.read_bytes() == (STORED / "team.csv").read_bytes()
    results.append_to_board(board, path, columns={"CTG": "headline", "New": "score"})
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
    assert [(row["CTG"], row["New"]) for row in rows[1:]] == [("0.8333",) * 2, ("1.0000", "0.0000")]
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path / "a teammate's"))
    with pytest.raises(CTGError, match="may not compare"):
        results.append_to_board(
            results.leaderboard(STORED / "runs"), path, columns={"New": "score"}
        )
