"""One full `ordered_commongen` run with a stub model, in a process of its own."""

import json
import logging
import resource
import sys
import time
from pathlib import Path
from typing import Any

import datasets
from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

from benchmarks.stub_responses import realistic_responses
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.task import SuiteTask  # noqa: F401  (imports are not timed)
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite

TASK = "ordered_commongen"


class Stub(LM):
    def __init__(self, responses: dict[str, str]) -> None:
        super().__init__()
        self.responses = responses

    def generate_until(self, requests: list[Any]) -> list[str]:
        return [self.responses[request.doc["id"]] for request in requests]

    def loglikelihood(self, requests: list[Any]) -> list[Any]:
        raise NotImplementedError

    loglikelihood_rolling = loglikelihood


def main(mode: str, output: Path) -> None:
    """`mode` is "scored", or "unscored" for a stock lm-eval task with the same docs."""
    import sacrebleu  # noqa: F401
    import scipy.special  # noqa: F401
    import torch.utils.collect_env  # noqa: F401
    import transformers  # noqa: F401

    logging.disable(logging.WARNING)
    suite = load_suite(Catalog().definitions(TASK)[0], Settings())
    ids = [item.id for item in suite.items]
    model = Stub(dict(zip(ids, realistic_responses(suite.items), strict=True)))
    docs = suite.docs
    unscored = {
        "task": "unscored",
        "custom_dataset": lambda **_: {"test": datasets.Dataset.from_list(docs)},
        "test_split": "test",
        "doc_to_text": "prompt",
        "doc_to_target": "constraint",
        "generation_kwargs": suite.generation,
        "process_results": lambda doc, results: {"nothing": 0},
        "metric_list": [{"metric": "nothing", "aggregation": "mean", "higher_is_better": True}],
    }
    del suite
    start = time.process_time()
    manager = TaskManager(metadata={"ctg_english": False})
    indexed = time.process_time()
    tracker = EvaluationTracker(output_path=str(output))
    results = simple_evaluate(
        model,
        "pretrained=stub",
        [TASK if mode == "scored" else unscored],
        task_manager=manager,
        evaluation_tracker=tracker,
    )
    samples = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=samples)
    for name, rows in samples.items():
        tracker.save_results_samples(task_name=name, samples=rows)
    end = time.process_time()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"seconds": end - start, "index": indexed - start, "megabytes": megabytes}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
