"""`all_templates_rate` and `lc_trusted`."""

import json
import math
import re

import pytest

from ctg_tasks.metrics.catalog import METRICS, UNTRUSTED_RELATIONS
from ctg_tasks.tasks.shipped.relations import TRUSTED_CEILING, builtin_triplets, ceilings
from tests.scripted import evaluate, obeying, scores


def test_an_order_must_pass_under_every_template(tmp_path):
    def script(rule, doc):
        """A quarter of the orders fail in the second template."""
        fails = json.loads(doc["tags"])["template"] == 2 and rule["words"][0] == min(rule["words"])
        return "Zebras yodel." if fails else obeying(rule)

    (tmp_path / "t.txt").write_text("Use {concepts}.\nJoin {concepts}.")
    task, settings = "ordered_commongen_builtin", {"ctg_templates": str(tmp_path / "t.txt")}
    found = scores(evaluate(script, task, settings), task)
    assert (found["coverage_with_order"], found["all_templates_rate"]) == (7 / 8, 3 / 4)
    for limit in (24, 48):
        trial = scores(evaluate(script, task, settings, limit=limit), task)
        assert math.isnan(trial["all_templates_rate"])


def test_the_relations_that_the_parser_misses_are_left_out(parser):
    sentences = {f"{each.id}-named": each.sentence for each in builtin_triplets()}

    def script(rule, doc):
        return sentences.get(doc["id"], "Zzz") if rule["relation"] in ("amod", "appos") else "Zzz"

    found = scores(evaluate(script, "ctg_relation_builtin", limit=58), "ctg_relation_builtin")
    assert (found["lc"], found["lc_trusted"]) == pytest.approx((2 / 29, 1 / 26))
    for name in ("en_core_web_sm", "en_core_web_trf"):
        low = {label for label, ceiling in ceilings(name).items() if ceiling < TRUSTED_CEILING}
        assert low == set(UNTRUSTED_RELATIONS)


def test_every_metric_has_plain_words():
    assert len({metric.title for metric in METRICS.values()}) == len(METRICS) > 0
    for name, metric in METRICS.items():
        assert re.fullmatch(r"[A-Z\d][^_{}]*[^_.]", metric.title), name
        assert re.fullmatch(r"[A-Z][^_{}]* [^_{}]*\.", metric.meaning), name
