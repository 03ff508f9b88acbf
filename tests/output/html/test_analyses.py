"""Each analysis in a real browser, against figures worked out by hand."""

import json
from itertools import product

import pytest

from ctg_tasks import check
from ctg_tasks.output.html import sections
from ctg_tasks.tasks.shipped.relations import RELATIONS, TRUSTED_CEILING, builtin_triplets
from tests.output.html.models import patchy, save_suite
from tests.output.html.pages import DASH, chart, choose, colour_of, plotted, values
from tests.scripted import obeying, save_run, sentence_of, sentence_with

pytestmark = pytest.mark.without_soundness

CEILING = "The parser's accuracy on correct sentences"
ONE, NONE = "100.0%", "0.0%"


def test_success_by_position(visit, two_models):
    page = visit(two_models)
    table = values(page, "#position")
    assert table["patchy"] == {str(k): ONE if k <= 3 else NONE for k in range(1, 11)}
    assert set(table["number of prompts"].values()) == {"10"}
    # Agresti and Coull's for 10 of 10, with t(9) = 2.262: 12 / 14 - 2.262 * (24 / 14**3) ** 0.5.
    assert page.locator("#position tbody small").first.inner_text() == "64.6 to 100.0"
    own = colour_of(page, "patchy")
    assert plotted(page, "#position", colour=own) == [(k, k <= 3) for k in range(1, 11)]
    choose(page, "#position", "Within 1 sentence")
    assert set(values(page, "#position")["patchy"].values()) == {ONE}
    assert plotted(page, "#position", colour=own) == [(k, 1) for k in range(1, 11)]


def test_a_chart_has_the_width_and_shows_values_on_hover(visit, two_models):
    page = visit(two_models)
    box = chart(page, "#position")
    assert box.locator("svg").bounding_box()["width"] > 1100
    box.locator(".values_marks path").nth(1).scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # scrolling hides the box
    box.locator(".values_marks path").nth(1).hover(force=True)
    lines = [
        "patchy",
        "Sentence number: 2",
        "Score: 100.0%",
        "95% confidence interval: 64.6 to 100.0",
    ]
    assert page.get_by_role("tooltip").inner_text().split("\n") == lines


def test_success_by_length_and_by_sentence_number(visit, two_models):
    page = visit(two_models)
    choose(page, "#sentence", "Within 2 words")
    assert values(page, "#sentence")["patchy"] == {
        str(k): ONE if k <= 5 else NONE for k in range(1, 11)
    }
    by_length = values(page, "#requested")["patchy"]
    assert by_length == dict.fromkeys(["10 to 16", "17 to 23", "24 to 30"], NONE)
    assert chart(page, "#requested").get_by_text("17 to 23").count() == 1
    written = values(page, "#produced")
    assert list(written["patchy"].values()) == ["70", "35", "1.00"]
    assert list(written["obeys_template_2"].values()) == ["70", "0", DASH]


def test_lengths_are_drawn_where_they_fall(show, tmp_path):
    def row(requested, produced):
        rule = {"kind": "sentence_length", "sentence": 1, "words": requested}
        return {"constraint": rule, "response": sentence_of(produced)}

    save_suite(tmp_path, [row(5, 7), row(8, 3), row(8, 5), row(8, 20), row(10, 10), row(6, 500)])
    page = show()
    assert plotted(page, "#produced") == [(5, 2), (6, 10), (8, -3), (10, 0)]  # 10 is the top
    page.locator("#produced summary").press("Enter")
    assert values(page, "#produced", True)["scripted"] == {
        "5": "2.00", "6": "494.00", "8": "-3.00", "10": "0.00",
    }  # fmt: skip


