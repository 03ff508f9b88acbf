"""Our runs, read as other tools read those of any lm-eval task."""

import json
import math
from pathlib import Path

import pytest

from ctg_tasks import results
from ctg_tasks.metrics.catalog import METRICS, Mean
from tests.chat_server import completion, serving
from tests.models import saved_samples
from tests.other_readers import check_rows_give_the_figures, numbers_by_metric
from tests.scripted import FILLER, obeying, obeys_sometimes, save_run
from tests.soundness.test_sound_score import fills_a_frame, suite, writes

STORED = Path(__file__).parents[1] / "stored"
TASK = "ctg_checkpoint_insen"


def rows_of(folder):
    return list(saved_samples(folder).values())


def test_a_row_has_the_score_that_its_answer_gets_among_the_others(tmp_path):
    """Half of the answers keep their constraint with one wording, which no row shows alone."""

    def half_reused(rule, doc):
        return (fills_a_frame if rule["words"][0] < "do" else writes)(rule)

    save_run(tmp_path / "runs", half_reused, "ours", include_path=suite(tmp_path))
    rows = rows_of(tmp_path / "runs")
    assert {row["metrics"][0] for row in rows} == {"sound_score"}
    assert {(row["csr"], row["sound_score"]) for row in rows} == {(1, 0), (1, 1), (0, 0)}
    zeroed = [row["ctg_verdict"] for row in rows if row["csr"] > row["sound_score"]]
    assert {verdict["fault"] for verdict in zeroed} == {"frame"}
    assert numbers_by_metric(rows).keys() == {
        *("sound_score", "csr", "partial_credit"),
        *("invalid_rate", "cut_off_rate", "degenerate_rate"),
    }
    check_rows_give_the_figures(tmp_path / "runs")


@pytest.mark.without_soundness
@pytest.mark.parametrize("samples", [1, 3])
def test_the_stock_command_and_scoring_again_give_the_same_numbers(tmp_path, samples):
    tasks, settings = "ctg_checkpoint_len,ctg_checkpoint_ordered", {"ctg_samples": samples}
    save_run(tmp_path / "runs", obeys_sometimes(0.6), tasks, metadata=settings, limit=24)
    again = results.rescore(tmp_path / "runs")
    before, after = (numbers_by_metric(rows_of(folder)) for folder in (tmp_path / "runs", again))
    assert before == after
    assert 0 < sum(before["sound_score"]) < 48
    assert before.keys().isdisjoint({"pbleu", "pearson", "pass_all"})
    check_rows_give_the_figures(tmp_path / "runs")
    check_rows_give_the_figures(again)


@pytest.mark.without_soundness
def test_a_prompt_that_does_not_count_has_no_number(tmp_path):
    prompts = results.export("ctg_conversation")
    answered = [row | {"response": FILLER} for row in prompts]
    results.score("ctg_conversation", answered, tmp_path, model="m")
    rows = rows_of(tmp_path)
    controls = [row for row in rows if json.loads(row["doc"]["tags"]).get("arm") == "control"]
    assert 0 < len(controls) < len(rows)
    assert {(row["sound_score"], "sound_score" in row["metrics"]) for row in controls} == {
        (None, False)
    }
    check_rows_give_the_figures(tmp_path)


@pytest.mark.without_soundness
@pytest.mark.parametrize("options", [(), ("--precision", 0.2), ("--retries", 1)])
def test_runs_of_ctg_run(ctg, tmp_path, options):
    rules = {row["prompt"]: json.loads(row["constraint"]) for row in results.export(TASK)}
    with serving() as server:
        server.script = lambda prompt, settings: completion(
            obeying(rules[prompt.conversation[0]], late=len(prompt) % 2)
        )
        command = "run", "m", "--base-url", server.url, "--tasks", TASK, "-o", tmp_path
        done = ctg(*command, *options)
    assert done.status == 0, done.err
    check_rows_give_the_figures(tmp_path)
    if "--retries" in options:
        (path,) = tmp_path.rglob("retries_*.jsonl")
        _, *turns = map(json.loads, path.read_text().splitlines())
        passes = [row["ctg_verdict"]["passed"] for row in turns]
        assert numbers_by_metric(turns)["sound_score"] == passes


@pytest.mark.parametrize("release", ["format_1", "release_0_2", "release_0_3"])
def test_scoring_an_old_run_again_brings_it_to_todays_form(tmp_path, release):
    again = results.rescore(STORED / release / "runs", tmp_path / "again")
    check_rows_give_the_figures(again)
    (path,) = again.rglob("results_*.json")
    configs = json.loads(path.read_text())["configs"].values()
    assert {config["metadata"]["ctg"]["format"] for config in configs} == {2}


def test_an_answer_that_could_not_be_checked_gets_no_zero(tmp_path, monkeypatch):
    monkeypatch.setattr("ctg_tasks.scoring.judging.judge", None)
    save_run(tmp_path, obeys_sometimes(1), TASK, limit=2)
    assert [(row["metrics"], row["csr"]) for row in rows_of(tmp_path)] == [([], None)] * 2


@pytest.mark.parametrize("value", [lambda row: row.verdict.measured["none"], lambda row: math.nan])
def test_a_metric_that_fails_costs_no_row(tmp_path, monkeypatch, value):
    monkeypatch.setitem(vars(METRICS["csr_only"]), "compute", Mean(value))
    save_run(tmp_path, obeys_sometimes(1), TASK, limit=2)
    found = numbers_by_metric(rows_of(tmp_path))
    assert (found["csr"], "csr_only" in found) == ([1, 1], False)
