"""A full disk or a killed job must not look like success."""

import os
import shlex
import subprocess
import sys

import pytest

from ctg_tasks import results
from ctg_tasks.io.files import write_atomically
from tests.scripted import obeys, save_run

CTG = shlex.join([sys.executable, "-m", "ctg_tasks"])


def with_small_files(command, folder, kilobytes):
    limited = f"ulimit -f {kilobytes}; {command}"
    return subprocess.run(["bash", "-c", limited], cwd=folder, capture_output=True, text=True)


def killed_in(function, call, code):
    """Runs `code` in a process that dies, with no clean-up, at that call of `os.function`."""
    trap = (
        f"import os, itertools; calls, real = itertools.count(1), os.{function}\n"
        f"os.{function} = lambda *a: os._exit(9) if next(calls) == {call} else real(*a)\n"
    )
    script = f"{trap}from ctg_tasks import results\n{code}"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_truncated_export_is_an_error(tmp_path, unbuffered):
    done = with_small_files(f"PYTHONUNBUFFERED={unbuffered} {CTG} export ctg_len > f", tmp_path, 8)
    assert (done.returncode != 0, "incomplete" in done.stderr) == (True, True), done.stderr


@pytest.mark.slow
def test_samples_that_cannot_be_written_fail_the_run_and_lose_nothing(tmp_path, tiny_model, ctg):
    options = f"run {tiny_model} --tasks ctg_quick_len --gen-kwargs max_gen_toks=1 -o {tmp_path}"
    done = with_small_files(f"{CTG} {options}", tmp_path, 64)
    assert (done.returncode, "cannot be written" in done.stderr) == (1, True), done.stderr
    assert not [*tmp_path.rglob("results_*"), *tmp_path.rglob("*.tmp")]
    assert " 70  " in ctg(*options.split(), "--dry-run").out.partition(" 70 ")[2]


def test_a_killed_rescore_leaves_no_result_and_can_be_run_again(tmp_path, ctg):
    for name in "abc":
        save_run(tmp_path / "runs", obeys, "ctg_quick_len", name)
    killed_in("fsync", 4, f"results.rescore({str(tmp_path / 'runs')!r})")
    assert len(list(tmp_path.glob("runs-rescored/**/results_*.json"))) == 1
    assert "No ctg results" in ctg("leaderboard", tmp_path / "runs-rescored").err
    assert len(results.leaderboard(results.rescore(tmp_path / "runs")).rows) == 3


def test_the_next_append_removes_what_a_killed_one_left(tmp_path):
    runs, board = str(tmp_path / "runs"), str(tmp_path / "board.csv")
    save_run(runs, obeys, "ctg_quick_len")
    killed_in("fsync", 1, f"results.append_to_board(results.leaderboard({runs!r}), {board!r})")
    assert list(tmp_path.glob(".*.tmp"))
    results.append_to_board(results.leaderboard(runs), board)
    assert not list(tmp_path.glob(".*.tmp"))


def test_a_later_save_of_any_file_removes_dead_drafts_and_no_others(tmp_path):
    save = (
        "import os, pathlib, sys; from ctg_tasks.io.files import write_atomically\n"
        "real = pathlib.Path.replace\n"
        "pathlib.Path.replace = lambda *a: (print(flush=True), input(), real(*a))\n"
        "write_atomically(pathlib.Path(sys.argv[1]), b'whole')"
    )

    def paused_before_renaming(name):
        before = set(tmp_path.iterdir())
        command = [sys.executable, "-c", save, tmp_path / name]
        job = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        job.stdout.readline()
        return job, *(set(tmp_path.iterdir()) - before)

    users = {tmp_path / name for name in ("a.tmp", ".ctg-notes.tmp", ".next.20261231.tmp")}
    for path in users:
        path.write_text("mine")
    (live, live_draft), (dead, _) = map(paused_before_renaming, ("live", "samples_1.jsonl"))
    dead.kill()
    dead.communicate()
    for path in (live_draft, *users):
        os.utime(path, (0, 0))
    write_atomically(tmp_path / "next", b"1")
    assert set(tmp_path.iterdir()) == {*users, live_draft, tmp_path / "next"}
    live.communicate(b"\n")
    assert (tmp_path / "live").read_bytes() == b"whole"


def test_another_hosts_draft_is_removed_only_when_old(tmp_path):
    draft = tmp_path / f".ctg-{'0' * 12}-{'1' * 32}.tmp"
    draft.write_text("half")
    write_atomically(tmp_path / "next", b"1")
    assert draft.exists()
    os.utime(draft, (0, 0))
    write_atomically(tmp_path / "next", b"1")
    assert not draft.exists()
