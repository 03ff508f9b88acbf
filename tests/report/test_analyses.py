"""Each analysis in a real browser, against figures worked out by hand."""

import json

import pytest

from ctg_tasks import check
from ctg_tasks.report import sections
from ctg_tasks.report.charts import COLOURS
from ctg_tasks.suites.relations import RELATIONS, TRUSTED_CEILING, builtin_triplets
from tests.report.models import save_suite
from tests.report.pages import DASH, choose, plotted, rows, values
from tests.scripted import obeying, save_run, sentence_of, sentence_with

ONE, NONE = "1.000", "0.000"


def test_success_by_position(visit, two_models):
    page = visit(two_models)
    table = values(page, "#position")
    assert table["patchy"] == {str(k): ONE if k <= 3 else NONE for k in range(1, 11)}
    assert set(table["prompts"].values()) == {"10"}
    # Wilson's interval for 10 of 10, with t(9) = 2.262: 10 / (10 + 2.262 ** 2).
    assert rows(page, "#position")[3][:2] == ["patchy", "1.000 [0.661, 1.000]"]
    points = plotted(page.locator("#position img"), COLOURS[0])
    assert [(round(x), y) for x, y in points] == [(k, k <= 3) for k in range(1, 11)]
    assert page.locator("#position li:has(.series0) bdi").inner_text() == "patchy"
    choose(page, "#position", "csr_pm1")
    assert set(values(page, "#position")["patchy"].values()) == {ONE}


def test_the_legends_colours_are_those_of_the_charts(visit, two_models):
    colours = visit(two_models).evaluate(
        """() => [0, 1, 2, 3, 4, 5].map(n => {
            document.body.className = `series${n}`;
            return getComputedStyle(document.body).color })"""
    )
    assert colours == [f"rgb{tuple(bytes.fromhex(colour[1:]))}" for colour in COLOURS]


def test_lengths_leave_out_missing_sentences(visit, two_models):
    long, silent = visit(two_models).locator("#length figure").all()
    assert "pearson 1.000" in long.inner_text()
    assert "35 of 70 have the sentence" in long.inner_text()
    assert f"pearson {DASH}" in silent.inner_text()
    assert "0 of 70 have the sentence" in silent.inner_text()


def test_lengths_are_drawn_where_they_fall(show, tmp_path):
    def row(requested, produced):
        rule = {"kind": "sentence_length", "sentence": 1, "words": requested}
        return {"constraint": rule, "response": sentence_of(produced)}

    save_suite(tmp_path, [row(5, 7), row(8, 3), row(10, 10), row(6, 500), row(9, 40)])
    points = plotted(show().locator("#length img"), COLOURS[0])
    assert sorted(points) == [(5, 7), (6, 17), (8, 3), (9, 17), (10, 10)]  # 17 is the top edge


def test_patterns_and_compositions(visit, two_models):
    page = visit(two_models)
    patterns = values(page, "#pattern")
    assert len(patterns["patchy"]) == 16
    assert patterns["patchy"] == {p: ONE if p[0] == "N" else NONE for p in patterns["patchy"]}
    # Two sets of each composition; 2! x 2! of a set's 24 orders are VNVN.
    assert (patterns["sets"]["VNVN"], patterns["prompts"]["VNVN"]) == ("2", "8")
    assert values(page, "#composition")["patchy"] == {
        "NNNN": ONE, "NNNV": "0.750", "NNVV": "0.500", "NVVV": "0.250", "VVVV": NONE,
    }  # fmt: skip
    assert page.locator("#pattern [data-name=task] > .panel").count() == 1  # not the long sets


def test_wide_tables_show_intervals_on_request(visit, two_models):
    page = visit(two_models)
    assert rows(page, "#pattern")[3][1] == ONE
    page.locator("#pattern").get_by_label("intervals").check()
    assert rows(page, "#pattern")[3][1].startswith("1.000 [0.")


