import csv
import json
import math
from dataclasses import replace

import pytest

from ctg_tasks import results
from ctg_tasks.core.settings import Settings
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.tasks.item import Message
from ctg_tasks.tasks.shipped import SOURCES
from tests.models import saved_results
from tests.scripted import ScriptedLM, obeying, obeys, obeys_sometimes, save_run, scores


def untidy(rule, doc):
    answer = obeys_sometimes(0.6)(rule, doc)
    return [f"Sure! Here is one:\r\n\r\n{answer}", answer, None][len(doc["prompt"]) % 3]


def test_unchanged_settings_give_exactly_the_live_scores_and_change_no_file(tmp_path):
    live = save_run(tmp_path / "run", untidy, "ctg_structural,ctg_quick_ordered", limit=99)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.json*")}
    again = saved_results(results.rescore(tmp_path / "run"))
    assert set(again["results"]) == set(live["results"])
    for task in live["results"]:
        expected = {k: None if math.isnan(v) else v for k, v in scores(live, task).items()}
        assert scores(again, task) == expected
    assert all(path.read_bytes() == data for path, data in before.items())
    assert len(results.leaderboard(tmp_path).rows) == 1
    with pytest.raises(ValueError, match="not empty"):
        results.rescore(tmp_path / "run")


def test_other_settings_give_the_scores_of_a_live_run_with_them(ctg, tmp_path):
    save_run(tmp_path / "run", untidy, "ctg_len")
    live = save_run(tmp_path / "live", untidy, "ctg_len", metadata={"ctg_cleanup": False})
    ctg("rescore", tmp_path / "run", "-o", tmp_path / "raw", "--metadata", '{"ctg_cleanup": false}')
    raw = saved_results(tmp_path / "raw")
    assert scores(raw, "ctg_len") == scores(live, "ctg_len")
    assert scores(raw, "ctg_len") != scores(saved_results(tmp_path / "run"), "ctg_len")
    for run in (raw, live):
        assert run["configs"]["ctg_len"]["metadata"]["ctg"].pop("seconds") > 0
    assert raw["configs"]["ctg_len"]["metadata"] == live["configs"]["ctg_len"]["metadata"]
    assert "needs a new run" in ctg("rescore", tmp_path / "run", "--metadata", "ctg_seed=1").err


def answers(ctg, tasks, *options):
    rows = [json.loads(line) for line in ctg("export", tasks, *options).out.splitlines()]
    return [{**row, "response": obeying(json.loads(row["constraint"]))} for row in rows]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.mark.without_soundness
