"""Generating `ordered_commongen,ctg_structural`: our way against lm-eval's, and against others.

    python -m benchmarks.batches [stock] [samples] [others]

It times batches drawn at random from those of the whole run, and scales them up. Our batch is only
part full at the end of a run, so we take four times as many as lm-eval: a long run has one end too.
"""

import random
import sys
import time
from copy import copy
from functools import partial, update_wrapper
from types import SimpleNamespace
from unittest import mock

import torch
from lm_eval.models.huggingface import HFLM
from tabulate import tabulate
from transformers import ContinuousBatchingConfig, GenerationConfig

from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.options import Options
from tests.models import SMOL

BATCH_SIZE = 32  # as in the README's command
BATCHES = {"ordered_commongen": 8, "ctg_structural": 1}
OURS_FOR_EACH = 4


def drawn(lm, tasks, count, **options):
    """The size of the whole run, and some of the batches that lm-eval's sorting gives it."""
    options = Options(tasks, **options)
    loaded = load_tasks(options)["tasks"].values()
    requests = [r for task in loaded for r in requests_of(task, options, lm)]
    requests.sort(key=lambda request: (-len(lm.tok_encode(request.args[0])), request.args[0]))
    starts = random.Random(0).sample(range(len(requests) // BATCH_SIZE), count)
    return len(requests), [r for n in starts for r in requests[n * BATCH_SIZE :][:BATCH_SIZE]]


def timed(work, *arguments):
    start = time.process_time()
    return list(work(*arguments)), time.process_time() - start


def in_turns(lm, requests):
    """lm-eval's seconds for a prompt, ours, how many answers are the same, and of how many.

    A shared machine's speed drifts, so each of its batches runs in the midst of our work.
    """
    plain = HFLM(lm.model, tokenizer=lm.tokenizer, batch_size=BATCH_SIZE)
    finished, theirs, spent, turn = [], [], [], OURS_FOR_EACH * BATCH_SIZE

    def take_a_turn(*answer):
        finished.append(answer)
        if len(finished) % turn == turn // 2:
            batch = [request.without_seed() for request in requests[len(theirs) :][:BATCH_SIZE]]
            answers, seconds = timed(plain.generate_until, batch)
            theirs.extend(answers)
            spent.append(seconds)

    lm.cache_hook = SimpleNamespace(add_partial=take_a_turn)
    answers, both = timed(lm.generate_until, requests, True)
    seconds = sum(spent) / len(theirs), (both - sum(spent)) / len(answers)
    return (
        *seconds,
        sum(ours.text == text for ours, text in zip(answers, theirs, strict=False)),
        len(theirs),
    )


def stock(lm, **options):
    rows = []
    for tasks, count in BATCHES.items():
        size, requests = drawn(lm, tasks, OURS_FOR_EACH * count, **options)
        *seconds, same, compared = in_turns(copy(lm), requests)
        rows.append([tasks, *(each * size / 3600 for each in seconds), same, compared])
    rows.append(["Both", *map(sum, list(zip(*rows, strict=True))[1:])])
    headers = ["CPU hours", "lm-eval's", "Ours", "Same answers", "Of", "Ratio"]
    print(tabulate([[*row, row[1] / row[2]] for row in rows], headers, "github", floatfmt=".2f"))


def samples(lm):
    """Four samples of each prompt. lm-eval's `repeats` puts them in one batch, as here. Its `top_k`
    is given to both, which then draw from one distribution, though not the same answers."""
    stock(lm, samples=4, gen_kwargs={"temperature": 0.7, "top_k": 50})


def ours(lm, requests):
    return lm.generate_until(requests, True)


def at_once(lm, requests):
    wide = copy(lm)
    wide.batch_size_per_gpu = len(requests)
    return ours(wide, requests)


def by_length(lm, requests, answers):
    """The best that sorting could do: it is told how long each answer will be."""
    lengths = {
        tuple(lm.tok_encode(request.args[0])): len(answer.text)
        for request, answer in zip(requests, answers, strict=True)
    }

    def longest_first(rows, key):
        return sorted(rows, key=lambda row: -lengths[tuple(row.prompt)])

    with mock.patch(
        "ctg_tasks.harness.backends.continuous_batching.sorted", longest_first, create=True
    ):
        return ours(lm, requests)


def lookup(lm, requests):
    """transformers' prompt lookup takes one prompt at a time, so it only gets a few."""
    for request in requests[::16]:
        prompt, limit = lm.tok_encode(request.args[0]), request.args[1]["max_gen_toks"]
        yield lm.model.generate(
            torch.tensor([prompt]), max_new_tokens=limit, prompt_lookup_num_tokens=16
        )


def continuous(lm, requests):
    return lm.model.generate_batch(
        [lm.tok_encode(request.args[0]) for request in requests],
        GenerationConfig(
            max_new_tokens=requests[0].args[1]["max_gen_toks"], eos_token_id=lm.eot_token_id
        ),
        ContinuousBatchingConfig(num_blocks=256, max_batch_tokens=256),
    )


def others(lm):
    _, requests = drawn(lm, "ordered_commongen", 4)
    told = update_wrapper(partial(by_length, answers=ours(lm, requests)), by_length)
    for way in (ours, told, at_once, continuous, lookup):
        answers, seconds = timed(way, lm, requests)
        print(f"{way.__name__}: {seconds / len(answers):.2f} s a sentence", flush=True)


if __name__ == "__main__":
    model = CtgHFLM(SMOL, dtype="float32", device="cpu", batch_size=BATCH_SIZE)
    for part in sys.argv[1:] or ("stock", "samples", "others"):
        {"stock": stock, "samples": samples, "others": others}[part](model)
