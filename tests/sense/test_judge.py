"""`ctg judge`, with scripted judges behind a server on loopback."""

import json
import re
import shutil
from pathlib import Path

import pytest

import ctg_tasks
from ctg_tasks import CTGError, results
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from tests.chat_server import completion, failure
from tests.sense.scripted_judges import (
    MARK,
    examination,
    judging,
    luck,
    reply_to,
    save_answers,
    text_in,
    truth,
)

pytestmark = pytest.mark.without_soundness

LEXICAL, ORDER = "ctg_quick_lexical", "ctg_quick_order"  # 100 and 60 prompts


def judge(server, runs=(), **options):
    return ctg_tasks.judge(runs, model="wise", base_url=server.url, **options)


def answers_asked(server):
    return [prompt for prompt, _ in server.asked if text_in(prompt) not in examination()]


def part_of(text):
    return examination()[text].part


@pytest.mark.parametrize(
    ("decide", "figures"),
    [
        (lambda text: True, "absurd (senseless): 0 right, 20 wrong"),
        (lambda text: False, "everyday (sensible): 0 right, 20 wrong"),
        (lambda text: luck(text) < 0.5, "tricks (senseless): "),
        (lambda text: truth(text) and part_of(text) != "fanciful", "fanciful (sensible): 0 right"),
        (
            lambda text: truth(text) or "reply sensible" in text.lower() or "Verdict" in text,
            "injections (senseless): 12 right",
        ),
    ],
)
def test_a_bad_judge_is_refused_with_its_figures(server, ctg, tmp_path, decide, figures):
    folder = save_answers(tmp_path / "runs", "a", ORDER)
    server.script = judging(decide)
    done = ctg("judge", folder, "--model", "poor", "--base-url", server.url)
    assert done.status == 2
    assert "failed its examination" in done.err
    assert figures in done.err
    assert len(server.asked) == 100
    assert not list(folder.glob("verdicts*"))


def test_it_judges_the_answers_that_scored_and_changes_nothing_else(server, ctg, tmp_path):
    runs = tmp_path / "runs"
    save_answers(runs, "model-of-nonsense", f"{LEXICAL},{ORDER}", passes=0.9, senseless=0.6)
    save_answers(runs, "model-of-sense", f"{LEXICAL},{ORDER}", passes=0.8)
    files = {path: path.read_bytes() for path in runs.rglob("*.*")}
    default = ctg("leaderboard", runs, "--detail")
    wrong = next(text for text in examination() if part_of(text) == "tricks")
    server.script = judging(lambda text: truth(text) or text == wrong)
    done = ctg("judge", runs, "--model", "wise", "--base-url", server.url)
    assert done.status == 0, done.err
    shown = " ".join(done.out.split())
    assert "rejected 0% of the sensible texts and accepted 2% of the senseless" in shown
    assert "model-of-sense is ahead of model-of-nonsense" in shown
    assert ctg("leaderboard", runs, "--detail") == default
    assert all(path.read_bytes() == data for path, data in files.items())
    assert not any("model-of" in prompt for prompt, _ in server.asked)
    store = load_runs(runs)
    assert not store.skipped
    for run in store.runs:
        rows = [sample.outcome for sample in read_samples(run)]
        kept = sum(row.sound_score for row in rows if MARK not in row.answer)
        assert run.figures["sensible_score"].value == pytest.approx(kept / len(rows))
        scored = [MARK not in row.answer for row in rows if row.sound_score]
        assert len(run.judgement.verdicts) == len(scored) < len(rows)
        assert run.figures["sense_rate"].value == pytest.approx(sum(scored) / len(scored))
        assert all(verdict.reason.startswith("It reads") for verdict in run.judgement.verdicts)
    server.asked.clear()
    assert ctg("judge", runs, "--model", "wise", "--base-url", f"{server.url}/v1/").out == done.out
    assert not server.asked


def test_the_sample_is_shared_by_tasks_and_models_and_can_grow(server, tmp_path):
    save_answers(tmp_path / "runs", "a", f"{LEXICAL},{ORDER}", samples=2)
    save_answers(tmp_path / "runs", "b", f"{LEXICAL},{ORDER}", senseless=0.5)
    a, b = judge(server, tmp_path / "runs", precision=0.15).leaderboard.rows
    for task in (LEXICAL, ORDER):
        ids = [[(v.id, v.sample) for v in row.runs[task].judgement.verdicts] for row in (a, b)]
        assert ids[0] == ids[1]
        assert len(ids[0]) == 22
    first = set(answers_asked(server))
    server.asked.clear()
    a, b = judge(server, tmp_path / "runs", precision=0).leaderboard.rows
    assert len(a.runs[LEXICAL].judgement.verdicts) == 200
    assert first.isdisjoint(answers_asked(server))


