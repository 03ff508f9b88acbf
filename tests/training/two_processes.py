"""Run by torchrun for test_processes.py. Each process writes what it saw as JSON."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import torch.distributed as dist

from ctg_tasks import CTGError
from ctg_tasks.harness.live import models as live_model
from ctg_tasks.training import evaluate_model
from tests.training import sharded, tiny

folder, rank = Path(sys.argv[1]), int(os.environ["RANK"])


def trained(name, *callbacks):
    model = tiny.new_model()
    model.generation_config.repetition_penalty = 0.1
    trainer = tiny.new_trainer(folder / name, *callbacks, model=model, ddp_backend="gloo")
    trainer.train()
    return trainer


def error_of(*args, **options):
    try:
        evaluate_model(*args, **tiny.SMALL, **options)
    except CTGError as error:
        return str(error)


plain = trained("plain")
generate_here = live_model.LiveLM.generate_here
calls = []


def failing_in_turn(self, requests):
    """After the rehearsal and step 0, the second process fails, and then the first."""
    calls.append(len(requests))
    if len(calls) == 4 - rank:
        raise RuntimeError("out of memory")
    return generate_here(self, requests)


with patch.object(live_model.LiveLM, "generate_here", failing_in_turn):
    watched = trained("watched", tiny.new_callback(every_n_steps=1, limit=5, batch_size=1))
seen = {
    "calls": calls,
    "losses": [tiny.logged(trainer, "loss") for trainer in (plain, watched)],
    "same_weights": tiny.same(tiny.weights(plain.model), tiny.weights(watched.model)),
    "scored": list(tiny.logged(watched, "eval_ctg_score")),
    "failed": list(tiny.logged(watched, "eval_ctg_failed")),
}
tokenizer = tiny.shared_tokenizer()
if rank == 1:
    alone = tiny.SMALL | {"limit": 5, "batch_size": 1, "output_dir": folder / "alone"}
    evaluate_model(watched.model_wrapped, tokenizer, **alone)
seen["unwritable"] = error_of(
    watched.model, tokenizer, output_dir=Path(__file__, "x"), distributed=True
)
seen["sharded"] = {kind: sharded.outcome(kind, folder / kind) for kind in sharded.KINDS}
(folder / f"process-{rank}.json").write_text(json.dumps(seen))
dist.barrier()
dist.destroy_process_group()
