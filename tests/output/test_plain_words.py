"""What a newcomer reads: each verdict has its scope, and no word is one that only we know."""

import json
import re
from dataclasses import replace

import pytest

from benchmarks.ladder_writer import story
from ctg_tasks import check, results
from ctg_tasks.analysis.retrying import TurnFigures
from ctg_tasks.cli import app
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.notes import Code, plainly
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import FAULTS, LOOP
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output import retries
from ctg_tasks.runs.identity import Identity
from ctg_tasks.scoring.feedback import FEEDBACK, asked_again
from ctg_tasks.stats.estimate import Figure
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.suite import load_suite
from tests.scripted import FILLER, obeying, obeys_sometimes, save_run

OUR_OWN_WORDS = re.compile(
    r"\b(?:(?:un)?sound|degenerate|unusable|frames?|cluster\w*|mend\w*|(?<!--)(?<!`)flips?)\b"
    r"|(?<!confidence )interval",
    re.I,
)
TWO_TASKS = "ctg_quick_len,ctg_quick_order"


def words_of(done):
    return " ".join(done.out.split())


def test_no_metric_note_or_help_has_a_word_of_our_own(ctg):
    texts = [f"{metric.title}: {metric.meaning}" for metric in METRICS.values()]
    texts += [*(code.value for code in Code), *FAULTS.values(), retries.LEGEND]
    texts += (words_of(ctg(c.callback.__name__, "--help")) for c in app.registered_commands)
    # `ctg show --outcome` lists its values, which programs give too.
    prose = (re.sub(r"[<\[]\S+\|\S+", "", text) for text in texts)
    assert [found[0] for text in prose if (found := OUR_OWN_WORDS.search(text))] == []


def test_each_setting_that_sets_a_run_apart_has_its_own_words():
    unnoted = ("samples", "price", "chat_template", "perplexity_model", "bleurt_model")
    names = [f"ctg_{name}" for name in Settings.model_fields if name not in unnoted]
    said = {plainly(Code.SETTING(name=name, value=1)).partition(" (")[0] for name in names}
    assert (len(said), "a generation setting was changed" in said) == (len(names), False)
    parser = Code.SETTING(name="ctg_parser", value="en_core_web_sm")
    assert plainly(parser).endswith("another parser than the default (ctg_parser=en_core_web_sm)")
    stops = Code.GENERATION_SETTING(name="until", value=["\n\n"])
    assert plainly(stops) == "each answer was ended at a blank line"


@pytest.mark.without_soundness
@pytest.mark.parametrize("format", ["table", "md"])
def test_each_group_has_its_own_columns_and_verdict(ctg, tmp_path, format):
    for name, share, tasks in [
        *(("good", 0.9, TWO_TASKS), ("bad", 0.1, TWO_TASKS)),
        *(("left", 0.5, "ctg_checkpoint_len"), ("right", 0.48, "ctg_checkpoint_len")),
        ("alone", 0.5, "ctg_quick_insen"),
    ]:
        save_run(tmp_path, obeys_sometimes(share), tasks, name)
    out = words_of(ctg("leaderboard", tmp_path, "--format", format))
    tables = re.split(r"Group \d: ", out.partition("Scores compare only")[0])[1:]
    assert [("order" in table, "given" in table) for table in tables] == [
        (True, False),
        (False, True),
        (False, False),
    ]
    assert "ctg_" not in "".join(tables)
    verdicts = re.findall(r"In group \d \((.*?)\): (\w+ \w+)", out)
    assert verdicts == [
        ('2 models on "Sentence length" and "Word order"', "good is"),
        ('1 model on "Word in a given sentence"', "alone scores"),
        ('2 models on "Sentence length"', "left is"),
    ]


@pytest.mark.parametrize("width", [50, 80, 120])
def test_no_heading_breaks_inside_a_word(ctg, tmp_path, monkeypatch, width):
    untitled = "our_own_suite_with_no_title"
    head = f"task: {untitled}\nclass: !function ctg_tasks.harness.SuiteTask\nsuite:\n"
    rule = "  constraint: {kind: word_in_sentence, word: cat, sentence: {from: 1, to: 3}}"
    (tmp_path / "suite.yaml").write_text(head + rule)
    tasks = f"ctg_checkpoint_len,ctg_quick_len,{untitled}"
    save_run(tmp_path / "runs", lambda *_: "", tasks, include_path=str(tmp_path), limit=3)
    monkeypatch.setenv("COLUMNS", str(width))
    out = ctg("leaderboard", tmp_path / "runs", "--detail").out
    headings = " ".join(re.findall(r"(?:\A|\n\n)([^─]*)─", out)).replace(":", "").split()
    titles = {"Sentence", "length", "(checkpoint)", "(quick)", untitled, "success"}
    assert set(headings) == {"Rank", "Model", "Score", *titles}
    assert max(map(len, out.splitlines())) <= width


