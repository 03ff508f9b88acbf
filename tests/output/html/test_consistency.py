"""The page agrees with itself: each figure with its answers, and each verdict with the others."""

import json
import re
from collections import defaultdict
from itertools import combinations

import pytest

from benchmarks.conversation import conduct, story_for
from benchmarks.ladder_writer import story
from ctg_tasks import results
from tests.output.html.models import fading, save_samples, save_support_suite
from tests.output.html.pages import rows
from tests.scripted import FILLER, obeying, save_run
from tests.sense.scripted_judges import add_verdicts, luck, save_answers

NO_ENGLISH = {"ctg_english": False}

# Follows each different link to the answers. Gives its text, its address and what it counts there.
_FOLLOW_ALL = """() => {
    const links = [...document.querySelectorAll("section:not(#answers) a[href^='#answers?']")];
    const counts = new Map();
    for (const { hash } of links.filter(({ hash }) => !counts.has(hash))) {
        views.at(-1)(new URLSearchParams(hash.split("?")[1]));
        counts.set(hash, document.getElementById("answer-count").textContent);
    }
    const textOf = (link) => (link.closest(".warning") ?? link).textContent;
    return links.map(link => [textOf(link), link.hash, counts.get(link.hash)]) }"""


def erratic(name):
    """Obeys half of the prompts, and answers the others with each kind of failure and junk."""

    def script(rule, doc):
        right = obeying(rule)
        near = (
            obeying(rule | {"words": rule["words"][1:]}) if "keywords" in rule["kind"] else FILLER
        )
        wrong = ["", "I'm sorry, but I can't help with that.", f"{right} " * 12, near, near]
        return right if luck(name, doc["id"]) < 0.5 else wrong[int(5 * luck(doc["id"], name, 2))]

    return script


def climbing(rule, doc):
    return story(rule["parts"], {at for at in range(30) if luck(doc["id"], at) < 0.15})


def talking(rule, doc):
    does = conduct(doc["cluster"], json.loads(doc["tags"]), "seed")
    return story_for(rule, doc["prompt"], does) if luck(doc["id"]) < 0.9 else ""


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    for step in (1, 2):
        model = f"out/checkpoint-{step}"
        save_run(folder, erratic(step), "ctg_checkpoint", model, metadata=NO_ENGLISH, limit=36)
    for script, task, limit in (
        (climbing, "ctg_ladder", 45),
        (talking, "ctg_conversation", 48),
        (lambda rule, doc: FILLER if luck(doc["id"]) < 0.7 else "", "ctg_relation_builtin", 12),
    ):
        save_run(folder, script, task, task, metadata=NO_ENGLISH, limit=limit)
    save_samples(folder, "sampled", fading, limit=20)
    save_support_suite(folder, "assistant")
    add_verdicts(folder / "assistant", lambda outcome: (outcome.id != "row5", "A reason."))
    results.report(folder, folder / "report.html")
    return folder / "report.html"


