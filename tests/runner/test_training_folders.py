"""Sharded checkpoints, and folders that a trainer is still writing."""

import os
import shutil

import pytest
import torch.distributed.checkpoint as dcp
from transformers import AutoModelForCausalLM

from ctg_tasks import results
from ctg_tasks.runner import shards
from tests.models import save_tiny_model, saved_responses
from tests.runner.test_run import SHORT


@pytest.mark.filterwarnings("ignore:torch.distributed is")
def test_shards_as_accelerate_and_deepspeed_save_them(ctg, tiny_model, tmp_path):
    state = {"model": AutoModelForCausalLM.from_pretrained(tiny_model).state_dict()}
    for step in (1, 2, 3):
        home = tmp_path / f"out/checkpoint-{step}"
        dcp.save(state, checkpoint_id=home / "pytorch_model_fsdp_0")
        dcp.save({"step": 1}, checkpoint_id=home / "optimizer_0")
    os.truncate(next(tmp_path.glob("out/checkpoint-2/pytorch*/*.distcp")), 5000)
    next(tmp_path.glob("out/checkpoint-3/pytorch*/.metadata")).unlink()
    zero = tmp_path / "out/checkpoint-4/global_step4"
    zero.mkdir(parents=True)
    (zero / "zero_pp_rank_0_mp_rank_00_model_states.pt").touch()

    done = ctg("run", "out", "--base", tiny_model, *SHORT)
    failures = [line for line in done.err.splitlines() if line.startswith("Not evaluated")]
    for line, cause in zip(failures, ("damaged", "no .metadata", "zero_to_fp32.py"), strict=True):
        assert cause in line
    ctg("run", tiny_model, *SHORT, "-o", "whole")
    assert saved_responses("runs") == saved_responses("whole")
    assert not list(tmp_path.rglob("merged-*"))


def test_watching_survives_half_written_and_deleted_checkpoints(
    ctg, tiny_model, tmp_path, monkeypatch, generated
):
    out = tmp_path / "out"

    def half_written(name):
        shutil.copytree(tiny_model, out / name)
        os.truncate(out / name / "model.safetensors", 5000)

    events = iter(
        [
            out.mkdir,
            lambda: half_written("step_100"),
            lambda: half_written("step_200"),
            lambda: None,
            lambda: save_tiny_model(out / "step_100", seed=1),
            lambda: shutil.rmtree(out / "step_200"),
            lambda: shutil.copytree(tiny_model, out / "step_300"),
            lambda: shutil.rmtree(out / "step_100"),
        ]
    )
    clock = type("Clock", (), {"now": 0, "monotonic": lambda self: self.now})()

    def sleep(seconds):
        clock.now += seconds
        next(events, lambda: None)()

    clock.sleep = sleep
    monkeypatch.setattr("ctg_tasks.runner.watching.time", clock)
    done = ctg("run", "out", "--watch", "--idle", 20, *SHORT)
    assert done.status == 0, done.err
    assert done.err.count("Failed: ") == 2
    assert "step_200 was deleted before" in done.err
    assert generated == ["out/step_100"] * 6 + ["out/step_300"] * 6
    assert [row.identity.step for row in results.leaderboard("runs", sort="step").rows] == [
        100,
        300,
    ]


def test_the_merged_copy_of_a_killed_run_is_deleted_and_a_live_one_is_not(tmp_path):
    (killed := tmp_path / "merged-0123").mkdir()
    (killed / "model.safetensors").touch()
    with shards._scratch_folder(tmp_path) as live, shards._scratch_folder(tmp_path) as other:
        assert set(tmp_path.iterdir()) == {live, other}
    assert not list(tmp_path.iterdir())
