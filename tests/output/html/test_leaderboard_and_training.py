"""The leaderboard and the training charts, in a real browser."""

import pytest

from ctg_tasks.output.overview import GAIN
from tests.output.html.models import copy_as
from tests.output.html.pages import DASH, choose, colour_of, plotted, rows, values
from tests.scripted import FILLER, obeying, save_run, sentence_with

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_insen"


def up_to(last):
    """Scores `last` / 10 on the task."""
    return lambda rule, doc: obeying(rule) if rule["sentence"] <= last else FILLER


def names(page, group=1):
    return [row[1] for row in rows(page, f"#group{group}")[1:]]


def test_sorting_puts_undefined_last_and_keeps_groups_apart(show, tmp_path):
    for model, last in (("m10", 9), ("m9", 1), ("m2", 5)):
        save_run(tmp_path, up_to(last), TASK, model=model)
    save_run(tmp_path, lambda rule, doc: FILLER, "ctg_quick_order", model="m10")
    save_run(tmp_path, lambda rule, doc: obeying(rule), "ctg_quick_order", model="m9")
    save_run(tmp_path, up_to(10), TASK, model="trial", limit=10)
    page = show()
    assert [tuple(row) for row in rows(page, "#leaderboard")[1:]] == [
        ("1", "m10", "90.0%", "0.0%"),
        ("2", "m2", "50.0%", DASH),
        ("3", "m9", "10.0%", "100.0%"),
    ]
    for heading, expected in (
        ("Word order", ["m9", "m10", "m2"]),
        ("Word order", ["m10", "m9", "m2"]),
        ("Model", ["m2", "m9", "m10"]),
        ("Rank", ["m10", "m2", "m9"]),
    ):
        page.locator(".board").first.get_by_role("button", name=heading).click()
        assert names(page) == expected
    assert names(page, 2) == ["trial"]
    assert page.locator(".apart [aria-sort]").count() == 0
    assert "do not compare with those above" in page.inner_text(".apart")
    assert "10 of the 100 prompts" in page.locator(".group").nth(1).inner_text()
    assert page.locator(".findings h3").all_inner_texts() == [
        'Group 1: 3 models on "Word in a given sentence"',
        'Group 2: 1 model on "Word in a given sentence"',
    ]
    assert [lead[:12] for lead in page.locator(".lead").all_inner_texts()] == [
        "m10 is ahead",
        "trial scores",
    ]
    assert rows(page, "#group2")[0] == ["Rank", "Model", "Word in a given sentence"]
    assert "trial" not in values(page, "#position")
    choose(page, "#position", "Word in a given sentence, group 2")
    assert list(values(page, "#position"))[1:] == ["trial"]
    assert names(show(sort="model")) == ["m10", "m2", "m9"]
    assert names(show(sort="ctg_quick_order")) == ["m9", "m10"]


def test_every_metric_and_the_signature(visit, two_models):
    page = visit(two_models)
    found = values(page, "#metrics")["patchy"]
    # k sentences for k up to 3, and k + 1 from there: (55 + 7) / 10.
    assert (found["Success"], found["Within 1"], found["Sentences"]) == ("30.0%", "100.0%", "6.20")
    assert "|cleanup:true|" in page.locator(".signature").first.text_content()
    page.locator("#metrics").get_by_role("button", name="No answer").click()
    assert list(values(page, "#metrics")) == ["patchy", "obeys_template_2"]  # lower is better


def test_gain_over_the_control_whose_order_is_no_failure(show, tmp_path):
    def script(rule, doc):
        asked = "specified order" in doc["prompt"]
        return sentence_with(rule["words"] if asked else sorted(rule["words"]))

    tasks = "ordered_commongen_builtin,ordered_commongen_control_builtin"
    save_run(tmp_path, script, tasks, limit=48)
    page = show()
    headings, row = rows(page, "#leaderboard")
    assert (headings[-1], row[-1]) == (
        f"Keywords in order (built-in): {GAIN}",
        "+95.8 points",
    )  # 23 / 24
    page.locator(".failings a").first.click()
    ranked = "0 of 48 answers, in the tasks that the model is ranked by."
    assert page.inner_text("#answer-count") == ranked
    page.click("#answer-clear")
    assert page.inner_text("#answer-count") == "96 answers, of which 96 passed."
    assert page.locator("#training").count() == 0


