"""Saved verdicts in leaderboards, boards, comparisons and re-scored runs."""

import csv
import json

import pytest

from ctg_tasks import CTGError, results
from ctg_tasks.runs.reader import load_runs
from tests.sense.scripted_judges import MARK, add_verdicts, save_answers

pytestmark = pytest.mark.without_soundness

LEXICAL, TASKS = "ctg_quick_lexical", "ctg_quick_lexical,ctg_quick_order"


def rightly(outcome):
    return MARK not in outcome.answer, "A reason."


@pytest.fixture
def models(tmp_path):
    shares = {"a": (0.8, 0.0), "b": (0.9, 0.6), "c": (0.7, 0.1), "d": (1.0, 0.0)}
    return [save_answers(tmp_path / "runs", name, TASKS, *own) for name, own in shares.items()]


def test_only_the_rows_of_one_judge_are_ranked_together(models):
    a, b, c, _ = models
    with pytest.raises(CTGError, match="ctg judge"):
        results.leaderboard(models, sort="sensible_score")
    add_verdicts([a, b], rightly)
    add_verdicts([b, c], rightly, "other")
    add_verdicts([a], rightly, "third")
    add_verdicts([a, b], rightly)
    board = results.leaderboard(models, sort="sensible_score")
    places = [[(row.identity.model, row.rank) for row in group.rows] for group in board.groups]
    assert places == [[("a", 1), ("b", 2)], [("c", 1)], [("d", None)]]
    assert "rejected 5% of the sensible texts and accepted 10%" in board.rows[0].notes[-1]
    assert [row.identity.model for row in results.leaderboard(models).rows] == list("dbac")
    # The cache of scores sees new verdicts, and the figures outlive the samples.
    add_verdicts([a, b], lambda outcome: (False, ""))
    assert results.leaderboard(models, sort="sensible_score").rows[0].score.value == 0
    for path in c.glob("samples*"):
        path.unlink()
    assert results.leaderboard(c, sort="sensible_score").rows[0].score.value == pytest.approx(
        board.rows[2].score.value
    )


def test_compare_adds_the_figures_of_a_shared_judge_and_moves_no_other(models, ctg):
    a, b, c, _ = models
    before = results.compare(a, b)
    add_verdicts([a, b], rightly)
    add_verdicts([b, c], rightly, "other")
    after = results.compare(a, b)
    assert [
        row for row in after.to_list() if not row["metric"].startswith("sens")
    ] == before.to_list()
    fall = after.changes[-1]
    assert (fall.task, fall.metric) == ("overall", "sensible_score")
    assert fall.high < -0.3
    for options in ([], ["--format", "md"]):
        done = ctg("compare", a, b, "--fail-on-regression", *options)
        assert done.status == 0
        assert "Overall sensible score" in done.out
    apart = results.compare(a, c)
    assert not any(change.metric.startswith("sens") for change in apart.changes)
    assert "no one judge has read both" in apart.notes[0]


@pytest.mark.parametrize("columns", [None, {"Sense": "sensible_score"}])
def test_a_board_has_the_figures_of_one_judge(models, tmp_path, columns):
    a, b, c, _ = models
    add_verdicts([a, b], rightly)
    add_verdicts(c, rightly, "other")
    file = tmp_path / "board.csv"
    results.append_to_board(results.leaderboard([a, b]), file, columns=columns)
    rows = {row["model"]: row for row in csv.DictReader(file.read_text("utf-8-sig").splitlines())}
    header = "Sense" if columns else f"{LEXICAL}/sensible_score"
    assert float(rows["a"][header]) > 0.7 > 0.5 > float(rows["b"][header])
    assert not results.append_to_board(results.leaderboard([a, b]), file, columns=columns)
    with pytest.raises(CTGError, match=r"not comparable .*\(other #"):
        results.append_to_board(results.leaderboard(c), file, columns=columns)


def test_rescoring_keeps_the_verdicts_on_unchanged_answers(tmp_path):
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, senseless=0.5)
    add_verdicts(folder, rightly)
    add_verdicts(folder, rightly, "other")
    (before,), (after,) = (load_runs(p).runs for p in (folder, results.rescore(folder)))
    assert after.judgements == before.judgements
    assert after.figures["sensible_score"] == before.figures["sensible_score"]
    before.samples_path.write_text(before.samples_path.read_text().replace(MARK, "today"))
    (changed,) = load_runs(results.rescore(folder, tmp_path / "again")).runs
    assert changed.judgement.verdicts == [v for v in before.judgement.verdicts if v.sensible]
    assert changed.judgement.unasked == 100 - len(changed.judgement.verdicts) > 0


def test_verdicts_of_another_run_a_later_release_or_no_run_harm_nothing(models, ctg):
    a, b, *_ = models
    add_verdicts([a, b], rightly)
    of_a, of_b = (next(folder.glob(f"verdicts_{LEXICAL}*")) for folder in (a, b))
    (b / "verdicts_task_2999-01-01T00-00-00.jsonl").touch()
    later = json.dumps(json.loads(of_b.read_text()) | {"format": 2})
    for text, skipped in ((of_a.read_text(), 0), (later, 1), (later[:200], 1)):
        of_b.write_text(text)
        store = load_runs(b)
        assert [bool(run.judgement) for run in store.runs] == [False, True]
        assert len(store.skipped) == skipped
        assert ctg("compare", a, b, "--fail-on-regression").status == 0
