"""`ctg run --precision` and `--until-decided`, on a scripted server and on real small models."""

import json
import math
import re
import shutil
from functools import partial
from pathlib import Path
from zlib import crc32

import pytest

from ctg_tasks import results
from tests.chat_server import completion, failure, serving
from tests.models import run, save_tiny_model, saved_responses, two_processes
from tests.scripted import FILLER, sentence_with

TASK, SMALL = "ordered_commongen_long", "ctg_checkpoint_ordered"
SKILLS = {"weak": 0.2, "twin": 0.2, "near": 0.23, "fair": 0.5, "good": 0.8}


def skilled(prompt, settings):
    """Each model passes its own share of the prompts."""
    words = re.search(r"(?:\w+, ){3,}\w+", prompt.conversation[0])[0].split(", ")
    passes = crc32(prompt.encode()) % 1000 < 1000 * SKILLS[settings["model"]]
    return completion(sentence_with(words) if passes else FILLER)


@pytest.fixture
def server():
    with serving() as server:
        server.script = skilled
        yield server


@pytest.fixture
def ask(ctg, server):
    def ask(*options):
        done = ctg("run", "--tasks", TASK, "--base-url", server.url, *options)
        done.out = " ".join(done.out.split())
        return done

    return ask


def rows(folder="runs"):
    return {row.identity.model: row for row in results.leaderboard(folder).rows}


@pytest.mark.without_soundness
def test_a_sample_stops_at_the_precision_and_stands_with_full_runs(ask, ctg, server):
    done = ask("fair", "--precision", 0.09)
    assert done.status == 0, done.err
    reaches = [float(found) for found in re.findall(r"Round \d+, .* ± (\S+)\.", done.err)]
    assert reaches[0] > 9 >= reaches[-1]
    score, sample = rows()["fair"].score, rows()["fair"].runs[TASK]
    assert max(score.value - score.low, score.high - score.value) <= 0.09
    assert len(server.asked) == sample.record.size < 360
    interval = f"95% confidence interval {score.low:.1%} to {score.high:.1%}"
    said = f"fair scores {score.value:.1%} ({interval})."
    share = f"{7 * len(server.asked):,} tokens, about {len(server.asked) / 720:.0%} of the full"
    assert f"{said} That took {share} cost." in done.out
    for name in ("pbleu", "distinct_2", "diverse_rate"):
        assert math.isnan(sample.figures[name].value)

    ask("good", "--batch-size", 2)
    (group,) = results.leaderboard("runs").groups
    assert [(row.identity.model, row.rank) for row in group.rows] == [("good", 1), ("fair", 2)]
    assert group.rows[1].notes == [f"estimated from {sample.record.size} of the 720 prompts"]
    comparison = results.compare("runs/fair", "runs/good")
    assert (comparison.overall.a, comparison.verdict) == (score.value, "better")
    assert f"{TASK}: compared on the {sample.record.size} prompts" in comparison.notes[0]
    assert "pbleu" not in {change.metric for change in comparison.changes}

    again = rows(results.rescore("runs/fair"))["fair"].runs[TASK]
    assert repr(again.figures) == repr(sample.figures)
    assert again.conditions == sample.conditions
    assert ctg("report", "runs").status == 0


@pytest.mark.without_soundness
def test_a_full_run_outranks_a_later_sample_only_if_it_has_the_same_answers(ask, monkeypatch):
    ask = partial(ask, "--tasks", SMALL)
    ask("fair")
    ask("fair", "--precision", 0.2)
    board = results.leaderboard("runs")
    assert (board.rows[0].runs[SMALL].record.size, board.superseded) == (100, [])
    monkeypatch.setitem(SKILLS, "fair", 1)
    ask("fair", "--precision", 0.2)
    assert rows()["fair"].score.value == 1
    assert results.leaderboard("runs").superseded
    assert results.compare("runs/fair", "runs/fair").overall.a == 1


@pytest.mark.parametrize(
    ("models", "verdict"),
    [
        ("weak good", "good is better than weak, by "),
        ("weak twin --tolerance 0.05", "Any difference between weak and twin is under 5.0 points."),
        (
            f"weak twin --tolerance 0 --tasks {SMALL}",
            "These tasks have too few prompts to decide. weak and twin are level",
        ),
    ],
)
@pytest.mark.without_soundness
def test_two_models_get_the_same_prompts_and_a_verdict(ask, server, models, verdict):
    assert verdict in ask(*models.split(), "--until-decided").out
    first, second = (
        {prompt for prompt, settings in server.asked if settings["model"] == model}
        for model in models.split()[:2]
    )
    assert first == second
    assert 2 * len(first) == len(server.asked)
    assert len(first) < 120 or "too few" in verdict


def test_a_later_comparison_allows_for_the_looks_that_were_taken(ask):
    said = ask("weak", "fair", "--until-decided").out
    change = results.compare("runs/weak", "runs/fair").overall
    low, high = map(float, re.search(r"interval (\S+) to (\S+)\)", said).groups())
    assert (100 * change.low, 100 * change.high) == pytest.approx((low, high), abs=1)
    assert rows()["weak"].runs[TASK].record.widening > 1.3