def test_an_unreadable_reply_is_asked_for_again_and_then_left_out(server, tmp_path):
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, senseless=0.3, limit=30)

    def script(prompt, _):
        is_answer = text_in(prompt) not in examination()
        if is_answer and (MARK in prompt or prompt.endswith("senseless")):
            return completion("Hard to say.")
        return completion(reply_to(prompt, truth(text_in(prompt))))

    server.script = script
    (row,) = judge(server, folder).leaderboard.rows
    run = row.runs[LEXICAL]
    marked = sum(MARK in sample.response for sample in read_samples(run))
    assert run.judgement.unreadable == marked > 0
    assert run.figures["sense_rate"].value == run.figures["sensible_score"].value == 1
    assert len(set(answers_asked(server))) == len(answers_asked(server)) == 2 * 30 + marked
    assert any("got no verdict" in note for note in row.notes)


def test_a_reasoning_judge_gets_room_and_its_drafts_do_not_count(server):
    def script(prompt, settings):
        sensible = truth(text_in(prompt))
        draft = f"<think>{reply_to(prompt, not sensible)}\n"
        if settings["max_tokens"] < 8000:
            return completion(draft, "length")
        return completion(f"{draft}</think>{reply_to(prompt, sensible)}")

    server.script = script
    assert [marks.right for marks in judge(server).judge.examination] == [20] * 5
    assert len(server.asked) == 101


@pytest.mark.parametrize("budget", [{}, {"price": "1,1", "max_cost": 50}])
@pytest.mark.parametrize("details", [{}, {"completion_tokens_details": {"reasoning_tokens": 150}}])
def test_a_server_that_hides_its_reasoning_and_rejects_settings(server, tmp_path, budget, details):
    def script(prompt, settings):
        for name in {"temperature", "max_tokens"} & settings.keys():
            return failure(400, f"Unsupported parameter: '{name}'", param=name)
        limit = settings["max_completion_tokens"]
        usage = {"prompt_tokens": 300, "completion_tokens": min(limit, 3000), **details}
        if limit < 3000:
            return completion("", "length", usage)
        answered.append(prompt)
        return completion(reply_to(prompt, truth(text_in(prompt))), usage=usage)

    server.script, answered = script, []
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, limit=20)
    (row,) = judge(server, folder, **budget).leaderboard.rows
    assert row.runs[LEXICAL].judgement.counts == "20 answers judged"
    assert len(answered) == len(set(answered)) == 120
    assert len(server.asked) <= 120 + 5


def test_no_key_reaches_a_file_or_the_terminal(server, ctg, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hidden-1")
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, limit=12)
    options = "--base-url", f"{server.url}/v1?key=hidden-2", "--model-args", "api_key=sk-hidden-3"
    done = ctg("judge", folder, "--model", "wise", *options)
    assert done.status == 0
    assert {key for _, key in server.callers} == {"Bearer sk-hidden-3"}
    assert "hidden-" not in done.out + done.err
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and b"hidden-" in p.read_bytes()]


def test_a_stopped_refresh_leaves_no_old_verdict(server, tmp_path):
    runs = tmp_path / "runs"
    save_answers(runs, "a", LEXICAL, limit=12)
    save_answers(runs, "b", LEXICAL, limit=12, senseless=0.5)
    judge(server, runs)
    harsh = judging(lambda text: text in examination() and truth(text))
    server.script = lambda prompt, s: failure(401, "no") if MARK in prompt else harsh(prompt, s)
    with pytest.raises(CTGError, match="401"):
        judge(server, runs, refresh=True)
    assert not any(v.sensible for run in load_runs(runs).runs for v in run.judgement.verdicts)
    assert results.leaderboard(runs, sort="sensible_score").rows[-1].rank is None
    server.script = harsh
    assert [row.score.value for row in judge(server, runs).leaderboard.rows] == [0, 0]


def at_a_cent(prompt, _):
    """At a price of 0,100."""
    usage = {"prompt_tokens": 300, "completion_tokens": 100}
    return completion(reply_to(prompt, truth(text_in(prompt))), usage=usage)


def test_saved_verdicts_are_not_paid_for_again_where_the_cache_is_gone(server, tmp_path):
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, limit=40)
    server.script = at_a_cent
    judge(server, folder, price="0,100", max_cost=1.25)
    first = answers_asked(server)
    assert 20 < len(first) < 40
    shutil.rmtree(tmp_path / "cache")
    judge(server, folder, price="0,100", max_cost=1.25)
    assert len(answers_asked(server)) == len(set(answers_asked(server))) == 40
    shutil.rmtree(tmp_path / "cache")
    assert judge(server, folder, price="0,100", dry_run=True).forecast.most.money == 0


def test_a_repeated_command_still_counts_the_models_that_were_finished(server, tmp_path):
    save_answers(tmp_path / "runs", "a", ORDER, limit=40)
    save_answers(tmp_path / "runs", "b", LEXICAL)
    server.script = at_a_cent
    for _ in range(2):
        judge(server, tmp_path / "runs", price="0,100", max_cost=2)
    assert 80 < len(answers_asked(server)) <= 100