def test_one_switch_chooses_the_task_for_a_whole_section(show, tmp_path):
    for model, limit in (("whole", None), ("trial", 20)):
        save_run(tmp_path, patchy, "ctg_quick_len", model, limit=limit)
    page = show()
    assert page.locator("#length [data-name=Task]").count() == 1
    choose(page, "#length", "Sentence length, group 2")
    for part in ("#requested", "#sentence", "#produced"):
        assert ("trial" in values(page, part), "whole" in values(page, part)) == (True, False)


def test_patterns_and_compositions(visit, two_models):
    page = visit(two_models)
    patterns = values(page, "#pattern", True)
    assert len(patterns["patchy"]) == 16
    assert patterns["patchy"] == {p: ONE if p[0] == "N" else NONE for p in patterns["patchy"]}
    # Two sets of each composition; 2! x 2! of a set's 24 orders are VNVN.
    assert (patterns["Keyword sets"]["VNVN"], patterns["Prompts"]["VNVN"]) == ("2", "8")
    assert values(page, "#composition", True)["patchy"] == {
        "NNNN": ONE, "NNNV": "75.0%", "NNVV": "50.0%", "NVVV": "25.0%", "VVVV": NONE,
    }  # fmt: skip
    assert page.locator("[data-part=pattern]").count() == 1  # not the long sets


def test_codes_are_explained(visit, two_models):
    page = visit(two_models)
    assert "noun, noun, verb, verb" in page.inner_text("#pattern")
    assert "3 nouns and 1 verb" in page.inner_text("#composition")
    assert "concepts in the specified order: …" in page.inner_text("#template")
    assert "with junk counted as 0." in page.inner_text("#position")
    assert "Word in a given sentence" in page.inner_text("#leaderboard thead")


def test_wide_tables_show_intervals_on_request(show, tmp_path):
    places = product(range(1, 14), ("cat", "dog"))
    rules = [{"kind": "word_in_sentence", "word": word, "sentence": k} for k, word in places]
    save_suite(tmp_path, [{"constraint": rule, "response": "Hi there."} for rule in rules])
    page = show()
    assert page.locator("#position small:visible").count() == 0
    page.locator("#position").get_by_label("intervals").check()
    assert page.locator("#position small:visible").count() == 13


def test_templates_and_an_undefined_rate(visit, two_models):
    page = visit(two_models)
    table = values(page, "#template", True)
    assert list(table["obeys_template_2"].values()) == [NONE, ONE, NONE, NONE, NONE, NONE]
    assert list(table["Keyword sets"].values()) == ["2", "2", "2", "2", "1", "1"]
    choose(page, "#template", "In order, if all used")
    rates = values(page, "#template", True)["obeys_template_2"]
    assert list(rates.values()) == [DASH, ONE, DASH, DASH, DASH, DASH]


def test_collapse(visit, two_models):
    # 8 of 10 groups have one sentence, and 2 have 24.
    found = values(visit(two_models), "#collapse")["obeys_template_2"]
    assert list(found.values()) == ["80.0%", "80.0%", "24.00", "5.60", "10"]


def test_collapse_leaves_out_unusable_answers(show, tmp_path):
    def script(rule, doc):
        """Of 24 orders, 12 get nothing, 6 share a sentence and 6 get their own."""
        place = sorted(rule["words"]).index(rule["words"][0])
        return ["", "", "Zebras yodel.", obeying(rule)][place]

    save_run(tmp_path, script, "ctg_quick_ordered", limit=48)
    found = values(show(), "#collapse")["scripted"]
    assert list(found.values()) == [NONE, "50.0%", "12.00", "7.00", "2"]


def test_a_cluster_of_different_sets_is_not_a_group_of_permutations(show, tmp_path):
    rules = [{"kind": "ordered_keywords", "words": [word, "sun"]} for word in ("cat", "dog")]
    save_suite(tmp_path, [{"constraint": r, "cluster": "pets", "response": "Hi."} for r in rules])
    assert show().locator("#collapse").count() == 0


