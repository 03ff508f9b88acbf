"""The one table, its last sentence, the warnings, and what keeps it quick."""

import json
import math
from itertools import combinations

import numpy as np
import pytest

from ctg_tasks import results
from ctg_tasks.runs import samples
from ctg_tasks.scoring.trust import trust_warnings
from ctg_tasks.stats.estimate import Scale, mean_of
from ctg_tasks.stats.paired import difference, p_values_of_pairs
from ctg_tasks.tasks.definition import Role
from tests.scripted import obeys, obeys_sometimes, save_run


def last_sentence(done):
    return " ".join(done.out.split()).rpartition(". ")[2].rpartition("% ")[2]


@pytest.mark.without_soundness
def test_a_line_for_each_model_with_places_and_a_verdict(ctg, tmp_path):
    for name, share in (("best", 0.9), ("mid", 0.52), ("twin", 0.5), ("worst", 0.1)):
        save_run(tmp_path, obeys_sometimes(share), "ctg_len", f"team/{name}")
    done = ctg("leaderboard", tmp_path)
    lines = [line.split() for line in done.out.splitlines()]
    assert lines[:2] == [["Sentence"], ["Rank", "Model", "length"]]
    ranks = ["1 best", "2 to 3 mid", "2 to 3 twin", "4 worst"]
    assert [" ".join(line[:-1]) for line in lines[3:7]] == ranks
    assert "too close to tell apart" in done.out
    best, mid = (100 * row.score.value for row in results.leaderboard(tmp_path).rows[:2])
    assert lines[3][2] == f"{best:.1f}%!"
    gap = f"best is ahead of mid by {best - mid:.1f} points, which is beyond noise."
    assert last_sentence(done) == gap
    close = ctg("leaderboard", tmp_path / "team__mid", tmp_path / "team__twin")
    assert last_sentence(close).endswith("which is within noise.")


def test_long_names_stay_apart_and_everything_fits_80_columns(ctg, tmp_path):
    for rate in ("1e-4", "3e-4"):
        name = f"an-organisation/{'a-long-name-' * 3}lr{rate}-{'and-more-' * 3}/checkpoint-100"
        save_run(tmp_path, obeys, "ctg_quick,ctg_lexical_builtin", name, limit=25)
    save_run(tmp_path, obeys, "ctg_quick_len", "other", metadata={"ctg_seed": 1}, limit=4)
    out = ctg("leaderboard", tmp_path).out
    assert max(map(len, out.splitlines())) <= 80
    assert len({line for line in out.splitlines() if line.startswith("1 to 2 ")}) == 2, out
    assert "Note: The prompts are not the standard draw (ctg_seed=1)." in out
    assert "no room for 1 more column: add --detail" in out
    chosen = ctg("leaderboard", tmp_path, "--column", "Stories=ctg_quick_len/avg_sentences").out
    assert chosen.splitlines()[1].split() == ["Rank", "Model", "Score", "Stories"]


def test_a_run_of_empty_answers_says_so_everywhere(ctg, tmp_path):
    for step, script in ((1, obeys), (2, lambda *_: "")):
        save_run(tmp_path / str(step), script, "ctg_quick_order", f"m/checkpoint-{step}")
    for arguments in (
        *(("leaderboard", tmp_path / "2", "--format", f) for f in ("table", "json", "csv", "md")),
        ("leaderboard", tmp_path / "2", "--detail"),
        ("compare", tmp_path / "1", tmp_path / "2"),
        ("compare", tmp_path),
    ):
        text = " ".join(ctg(*arguments).out.lower().split())
        assert all(part in text for part in ("100%", "no answer", "--num_fewshot")), arguments