def test_exported_prompts_are_scored_and_rank_beside_live_runs(ctg, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = answers(ctg, "ctg_quick")
    with (tmp_path / "theirs.csv").open("w", encoding="utf-8-sig", newline="") as file:
        lines = [(row["id"], f"Sure!\n\n{row['response']}") for row in reversed(rows)]
        csv.writer(file, delimiter=";").writerows([("ID", "Response"), *lines])
    assert ctg("score", "ctg_quick", "theirs.csv", "-o", "runs").status == 0
    save_run(tmp_path / "runs", obeys_sometimes(0.5), "ctg_quick", "ours")
    (group,) = results.leaderboard(tmp_path / "runs").groups
    assert [(row.identity.model, row.rank) for row in group.rows] == [("theirs", 1), ("ours", 2)]
    assert group.rows[0].score.value == 1


def test_missing_repeated_and_unknown_ids_are_reported(ctg, tmp_path):
    rows = answers(ctg, "ctg_quick_len")
    path = write_lines(tmp_path / "r.jsonl", [*rows[1:], rows[5], {"id": 7, "response": ""}])
    done = ctg("score", "ctg_quick_len", path, "--partial", "-o", tmp_path / "runs")
    assert done.status == 2
    for fault in (f'missing: "{rows[0]["id"]}"', f'repeated: "{rows[5]["id"]}"', 'unknown: "7"'):
        assert fault in done.err
    assert not (tmp_path / "runs").exists()

    write_lines(path, rows[1:])
    assert ctg("score", "ctg_quick_len", path).status == 2
    done = ctg("score", "ctg_quick_len", path, "--partial", "-o", tmp_path / "runs")
    assert (done.status, rows[0]["id"] in done.err) == (0, True)
    assert "69 of 70 prompts" in results.leaderboard(tmp_path / "runs").rows[0].notes[0]


@pytest.mark.parametrize(("column", "fault"), [("prompt", "another prompt"), ("task", "the task")])
def test_responses_to_another_tasks_prompts_are_refused(ctg, tmp_path, column, fault):
    rows = answers(ctg, "ordered_commongen_control_builtin", "--limit", 3)
    rows = [{key: row[key] for key in ("id", "response", column)} for row in rows]
    done = ctg("score", "ctg_quick_ordered", write_lines(tmp_path / "r.jsonl", rows), "--partial")
    assert (done.status, fault in done.err) == (2, True)


@pytest.mark.parametrize("missing", [None, math.nan, ""])
def test_a_missing_value_is_an_empty_response(ctg, tmp_path, missing):
    rows = [{**row, "response": missing} for row in answers(ctg, "ctg_quick_len")]
    figures = results.score("ctg_quick_len", write_lines(tmp_path / "r.jsonl", rows))
    assert figures["ctg_quick_len"]["invalid_rate"].value == 1


def test_mostly_unusable_responses_are_warned_of(ctg, tmp_path):
    rows = [{**row, "response": None} for row in answers(ctg, "ctg_quick_len")]
    said = ctg("score", "ctg_quick_len", write_lines(tmp_path / "r.jsonl", rows)).err
    assert "70 of 70 responses hold no answer" in said
    assert "failed requests" in said


def test_no_output_replaces_responses_a_run_or_a_board(ctg, tmp_path):
    runs, board, prompts = tmp_path / "runs", tmp_path / "board.csv", tmp_path / "prompts.jsonl"
    save_run(runs, untidy, "ctg_quick_len", limit=4)
    assert ctg("leaderboard", runs, "--append", board).status == 0
    for task in ("ctg_quick_order", "ctg_quick_len"):
        assert ctg("export", task, "-o", prompts).status == 0
    write_lines(prompts, answers(ctg, "ctg_quick_len"))
    for path in (prompts, board, *runs.rglob("*.json*")):
        before = path.read_bytes()
        for command in (("export", "ctg_quick_len"), ("report", runs)):
            assert ctg(*command, "-o", path).status == 2
        assert path.read_bytes() == before
    assert "JSON Lines" in ctg("export", "ctg_len", "-o", tmp_path / "new.csv").err
    assert "a board is" in ctg("leaderboard", runs, "--append", tmp_path / "new.ods").err
    assert not list(tmp_path.glob("new.*"))


def test_an_item_keeps_its_own_token_limit_when_scored_again_or_elsewhere(tmp_path):
    """Long enough to have met the limit of an opening, but not that of a whole story."""
    task, unending = "ctg_checkpoint_insen", " ".join(f"word{n}" for n in range(90))
    live = save_run(tmp_path / "runs", lambda rule, doc: unending, task)["results"][task]
    again = results.leaderboard(results.rescore(tmp_path / "runs")).rows[0].runs[task]
    rows = [{"id": row["id"], "response": unending} for row in results.export(task)]
    elsewhere = results.score(task, rows)[task]
    assert live["cut_off_rate,none"] == 1
    assert again.figures["cut_off_rate"].value == elsewhere["cut_off_rate"].value == 1


def test_a_later_turn_takes_the_path_of_a_first(tmp_path, monkeypatch):
    later = (Message("assistant", "No."), Message("user", "Try again."))

    items = [
        replace(i, messages=i.messages + later) for i in SOURCES["checkpoint_insen"](Settings())
    ]
    monkeypatch.setitem(SOURCES, "checkpoint_insen", lambda settings: items)
    model = ScriptedLM(obeys)
    save_run(tmp_path / "runs", model, "ctg_checkpoint_insen", apply_chat_template=True)
    first = model.requests[0]
    assert first.args[0] == f"{first.doc['prompt']}\nNo.\nTry again."
    (run,) = results.leaderboard(results.rescore(tmp_path / "runs")).rows[0].runs.values()
    assert {sample.messages[1:] for sample in read_samples(run)} == {later}
