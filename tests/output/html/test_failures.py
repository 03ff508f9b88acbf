"""The browser of failures."""

import json

import pytest

from ctg_tasks.constraints.base import KINDS
from ctg_tasks.output.html import failures
from ctg_tasks.results import report
from tests.output.html.models import save_suite
from tests.scripted import FILLER, save_run

CAT_IN_1 = {"kind": "word_in_sentence", "word": "cat", "sentence": 1}

_MARKED = """node => [...node.childNodes].map(part =>
    part.matches('.number') ? `(${part.dataset.number})`
    : part.matches('.aside') ? `{${part.textContent}}`
    : part.matches('.gap') ? `<${part.textContent}>`
    : part.tagName == 'MARK' ? `[${part.textContent}]` : part.textContent).join('')"""

_IDS = "cards => cards.map(card => card.dataset.id)"

PLUGIN = """
from ctg_tasks import Constraint, Verdict

class NoCats(Constraint):
    kind = "report_no_cats"
    one_sentence = property(lambda self: True)

    def describe(self):
        return "no cats"

    def check(self, text):
        spans = tuple(text.raw_span(*place) for place in text.find("cat"))
        if "boom" in text.answer:
            raise RuntimeError("boom")
        return Verdict(not spans, float(not spans), "there is a cat", {}, spans)
"""


def marked(page):
    """The only response, with (numbers), [highlights], {unscored text} and <gaps>."""
    return page.locator(".failure .response").evaluate(_MARKED)


@pytest.mark.parametrize(
    ("rule", "response", "settings", "expected"),
    [
        (
            CAT_IN_1,
            "<think>A cat 🐈.</think>Rain 𝒻ell 🌧🌧.\r\nThe cafe\u0301 cats hid.",
            {},
            "{<think>A cat 🐈.</think>}(1)Rain 𝒻ell 🌧🌧.\r\n(2)The cafe\u0301 [cats] hid.",
        ),
        (
            CAT_IN_1,
            "Sure! Here is a story:\n\nRain fell. A cat hid.",
            {},
            "{Sure! Here is a story:\n\n}(1)Rain fell. (2)A [cat] hid.",
        ),
        (
            CAT_IN_1,
            "Sure! Here is a story:\n\nRain fell. A cat hid.",
            {"ctg_cleanup": False},
            "(1)Sure! (2)Here is a story:\n\n(3)Rain fell. (4)A [cat] hid.",
        ),
        (
            {"kind": "keywords", "words": ["cat", "dog"]},
            "A cat hid.\n\nA dog ran.",
            {},
            "(1)A [cat] hid.{\n\nA dog ran.}",
        ),
        (
            {"kind": "sentence_length", "sentence": 2, "words": 9},
            "Rain fell. A cat hid. Night came.",
            {},
            "(1)Rain fell. (2)[A cat hid.] (3)Night came.",
        ),
        (CAT_IN_1, "<think>The cat goes first", {}, "{<think>The cat goes first}"),
        (CAT_IN_1, "", {}, ""),
    ],
)
def test_sentences_and_deciding_words(show, tmp_path, rule, response, settings, expected):
    save_suite(tmp_path, [{"constraint": rule, "response": response}], metadata=settings)
    assert marked(show()) == expected


def test_a_card_leads_with_the_reason_and_shows_the_deciding_part(show, tmp_path):
    story = "".join(f"Day {number} was dull.\n\n" for number in range(1, 40))
    rule = CAT_IN_1 | {"sentence": 30}
    save_suite(tmp_path, [{"constraint": rule, "response": f"Here is your story:\n\n{story}"}])
    page = show()
    assert page.inner_text(".failure").startswith('"cat" is missing')
    assert page.locator(".failure .asked").all_inner_texts() == ["Day 30 was dull."]
    box, asked = (page.locator(f".failure .{n}").bounding_box() for n in ("response", "asked"))
    assert box["y"] < asked["y"] < box["y"] + box["height"] - asked["height"]
    why = "Here is your story:, as it talks to the user before the answer"
    assert page.inner_text(".removed") == why


def test_text_after_an_early_stop_is_not_scored(show, tmp_path):
    response = "Rain fell. A cat hid. Bells rang. We left. Then the night came down over the"
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}], "stop_early: true")
    judged = "(1)Rain fell. (2)A [cat] hid. (3)Bells rang. (4)We left."
    assert marked(show()) == judged + "{ Then the night came down over the}"


