"""Training under FSDP in each of two processes, with and without evaluations."""

import os
from unittest.mock import patch
from zlib import crc32

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as dcp
from torch.distributed.checkpoint.state_dict import (
    StateDictOptions,
    get_model_state_dict,
    get_state_dict,
)
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy

from ctg_tasks import CTGError
from ctg_tasks.soundness.english import TextToTest, load_english_test
from ctg_tasks.training import evaluate_model
from tests.training import tiny

# The first process has three batches and the second two, so one must wait for the other.
OPTIONS = tiny.SMALL | {"limit": 5, "batch_size": 1}
RUN_OPTIONS = ("--tasks", tiny.TASK, "--limit", 5, "--gen-kwargs", "max_gen_toks=4")
KINDS = ("fsdp2", "fsdp1", "trainer")


def sharded_model(kind):
    model = tiny.new_model()
    if kind == "fsdp1":
        policy = ModuleWrapPolicy({type(model.transformer.h[0])})
        return FullyShardedDataParallel(
            model, auto_wrap_policy=policy, device_id=torch.device("cpu"), use_orig_params=True
        )
    for part in (*model.transformer.h, model):
        fully_shard(part, mesh=init_device_mesh("cpu", (2,)))
    return model


def own_loop(kind, live):
    model, losses = sharded_model(kind), []
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05)
    for step in range(5):
        if live and step % 2 == 0:
            where = {"step": step, "output_dir": live, "distributed": True}
            evaluate_model(model, tiny.shared_tokenizer(), **OPTIONS, **where)
        if step < 4:
            ids = tiny.examples(8)[2 * step + dist.get_rank()]["input_ids"][None]
            (loss := model(input_ids=ids, labels=ids).loss).backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
    return model, optimizer, losses


def in_a_trainer(folder, live):
    callbacks = [tiny.new_callback(every_n_steps=2, output_dir=live, **OPTIONS)] if live else []
    model = sharded_model("fsdp2")
    model._is_accelerate_prepared = True  # on a CPU, accelerate knows only DDP
    trainer = tiny.new_trainer(folder, *callbacks, model=model, ddp_backend="gloo")
    trainer.train()
    return trainer.model, None, list(tiny.logged(trainer, "loss").values())


def own_shards(model):
    return [getattr(each, "to_local", each.detach)().tolist() for each in model.parameters()]


def judged_as_under_fsdp():
    """With these settings, `from_pretrained` leaves every process but the first without weights."""
    settings = {"ACCELERATE_USE_FSDP": "true", "FSDP_CPU_RAM_EFFICIENT_LOADING": "true"}
    texts = "The dog ran across the park to its owner.", "Across the to owner its park dog ran the."
    with patch.dict(os.environ, settings):
        return load_english_test.__wrapped__().passes(list(map(TextToTest, texts)))


def outcome(kind, folder):
    (plain, _, plain_losses), (model, optimizer, losses) = (
        in_a_trainer(folder, live) if kind == "trainer" else own_loop(kind, live)
        for live in (None, folder / "live")
    )
    seen = {"losses": [plain_losses, losses], "shard": crc32(str(own_shards(model)).encode())}
    seen["same_weights"] = own_shards(plain) == own_shards(model)
    seen["sound"] = judged_as_under_fsdp()
    tokenizer, whole = tiny.shared_tokenizer(), tiny.new_model()
    try:
        evaluate_model(model, tokenizer, **OPTIONS)
    except CTGError as error:
        seen["alone"] = str(error)
    full = StateDictOptions(full_state_dict=True)
    whole.load_state_dict(get_model_state_dict(model, options=full))
    if kind == "fsdp2":
        state = dict(zip(("model", "optim"), get_state_dict(model, optimizer), strict=True))
        dcp.save({"app": state}, checkpoint_id=folder / "saved" / "step_4")
    if dist.get_rank() == 0:
        evaluate_model(whole, tokenizer, **OPTIONS, output_dir=folder / "whole")
        whole.config.save_pretrained(folder / "base")
        tokenizer.save_pretrained(folder / "base")
    return seen
