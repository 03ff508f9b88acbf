"""Prompts a second on `ordered_commongen`, by way of batching: `python -m benchmarks.batches`."""

import random
import time

from lm_eval.models.huggingface import HFLM

from ctg_tasks.harness.backends.hf import CtgHFLM
from tests.models import SMOL
from tests.scripted import evaluate

TASK = "ordered_commongen"
PROMPTS = sorted(random.Random(0).sample(range(27_648), 128))


class StockLoop(HFLM):
    """Not lm-eval's own class, so ours does not take its place."""


def timed(backend):
    lm = backend(SMOL, dtype="float32", device="cpu", batch_size=16)
    generate, seconds = lm.generate_until, []

    def watched(requests):
        start = time.process_time()
        responses = generate(requests)
        seconds.append(time.process_time() - start)
        return responses

    lm.generate_until = watched
    run = evaluate(lm, TASK, samples={TASK: PROMPTS}, apply_chat_template=True)
    return len(PROMPTS) / sum(seconds), [each["resps"] for each in run["samples"][TASK]]


if __name__ == "__main__":
    (stock, theirs), (speed, ours) = timed(StockLoop), timed(CtgHFLM)
    same = sum(a == b for a, b in zip(theirs, ours, strict=True))
    print(f"Prompts a CPU-second: hf {stock:.2f}, ctg-hf {speed:.2f}, {speed / stock:.2f} times")
    print(f"The same answers: {same} of {len(ours)}")