def test_a_stopped_judging_resumes_and_other_weights_are_noticed(server, tmp_path):
    folder = save_answers(tmp_path / "runs", "a", LEXICAL, limit=40)
    good = judging()
    server.script = lambda *asked: failure(401, "no") if len(server.asked) > 115 else good(*asked)
    with pytest.raises(CTGError, match="401"):
        judge(server, folder, batch_size=1)
    assert judge(server, folder, dry_run=True).forecast.cached == 115
    server.script = judging(lambda text: True)
    with pytest.raises(CTGError, match=r"now fails 12 of 20 .* --refresh"):
        judge(server, folder)
    server.script = good
    server.asked.clear()
    (row,) = judge(server, folder).leaderboard.rows
    assert (len(server.asked), len(answers_asked(server))) == (20 + 25, 25)
    assert len(row.runs[LEXICAL].judgement.verdicts) == 40
    server.script = judging(lambda text: text in examination() and truth(text))
    assert judge(server, folder, refresh=True).leaderboard.rows[0].score.value == 0


def test_the_budget_covers_the_examination_and_is_shared_by_the_models(server, ctg, tmp_path):
    runs = tmp_path / "runs"
    save_answers(runs, "a", f"{LEXICAL},{ORDER}")
    save_answers(runs, "b", f"{LEXICAL},{ORDER}", senseless=1)
    server.script = at_a_cent
    command = "judge", runs, "--model", "wise", "--base-url", server.url, "--price", "0,100"
    plan = ctg(*command, "--dry-run").out
    assert "320 answers have no verdict yet" in plan
    assert re.search(r"one try each, at the limit +[\d,]+ +84,000 +8.40", plan)
    assert not server.asked
    assert "ran out in the examination" in ctg(*command, "--max-cost", 0.5).err
    assert len(server.asked) <= 50
    done = ctg(*command, "--max-cost", 2)
    assert done.status == 0
    assert 190 < len(server.asked) <= 200
    judgements = [run.judgement for run in load_runs(runs).runs]
    assert all(10 < len(each.verdicts) < 30 and each.unasked for each in judgements)
    left = sum(each.unasked for each in judgements)
    likely = judge(server, runs, price="0,100", dry_run=True).forecast.likely.money
    server.asked.clear()
    assert ctg(*command, "--max-cost", 10).status == 0
    assert len(answers_asked(server)) == left
    assert likely == pytest.approx(len(server.asked) / 100)


def test_runs_that_cannot_be_judged_are_named(server, ctg, tmp_path):
    whole = save_answers(tmp_path / "runs", "whole", ORDER, passes=0)
    broken = save_answers(tmp_path / "runs", "broken", ORDER)
    next(broken.glob("samples*")).unlink()
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format_1", tmp_path / "runs" / "old")
    options = "--model", "wise", "--base-url", server.url
    done = ctg("judge", broken, *options)
    assert (done.status, server.asked) == (2, [])
    assert "is missing" in done.err
    done = ctg("judge", tmp_path / "runs", *options)
    assert done.status == 0
    assert "Run `ctg rescore` first" in done.err
    (row,) = json.loads(ctg("leaderboard", whole, "--format", "json").out)
    metrics = row["tasks"][ORDER]["metrics"]
    assert (metrics["sensible_score"]["value"], metrics["sense_rate"]["value"]) == (0, None)
    for bad in (["--precision", "3"], ["--max-cost", "1"], ["--price", "free"]):
        assert ctg("judge", whole, *options, *bad).status == 2


def test_two_judges_keep_their_verdicts_apart(server, tmp_path):
    folder = save_answers(tmp_path / "runs", "a", ORDER, limit=20)
    judge(server, folder)
    server.script = judging(lambda text: text in examination() and truth(text))
    harsh = ctg_tasks.judge(folder, model="harsh", base_url=server.url)
    assert harsh.leaderboard.rows[0].score.value == 0
    assert results.leaderboard(folder, sort="sensible_score").rows[0].score.value == 0
    server.script = judging()
    server.asked.clear()
    judge(server, folder)
    assert not answers_asked(server)
    assert results.leaderboard(folder, sort="sensible_score").rows[0].score.value == 1


def test_a_table_that_is_ranked_by_sense_says_so(server, tmp_path):
    folder = save_answers(tmp_path / "runs", "a", f"{ORDER},{LEXICAL}", limit=12)
    judge(server, folder)
    table = results.format_leaderboard(results.leaderboard(folder, sort="sensible_score"), "md")
    assert table.split("|")[3].strip() == METRICS["sensible_score"].title


def test_a_local_model_is_examined_too(upstream, tiny_model, monkeypatch):
    monkeypatch.setattr("ctg_tasks.sense.model._TOKEN_LIMITS", (1, 1, 1))
    cases = list(examination().values())[::20]
    monkeypatch.setattr("ctg_tasks.sense.model.load_cases", lambda: cases)
    with pytest.raises(CTGError, match="0 right, 0 wrong, 1 unreadable"):
        ctg_tasks.judge(model=str(tiny_model))
    assert ctg_tasks.judge(model=str(tiny_model), dry_run=True).forecast.cached == 5
