"""Rows that leave their batch, and generation that ends once the verdict is fixed."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lm_eval.models.huggingface import HFLM

from benchmarks.early_stop import public_cases, replay, stopped
from ctg_tasks import OrderedKeywords, WordOrder
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import Settings
from ctg_tasks.extraction.lines import Request
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.scoring.judging import score_responses
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import JUDGED, item_of
from ctg_tasks.tasks.suite import load_suite
from tests.harness.backends.test_generation_facts import saying
from tests.models import SMOL
from tests.scripted import ScriptedLM, evaluate, obeys, scores

TASK = "ctg_checkpoint_len"
STORY = (
    "Ann woke before the sun had cleared the ridge. She walked the goats down to the river. "
    "A heron was already fishing there. Neither of them moved for a long while that morning. "
    "Then the village bell began to ring. She gathered the goats and turned for home."
)
OPENING = STORY.partition(" Then")[0]


class RunsOn(HFLM):
    """Not lm-eval's own class, so ours does not take its place."""


def first_sample(lm, **options):
    run = evaluate(lm, TASK, limit=1, apply_chat_template=True, **options)
    return run["samples"][TASK][0]


def test_stopping_changes_no_verdict_on_real_stories(validation):
    counts, changed = replay(public_cases(validation, step=4))
    assert not changed
    assert counts["stopped"] > 0.8 * counts["responses"] > 60


def test_it_stops_in_a_list_of_attempts_but_not_in_one_that_works_up_to_the_answer():
    rule = OrderedKeywords(words=["goat", "climb", "fence", "eat"])
    item, answer = item_of(rule, "Use these.", tags={JUDGED: 1}), "Goats climb fences to eat."
    rest = f"\n2. It climbs.\n3. It eats.\n\nThe sentence is: {answer}"
    assert stopped(item, f"1. {answer}{rest}") == f"1. {answer}\n2. It climbs.\n"
    assert stopped(item, f"1. A goat is hungry.{rest}").endswith(answer)


def test_an_early_stop_is_no_cut_off_and_gives_the_verdict_of_running_on(tiny_model):
    ours, stock = (first_sample(saying(kind, tiny_model, STORY)) for kind in (CtgHFLM, RunsOn))
    assert STORY.startswith(ours["resps"][0][0])
    assert "goats and turned" not in ours["resps"][0][0]
    assert stock["resps"][0][0] == STORY
    assert ours["filtered_resps"] == stock["filtered_resps"] == [OPENING]
    assert ours["ctg_verdict"]["measured"] == stock["ctg_verdict"]["measured"]
    assert not ours["ctg_verdict"]["generation"]["cut_off"]


@pytest.mark.parametrize(("opening", "start"), [("", "[THINK]"), ("[THINK]", "")])
def test_it_never_stops_inside_reasoning(tiny_model, opening, start):
    lm = saying(CtgHFLM, tiny_model, f"{start}{STORY}[/THINK]{STORY}", opening)
    sample = first_sample(lm, gen_kwargs={"max_gen_toks": 200})
    assert sample["filtered_resps"] == [OPENING]
    assert not sample["resps"][0][0].endswith("home.")


def test_other_back_ends_get_a_limit_for_each_item():
    lm = ScriptedLM(obeys)
    run = evaluate(lm, "ctg_checkpoint")
    assert {each.args[1]["max_gen_toks"] for each in lm.requests} == {96, 240}
    assert scores(run, TASK)["csr"] == 1


def test_no_word_or_set_is_asked_for_twice_in_a_task():
    for definition in Catalog().definitions("ctg_checkpoint"):
        items = load_suite(definition, Settings()).items
        assert len({item.cluster for item in items}) == len(items) >= 49


def test_a_real_model_gives_the_same_answers_for_less_work():
    task, answers, work = "ctg_lexical_builtin", [], []
    for backend in (RunsOn, CtgHFLM):
        lm, seen = backend(SMOL, dtype="float32", device="cpu", batch_size=3), []
        embedding = lm.model.get_input_embeddings()
        embedding.register_forward_hook(lambda _, x, y, seen=seen: seen.append(x[0].numel()))
        run = evaluate(lm, task, limit=5, apply_chat_template=True, gen_kwargs="max_gen_toks=12")
        answers.append([each["resps"] for each in run["samples"][task]])
        work.append(seen)
    assert answers[0] == answers[1]
    assert sum(work[1]) < sum(work[0])


def test_a_loop_shows_in_the_opening_whichever_sentence_is_judged():
    def repeating(rule, doc):
        return f"Someone spoke of {rule['word']}. " * 2 + STORY

    def sentence_number(sample):
        return sample["doc"]["prompt"].partition(": the ")[2][0]

    task = "ctg_checkpoint_insen"
    samples = evaluate(repeating, task, limit=6)["samples"][task]
    found = {
        (sentence_number(each), each["ctg_verdict"]["generation"]["degenerate"]) for each in samples
    }
    assert found == {("1", "loop"), ("2", "loop"), ("3", "loop")}
    sound = evaluate(lambda rule, doc: STORY, task, limit=6)["samples"][task]
    assert {each["ctg_verdict"]["generation"]["degenerate"] for each in sound} == {
        "frame"
    }  # one story


PIECES = [*re.findall(r"[^.]+\.", STORY), " ", "\n", "\n\n", "Sure!", "Here is a story:", "**Ann**"]
PIECES += ['"Look out!"', " said Dr. Lee.", "1. ", "The End", "Okay, the user wants a story."]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=16), st.booleans(), st.integers(1, 4), st.data())
def test_wherever_a_back_end_stops_the_same_text_is_judged(pieces, one_sentence, judged, data):
    whole, request = "".join(pieces), Request("Write.", ("goat",), one_sentence)
    start = whole[: data.draw(st.integers(0, len(whole)))]
    assert opening_of(Completion(start), request, judged) in (
        None,
        opening_of(Completion(whole), request, judged),
    )


def test_a_word_just_after_the_judged_sentences_does_not_count():
    item = item_of(WordOrder(before="heron", after="bell"), tags={JUDGED: 3})
    story = STORY.partition(" Neither")[0] + " A bell rang."
    verdicts = score_responses([item, replace(item, tags={})], [story] * 2, Settings())
    assert [row.verdict.passed for row in verdicts] == [False, True]
