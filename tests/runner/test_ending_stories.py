"""In rounds, a local model's story ends once it can earn nothing."""

import math
import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from benchmarks.early_stop import ended, public_stories, replay_stories
from ctg_tasks import CTGError, SentenceLength, WordInSentence, WordOrder, read, results
from ctg_tasks.analysis.rows import warnings_about
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.backends.batches import Continuation
from ctg_tasks.runs.samples import read_samples
from ctg_tasks.scoring.early import may_end_early
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import item_of
from ctg_tasks.tasks.spreading import spread
from ctg_tasks.tasks.suite import load_suite
from tests.harness.backends.test_early_stop import STORY

LOOP = " The goats ran off, and she ran after them for a while." * 12
CHASE = "the goats ran off, and she ran after them all the way up the hill and back."
VARIED = "".join(f" On day {n}, {CHASE}" for n in range(9))
LONG = f"{STORY} Smoke rose from the chimneys. Her mother waited at the gate with a lamp."
RESTATED = 'The word "gate" must, in this story, of course only be placed after the word "lamp".'
HERON = WordInSentence(word="heron", sentence=3)


@pytest.mark.parametrize(
    ("rule", "story", "ends_before"),
    [
        (HERON, LONG, None),
        (HERON, f"Sure! Here is a story.\n\n# The Heron\n\n{LONG}", None),
        (HERON, f"<think>{STORY[47:]}{LOOP}</think>{LONG}", None),
        (HERON, STORY + LOOP + " At last they tired.", None),
        (WordOrder(before="lamp", after="wolf"), STORY + VARIED + " A lamp scared a wolf.", None),
        (WordInSentence(word="heron", sentence=2), LONG, "Smoke"),
        (WordInSentence(word="lamp", sentence=8), LONG, None),
        (SentenceLength(sentence=2, words=30), LONG, "Smoke"),
        (SentenceLength(sentence=len(read(LONG).sentences) - 1, words=5), LONG, None),
        (WordOrder(before="heron", after="lamp"), LONG, None),
        (WordOrder(before="lamp", after="gate"), f"{STORY} {RESTATED} A lamp lit the gate.", None),
        (WordOrder(before="lamp", after="heron"), LONG, "Smoke"),
        (WordOrder(before="lamp", after="chimney"), f"{STORY}{LOOP} A lamp lit a chimney.", "lamp"),
    ],
)
def test_only_a_story_that_can_earn_nothing_is_ended(rule, story, ends_before):
    start = ended(item_of(rule), story)
    assert start == story if ends_before is None else len(start) < story.index(ends_before)


def test_no_real_story_that_would_pass_is_ended(validation):
    counts = replay_stories(list(public_stories(validation, step=24)))
    assert counts["changed"] == 0
    assert counts["sound"] > 15


def test_a_story_that_earns_for_a_near_miss_is_written_whole():
    assert may_end_early(item_of(HERON), Settings(), "csr")
    assert not may_end_early(item_of(HERON), Settings(), "csr_pm1")


SUITE = """
task: places
class: !function ctg_tasks.harness.SuiteTask
suite:
  english: false
  constraint:
    kind: word_in_sentence
    word: {each: [ridge, goat, bell, lamp, ship, wolf, king, sword]}
    sentence: {each: [1, 2]}
"""


PASSING = '1st .*"ridge"|2nd .*"goat"'
OTHER = (
    "Tom mended nets on the ridge all spring. Nobody paid him much. The gulls stole his bread. "
    "In June a letter came from the city. He read it twice. That night he packed a bag. "
    "The road was long, and no cart came by until noon. He walked on by the light of an old lamp."
)


