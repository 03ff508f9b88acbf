"""Whether stopping early changes a verdict: `python -m benchmarks.early_stop [RUNS...]`.

Real responses are replayed word by word until generation would stop. The verdict there is held
against that of the whole response, as a task that never stops early would give it. The same is done
for the stories that `--precision` ends once they can earn nothing.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from operator import ne

from benchmarks.stories import stories
from benchmarks.validation import default_folder
from ctg_tasks import SentenceLength, WordInSentence, WordOrder, read
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.settings import Settings
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.samples import items_of, read_samples
from ctg_tasks.scoring.early import is_lost, may_end_early, opening_of
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.soundness.frames import begin_like
from ctg_tasks.tasks.item import JUDGED, Item, item_of

Case = tuple[Item, str]


def stopped(item: Item, response: str) -> str:
    for word in re.finditer(r"\S+\s*", response):
        if opening_of(response[: word.end()], item.request, int(item.tags[JUDGED])) is not None:
            return response[: word.end()]
    return response


def ended(item: Item, response: str) -> str:
    starts = (response[:end] for end in range(50, len(response), 50))  # about 12 tokens at a time
    return next((s for s in starts if is_lost(s, item.constraint, item.request)), response)


def public_cases(folder, step: int = 1) -> Iterator[Case]:
    """Each story is asked for the length that its sentence has, so that any shift fails it."""
    for number, story in enumerate(list(stories(folder).values())[::step]):
        text, sentence = read(story["output"], prompt=story["prompt"]), 1 + number % 3
        if len(text.sentences) >= sentence and (
            words := len(text.words_in(text.sentences[sentence - 1]))
        ):
            rule = SentenceLength(sentence=sentence, words=words)
            yield item_of(rule, story["prompt"], tags={JUDGED: sentence}), story["output"]


def public_stories(folder, step: int = 1) -> Iterator[Case]:
    """Each is asked for a word, a length and an order that it has, so any early end would fail it.

    The order ends with the last word that is new.
    """
    for number, story in enumerate(list(stories(folder).values())[::step]):
        text, sentence = read(story["output"], prompt=story["prompt"]), 1 + number % 8
        for span in text.sentences[sentence - 1 : sentence]:
            words = [word.text for word in text.words_in(span) if word.text.isalpha()]
            rules = [WordInSentence(word=word, sentence=sentence) for word in words[-1:]]
            length = len(text.words_in(span))
            rules += [SentenceLength(sentence=sentence, words=length)] if length else []
            with suppress(ValueError, IndexError):  # the two may be forms of one word
                words = [word.text for word in text.words if word.text.isalpha()]
                rules.append(WordOrder(before=words[1], after=list(dict.fromkeys(words))[-1]))
            yield from ((item_of(rule, story["prompt"]), story["output"]) for rule in rules)


def saved_stories(folder: str) -> Iterator[list[Case]]:
    for run in load_runs(folder).runs:
        samples = read_samples(run)
        cases = zip(items_of(run, samples), (s.response for s in samples), strict=True)
        yield [case for case in cases if may_end_early(case[0], Settings(), run.headline)]


def replay_stories(cases: list[Case]) -> Counter:
    """A task's stories are scored together, since a frame shows only among them."""
    items, whole = [item for item, _ in cases], [response for _, response in cases]
    short = list(starmap(ended, cases))
    spent, rows = sum(map(len, short)), score_responses(items, short, Settings(english=False))
    alike = begin_like((row.answer for row in rows), (r.answer for r in rows if r.sound_score))
    again = [n for n, is_alike in enumerate(alike) if is_alike and short[n] != whole[n]]
    for number in again:
        short[number], spent = whole[number], spent + len(whole[number])
    scored = (score_responses(items, texts, Settings(english=False)) for texts in (whole, short))
    earned = [[(row.verdict.passed, row.sound_score) for row in rows] for rows in scored]
    return Counter(
        stories=len(cases),
        sound=sum(score for _, score in earned[0]),
        ended=sum(map(ne, whole, short)),
        changed=sum(map(ne, *earned)),
        whole=sum(map(len, whole)),
        asked_again=len(again),
        kept=spent,
    )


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
    print("Public stories:", dict(replay_stories(list(public_stories(default_folder())))))
    for folder in sys.argv[1:]:
        print(f"{folder}:", dict(sum(map(replay_stories, saved_stories(folder)), Counter())))
    sources = {"Public stories": public_cases(default_folder())}
    for name, cases in (sources | {each: saved_cases(each) for each in sys.argv[1:]}).items():
        counts, changed = replay(cases)
        print(
            f"{name}: {counts['stopped']} of {counts['responses']} stopped early, at "
            f"{counts['kept'] / counts['whole']:.0%} of the text. {len(changed)} verdicts changed, "
            f"and {counts['credit']} partial scores."
        )