def test_a_huge_response_keeps_its_deciding_word_and_true_numbers(show, tmp_path):
    response = f"{FILLER} " * 1000 + "A cat hid. " + f"{FILLER} " * 50_000
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}])
    page = show()
    assert "(1001)A [cat] hid. (1002)Then" in marked(page)
    assert page.inner_text(".reason") == '"cat" is in sentence 1001, not 1'
    gaps = [int(gap.split()[0].replace(",", "")) for gap in page.locator(".gap").all_inner_texts()]
    page.locator(".gap").evaluate_all("gaps => gaps.forEach(gap => gap.remove())")
    shown = len(page.text_content(".response"))
    assert shown < 5000
    assert shown + sum(gaps) == len(response)


@pytest.fixture
def own_kind(tmp_path):
    """Runs a team's own kind, which this process then forgets."""

    def run(*rows):
        (tmp_path / ".suite").mkdir()
        # A plugin is loaded once for each content.
        (tmp_path / ".suite" / "cats.py").write_text(f"{PLUGIN}\n# {tmp_path.name}")
        own = {"constraint": {"kind": "report_no_cats"}}
        save_suite(tmp_path, [own | row for row in rows], "plugins: [cats.py]")
        del KINDS["report_no_cats"]

    return run


def test_a_kind_that_this_process_does_not_know(own_kind, show):
    own_kind({"response": "Rain fell. A cat hid.\n\nMore cats came."})
    assert marked(show()) == "(1)Rain fell. (2)A [cat] hid.{\n\nMore cats came.}"


def test_a_run_whose_checker_failed_has_no_figures_in_any_slice(own_kind, show):
    own_kind({"response": "It went boom."}, {"constraint": CAT_IN_1, "response": "A cat hid."})
    page = show()
    assert page.locator("#leaderboard tbody td[data-value], #metrics td[data-value]").count() == 0
    assert page.locator("#position tbody td:visible").all_inner_texts() == ["–"]
    assert "the checker failed" in page.inner_text(".reason")


@pytest.mark.parametrize("change", ["answer", "count"])
def test_no_numbers_if_the_run_read_the_response_otherwise(show, tmp_path, change):
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": "Rain fell. A cat hid."}])
    (path,) = tmp_path.rglob("samples_*")
    sample = json.loads(path.read_text("utf-8"))
    if change == "answer":
        sample["filtered_resps"] = ["A cat hid."]
    else:
        sample["csr"]["measured"]["sentences"] = 3
    path.write_text(json.dumps(sample))
    page = show()
    assert marked(page) == "Rain fell. A [cat] hid."
    assert "Sentences are not numbered" in page.inner_text(".failure")


def test_filters_and_true_totals(visit, two_models):
    page = visit(two_models)
    count, cards = page.locator("#failure-count"), page.locator(".failure")
    page.select_option("#failure-model", label="patchy")
    page.select_option("#failure-task", "ordered_commongen_long")
    assert count.inner_text() == "360 of 720 prompts failed. This page holds 100 of them."
    page.select_option("#failure-task", "ctg_quick_insen")
    assert count.inner_text() == "70 of 100 prompts failed. This page holds 70 of them."
    assert cards.count() == 20
    page.click("#failure-more")
    assert cards.nth(20).evaluate("card => card === document.activeElement")
    while page.is_visible("#failure-more"):
        page.click("#failure-more")
    assert len(set(cards.evaluate_all(_IDS))) == 70
    assert set(cards.locator(".model").all_inner_texts()) == {"patchy"}
    page.fill("#failure-text", "Sentence 5, NOT 4")
    assert cards.count() == 10
    assert count.inner_text().endswith("Matching the text: 10 of those.")
    assert all("4th sentence" in each for each in cards.locator(".prompt").all_inner_texts())
    page.fill("#failure-text", "rang. we noted")  # across a sentence's number
    assert count.inner_text().endswith("Matching the text: 70 of those.")
    page.select_option("#failure-model", label="obeys_template_2")
    assert cards.count() == 0


def test_the_sample_shrinks_to_its_budget_and_the_totals_stay(visit, tmp_path, monkeypatch):
    for model in ("a", "b"):
        save_run(tmp_path, lambda rule, doc: f"{FILLER} " * 150, "ctg_quick_order", model=model)
    path = tmp_path / "report.html"
    monkeypatch.setattr(failures, "BYTES_IN_ALL", 50_000)
    report(tmp_path, path)
    page = visit(path)
    assert 35_000 < len(page.text_content("#failure-data").encode()) < 51_000
    assert page.inner_text("#failure-count").startswith("120 of 120 prompts failed.")
    ids = page.locator(".failure").evaluate_all(_IDS)
    assert ids[::2] == ids[1::2]  # both models show the same prompts


def test_a_prompt_logged_twice_counts_once(show, tmp_path):
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": FILLER}])
    (path,) = tmp_path.rglob("samples_*")
    path.write_bytes(path.read_bytes() * 2)
    assert show().inner_text("#failure-count").startswith("1 of 1 prompts failed.")