@pytest.mark.parametrize(
    ("score", "unusable", "degenerate", "cut_off", "expected"),
    [
        (0.5, 0.1, 0.1, 0.2, []),
        (0.5, 0, 0, 0.6, [("cut off", "ctg_reasoning_tokens")]),
        (0.0, 0.9, 0, 0.9, [("unusable", "ctg_reasoning_tokens")]),
        (0.0, 0.9, 0, 0.0, [("unusable", "system instruction")]),
        (0.0, 0, 0.7, 0.8, [("degenerate", "They loop")]),
        (0.9, 0, 0.7, 0.0, [("degenerate", "reuse one wording")]),
        (0.0, 0, 0.7, 0.0, []),
        (math.nan,) * 4 + ([],),
    ],
)
def test_each_doubt_has_the_remedy_for_its_cause(score, unusable, degenerate, cut_off, expected):
    rates = {"invalid_rate": unusable, "degenerate_rate": degenerate, "cut_off_rate": cut_off}
    role = Role("Task", "csr")
    found = trust_warnings([(role, rates | {"csr": score}), (role, {"csr": 0.5})], is_bare=False)
    assert [each.kind for each in found] == [kind for kind, _ in expected]
    assert all(remedy in str(each) for each, (_, remedy) in zip(found, expected, strict=True))


def test_a_suite_names_its_title_headline_and_control(ctg, tmp_path):
    head = "class: !function ctg_tasks.harness.SuiteTask\nsuite:\n  based_on: ctg_lexical_builtin\n"
    (tmp_path / "a.yaml").write_text(f"task: a\n{head}  title: Ours\n  headline: all_covered")
    (tmp_path / "b.yaml").write_text(f"task: b\n{head}  control_of: [a]")
    for task, script in (("a", obeys), ("b", lambda *_: "")):
        save_run(tmp_path / "runs", script, task, include_path=str(tmp_path))
    (row,) = json.loads(ctg("leaderboard", tmp_path / "runs", "--format", "json").out)
    assert (row["ranked_by"], row["tasks"]["a"]["gain"]["value"]) == (["a/sound_score"], 1)
    assert "Ours" in ctg("leaderboard", tmp_path / "runs").out
    (tmp_path / "a.yaml").write_text(f"task: a\n{head}  headline: csr")
    assert "line 5" in ctg("tasks", tmp_path / "a.yaml").err


def test_unchanged_runs_are_not_read_again_and_changed_ones_are(tmp_path, monkeypatch):
    tasks = "ctg_quick_len,ordered_commongen_builtin,ordered_commongen_control_builtin"
    for name in "ab":
        save_run(tmp_path, obeys_sometimes(0.5, name), tasks, name, limit=48)
    files, read, real = set(tmp_path.rglob("*")), [], samples.read_samples
    monkeypatch.setattr(samples, "read_samples", lambda run: read.append(run) or real(run))
    first, second = (
        results.format_leaderboard(results.leaderboard(tmp_path), "json") for _ in "12"
    )
    assert (first, len(read), set(tmp_path.rglob("*"))) == (second, 6, files)
    path = next(tmp_path.glob("b/samples_ctg_quick_len*"))
    path.write_bytes(path.read_bytes()[:-99])
    for _ in range(2):
        assert str(path) in results.leaderboard(tmp_path).skipped[0]
    monkeypatch.setenv("CTG_CACHE_DIR", str(path))  # no folder, so it cannot be written
    assert len(results.leaderboard(tmp_path).rows) == 2


def test_all_pairs_at_once_agree_with_one_test_at_a_time():
    chance, estimates = np.random.default_rng(0), []
    for start, size in [(0, 90)] * 5 + [(20, 40), (500, 9), (700, 1)]:
        names = [f"c{number:03}" for number in range(start, start + size)]
        values = chance.random(size) < chance.random()
        estimates.append(mean_of(names, range(size), values, Scale.RATE))
    names = estimates[0].clusters
    estimates += [estimates[0], *(mean_of(names, range(90), [n] * 90, Scale.RATE) for n in (0, 1))]
    estimates += [estimates[1].widened(1.4), estimates[5].widened(1.12)]
    expected = [difference(*pair).p_value for pair in combinations(estimates, 2)]
    assert p_values_of_pairs(estimates) == pytest.approx(expected, abs=1e-10, nan_ok=True)


def test_it_says_when_a_partial_run_narrows_the_score(ctg, tmp_path):
    save_run(tmp_path, obeys, "ctg_quick_len,ctg_quick_order", "whole")
    save_run(tmp_path, obeys, "ctg_quick_order", "part")
    out = " ".join(ctg("leaderboard", tmp_path, "--column", "Own=score").out.split())
    assert "Ranked on only 1 of the 2 tasks, since part did not run them all" in out
    assert "Own mixes figures that do not compare" in out
