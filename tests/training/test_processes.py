"""Two real processes over gloo, in one launch since each takes seconds to start."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from tests.models import saved_responses


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_two_processes_share_the_prompts_survive_failures_and_write_one_run(tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    done = subprocess.run(
        [*launch, "-m", "tests.training.two_processes", str(tmp_path)],
        cwd=Path(__file__).parents[2],
        # Without the start-up hook, which the callback must not need.
        env={**os.environ, "OMP_NUM_THREADS": "1", "CTG_NO_HOOK": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    first, second = (json.loads((tmp_path / f"process-{n}.json").read_text()) for n in (0, 1))
    assert (first["calls"], second["calls"]) == ([1, 3, 3, 3, 3, 3], [1, 2, 2, 2, 2, 2])
    for seen in (first, second):
        assert len(seen["losses"][0]) == 4
        assert seen["losses"][0] == seen["losses"][1]
        assert seen["same_weights"]
        assert (seen["scored"], seen["failed"]) == ([0, 3, 4], [1, 2])
        assert "cannot be written" in seen["unwritable"]
        assert "sharded" in seen["sharded"]
    runs = tmp_path / "watched" / "ctg"
    saved = sorted(path.parent.name for path in runs.rglob("results_*.json"))
    assert saved == ["step-0", "step-3", "step-4"]
    responses = saved_responses(runs / "step-4")
    assert len(set(responses.values())) > 1
    assert responses == saved_responses(tmp_path / "alone")
