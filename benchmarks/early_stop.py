"""Whether stopping early changes a verdict: `python -m benchmarks.early_stop [RUNS...]`.

Real responses are replayed word by word until generation would stop. The verdict there is held
against that of the whole response, as a task that never stops early would give it.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.stories import stories
from benchmarks.validation import default_folder
from ctg_tasks import SentenceLength, read
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.tasks.item import JUDGED, Item, item_of

Case = tuple[Item, str]


def stopped(item: Item, response: str) -> str:
    for word in re.finditer(r"\S+\s*", response):
        if (
            opening_of(Completion(response[: word.end()]), item.request, int(item.tags[JUDGED]))
            is not None
        ):
            return response[: word.end()]
    return response


def public_cases(folder, step: int = 1) -> Iterator[Case]:
    """Each story is asked for the length that its sentence has, so that any shift fails it."""
    for number, story in enumerate(list(stories(folder).values())[::step]):
        text, sentence = read(story["output"], prompt=story["prompt"]), 1 + number % 3
        if len(text.sentences) >= sentence and (
            words := len(text.words_in(text.sentences[sentence - 1]))
        ):
            rule = SentenceLength(sentence=sentence, words=words)
            yield item_of(rule, story["prompt"], tags={JUDGED: sentence}), story["output"]


def saved_cases(folder: str) -> Iterator[Case]:
    for run in load_runs(folder).runs:
        for sample in read_samples(run):
            rule = as_constraint(sample.outcome.constraint)
            if sentence := 1 if rule.one_sentence else getattr(rule, "sentence", 0):
                yield item_of(rule, sample.prompt, tags={JUDGED: sentence}), sample.response


def replay(cases) -> tuple[Counter, list[Case]]:
    """Counts, and the cases whose verdict changed."""
    counts, changed = Counter(), []
    for item, response in cases:
        short = stopped(item, response)
        early, whole = score_responses(
            [item, replace(item, tags={})], [short, response], Settings()
        )
        counts.update(responses=1, stopped=short != response, whole=len(response), kept=len(short))
        # A word's partial credit counts later sentences, which is why no such task reports it.
        counts["credit"] += early.verdict.score != whole.verdict.score
        if early.verdict.passed != whole.verdict.passed:
            changed.append((item, response))
    return counts, changed


if __name__ == "__main__":
    sources = {"Public stories": public_cases(default_folder())}
    for name, cases in (sources | {each: saved_cases(each) for each in sys.argv[1:]}).items():
        counts, changed = replay(cases)
        print(
            f"{name}: {counts['stopped']} of {counts['responses']} stopped early, at "
            f"{counts['kept'] / counts['whole']:.0%} of the text. {len(changed)} verdicts changed, "
            f"and {counts['credit']} partial scores."
        )
