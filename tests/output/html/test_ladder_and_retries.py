"""The ladder's curves, and the conversations of retries."""

import pytest

from benchmarks.ladder_writer import story
from ctg_tasks.tasks.shipped.stacks import LONG_RUNGS, RUNGS
from tests.chat_server import completion, serving
from tests.output.html.pages import highlighted, plotted, rows, values
from tests.runner.test_retries import OPTIONS, ask, listens
from tests.scripted import save_run

QUICKLY = {"metadata": {"ctg_english": False}}


def missing(kind, beyond):
    def script(rule, doc):
        parts = rule["parts"]
        broken = {at for at, part in enumerate(parts) if kind in part["kind"]}
        return story(parts, broken if len(parts) > beyond else ())

    return script


def test_each_model_has_its_curve_and_its_weakest_kind(tmp_path, show):
    save_run(tmp_path, missing("sentence_length", 6), "ctg_ladder", "a", limit=108, **QUICKLY)
    save_run(tmp_path, missing("", 24), "ctg_ladder", "b", limit=108, **QUICKLY)
    page = show()
    held = values(page, "#held")
    assert held["b"] == {"Constraints kept at once": "over 24", "The kinds most often broken": "–"}
    assert 6 < float(held["a"]["Constraints kept at once"]) < 12
    assert held["a"]["The kinds most often broken"].startswith("sentence length (")
    assert {(1, 1), (6, 1), (24, 0), (24, 1)} <= set(plotted(page, "#constraints"))
    kinds = values(page, "#kinds", transposed=True)["a"]
    assert [kind for kind, share in kinds.items() if share != "100.0%"] == ["sentence length"]


@pytest.mark.without_soundness
def test_both_arms_can_be_read_and_stay_text(tmp_path, show, ctg):
    def script(prompt, settings):
        said = listens(prompt, settings)[1]["choices"][0]["message"]["content"]
        return completion(f"{said} <img src=x onerror=alert(1)>")

    with serving() as server:
        server.script = script
        ask(ctg, server, *OPTIONS, "-o", tmp_path)
    page = show()
    assert [row[:4] for row in rows(page, "#retries")[1:4]] == [
        ["1", "", "6", "33.3%"], ["2", "with", "4", "100.0%"], ["2", "without", "4", "33.3%"]
    ]  # fmt: skip
    page.locator("#retries").get_by_text("those that were fixed").click()
    assert page.inner_text("#answer-count") == "4 of 6 answers."
    first = page.locator(".card").first
    with_feedback, without = first.locator(".conversation").all()
    assert with_feedback.bounding_box()["y"] == without.bounding_box()["y"]
    assert with_feedback.locator(".speaker").all_inner_texts() == ["User", "Model, try 2"]
    assert without.locator(".speaker").all_inner_texts()[2:] == ["User", "Model, try 3"]
    assert first.locator(".told").first.inner_text().startswith('User\nThat answer is wrong: "')
    assert (first.locator(".passed").count(), first.locator(".failed").count()) == (1, 3)
    assert first.inner_text().count("<img src=x") >= 4
    assert "it is not clear that feedback helps" in page.inner_text(".feedback")
    page.fill("#answer-text", "that answer is wrong")
    assert (page.locator(".card").count(), len(highlighted(page))) == (4, 12)


def test_both_ladders_make_one_curve_and_each_reason_finds_all_its_answers(tmp_path, show):
    def script(rule, doc):
        return story(rule["parts"], range(0, len(rule["parts"]), 3)[1:])

    save_run(tmp_path, script, "ctg_ladder,ctg_ladder_long", limit=18, **QUICKLY)
    page = show()
    assert [x for x, _ in plotted(page, "#constraints")] == [*RUNGS, *LONG_RUNGS]
    assert "from both ladders" in page.inner_text("#held")
    page.select_option("#answer-task", "ctg_ladder")
    showing = page.locator(".card", has=page.locator(".reason", has_text="first occurs before"))
    reasons = showing.locator(".reason").all_inner_texts()
    assert any("first occurs before" not in reason.partition(";")[0] for reason in reasons)
    page.select_option("#answer-reason", "the words are in the wrong order")
    assert page.locator(".card .reason").all_inner_texts() == reasons
