"""Scripted models, whose scores can be worked out by hand, run through real lm-eval."""

import json

from lm_eval import simple_evaluate
from lm_eval.api.model import LM
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

# None of these words is a keyword of the structural tasks.
FILLER = "Then the bell rang."


def sentence_with(words):
    return f"We noted {' plus '.join(words)} there."


def sentence_of(length):
    return " ".join(["Bells"] + ["rang"] * (length - 1)) + "."


def obeying(rule, late=0):
    """An answer that keeps the rule, or keeps it `late` sentences after the one asked for."""
    if rule["kind"] in ("keywords", "ordered_keywords"):
        return sentence_with(rule["words"])
    if rule["kind"] == "word_order":
        return sentence_with([rule["before"], rule["after"]])
    if rule["kind"] == "word_in_sentence":
        target = sentence_with([rule["word"]])
    else:
        target = sentence_of(rule["words"])
    return " ".join([FILLER] * (rule["sentence"] - 1 + late) + [target])


def obeys(rule, doc):
    return obeying(rule)


def obeys_sometimes(share, salt=""):
    """Obeys a fixed, pseudo-random share of the prompts."""
    from zlib import crc32

    return lambda rule, doc: (
        obeying(rule) if crc32((doc["id"] + salt).encode()) % 1000 < share * 1000 else FILLER
    )


class ScriptedLM(LM):
    tokenizer_name = "scripted"

    def __init__(self, script):
        super().__init__()
        self.script = script
        self.requests = []

    def generate_until(self, requests):
        self.requests += requests
        return [self.script(json.loads(each.doc["constraint"]), each.doc) for each in requests]

    def apply_chat_template(self, chat_history, add_generation_prompt=True):
        return "\n".join(message["content"] for message in chat_history)

    def chat_template(self, chat_template=False):
        return "scripted template"

    def loglikelihood(self, requests):
        raise NotImplementedError

    loglikelihood_rolling = loglikelihood


def evaluate(script, tasks, metadata=None, include_path=None, **options):
    manager = TaskManager(include_path=include_path, include_defaults=False, metadata=metadata)
    model = script if isinstance(script, LM | str) else ScriptedLM(script)
    return simple_evaluate(model, tasks=tasks.split(","), task_manager=manager, **options)


def scores(results, task):
    entries = results["results"][task].items()
    named = {key.removesuffix(",none"): value for key, value in entries if "," in key}
    return {name: value for name, value in named.items() if not name.endswith("_stderr_stderr")}


def save_run(folder, script, tasks, model="scripted", model_args=None, samples=True, **options):
    """Writes what `lm_eval --output_path folder --log_samples` writes; returns the results."""
    options["samples"] = options.pop("samples_of", None)
    tracker = EvaluationTracker(output_path=str(folder))
    args = {"pretrained": model, **(model_args or {})}
    results = evaluate(script, tasks, model_args=args, evaluation_tracker=tracker, **options)
    logged = results.pop("samples")
    tracker.save_results_aggregated(results=results, samples=logged if samples else None)
    for task in results["configs"] if samples else ():
        tracker.save_results_samples(task_name=task, samples=logged[task])
    return results