@pytest.fixture
def run(ctg, tiny_model, monkeypatch):
    """The real loop, on a model whose choices spell a lead-in and one of two stories."""
    from transformers import AutoTokenizer

    tokenizer, take = AutoTokenizer.from_pretrained(tiny_model), Continuation.take

    def run(folder, *options, before="Here is the story.\n\n", suite=SUITE, stories=None):
        @cache
        def script(row):
            prompt = tokenizer.decode(row.prompt)
            story = stories(prompt) if stories else LONG if re.search(PASSING, prompt) else OTHER
            return [*tokenizer.encode(before + story), tokenizer.eos_token_id]

        def scripted(row, *_):
            return take(row, [], [script(row)[len(row.new)]])

        monkeypatch.setattr(Continuation, "take", scripted)
        Path("places.yaml").write_text(suite)
        done = ctg("run", tiny_model, "--tasks", "places.yaml", "-o", folder, *options)
        assert done.status == 0, done.err
        return results.leaderboard(folder).rows[0].runs["places"]

    return run


def test_a_run_with_ended_stories_has_the_score_of_a_whole_one(run, ctg, generated):
    short = run("runs", "--precision", 0.45)
    assert (len(generated), short.record.ended_early) == (16, 10)
    shutil.copytree("runs", "short")
    whole = run("runs")
    assert (len(generated), whole.record.ended_early) == (16 + 10, 0)
    assert short.record.tokens < 0.9 * whole.record.tokens
    assert whole.figures["csr"].value == 2 / 16
    known = {name: f.value for name, f in short.figures.items() if not math.isnan(f.value)}
    assert known == {n: whole.figures[n].value for n in ("sound_score", "csr", "invalid_rate")}
    assert {change.metric for change in results.compare("short", "runs").changes} == known.keys()

    assert run("short", "--precision", 0.4).record.ended_early == 10
    assert len(generated) == 16 + 10
    board = results.leaderboard(["short", "runs"])
    assert ([row.runs["places"].path for row in board.rows], board.superseded) == ([whole.path], [])
    assert ctg("report", "short").status == 0
    assert "ended early" in ctg("show", "short", "--format", "json").out

    (again,) = results.leaderboard(results.rescore("short")).rows
    assert repr(again.runs["places"].figures) == repr(short.figures)
    with pytest.raises(CTGError, match="ended early as failed could pass now"):
        results.rescore("short", "raw", settings={"ctg_cleanup": False})


def test_a_story_that_will_be_retried_is_written_whole(run):
    sample = run("runs", "--precision", 0.45, "--retries", 1)
    assert [answer.response.endswith("lamp.") for answer in read_samples(sample)] == [True] * 16


@pytest.mark.parametrize("turn", ["\n</think>\n", "\n\nFinal story:\n\n"])
def test_a_model_that_drafts_first_has_no_story_ended(run, turn):
    draft = "A ship sailed. The king slept. A wolf howled. It rained. It froze. It thawed. " * 2
    sample = run("runs", "--precision", 0.45, before=draft + turn)
    assert (sample.record.ended_early, sample.figures["csr"].value) == (0, 2 / 16)


def test_ended_stories_are_finished_if_they_may_be_the_one_that_passes(run, soundness):
    """The others are ended after four sentences, and its eleventh has the length."""
    suite = SUITE.partition("  constraint")[0] + (
        "  constraint:\n    kind: sentence_length\n    sentence: {each: [1, 2, 11]}\n"
        "    words: {from: 3, to: 7}\n"
    )
    Path("places.yaml").write_text(suite)
    items = load_suite(*Catalog().definitions("places.yaml"), Settings()).items
    always_whole = [item.prompt for item in spread(items, Settings().seed)[:4]]

    def stories(prompt):
        is_whole = "11th" in prompt or any(asked in prompt for asked in always_whole)
        passes = "11th" in prompt and "5 words" in prompt
        return "It rained." if is_whole and not passes else f"{LONG} {OTHER}"

    sample = run("runs", "--precision", 0.45, suite=suite, stories=stories)
    assert sample.figures["csr"].value == 1 / 15
    assert (sample.figures["sound_score"].value, sample.record.ended_early) == (0, 0)


def test_a_limit_that_cuts_stories_off_is_still_warned_of(run):
    options = "--precision", 0.45, "--gen-kwargs", "max_gen_toks=55"
    assert [warning.kind for warning in warnings_about([run("runs", *options)])] == ["cut off"]
