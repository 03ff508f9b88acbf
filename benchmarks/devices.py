"""Our two ways of generating against lm-eval's stock `hf`, on one device.

It exits with 1 if an answer in float32 differs from stock `hf`'s. In half precision some do, as
they do between two batch sizes of `hf` itself, so that is shown beside them.
"""

import argparse
import sys
import time
from copy import copy
from unittest import mock

import torch
from lm_eval.models.huggingface import HFLM
from tabulate import tabulate

from ctg_tasks.core.completion import Completion
from ctg_tasks.harness.backends import continuous_batching
from ctg_tasks.harness.backends.recording import RecordingHFLM
from ctg_tasks.harness.evaluation import load_tasks, requests_of
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.patches.decoding import neutral_config
from ctg_tasks.scoring.judging import score_responses

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def ways_of_generating(stock):
    """Each way's name, its back end, and the devices on which our own loop may run."""
    smaller, ours = copy(stock), RecordingHFLM.sharing_model_of(stock)
    smaller.batch_size_per_gpu = max(1, stock.batch_size // 2)
    return [
        ("stock hf", stock, set()),
        ("stock hf, half the batch", smaller, set()),
        ("ours, with generate", ours, set()),
        ("ours, with our loop", ours, {stock.device.type}),
    ]


def judged_answers(lm, tasks, options):
    """The part of each response that is scored, since ours stop after it, and the seconds taken."""
    answers, seconds = [], 0.0
    for task in tasks:
        requests = requests_of(task, options, lm)
        start = time.perf_counter()
        with neutral_config(lm.model):
            responses = lm.generate_until(requests, disable_tqdm=True)
        seconds += time.perf_counter() - start
        items, texts = task.suite.items[: len(requests)], [Completion.of(r).text for r in responses]
        answers += [row.answer for row in score_responses(items, texts, options.settings)]
    return answers, seconds


def compare(arguments, dtype):
    options = Options(arguments.tasks, limit=arguments.limit, settings={"ctg_english": False})
    tasks = list(load_tasks(options)["tasks"].values())
    stock = HFLM(
        arguments.model,
        dtype=dtype,
        device=arguments.device,
        batch_size=arguments.batch_size,
        parallelize=arguments.parallelize,
    )
    warm_up = requests_of(tasks[0], options, stock)[:1]
    stock.generate_until(warm_up, disable_tqdm=True)
    expected = None
    for name, lm, devices in ways_of_generating(stock):
        print(f"{dtype}: {name}", file=sys.stderr)
        with mock.patch.object(continuous_batching, "MEASURED_DEVICES", devices):
            if devices and not continuous_batching.supports(lm.model, lm.device):
                continue
            answers, seconds = judged_answers(lm, tasks, options)
        expected = expected or (answers, seconds)
        same = sum(map(str.__eq__, answers, expected[0]))
        yield dtype, name, same, len(answers), seconds, expected[1] / seconds


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default=SMALL_MODEL)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--dtypes", default="float32,bfloat16")
    parser.add_argument("--tasks", default="ctg_checkpoint")
    parser.add_argument("--limit", type=int, help="only the first prompts of each task")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--parallelize", action="store_true", help="spread it over all GPUs")
    arguments = parser.parse_args(argv)
    if arguments.device.startswith("cuda") and not torch.cuda.is_available():
        parser.error("torch finds no GPU. To try the script without one, add --device cpu.")
    rows = [row for dtype in arguments.dtypes.split(",") for row in compare(arguments, dtype)]
    headers = ["dtype", "Way", "Same answers", "Of", "Seconds", "Times as fast"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"))
    ours = [row for row in rows if row[0] == "float32" and row[1].startswith("ours")]
    return 1 if any(same < total for _, _, same, total, *_ in ours) else 0


if __name__ == "__main__":
    sys.exit(main())
