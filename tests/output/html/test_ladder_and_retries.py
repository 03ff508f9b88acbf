"""The ladder's curves, and the conversations of retries."""

import pytest

from benchmarks.ladder_writer import story
from tests.chat_server import completion, serving
from tests.output.html.pages import plotted, rows, values
from tests.runner.test_retries import OPTIONS, ask, listens
from tests.scripted import save_run


def missing(kind, beyond):
    def script(rule, doc):
        parts = rule["parts"]
        broken = {at for at, part in enumerate(parts) if kind in part["kind"]}
        return story(parts, broken if len(parts) > beyond else ())

    return script


def test_each_model_has_its_curve_and_its_weakest_kind(tmp_path, show):
    save_run(tmp_path, missing("sentence_length", 6), "ctg_ladder", model="a", limit=108)
    save_run(tmp_path, missing("", 24), "ctg_ladder", model="b", limit=108)
    page = show()
    held = values(page, "#held")
    assert held["b"] == {"Constraints held": "over 24", "First to break": "–"}
    assert 6 < float(held["a"]["Constraints held"]) < 12
    assert held["a"]["First to break"].startswith("sentence length (")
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
        ["1", "", "6", "33.3%"], ["2", "why", "4", "100.0%"], ["2", "wrong", "4", "33.3%"]
    ]  # fmt: skip
    page.locator("#retries").get_by_text("those that were mended").click()
    assert page.inner_text("#answer-count") == "4 of 6 answers."
    first = page.locator(".card").first
    first.get_by_text("Told only that it was wrong").click()
    assert first.locator(".told").first.inner_text().startswith('That answer is wrong: "')
    assert (first.locator(".passed").count(), first.locator(".failed").count()) == (1, 3)
    assert first.inner_text().count("<img src=x") >= 4
