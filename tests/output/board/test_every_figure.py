import csv
import io
import subprocess
import sys

import pytest

from ctg_tasks.results import append_to_board, leaderboard
from tests.scripted import obeys, obeys_sometimes, save_run

TASK = "ctg_quick_len"
CSR = f"{TASK}/csr"


@pytest.fixture
def runs(tmp_path):
    save_run(tmp_path / "runs", obeys, TASK, "new/checkpoint-1000")
    return tmp_path / "runs"


def read(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def append(runs, path):
    return append_to_board(leaderboard(runs), path)


def test_rows_are_added_and_updated_and_the_teams_own_cells_kept(runs, tmp_path):
    path = tmp_path / "board.csv"
    path.write_text('Owner,Model\nKim,"old, ours"\nAli,new\n')
    assert append(runs, path)
    first = path.read_bytes()
    assert not append(runs, path)
    assert path.read_bytes() == first

    later = tmp_path / "later"
    save_run(later, obeys_sometimes(0), f"{TASK},ctg_quick_order", "new/checkpoint-1000")
    assert append(later, path)
    assert not append(runs, path), "an older run displaced a newer one"
    save_run(tmp_path / "trial", obeys, TASK, "new/checkpoint-1000", limit=5)
    with pytest.raises(ValueError, match="trial with --limit"):
        append(tmp_path / "trial", path)
    assert [(r["Owner"], r["Model"], r["step"], r[CSR], r["conditions"]) for r in read(path)] == [
        ("Kim", "old, ours", "", "", ""),
        ("Ali", "new", "", "", ""),
        ("", "new", "1000", "0.0000", ""),
    ]
    assert read(path)[2]["ctg_quick_order/csr"] == "0.0000"


@pytest.mark.parametrize(
    ("text", "encoding", "cells"),
    [
        ("\ufeffMODEL;Score\r\nold;0,5\r\n", "utf-8", ";1,0000;"),
        ("model;score\nöld;0.5", "cp1252", ";1.0000;"),
        ('Our board, 2026\r\n\r\n Model ,x\r\n,\r\n\r\nold,"a\nb"\r\n', "utf-8", ",1.0000,"),
        ("\ufeffmodel\tscore\r\nold\t0,25\r\n", "utf-16-le", "\t1,0000\t"),
        ("\ufeffmodel\tscore\r\nold\t0,25\r\n", "utf-16-be", "\t1,0000\t"),
        ('sep=;\n"model";"score"\n"old";"=A1"\n', "utf-8", ';"1,0000";'),
    ],
)
def test_the_file_keeps_its_style(runs, tmp_path, text, encoding, cells):
    path = tmp_path / "board.csv"
    path.write_bytes(text.encode(encoding))
    append(runs, path)
    after = path.read_bytes().decode(encoding)
    line_end = "\r\n" if "\r\n" in text else "\n"
    old_lines, new_lines = text.removesuffix(line_end).split(line_end), after.split(line_end)
    assert all(map(str.startswith, new_lines, old_lines))
    assert len(new_lines) == len(old_lines) + 2
    assert cells in new_lines[-2]
    assert not append(runs, path)


def test_a_file_that_a_spreadsheet_saved_again_is_still_recognised(runs, tmp_path):
    path = tmp_path / "board.csv"
    append(runs, path)
    header, row = path.read_text().splitlines()
    path.write_text(
        f"{header.upper()}\n" + row.replace("1.0000", "1").replace(",1000,", ',"1,000",')
    )
    assert not append(runs, path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"name,score\nold,1\n", 'no header row has a "model" column'),
        (b'model,score\n"old,1\n', "line 2: broken quoting"),
        (b"model,score\nold,0,5\n", "line 2: has 3 cells"),
        (b"model,Model\n", "appears twice"),
        (b"PK\x03\x04", "workbook"),
        (b"model,ctg_format_version\nold,3\n", "newer ctg-tasks"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_untouched(runs, tmp_path, data, cause):
    path = tmp_path / "board.csv"
    path.write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        append(runs, path)
    assert path.read_bytes() == data


JOB = """
import os, signal, sys, time
from ctg_tasks.results import append_to_board, leaderboard
os.fsync = lambda _: {}
append_to_board(leaderboard(sys.argv[1]), sys.argv[2])
"""


def test_jobs_at_once_and_a_job_killed_midway_lose_nothing(runs, tmp_path):
    path = tmp_path / "board.csv"
    path.write_text("model\nold\n")
    dying = JOB.format("os.kill(os.getpid(), signal.SIGKILL)")
    assert subprocess.run([sys.executable, "-c", dying, runs, path]).returncode == -9
    assert path.read_text() == "model\nold\n"
    for name in "abc":
        save_run(tmp_path, obeys, TASK, name)
    slow = JOB.format("time.sleep(0.7)")
    jobs = [subprocess.Popen([sys.executable, "-c", slow, tmp_path / name, path]) for name in "abc"]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert sorted(row["model"] for row in read(path)) == ["a", "b", "c", "old"]


def test_the_teams_row_is_filled_by_the_plain_model_alone(tmp_path):
    path = tmp_path / "board.csv"
    path.write_text("Model,MMLU\nm,0.71\n")
    save_run(tmp_path / "runs", obeys, TASK, "m", {"load_in_4bit": True})
    save_run(tmp_path / "runs", obeys_sometimes(0), TASK, "m", apply_chat_template=True)
    append(tmp_path / "runs", path)
    cells = [(row["MMLU"], row["quantization"], row[CSR]) for row in read(path)]
    assert cells == [("0.71", "", "0.0000"), ("", "4bit", "1.0000")]


def test_a_gain_never_outlives_its_control(tmp_path):
    path, task = tmp_path / "board.csv", "ordered_commongen_builtin"
    control = "ordered_commongen_control_builtin"
    save_run(tmp_path / "runs/first", obeys, f"{task},{control}", limit=48)
    save_run(tmp_path / "runs/second", obeys_sometimes(0), control, limit=48)
    gains = []
    for folder in ("runs/first", "runs/second", "runs/first", "runs"):
        append(tmp_path / folder, path)
        gains += [row[f"{task}/gain"] for row in read(path)]
    assert gains == ["0.0000", "", "", "1.0000"]
