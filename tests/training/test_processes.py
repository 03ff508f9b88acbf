"""Two real processes over gloo, in one launch since each takes seconds to start."""

import json
from pathlib import Path

from ctg_tasks.results import leaderboard
from tests.models import run, saved_responses, two_processes
from tests.training.sharded import KINDS, RUN_OPTIONS


def test_two_processes(tmp_path, subtests, ctg):
    # Without the start-up hook, which the callback must not need.
    command = two_processes("-m", "tests.training.two_processes", tmp_path)
    run(command, Path(__file__).parents[2], CTG_NO_HOOK="1")
    seen = [json.loads((tmp_path / f"process-{n}.json").read_text()) for n in (0, 1)]
    with subtests.test("data parallel"):
        check_sharing_and_failures(tmp_path, *seen)
    for kind in KINDS:
        with subtests.test(kind):
            check_sharded(tmp_path / kind, *(each["sharded"][kind] for each in seen))
    with subtests.test("saved shards"):
        check_saved_shards(tmp_path / "fsdp2", ctg)


def check_sharing_and_failures(folder, first, second):
    assert (first["calls"], second["calls"]) == ([1, 3, 3, 3, 3, 3], [1, 2, 2, 2, 2, 2])
    for seen in (first, second):
        assert len(seen["losses"][0]) == 4
        assert seen["losses"][0] == seen["losses"][1]
        assert seen["same_weights"]
        assert (seen["scored"], seen["failed"]) == ([0, 3, 4], [1, 2])
        assert "cannot be written" in seen["unwritable"]
    runs = folder / "watched" / "ctg"
    saved = sorted(path.parent.name for path in runs.rglob("results_*.json"))
    assert saved == ["step-0", "step-3", "step-4"]
    responses = saved_responses(runs / "step-4")
    assert len(set(responses.values())) > 1
    assert responses == saved_responses(folder / "alone")


def check_sharded(folder, first, second):
    assert first["shard"] != second["shard"]
    for seen in (first, second):
        assert len(set(seen["losses"][0])) == 4
        assert seen["losses"][0] == seen["losses"][1]
        assert seen["same_weights"]
        assert "distributed=True" in seen["alone"]
        assert seen["sound"] == [True, False]
    live = saved_responses(folder / "live" / "step-4")
    assert len(set(live.values())) > 1
    assert live == saved_responses(folder / "whole") != saved_responses(folder / "live" / "step-0")


def check_saved_shards(folder, ctg):
    done = ctg("run", folder / "saved", *RUN_OPTIONS, "-o", folder / "runs")
    assert done.status == 1
    assert "--base MODEL" in done.err
    done = ctg(
        "run", folder / "saved", *RUN_OPTIONS, "-o", folder / "runs", "--base", folder / "base"
    )
    assert not done.status, done.err
    assert saved_responses(folder / "runs") == saved_responses(folder / "whole")
    (row,) = leaderboard(folder / "runs").rows
    assert row.identity.step == 4