@pytest.mark.without_soundness
def test_models_that_cannot_be_best_are_dropped(ask, monkeypatch):
    monkeypatch.setitem(SKILLS, "near", 0.76)
    done = ask("weak", "near", "good", "--until-decided", "--tolerance", 0.005)
    assert re.search("Round 1, 64 prompts: .* points. Behind .* not asked again: weak.", done.err)
    assert "good is the best, or within 0.5 points of it." in done.out
    sizes = {model: row.runs[TASK].record.size for model, row in rows().items()}
    assert sizes["weak"] == 64 < sizes["near"] == sizes["good"]
    assert len(results.leaderboard("runs").groups) == 1


@pytest.mark.without_soundness
def test_a_failed_model_gives_no_verdict_and_loses_nothing(ask, server, monkeypatch):
    monkeypatch.setitem(SKILLS, "near", 0.28)  # far enough from the other to need a second round
    server.script = lambda *asked: failure(401, "No.") if server.asked[150:] else skilled(*asked)
    options = "weak", "near", "--until-decided", "--tasks", SMALL
    done = ask(*options, "--batch-size", 1)
    assert (done.status, done.out) == (1, "")
    server.script, answered = skilled, server.asked[:150]
    server.asked.clear()
    assert ask(*options).status == 0
    assert not [asked for asked in server.asked if asked in answered]


@pytest.mark.without_soundness
def test_rounds_count_prompts_and_ask_all_their_samples(ask):
    done = ask("fair", "--tasks", SMALL, "--samples", 2, "--precision", 0.2)
    record, score = rows()["fair"].runs[SMALL].record, rows()["fair"].score
    assert (record.size, record.answer_count) == (64, 128)
    assert f"fair scores {score.value:.1%} (95% confidence interval {score.low:.1%} to" in done.out
    assert f"That took {record.tokens:,} tokens, about 64% of the full cost." in done.out


def test_a_sample_can_be_retried(ask):
    assert ask("fair", "--precision", 0.2, "--retries", 1).status == 0
    first, told, _ = results.retries("runs")
    assert told.asked == round(first.asked * (1 - first.score.value)) > 0


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("fair --precision 3", "such as 0.03 for 3 points"),
        ("fair --precision nan", "such as 0.03 for 3 points"),
        ("fair --precision 0.001", "cannot be reached. Ask for less"),
        ("fair --precision 0.1 --limit 5", "Leave --limit out"),
        ("fair --tolerance 0.1", "Add --until-decided"),
        ("fair --until-decided", "needs two models"),
        ("fair good --until-decided --tolerance 2", "from 0 to 1"),
        ("fair good --until-decided --precision 0.1", "does not go with --precision"),
        (f"fair --precision 0.1 --tasks {TASK},ordered_commongen_control_builtin", "by itself"),
    ],
)
def test_what_cannot_work_is_refused_before_generation(ask, server, options, problem):
    done = ask(*options.split())
    assert (done.status, server.asked) == (2, [])
    assert problem in done.err


def test_a_precision_that_few_models_reach_is_announced(ask, server):
    assert "may run out first" in ask("fair", "--precision", 0.02, "--dry-run").err
    assert not server.asked


LOCAL = ("--tasks", "ctg_checkpoint_lexical", "--gen-kwargs", "max_gen_toks=2")


def test_a_finer_precision_reuses_every_answer(ctg, tiny_model, generated):
    for precision, size in ((0.2, 64), (0.06, 86)):
        assert ctg("run", tiny_model, *LOCAL, "--precision", precision).status == 0
        (row,) = rows().values()
        assert len(generated) == row.runs[LOCAL[1]].record.size == size
    ctg("run", tiny_model, *LOCAL)
    (whole,) = rows().values()
    assert len(generated) == whole.runs[LOCAL[1]].record.total
    assert whole.identity == row.identity
    assert whole.runs[LOCAL[1]].conditions == row.runs[LOCAL[1]].conditions


@pytest.mark.slow
def test_two_processes_decide_between_checkpoints_as_one_does(ctg, tiny_model):
    shutil.copytree(tiny_model, "out/checkpoint-1")
    save_tiny_model(Path("out/checkpoint-2"), seed=1)
    options = ["run", "out", *LOCAL, "--until-decided", "--tolerance", 0.05, "--device", "cpu"]
    assert "Any difference between checkpoint-" in ctg(*options).out
    command = two_processes("-m", "ctg_tasks", *options, "-o", "shared")
    run(command, ".", ACCELERATE_USE_CPU="true", GLOO_SOCKET_IFNAME="lo")
    for step in ("out__checkpoint-1", "out__checkpoint-2"):
        assert saved_responses(f"shared/{step}") == saved_responses(f"runs/{step}") != {}
    assert len(json.loads(ctg("compare", "runs", "--format", "json").out)) == 2


def test_a_sample_and_a_full_run_with_the_same_answers_differ_by_no_error(ask):
    ask("fair", "--tasks", SMALL, "-o", "full")
    ask("fair", "--tasks", SMALL, "-o", "sample", "--precision", 0.2)
    size = rows("sample")["fair"].runs[SMALL].record.size
    change = results.compare("sample", "full").overall
    exact_bound, widening = 1 - 0.025 ** (1 / size), 1.12
    assert change.difference == 0
    assert change.high == pytest.approx(exact_bound * widening, rel=0.07)
