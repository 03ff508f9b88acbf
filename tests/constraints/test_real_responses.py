"""What SmolLM2 models wrote for built-in prompts, with model-labelled verdicts."""

import json
from pathlib import Path

import pytest

from ctg_tasks.constraints.checking import judge
from ctg_tasks.soundness.degeneracy import degeneracy_of

LINES = (Path(__file__).parents[1] / "data" / "real_responses.jsonl").read_text().splitlines()


@pytest.mark.parametrize("row", [*map(json.loads, LINES)], ids=lambda row: row["model"])
def test_a_real_response(row):
    ((text, verdict),) = judge([row["constraint"]], [row["response"]], [row["prompt"]])
    found = verdict.passed, verdict.usable, degeneracy_of(text)
    assert found == (row["passed"], row["usable"], row["degenerate"]), verdict.reason
    assert "refusal" not in verdict.flags
