"""Whole runs: what scoring adds to lm-eval, and the start of `ctg run`."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BIN = Path(sys.executable).parent


def _stub_run(mode: str, folder: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.stub_run", mode, str(folder)]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def scoring_overhead() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            [_stub_run(mode, Path(folder)) for mode in ("unscored", "scored")] for _ in range(5)
        ]
    bare, ours = (
        {figure: median(run[figure] for run in mode) for figure in mode[0]}
        for mode in zip(*runs, strict=True)
    )
    whole = ours["seconds"] / bare["seconds"]
    after = (ours["seconds"] - ours["index"]) / (bare["seconds"] - bare["index"])
    print(
        f"A full run with a stub model: {ours['seconds']:.1f} s, unscored {bare['seconds']:.1f} s"
    )
    print(f"  {whole:.2f}x; without lm-eval's index of its own tasks, {after:.2f}x")
    print(f"  scoring adds {ours['megabytes'] - bare['megabytes']:.0f} MB")


def _to_first_prompt(command: list[str | Path]) -> float:
    start = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE) as job:
        seen = b""
        while not re.search(rb"Running generate_until requests:|Generating:", seen):
            block = job.stderr.read1()
            assert block, seen.decode()
            seen += block
        job.kill()
    return time.perf_counter() - start


def start_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        arguments = f"--model hf --model_args pretrained={MODEL},dtype=float32 --tasks ctg_quick"
        stock = [BIN / "lm_eval", *arguments.split(), "--apply_chat_template"]
        own = [BIN / "ctg", "run", MODEL, "-o", folder]
        theirs, ours = (min(_to_first_prompt(each) for _ in range(2)) for each in (stock, own))
    print(
        f"To the first prompt: lm_eval {theirs:.1f} s, ctg run {ours:.1f} s, {theirs / ours:.1f}x"
    )
