"""Model-labelled responses, each standing for a kind of response."""

import json
from pathlib import Path

import pytest

from ctg_tasks import check, check_many
from ctg_tasks.constraints.checking import judge
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.text.words import answer_words

FILES = sorted((Path(__file__).parents[1] / "data").glob("*_cases.jsonl"))
CASES = [json.loads(line) for path in FILES for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize(
    "case", CASES, ids=[f"{n}-{case['topic']}" for n, case in enumerate(CASES)]
)
def test_case(case, request):
    if case["topic"] == "relation":
        request.getfixturevalue("parser")
    verdict = check(case["constraint"], case["response"], prompt=case.get("prompt"))
    assert verdict.passed is case["passed"], verdict.reason
    assert (verdict.score == 1) is verdict.passed
    if "score" in case:
        assert verdict.score == case["score"]
    if "flag" in case:
        assert case["flag"] in verdict.flags
    if "sound" in case:
        assert verdict.sound is case["sound"], verdict.fault
    ((text, _),) = judge([case["constraint"]], [case["response"]], [case.get("prompt")])
    if "degenerate" in case:
        assert degeneracy_of(text) == case["degenerate"]
    if "answer" in case:
        assert answer_words(text.answer) == answer_words(case["answer"])


def test_a_batch_gives_the_verdicts_of_single_checks(parser):
    rules, responses = ([case[key] for case in CASES] for key in ("constraint", "response"))
    assert check_many(rules, responses) == list(map(check, rules, responses))
