"""A column takes only figures that compare with those that it holds."""

import csv
import json
import shutil

import pytest

from ctg_tasks import results
from ctg_tasks.core.json_values import short_hash
from tests.analysis.test_leaderboard import edit_results
from tests.output.board.test_team_board import TASK, up_to
from tests.scripted import obeys, save_run
from tests.stored.test_stored_files import RELEASE_0_3

pytestmark = pytest.mark.without_soundness

CHOSEN = ("--column", "CTG=sound_score")
BOTH_KINDS = pytest.mark.parametrize("flags", [(), CHOSEN], ids=["all figures", "chosen columns"])


def as_an_older_release_scored(run):
    metadata = run["configs"][TASK]["metadata"]
    fields = dict(field.split(":", 1) for field in metadata["signature"].split("|"))
    fields |= {"version": "0", "checkers": "3"}
    metadata["signature"] = "|".join(map(":".join, fields.items()))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, last in (("a", 2), ("b", 4)):
        save_run(folder / "old" / name, up_to(last), TASK, name)
        edit_results(folder / "old" / name, as_an_older_release_scored)
    # Today's checkers give one of the two another score.
    edit_results(
        folder / "old/a", lambda run: run["results"][TASK].update({"sound_score,none": 0.1})
    )
    results.rescore(folder / "old")
    for name, model, last in (("a", "a", 2), ("b", "b", 4), ("c", "c", 6), ("a-again", "a", 3)):
        save_run(folder / name, up_to(last), TASK, model)
    save_run(folder / "trial", obeys, TASK, "c", limit=4)
    save_run(folder / "longer-trial", obeys, TASK, "d", limit=8)
    save_run(folder / "tasks", obeys, "ctg_quick_len", "c")
    save_run(folder / "settings", obeys, TASK, "c", gen_kwargs={"temperature": 0.7})
    save_run(folder / "prompts", obeys, TASK, "c", system_instruction="Be brief.")
    save_run(folder / "roomy", up_to(5), TASK, "c", gen_kwargs={"max_gen_toks": 4000})
    return folder


@pytest.fixture
def path(tmp_path):
    return tmp_path / "board.csv"


@pytest.fixture
def append(ctg, runs, path):
    """Returns the models' scores, or with `refused`, the error after which nothing has changed."""

    def files():
        return {f: f.read_bytes() for f in path.parent.glob("*board*") if f.suffix != ".lock"}

    def append(folders, *flags, refused=False):
        before = files()
        done = ctg("leaderboard", *(runs / f for f in folders.split()), "--append", path, *flags)
        assert done.status == (2 if refused else 0), done.err
        if refused:
            assert files() == before
            return " ".join(done.err.split())
        rows = csv.DictReader(path.read_text().splitlines())
        return [f"{row['model']} {float(row.get('CTG') or row['ctg_score'])}" for row in rows]

    return append


@BOTH_KINDS
@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("trial", "trial with --limit"),
        ("tasks", f"it is ctg_quick_len/sound_score, not {TASK}/sound_score"),
        ("settings", "temperature"),
        ("prompts", "system instruction"),
        ("old/b", "another version of the scoring"),
    ],
)
def test_an_unlike_figure_is_refused(append, monkeypatch, tmp_path, flags, folder, cause):
    assert "not comparable" in append(f"a {folder}", *flags, refused=True)
    append("a", *flags)
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path / "a teammate's"))
    assert cause in append(folder, *flags, refused=True)


@BOTH_KINDS
def test_other_models_and_repeats_are_taken(append, flags):
    append("a", *flags)
    append("b", *flags)
    assert append("a-again", *flags) == ["a 0.3", "b 0.4"]
    # As on the leaderboard, a token limit that cut nothing off does not count.
    assert append("b roomy", *flags) == append("roomy", *flags) == ["a 0.3", "b 0.4", "c 0.5"]


@BOTH_KINDS
def test_a_board_of_trials_takes_only_the_same_trial(append, flags):
    assert append("trial", *flags) == append("trial", *flags) == ["c 1.0"]
    assert "other prompts" in append("longer-trial", *flags, refused=True)
    assert "trial with --limit" in append("a", *flags, refused=True)


@BOTH_KINDS
def test_after_an_upgrade_the_remedy_works(append, ctg, runs, path, flags):
    assert append("old", *flags) == ["b 0.4", "a 0.1"]
    for folder in ("c", "old-rescored/a"):
        assert "Run `ctg rescore` on the runs of all rows" in append(folder, *flags, refused=True)
    assert append("old-rescored", *flags) == ["b 0.4", "a 0.2"]
    assert append("c", *flags) == ["b 0.4", "a 0.2", "c 0.6"]
    before = path.read_bytes()
    ctg("leaderboard", runs / "old", "--append", path, *flags)
    assert path.read_bytes() == before


def test_a_figure_whose_run_is_gone_is_cleared(append, path):
    append("old", *CHOSEN)
    path.write_text("model,CTG\na,0.1\n")
    assert append("old-rescored/a c", *CHOSEN) == ["a 0.2", "c 0.6"]


def test_origins_in_the_cache_of_0_3_are_still_known(append, path, monkeypatch, tmp_path):
    path.write_text("model,CTG\na,0.1000\nb,0.4000\n")
    origins = {
        json.dumps(["ctg", model, "", "", "", "", ""]): [value, f"{TASK}/sound_score", False]
        for model, value in (("a", 0.1), ("b", 0.4))
    }
    (cache := tmp_path / "cache/boards").mkdir(parents=True)
    (cache / f"{short_hash([str(path)])}.json").write_text(json.dumps(origins))
    monkeypatch.setenv("CTG_CACHE_DIR", str(cache.parent))
    assert "ctg rescore" in append("c", *CHOSEN, refused=True)
    append("old-rescored", *CHOSEN)
    assert append("c", *CHOSEN) == ["a 0.2", "b 0.4", "c 0.6"]


def test_typed_figures_count_as_standard_until_their_runs_are_given(append, path):
    path.write_text("model,CTG\nd,1.0\n")
    assert "unknown origin" in append("trial", *CHOSEN, refused=True)
    assert append("a", *CHOSEN) == ["d 1.0", "a 0.2"]
    path.write_text("model,CTG\nd,1.0\n")
    append("longer-trial", *CHOSEN)
    assert "trial with --limit" in append("b", *CHOSEN, refused=True)


def test_damaged_origins_are_no_licence_to_mix(append, path):
    append("a", *CHOSEN)
    (origins := path.with_name(".board.csv.origins.json")).write_text("<<<<<<< HEAD")
    assert "delete it and append all those runs again" in append("tasks", *CHOSEN, refused=True)
    origins.unlink()
    append("a", *CHOSEN)
    assert "not comparable" in append("tasks", *CHOSEN, refused=True)


def test_a_board_of_0_3_gets_its_runs_new_score_in_the_same_row(path, tmp_path):
    shutil.copy(RELEASE_0_3 / "board.csv", path)
    board = results.leaderboard(results.rescore(RELEASE_0_3 / "runs", tmp_path / "again"))
    assert results.append_to_board(board, path)
    (row,) = csv.DictReader(path.read_text().splitlines())
    assert row["places/signature"] == board.rows[0].runs["places"].record.signature
    assert not results.append_to_board(results.leaderboard(RELEASE_0_3 / "runs"), path)
