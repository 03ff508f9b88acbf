"""Real models for the tests, and the real `lm_eval` command."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUICK = Path(__file__).parent / "programs" / "quick_lm_eval.py"


def save_tiny_model(folder, seed, tokenizer=True, **generation):
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    chat = AutoTokenizer.from_pretrained(SMOL)
    config = LlamaConfig(
        vocab_size=len(chat),
        hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.2,
        tie_word_embeddings=True,
        eos_token_id=chat.eos_token_id,
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = LlamaForCausalLM(config)
    for name, value in generation.items():
        setattr(model.generation_config, name, value)
    model.save_pretrained(folder)
    if tokenizer:
        chat.save_pretrained(folder)
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_processes(*arguments):
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    return [
        *launch,
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
        *map(str, arguments),
    ]


def lm_eval_command(*arguments, stock=False):
    start = [Path(sys.executable).with_name("lm_eval")] if stock else [sys.executable, QUICK]
    return list(map(str, [*start, *arguments]))


def run(command, cwd, **environment):
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def saved_results(folder):
    (path,) = Path(folder).rglob("results_*.json")
    return json.loads(path.read_text())


def saved_samples(folder):
    paths = sorted(Path(folder).rglob("samples_*.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]
    return {row["doc"]["id"]: row for row in rows}


def saved_responses(folder):
    return {name: row["resps"][0][0] for name, row in saved_samples(folder).items()}
