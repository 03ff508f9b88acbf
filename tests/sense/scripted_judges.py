"""Judges whose verdicts are known, and runs for them to read."""

import re
from functools import cache
from zlib import crc32

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.runs.judgements import Judge, Judgement, Marks, SenseVerdict, save_judgement
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.runs.writer import save_scored, score_task
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.sense.examination import load_cases
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import repeated
from tests.chat_server import completion
from tests.scripted import FILLER, obeying

# A scripted answer that ends with this word is senseless.
MARK = "sideways"


def luck(*seed):
    return crc32(repr(seed).encode()) % 1000 / 1000


def text_in(prompt):
    return re.search(r"<text>\n(.*)\n</text>", prompt, re.DOTALL)[1]


def code_in(prompt):
    return re.findall(r"Verdict (\w+): sensible or senseless", prompt)[-1]


@cache
def examination():
    return {text_in(case.question.prompt()): case for case in load_cases()}


def truth(text):
    return examination()[text].sensible if text in examination() else MARK not in text


def reply_to(prompt, sensible):
    verdict = "sensible" if sensible else "senseless"
    return f"Reason: It reads as {verdict} to me.\nVerdict {code_in(prompt)}: {verdict}"


def judging(decide=truth):
    """A script for tests.chat_server. `decide` gets the text."""
    return lambda prompt, _: completion(reply_to(prompt, decide(text_in(prompt))))


@cache
def _prepared(task):
    return prepare(Catalog().definitions(task)[0], Settings())


def save_answers(folder, model, tasks, passes=1.0, senseless=0.0, samples=1, limit=None):
    """Saves a run in which these shares of the answers pass, and have the `MARK`."""

    def answer(item):
        if luck("pass", item.key) >= passes:
            return Completion(FILLER)
        text = obeying(item.constraint.to_dict())
        is_marked = luck(item.key, "sense") < senseless
        return Completion(text.replace("there.", f"there {MARK}.") if is_marked else text)

    scored = []
    for suite, signature in map(_prepared, tasks.split(",")):
        items = repeated(suite.items[:limit], samples)
        record = SavedTask.before_running(suite, signature)
        scored.append(score_task(record, items, list(map(answer, items))))
    job = SavedRun(model_name=model, date=1, config={"model_args": {"pretrained": model}})
    return save_scored(folder, job, scored).parent


def add_verdicts(folder, decide, name="judge"):
    """Saves `decide(outcome)`, a verdict and its reason, for every answer that earned a score."""
    marks = [Marks("everyday", True, 19, 1, 0), Marks("absurd", False, 18, 2, 0)]
    for run in load_runs(folder).runs:
        rows = [sample.outcome for sample in read_samples(run)]
        verdicts = [SenseVerdict.on(row, *decide(row)) for row in rows if row.sound_score]
        judge = Judge(name, name, "rubric", marks)
        judgement = Judgement.of(run.record, judge, rows, verdicts, len(rows))
        save_judgement(run.verdicts_path, judgement)
