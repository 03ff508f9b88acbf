"""The full-size tasks through lm-eval, with scores that can be worked out by hand."""

import json
import math

import pytest
from lm_eval.models.utils import normalize_gen_kwargs
from lm_eval.utils import make_table

from ctg_tasks.tasks.shipped.relations import builtin_triplets
from tests.models import saved_responses
from tests.scripted import (
    FILLER,
    ScriptedLM,
    evaluate,
    obeying,
    obeys,
    save_run,
    scores,
    sentence_with,
)

ORDERED = "coverage_without_order coverage_with_order ordered_rate first_mention_order"
NEAR = "csr csr_pm1 csr_pm2 csr_pm3"
NO_ROOM = {"ctg_reasoning_tokens": 0}
PERFECT = {
    "ctg_lexical": ("coverage all_covered", "rejection_rate"),
    "ctg_insen": (f"{NEAR} csr_only", "avg_sentences"),
    "ctg_order": ("csr csr_any", "avg_sentences"),
    "ctg_len": (f"{NEAR} pearson", "sentence_missing_rate avg_sentences"),
    "ordered_commongen": (f"{ORDERED} all_templates_rate diverse_rate", "pbleu distinct_2"),
}
ALL = "ctg_lexical,ctg_structural,ordered_commongen"


def test_a_model_that_always_obeys_scores_1_and_every_metric_is_in_the_table(upstream):
    results = evaluate(obeys, ALL, log_samples=False)
    rows = [line.split("|") for line in make_table(results).splitlines()[2:]]
    assert all(row[8].strip() == "±" and float(row[9]) >= 0 for row in rows)
    shown = sorted(row[5].strip() for row in rows)
    names = [name for groups in PERFECT.values() for name in " ".join(groups).split()]
    assert shown == sorted(
        [
            *names,
            *["invalid_rate", "cut_off_rate", "degenerate_rate"] * 5,
            "csr",
            *["sound_score"] * 6,
        ]
    )
    for task, (perfect, _) in PERFECT.items():
        got = scores(results, task)
        assert [got[name] for name in perfect.split()] == pytest.approx([1] * len(perfect.split()))
        assert got["invalid_rate"] == 0
        assert "items:" in results["configs"][task]["metadata"]["signature"]
    assert scores(results, "ctg_structural")["csr"] == 1
    assert scores(results, "ctg_insen")["avg_sentences"] == 5.5


def test_a_model_that_reverses_the_order(upstream):
    task = "ordered_commongen"
    results = evaluate(lambda rule, _: sentence_with(rule["words"][::-1]), task, limit=1152)
    assert [scores(results, task)[name] for name in ORDERED.split()] == [1, 0, 0, 0]


def test_a_model_that_ignores_the_order(upstream):
    task = "ordered_commongen_control"
    results = evaluate(lambda rule, _: sentence_with(sorted(rule["words"])), task, limit=1152)
    got = scores(results, task)
    assert [got[name] for name in ORDERED.split()] == pytest.approx([1, 1 / 24, 1 / 24, 1 / 24])
    assert (got["pbleu"], got["diverse_rate"]) == pytest.approx((100, 1 / 24))


def test_a_model_that_is_a_sentence_late():
    got = scores(evaluate(lambda rule, _: obeying(rule, late=1), "ctg_insen"), "ctg_insen")
    assert (got["csr"], got["csr_pm1"], got["csr_only"]) == (0, 1, 0)


@pytest.mark.parametrize(
    "script", [lambda _, doc: doc["prompt"], lambda *_: ""], ids=["echo", "silent"]
)
def test_a_model_that_repeats_the_prompt_or_is_silent_scores_0(upstream, parser, script):
    results = evaluate(script, "ctg", log_samples=False, limit=1500)
    for task, metric in [*((t, PERFECT[t][0].split()[0]) for t in PERFECT), ("ctg_relation", "wc")]:
        assert (scores(results, task)[metric], scores(results, task)["invalid_rate"]) == (0, 1)
    assert math.isnan(scores(results, "ordered_commongen")["ordered_rate"])
    assert math.isnan(scores(results, "ctg_len")["pearson"])


def test_errors_are_clustered_by_concept_set_and_pooled_into_the_group():
    def script(rule, doc):
        return obeying(rule) if len(doc["cluster"]) % 2 else FILLER

    results = evaluate(script, "ctg_quick_ordered,ctg_structural")
    got = scores(results, "ctg_quick_ordered")
    rate = got["coverage_with_order"]
    assert 0 < rate < 1
    assert got["coverage_with_order_stderr"] == pytest.approx(math.sqrt(rate * (1 - rate) / 9))
    parts = [scores(results, task) for task in ("ctg_insen", "ctg_order", "ctg_len")]
    assert scores(results, "ctg_structural") == pytest.approx(
        {
            name + end: join([part[name + end] for part in parts]) / 3
            for name in ("csr", "sound_score")
            for end, join in (("", sum), ("_stderr", lambda errors: math.hypot(*errors)))
        }
    )