def numbers_in(text):
    return [float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def counted(line):
    """The number of answers or prompts that a count is about, of how many, and their figure."""
    if found := re.match(r"([\d,]+) of ([\d,]+) ", line):
        some, whole = numbers_in(found[0])
    else:
        whole, some = numbers_in(line)[0], numbers_in(re.search(r"of which \S+", line)[0])[0]
    score = re.search(r" is ([\d.]+)%", line)
    return some, whole, float(score[1]) if score else 100 * some / whole


def test_every_figure_is_what_its_link_counts(visit, everything):
    checked = defaultdict(int)
    for text, address, line in visit(everything).evaluate(_FOLLOW_ALL):
        some, whole, figure = counted(line)
        if share := re.search(r"(\d+(\.\d)?)%", text):
            rounding = 0.051 if share[2] else 0.51
            assert float(share[1]) == pytest.approx(figure, abs=rounding), (address, line)
            checked[re.sub(r"=[^&]*", "", address)] += 1
        elif count := re.search(r"^[\d,]+( of [\d,]+)?|\([\d,]+\)$", text):
            said = numbers_in(count[0])
            if "slice=Words+asked" not in address:  # lengths, and no counts
                assert said == [some, whole][: len(said)], (address, line)
                checked[re.sub(r"=[^&]*", "", address)] += 1
    filters = {name for address in checked for name in re.split("[?&]", address)}
    assert filters >= {"metric", "slice", "outcome", "reason", "reliability", "broke", "kept"}
    assert sum(checked.values()) > 400


def test_a_share_leads_to_just_the_answers_in_it(visit, everything):
    page = visit(everything, "#metrics?metrics.task=ctg_checkpoint_len")
    link = page.locator("#metrics a[data-metric=degenerate_rate]:visible").first
    share = float(link.inner_text().removesuffix("%")) / 100
    link.click()
    while page.is_visible("#answer-more"):
        page.click("#answer-more")
    verdicts = page.locator(".card .verdict").all_inner_texts()
    assert len(verdicts) == round(36 * share) > 0
    assert all(re.search("loop|reused wording|filler|word list", text) for text in verdicts)


def test_no_table_counts_more_prompts_than_the_run_has(visit, everything):
    table = rows(visit(everything, "#kinds?difficulty.task=ctg_ladder"), "#kinds")
    assert table[0][1] == "Prompts"
    assert 0 < max(int(row[1]) for row in table[1:]) <= 45


def test_the_page_has_none_of_the_codes_words(visit, everything):
    own_words = """() => {
        for (const node of document.querySelectorAll("script, code, .response, .prompt, .said"))
            node.remove();
        return document.body.textContent }"""
    jargon = r"(?i)\b(?:(?:un)?sound|unusable|degenerate|frames?|headline|mended|flipped)\b|`|\\n"
    text = visit(everything).evaluate(own_words)
    assert re.findall(rf"{jargon}|judged opening|95% interval|\d–\d", text) == []


def verdicts_on_pairs(page, task):
    """For each pair of steps, whether each sentence on the ranked figure tells the two apart."""
    said = defaultdict(list)

    def note(best, others, differ):
        for other in others:
            said[frozenset((best, other))].append(differ)

    lead = page.inner_text(".lead")
    first, second, *close = re.findall(r"step (\d+)", lead)
    note(first, [second], "which is beyond noise" in lead)
    note(first, close, False)
    findings = page.inner_text("#findings")
    for beaten in re.findall(r"it beats ([^.]*)", findings):
        note(first, re.findall(r"step (\d+)", beaten), True)
    ranks = {re.search(r"\d+", row[1])[0]: numbers_in(row[0]) for row in rows(page, "#group1")[1:]}
    for one, other in combinations(ranks, 2):
        if ranks[one][-1] < ranks[other][0]:
            note(one, [other], True)
    sentence = page.inner_text(".best-step")
    best = re.search(r"is (\d+), with", sentence)[1]
    if not sentence.startswith("On all its own tasks"):
        tied = re.findall(r"\d+", "".join(re.findall(r"Its lead over[^.]*", sentence)))
        note(best, tied, False)
        note(best, set(ranks) - {best, *tied}, True)
    for heading, differ in (("fell beyond noise:", True), ("within noise:", False)):
        for item in page.locator(f"p:has-text('{heading}') + .falls li", has_text=task).all():
            note(best, re.findall(r"at step (\d+)", item.inner_text()), differ)
    return said


@pytest.mark.without_soundness
@pytest.mark.parametrize("tasks", ["ctg_quick_lexical", "ctg_quick_lexical,ctg_quick_order"])
def test_no_two_sentences_give_different_verdicts_on_a_pair(show, tmp_path, tasks):
    for step, share in enumerate((0.9, 0.87, 0.84, 0.82, 0.8, 0.78, 0.75, 0.72, 0.5), 1):
        save_answers(tmp_path, f"out/checkpoint-{step}", tasks, share)
    (group,) = results.leaderboard(tmp_path, sort="ctg_quick_lexical").groups
    assert group.beaten_alone  # so some pair is beyond noise alone, and not among all these
    said = verdicts_on_pairs(show(sort="ctg_quick_lexical"), "Keywords")
    assert {pair: verdicts for pair, verdicts in said.items() if len(set(verdicts)) > 1} == {}
    assert {own[0] for own in said.values() if len(own) > 1} == {True, False}


def test_reference_rows_have_no_notes_on_tasks_that_are_not_shown(tmp_path):
    """The models ran all of ctg_checkpoint, and a part of the ladder and of the papers' tasks."""
    save_run(tmp_path / "runs", lambda *_: "No.", "ctg_checkpoint_lexical")
    results.report(tmp_path / "runs", page := tmp_path / "report.html")
    reference = page.read_text("utf-8").partition('id="reference"')[2].partition("</details>")[0]
    assert "SmolLM2-360M-Instruct" in reference
    assert "from a part of the prompts" not in reference.lower()