def test_training_never_joins_runs_that_do_not_compare(show, tmp_path):
    for step, last in ((1000, 6), (200, 2), (3000, 9)):
        save_run(tmp_path, up_to(last), TASK, model=f"out/checkpoint-{step}")
    save_run(tmp_path, up_to(1), TASK, model="out/checkpoint-2000", metadata={"ctg_seed": 1})
    page = show()
    assert plotted(page, "#training") == [(200, 0.2), (1000, 0.6), (3000, 0.9)]
    reseeded = page.locator("#training .plot").nth(1)
    assert "ctg_seed=1" in reseeded.inner_text()
    assert plotted(page, "#training .plot + .plot") == [(2000, 0.1)]


def test_the_findings_name_the_leader_the_best_step_each_fall_and_the_reasons(show, tmp_path):
    def late(last):
        def script(rule, doc):
            if rule["kind"] == "word_order":
                return FILLER if last == 3 else obeying(rule)
            return obeying(rule, late=int(rule["sentence"] > last))

        return script

    for step, last in ((100, 2), (200, 9), (300, 3)):
        save_run(tmp_path, late(last), f"{TASK},ctg_quick_order", model=f"out/checkpoint-{step}")
    page = show()
    findings = " ".join(page.inner_text("#findings").split())
    for expected in (
        "out (step 200) is ahead of out (step 100) by 35.0 points, which is beyond noise.",
        "The best training step of out is 200, with 95.0%. It beats every other.",
        "fell beyond noise: Word in a given sentence: from 90.0% to 30.0% at step 300.",
        "Word order: from 100.0% to 0.0% at step 300.",
        "out (step 100) failed 80 of 160 prompts: the word is in another sentence (80).",
    ):
        assert expected in findings
    assert plotted(page, "#training", "best") == [(200, 0.95)]
    page.locator("#training summary").first.press("Enter")
    assert values(page, "#training", True)["out"] == {
        "100": "60.0%",
        "200": "95.0%",
        "300": "15.0%",
    }
    page.get_by_role("link", name="the answers that became wrong").first.click()
    assert page.inner_text("#answer-count") == "60 of 100 answers."
    assert page.locator(".card .model").all_inner_texts()[:2] == [
        "out (step 200)",
        "out (step 300)",
    ]


@pytest.mark.parametrize(
    ("revisions", "lines"),
    [
        (["step1", "step2"], ["m"]),
        (
            ["stage1-step1-tokens5B", "stage1-step2-tokens9B", "stage2-step3"],
            ["m (stage1)", "m (stage2)"],
        ),
        (["step1-seed1", "step2-seed1", "step3-seed2"], ["m (seed1)", "m (seed2)"]),
    ],
)
def test_revisions_of_one_training_run_share_a_line(show, tmp_path, revisions, lines):
    for revision in revisions:
        save_run(tmp_path, up_to(5), TASK, model="m", model_args={"revision": revision}, limit=10)
    assert show().locator("#training .legend bdi").all_inner_texts() == lines


def test_thirty_rows_stay_apart_and_within_the_window(show, tmp_path):
    save_run(tmp_path / ".one", up_to(5), TASK, limit=20)
    for number in range(30):
        copy_as(tmp_path / ".one", tmp_path / str(number), f"{'very-long-name' * 8}-{number}")
    page = show()
    assert len(names(page)) == 30
    colours = [colour_of(page, name) for name in names(page)]
    assert len(set(colours)) == 30
    assert all(len(plotted(page, "#position", colour=each)) == 10 for each in colours[::7])
    for width in (1400, 390):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator("#leaderboard").get_by_text("more rows ↓").wait_for()