def test_relation_deltas(parser):
    task = "ctg_relation_builtin"
    own = {triplet.id: triplet.sentence for triplet in builtin_triplets()}
    ignoring = scores(evaluate(lambda _, doc: own[doc["cluster"]], task), task)
    assert ignoring["lc"] >= 0.9
    assert [ignoring[f"delta_{name}"] for name in ("wc", "uc", "lc")] == [0, 0, 0]

    def heeding(rule, doc):
        return own[doc["cluster"]] if "dependency relation" in doc["prompt"] else ""

    got = scores(evaluate(heeding, task), task)
    assert got["delta_lc"] == got["lc"] == ignoring["lc"]


def test_a_missing_parser_stops_only_the_relation_tasks():
    settings = {"ctg_parser": "xx_no_such_parser"}
    assert scores(evaluate(obeys, "ctg_len", settings, limit=2), "ctg_len")["csr"] == 1
    with pytest.raises(ValueError, match="ctg setup"):
        evaluate(lambda *_: pytest.fail("generated"), "ctg_relation_builtin", settings)


@pytest.mark.parametrize(
    ("response", "chat", "cause"),
    [
        ("", False, "add --num_fewshot 3"),
        ("The bell rang. Then the old man went to the", True, "may have 768 tokens"),
        ("<think>Let me see", True, "ctg_reasoning_tokens"),
        ("The 3rd sentence must have 9 words. " * 80, False, "repeats itself, which no token"),
        ("She ran and she hid and " * 150, True, "repeats itself, which no token limit cures."),
        ("TheĠbellĠrang.", True, "broken spacing"),
        ("▁The▁bell▁rang.", True, "broken spacing"),
        ("Thenthebellrangintheoldtown.", True, "broken spacing"),
        ("a man rings a bell", True, None),
        (FILLER, True, None),
    ],
)
def test_one_warning_names_the_likely_cause(caplog, response, chat, cause):
    evaluate(lambda *_: response, "ctg_len", NO_ROOM, limit=20, apply_chat_template=chat)
    *warnings, last = (r.getMessage() for r in caplog.records if r.name.startswith("ctg_tasks"))
    assert "the overall score is" in last
    assert [cause in warning for warning in warnings] == ([True] if cause else [])


BAD = [
    None,
    "a\ud800b",
    "\0",
    "x\u2028y\x85z",
    "<think>" * 9999,
    "." * 50_000,
    "word " * 10**6,
    "猫",
]


def test_bad_responses_are_scored_and_survive_the_samples_file(tmp_path, parser):
    from ctg_tasks import results

    for task in ("ctg_len", "ctg_quick_ordered", "ctg_relation_builtin"):
        replies = iter(BAD)
        save_run(
            tmp_path / task, lambda *_, it=replies: next(it), task, limit=len(BAD), metadata=NO_ROOM
        )
        assert list(saved_responses(tmp_path / task).values()) == ["", "a\ufffdb", *BAD[2:]]
    board = results.leaderboard(tmp_path)
    assert (board.skipped, board.rows[0].score.value) == ([], 0)


def test_settings_change_the_signature_and_secrets_stay_out_of_the_task():
    def metadata(**given):
        found = evaluate(obeys, "ctg_insen", given, limit=1)["configs"]["ctg_insen"]["metadata"]
        del found["ctg"]["seconds"]
        return found

    standard = metadata()
    assert metadata(api_key="sk-1", version=9, seed=3) == standard
    others = [metadata(ctg_seed=1)["signature"], metadata(ctg_cleanup=False)["signature"]]
    assert len({standard["signature"], *others}) == 3
    with pytest.raises(ValueError, match='Did you mean "ctg_seed"'):
        metadata(ctg_sede=1)
    with pytest.raises(ValueError, match="ctg_cleanup is invalid"):
        metadata(ctg_cleanup="maybe")


def test_without_cleanup_an_echo_scores_and_is_still_counted():
    task = "ctg_lexical_builtin"
    results = evaluate(lambda rule, _: ", ".join(rule["words"]), task, {"ctg_cleanup": False})
    assert (scores(results, task)["coverage"], scores(results, task)["invalid_rate"]) == (1, 1)


def test_the_request_cache_never_sends_stale_prompts(tmp_path, monkeypatch):
    monkeypatch.setattr("lm_eval.caching.cache.PATH", str(tmp_path))
    for seed in (1, 2):
        results = evaluate(obeys, "ctg_insen", {"ctg_seed": seed}, limit=3, cache_requests=True)
        for sample in results["samples"]["ctg_insen"]:
            assert sample["arguments"][0][0] == sample["doc"]["prompt"]
            assert json.loads(json.dumps(sample))["ctg_verdict"]["passed"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("max_new_tokens=4096", (4096, False, 0)),
        ("max_tokens=9", (9, False, 0)),
        ("max_completion_tokens=9", (9, False, 0)),
        ("temperature=0.7", (768, True, 0.7)),
        ("temperature=0", (768, False, 0)),
    ],
)
def test_our_defaults_never_overrule_a_users_generation_setting(given, expected):
    lm = ScriptedLM(obeys)
    evaluate(lm, "ctg_len", limit=1, gen_kwargs=given)
    used = normalize_gen_kwargs(lm.requests[0].args[1])
    assert (used["max_gen_toks"], used["do_sample"], used["temperature"]) == expected


def test_a_setting_without_its_prefix_is_warned_of_once(caplog):
    evaluate(obeys, "ctg_structural", {"cleanup": False}, limit=1)
    assert caplog.text.count("Their setting is ctg_cleanup") == 1
