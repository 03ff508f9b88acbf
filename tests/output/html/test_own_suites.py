"""A team's own suite: its rules, its tags, and the conversations and replies on its cards."""

import pytest

from ctg_tasks.results import report
from tests.output.html.models import REPLY, save_support_suite
from tests.output.html.pages import values

pytestmark = pytest.mark.without_soundness


@pytest.fixture(scope="module")
def support(tmp_path_factory):
    folder = tmp_path_factory.mktemp("support")
    save_support_suite(folder, "b", system="Be brief.")
    save_support_suite(folder, "a")
    report(folder, folder / "report.html")
    return folder / "report.html"


def test_each_rule_has_its_share_and_leads_to_the_answers_that_broke_it(visit, support):
    page = visit(support)
    table = values(page, "#rules", transposed=True)
    assert table["Prompts"] == {"banned": "12", "max_words": "2", "must": "12"}
    assert table["a"] == {"banned": "75.0%", "max_words": "2 of 2 kept it", "must": "91.7%"}
    assert page.locator("#rules td:visible", has_text="too few to say").count() == 1
    page.locator("#rules a:visible", has_text="3 broke it").click()
    assert page.inner_text("#answer-count") == "3 of 12 answers (Rule: banned)."
    assert page.locator(".card mark").all_inner_texts() == ["guarantee"] * 3


def test_each_tag_has_its_score_and_stays_text(visit, support):
    page = visit(support)
    headings = page.locator("#own h3:visible").all_inner_texts()
    assert headings == ["How often each rule was kept", "The score by topic"]
    assert values(page, "#tag1", transposed=True)["a"] == {
        r"<b class=planted>&é\x1b[31m": "1 of 2 passed",
        "billing": "50.0%",
        "shipping": "4 of 4 passed",
    }
    page.locator("#tag1 a:visible", has_text="3 failed").click()
    assert page.inner_text("#answer-count") == "3 of 6 answers (topic: billing)."
    page.locator("#tag1 a:visible", has_text="1 of 2 passed").click()
    assert page.locator(".card .tag", has_text="planted").count() == 2
    assert page.locator(".planted").count() == 0


def test_a_card_folds_the_conversation_and_shows_the_whole_reply(visit, support):
    page = visit(support, "#answers?model=a&text=refund+0")
    assert page.inner_text(".context") == "System prompt and 2 earlier messages"
    assert 'must not contain the word "guarantee"' in page.inner_text(".rule")
    page.click(".context summary")
    said = ["System prompt\nYou are Acme's assistant.", "User\nHello <i>", "Assistant\nHi!"]
    assert page.locator(".said").all_inner_texts() == said
    assert page.inner_text(".response") == REPLY.format("We guarantee it.")
    assert page.locator(".response .aside").all_inner_texts() == ["1.", "2."]
    page.get_by_text("Every model's answer").click()
    systems = page.locator(".answer .system").all_text_contents()
    assert systems == ["System promptYou are Acme's assistant.", "System promptBe brief."]
