"""Runs with several samples, alone and beside others, and the plot of score against cost."""

import shutil
from pathlib import Path

import pytest

from ctg_tasks import results
from tests.output.html.models import edit_results, fading, patchy, save_samples
from tests.output.html.pages import choose, colour_of, plotted, values
from tests.scripted import save_run

pytestmark = pytest.mark.without_soundness

TASK = "ctg_quick_insen"  # ten prompts for each sentence from 1 to 10


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """`worse` loses sentence 1 for good, and one sample of sentence 3, which may be chance."""
    folder = tmp_path_factory.mktemp("mixed")
    save_samples(folder, "fading", fading)
    save_samples(folder, "worse", lambda rule: {1: 0, 3: 1}.get(rule["sentence"], fading(rule)))
    save_run(folder, patchy, TASK, model="greedy")
    results.report(folder, folder / "report.html")
    return folder / "report.html"


def count_after(page, link):
    link.click()
    return page.inner_text("#answer-count")


def test_both_curves_have_every_k(visit, mixed):
    page = visit(mixed)
    own = colour_of(page, "fading")
    # With two of four right, 1/6 of the pairs are both right, and 1/6 both wrong.
    assert plotted(page, "#pass_all", colour=own) == [(1, 0.35), (2, 0.25), (3, 0.2), (4, 0.2)]
    assert plotted(page, "#pass_any", colour=own) == [(1, 0.35), (2, 0.45), (3, 0.5), (4, 0.5)]
    table = values(page, "#reliability")
    assert list(table) == ["fading", "worse"]
    assert list(table["fading"].values()) == ["4", "20.0%", "30.0%", "50.0%"]


def test_each_count_of_prompts_agrees_with_its_link(visit, mixed):
    page = visit(mixed)
    finding = page.locator(".reliability").first
    assert " ".join(finding.inner_text().split()).startswith(
        "fading answered 100 prompts 4 times each. "
        "It was always right on 20, only sometimes right on 30, and never right on 50."
    )
    counts = [count_after(page, link) for link in finding.locator("a").all()]
    assert counts == [f"{count} of 100 prompts." for count in (20, 30, 50)]
    cells = page.locator("#reliability table.sortable tbody tr").first.locator("a")
    assert [count_after(page, link) for link in cells.all()] == counts
    page.locator("#finding2 summary").click()
    failings = page.locator(".failings li", has_text="fading")
    assert "failed 260 of 400 answers to 100 prompts" in failings.inner_text()
    assert (
        count_after(page, failings.locator("a").first)
        == "260 of 400 answers, to 80 of 100 prompts."
    )
    assert "greedy failed 70 of 100 prompts" in page.inner_text(".failings")
    choose(page, "#position", "Word in a given sentence, group 2")
    assert set(values(page, "#position")["number of prompts"].values()) == {"10"}
    link = page.locator("#position tbody a:visible").nth(2)
    assert link.inner_text() == "50.0%"
    assert count_after(page, link) == (
        "40 answers, to 10 prompts (Sentence number: 3), of which 20 passed."
    )


def test_a_card_has_the_samples_side_by_side(visit, mixed):
    page = visit(mixed, "#answers?model=fading")
    page.select_option("#answer-reliability", "unreliable")
    page.click("#answer-more")
    assert page.locator(".card .tally").all_inner_texts() == [": 2 of 4 samples right"] * 30
    first = page.locator(".card").first
    verdicts = [text[:6] for text in first.locator(".verdict").all_inner_texts()]
    assert verdicts == ["Passed", "Passed", "Failed", "Failed"]
    assert len({box.bounding_box()["y"] for box in first.locator(".sample").all()}) == 1
    first.get_by_role("link").click()
    assert (page.locator(".card .model").count(), page.locator(".card .verdict").count()) == (3, 9)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_difference_that_may_be_chance_is_no_change(visit, mixed):
    flips = results.compare(mixed.parent / "fading", mixed.parent / "worse").flips
    page = visit(mixed, "#answers?model=worse&against=fading&outcome=failed")
    assert page.inner_text("#answer-count").startswith("10 of 100 prompts. Sampled answers vary")
    shown = page.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.id)")
    assert sorted(shown) == sorted(flip.id for flip in flips)
    page.select_option("#answer-against", "greedy")  # one answer against four shows nothing
    assert page.inner_text("#answer-count").startswith("0 of 100 prompts.")
    assert "only one of the two" not in page.inner_text("#findings")


def test_many_samples_several_tasks_and_runs_of_old_releases(show, tmp_path):
    tasks = f"{TASK},ctg_quick_order"
    save_samples(tmp_path, "m", lambda rule: 12 if "sentence" in rule else 11, 12, tasks, limit=10)
    shutil.copytree(Path(__file__).parents[2] / "stored", tmp_path / "old")
    page = show()
    assert list(values(page, "#reliability")["m"].values()) == ["12", "50.0%", "50.0%", "100.0%"]
    assert "In Word in a given sentence, most prompts got the same" in page.inner_text(
        ".reliability"
    )
    page.select_option("#answer-model", "m")
    page.select_option("#answer-outcome", "failed")
    samples = page.locator(".card").first.locator(".sample:visible")
    assert (samples.count(), samples.first.inner_text().split()[:3]) == (
        8,
        ["Sample", "12", "Failed:"],
    )


def test_score_is_plotted_against_tokens_and_money(show, tmp_path):
    spent = {
        "thrifty": (2000, 0.5),
        "wordy": (90_000, 3.0),
        "local": (5000, None),
        "old": (None, None),
    }
    for model, (tokens, money) in spent.items():
        save_run(tmp_path, patchy, TASK, model=model, limit=20)

        def spend(saved, tokens=tokens, money=money):
            saved["configs"][TASK]["metadata"]["ctg"] |= {"tokens": tokens, "money": money}

        edit_results(tmp_path / model, spend)
    page = show()
    assert sorted(plotted(page, "#cost")) == [(100, 0.3), (250, 0.3), (4500, 0.3)]
    assert sorted(plotted(page, "#cost .plot + .plot")) == [(25, 0.3), (150, 0.3)]
    table = values(page, "#cost")
    assert table["wordy"]["Tokens per answer"] == "4,500"
    assert [table[model]["Cost of 1,000 answers"] for model in spent] == ["25", "150", "–", "–"]
