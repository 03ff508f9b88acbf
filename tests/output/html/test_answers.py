"""Answers: cards, filters and their counts, and models side by side."""

import json

import pytest

from ctg_tasks.constraints.base import KINDS
from ctg_tasks.output.html import answer_data
from ctg_tasks.results import report
from tests.output.html.models import save_suite
from tests.output.html.pages import chart, highlighted
from tests.scripted import FILLER, save_run

pytestmark = pytest.mark.without_soundness

NOT_READ = '"cat" is not in the first 4 sentences, which are all that this task reads'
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
    return page.locator(".card .response").evaluate(_MARKED)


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
    assert page.inner_text(".verdict").startswith('Failed: "cat" is missing')
    folded = " ".join(page.inner_text(".response").split())
    assert ("Day 2 was" in folded, "Day 30 was" in folded, "Day 9 was" in folded) == (1, 1, 0)
    assert page.locator(".card .asked").all_inner_texts() == ["Day 30 was dull."]
    page.get_by_role("button", name="Show the whole answer").press("Enter")
    assert "Day 9 was" in page.inner_text(".response")
    why = "Not scored: Here is your story:, as it talks to the user before the answer"
    assert page.inner_text(".removed") == why


def test_a_phone_shows_the_marked_word_of_a_long_answer(show, tmp_path):
    story = "".join(f"Day {number} was as dull as ever. " for number in range(90)) + "A cat hid."
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": story}])
    page = show()
    page.set_viewport_size({"width": 390, "height": 700})
    card, mark = (page.locator(name).bounding_box() for name in (".card", ".card mark"))
    assert card["y"] < mark["y"] < card["y"] + card["height"] < card["y"] + 500


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("A cat hid.", f'{NOT_READ}; "cat" comes in sentence 5'),
        ("A dog hid.", NOT_READ),
    ],
)
def test_a_word_beyond_the_judged_opening_is_not_called_missing(show, tmp_path, ending, reason):
    response = f"Rain fell. Owls slept. Bells rang. We left. {ending}"
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}], "stop_early: true")
    page = show()
    assert page.inner_text(".reason") == reason
    assert page.locator(".card mark").count() == ("cat" in ending)
    assert "is not in the story's first few sentences (1)" in page.inner_text(".failings")
    measures = page.locator("#position [data-name=Measure] button").all_inner_texts()
    assert measures[:2] == ["Score", "Success, junk allowed"]
    assert {"Within 1 sentence", "In no other sentence"}.isdisjoint(measures)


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
    assert "the checker failed" in page.inner_text("#answer-list")


@pytest.mark.parametrize("change", ["answer", "count"])
def test_no_numbers_if_the_run_read_the_response_otherwise(show, tmp_path, change):
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": "Rain fell. A cat hid."}])
    (path,) = tmp_path.rglob("samples_*")
    sample = json.loads(path.read_text("utf-8"))
    if change == "answer":
        sample["filtered_resps"] = ["A cat hid."]
    else:
        sample["ctg_verdict"]["measured"]["sentences"] = 3
    path.write_text(json.dumps(sample))
    page = show()
    assert marked(page) == "Rain fell. A [cat] hid."
    assert "Sentences are not numbered" in page.inner_text(".card")


def options(page, name):
    return page.locator(f"#answer-{name} option").all_inner_texts()[1:]


def test_filters_and_true_totals(visit, two_models):
    page = visit(two_models)
    count, cards = page.locator("#answer-count"), page.locator(".card")
    page.select_option("#answer-model", "patchy")
    page.select_option("#answer-task", "ordered_commongen_long")
    assert options(page, "outcome") == ["passed (360)", "failed (360)", "repetitive (720)"]
    assert options(page, "reason") == ["the words are in the wrong order (360)"]
    assert options(page, "model") == ["patchy (720)", "obeys_template_2 (720)"]
    assert count.inner_text().startswith("720 answers, of which 360 passed. To keep this page")
    assert "the text of only 250 of the 720 answers" in count.inner_text()
    page.select_option("#answer-task", "ctg_quick_insen")
    page.select_option("#answer-outcome", "failed")
    assert count.inner_text() == "70 of 100 answers."
    assert cards.count() == 20
    page.click("#answer-more")
    assert cards.nth(20).evaluate("card => card === document.activeElement")
    while page.is_visible("#answer-more"):
        page.click("#answer-more")
    assert len(set(cards.evaluate_all(_IDS))) == 70
    assert set(cards.locator(".model").all_inner_texts()) == {"patchy"}
    page.fill("#answer-text", "Sentence 5, NOT 4")
    assert cards.count() == 10
    assert count.inner_text().endswith("Matching the text: 10.")
    assert all("4th sentence" in each for each in cards.locator(".prompt").all_inner_texts())
    page.fill("#answer-text", "rang. we noted")  # across a sentence's number
    assert count.inner_text().endswith("Matching the text: 70.")
    page.select_option("#answer-model", "obeys_template_2")
    assert cards.count() == 0


@pytest.mark.without_soundness(False)
def test_junk_that_passes_can_be_found_by_outcome_and_by_badge(show, tmp_path):
    responses = ["A cat hid in the barn.", "A cat hid. " * 12, "", "Dogs ran home."]
    rules = [CAT_IN_1 | {"word": word} for word in ("cat", "hid", "owl", "bee")]
    save_suite(
        tmp_path, [{"constraint": c, "response": r} for c, r in zip(rules, responses, strict=True)]
    )
    page = show()
    assert options(page, "outcome") == [
        "passed (1)",
        "failed (3)",
        "junk (2)",
        "no answer (1)",
        "repetitive (1)",
    ]
    page.fill("#answer-text", "loop")
    reason = '"hid" is in sentence 1, but it scores 0: the answer repeats itself'
    assert page.inner_text(".reason") == reason


