"""A small real model with dropout, and a Trainer for it."""

from functools import cache

import torch
from transformers import (
    AutoTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
    Trainer,
    TrainingArguments,
    default_data_collator,
    set_seed,
)

from ctg_tasks.training import CTGCallback

TASK = "ctg_quick_lexical"
SMALL = {"tasks": TASK, "limit": 4, "gen_kwargs": {"max_gen_toks": 4}}


def new_tokenizer():
    """It has no pad token and no chat template."""
    return AutoTokenizer.from_pretrained("distilbert/distilgpt2")


shared_tokenizer = cache(new_tokenizer)


def new_model(**config):
    set_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 2, "n_positions": 128}
    return GPT2LMHeadModel(GPT2Config(**sizes, initializer_range=0.5, **config))


def examples(count):
    generator = torch.Generator().manual_seed(1)
    rows = torch.randint(1000, (count, 6), generator=generator)
    return [{"input_ids": row, "labels": row} for row in rows]


def new_callback(**options):
    return CTGCallback(**{**SMALL, **options})


def new_trainer(folder, *callbacks, model=None, eval_dataset=None, kind=Trainer, **arguments):
    defaults = {
        "max_steps": 4,
        "per_device_train_batch_size": 2,
        "learning_rate": 0.05,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
        "use_cpu": True,
        "dataloader_pin_memory": False,
    }
    return kind(
        model=model or new_model(),
        args=TrainingArguments(str(folder), **defaults | arguments),
        train_dataset=examples(6),
        eval_dataset=eval_dataset,
        data_collator=default_data_collator,
        processing_class=shared_tokenizer(),
        callbacks=list(callbacks),
    )


def logged(trainer, name):
    return {entry["step"]: entry[name] for entry in trainer.state.log_history if name in entry}


def weights(model):
    return {name: tensor.clone() for name, tensor in model.state_dict().items()}


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)