def test_templates_and_an_undefined_rate(visit, two_models):
    page = visit(two_models)
    table = values(page, "#template")
    assert list(table["obeys_template_2"].values()) == [NONE, ONE, NONE, NONE, NONE, NONE]
    assert list(table["sets"].values()) == ["2", "2", "2", "2", "1", "1"]
    choose(page, "#template", "ordered_rate")
    rates = values(page, "#template")["obeys_template_2"]
    assert list(rates.values()) == [DASH, ONE, DASH, DASH, DASH, DASH]


def test_collapse(visit, two_models):
    # 8 of 10 groups have one sentence, and 2 have 24.
    found = values(visit(two_models), "#collapse")["obeys_template_2"]
    assert list(found.values()) == ["0.800", "0.800", "5.6", "24.0", "10", "10"]


def test_collapse_leaves_out_unusable_answers(show, tmp_path):
    def script(rule, doc):
        """Of 24 orders, 12 get nothing, 6 share a sentence and 6 get their own."""
        place = sorted(rule["words"]).index(rule["words"][0])
        return ["", "", "Zebras yodel.", obeying(rule)][place]

    save_run(tmp_path, script, "ctg_quick_ordered", limit=48)
    found = values(show(), "#collapse")["scripted"]
    assert list(found.values()) == [NONE, "0.500", "7.0", "12.0", "2", "2"]


def test_a_cluster_of_different_sets_is_not_a_group_of_permutations(show, tmp_path):
    rules = [{"kind": "ordered_keywords", "words": [word, "sun"]} for word in ("cat", "dog")]
    save_suite(tmp_path, [{"constraint": r, "cluster": "pets", "response": "Hi."} for r in rules])
    assert show().locator("#collapse").count() == 0


def test_number_of_concepts(visit, two_models):
    table = values(visit(two_models), "#concepts")
    assert table["patchy"] == {"5": ONE, "6": ONE, "7": NONE, "8": NONE}
    assert set(table["sets"].values()) == {"30"}


def test_number_of_constraints_in_a_suite_of_mixed_kinds(show, tmp_path):
    def row(*words):
        parts = [{"kind": "keywords", "words": [word]} for word in words]
        rule = {"kind": "all_of", "parts": parts}
        return {"constraint": rule, "response": sentence_with(["cat", "dog"])}

    other = {"constraint": {"kind": "word_in_sentence", "word": "cat", "sentence": 2}}
    composed = [row("cat", "dog"), row("cat", "owl"), row("cat", "dog", "owl")]
    save_suite(tmp_path, [*composed, {**other, "response": "Rain fell. The cat hid."}])
    page = show()
    assert values(page, "#constraints")["scripted"] == {"2": "0.500", "3": NONE}
    choose(page, "#constraints", "parts_passed")
    assert values(page, "#constraints")["scripted"] == {"2": "0.750", "3": "0.667"}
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
    table = values(page, "#relation")
    assert table["scripted"] == {name: "1.00" if name == "amod" else "0.00" for name in RELATIONS}
    assert set(table["triplets"].values()) == {"2"}
    assert [table["ceiling of lc"][name] for name in ("list", "obj")] == ["0.12", DASH]
    assert page.locator("#relation th.untrusted:visible").all_inner_texts() == ["list"]
    choose(page, "#relation", "all six, for one model")
    amod = values(page, "#relation")["amod"]
    assert [amod[name] for name in ("wc", "uc", "lc")] == [ONE] * 3
    assert [amod[f"delta_{name}"] for name in ("wc", "uc", "lc")] == ["+1.000"] * 3
    # The 58 control prompts are not failures.
    assert page.locator("#failure-count").inner_text().startswith("56 of 58 prompts failed.")


def test_another_parser_does_not_get_the_default_ones_ceilings(relations, show, tmp_path):
    (path,) = tmp_path.rglob("results_*.json")
    results = json.loads(path.read_text("utf-8"))
    record = results["configs"]["ctg_relation_builtin"]["metadata"]["ctg"]
    record["settings"]["ctg_parser"] = "our_parser"
    path.write_text(json.dumps(results))
    page = show()
    assert set(values(page, "#relation")["ceiling of lc"].values()) == {DASH}
    assert "No ceilings were measured for the parser our_parser" in page.inner_text("#relation")