def test_two_models_stand_side_by_side_where_they_flipped(visit, two_models):
    page = visit(two_models)
    page.select_option("#answer-model", "patchy")
    page.select_option("#answer-task", "ctg_quick_insen")
    assert options(page, "against") == ["obeys_template_2 (30 prompts)"]
    page.select_option("#answer-against", "obeys_template_2")
    assert page.inner_text("#answer-count") == "30 of 100 answers."
    first = page.locator(".card").first
    assert [text[:6] for text in first.locator(".verdict").all_inner_texts()] == [
        "Failed",
        "Passed",
    ]
    left, right = (answer.bounding_box() for answer in first.locator(".answer").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    page.select_option("#answer-against", "")
    page.check("#answer-together")
    assert page.locator(".card").count() == 20 == page.locator(".answer").count() / 2


def test_figures_findings_and_points_lead_to_their_answers(visit, two_models):
    page = visit(two_models)
    for link, expected in (
        (page.locator("#leaderboard tbody td a").first, "100 answers, of which 30 passed."),
        (page.locator("#position tbody td a:visible").nth(3), "10 answers (Sentence number: 4),"),
        (page.locator("#metrics a[data-metric=invalid_rate]:visible").last, "100 of 100 answers"),
        (page.locator("#findings").get_by_text("only one of the two"), " of 1,130 answers."),
    ):
        link.click()
        assert expected in page.inner_text("#answer-count")
        assert abs(page.locator("#answers").bounding_box()["y"]) < 100
    point = chart(page, "#position").locator(".values_marks path").nth(6)
    point.scroll_into_view_if_needed()
    point.click(force=True)
    assert page.inner_text("#answer-count") == "10 answers (Sentence number: 7), of which 0 passed."
    assert {"7th" in prompt for prompt in page.locator(".prompt").all_inner_texts()} == {True}


def test_the_sample_shrinks_to_its_budget_and_the_totals_stay(visit, tmp_path, monkeypatch):
    for model in ("a", "b"):
        save_run(tmp_path, lambda rule, doc: f"{FILLER} " * 150, "ctg_quick_order", model=model)
    path = tmp_path / "report.html"
    monkeypatch.setattr(answer_data, "MAX_BYTES", 50_000)
    report(tmp_path, path)
    page = visit(path)
    assert 35_000 < len(page.text_content("#answer-data").encode()) < 51_000
    assert page.inner_text("#answer-count").startswith("120 answers, of which 0 passed. To keep")


def test_a_prompt_logged_twice_counts_once(show, tmp_path):
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": FILLER}])
    (path,) = tmp_path.rglob("samples_*")
    path.write_bytes(path.read_bytes() * 2)
    assert show().inner_text("#answer-count") == "1 answer, of which 0 passed."


@pytest.mark.without_soundness(False)
def test_a_card_has_its_partial_credit_or_why_that_was_lost(show, tmp_path):
    said = "The cat and the dog slept in the sun."
    responses = {"owl": said, "bee": said.replace(".", " in the sun" * 20)}
    rules = {word: {"kind": "keywords", "words": ["cat", "dog", "sun", word]} for word in responses}
    rows = [{"constraint": rules[word], "response": text} for word, text in responses.items()]
    save_suite(tmp_path, rows, "headline: coverage\n  metrics: [coverage]")
    page = show()
    lost, earned = sorted(page.locator(".verdict").all_inner_texts(), reverse=True)
    assert earned == 'Failed (scores 0.75 out of 1): "owl" is missing'
    assert lost.startswith('Failed: "bee" is missing. It scores 0 in any case: the answer repeats')
    assert 'In "ours", a near miss earns a part of the score' in page.inner_text("#findings")
    assert page.inner_text("#answer-count").endswith("With partial credit, their score is 37.5%.")


LONG = "".join(f"Day {number} was as dull as ever.\n\n" for number in range(1, 30))


def test_a_folded_card_has_each_sentence_with_the_word_and_its_number(show, tmp_path):
    response = f"{LONG}Then a cat met a cat. {LONG}The cats left at last."
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}], "stop_early: true")
    page = show()
    folded = " ".join(page.inner_text(".response").split())
    assert ("Then a cat met a cat." in folded, "The cats left at last." in folded) == (True, True)
    assert "Day 9 was" not in folded
    assert page.locator(".card mark:visible").count() == 3
    numbers = page.locator(".card .number:not(.far)").evaluate_all("all => all.map(n => n.dataset)")
    assert [each["number"] for each in numbers] == ["1", "2", "30", "60"]


def test_a_folded_answer_is_copied_as_the_model_wrote_it(show, tmp_path):
    response = f"{LONG}A cat hid. Night came."
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}])
    page = show()
    page.locator(".folded").select_text()
    page.keyboard.press("ControlOrMeta+c")
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("ControlOrMeta+v")
    assert page.input_value("textarea") == response
    assert page.locator(".folded").count() == 1


def test_any_text_of_a_card_can_be_searched_for_and_is_marked(show, tmp_path):
    response = f"Here is your story:\n\n{LONG}A cat hid."
    save_suite(tmp_path, [{"constraint": CAT_IN_1, "response": response}], model="Otter")
    page = show()
    for text in (
        "otter",
        "OURS",
        "1st sentence",
        'failed: "cat"',
        "talks to the user",
        "day 17 was",
    ):
        page.fill("#answer-text", text)
        assert text.lower() in [found.lower() for found in highlighted(page)]
