"""Ways to generate `ordered_commongen,ctg_structural`, as a ratio to lm-eval's own `hf`.

    python -m benchmarks.batches [ours] [larger] [lookup] [continuous]

It times batches drawn at random from those of the whole run, and scales them up.
"""

import random
import sys
import time
from copy import copy

import torch
from lm_eval.models.huggingface import HFLM
from tabulate import tabulate

from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.options import Options
from tests.models import SMOL

BATCH_SIZE = 16
BATCHES = {"ordered_commongen": 6, "ctg_structural": 1}
TRIED = 3  # prompts, for the ways that prove slow


def batches_of(lm, tasks):
    """The size of the whole run, and some of the batches that lm-eval's sorting gives it."""
    options = Options(tasks)
    loaded = load_tasks(options)["tasks"].values()
    requests = [r for task in loaded for r in requests_of(task, options, lm.apply_chat_template)]
    requests.sort(key=lambda request: (-len(lm.tok_encode(request.args[0])), request.args[0]))
    starts = random.Random(0).sample(range(len(requests) // BATCH_SIZE), BATCHES[tasks])
    return len(requests), [requests[n * BATCH_SIZE :][:BATCH_SIZE] for n in starts]


def stock(lm, batches):
    plain = HFLM(lm.model, tokenizer=lm.tokenizer, batch_size=BATCH_SIZE)
    return [text for batch in batches for text in plain.generate_until(batch, disable_tqdm=True)]


def ours(lm, batches):
    return lm.generate_until([request for batch in batches for request in batch], True)


def larger(lm, batches):
    wide = copy(lm)
    wide.batch_size_per_gpu = 4 * BATCH_SIZE
    return ours(wide, batches)


def lookup(lm, batches):
    """transformers' prompt lookup takes one prompt at a time."""
    for request in batches[0][:TRIED]:
        prompt, limit = lm.tok_encode(request.args[0]), request.args[1]["max_gen_toks"]
        whole = lm.model.generate(
            torch.tensor([prompt]), max_new_tokens=limit, prompt_lookup_num_tokens=16
        )
        yield lm.tok_decode(whole[0, len(prompt) :].tolist())


def continuous(lm, batches):
    from transformers import ContinuousBatchingConfig, GenerationConfig

    requests = batches[0][: 2 * TRIED]
    done = lm.model.generate_batch(
        [lm.tok_encode(request.args[0]) for request in requests],
        GenerationConfig(
            max_new_tokens=requests[0].args[1]["max_gen_toks"], eos_token_id=lm.eot_token_id
        ),
        ContinuousBatchingConfig(num_blocks=256, max_batch_tokens=256),
    )
    return [lm.tok_decode(each.generated_tokens) for each in done.values()]


if __name__ == "__main__":
    lm = CtgHFLM(SMOL, dtype="float32", device="cpu", batch_size=BATCH_SIZE)
    drawn, theirs, rows = [batches_of(lm, tasks) for tasks in BATCHES], {}, []
    ways = {way.__name__: way for way in (ours, larger, lookup, continuous)}
    for way in [stock, *map(ways.get, sys.argv[1:] or ways)]:
        hours, same, asked = [], 0, 0
        for size, batches in drawn:
            start = time.process_time()
            answers = list(way(lm, batches))
            hours.append((time.process_time() - start) / len(answers) * size / 3600)
            same += sum(map(str.__eq__, answers, theirs.setdefault(size, answers)))
            asked += len(answers)
        usual = rows[0][3] if rows else sum(hours)
        rows.append([way.__name__, *hours, sum(hours), usual / sum(hours), f"{same} of {asked}"])
        headers = ["Way", *BATCHES, "CPU hours", "Ratio", "Same answers"]
        print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)