def test_number_of_concepts(visit, two_models):
    table = values(visit(two_models, "#concepts?ordering.task=ordered_commongen_long"), "#concepts")
    assert table["patchy"] == {"5": ONE, "6": ONE, "7": NONE, "8": NONE}
    assert set(table["number of keyword sets"].values()) == {"30"}


def test_number_of_constraints_in_a_suite_of_mixed_kinds(show, tmp_path):
    def row(*words):
        parts = [{"kind": "keywords", "words": [word]} for word in words]
        rule = {"kind": "all_of", "parts": parts}
        return {"constraint": rule, "response": sentence_with(["cat", "dog"])}

    other = {"constraint": {"kind": "word_in_sentence", "word": "cat", "sentence": 2}}
    composed = [row("cat", "dog"), row("cat", "owl"), row("cat", "dog", "owl")]
    save_suite(tmp_path, [*composed, {**other, "response": "Rain fell. The cat hid."}])
    page = show()
    choose(page, "#constraints", "Success, junk allowed")
    assert values(page, "#constraints")["scripted"] == {"2": "50.0%", "3": NONE}
    choose(page, "#constraints", "Constraints kept")
    assert values(page, "#constraints")["scripted"] == {"2": "75.0%", "3": "66.7%"}
    assert values(page, "#position")["scripted"] == {"2": ONE}


@pytest.fixture
def relations(tmp_path):
    """Two triplets a relation. Only `amod` is answered, and only when it is named."""
    sentences = {f"{each.id}-named": each.sentence for each in builtin_triplets()}

    def script(rule, doc):
        return sentences.get(doc["id"], "Zzz") if rule["relation"] == "amod" else "Zzz"

    save_run(tmp_path, script, "ctg_relation_builtin", limit=4 * len(RELATIONS))
    answered = [each for each in builtin_triplets() if each.constraint.relation == "amod"][:2]
    assert all(check(each.constraint, each.sentence).passed for each in answered)


def test_relations_with_deltas_and_ceilings(relations, show, monkeypatch):
    measured = {"en_core_web_sm": {"amod": TRUSTED_CEILING, "list": 0.12}}
    monkeypatch.setattr(sections, "ceilings", measured.__getitem__)
    page = show()
    assert values(page, "#relation", True)["scripted"]["list"] == DASH  # it is not in the score
    choose(page, "#relation", "Right relation")
    table = values(page, "#relation", True)
    assert table["scripted"] == {name: "100.0%" if name == "amod" else "0.0%" for name in RELATIONS}
    assert set(table["Prompts"].values()) == {"2"}
    assert [table[CEILING][name] for name in ("list", "obj")] == ["12.0%", DASH]
    (doubtful,) = page.locator("#relation th:has(.badge):visible bdi").all_inner_texts()
    assert (doubtful, "adjectival modifier" in page.inner_text("#relation")) == ("list", True)
    choose(page, "#relation", "Any relation, gain")
    assert values(page, "#relation", True)["scripted"]["amod"] == "+100.0 points"
    # The 58 control prompts are not failures.
    assert "failed 56 of 58 prompts" in page.inner_text(".failings")
    for relation, warnings in (("parataxis", 2), ("nominal subject", 0)):
        page.fill("#answer-text", relation)
        assert page.locator(".card").count() >= 2
        assert page.get_by_text("The parser may be wrong").count() == warnings


def test_another_parser_does_not_get_the_default_ones_ceilings(relations, show, tmp_path):
    (path,) = tmp_path.rglob("results_*.json")
    results = json.loads(path.read_text("utf-8"))
    metadata = results["configs"]["ctg_relation_builtin"]["metadata"]
    metadata["signature"] = metadata["signature"].replace("en_core_web_sm", "our_parser")
    path.write_text(json.dumps(results))
    page = show()
    assert set(values(page, "#relation", True)[CEILING].values()) == {DASH}
    assert "not measured how often the parser our_parser rejects" in page.inner_text("#relation")
