"""`ctg run --base-url` against `transformers serve`, with a real model."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from ctg_tasks import results
from tests.models import SMOL, free_port, saved_samples

TASK = "ctg_quick_lexical"
OPTIONS = ("--tasks", TASK, "--limit", 6, "--gen-kwargs", "max_gen_toks=22")


@pytest.fixture
def url(tmp_path):
    port, log = free_port(), tmp_path / "server.log"
    command = [Path(sys.executable).with_name("transformers"), "serve", SMOL, "--dtype", "float32"]
    command += ["--device", "cpu", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, log.read_text()
                with suppress(requests.ConnectionError):
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=60)
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.mark.slow
def test_its_verdicts_are_those_of_the_local_run(url, ctg, tmp_path):
    local = ctg("run", SMOL, *OPTIONS, "-o", tmp_path / "local")
    served = ctg("run", SMOL, *OPTIONS, "-o", tmp_path / "served", "--base-url", url)
    assert (local.status, served.status) == (0, 0), served.err

    def verdicts(folder):
        rows = saved_samples(tmp_path / folder).values()
        return [
            (row["filtered_resps"], verdict["score"], facts["cut_off"], facts["estimated"])
            for row in rows
            for verdict in [row["ctg_verdict"]]
            for facts in [verdict["generation"]]
        ]

    assert verdicts("served") == verdicts("local")
    assert {each[2:] for each in verdicts("served")} == {(True, False), (False, False)}
    (row,) = results.leaderboard(tmp_path / "served").rows
    record = row.runs[TASK].record
    assert row.score.value > 0.3
    assert record.prompt_tokens > record.tokens > 6
    assert [sent["temperature"] for sent in record.sent] == [0]

    wrong = ctg("run", "absent", *OPTIONS, "-o", tmp_path / "wrong", "--base-url", url)
    assert (wrong.status, "absent" in wrong.err.partition(" answered 4")[2]) == (1, True), wrong.err