@pytest.mark.without_soundness
def test_a_small_fall_is_told_and_called_noise(ctg, tmp_path):
    prompts = results.export(TWO_TASKS)
    for step, wrong in {1: {}, 2: {"sentence_length": 40, "word_order": 3}}.items():
        rows = []
        for row in prompts:
            rule = json.loads(row["constraint"])
            wrong[rule["kind"]] = wrong.get(rule["kind"], 0) - 1
            response = FILLER if wrong[rule["kind"]] >= 0 else obeying(rule)
            rows.append({"task": row["task"], "id": row["id"], "response": response})
        results.score(TWO_TASKS, rows, tmp_path, model=f"m/checkpoint-{step}")
    out = words_of(ctg("compare", tmp_path))
    assert '"Sentence length" fell beyond noise, from 100.0% to 42.9% at step 2.' in out
    assert '"Word order" dipped within noise, from 100.0% to 95.0% at step 2.' in out
    accepted = words_of(ctg("compare", tmp_path, "--tolerance", 0.6))
    assert '"Sentence length" dipped within noise or the tolerance, from 100.0%' in accepted


@pytest.mark.parametrize(
    ("gain", "said"),
    [
        (Figure(0.04, 0.01, 0.07), "feedback helped by 4.0 points, compared with a plain retry"),
        (Figure(-0.04, -0.07, -0.01), "feedback did harm by 4.0 points"),
        (Figure(0.04, -0.01, 0.09), "not clear that feedback helps: the score is 4.0 points high"),
        (Figure(0.0, -0.05, 0.05), "the score is the same with feedback as with a plain retry"),
        (Figure(1.0), "not clear that feedback helps"),
    ],
)
def test_retries_get_a_verdict_on_the_last_try(gain, said):
    half = Figure(0.5)
    early = TurnFigures(
        Identity("m"), "t", "T", 2, FEEDBACK, 9, 0, half, Figure(0.9, 0.8, 1), half, None, None
    )
    last = replace(early, turn=3, gain=gain)
    verdict = retries.verdict([early, last, replace(last, arm="control", gain=None)])
    assert verdict.startswith("After 2 retries, ")
    assert said in verdict


def test_check_and_show_fail_the_same_junk_for_the_same_reason(ctg, tmp_path):
    (row,) = results.export("ctg_quick_order", limit=1)
    loop = " ".join([obeying(json.loads(row["constraint"]))] * 9)
    results.score("ctg_quick_order", [row | {"response": loop}], tmp_path, model="m", partial=True)
    checked, shown = ctg("check", row["constraint"], loop), ctg("show", tmp_path)
    verdict = check(row["constraint"], loop)
    why = f"{verdict.reason}, but it scores 0: {FAULTS[LOOP]}"
    assert (verdict.passed, checked.status) == (True, 1)
    assert words_of(checked).startswith(f"FAIL {why}")
    assert ("FAIL" in shown.out, "PASS" in shown.out) == (True, False)
    assert FAULTS[LOOP] in words_of(shown)


def test_a_model_is_not_told_of_scores():
    """A reader's words for junk may change freely, but feedback is a part of what is measured."""
    (definition,) = Catalog().definitions("ctg_quick_order")
    item = load_suite(definition, Settings()).items[0]
    loop = " ".join([obeying(item.constraint.to_dict())] * 9)
    verdict = check(item.constraint, loop)
    told = asked_again(item, Completion(loop), verdict, FEEDBACK).messages[-1].content
    assert told.startswith(
        f"That answer is wrong: {verdict.reason}, but the answer repeats itself."
    )


def test_a_reason_that_an_earlier_release_saved_is_read_in_todays_words(ctg, tmp_path):
    (row,) = results.export("ctg_ladder", limit=1)
    answer = story(json.loads(row["constraint"])["parts"])
    results.score("ctg_ladder", [row | {"response": answer}], tmp_path, model="m", partial=True)
    (path,) = tmp_path.rglob("samples_*")
    saved = path.read_text("utf-8")
    assert "every constraint is kept" in saved
    path.write_text(saved.replace("every constraint is kept", "every part holds"), "utf-8")
    assert "every constraint is kept" in words_of(ctg("show", tmp_path))
